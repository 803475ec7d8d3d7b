"""``cyclictest -v``: one ``thread:cycle:latency`` line a sample.

The list is not always the run: it can stop before the last cycles, --oscope thins it, and old
versions begin it with a zero that is no sample. So it is held against cyclictest's own figures.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from jitterlab.common.units import NS_PER_UNIT
from jitterlab.importers.base import Imported, Options
from jitterlab.importers.cyclictest.report import UNKNOWN_MEAN, Printout, imported_from
from jitterlab.importers.cyclictest.status import Status, choose_unit
from jitterlab.importers.rows import Columns, numbered_rows
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Chunk, Samples

# With --smi, a count follows the value.
_ROW = r"^(?P<thread>\d{1,4}): *(?P<seq>\d{1,15}): *(?P<value>\d{1,10})(?: +\d+)?\s*$"
_FIELD_WIDTH = 8
_LEAST_LISTED = 0.99  # cyclictest does not list the cycles of its last 10 ms.


@dataclass
class _Listed:
    """What the lines of one thread amount to."""

    count: int = 0
    low: float = math.inf
    high: float = 0
    last_cycle: float = -1
    starts_with_zero: bool = False

    def add(self, cycles: np.ndarray, values: np.ndarray) -> bool:
        """Whether the cycles follow on from the earlier ones."""
        steps = np.diff(cycles, prepend=self.last_cycle)
        if self.last_cycle < 0 and cycles[0] == values[0] == 0:
            self.starts_with_zero, values = True, values[1:]
        self.count, self.last_cycle = self.count + len(values), cycles[-1]
        self.low, self.high = values.min(initial=self.low), values.max(initial=self.high)
        return bool((steps > 0).all())

    @property
    def has_gaps(self) -> bool:
        return self.count + self.starts_with_zero <= self.last_cycle


def read(text: Transcript, options: Options) -> Imported:
    report = Printout(text)
    threads = _survey(text, report)
    if not threads:
        return imported_from(report, options)
    if report.statuses or report.footer:
        stated = imported_from(report, options)
        return _reconciled(report, threads, stated)
    if report.width:
        raise text.truncated("the histogram's footer is missing")
    least = min(listed.low for listed in threads.values())
    unit = choose_unit(text, options.unit, [], least, report.notes)
    # A first zero is a sample only on a machine that is quick enough for one.
    dropped = [n for n, listed in threads.items() if listed.starts_with_zero and listed.low > 1]
    data = Samples(_chunks(text, NS_PER_UNIT[unit], dropped, []))
    imported = Imported("cyclictest", "wakeup", data, notes=report.notes, options=Options(unit))
    if dropped:
        imported.notes.append("The zero of cycle 0, which old versions print, is no sample.")
    if any(listed.has_gaps for listed in threads.values()):
        imported.mark_incomplete("Not every cycle is listed; the figures cover those that are.")
    if report.peak > max(listed.high for listed in threads.values()):
        imported.mark_incomplete(f"The peak of {report.peak} {unit} is not among the samples.")
    return imported


def _survey(text: Transcript, report: Printout) -> dict[int, _Listed]:
    """Read the file once, handing the lines that are no samples to `report`."""
    threads: dict[int, _Listed] = defaultdict(_Listed)
    for number, part in _parts(text):
        if isinstance(part, str):
            if re.match(r"\d+(?::(?!\d\d:\d\d\s*$)|\Z)", part):
                raise text.unreadable(part, number)
            report.add(number, part)
            continue
        report.expect_measurement(number, is_new=not (report.footer or report.statuses))
        for thread in np.unique(part["thread"]):
            own = part["thread"] == thread
            if not threads[int(thread)].add(part["seq"][own], part["value"][own]):
                raise text.second_run()
    return threads


def _parts(text: Transcript) -> Iterator[tuple[int, Columns | str]]:
    """A latency of 0 is printed under the number of an earlier cycle, so it is renumbered."""
    latest: dict[float, float] = defaultdict(lambda: -1)
    whole = rf".*:[ \d]{{{_FIELD_WIDTH},}}$"
    for number, part in numbered_rows(text, _ROW, whole):
        if isinstance(part, str):
            yield number, part
            continue
        for thread in np.unique(part["thread"]):
            own = part["thread"] == thread
            cycles = np.append(latest[thread], part["seq"][own])
            places = np.arange(len(cycles))
            numbered = np.maximum.accumulate(places * np.append(True, part["value"][own] > 0))
            part["seq"][own] = (cycles[numbered] + places - numbered)[1:]
            latest[thread] = part["seq"][own][-1]
        yield number, part


def _reconciled(report: Printout, threads: dict[int, _Listed], stated: Imported) -> Imported:
    """The samples if they bear out cyclictest's own figures, or else those figures."""
    assert not isinstance(stated.data, Samples)
    unit_ns = NS_PER_UNIT[str(stated.options.unit)]
    figures = {entry.thread or 0: entry for entry in stated.data.figures if entry.count != 0}
    if any(n not in figures for n in threads):
        raise report.text.truncated("a thread has samples but no closing figures")
    dropped, last_cycles, unlisted, agrees = [], [], 0, True
    for thread, entry in figures.items():
        listed, status = threads[thread], report.statuses.get(thread)
        count, low, high = listed.count, listed.low, listed.high
        if listed.starts_with_zero and entry.min_ns:
            dropped.append(thread)
        elif listed.starts_with_zero:
            count, low = count + 1, 0
        total = count if entry.count is None else entry.count
        if count > total or high * unit_ns > (entry.max_ns or 0):
            raise report.text.second_run()
        if status and count < total:
            last_cycles.append(status)
            count, low, high = count + 1, min(low, status.latest), max(high, status.latest)
        unlisted += total - count
        agrees &= count >= _LEAST_LISTED * total and not listed.has_gaps
        agrees &= (entry.min_ns, entry.max_ns) == (low * unit_ns, high * unit_ns)
    if not agrees:
        stated.notes.append("Not every cycle is listed, so cyclictest's own figures are used.")
        return stated
    stated.data = Samples(_chunks(report.text, unit_ns, dropped, last_cycles))
    stated.notes = [note for note in stated.notes if note != UNKNOWN_MEAN]
    if unlisted:
        stated.notes.append(f"{unlisted} cycles at the end are not listed; none is an extreme.")
    return stated


def _chunks(
    text: Transcript, unit_ns: int, dropped: list[int], last_cycles: list[Status]
) -> Iterator[Chunk]:
    """`dropped` are the threads whose first line is no sample. A status shows the last cycle."""
    for _, part in _parts(text):
        if not isinstance(part, str):
            kept = (part["seq"] > 0) | ~np.isin(part["thread"], dropped)
            value, seq, thread = (part[name][kept] for name in ("value", "seq", "thread"))
            yield Chunk(value * unit_ns, seq=seq, thread=thread)
    for status in last_cycles:
        seq = np.array([status.count - (status.thread not in dropped)])
        yield Chunk(np.array([status.latest * unit_ns]), seq=seq, thread=np.array([status.thread]))
