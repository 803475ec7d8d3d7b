"""Two groups of repeats, figure by figure: is B worse than A?

Each group is the valid repeats of one condition. Pairing cells, and accounting for the runs that
are not there, is the caller's job.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt

from jitterlab.analysis.cells import any_emulated
from jitterlab.analysis.distribution import Distribution
from jitterlab.analysis.gaps import worst_gap_ns
from jitterlab.analysis.intervals import (
    LEAST_BEYOND,
    MEDIAN,
    TAILS,
    Observation,
    Ratio,
    observe,
    ratio,
    resolves,
)
from jitterlab.analysis.misses import Misses, count_misses
from jitterlab.analysis.platform_stalls import platform_stalls
from jitterlab.analysis.rates import Count, count_of, rate_ratio, slot_ratio
from jitterlab.analysis.repeats import Repeat
from jitterlab.analysis.stretches import stretches_of

WORSE, BETTER, SAME, UNKNOWN = "worse", "better", "no difference shown", "cannot tell"
MISSES, LOSS = "misses", "loss"
_WORDS = {1: WORSE, -1: BETTER, 0: SAME, None: UNKNOWN}
_GLARING = 2  # A rise by this factor is never "no difference shown", even if it is not proven.

Repeats = Sequence[Repeat]


@dataclass(frozen=True)
class FigureChange:
    figure: str  # ``misses``, ``loss``, or a percentile such as ``p99.9``.
    ratio: Ratio | None  # Of nanoseconds, or of shares of the slots.
    verdict: str
    reason: str | None = None  # Why it cannot tell.
    by_stretches: bool = False  # Stretches of two lone runs stood in for repeats.


def contrast_repeats(
    a: Repeats, b: Repeats, *, tail: float | None, alpha: float, tolerance: float
) -> list[FigureChange]:
    """The median, each tail that the data resolves, misses and loss.

    Together they show a false difference with chance ``alpha`` at most. The median, the tails and
    the counts take equal portions of it.
    """
    stretches = [stretches_of(side[0]) for side in (a, b)] if len(a) == len(b) == 1 else []
    if not all(stretches):
        stretches = []
    if tail is not None:
        tails = [tail]
    elif stretches:
        tails = _resolved([*stretches[0], *stretches[1]])
    else:
        tails = resolved_tails([*a, *b])
    counted = [name for name in (MISSES, LOSS) if any_counted([*a, *b], name)]
    alpha /= 3 if counted else 2
    findings = [
        contrast_percentile(a, b, MEDIAN, alpha, tolerance, stretches),
        *(contrast_percentile(a, b, p, alpha / len(tails), tolerance, stretches) for p in tails),
    ]
    if a[0].deadline_ns:
        findings.append(contrast_counts(a, b, MISSES, alpha / max(1, len(counted)), tolerance))
    if LOSS in counted:
        findings.append(contrast_counts(a, b, LOSS, alpha / len(counted), tolerance))
    return with_doubts(findings, {"A": a, "B": b})


def resolved_tails(repeats: Repeats) -> list[float]:
    """p99, and the deeper tails that every repeat is long enough for and its tool states."""
    stated = [r.figures.percentiles_ns for r in repeats if r.run.form == "summary"]
    first, *deeper = _resolved([repeat.figures for repeat in repeats])
    return [first, *(p for p in deeper if all(p in percentiles for percentiles in stated))]


def any_counted(repeats: Repeats, figure: str) -> bool:
    """Whether there are misses, or losses, to compare. Loss needs every tool to count it."""
    counts = [_counts(repeat, figure) for repeat in repeats]
    if figure == LOSS and None in counts:
        return False
    return any(found and found.most != 0 for found in counts)


def contrast_percentile(
    a: Repeats,
    b: Repeats,
    percentile: float,
    alpha: float,
    tolerance: float,
    stretches: Sequence[Sequence[Distribution]] = (),
) -> FigureChange:
    """A repeat that lacks the figure is never left out: it may be the worst."""
    figure = percentile_name(percentile)
    seen = [[observe(piece, percentile) for piece in side] for side in stretches] or [
        [observe(r.figures, percentile, r.overflow_ns) for r in side] for side in (a, b)
    ]
    in_a, in_b = ([one for one in side if one] for side in seen)
    if len(in_a) + len(in_b) < sum(map(len, seen)):
        piece = "stretch" if stretches else "repeat"
        lack = f"{figure} is unknown, or has under {LEAST_BEYOND} slots above it in a {piece}"
        return FigureChange(figure, None, UNKNOWN, lack, bool(stretches))
    found = ratio(in_a, in_b, alpha)
    verdict, reason = _judge_percentile(found, in_a, in_b, tolerance)
    if verdict in (WORSE, BETTER) and percentile > MEDIAN and _rests_on_chance(a, b, found, alpha):
        verdict = UNKNOWN if verdict == WORSE else SAME
        reason = "rose, but on too few bursts or repeats to rule out chance"
    why = f"{figure} {reason}" if verdict == UNKNOWN else None
    return FigureChange(figure, found, verdict, why, bool(stretches))


def contrast_counts(
    a: Repeats, b: Repeats, figure: str, alpha: float, tolerance: float
) -> FigureChange:
    """Where the data gives only a range of misses, a verdict must hold over all of it."""
    ranges = [_count_range(side, figure) for side in (a, b)]
    if ranges[0] is None or ranges[1] is None:
        return FigureChange(figure, None, UNKNOWN, "the data does not say how many slots missed")
    (a_least, a_most), (b_least, b_most) = ranges[0], ranges[1]
    if not any(count.misses for count in [*a_most, *b_most]):
        return FigureChange(figure, Ratio(0, 0), SAME)
    kindest, harshest = rate_ratio(a_most, b_least, alpha), rate_ratio(a_least, b_most, alpha)
    found = replace(harshest, low=kindest.low or 0, high=harshest.high or float("inf"))
    verdict = _WORDS[found.direction(tolerance)]
    measured = slot_ratio(a_least, b_most, alpha)
    if verdict != SAME or measured.direction(tolerance) != 1 or measured.value < _GLARING:
        return FigureChange(figure, found, verdict)
    if (a_least, b_least) != (a_most, b_most):
        return FigureChange(figure, found, UNKNOWN, "the data gives only a range of misses")
    what = "miss" if figure == MISSES else "loss"
    reason = f"the {what} rate rose, but in too few bursts or repeats to rule out chance"
    return FigureChange(figure, found, UNKNOWN, reason)


def with_doubts(findings: Sequence[FigureChange], sides: dict[str, Repeats]) -> list[FigureChange]:
    """Take back the verdicts that emulation, the platform's stalls or a new stall undermine.

    ``sides`` holds A and then B, under the names that the reasons call them by.
    """
    (name_a, a), (name_b, b) = sides.items()
    if any_emulated(repeat.run for repeat in [*a, *b]):
        return [_doubted(finding, "emulated timing gets no verdict") for finding in findings]
    on_a, on_b = _platform_doubt(name_a, a), _platform_doubt(name_b, b)
    new_stall = _new_stall(name_a, a, name_b, b)
    result = []
    for finding in findings:
        doubt = None
        if finding.figure != percentile_name(MEDIAN):
            # Stalls of A's platform can hide that B is worse, but cannot make it look so.
            doubt = on_b or (None if finding.verdict == WORSE else on_a)
        if finding.figure == MISSES and finding.verdict != WORSE:
            doubt = doubt or new_stall
        result.append(_doubted(finding, doubt) if doubt else finding)
    return result


def percentile_name(percentile: float) -> str:
    return f"p{percentile:.10g}"


def _resolved(pieces: Sequence[Distribution]) -> list[float]:
    return [TAILS[0], *(p for p in TAILS[1:] if all(resolves(piece, p) for piece in pieces))]


def _judge_percentile(
    found: Ratio, a: Sequence[Observation], b: Sequence[Observation], tolerance: float
) -> tuple[str, str | None]:
    verdict = _WORDS[found.direction(tolerance)]
    if verdict == UNKNOWN:
        return UNKNOWN, "has no interval without repeats, or every sample of two lone runs"
    if any(seen.at_least for seen in (a if verdict == WORSE else b)):
        return UNKNOWN, "lies beyond a histogram's last bin"
    if verdict == SAME and found.value >= max(_GLARING, 1 + tolerance):
        return UNKNOWN, "rose, but its repeats differ too much to rule out chance"
    return verdict, None


def _rests_on_chance(a: Repeats, b: Repeats, found: Ratio, alpha: float) -> bool:
    """Whether the slots slower than a value between two tails could have split so by chance.

    One burst can set a repeat's tail, and a few repeats can agree by accident in having one.
    """
    if any(repeat.run.form != "samples" for repeat in [*a, *b]):
        return False
    between_ns = int(sqrt(found.a * found.b))
    slow = ([count_misses(r.run, r.metric, between_ns) for r in side] for side in (a, b))
    in_a, in_b = ([count_of(misses, misses.least) for misses in side] for side in slow)
    return rate_ratio(in_a, in_b, alpha).direction(0) != found.direction(0)


def _counts(repeat: Repeat, figure: str) -> Misses | None:
    return repeat.misses if figure == MISSES else repeat.losses


def _count_range(side: Repeats, figure: str) -> tuple[list[Count], list[Count]] | None:
    least, most = [], []
    for repeat in side:
        found = _counts(repeat, figure)
        if found is None or found.most is None or not found.slots:
            return None
        least.append(count_of(found, found.least))
        most.append(count_of(found, found.most))
    return least, most


def _doubted(finding: FigureChange, reason: str) -> FigureChange:
    return replace(finding, verdict=UNKNOWN, reason=reason)


def _platform_doubt(name: str, side: Repeats) -> str | None:
    found = platform_stalls([repeat.run for repeat in side], metric=side[0].metric)
    if not found or not found.accounts_for_tail:
        return None
    return f"the platform made the tail of {name}: {found.sentence}"


def _new_stall(name_a: str, a: Repeats, name_b: str, b: Repeats) -> str | None:
    """One long stall moves no rate and no percentile, and may be all that matters."""
    deadline_ns = a[0].deadline_ns
    if not deadline_ns or not any_counted(b, MISSES):
        return None
    gap_a, gap_b = (worst_gap_ns([repeat.run for repeat in side]) for side in (a, b))
    if gap_a is None or gap_b is None or gap_b <= _GLARING * max(gap_a, deadline_ns):
        return None
    return (
        f"{name_b} stalled for {gap_b / 1000:,.0f} us, "
        f"and {name_a} for no more than {gap_a / 1000:,.0f} us"
    )
