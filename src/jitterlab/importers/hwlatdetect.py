"""hwlatdetect: the gaps that hardware and firmware leave in a loop with interrupts off."""

from __future__ import annotations

import re

from jitterlab.importers.base import Imported, Options, count_of, nanoseconds
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Figures, Summary

NAME = "hwlatdetect"
MEASUREMENT = r"Samples exceeding threshold: \d|inner: ?\d+, outer"

_GAP = re.compile(r"ts: ?([\d.]+), inner: ?(\d+), outer: ?(\d+)(?:, \w+: ?\d+)*\s*$")
_FIELD = re.compile(
    r"(hwlatdetect: +test duration|Latency threshold|Max Latency|Samples recorded)"
    r":? +(\d+(?= ?us| seconds|\s*$)|Below threshold)"
)
_HOLDS_GAP = re.compile(r"Max Latency|Samples recorded|inner: ?\d|outer: ?\d|^ts:")


def recognises(text: Transcript) -> bool:
    own_lines = r"^hwlatdetect: +test duration|^Max Latency: .*\s+Samples recorded"
    return bool(re.search(f"{MEASUREMENT}|{own_lines}", text.head, re.MULTILINE))


def read(text: Transcript, options: Options) -> Imported:
    fields: dict[str, int] = {}
    gaps: dict[str, int] = {}  # By their time: --watch and a report may both list one.
    for number, line in text.lines():
        if re.search(r"\d\Z", line) and "Max Latency" not in fields:
            raise text.cut_off(number)
        if match := _GAP.match(line):
            gaps[match[1]] = max(gaps.get(match[1], 0), count_of(match[2]), count_of(match[3]))
        elif match := _FIELD.match(line):
            if match[1] in fields:
                raise text.second_run(number)
            fields[match[1]] = count_of(match[2]) if match[2].isdigit() else 0
        elif _HOLDS_GAP.search(line):
            raise text.unreadable(line, number)
    if not gaps and "Max Latency" not in fields:
        raise text.truncated("hwlatdetect's result, Max Latency, is missing")
    longest_listed = max(gaps.values(), default=0)
    longest = fields.get("Max Latency", longest_listed)
    recorded = fields.get("Samples recorded", len(gaps))
    if longest_listed > longest or len(gaps) > recorded:
        raise text.second_run()
    figures = Figures(max_ns=nanoseconds(longest, "us") or None)
    imported = Imported(NAME, "latency", Summary([figures]))
    threshold = f" of {fields['Latency threshold']} us" if "Latency threshold" in fields else ""
    imported.notes.append(
        f"Gaps above its threshold{threshold}: {recorded}. Shorter ones are not recorded, so only"
        " the maximum is kept."
        if longest
        else f"No gap reached its threshold{threshold}, so there is no figure."
    )
    if "Max Latency" not in fields:
        imported.mark_incomplete("Its totals are missing, so a longer gap may be too.")
    return imported
