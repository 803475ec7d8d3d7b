"""What cyclictest prints at the end: status lines, a histogram (-h, -H) and its footer."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from jitterlab.common.units import NS_PER_UNIT
from jitterlab.importers.base import Imported, Options, count_of, nanoseconds
from jitterlab.importers.cyclictest.status import (
    HOLDS_STATUS,
    Status,
    choose_unit,
    parse_statuses,
)
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Figures, Histogram, Summary

UNKNOWN_MEAN = "The mean is unknown: cyclictest cuts it to whole microseconds."

_ROW = re.compile(r"\d{6}")
_FOOTER = re.compile(r"(?:# ?)?(Total|(?:Min|Avg|Max) Latencies|Histogram Overflows):([\d\s]*)$")
_MIN, _AVG, _MAX = "Min Latencies", "Avg Latencies", "Max Latencies"
_OVERFLOWS = "Histogram Overflows"
_PEAK = re.compile(r"(?:T: *\d+ Spike|# Break value): *(\d+)")
_OPENING = re.compile(r"# /dev/cpu_dma_latency set|Max CPUs =|(?:^|[\s/])cyclictest +-")
_REDRAW = re.compile(r"loadavg: |cyclictest current status")
_CYCLE_NUMBERS = re.compile(r"# Thread (?:\d+|Ids):|# SMIs:")
_HOLDS_COUNTS = re.compile(
    r"Latencies:|Overflows:|\b\d{6}[\s,;\"]+\d{6}\b|\b\d+: +\d+: +\d|^\d+(?:\s+\d+)+\s*$"
)


@dataclass
class Printout:
    """The numbers as printed."""

    text: Transcript
    statuses: dict[int, Status] = field(default_factory=dict)
    rows: dict[int, list[int]] = field(default_factory=dict)  # Only those that are not all zero.
    footer: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    width: int = 0
    last_bin: int = -1
    peak: int = 0  # The largest value of --spike and --breaktrace.
    is_redrawn: bool = False  # Without -q, status lines are printed again, and the last count.
    has_begun: bool = False
    has_ended: bool = False  # The opening lines of another run have followed.

    def add(self, number: int, line: str) -> None:
        if _ROW.match(line) and _OVERFLOWS not in self.footer:
            self._add_row(number, line)
        elif match := _PEAK.match(line):
            self.peak = max(self.peak, count_of(match[1]))
            if "Break" in line:
                self.notes.append("cyclictest stopped early, at its --breaktrace threshold.")
        elif HOLDS_STATUS.search(line):
            for status in parse_statuses(self.text, line, number):
                self._add_status(number, status)
        elif match := _FOOTER.match(line):
            self.expect_measurement(number, is_new=match[1] not in self.footer)
            self.footer[match[1]] = self._numbers(number, match[2], line, digits=5)
        elif _OPENING.search(line) or (self.footer and line.strip() == "# Histogram"):
            self.has_ended = self.has_begun
        elif _HOLDS_COUNTS.search(line) and not _CYCLE_NUMBERS.match(line):
            self.expect_measurement(number, is_new=not _ROW.match(line))
            raise self.text.unreadable(line, number)
        elif _REDRAW.search(line):
            self.is_redrawn = True
        else:
            self.text.pass_over(line, number)
        may_go_on = self.is_redrawn or (self.width and not self.footer) or not self.has_begun
        if may_go_on and not line.endswith("\n") and line.strip() and not self._is_whole(line):
            raise self.text.cut_off(number)

    def _is_whole(self, line: str) -> bool:
        return bool(self.footer or _ROW.match(line) or "Max:" in line)

    def expect_measurement(self, number: int, is_new: bool = True) -> None:
        if self.has_ended or not is_new:
            raise self.text.second_run(number)
        self.has_begun = True

    def _add_status(self, number: int, status: Status) -> None:
        earlier = self.statuses.get(status.thread)
        is_new = earlier is None or (self.is_redrawn and status.continues(earlier))
        self.expect_measurement(number, is_new)
        self.statuses[status.thread] = status

    def _add_row(self, number: int, line: str) -> None:
        value, *counts = self._numbers(number, line, line, digits=6)
        self.expect_measurement(number, is_new=value > self.last_bin and not self.footer)
        self.width, self.last_bin = self.width or len(counts), value
        if not counts or len(counts) != self.width:
            raise self.text.unreadable(line, number)
        if any(counts):
            self.rows[value] = counts

    def _numbers(self, number: int, printed: str, line: str, digits: int) -> list[int]:
        words = printed.split()
        is_whole = words and (line.endswith("\n") or len(words[-1]) >= digits)
        if not is_whole or not "".join(words).isdecimal():
            raise self.text.unreadable(line, number)
        return [count_of(word) for word in words]

    @property
    def threads(self) -> int:
        """The number of threads. -H adds a column that is their sum."""
        if self.footer:
            return len(self.footer[_MIN])
        has_sum = self.width > 2 and all(sum(r[:-1]) == r[-1] for r in self.rows.values())
        return self.width - has_sum

    def check_footer(self) -> None:
        for name in (_MIN, _AVG, _MAX, _OVERFLOWS):
            width = len(self.footer.get(_MIN if name == _AVG else _MAX, ()))
            if name not in self.footer or (name != _MIN and len(self.footer[name]) != width):
                raise self.text.truncated(f"the footer's '{name}' is missing or short")
        width = len(self.footer[_MAX])
        widths = {width, self.width or width, len(self.footer.get("Total", self.footer[_MAX]))}
        if len(widths) > 1 or width - self.threads not in (0, 1):
            raise self.text.truncated("its lines disagree on the number of threads")
        for thread in range(width if self.width else 0):
            if problem := self._disagreement(thread):
                raise self.text.truncated(
                    f"column {thread} {problem}; without any rows, the footer alone is imported"
                )

    def _disagreement(self, thread: int) -> str | None:
        bins = {value: row[thread] for value, row in self.rows.items() if row[thread]}
        found = sum(bins.values())
        if "Total" in self.footer and found != self.footer["Total"][thread]:
            return f"adds up to {found}, not {self.footer['Total'][thread]}"
        if thread >= self.threads or not bins:
            return None
        low, mean, high, overflows = (
            self.footer[n][thread] for n in (_MIN, _AVG, _MAX, _OVERFLOWS)
        )
        if min(bins) != low or max(bins) > high or (max(bins) < high and not overflows):
            return f"runs from {min(bins)} to {max(bins)}, not from {low} to {high}"
        if not overflows and abs(sum(v * n for v, n in bins.items()) / found - mean) > 1:
            return f"does not average {mean}"
        return None


def imported_from(report: Printout, options: Options) -> Imported:
    text = report.text
    if report.footer:
        report.check_footer()
    statuses = [status for status in report.statuses.values() if status.count]
    minima = [*report.rows, *report.footer.get(_MIN, ()), *(s.minimum for s in statuses)]
    if not minima:
        raise text.error("cyclictest's output holds no sample")
    unit = choose_unit(text, options.unit, statuses, min(minima), report.notes)
    data = _measurements(report, statuses, unit)
    imported = Imported("cyclictest", "wakeup", data, notes=report.notes, options=Options(unit))
    _reconcile(report, data, NS_PER_UNIT[unit])
    if len(intervals := {status.interval_us for status in statuses}) == 1:
        imported.settings["period_ns"] = intervals.pop() * NS_PER_UNIT["us"]
    if report.width and not report.footer:
        imported.mark_incomplete("No footer: overflows and the true maximum are unknown.")
    if not report.footer and len(statuses) <= max(report.statuses, default=-1):
        imported.mark_incomplete("A thread has no line, or has completed no cycle.")
    elif any(entry.count == 0 for entry in data.figures):
        imported.mark_incomplete("A thread has completed no cycle.")
    if isinstance(data, Summary) and unit == "us":
        imported.notes.append(UNKNOWN_MEAN)
    return imported


def _reconcile(report: Printout, data: Histogram | Summary, unit_ns: int) -> None:
    """Status lines and spikes must be of the run that the figures describe."""
    figures = {entry.thread: entry for entry in data.figures}
    if report.width and not report.footer:
        if report.statuses or report.peak:
            raise report.text.truncated("the histogram's footer is missing")
        return
    if report.peak * unit_ns > max(entry.max_ns or 0 for entry in figures.values()):
        raise report.text.error("a spike exceeds every thread's maximum, so a thread is missing")
    for status in filter(lambda status: status.count, report.statuses.values()):
        entry = figures.get(status.thread, Figures(count=0))
        count, high = status.count if entry.count is None else entry.count, entry.max_ns or 0
        is_covered = status.count <= count and status.maximum * unit_ns <= high
        is_same = status.count == count and status.maximum * unit_ns == high
        if not (is_covered if report.is_redrawn else is_same):
            raise report.text.second_run()


def _measurements(report: Printout, statuses: list[Status], unit: str) -> Histogram | Summary:
    if not report.width and not report.footer:
        return Summary(
            [_figures(s.thread, s.count, (s.minimum, s.average, s.maximum), unit) for s in statuses]
        )
    counts = {
        thread: {nanoseconds(value, unit): row[thread] for value, row in report.rows.items()}
        for thread in range(report.threads)
    }
    figures = []
    for thread, bins in counts.items() if report.footer else ():
        low, mean, high, overflows = (
            report.footer[n][thread] for n in (_MIN, _AVG, _MAX, _OVERFLOWS)
        )
        totals = report.footer.get("Total")
        in_bins = sum(bins.values()) if report.width else totals[thread] if totals else None
        count = None if in_bins is None else in_bins + overflows
        entry = (
            _figures(thread, count, (low, mean, high), unit) if count != 0 else Figures(thread, 0)
        )
        entry.overflows = overflows
        figures.append(entry)
    if not report.width:
        return Summary(figures)
    # Newer versions leave out empty rows, so the overflows may begin later than this.
    return Histogram(NS_PER_UNIT[unit], counts, figures, nanoseconds(report.last_bin + 1, unit))


def _figures(thread: int, count: int | None, printed: tuple[int, int, int], unit: str) -> Figures:
    low, mean, high = (nanoseconds(value, unit) for value in printed)
    return Figures(thread, count, low, mean if unit == "ns" else None, high)
