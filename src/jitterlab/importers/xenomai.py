"""Xenomai's ``latency`` and EVL's ``latmus``: a row of figures a second, totals, or a plot file."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from jitterlab.common.units import NS_PER_UNIT
from jitterlab.importers.base import Imported, Options, count_of, nanoseconds
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Figures, Histogram, Measurements, Summary

NAME = "Xenomai latency"
MEASUREMENT = r"RT[DS]\| *-?\d|-lat min\|"

_TIME = r" *(-?\d+\.\d{3}) *\|"
# The count of mode switches came with Xenomai 2.5.
_ROW = re.compile(rf"(RTD\||RTS\||#){_TIME * 3} *(\d+) *\|(?: *(\d+) *\|)?(.*)")
_EXTREMES = re.compile(rf"{_TIME} *(-?\d+\.\d{{3}})\s*$")
_ELAPSED = re.compile(r"RTT\| *(\d+):(\d\d):(\d\d)")
_PERIOD = re.compile(r"(\d{1,9}) us period|[Ss]ampling period: (\d+)")
_OPENING = re.compile(r"== Sampling period|warming up|# [Tt]est started on")
_PLOT_FIELD = re.compile(
    r"# ((?:min|avg|max) latency|sample count|OVERRUNS|IN-BAND SWITCHES): (-?[\d.]+)\s*$"
)
_BIN = re.compile(r"(\d+)(\+?) (\d+)\s*$")
_UNREAD_BINS = re.compile(r"HS[DS]\||[\d.]+ \d+\s*$")
_ABORTED = re.compile(r"latency threshold is exceeded.*|results look weird|DEGRADED MODE")


@dataclass(frozen=True)
class _Totals:
    """The figures from the start of the run."""

    low_ns: int
    high_ns: int
    overruns: int
    switches: int
    mean_ns: int | None = None

    def covers(self, earlier: _Totals) -> bool:
        return self.low_ns <= earlier.low_ns and self.high_ns >= earlier.high_ns


@dataclass
class _Log:
    text: Transcript
    totals: _Totals | None = None
    is_closed: bool = False
    has_ended: bool = False  # Another run has begun.
    elapsed: tuple[int, ...] = ()
    period_us: int | None = None
    plot: dict[str, str] = field(default_factory=dict)
    bins: dict[int, int] = field(default_factory=dict)
    has_unread_bins: bool = False
    reasons: list[str] = field(default_factory=list)

    def add(self, number: int, line: str) -> None:
        if match := _PERIOD.search(line):
            self.period_us = self.period_us or count_of(match[1] or match[2])
        if match := _ROW.match(line):
            self._add_row(number, line, match)
        elif match := _ELAPSED.match(line):
            elapsed = tuple(map(int, match.groups()))
            self.has_ended |= elapsed < self.elapsed
            self.elapsed = elapsed
        elif match := _PLOT_FIELD.match(line):
            self._expect_new(number, match[1] not in self.plot)
            self.plot[match[1]] = match[2]
        elif self.plot and (match := _BIN.match(line)):
            self._expect_new(number, int(match[1]) not in self.bins)
            self.bins[int(match[1])] = count_of(match[3])
        elif _UNREAD_BINS.match(line):
            self.has_unread_bins = True
        elif match := _ABORTED.search(line):
            self.reasons.append(f"the tool said: {match[0].strip()[:200]}")
        elif re.search(r"RT[DS]\||\d\.\d{3} *\|", line):
            raise self.text.unreadable(line, number)
        elif _OPENING.match(line):
            self.has_ended |= self.totals is not None and not line.startswith("#")
        if not line.endswith("\n") and not (self.is_closed or self.plot or _ROW.match(line)):
            raise self.text.cut_off(number)

    def _expect_new(self, number: int, is_new: bool) -> None:
        if not is_new:
            raise self.text.second_run(number)

    def _add_row(self, number: int, line: str, match: re.Match[str]) -> None:
        low, mean, high = map(_signed, match.group(2, 3, 4))
        overruns, switches = count_of(match[5]), count_of(match[6] or 0)
        if match[1] == "RTD|":
            if not (extremes := _EXTREMES.match(match[7])):
                raise self.text.unreadable(line, number)
            best, worst = map(_signed, extremes.groups())
            totals = _Totals(min(low, best), max(high, worst), overruns, switches)
        else:
            totals = _Totals(low, high, overruns, switches, mean)
        is_repeated = self.is_closed and totals != self.totals  # -g - prints the totals twice.
        if self.has_ended or is_repeated or not totals.covers(self.totals or totals):
            raise self.text.second_run(number)
        self.totals, self.is_closed = totals, totals.mean_ns is not None


def recognises(text: Transcript) -> bool:
    return bool(
        re.search(rf"{MEASUREMENT}|^# libevl version:|^RTT\| +\d\d:", text.head, re.MULTILINE)
    )


def read(text: Transcript, options: Options) -> Imported:
    log = _Log(text)
    for number, line in text.lines():
        log.add(number, line)
    totals = _plot_totals(log) if log.plot else log.totals
    if totals is None:
        raise text.truncated("it has no row of figures")
    figures = Figures(None, None, totals.low_ns, totals.mean_ns, totals.high_ns)
    data = _plot_data(log, figures) if log.plot else Summary([figures])
    is_evl = re.search(r"warming up on CPU|, CPU\d|libevl", text.head)
    imported = Imported("latmus" if is_evl else NAME, "wakeup", data, reasons=log.reasons)
    imported.counts["skipped"] = totals.overruns
    if log.period_us:
        imported.settings["period_ns"] = log.period_us * NS_PER_UNIT["us"]
    if figures.count is None:
        imported.notes.append("The tool prints figures and no count of samples.")
    if log.has_unread_bins or (log.bins and isinstance(data, Summary)):
        imported.notes.append("Its histogram is left out: it folds early wake-ups onto late ones.")
    if totals.switches:
        imported.notes.append(f"The thread left real-time mode {totals.switches} times.")
    if totals.mean_ns is None:
        imported.mark_incomplete("No closing RTS row: the run may have gone on.")
    return imported


def _plot_totals(log: _Log) -> _Totals:
    low, mean, high = (_signed(log.plot[f"{name} latency"]) for name in ("min", "avg", "max"))
    overruns, switches = (count_of(log.plot.get(n, 0)) for n in ("OVERRUNS", "IN-BAND SWITCHES"))
    totals = _Totals(low, high, overruns, switches, mean)
    if not totals.covers(log.totals or totals):
        raise log.text.second_run()
    return totals


def _plot_data(log: _Log, figures: Figures) -> Measurements:
    """``latmus -g`` has bins of a microsecond, and the last takes whatever lies beyond it."""
    figures.count = count_of(log.plot["sample count"])
    if (found := sum(log.bins.values())) != figures.count or not found:
        raise log.text.truncated(f"its bins add up to {found}, not {figures.count}")
    if (figures.min_ns or 0) < 0:
        return Summary([figures])
    width = NS_PER_UNIT["us"]
    bins = {nanoseconds(label, "us"): count for label, count in log.bins.items()}
    limit = max(bins) + width
    figures.thread, figures.overflows = 0, 0
    if (figures.max_ns or 0) >= limit:
        limit -= width
        figures.overflows = bins.pop(limit)
    return Histogram(width, {0: bins}, [figures], limit)


def _signed(microseconds: str) -> int:
    """These timers fire early by a calibrated amount, so a latency can be negative."""
    magnitude = nanoseconds(microseconds.removeprefix("-"), "us")
    return -magnitude if microseconds.startswith("-") else magnitude
