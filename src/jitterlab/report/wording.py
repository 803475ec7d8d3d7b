"""The sentences that go with the tables, the same in the terminal and in the report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from jitterlab.analysis.cells import unique
from jitterlab.analysis.compare import Comparison
from jitterlab.analysis.contrast import UNKNOWN, WORSE
from jitterlab.analysis.rank import Ranking
from jitterlab.analysis.verdict import FAIL, PASS, UNDECIDED, Judgement

METRIC_NAMES = {
    "rtt": "round trip",
    "wakeup": "wake-up latency",
    "period": "period",
    "response": "response time",
    "latency": "latency",
    "send_path": "client send path",
    "network": "network",
    "turnaround": "responder turnaround",
    "remote": "network and responder",
    "receive_path": "client receive path",
}
SELECTION_NAMES = {
    "all": "mean of all slots",
    "slowest 1%": "mean of the slowest 1%",
    "slowest": "the slowest slot",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def headline(judgements: Sequence[Judgement]) -> str:
    if len(judgements) == 1:
        return judgements[0].verdict.reason
    counts = Counter(judgement.verdict.word for judgement in judgements)
    words = {FAIL: "failed", UNDECIDED: "undecided", PASS: "passed"}
    tallies = [f"{counts[word]:,} {said}" for word, said in words.items() if counts[word]]
    return f"{', '.join(tallies)} of {len(judgements):,} cells"


def assumptions(judgements: Sequence[Judgement]) -> list[str]:
    """What was required, and what the bounds take for granted."""
    needs = unique(str(j.requirement) for j in judgements if j.requirement)
    lead = "Requirement" if len(needs) == 1 else "Requirement of some cells"
    lines = [f"{lead}: {need}." for need in needs[:3]]
    if len(needs) > 3:
        lines.append(f"Other cells have {len(needs) - 3} further requirements.")
    if metrics := unique(j.metric for j in judgements if j.metric):
        judged = " or ".join(METRIC_NAMES.get(metric, metric) for metric in metrics)
        lines.append(f"A miss is a lost or skipped slot, or a {judged} above the deadline.")
        if "response" in metrics:
            lines[-1] += " Response time runs from the slot's scheduled time."
    if bursts := sorted({j.verdict.burst for j in judgements if j.verdict.burst}):
        length = f"{bursts[0]:,}" if len(bursts) == 1 else "each row's burst"
        lines.append(
            f"The rate bound assumes a burst length of at most {length}; --burst raises it."
        )
    return lines


def comparison(result: Comparison, confidence: float, tolerance: float) -> list[str]:
    deadlines = unique(f"{row['deadline_us']:,.10g}" for row in result.rows if row["deadline_us"])
    lines = [] if result.settings else ["The recorded settings do not differ."]
    lines.append(
        f"Times are in microseconds. The intervals hold together at {confidence * 100:g}% "
        f"confidence; changes within {tolerance * 100:g}% are ignored."
    )
    if deadlines:
        lines.append(f"A miss is a lost or skipped slot, or one above {' or '.join(deadlines)} us.")
    lines += [f"Note: {note}." for note in result.notes]
    lines += [f"Not accounted for: {objection}." for objection in result.objections]
    if result.verdict == WORSE:
        return [*lines, "REGRESSION: B is worse than A."]
    if result.verdict != UNKNOWN:
        return [*lines, "No regression shown."]
    untold = sum(row["verdict"] == UNKNOWN for row in result.rows)
    doubts = [f"{counted(untold, 'figure')} undecided"] if untold else []
    if result.objections:
        doubts.append("not every run is accounted for")
    return [*lines, f"CANNOT TELL: {', and '.join(doubts)}."]


def ranking(result: Ranking) -> list[str]:
    metrics = unique(METRIC_NAMES.get(row["metric"], row["metric"]) for row in result.rows)
    tails = unique(f"p{row['percentile']:.10g}" for row in result.rows)
    return [
        f"The tail is {' or '.join(tails)} of the {' or '.join(metrics)}, with lost and skipped "
        "slots as the slowest. Times are in microseconds, and the ratio is to the full profile.",
        *(f"Not accounted for: {objection}." for objection in result.objections),
        *(f"Note: {note}." for note in result.notes),
        "The smallest measured profile that passes:"
        if result.profile
        else "No measured profile passes; `jitterlab check` says why.",
    ]
