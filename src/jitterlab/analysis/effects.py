"""What one setting does: the repeats without it against those of the full profile."""

from __future__ import annotations

from dataclasses import dataclass

from jitterlab.analysis.contrast import (
    BETTER,
    LOSS,
    MISSES,
    UNKNOWN,
    WORSE,
    Finding,
    Repeats,
    any_counted,
    contrast_counts,
    contrast_percentile,
    with_doubts,
)
from jitterlab.analysis.gaps import worst_gap_ns
from jitterlab.analysis.intervals import Ratio

HELPS, HARMS, NO_EFFECT = "helps", "harms", "no effect shown"


@dataclass(frozen=True)
class Effect:
    word: str
    reason: str | None = None  # Why it cannot tell.
    tail: Ratio | None = None  # Without the setting, over with it.
    misses: Ratio | None = None


def effect_of(
    full: Repeats, without: Repeats, percentile: float, alpha: float, tolerance: float
) -> Effect:
    """Judge the tail and the misses. Where no deadline is known, losses are the only misses."""
    if not without:
        return Effect(UNKNOWN, "it has no valid run")
    figure = MISSES if full[0].deadline_ns else LOSS
    counted = any_counted([*full, *without], figure)
    alpha /= 2 if counted else 1
    findings = [contrast_percentile(full, without, percentile, alpha, tolerance)]
    if counted or figure == MISSES:
        findings.append(contrast_counts(full, without, figure, alpha, tolerance))
    tail, misses = findings[0].ratio, findings[1].ratio if findings[1:] else None
    if len(full) == len(without) == 1:
        return Effect(UNKNOWN, "an effect needs repeats", tail, misses)
    findings = with_doubts(findings, {"the full profile": full, "these runs": without})
    word, reason = _weigh(findings)
    if word == HARMS and _longest_gap(without) > _longest_gap(full) * (1 + tolerance):
        word, reason = UNKNOWN, "a figure is lower without it, but the longest gap is longer"
    return Effect(word, reason, tail, misses)


def _weigh(findings: list[Finding]) -> tuple[str, str | None]:
    """Misses come last in ``findings``, and count for more than the tail."""
    words = [finding.verdict for finding in findings]
    if words == [WORSE, BETTER]:
        return UNKNOWN, "the tail is longer without it, but fewer slots miss"
    if WORSE in words:
        return HELPS, None
    if UNKNOWN in words:
        return UNKNOWN, next(finding.reason for finding in reversed(findings) if finding.reason)
    return HARMS if BETTER in words else NO_EFFECT, None


def _longest_gap(repeats: Repeats) -> int:
    """The maximum stands in where the data does not give the gap."""
    gap_ns = worst_gap_ns([repeat.run for repeat in repeats])
    return gap_ns or max(repeat.figures.max_ns or 0 for repeat in repeats)
