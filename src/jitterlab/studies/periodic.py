"""Finds interference that recurs at a fixed interval, such as the scheduler's tick."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from jitterlab.store.run import Run

_LEAST_SLOTS, _MOST_SLOTS = 512, 1 << 20
_BAND = 64  # Spectral lines that share one estimate of the noise.
_LEAST_RECURRENCES = 16
_FALSE_ALARMS = 1e-6
_OUTLIER_FROM_MADS = 10


def slot_values(run: Run, metric: str) -> NDArray[np.float64]:
    """The values of a run's first million slots; NaN where a slot has none."""
    blocks: list[NDArray[np.float64]] = [np.zeros(0)]
    for block in run.blocks(metric):
        absent = False if block.absent is None else block.absent
        blocks.append(np.where(absent, np.nan, block.value_ns))
        if sum(map(len, blocks)) >= _MOST_SLOTS:
            break
    return np.concatenate(blocks)[:_MOST_SLOTS]


def enough(values: NDArray[np.float64]) -> bool:
    return bool(np.count_nonzero(~np.isnan(values)) >= _LEAST_SLOTS)


def recurrence(values: NDArray[np.float64]) -> float | None:
    """The interval, in slots, of the pattern that stands out of the noise, if one does."""
    if not enough(values):
        return None
    excess = np.nan_to_num(values - np.nanmedian(values))
    # One long stall would otherwise drown a thousand short ones.
    limit = _OUTLIER_FROM_MADS * max(float(np.median(np.abs(excess))), 1)
    excess = excess.clip(-limit, limit)
    power = np.abs(np.fft.rfft((excess - excess.mean()) * np.hanning(len(excess)))) ** 2
    bands = np.array_split(power, len(power) // _BAND)
    noise = np.concatenate([np.full(len(b), np.median(b) / math.log(2)) for b in bands])
    stands_out = power > (noise + power.max() * 1e-9) * math.log(len(power) / _FALSE_ALARMS)
    stands_out[:_LEAST_RECURRENCES] = False
    if not stands_out.any():
        return None
    # Short spikes give harmonics about as strong as the fundamental, which is the lowest.
    first = int(np.argmax(stands_out & (power >= power[stands_out].max() / 4)))
    return len(values) / (first + int(np.argmax(power[first : first + 3])))
