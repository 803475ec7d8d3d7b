"""A paper's claims as numeric tests, and their verdicts."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import pandas as pd

from jitterlab.analysis.cells import unique
from jitterlab.studies.parameters import ClaimOptions
from jitterlab.studies.sheet import Consulted, Sheet, UntestableError
from jitterlab.studies.statistics import mean_interval

HOLDS, FAILS = "holds", "does not hold"
INCONCLUSIVE, UNTESTABLE = "inconclusive", "not testable here"
VERDICTS = (HOLDS, FAILS, INCONCLUSIVE, UNTESTABLE)
_WIDEST = 50  # The logarithm of a ratio beyond which an interval says nothing more.


@dataclass(frozen=True)
class Check:
    """One quantity that must lie strictly between two bounds.

    It is worked out in each repeat and, if it rests on maxima, from each cell's worst repeat.
    """

    text: str
    quantity: Callable[[Sheet], pd.Series[float]]
    above: float = -math.inf
    below: float = math.inf
    log: bool = True  # Times and ratios. Counts and shares, which may be zero, are linear.
    ceiling: bool = False  # A limit on maxima themselves, which one repeat can break.

    @property
    def wanted(self) -> str:
        if math.isinf(self.above) or math.isinf(self.below):
            return f"above {self.above:g}" if math.isinf(self.below) else f"below {self.below:g}"
        return f"{self.above:.3g} to {self.below:.3g}"

    def verdict(self, low: float, high: float) -> str:
        if self.above < low and high < self.below:
            return HOLDS
        return FAILS if high <= self.above or low >= self.below else INCONCLUSIVE


@dataclass(frozen=True)
class Equipment:
    """What it takes to test a claim."""

    text: str
    experiment: str


@dataclass(frozen=True)
class Claim:
    name: str
    text: str
    checks: Sequence[Check] = ()
    bench: Equipment | None = None

    @property
    def is_variant(self) -> bool:
        """Not the paper's claim, but its question with per-process tuning alone."""
        return self.name.startswith("local-")


@dataclass(frozen=True)
class Finding:
    check: Check
    verdict: str
    value: float | None = None
    interval: tuple[float, float] | None = None
    repeats: int | None = None
    reason: str = ""
    on_worst: bool = False  # Whether ``value`` is from each cell's worst repeat, and no mean.


@dataclass(frozen=True)
class Assessment:
    claim: Claim
    verdict: str
    findings: list[Finding]

    @property
    def reason(self) -> str:
        reasons = unique(f.reason for f in self.findings if f.verdict == self.verdict and f.reason)
        return reasons[0] if reasons else ""


def judge(claim: Claim, sheet: Sheet, options: ClaimOptions) -> Assessment:
    """A claim holds if all its checks do. Their intervals hold together (Bonferroni)."""
    alpha = (1 - options.confidence) / max(1, len(claim.checks))
    findings = [_find(check, sheet, alpha, options.least_repeats) for check in claim.checks]
    verdicts = {finding.verdict for finding in findings} or {UNTESTABLE}
    verdict = next(word for word in (UNTESTABLE, FAILS, INCONCLUSIVE, HOLDS) if word in verdicts)
    return Assessment(claim, verdict, findings)


def _find(check: Check, sheet: Sheet, alpha: float, least_repeats: int) -> Finding:
    reading = sheet.reading = Consulted()
    try:
        found = _over_repeats(check, sheet, alpha, least_repeats)
        if reading.maxima and found.repeats:
            found = _on_worst_repeat(found, sheet)
    except UntestableError as error:
        return Finding(check, UNTESTABLE, reason=str(error))
    if reading.platform:
        reason = f"cannot tell, as the platform's stalls make the tail: {reading.platform[0]}"
        return replace(found, verdict=INCONCLUSIVE, reason=reason)
    doubts = unique([*reading.doubts, *sheet.doubts])
    if doubts and found.verdict == HOLDS:
        more = f" (and {len(doubts) - 1} more)" if len(doubts) > 1 else ""
        return replace(found, verdict=INCONCLUSIVE, reason=f"not accounted for: {doubts[0]}{more}")
    return found


def _on_worst_repeat(found: Finding, sheet: Sheet) -> Finding:
    """The worst repeats decide. Their ratio has no interval, so the repeats' one must agree."""
    check, values = found.check, found.check.quantity(sheet.worst).dropna().tolist()
    if not values:
        return Finding(check, INCONCLUSIVE, reason="a repeat's maximum is unknown")
    found = replace(found, value=values[0], on_worst=True)
    if found.interval is None:
        return found
    verdict = check.verdict(values[0], values[0])
    if check.ceiling:
        return replace(found, verdict=verdict, interval=None, reason="")
    if found.verdict not in (verdict, INCONCLUSIVE):
        return replace(found, verdict=INCONCLUSIVE, reason="the worst repeat and the rest disagree")
    return found


def _over_repeats(check: Check, sheet: Sheet, alpha: float, least_repeats: int) -> Finding:
    values = check.quantity(sheet).dropna().tolist()
    if not values:
        reason = next(iter(sheet.reading.shortfalls), "no repeat has all the cells")
        return Finding(check, INCONCLUSIVE, reason=reason)
    if not all(math.isfinite(value) and (value > 0 or not check.log) for value in values):
        return Finding(check, INCONCLUSIVE, reason="a repeat's figure is zero or negative")
    if sheet.published:
        return Finding(check, check.verdict(values[0], values[0]), values[0])

    def back(value: float) -> float:
        return math.exp(min(value, _WIDEST)) if check.log else value

    scaled = [math.log(value) for value in values] if check.log else values
    mean, count = back(fmean(scaled)), len(values)
    if count < least_repeats:
        reason = f"needs {least_repeats} repeats, has {count}"
        return Finding(check, INCONCLUSIVE, mean, repeats=count, reason=reason)
    low, high = map(back, mean_interval(scaled, alpha))
    verdict = check.verdict(low, high)
    reason = "the interval spans a bound" if verdict == INCONCLUSIVE else ""
    return Finding(check, verdict, mean, (low, high), count, reason)
