"""One run, reduced to what a comparison needs of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jitterlab.analysis.distribution import Distribution, describe
from jitterlab.analysis.intervals import MEDIAN, TAILS
from jitterlab.analysis.misses import Misses, count_misses
from jitterlab.analysis.requirement import requirement_of
from jitterlab.store.run import Run

_NEVER_NS = 2**63 - 1


@dataclass(frozen=True)
class Repeat:
    run: Run
    metric: str
    deadline_ns: int | None
    figures: Distribution  # Lost and skipped slots are its slowest, at the deadline or later.
    misses: Misses | None  # None without a deadline, or without the metric.
    losses: Misses | None  # The lost and skipped slots. None if the tool does not count them.
    overflow_ns: int | None = None  # Where a histogram ends, if samples lie beyond.


def measure(run: Run, metric: str, deadline_ns: int | None, tail: float | None = None) -> Repeat:
    """Without ``tail``, the figures hold every tail that a comparison may choose."""
    percentiles = [MEDIAN, *(TAILS if tail is None else [tail])]
    figures = describe([run], metric, percentiles, deadline_ns or 0)
    if run.form is None or metric not in run.metrics:
        return Repeat(run, metric, deadline_ns, figures, None, None)
    overflow_ns = None
    if run.form == "histogram" and figures.overflows:
        overflow_ns = run.record.data.get("limit_ns") or int(figures.values.max(initial=1))
    misses = count_misses(run, metric, deadline_ns) if deadline_ns else None
    losses = None if figures.lost is None else _losses(run, metric, figures)
    return Repeat(run, metric, deadline_ns, figures.without_bins(), misses, losses, overflow_ns)


def tightest_deadline(runs: Sequence[Run], metric: str) -> int | None:
    """The one deadline to count all these runs by, so that loosening it hides nothing."""
    if metric == "period":
        return None  # A recorded deadline bounds a latency, not the time between wake-ups.
    needs = (requirement_of(run, {}) for run in runs)
    return min((need.deadline_ns for need in needs if need), default=None)


def _losses(run: Run, metric: str, figures: Distribution) -> Misses:
    if figures.absent and run.form == "samples":
        return count_misses(run, metric, _NEVER_NS)
    return Misses(figures.slots, unordered_least=figures.absent, unordered_most=figures.absent)
