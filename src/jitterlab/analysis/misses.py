"""Missed deadlines, and the bursts that they come in."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jitterlab.analysis.distribution import (
    Distribution,
    combine,
    histogram_threads,
    nearest_rank,
    tool_figures,
)
from jitterlab.analysis.tally import Ints
from jitterlab.store.measurements import Figures, Outcome
from jitterlab.store.run import Block, Run

# Misses with at most this many good slots between them are one burst. The widest gap is used
# at which the bursts still stand apart, that is, cover no more than this share of the run.
_GAPS = (2, 10, 100, 1000)
_MAX_COVERAGE = 0.2

Marks = tuple[NDArray[np.bool_], Ints | None]  # Whether each slot missed, and its thread.


@dataclass
class Misses:
    slots: int | None = 0
    ordered: int = 0  # Misses whose place in the run is known.
    squares: int = 0  # The sum of their bursts' squared lengths.
    largest_burst: int = 0
    longest_run: int = 0
    unordered_least: int = 0  # A histogram or a summary gives only a range, and no order.
    unordered_most: int | None = 0

    @property
    def least(self) -> int:
        return self.ordered + self.unordered_least

    @property
    def most(self) -> int | None:
        return combine(sum, (self.ordered, self.unordered_most))


class _Bursts:
    """Joins a stream of miss positions into bursts."""

    def __init__(self, gap: int = 0) -> None:
        self._reach = gap + 1
        self._last = -self._reach - 1
        self._open = 0  # The length so far of the latest burst.
        self.squares = self.largest = self.covered = 0

    def add(self, positions: Ints) -> None:
        if not len(positions):
            return
        steps = np.diff(positions, prepend=self._last)
        lengths = np.diff(np.flatnonzero(steps > self._reach), prepend=0, append=len(positions))
        lengths[0] += self._open
        self.squares += int(lengths @ lengths) - self._open**2
        self.largest = max(self.largest, int(lengths.max()))
        self.covered += int(np.minimum(steps, self._reach).sum())
        self._open, self._last = int(lengths[-1]), int(positions[-1])


def count_marks(blocks: Iterable[Marks]) -> Misses:
    """Count one run. Consecutive misses go by thread; bursts may span threads."""
    slots = missed = 0
    spaced = [_Bursts(gap) for gap in _GAPS]
    in_a_row: dict[int, _Bursts] = defaultdict(_Bursts)
    thread_slots: dict[int, int] = defaultdict(int)
    for marks, threads in blocks:
        positions = slots + np.flatnonzero(marks)
        slots, missed = slots + len(marks), missed + len(positions)
        for bursts in spaced:
            bursts.add(positions)
        for thread in [0] if threads is None else np.unique(threads).tolist():
            own = marks if threads is None else marks[threads == thread]
            in_a_row[thread].add(thread_slots[thread] + np.flatnonzero(own))
            thread_slots[thread] += len(own)
    apart = [bursts for bursts in spaced if bursts.covered <= _MAX_COVERAGE * slots]
    longest_run = max((bursts.largest for bursts in in_a_row.values()), default=0)
    return Misses(
        slots,
        missed,
        squares=max([sum(b.squares for b in in_a_row.values()), *(b.squares for b in apart)]),
        largest_burst=max([longest_run, *(bursts.largest for bursts in apart)]),
        longest_run=longest_run,
    )


def missed_slots(block: Block, deadline_ns: int) -> NDArray[np.bool_]:
    """Values above the deadline are misses, and so are lost and skipped slots."""
    missed = block.value_ns > deadline_ns
    if block.absent is not None:
        missed &= ~block.absent
    if block.outcome is not None:
        missed |= block.outcome >= int(Outcome.LOST)
    return missed


def count_misses(run: Run, metric: str, deadline_ns: int) -> Misses:
    absent_rows = 0

    def marks() -> Iterator[Marks]:
        nonlocal absent_rows
        for block in run.blocks(metric, ["outcome", "thread"]):
            if block.outcome is not None:
                absent_rows += int(np.count_nonzero(block.outcome >= int(Outcome.LOST)))
            yield missed_slots(block, deadline_ns), block.thread

    if run.form == "samples":
        result = count_marks(marks())
    elif run.form == "histogram":
        limit_ns = run.record.data.get("limit_ns")
        result = pool([_of_bins(piece, deadline_ns, limit_ns) for piece in histogram_threads(run)])
    else:
        result = pool([_of_figures(piece, deadline_ns) for piece in tool_figures(run)])
    stated = sum(int(run.record.counts.get(name) or 0) for name in ("lost", "skipped"))
    unplaced = max(0, stated - absent_rows)
    return pool([result, Misses(unplaced, unordered_least=unplaced, unordered_most=unplaced)])


def pool(pieces: Sequence[Misses]) -> Misses:
    return Misses(
        slots=combine(sum, [0, *(piece.slots for piece in pieces)]),
        ordered=sum(piece.ordered for piece in pieces),
        squares=sum(piece.squares for piece in pieces),
        largest_burst=max((piece.largest_burst for piece in pieces), default=0),
        longest_run=max((piece.longest_run for piece in pieces), default=0),
        unordered_least=sum(piece.unordered_least for piece in pieces),
        unordered_most=combine(sum, [0, *(piece.unordered_most for piece in pieces)]),
    )


def _of_bins(piece: Distribution, deadline_ns: int, limit_ns: int | None) -> Misses:
    least = int(piece.counts[piece.values > deadline_ns].sum())
    most = int(piece.counts[piece.values + piece.bin_ns - 1 > deadline_ns].sum())
    if limit_ns is None and len(piece.values):
        limit_ns = int(piece.values[-1]) + piece.bin_ns
    if limit_ns is not None and limit_ns > deadline_ns:
        least += piece.overflows or 0
    elif piece.max_ns is not None and piece.max_ns > deadline_ns:
        least = max(least, 1)
    overflows_may_miss = piece.max_ns is None or piece.max_ns > deadline_ns
    in_all = combine(sum, (most, piece.overflows if overflows_may_miss else 0))
    return Misses(piece.count, unordered_least=least, unordered_most=combine(max, (in_all, least)))


def _of_figures(piece: Figures, deadline_ns: int) -> Misses:
    """The range of misses that a tool's extremes and percentiles leave open."""
    known = {0.0: piece.min_ns, **piece.percentiles_ns, 100.0: piece.max_ns}
    points = {p: value for p, value in known.items() if value is not None}
    if piece.count is None:
        exceeded = any(value > deadline_ns for value in points.values())
        return Misses(None, unordered_least=int(exceeded), unordered_most=None)
    least, most = 0, piece.count
    for percentile, value in points.items() if piece.count else ():
        # Tools round the rank of a percentile up or down; allow for both.
        if value > deadline_ns:
            least = max(least, piece.count - nearest_rank(percentile, piece.count) + 1)
        else:
            most = min(most, piece.count - math.floor(percentile / 100 * piece.count))
    return Misses(piece.count, unordered_least=least, unordered_most=max(least, most))
