"""Confidence intervals for the ratio of two rates of misses, which come in bursts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import betaincinv

from jitterlab.analysis.intervals import Observation, Ratio, ratio
from jitterlab.analysis.misses import Misses

# A burst that fills more of its run than this is the run's state, and no longer one accident.
_LONGEST_SHARE = 1 / 20


@dataclass(frozen=True)
class Count:
    """One repeat's misses."""

    misses: int
    slots: int
    variance: float  # Of ``misses``, if bursts arrive independently: their squared lengths.


def count_of(found: Misses, misses: int) -> Count:
    """``misses`` is an end of the range found. Those of unknown order count as one burst."""
    slots = found.slots or 0
    squares = found.squares + (misses - found.ordered) ** 2
    return Count(misses, slots, min(squares, misses * max(1, slots * _LONGEST_SHARE)))


def rate_ratio(a: Sequence[Count], b: Sequence[Count], alpha: float) -> Ratio:
    """B's share of slots over A's. The interval allows for bursts, and for runs that differ."""
    within = _burst_ratio(a, b, alpha)
    if within.low is None or within.high is None:
        return within
    one_burst = _burst_length([*a, *b]) / min(count.slots for count in [*a, *b])
    in_a, in_b = ([Observation(c.misses / c.slots + one_burst) for c in side] for side in (a, b))
    across = ratio(in_a, in_b, alpha, pooled=True)
    if across.low is None or across.high is None:
        return within
    return Ratio(within.a, within.b, min(within.low, across.low), max(within.high, across.high))


def _burst_ratio(a: Sequence[Count], b: Sequence[Count], alpha: float) -> Ratio:
    """The ratio of the pooled rates, with each burst as one event.

    A few long bursts say little, unless they set every repeat of one side above every repeat of
    the other, and there are enough repeats for that order to be rarer than ``alpha`` allows.
    """
    found = _poisson_ratio(a, b, alpha, _burst_length([*a, *b]))
    if found.low is None or found.high is None or 2 / math.comb(len(a) + len(b), len(a)) > alpha:
        return found
    up, down = _lead(b, a), _lead(a, b)
    low = max(found.low, up) if up > 1 else found.low
    high = min(found.high, 1 / down) if down > 1 else found.high
    return Ratio(found.a, found.b, low, high)


def slot_ratio(a: Sequence[Count], b: Sequence[Count], alpha: float) -> Ratio:
    """With each miss as one event. It describes what was measured, and predicts nothing."""
    return _poisson_ratio(a, b, alpha, 1)


def _burst_length(counts: Sequence[Count]) -> float:
    """The length of the burst that the average miss is part of."""
    return max(1, sum(c.variance for c in counts) / max(1, sum(c.misses for c in counts)))


def _lead(upper: Sequence[Count], lower: Sequence[Count]) -> float:
    """The lowest rate of one side over the highest of the other, given one more miss."""
    return min(c.misses / c.slots for c in upper) / max((c.misses + 1) / c.slots for c in lower)


def _poisson_ratio(a: Sequence[Count], b: Sequence[Count], alpha: float, burst: float) -> Ratio:
    """Clopper and Pearson's interval on B's share of all the events, turned into a ratio."""
    misses_a, misses_b = (sum(count.misses for count in side) for side in (a, b))
    slots_a, slots_b = (sum(count.slots for count in side) for side in (a, b))
    if not misses_a + misses_b:
        return Ratio(0, 0)

    def least_odds(own: int, other: int) -> float:
        share = float(betaincinv(own / burst, other / burst + 1, alpha / 2)) if own else 0
        return share / (1 - share)

    low = least_odds(misses_b, misses_a) * slots_a / slots_b
    inverse = least_odds(misses_a, misses_b) * slots_b / slots_a
    return Ratio(misses_a / slots_a, misses_b / slots_b, low, 1 / inverse if inverse else math.inf)
