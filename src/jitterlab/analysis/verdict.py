"""Pass, fail or undecided: does a cell meet its requirement?"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scipy.special import gammaincinv

from jitterlab.analysis.cells import MeasuredCell, bench_of, campaign_objections, into_cells
from jitterlab.analysis.distribution import describe
from jitterlab.analysis.misses import Misses, count_misses, pool
from jitterlab.analysis.platform_stalls import PlatformStalls, platform_stalls
from jitterlab.analysis.requirement import Requirement, requirement_of
from jitterlab.common.units import SECOND_NS, format_span
from jitterlab.errors import InputError
from jitterlab.store.ledger import Discarded, Objection, discarded_objection, some
from jitterlab.store.record import RunRecord
from jitterlab.store.run import Run, open_run

PASS, FAIL, UNDECIDED = "pass", "fail", "undecided"


@dataclass(frozen=True)
class Verdict:
    word: str
    reason: str
    upper_bound: float | None = None  # On the miss rate.
    burst: int | None = None  # The longest burst that the bound allows for.
    more_slots: int | None = None


@dataclass(frozen=True)
class Judgement:
    cell: MeasuredCell
    verdict: Verdict
    requirement: Requirement | None = None
    metric: str | None = None
    misses: Misses | None = None
    more_seconds: float | None = None
    objections: Sequence[Objection] = ()
    discarded: Sequence[Discarded] = ()
    accept_discarded: bool = False
    platform: PlatformStalls | None = None

    def row(self) -> dict[str, Any]:
        """The object that ``check --json`` prints for a cell."""
        misses, record = self.misses or Misses(None, unordered_most=None), self.cell.first.record
        return {
            "cell": self.cell.label,
            "verdict": self.verdict.word,
            "reason": self.verdict.reason,
            "metric": self.metric,
            "runs": len(self.cell.valid),
            "slots": misses.slots,
            "misses": misses.least if self.misses else None,
            "misses_at_most": misses.most,
            "longest_run": misses.longest_run if misses.unordered_most == 0 else None,
            "miss_rate_bound": self.verdict.upper_bound,
            "assumed_burst": self.verdict.burst,
            "more_slots": self.verdict.more_slots,
            "more_seconds": self.more_seconds,
            "requirement": vars(self.requirement) if self.requirement else None,
            "factors": record.factors,
            "bench": bench_of(self.cell.first),
            "marks": self.cell.marks,
            "objections": [objection.code for objection in self.objections],
            "discarded": [attempt.text for attempt in self.discarded],
            "accept_discarded": self.accept_discarded,
            "platform_stalls": self.platform.row() if self.platform else None,
        }


def upper_count(misses: float, squares: float, burst: int, confidence: float) -> float:
    """An upper confidence bound on the expected misses, when bursts arrive independently.

    This is the gamma bound of Fay and Feuer for a weighted sum of Poisson counts: the bursts
    seen, and one more of the greatest length. For lone misses it is the exact Poisson bound.
    """
    mean, variance = misses + burst, squares + burst**2
    return float(gammaincinv(mean**2 / variance, confidence)) * variance / mean


def decide(misses: Misses, need: Requirement) -> Verdict:
    """The verdict that the counts alone support."""
    verdict = _decide_rate(misses, need)
    if need.max_consecutive is None:
        return verdict
    allowed, most = need.max_consecutive, misses.unordered_most
    longest = max(misses.longest_run, min(1, misses.least))
    if longest > allowed:
        reason = f"{longest:,} missed in a row, where {allowed:,} may"
        also = f"; {verdict.reason}" if verdict.word == FAIL else ""
        return replace(verdict, word=FAIL, reason=reason + also, more_slots=None)
    if verdict.word == PASS and most and (misses.most or 0) > allowed:
        reason = "the data does not keep the order of its misses, so they may be consecutive"
        return replace(verdict, word=UNDECIDED, reason=reason)
    return verdict


def _decide_rate(misses: Misses, need: Requirement) -> Verdict:
    if not misses.slots:
        return Verdict(UNDECIDED, "no samples" if misses.slots == 0 else "unknown sample count")
    allowed = need.max_miss_rate * misses.slots
    bound = burst = None
    if misses.most is not None:
        # Misses of unknown order count as one burst, unless the user states the length.
        unordered = misses.most - misses.ordered
        burst = max(misses.largest_burst, need.burst or unordered, 1)
        squares = misses.squares + unordered * min(unordered, burst)
        bound = min(1.0, upper_count(misses.most, squares, burst, need.confidence) / misses.slots)
    if misses.least and gammaincinv(misses.least, 1 - need.confidence) > allowed:
        at_least = "" if misses.least == misses.most else "at least "
        reason = f"the miss rate is {at_least}{misses.least / misses.slots:.2g}"
        return Verdict(FAIL, f"{reason}, above {need.max_miss_rate:g}", bound, burst)
    if misses.most is None or bound is None or burst is None:
        return Verdict(UNDECIDED, "the data does not say how many samples lie above the deadline")
    if bound <= need.max_miss_rate:
        return Verdict(PASS, f"the miss rate is at most {bound:.2g}", bound, burst)
    if misses.most > max(allowed, misses.least):
        reason = f"the data only shows that {misses.least:,} to {misses.most:,} slots missed"
        return Verdict(UNDECIDED, f"{reason}; record samples, or finer bins", bound, burst)
    needed = upper_count(misses.most, squares, burst, need.confidence) / need.max_miss_rate
    return Verdict(UNDECIDED, "too few samples", bound, burst, math.ceil(needed) - misses.slots)


def judge(cell: MeasuredCell, options: Mapping[str, Any], metric: str | None = None) -> Judgement:
    """Judge a cell's valid runs, and withhold a pass on any objection of the ledger's.

    ``options`` has the terms of a requirement, and ``accept_discarded``.
    """
    accept = bool(options.get("accept_discarded"))
    found, objections = _judge_figures(cell, options, metric), cell.objections(accept)
    attempts = {attempt.run: attempt for attempt in cell.discarded}
    if found.requirement and found.metric:
        failing = _failing_attempts(cell, found.requirement, found.metric)
        attempts |= {attempt.run: attempt for attempt in failing}
        if failing and not accept:
            weighty = [a for a in attempts.values() if a.is_fault or a in failing]
            objections = [objection for objection in objections if objection.code != "discarded"]
            objections.append(discarded_objection(weighty))
    verdict = found.verdict
    if objections and verdict.word != FAIL:
        # Without a bound, the cell's own reason stands: it has no deadline, say, or no metric.
        own = f"{verdict.reason}; " if cell.valid and verdict.upper_bound is None else ""
        reason = own + _texts(objections)
        verdict = replace(verdict, word=UNDECIDED, reason=reason, more_slots=None)
        found = replace(found, more_seconds=None)
    elif objections:
        verdict = replace(verdict, reason=f"{verdict.reason}; {_texts(objections)}")
    if attempts and accept:
        reason = f"{verdict.reason}; --accept-discarded leaves out {some(list(attempts))}"
        verdict = replace(verdict, reason=reason)
    platform = None
    if found.requirement and found.misses and found.misses.least:
        platform = platform_stalls(cell.valid, found.requirement.deadline_ns, found.metric)
    if platform and verdict.word != PASS:
        verdict = replace(verdict, reason=f"{verdict.reason}; {platform.sentence}")
    return replace(
        found,
        platform=platform,
        verdict=verdict,
        objections=objections,
        discarded=list(attempts.values()),
        accept_discarded=accept,
    )


def _judge_figures(cell: MeasuredCell, options: Mapping[str, Any], metric: str | None) -> Judgement:
    """Pool a cell's valid runs and judge them. Emulated runs never pass."""
    need = requirement_of(cell.first, options)
    if not cell.valid:
        return Judgement(cell, Verdict(UNDECIDED, "no valid run"), need)
    if need is None:
        return Judgement(cell, Verdict(UNDECIDED, "no deadline is recorded; give --deadline"))
    metric = metric or cell.first.deadline_metric
    if not all(run.form and metric in run.metrics for run in cell.valid):
        return Judgement(cell, Verdict(UNDECIDED, f"no {metric} was recorded"), need)
    misses = pool([count_misses(run, metric, need.deadline_ns) for run in cell.valid])
    verdict, more_seconds = decide(misses, need), None
    if cell.emulated:
        verdict = Verdict(UNDECIDED, "emulated timing says nothing about a real machine")
    elif (
        verdict.word != FAIL
        and (cell.first.record.requested.get("probe") or {}).get("mode") == "noise"
    ):
        verdict = Verdict(UNDECIDED, f"the platform's floor is no verdict on a loop: {floor(cell)}")
    elif verdict.more_slots:
        period_ns = _period_ns(cell.first)
        more_seconds = period_ns * verdict.more_slots / SECOND_NS if period_ns else None
        span = f" ({format_span(math.ceil(more_seconds))})" if more_seconds else ""
        advice = f"a pass takes {verdict.more_slots:,} more{span} without a miss"
        verdict = replace(verdict, reason=f"{verdict.reason}: {advice}")
    programs = [run.record for run in cell.valid if "cycles_from" in run.record.origin]
    if unlogged := sum(record.counts.get("skipped") or 0 for record in programs):
        why = f"{unlogged:,} cycles that were due are not in the program's log"
        verdict = replace(verdict, reason=f"{verdict.reason}; {why}")
    return Judgement(cell, verdict, need, metric, misses, more_seconds)


def floor(cell: MeasuredCell) -> str:
    """What a cell in ``noise`` mode found."""
    longest_ns = describe(cell.valid, cell.first.record.metric, []).max_ns
    return f"its longest gap was {longest_ns / 1000:,.0f} us" if longest_ns else "no gap was seen"


def judge_all(
    runs: Sequence[Run], options: Mapping[str, Any], metric: str | None = None
) -> list[Judgement]:
    judgements = [judge(cell, options, metric) for cell in into_cells(runs)]
    accept = bool(options.get("accept_discarded"))
    for ledger, objections in campaign_objections(runs, accept).items():
        # A cell without data stands for what the campaign lacks.
        reason = _texts(objections)
        record = RunRecord("", "skipped", [reason], metric=runs[0].record.metric)
        rest = MeasuredCell(f"the rest of {ledger.name}", [Run(ledger.folder, record, ledger.name)])
        verdict = Verdict(UNDECIDED, reason)
        judgements.append(Judgement(rest, verdict, objections=objections, accept_discarded=accept))
    return judgements


def check_runs(
    runs: Sequence[Run], options: Mapping[str, Any], metric: str | None = None
) -> list[Judgement]:
    judgements = judge_all(runs, options, metric)
    if any(j.cell.valid for j in judgements) and not any(j.requirement for j in judgements):
        raise InputError("these runs record no deadline; give one, as in --deadline 1ms")
    return judgements


def overall(words: Iterable[str]) -> str:
    """One failure fails the whole; a pass needs every cell to pass."""
    found = set(words)
    return FAIL if FAIL in found else PASS if found == {PASS} else UNDECIDED


def _failing_attempts(cell: MeasuredCell, need: Requirement, metric: str) -> list[Discarded]:
    """The discarded attempts that had failed already when they were cut off."""
    failing = []
    for attempt in cell.discarded:
        run = attempt.entry and open_run(attempt.entry)
        if run and run.form and metric in run.metrics:
            verdict = decide(count_misses(run, metric, need.deadline_ns), need)
            if verdict.word == FAIL:
                reason = f"{attempt.reason}; its own data fails: {verdict.reason}"
                failing.append(attempt._replace(reason=reason))
    return failing


def _texts(objections: Iterable[Objection]) -> str:
    return "; ".join(objection.text for objection in objections)


def _period_ns(run: Run) -> float | None:
    """The time that one more slot takes: as measured where the run has times, or as planned."""
    if "time_ns" in run.columns:
        block = next(run.blocks(run.record.metric, ["time_ns"]), None)
        if block and block.time_ns is not None and len(block.time_ns) > 1:
            return float(block.time_ns.max() - block.time_ns.min()) / (len(block.time_ns) - 1)
    planned = (run.record.requested.get("probe") or {}).get("period_ns")
    return planned / max(1, len(run.figures())) if planned else None
