"""A run over time, thinned to what a plot can show without losing any extreme."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jitterlab.analysis.tally import Ints
from jitterlab.common.units import SECOND_NS
from jitterlab.store.measurements import Outcome
from jitterlab.store.run import Block, Run


@dataclass
class Timeline:
    """The least and the greatest value in each stretch of a run; NaN where it has none."""

    at: NDArray[np.float64]  # Seconds from the start, or the sample's number if times are unknown.
    timed: bool
    low_ns: NDArray[np.float64]
    high_ns: NDArray[np.float64]
    absent: Ints  # Lost and skipped slots.


def timeline(run: Run, metric: str, stretches: int) -> Timeline:
    def places(block: Block, first: int) -> Ints:
        if block.time_ns is None:
            return np.arange(first, first + len(block.value_ns))
        return block.time_ns

    rows, ends = 0, []
    for block in run.blocks(metric, ["time_ns"]):
        where = places(block, rows)
        rows += len(where)
        ends += [int(where.min()), int(where.max())]
    start, span = min(ends, default=0), max(ends, default=0) - min(ends, default=0)
    timed = "time_ns" in run.columns and span > 0
    stretches = min(stretches, rows)
    width = span // max(1, stretches) + 1
    low, high = np.full(stretches, np.inf), np.full(stretches, -np.inf)
    absent = np.zeros(stretches, np.int64)
    rows = 0
    for block in run.blocks(metric, ["time_ns", "outcome"]):
        index = (places(block, rows) - start) // width
        rows += len(index)
        if block.outcome is not None:
            absent += np.bincount(index[block.outcome >= int(Outcome.LOST)], minlength=stretches)
        index = index if block.absent is None else index[~block.absent]
        values = block.values.astype(np.float64)
        np.minimum.at(low, index, values)
        np.maximum.at(high, index, values)
    low[np.isinf(low)], high[np.isinf(high)] = np.nan, np.nan
    at = (np.arange(stretches) + 0.5) * width / (SECOND_NS if timed else 1)
    return Timeline(at, timed, low, high, absent)
