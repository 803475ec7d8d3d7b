"""Simulated systems, whose runs are held in memory for the error-rate trials."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jitterlab.store.measurements import Outcome
from jitterlab.store.record import RunRecord
from jitterlab.store.run import Block, Run

DEADLINE_NS = 1_000_000
BLOCK = 30_000


def bursts(rng, slots, rate, lengths, step=1):
    """Marks with the given long-run rate. Bursts start at random, also just before the run."""
    margin = max(lengths) * step
    count = rng.poisson(-math.log1p(-rate) * (slots + margin) / (sum(lengths) / len(lengths)))
    marks = np.zeros(slots + 2 * margin, bool)
    for start, pick in zip(
        rng.integers(0, slots + margin, count), rng.integers(0, len(lengths), count), strict=True
    ):
        marks[start : start + lengths[pick] * step : step] = True
    return marks[margin:-margin]


@dataclass(frozen=True, eq=False)
class MemoryRun(Run):
    """The response times of a probe's slots, at a period of 1 ms."""

    response_ns: np.ndarray = None
    lost: np.ndarray = None

    def blocks(self, metric, also=()):
        for start in range(0, len(self.lost), BLOCK):
            values, lost = (a[start : start + BLOCK] for a in (self.response_ns, self.lost))
            block = Block(values.astype(np.int64), lost if lost.any() else None)
            if "outcome" in also:
                block.outcome = np.where(lost, np.int8(Outcome.LOST), np.int8(Outcome.OK))
            if "time_ns" in also:
                block.time_ns = np.arange(start, start + len(lost)) * DEADLINE_NS
            yield block


def memory_run(response_ns, lost):
    data = {
        "form": "samples",
        "columns": ["response_ns", "time_ns", "outcome"],
        "probe": {"settings": {"period_ns": DEADLINE_NS}},
    }
    record = RunRecord("run", metric="response", data=data)
    return MemoryRun(Path("run"), record, response_ns=response_ns.astype(np.int32), lost=lost)


@dataclass(frozen=True)
class System:
    """A level that drifts by 10% between repeats, and rare slow, late and lost slots."""

    median_ns: int = 50_000
    slow: float = 0  # The share of slots that take five times as long.
    late: float = 0
    lost: float = 0
    lengths: tuple = (1,)  # Of their bursts.
    unsteady: float = 0  # The standard deviation of the logarithm of a repeat's three shares.

    def run(self, rng, slots):
        values = rng.lognormal(math.log(self.median_ns) + rng.normal(0, 0.1), 0.3, slots)
        mood = rng.lognormal(0, self.unsteady)
        slow, late, lost = (
            bursts(rng, slots, min(0.5, share * mood), self.lengths)
            for share in (self.slow, self.late, self.lost)
        )
        values[slow] *= 5
        values[late] += DEADLINE_NS
        return memory_run(values, lost)
