"""Confidence intervals for the ratio of a figure between two sets of repeats."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.special import stdtrit

from jitterlab.analysis.distribution import Distribution, nearest_rank
from jitterlab.errors import InputError

MEDIAN = 50.0
TAILS = (99.0, 99.9, 99.99, 99.999, 99.9999, 99.99999)
DEFAULT_TAIL: float | None = None  # As deep into ``TAILS`` as the data resolves.
DEFAULT_TOLERANCE = 0.05
LEAST_BEYOND = 5  # Samples above a percentile, below which its estimate is biased.


@dataclass(frozen=True)
class Observation:
    """One repeat's figure. Repeats that agree exactly still cannot resolve less than ``error``."""

    value: float
    error: float = 0.0  # Relative.
    at_least: bool = False  # The figure lies beyond a histogram's end, which is ``value``.


@dataclass(frozen=True)
class Ratio:
    """B over A. Without repeats there is no interval."""

    a: float
    b: float
    low: float | None = None
    high: float | None = None

    @property
    def value(self) -> float:
        if self.a:
            return self.b / self.a
        return math.inf if self.b else math.nan

    def direction(self, tolerance: float) -> int | None:
        """1 or -1 if B is surely higher or lower by more than the tolerance; None if unknown."""
        if self.low is None or self.high is None:
            return None
        if self.low > 1 + tolerance:
            return 1
        return -1 if self.high < 1 / (1 + tolerance) else 0


def check_options(tail: float | None, tolerance: float) -> None:
    if tail is not None and not 50 < tail < 100:
        raise InputError(f"the tail must be a percentile above 50 and below 100, not {tail:g}")
    if not 0 <= tolerance < math.inf:
        raise InputError(f"the tolerance must be a share from 0 up, as 0.05; not {tolerance:g}")


def resolves(found: Distribution, percentile: float) -> bool:
    """Whether enough slots lie above a percentile."""
    return found.slots - nearest_rank(percentile, found.slots) >= LEAST_BEYOND


def observe(
    found: Distribution, percentile: float, overflow_ns: int | None = None
) -> Observation | None:
    """A repeat's percentile, or None if it is unknown or rests on too few slots."""
    if not resolves(found, percentile):
        return None
    value = found.percentiles_ns.get(percentile)
    if value is None:
        return Observation(overflow_ns, at_least=True) if overflow_ns else None
    value = max(value, found.bin_ns)
    return Observation(value, found.bin_ns / value / 2)


def ratio(
    a: Sequence[Observation], b: Sequence[Observation], alpha: float, pooled: bool = False
) -> Ratio:
    """The ratio of the geometric means, with Welch's interval on logarithms.

    With ``pooled`` it is Student's, where both sides share one spread. So does a lone run.
    """
    logs = [[math.log(seen.value) for seen in side] for side in (a, b)]
    means = [fmean(side) for side in logs]
    result = Ratio(math.exp(means[0]), math.exp(means[1]))
    spreads = [
        (sum((x - mean) ** 2 for x in side) / (len(side) - 1), len(side))
        for side, mean in zip(logs, means, strict=True)
        if len(side) > 1
    ]
    if not spreads:
        return result
    if pooled or len(spreads) == 1:
        freedom = float(len(a) + len(b) - 2)
        shared = sum(variance * (n - 1) for variance, n in spreads) / freedom
        square_error = shared * (1 / len(a) + 1 / len(b))
    else:
        square_error = sum(variance / n for variance, n in spreads)
        weight = sum((variance / n) ** 2 / (n - 1) for variance, n in spreads)
        freedom = square_error**2 / weight if weight else 1.0
    resolution = sum(fmean(seen.error for seen in side) for side in (a, b))
    half = float(stdtrit(freedom, 1 - alpha / 2)) * math.sqrt(square_error) + resolution
    width = math.exp(min(half, 100))
    return Ratio(result.a, result.b, result.value / width, result.value * width)
