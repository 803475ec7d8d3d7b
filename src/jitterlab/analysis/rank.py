"""Which tuning mattered: what leaving out each setting of a profile does to misses and the tail."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jitterlab.ablation import AXIS, BARE, FULL, variant_name
from jitterlab.analysis.cells import (
    MeasuredCell,
    campaign_objections,
    conditions_of,
    factor_label,
    group,
    into_cells,
    ledger_notes,
    unique,
)
from jitterlab.analysis.compare import ratio_columns, unaccounted
from jitterlab.analysis.contrast import UNKNOWN, resolved_tails
from jitterlab.analysis.effects import HARMS, HELPS, NO_EFFECT, Effect, effect_of
from jitterlab.analysis.gaps import worst_gap_ns
from jitterlab.analysis.intervals import check_options
from jitterlab.analysis.repeats import measure, tightest_deadline
from jitterlab.analysis.requirement import DEFAULT_CONFIDENCE, check_confidence
from jitterlab.analysis.summary import microseconds
from jitterlab.analysis.verdict import FAIL, PASS, Judgement, judge, overall
from jitterlab.errors import InputError
from jitterlab.store.run import Run


@dataclass
class Ranking:
    rows: list[dict[str, Any]] = field(default_factory=list)
    profile: dict[str, Any] | None = None  # The smallest measured one that passes.
    notes: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)  # What the rows leave unaccounted for.
    accept_discarded: bool = False

    @property
    def undecided(self) -> bool:
        """Whether the campaign is not whole, or tells nothing of any setting."""
        effects = {row["effect"] for row in self.rows if row[AXIS] not in (FULL, BARE)}
        return bool(self.objections) or effects <= {UNKNOWN}


def is_ablation(runs: Sequence[Run]) -> bool:
    return any(run.record.factors.get(AXIS) == FULL for run in runs)


def rank_runs(
    runs: Sequence[Run],
    options: Mapping[str, Any],
    *,
    metric: str | None,
    tail: float | None,
    tolerance: float,
) -> Ranking:
    confidence = DEFAULT_CONFIDENCE if options.get("confidence") is None else options["confidence"]
    check_confidence(confidence)
    check_options(tail, tolerance)
    if not is_ablation(runs):
        raise InputError("this is not an ablation campaign: it has no run of a full profile")
    if len(campaigns := unique(run.campaign or "" for run in runs)) > 1:
        raise InputError(f"rank takes one campaign, not {', '.join(campaigns)}")
    runs = [run for run in runs if AXIS in run.record.factors]
    judgements = (judge(cell, options, metric) for cell in into_cells(runs))
    judged = {run: judgement for judgement in judgements for run in judgement.cell.runs}
    conditions = conditions_of(runs)
    contexts = group(
        runs, lambda run: factor_label({k: v for k, v in conditions[run].items() if k != AXIS})
    )
    accept = bool(options.get("accept_discarded"))
    result = Ranking(objections=unaccounted(runs, options, metric), accept_discarded=accept)
    for context, members in contexts.items():
        variants = {
            name: MeasuredCell(name, own) for name, own in group(members, _left_out).items()
        }
        if FULL not in variants or not variants[FULL].valid:
            result.objections.append(f"the full profile has no valid run {context}".strip())
            continue
        name = metric or variants[FULL].first.deadline_metric
        valid = [run for cell in variants.values() for run in cell.valid]
        deadline_ns = options.get("deadline_ns") or tightest_deadline(valid, name)
        repeats = {
            left_out: [measure(run, name, deadline_ns, tail) for run in cell.valid]
            for left_out, cell in variants.items()
        }
        tails = [tail] if tail else resolved_tails([r for own in repeats.values() for r in own])
        alpha = (1 - confidence) / max(1, len(variants) - 1)  # All the intervals hold together.
        for left_out, cell in variants.items():
            effect = effect_of(repeats[FULL], repeats[left_out], tails, alpha, tolerance)
            objected = any(judged[run].objections for run in [*variants[FULL].runs, *cell.runs])
            if objected and effect.word in (HARMS, NO_EFFECT):
                effect = replace(effect, word=UNKNOWN, reason="not every run is accounted for")
            verdict = overall(judged[run].verdict.word for run in cell.runs)
            shared = {"context": context, "metric": name, "percentile": tails[-1]}
            result.rows.append({**shared, **_row(cell, effect), "verdict": verdict})
    if not result.rows:
        raise InputError("the full profile has no valid run, so there is nothing to rank against")
    _heed_the_requirement(result.rows)
    result.rows = [row for own in group(result.rows, _context).values() for row in _ordered(own)]
    result.notes = [*_notes(result.rows), *ledger_notes(runs, accept)]
    if not campaign_objections(runs, accept):  # What never ran may be the load that it fails under.
        result.profile = _smallest_passing(judged, result.rows, len(contexts))
    return result


def _left_out(run: Run) -> str:
    return str(run.record.factors[AXIS])


def _context(row: Mapping[str, Any]) -> str:
    return str(row["context"])


def _row(cell: MeasuredCell, effect: Effect) -> dict[str, Any]:
    row = {
        AXIS: cell.label,
        "tail_us": microseconds(effect.tail.b) if effect.tail else None,
        **ratio_columns(effect.tail),
        "miss_rate": effect.misses.b if effect.misses else None,
        "longest_gap_us": microseconds(worst_gap_ns(cell.valid)),
        "effect": effect.word,
        "reason": effect.reason,
        "runs": len(cell.valid),
        "marks": cell.marks,
    }
    return row | dict.fromkeys(("low", "high", "effect", "reason")) if cell.label == FULL else row


def _heed_the_requirement(rows: Sequence[dict[str, Any]]) -> None:
    """Never invite the removal of a setting that the requirement needs, under any other factor."""
    failing = {row[AXIS] for row in rows if row["verdict"] == FAIL}
    full = {row["context"]: row["verdict"] for row in rows if row[AXIS] == FULL}
    for row in rows:
        if row["effect"] == HARMS and row[AXIS] in failing:
            reason = "a figure is lower without it, but the requirement fails without it"
        elif (row["effect"], row["verdict"], full[row["context"]]) == (NO_EFFECT, FAIL, PASS):
            reason = "the requirement fails without it, though no figure is surely higher"
        else:
            continue
        row.update(effect=UNKNOWN, reason=reason)


def _ordered(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The settings that help and then the others, each by falling effect; then the references."""

    def place(row: Mapping[str, Any]) -> tuple[bool, bool, float, float]:
        helps = row["effect"] == HELPS
        misses = (row["miss_rate"] or 0) if helps else 0
        return row[AXIS] in (FULL, BARE), not helps, -misses, -(row["ratio"] or 0)

    return sorted(rows, key=place)


def _notes(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each reason once, after the variants that it is about."""
    about = group((row for row in rows if row["reason"]), lambda row: row["reason"])
    return [
        f"{', '.join(unique(variant_name(row[AXIS]) for row in own))}: {reason}"
        for reason, own in about.items()
    ]


def _smallest_passing(
    judged: Mapping[Run, Judgement], rows: Sequence[Mapping[str, Any]], contexts: int
) -> dict[str, Any] | None:
    """Of the profiles that passed in every context, the one with the fewest settings."""
    candidates = []
    for name, own in group(rows, lambda row: str(row[AXIS])).items():
        if len(own) < contexts or overall(row["verdict"] for row in own) != PASS:
            continue
        run = next(r for r in judged if _left_out(r) == name and r.record.status == "valid")
        recorded = run.record.requested.get("profile_settings")
        if recorded is None:
            continue
        settings = {key: value for key, value in recorded.items() if value is not None}
        description = (
            f"The smallest profile that passed in {run.campaign} ({variant_name(name)}): "
            f"{judged[run].requirement}"
        )
        worst = max(row["tail_us"] or 0 for row in own)
        candidates.append(
            (len(settings), worst, {"description": description, "settings": settings})
        )
    return min(candidates, key=lambda entry: entry[:2])[2] if candidates else None
