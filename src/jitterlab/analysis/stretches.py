"""Equal stretches of one run, which stand in for repeats when there are none."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from jitterlab.analysis.distribution import Distribution, nearest_rank
from jitterlab.analysis.repeats import Repeat
from jitterlab.analysis.tally import Ints, Tally
from jitterlab.store.run import Run

STRETCHES = 8


def stretches_of(repeat: Repeat) -> list[Distribution]:
    """Each stretch's percentiles, taken as the run's are. Empty if the run cannot be cut."""
    run, metric, whole = repeat.run, repeat.metric, repeat.figures
    if run.form != "samples" or metric not in run.metrics:
        return []
    rows = sum(len(block.value_ns) for block in run.blocks(metric))
    if rows < STRETCHES:
        return []
    unplaced = max(0, whole.slots - rows) // STRETCHES  # Losses that a tool gave only as a total.
    stretches = []
    for start, stop in pairwise(rows * place // STRETCHES for place in range(STRETCHES + 1)):
        tally = Tally(partial(_values_between, run, metric, start, stop))
        lost = stop - start - tally.count + unplaced if whole.absent else 0
        stretch = Distribution(count=tally.count, lost=lost)
        slowest_ns = max(tally.max or whole.max_ns or 0, repeat.deadline_ns or 0)
        for percentile in whole.percentiles_ns:
            rank = nearest_rank(percentile, stretch.slots)
            value = tally.at_ranks([rank])[0] if rank <= tally.count else slowest_ns
            stretch.percentiles_ns[percentile] = value
        stretches.append(stretch)
    return stretches


def _values_between(run: Run, metric: str, start: int, stop: int) -> Iterator[Ints]:
    first = 0
    for block in run.blocks(metric):
        span = slice(max(0, start - first), stop - first)
        values = block.value_ns[span]
        yield values if block.absent is None else values[~block.absent[span]]
        first += len(block.value_ns)
        if first >= stop:
            return
