"""cyclictest's status lines (``T: 0 ( 812) P:80 ...``), and the unit that its text never states."""

from __future__ import annotations

import re
from dataclasses import dataclass

from jitterlab.importers.base import count_of
from jitterlab.importers.transcript import Transcript

# On a terminal, the echo of Ctrl-C can overwrite the "T:".
_STATUS = re.compile(
    r"(?:T:\s*|^)(\d+)\s*\(\s*(\d+)\)\s*(?:A:\s*-?\d+\s+)?P:\s*-?\d+\s+I:\s*(\d+)\s+C:\s*(\d+)\s+"
    r"Min:(\s*-?\d+)\s+Act:(\s*-?\d+)\s+Avg:\s*(-?\d+)\s+Max:(\s*-?\d+)(?![.,]?\w)"
)
HOLDS_STATUS = re.compile(r"^T(?::\s*\d*\s*(?:\(|\Z)|\Z)|\bP:\s*\d+\s+I:|\b(?:Act|Avg|Max):\s*-?\d")
_WIDE_FIELD = 8
# No machine worth testing takes this many microseconds for its quickest wake-up, and none is
# known to need fewer nanoseconds.
_LEAST_NANOSECONDS = 500


@dataclass(frozen=True)
class Status:
    thread: int
    process: int
    interval_us: int
    count: int
    minimum: int
    latest: int
    average: int
    maximum: int
    unit: str | None  # None where the spacing is lost.

    def continues(self, earlier: Status) -> bool:
        """Whether this can be a later state of the same thread."""
        return earlier.count == 0 or (
            earlier.process == self.process
            and earlier.count <= self.count
            and earlier.minimum >= self.minimum
            and earlier.maximum <= self.maximum
        )


def parse_statuses(text: Transcript, line: str, number: int) -> list[Status]:
    """One status, or several where a paste has joined their lines."""
    matches = list(_STATUS.finditer(line))
    if not matches or HOLDS_STATUS.search(_STATUS.sub("", line).strip()):
        raise text.unreadable(line, number)
    if matches[-1].end() == len(line) and len(matches[-1][8]) < _WIDE_FIELD:
        raise text.cut_off(number)
    if any("-" in value for match in matches for value in match.groups()):
        raise text.error("a latency is negative: the clock was set, or a counter wrapped", number)
    return [_status(match) for match in matches]


def _status(match: re.Match[str]) -> Status:
    thread, process, interval, count, low, latest, mean, high = map(count_of, match.groups())
    unit = None
    if (len(match[5]), len(match[8])) == (_WIDE_FIELD - 1, _WIDE_FIELD):
        unit = "ns" if len(match[6]) >= _WIDE_FIELD else "us"  # -N widens the field from five.
    return Status(thread, process, interval, count, low, latest, mean, high, unit)


def choose_unit(
    text: Transcript, given: str | None, statuses: list[Status], least: float, notes: list[str]
) -> str:
    """Decide between microseconds and the nanoseconds of -N. `least` is the smallest value."""
    if given not in (None, "us", "ns"):
        raise text.error(f"cyclictest writes us, or ns with -N, never {given}; correct --unit")
    if given:
        if given == "ns" and least < _LEAST_NANOSECONDS:
            notes.append(f"Read as ns because of --unit, though {least:.0f} ns is implausible.")
        return given
    spaced_as = {status.unit for status in statuses}
    if len(spaced_as) == 1 and (unit := spaced_as.pop()):
        return unit
    if least < _LEAST_NANOSECONDS:
        notes.append(
            "Read as microseconds, cyclictest's default; the file does not state its unit."
        )
        return "us"
    raise text.error(
        f"the unit is ambiguous: the smallest value is {least:.0f}, which suggests"
        " cyclictest -N; pass --unit ns or --unit us"
    )
