"""What one setting does: the repeats without it against those of the full profile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jitterlab.analysis.contrast import (
    BETTER,
    LOSS,
    MISSES,
    UNKNOWN,
    WORSE,
    FigureChange,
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
    reason: str | None = None  # Why it cannot tell, or what shows an effect that the tail does not.
    tail: Ratio | None = None  # Without the setting, over with it.
    misses: Ratio | None = None


def effect_of(
    full: Repeats, without: Repeats, tails: Sequence[float], alpha: float, tolerance: float
) -> Effect:
    """Judge the last of ``tails`` and the misses. Without a deadline, only losses are misses.

    The other tails can only show that a setting helps: a few outliers on both sides may hide that
    in the deepest, which takes half of ``alpha``.
    """
    if not without:
        return Effect(UNKNOWN, "it has no valid run")
    *shallow, deepest = tails
    figure = MISSES if full[0].deadline_ns else LOSS
    counted = any_counted([*full, *without], figure)
    others = len(shallow) + counted
    half = alpha / 2 if others else alpha
    portion = half / max(1, others)
    findings = [contrast_percentile(full, without, deepest, half, tolerance)]
    if counted or figure == MISSES:
        findings.append(contrast_counts(full, without, figure, portion, tolerance))
    tail, misses = findings[0].ratio, findings[1].ratio if findings[1:] else None
    if len(full) == len(without) == 1:
        return Effect(UNKNOWN, "an effect needs repeats", tail, misses)
    lesser = (contrast_percentile(full, without, p, portion, tolerance) for p in shallow)
    findings += [finding for finding in lesser if finding.verdict == WORSE]
    word, reason = _weigh(with_doubts(findings, {"the full profile": full, "these runs": without}))
    if word == HARMS and _longest_gap(without) > _longest_gap(full) * (1 + tolerance):
        word, reason = UNKNOWN, "a figure is lower without it, but the longest gap is longer"
    return Effect(word, reason, tail, misses)


def _weigh(findings: Sequence[FigureChange]) -> tuple[str, str | None]:
    """``findings`` begins with the deepest tail. More misses outweigh any tail."""
    worse, better = ([f.figure for f in findings if f.verdict == word] for word in (WORSE, BETTER))
    if MISSES in worse or LOSS in worse:
        return HELPS, None
    if worse and better:
        return UNKNOWN, f"{worse[0]} is higher without it, but {better[0]} lower"
    if worse:
        shown = findings[0].verdict == WORSE
        return HELPS, None if shown else f"the effect shows in {worse[-1]}, and no deeper"
    if doubts := [finding.reason for finding in findings if finding.verdict == UNKNOWN]:
        return UNKNOWN, doubts[-1]
    return HARMS if better else NO_EFFECT, None


def _longest_gap(repeats: Repeats) -> int:
    """The maximum stands in where the data does not give the gap."""
    gap_ns = worst_gap_ns([repeat.run for repeat in repeats])
    return gap_ns or max(repeat.figures.max_ns or 0 for repeat in repeats)
