"""The verdict of ``check`` in one plain sentence, for the terminal and the report's first page."""

from __future__ import annotations

import math
from collections.abc import Sequence

from jitterlab.analysis.cells import group, is_selection, unique
from jitterlab.analysis.misses import Misses
from jitterlab.analysis.verdict import FAIL, PASS, UNDECIDED, Judgement, overall
from jitterlab.common.units import format_duration, format_span
from jitterlab.report.formats import printable, shortened
from jitterlab.report.wording import counted

_OBJECTIONS = {
    "missing": "planned runs are missing",
    "unanswered": "a run is invalid or was skipped",
    "unread": "part of the data is unreadable or may hide misses",
    "no-plan": "the campaign's plan is lost",
    "uncollected": "runs are not yet collected",
    "inconsistent": "a record disagrees with its plan or its data",
    "mixed": "repeats ran on different systems",
    "discarded": "an attempt was discarded for a fault",
}
_LONGEST_LABEL = 60


def sentence(judgements: Sequence[Judgement]) -> str:
    """One printable line, to follow the word that ``overall`` gives for the same judgements."""
    word = overall(judgement.verdict.word for judgement in judgements)
    text = {PASS: _passed, FAIL: _failed, UNDECIDED: _undecided}[word](judgements)
    if accepted := sum(len(j.discarded) for j in judgements if j.accept_discarded):
        text += f", leaving out {counted(accepted, 'discarded attempt')}"
    if _is_a_selection(judgements):
        text += "; this is only a part of the campaign"
    return printable(f"{text}.")


def conditions(judgements: Sequence[Judgement]) -> list[Judgement]:
    """Without those that only stand for what a campaign lacks."""
    return [judgement for judgement in judgements if judgement.cell.first.record.run]


def one_in(rate: float) -> str:
    return f"1 in {1 / rate:,.10g}" if math.isclose(1 / rate, round(1 / rate)) else f"{rate:g}"


def _is_a_selection(judgements: Sequence[Judgement]) -> bool:
    runs = [run for judgement in judgements for run in judgement.cell.runs]
    return any(is_selection(own) for own in group(runs, lambda run: run.ledger).values())


def _passed(judgements: Sequence[Judgement]) -> str:
    needs = [j.requirement for j in judgements if j.requirement]
    where = f" in all {len(judgements):,} conditions" if len(judgements) > 1 else ""
    rate, confidence = max(n.max_miss_rate for n in needs), min(n.confidence for n in needs)
    return (
        f"{_deadline(judgements, 'The')} was met{where}: {_missed(judgements)}, so the miss rate "
        f"is at most {one_in(rate)}, at {confidence * 100:g}% confidence"
    )


def _failed(judgements: Sequence[Judgement]) -> str:
    failed = [j for j in judgements if j.verdict.word == FAIL]
    worst = max(failed, key=lambda j: j.misses.least / (j.misses.slots or 1) if j.misses else 0)
    need, misses = worst.requirement, worst.misses
    assert need
    assert misses
    where, count = "", len(conditions(judgements))
    if count > 1:
        label = shortened(worst.cell.label, _LONGEST_LABEL)
        which = f", worst with {label}" if len(failed) > 1 else f" ({label})"
        where = f" in {len(failed):,} of {count:,} conditions{which}"
    longest = max(misses.longest_run, 1)
    if need.max_consecutive is not None and longest > need.max_consecutive:
        limit = f"{longest:,} in a row where {need.max_consecutive:,} may"
    else:
        limit = f"where the limit is {one_in(need.max_miss_rate)}"
    return f"{_deadline(failed, 'The')} was not met{where}: {_missed([worst])}, {limit}"


def _undecided(judgements: Sequence[Judgement]) -> str:
    undecided = [j for j in judgements if j.verdict.word == UNDECIDED]
    counts = [j for j in judgements if j.misses and j.misses.slots]
    if any(j.cell.emulated for j in undecided):
        why = "emulated timing says nothing about a real machine"
    elif codes := unique(objection.code for j in undecided for objection in j.objections):
        why = ", and ".join(_OBJECTIONS.get(code, code) for code in codes[:2])
    elif all(j.verdict.more_slots for j in undecided):
        why = f"a pass takes {_more(undecided)} more without a miss"
    else:
        first = next(j for j in undecided if not j.verdict.more_slots)
        why = first.verdict.reason.partition("; ")[0]
        if len(judgements) > 1 and {j.verdict.reason for j in judgements} != {first.verdict.reason}:
            why += f" ({shortened(first.cell.label, _LONGEST_LABEL)})"
    subject = (
        f" on {_deadline(judgements, 'the')}" if any(j.requirement for j in judgements) else ""
    )
    # That none missed is reassuring, and so it is said only of a whole account.
    telling = any(j.misses and j.misses.least for j in counts) or not any(
        j.objections or not j.misses for j in judgements
    )
    so_far = f"; so far, {_missed(counts)}" if counts and telling else ""
    return f"There is no verdict{subject}, because {why}{so_far}"


def _deadline(judgements: Sequence[Judgement], article: str) -> str:
    deadlines = unique(j.requirement.deadline_ns for j in judgements if j.requirement)
    length = f" of {format_duration(deadlines[0])}" if len(deadlines) == 1 else ""
    return f"{article} deadline{length}"


def _missed(judgements: Sequence[Judgement]) -> str:
    counts: list[Misses] = [j.misses for j in judgements if j.misses]
    least, slots = sum(m.least for m in counts), sum(m.slots or 0 for m in counts)
    if all(m.most == m.least for m in counts):
        number = f"{least:,}" if least else "none"
    elif any(m.most is None for m in counts):
        number = f"at least {least:,}" if least else "an unknown number"
    else:
        number = f"{least:,} to {sum(m.most or 0 for m in counts):,}"
    return f"{number} of {counted(slots, 'cycle') if slots else 'the cycles'} missed it"


def _more(judgements: Sequence[Judgement]) -> str:
    if all(j.more_seconds for j in judgements):
        return format_span(math.ceil(sum(j.more_seconds or 0 for j in judgements)))
    return counted(sum(j.verdict.more_slots or 0 for j in judgements), "cycle")
