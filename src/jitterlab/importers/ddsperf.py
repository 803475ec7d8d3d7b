"""Cyclone DDS's ddsperf: a line of figures a second, for ``ping`` or for ``-l sub``."""

from __future__ import annotations

import re
from dataclasses import dataclass

from jitterlab.importers.base import Imported, Options, choose_target, count_of, nanoseconds
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Figures, Summary

NAME = "ddsperf"
MEASUREMENT = r"mean [-\d.]+us min |us max [-\d.]+us"

_VALUE = r"(-?\d+\.\d+)us"
_ROW = re.compile(
    rf"\[(\d+)\] +(\d+\.\d+) +((?:sublat )?\S+) (?:size (\d+) )?mean {_VALUE} min {_VALUE} "
    rf"50% \S+ 90% \S+ 99% \S+ max {_VALUE} cnt (\d+)\s*$"
)
_LOST = re.compile(r"\[\d+\] +\d+\.\d+ +size \d+ total \d+ lost (\d+)")
_ERROR = re.compile(r"\[\d+\] error: (.*)")
_ONE_WAY = "sublat "


@dataclass
class _Peer:
    second: float
    low_ns: int
    high_ns: int
    sum_ns: int = 0
    count: int = 0


def recognises(text: Transcript) -> bool:
    return bool(re.search(rf"{MEASUREMENT}|^\[\d+\] participant \S+: new", text.head, re.M))


def read(text: Transcript, options: Options) -> Imported:
    peers: dict[str, _Peer] = {}
    process, lost, errors = None, 0, []
    for number, line in text.lines():
        if not line.endswith("\n") and re.search(r"cnt \d+$", line):
            raise text.cut_off(number)
        if match := _ROW.match(line):
            process, second = process or match[1], float(match[2])
            if "-" in match[6]:
                raise text.error("a one-way latency is negative: the hosts' clocks differ", number)
            mean, low, high = (nanoseconds(match[n], "us") for n in (5, 6, 7))
            peer = peers.setdefault(match[3], _Peer(-1, low, high))
            if match[1] != process or second <= peer.second:
                raise text.second_run(number)
            peer.second, count = second, count_of(match[8])
            peer.low_ns, peer.high_ns = min(peer.low_ns, low), max(peer.high_ns, high)
            peer.sum_ns, peer.count = peer.sum_ns + mean * count, peer.count + count
        elif re.search(MEASUREMENT, line):
            raise text.unreadable(line, number)
        elif match := _LOST.match(line):
            lost = count_of(match[1])
        elif match := _ERROR.match(line):
            errors.append(f"ddsperf reported: {match[1].strip()[:200]}")
        else:
            text.pass_over(line, number)
    if not peers:
        raise text.error("ddsperf timed nothing here; import the output of `ping` or `-l sub`")
    name = choose_target(text, peers, options)
    imported = _imported(name, peers[name], lost)
    imported.reasons = errors
    return imported


def _imported(name: str, peer: _Peer, lost: int) -> Imported:
    one_way = name.startswith(_ONE_WAY)
    factor = 1 if one_way else 2
    mean_ns = factor * peer.sum_ns / peer.count if peer.count else None
    figures = Figures(None, peer.count, factor * peer.low_ns, mean_ns, factor * peer.high_ns)
    imported = Imported(
        NAME, "latency" if one_way else "rtt", Summary([figures]), options=Options(column=name)
    )
    if one_way:
        imported.counts["lost"] = lost
        imported.notes.append("One-way latency: across hosts it includes their clocks' offset.")
    else:
        imported.notes.append("Doubled: ddsperf reports half the round trip.")
    imported.mark_incomplete("ddsperf prints no totals, so what never arrived may be uncounted.")
    return imported
