"""The figures of one run, or of several pooled, whatever form their data has."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TypeVar

import numpy as np

from jitterlab.analysis.tally import Ints, Tally, merge_counts
from jitterlab.store.measurements import Figures, Outcome
from jitterlab.store.run import Block, Run

_Number = TypeVar("_Number", int, float)
BlocksOf = Callable[[Run, str], Iterable[Block]]


def _no_values() -> Ints:
    return np.zeros(0, np.int64)


@dataclass
class Distribution(Figures):
    """``values`` and ``counts`` are sorted bins, empty where only a tool's summary exists."""

    values: Ints = field(default_factory=_no_values)
    counts: Ints = field(default_factory=_no_values)
    bin_ns: int = 1
    lost: int | None = None
    skipped: int | None = None
    late: int | None = None
    scheduled: int | None = None  # The probe's slots. A lost one may still have a wake-up sample.
    notes: list[str] = field(default_factory=list)

    @property
    def absent(self) -> int:
        """The slots known to have no sample."""
        return (self.lost or 0) + (self.skipped or 0)

    @property
    def slots(self) -> int:
        return (self.count or 0) + self.absent

    def without_bins(self) -> Distribution:
        """Only the figures, which are small enough to keep for any number of runs."""
        return replace(self, values=_no_values(), counts=_no_values())


def nearest_rank(percentile: float, count: int) -> int:
    """The place, from 1, of the least value that this share of the samples does not exceed."""
    return max(1, math.ceil(Fraction(str(percentile)) * count / 100))


def combine(
    pool: Callable[[list[_Number]], _Number], values: Iterable[_Number | None]
) -> _Number | None:
    """Pool figures. One unknown piece makes the result unknown."""
    pieces = list(values)
    known = [value for value in pieces if value is not None]
    return pool(known) if known and len(known) == len(pieces) else None


def plain_blocks(run: Run, metric: str) -> Iterable[Block]:
    return run.blocks(metric, ["outcome"])


def describe(
    runs: Sequence[Run],
    metric: str,
    percentiles: Sequence[float] = (),
    absent_ns: int | None = None,
    blocks_of: BlocksOf | None = None,
) -> Distribution:
    """Pool the runs.

    With ``absent_ns``, lost and skipped slots enter the percentiles as the slowest samples,
    and as no faster than that. ``blocks_of`` streams a run's metric and outcomes, for a caller
    that has more to learn from the same reading.
    """
    forms = {run.form for run in runs}
    if not runs or None in forms:
        return Distribution()
    if lacking := [run for run in runs if metric not in run.metrics]:
        held = ", ".join(lacking[0].metrics)
        return Distribution(notes=[f"no {metric} was recorded, only {held}"])
    if forms == {"samples"}:
        return _of_samples(runs, metric, percentiles, absent_ns, blocks_of or plain_blocks)
    if forms == {"histogram"}:
        result = _of_histograms(runs, percentiles)
    elif len(runs) == 1:
        result = _pooled(tool_figures(runs[0]))
    else:
        result = _pooled([describe([run], metric) for run in runs])
    result.lost = combine(sum, (run.record.counts.get("lost") for run in runs))
    result.skipped = combine(sum, (run.record.counts.get("skipped") for run in runs))
    return result


def tool_figures(run: Run) -> list[Figures]:
    """The tool's figures for the whole run if it gave them, or else those of each thread."""
    figures = run.figures()
    return [entry for entry in figures if entry.thread is None][:1] or figures


def _of_samples(
    runs: Sequence[Run],
    metric: str,
    percentiles: Sequence[float],
    absent_ns: int | None,
    blocks_of: BlocksOf,
) -> Distribution:
    outcomes: dict[Run, Ints] = {}
    rows: dict[Run, int] = {}

    def read() -> Iterator[Ints]:
        for run in runs:
            outcomes[run], rows[run] = np.zeros(max(Outcome) + 1, np.int64), 0
            for block in blocks_of(run, metric):
                rows[run] += len(block.value_ns)
                if block.outcome is not None:
                    for outcome in (Outcome.LATE, Outcome.LOST, Outcome.SKIPPED):
                        outcomes[run][outcome] += np.count_nonzero(block.outcome == int(outcome))
                yield block.values

    tally = Tally(read)
    lost, skipped, late = (
        combine(sum, (_count_of(run, outcome, int(outcomes[run][outcome])) for run in runs))
        for outcome in (Outcome.LOST, Outcome.SKIPPED, Outcome.LATE)
    )
    result = Distribution(count=tally.count, lost=lost, skipped=skipped, late=late)
    if all(run.from_probe for run in runs):
        result.scheduled = sum(rows.values())
    if tally.count:
        ranks = [
            nearest_rank(p, tally.count if absent_ns is None else result.slots) for p in percentiles
        ]
        values = tally.at_ranks([min(rank, tally.count) for rank in ranks])
        for percentile, rank, value in zip(percentiles, ranks, values, strict=True):
            result.percentiles_ns[percentile] = (
                value if rank <= tally.count else max(value, absent_ns or 0)
            )
        result.values, result.counts = tally.values, tally.counts
        result.min_ns, result.max_ns = tally.min, tally.max
        result.mean_ns = tally.total / tally.count
    elif absent_ns:
        result.percentiles_ns = dict.fromkeys(percentiles, absent_ns)
    return result


def _count_of(run: Run, outcome: Outcome, rows: int) -> int | None:
    """The probe accounts for every slot. Another tool may only state a total, or nothing."""
    if run.from_probe:
        return rows
    stated = run.record.counts.get(outcome.name.lower())
    if stated is not None:
        return max(int(stated), rows)
    return rows or None


def histogram_threads(run: Run) -> Iterator[Distribution]:
    """Each thread of a histogram, with what the tool said of it."""
    histogram = run.histogram()
    said = {entry.thread: entry for entry in histogram.figures}
    groups: dict[int | None, list[tuple[int, int]]] = {}
    for number, bins in histogram.counts.items():
        groups.setdefault(None if None in said else number, []).extend(bins.items())
    for thread, rows in groups.items():
        values, counts = np.array(rows, np.int64).reshape(-1, 2).T
        piece = Distribution(**vars(said.get(thread, Figures(thread))), bin_ns=histogram.bin_ns)
        piece.values, piece.counts = merge_counts([(values, counts)])
        if piece.overflows is None and piece.count is not None:
            piece.overflows = max(0, piece.count - int(counts.sum()))
        piece.count = int(counts.sum()) + (piece.overflows or 0)
        yield piece


def _of_histograms(runs: Sequence[Run], percentiles: Sequence[float]) -> Distribution:
    pieces = [piece for run in runs for piece in histogram_threads(run)]
    for piece in pieces:
        if len(piece.values) and piece.min_ns is None:
            piece.min_ns = int(piece.values[0])
        if len(piece.values) and piece.max_ns is None and not piece.overflows:
            piece.max_ns = int(piece.values[-1])
    result = _pooled(pieces)
    result.percentiles_ns = {}
    if not pieces:
        return result
    result.values, result.counts = merge_counts([(p.values, p.counts) for p in pieces])
    result.bin_ns = max(piece.bin_ns for piece in pieces)
    cumulative = np.cumsum(result.counts)
    if len(cumulative):
        result.mean_ns = float(np.average(result.values, weights=result.counts))
    for percentile in percentiles:
        rank = nearest_rank(percentile, result.count or 0)
        if (place := np.searchsorted(cumulative, rank)) < len(cumulative):
            result.percentiles_ns[percentile] = int(result.values[place])
    if result.overflows is None:
        result.notes.append("overflows are unknown, so the figures cover the histogram's bins only")
    elif result.overflows:
        result.notes.append(f"the mean leaves out {result.overflows:,} samples beyond the last bin")
    return result


def _pooled(pieces: Sequence[Figures]) -> Distribution:
    """What follows from the pieces' figures. Percentiles of several pieces do not."""
    filled = [piece for piece in pieces if piece.count != 0]
    result = Distribution(
        count=combine(sum, (piece.count for piece in pieces)),
        min_ns=combine(min, (piece.min_ns for piece in filled)),
        max_ns=combine(max, (piece.max_ns for piece in filled)),
        overflows=combine(sum, (piece.overflows for piece in pieces)),
    )
    if len(filled) == 1:
        result.mean_ns, result.percentiles_ns = filled[0].mean_ns, dict(filled[0].percentiles_ns)
    elif result.count and all(piece.mean_ns is not None for piece in filled):
        result.mean_ns = sum((p.mean_ns or 0) * (p.count or 0) for p in filled) / result.count
    return result
