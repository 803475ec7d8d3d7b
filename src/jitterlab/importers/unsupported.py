"""Outputs that resemble those of a supported tool, and are refused by name."""

from __future__ import annotations

import re

from jitterlab.importers.transcript import Transcript

_OUTPUTS = {
    r"[=<] ?\d+ ?(?:ms|мс) TTL=\d|^Reply from \S+: .*(?:time[=<]|unreachable)"
    r"|^Pinging .* with \d+ bytes|Packets: Sent = \d": (
        "Windows ping, an unsupported tool: it rounds to whole milliseconds and does not number"
        " its replies. Run ping or fping on Linux"
    ),
    r"^HPING |hping statistic|^len=\d+ ip=": "hping, an unsupported tool",
    r"^ARPING |^Unicast reply from": "arping, an unsupported tool",
    r"^Success rate is \d+ percent": "a router's ping, an unsupported tool",
    r"^\S+ is alive \([\d.]+ ms\)": "fping -e, which is one reply; run fping with -c or -C",
    r"^seq=\d+ rtt=\S+ .*ipdv=|^send call time +\d": (
        "irtt's text; run irtt client with -o FILE.json, and import that file"
    ),
    r"^T: *\d+ \( *\d+\) P: *\d+ C:": "signaltest, an unsupported tool",
    r"^T: *\d+ \( *\d+\) I:\d+ C:": "cyclicdeadline, an unsupported tool",
    r"^stress-ng: .* cyclic: +(?:min|mean):": "stress-ng --cyclic, an unsupported tool",
    r"^#\d+ -> #\d+, Min ": "ptsematest, pmqtest or their like, which are unsupported tools",
}


def refuse(text: Transcript) -> None:
    for pattern, what in _OUTPUTS.items():
        if re.search(pattern, text.head, re.MULTILINE):
            raise text.error(f"this is the output of {what}")
