"""Each night against the sound nights before it.

A night that is worse, or in doubt, never joins the baseline. So a regression stays one until it is
mended or accepted, however many nights repeat it.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from jitterlab.analysis.compare import NO_REGRESSION, ratio_columns
from jitterlab.analysis.contrast import MISSES, SAME, UNKNOWN, WORSE, FigureChange, percentile_name
from jitterlab.analysis.intervals import Ratio, ratio
from jitterlab.analysis.nights import Night, NightFigures
from jitterlab.analysis.rates import rate_ratio, slot_ratio
from jitterlab.analysis.settings import differences

BASELINE_NIGHTS, LEAST_NIGHTS = 10, 3
_GLARING = 2
_FEW = 5
"""As many misses as one short burst brings to a night that is otherwise like the rest."""
_WHOLE = "all"


@dataclass
class Judged:
    night: Night
    findings: dict[str, list[FigureChange]] = field(default_factory=dict)
    """By cell."""
    baseline: dict[str, list[Night]] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        words = {finding.verdict for own in self.findings.values() for finding in own}
        in_doubt = self.night.objections or UNKNOWN in words or not words
        return WORSE if WORSE in words else UNKNOWN if in_doubt else NO_REGRESSION

    def worse(self, cell: str) -> list[str]:
        return [f.figure for f in self.findings.get(cell, ()) if f.verdict == WORSE]

    def rows(self) -> Iterator[dict[str, Any]]:
        for cell, findings in self.findings.items():
            for found in findings:
                scale = 1 if found.figure == MISSES else 1000
                yield {
                    "cell": cell,
                    "figure": found.figure,
                    "baseline": found.ratio and found.ratio.a / scale,
                    "value": found.ratio and found.ratio.b / scale,
                    **ratio_columns(found.ratio),
                    "verdict": found.verdict,
                    "reason": found.reason,
                    "baseline_nights": len(self.baseline[cell]),
                }


@dataclass(frozen=True)
class Change:
    """The night on which a cell became worse."""

    cell: str
    night: str
    date: str
    figures: list[str]
    after: str
    """The last sound night before it."""
    settings: list[dict[str, str | None]]
    lasts: bool
    """Whether no later night has been sound."""


def judge_nights(nights: Sequence[Night], confidence: float, tolerance: float) -> list[Judged]:
    sound: dict[str, deque[Night]] = defaultdict(lambda: deque(maxlen=BASELINE_NIGHTS))
    history = []
    for night in nights:
        judged, cells = Judged(night), list(dict.fromkeys([*night.cells, *sound]))
        for cell in cells:
            before = judged.baseline[cell] = list(sound[cell])
            own = night.cells.get(cell)
            doubt = own.doubt if own else "it has no valid run of this cell"
            if own and not doubt and len(before) >= LEAST_NIGHTS:
                earlier = [each.cells[cell] for each in before]
                findings = list(_contrast(earlier, own, (1 - confidence) / len(cells), tolerance))
                is_sound = all(finding.verdict == SAME for finding in findings)
            else:
                few = f"a baseline takes {LEAST_NIGHTS} sound nights, and there are {len(before)}"
                findings, is_sound = [FigureChange(_WHOLE, None, UNKNOWN, doubt or few)], not doubt
            judged.findings[cell] = findings
            if is_sound and not night.objections:
                sound[cell].append(night)
        history.append(judged)
    return history


def changes(history: Sequence[Judged]) -> list[Change]:
    firsts: dict[tuple[str, str], Judged] = {}
    for judged in history:
        for cell in filter(judged.worse, judged.findings):
            firsts.setdefault((cell, judged.baseline[cell][-1].name), judged)
    found, newest = [], history[-1]
    for (cell, after), judged in firsts.items():
        night, last = judged.night, judged.baseline[cell][-1]
        mended = all(finding.verdict == SAME for finding in newest.findings[cell])
        lasts = newest.baseline[cell][-1] is last and not mended
        settings = differences(last.cells[cell].runs, night.cells[cell].runs)
        found.append(
            Change(cell, night.name, night.date, judged.worse(cell), after, settings, lasts)
        )
    return found


def _contrast(
    before: Sequence[NightFigures], now: NightFigures, alpha: float, tolerance: float
) -> Iterator[FigureChange]:
    """Nights are the repeats, so the intervals allow for how quiet nights differ."""
    yield _misses(before, now, alpha / 2, tolerance)
    tails = [p for p in before[0].tails if all(p in night.tails for night in before)]
    if not tails:
        yield FigureChange("tail", None, UNKNOWN, "the nights are too short to show a tail")
    for percentile in tails:
        name = percentile_name(percentile)
        if percentile not in now.tails:
            yield FigureChange(name, None, UNKNOWN, f"it is too short to show {name}")
            continue
        seen = [night.tails[percentile] for night in before]
        found = ratio(seen, [now.tails[percentile]], alpha / 2 / len(tails), pooled=True)
        glaring = found.value >= max(_GLARING, 1 + tolerance)
        yield _finding(
            name, found, tolerance, glaring and "it rose, but the nights differ too much"
        )


def _misses(
    before: Sequence[NightFigures], now: NightFigures, alpha: float, tolerance: float
) -> FigureChange:
    earlier = [night.misses for night in before if night.misses]
    assert now.misses
    measured = slot_ratio(earlier, [now.misses], alpha)
    if not now.misses.misses:
        return FigureChange(MISSES, measured, SAME)
    usual = max(count.misses / count.slots for count in earlier) * now.misses.slots
    longest_ns = max([now.deadline_ns or 0, *(night.gap_ns or 0 for night in before)])
    doubt: str | bool = False
    if measured.direction(tolerance) == 1 and now.misses.misses > _GLARING * max(usual, _FEW):
        doubt = "the miss rate rose, but in too few bursts to rule out chance"
    elif (now.gap_ns or 0) > _GLARING * longest_ns:
        doubt = f"it stalled for {(now.gap_ns or 0) / 1000:,.0f} us, far longer than before"
    return _finding(MISSES, rate_ratio(earlier, [now.misses], alpha), tolerance, doubt)


def _finding(figure: str, found: Ratio, tolerance: float, doubt: str | bool) -> FigureChange:
    if found.direction(tolerance) == 1:
        return FigureChange(figure, found, WORSE)
    return (
        FigureChange(figure, found, UNKNOWN, str(doubt))
        if doubt
        else FigureChange(figure, found, SAME)
    )
