"""When a target counts as met: only if the figure's whole interval lies within it."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Iterable, Sequence

MET, MISSED, UNDECIDED = "met", "MISSED", "UNDECIDED"
ROUNDS = 6
"""The fewest that give a 95% interval."""


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """At least 95%, from order statistics, so whatever the distribution."""
    count = len(values)
    tails = itertools.accumulate(math.comb(count, below) / 2**count for below in range(count))
    outside = sum(tail <= 0.025 for tail in tails) - 1
    if outside < 0:
        return -math.inf, math.inf
    return sorted(values)[outside], sorted(values)[-1 - outside]


def timed(label: str, values: Sequence[float], target: float | None) -> str:
    """Print and judge a figure that noise touches, from its value in each round."""
    low, high = median_interval(values)
    figure = f"{statistics.median(values):.3f} [{low:.3f}, {high:.3f}]"
    return _say(label, figure, low, high, target)


def counted(label: str, value: float, target: float | None) -> str:
    """The same for a count or a size."""
    return _say(label, f"{value:.3f}", value, value, target)


def status(words: Iterable[str]) -> int:
    found = set(words)
    return 1 if MISSED in found else 3 if UNDECIDED in found else 0


def _say(label: str, figure: str, low: float, high: float, target: float | None) -> str:
    word = MET if target is None or high <= target else MISSED if low > target else UNDECIDED
    judged = "" if target is None else f"  {word} (target: at most {target:g})"
    print(f"  {label}: {figure}{judged}", flush=True)
    return word
