"""Stalls in a run's samples, and the period that they keep, if any."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc

from jitterlab.analysis.misses import missed_slots
from jitterlab.analysis.tally import Ints
from jitterlab.store.run import Block, Run

# Of a run with more stalls, evenly spaced segments are kept.
_SEGMENT, _MOST_SEGMENTS = 512, 8
_TOLERANCES = (0.01, 0.03, 0.08)  # How far a gap may be from the period, as a share of it.
_FALSE_FINDS = 1e-3  # The chance of finding a period in stalls that have none.
_LEAST_PAIRS = 4


@dataclass(frozen=True)
class Stalls:
    """One run's stalls. A stall is an unbroken series of missed slots of one thread."""

    start_ns: Ints  # Of those that were kept, in order.
    length_ns: Ints
    count: int  # Of all.
    total_ns: int
    longest_ns: int
    slot_ns: int


@dataclass(frozen=True)
class Period:
    period_ns: int
    stall_ns: int  # The median length of the stalls that keep it.
    share: float  # Their share of all the waiting, in which a stall counts by its length squared.


class _Thread:
    """Joins one thread's missed slots into stalls, in bounded memory."""

    def __init__(self) -> None:
        self.rows = self.count = self.total_ns = self.longest_ns = 0
        self.kept: Ints = np.empty((3, 0), np.int64)  # Each stall's number, start and length.
        self._stride = 1
        self._overslept = 0
        self._open: tuple[int, int, int] | None = None  # The latest stall's last row, start, end.

    def slots_of(self, block: Block, cycle_ns: int | None) -> Ints:
        """Each row's slot. ``cycle_ns`` is for a tool that does not number overslept cycles."""
        slots: Ints = self.rows + np.arange(len(block.value_ns)) if block.seq is None else block.seq
        if cycle_ns is None:
            return slots
        overslept = np.maximum(block.value_ns, 0) // cycle_ns
        slots = slots + self._overslept + np.cumsum(overslept) - overslept
        self._overslept += int(overslept.sum())
        return np.asarray(slots)

    def add(self, rows: Ints, due_ns: Ints, over_ns: Ints) -> None:
        if self._open:
            rows, due_ns, over_ns = (
                np.insert(column, 0, first)
                for column, first in zip((rows, due_ns, over_ns), self._open, strict=True)
            )
        firsts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
        starts, ends = due_ns[firsts], np.maximum.reduceat(over_ns, firsts)
        self._open = int(rows[-1]), int(starts[-1]), int(ends[-1])
        self._keep(starts[:-1], (ends - starts)[:-1])

    def close(self) -> None:
        if self._open:
            _, start, end = self._open
            self._keep(np.array([start]), np.array([end - start]))

    def _keep(self, starts: Ints, lengths: Ints) -> None:
        numbers = self.count + np.arange(len(starts))
        self.count += len(starts)
        self.total_ns += int(lengths.sum())
        self.longest_ns = int(lengths.max(initial=self.longest_ns))
        while self.count > self._stride * _SEGMENT * _MOST_SEGMENTS:
            self._stride *= 2
        kept = np.hstack([self.kept, np.stack([numbers, starts, lengths])])
        self.kept = kept[:, kept[0] // _SEGMENT % self._stride == 0]


def find_stalls(run: Run, metric: str, deadline_ns: int) -> Stalls | None:
    """Stream a run's samples once. None if they do not say when each slot was due.

    Threads have their own CPUs and phases, so the one that stalled longest speaks for the run.
    """
    threads: dict[int, _Thread] = {}
    slot_ns, oversleeps = 0, run.record.origin.get("tool") == "cyclictest"
    for number, block in _by_thread(run, metric):
        thread = threads.setdefault(number, _Thread())
        slot_ns = slot_ns or _slot_ns(run, block)
        if not slot_ns:
            return None
        times_ns = block.time_ns
        if times_ns is None:
            times_ns = slot_ns * thread.slots_of(block, slot_ns if oversleeps else None)
        rows = np.flatnonzero(missed_slots(block, deadline_ns))
        if len(rows):
            due_ns = times_ns[rows]
            waited_ns = block.value_ns[rows]
            if block.absent is not None:
                waited_ns = np.where(block.absent[rows], slot_ns, waited_ns)
            thread.add(thread.rows + rows, due_ns, due_ns + waited_ns)
        thread.rows += len(block.value_ns)
    if not threads:
        return None
    for thread in threads.values():
        thread.close()
    worst = max(threads.values(), key=lambda thread: thread.total_ns)
    longest_ns = max(thread.longest_ns for thread in threads.values())
    _, starts, lengths = worst.kept[:, np.argsort(worst.kept[1])]
    return Stalls(starts, lengths, worst.count, worst.total_ns, longest_ns, slot_ns)


def _by_thread(run: Run, metric: str) -> Iterator[tuple[int, Block]]:
    clock = "time_ns" if "time_ns" in run.columns else "seq"
    for block in run.blocks(metric, [clock, "outcome", "thread"]):
        if block.thread is None:
            yield 0, block
            continue
        for number in np.unique(block.thread).tolist():
            own = block.thread == number
            columns = {name: c[own] for name, c in vars(block).items() if c is not None}
            yield number, replace(block, **columns)


def _slot_ns(run: Run, block: Block) -> int:
    """The time from one slot to the next; 0 if it is unknown."""
    if block.time_ns is not None and len(block.time_ns) > 1:
        return max(0, int(np.median(np.diff(block.time_ns[:1000]))))
    return int((run.record.requested.get("probe") or {}).get("period_ns") or 0)


def find_period(runs: Sequence[Stalls]) -> Period | None:
    """The period that the stalls of these repeats keep, together or in any one of them.

    For a trial period, a stall leads if none within half a period is longer, so a burst counts
    once. Without a period, the gap between two leaders lies anywhere from half a period to one
    and a half. A binomial test asks whether too many gaps are close to one period.
    """
    runs = [run for run in runs if len(run.start_ns) > 1]
    if sum(len(run.start_ns) - 1 for run in runs) < _LEAST_PAIRS:
        return None
    slot_ns = max(run.slot_ns for run in runs)
    reaches = [_reach(run) for run in runs]
    span_ns = max(int(run.start_ns[-1] - run.start_ns[0]) for run in runs)
    steps = math.log(max(1.0, span_ns / (4 * slot_ns))) / math.log1p(_TOLERANCES[0])
    trials = 4 * slot_ns * (1 + _TOLERANCES[0]) ** np.arange(int(steps) + 2)
    best = 1.0, 0.0
    counts = np.stack([_count_gaps(*each, trials) for each in zip(runs, reaches, strict=True)])
    counts = np.concatenate([counts, counts.sum(axis=0, keepdims=True)])
    for place, tolerance in enumerate(_TOLERANCES, 1):
        # Gaps come in whole slots, and leaders stand a little more evenly than chance has it.
        by_chance = 1.2 * (2 * tolerance + slot_ns / trials)
        pairs, close = counts[:, 0], counts[:, place]
        telling = close >= np.maximum(_LEAST_PAIRS, by_chance * pairs)
        chances = np.ones(close.shape)
        chances[telling] = bdtrc(
            close[telling] - 1, pairs[telling], np.broadcast_to(by_chance, close.shape)[telling]
        )
        chances = chances.min(axis=0)
        best = min(best, (float(chances.min()), float(trials[chances.argmin()])))
    chance, period_ns = best
    tested = int(np.count_nonzero(counts[:, 0] >= _LEAST_PAIRS)) * len(_TOLERANCES)
    if chance * max(1, tested) > _FALSE_FINDS:
        return None
    return _describe(runs, reaches, period_ns)


def _reach(run: Stalls) -> NDArray[np.float64]:
    """Each stall's distance to the nearest longer one. Ties go by lot, which has no period."""
    lots = np.random.default_rng(0).random(len(run.length_ns))
    starts, sizes = run.start_ns.tolist(), (run.length_ns + lots).tolist()
    reach = [math.inf] * len(starts)
    unbeaten: list[int] = []
    for place, start in enumerate(starts):
        while unbeaten and sizes[unbeaten[-1]] <= sizes[place]:
            beaten = unbeaten.pop()
            reach[beaten] = min(reach[beaten], start - starts[beaten])
        if unbeaten:
            reach[place] = start - starts[unbeaten[-1]]
        unbeaten.append(place)
    return np.array(reach)


def _neighbours(run: Stalls, reach: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each pair of stalls that are ever successive leaders: its gap, and for which periods."""
    pairs = []
    visible: list[tuple[int, float]] = []
    for start, own in zip(run.start_ns.tolist(), reach.tolist(), strict=True):
        between = 0.0
        while visible:
            earlier, theirs = visible[-1]
            pairs.append((start - earlier, 2 * between, 2 * min(own, theirs)))
            if theirs > own:
                break
            between = visible.pop()[1]
        visible.append((start, own))
    return np.array(pairs).T


def _count_gaps(run: Stalls, reach: NDArray[np.float64], trials: NDArray[np.float64]) -> Ints:
    """For each trial period: the gaps under one and a half, and those within each tolerance."""
    gap, least, most = _neighbours(run, reach)
    counts = []
    for width in (0.5, *_TOLERANCES):
        low, high = np.maximum(least, gap / (1 + width)), np.minimum(most, gap / (1 - width))
        begun, ended = (
            np.sort(end[low < high]).searchsorted(trials, "right") for end in (low, high)
        )
        counts.append(begun - ended)
    return np.array(counts)


def _describe(
    runs: Sequence[Stalls], reaches: Sequence[NDArray[np.float64]], period_ns: float
) -> Period:
    """A leader keeps the period if its neighbour is one, two or three periods away.

    A repeat in which few do, and so by chance, is left out.
    """
    found = []
    for run, reach in zip(runs, reaches, strict=True):
        leads = reach > period_ns / 2
        gaps = np.diff(run.start_ns[leads])
        turns = np.clip(np.round(gaps / period_ns), 1, 3)
        close = abs(gaps - turns * period_ns) <= _TOLERANCES[-1] * period_ns + run.slot_ns / 2
        keeping = np.append(close, False) | np.append(False, close)
        kept = int(close.sum()) / (len(close) + 1)
        found.append((kept, (gaps / turns)[close], run.length_ns[leads][keeping]))
    least = max(kept for kept, _, _ in found) / 2
    gaps = np.concatenate([own for kept, own, _ in found if kept >= least])
    lengths = np.concatenate([own for kept, _, own in found if kept >= least])
    waiting = sum(np.square(run.length_ns, dtype=float).sum() for run in runs)
    share = np.square(lengths, dtype=float).sum() / waiting
    return Period(round(gaps.mean()), round(np.median(lengths)), float(share))
