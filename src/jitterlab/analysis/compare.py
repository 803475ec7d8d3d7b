"""Two runs or campaigns side by side: is B worse than A?"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from jitterlab.analysis.cells import (
    conditions_of,
    factor_label,
    group,
    into_cells,
    ledger_notes,
    marks_of,
    objections,
    plain,
    unique,
)
from jitterlab.analysis.contrast import (
    LOSS,
    MISSES,
    UNKNOWN,
    WORSE,
    FigureChange,
    contrast_repeats,
)
from jitterlab.analysis.gaps import worst_gap_ns
from jitterlab.analysis.intervals import Ratio, check_options
from jitterlab.analysis.repeats import measure, tightest_deadline
from jitterlab.analysis.requirement import check_confidence
from jitterlab.analysis.settings import differences
from jitterlab.analysis.stretches import STRETCHES
from jitterlab.analysis.summary import microseconds
from jitterlab.analysis.verdict import judge
from jitterlab.errors import InputError
from jitterlab.store.proofs import system_differences
from jitterlab.store.run import Run

NO_REGRESSION = "no regression shown"

_Sides = Sequence[Sequence[Run]]


@dataclass
class Comparison:
    rows: list[dict[str, Any]] = field(default_factory=list)
    settings: list[dict[str, str | None]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)  # What the rows leave unaccounted for.
    accept_discarded: bool = False

    @property
    def regression(self) -> bool:
        return any(row["verdict"] == WORSE for row in self.rows)

    @property
    def verdict(self) -> str:
        """One worse figure is a regression. To show none takes every figure of every cell."""
        if self.regression:
            return WORSE
        in_doubt = self.objections or any(row["verdict"] == UNKNOWN for row in self.rows)
        return UNKNOWN if in_doubt else NO_REGRESSION


def compare_runs(
    a: Sequence[Run],
    b: Sequence[Run],
    *,
    metric: str | None,
    tail: float | None,
    confidence: float,
    tolerance: float,
    deadline_ns: int | None = None,
    accept_discarded: bool = False,
) -> Comparison:
    check_options(tail, tolerance)
    check_confidence(confidence)
    if deadline_ns is not None and deadline_ns <= 0:
        raise InputError("the deadline must be above zero")
    result = Comparison(accept_discarded=accept_discarded)
    options = {"deadline_ns": deadline_ns, "accept_discarded": accept_discarded}
    for name, side in (("A", a), ("B", b)):
        result.objections += [f"{name}: {text}" for text in unaccounted(side, options, metric)]
        result.notes += [f"{name}: {note}" for note in ledger_notes(side, accept_discarded)]
    pairs = _match(a, b, result)
    alpha = (1 - confidence) / len(pairs)  # All the intervals hold together.
    for label, sides in pairs.items():
        result.objections += _unlike_campaigns(label, sides)
        runs = [*sides[0], *sides[1]]
        names = _metrics(sides, metric)
        deadline = deadline_ns or tightest_deadline(runs, names[0])
        repeats = (
            [measure(run, name, deadline, tail) for run in side]
            for side, name in zip(sides, names, strict=True)
        )
        findings = contrast_repeats(*repeats, tail=tail, alpha=alpha, tolerance=tolerance)
        result.rows += [_row(label, names[0], deadline, sides, finding) for finding in findings]
        result.notes += _notes(findings, deadline)
        result.settings += [row for row in differences(*sides) if row not in result.settings]
    result.notes = unique(result.notes)
    return result


def unaccounted(runs: Sequence[Run], options: Mapping[str, Any], metric: str | None) -> list[str]:
    """All that ``check`` would hold against these runs, apart from their figures."""
    found = [
        objection.text for objection in objections(runs, bool(options.get("accept_discarded")))
    ]
    for cell in into_cells(runs):
        if cell.discarded:  # Only a requirement shows whether an attempt had failed already.
            found += [f"{cell.label}: {o.text}" for o in judge(cell, options, metric).objections]
    return unique(found)


def _unlike_campaigns(label: str, sides: _Sides) -> list[str]:
    """A side pools its campaigns' like cells, and no one ledger sees across them."""
    return [
        f"{name}: the campaigns pooled in {label} differ in {difference}"
        for name, side in zip("AB", sides, strict=True)
        if len({run.ledger for run in side}) > 1
        for difference in system_differences([run.record for run in side])
    ]


def ratio_columns(found: Ratio | None) -> dict[str, float | None]:
    """``ratio``, ``low`` and ``high``. JSON has no infinity, so an open end is None."""
    values = (found.value, found.low, found.high) if found else (None, None, None)
    return {
        name: value if value is not None and math.isfinite(value) else None
        for name, value in zip(("ratio", "low", "high"), values, strict=True)
    }


def _row(
    label: str, metric: str, deadline_ns: int | None, sides: _Sides, finding: FigureChange
) -> dict[str, Any]:
    found = finding.ratio
    if found is None:
        values: dict[str, float | None] = {"a": None, "b": None}
    elif finding.figure in (MISSES, LOSS):
        values = {"a": found.a, "b": found.b}
    else:
        values = {"a": round(found.a / 1000, 6), "b": round(found.b / 1000, 6)}
    return {
        "cell": label,
        "metric": metric,
        "figure": finding.figure,
        **values,
        **ratio_columns(found),
        "verdict": finding.verdict,
        "reason": finding.reason,
        "runs_a": len(sides[0]),
        "runs_b": len(sides[1]),
        "marks": unique(mark for side in sides for run in side for mark in marks_of(run)),
        "deadline_us": microseconds(deadline_ns),
        "longest_gap_a_us": microseconds(worst_gap_ns(sides[0])),
        "longest_gap_b_us": microseconds(worst_gap_ns(sides[1])),
    }


def _notes(findings: Sequence[FigureChange], deadline_ns: int | None) -> list[str]:
    notes = [finding.reason for finding in findings if finding.reason]
    if any(finding.by_stretches for finding in findings):
        lone = (
            f"with one run a side, the intervals come from {STRETCHES} stretches of each run "
            "and leave out how runs differ; measure repeats before you rely on them"
        )
        notes.insert(0, lone)
    if deadline_ns is None:
        notes.append("no deadline is known, so misses are not compared; give --deadline")
    return notes


def _match(a: Sequence[Run], b: Sequence[Run], result: Comparison) -> dict[str, list[list[Run]]]:
    """Pair the cells by the factors that vary within a side; the others are what is compared."""
    conditions = [conditions_of(side) for side in (a, b)]
    varying = unique(
        name
        for side in conditions
        for name in unique(name for factors in side.values() for name in factors)
        if len({plain(factors.get(name)) for factors in side.values()}) > 1
    )
    cells = [_valid_by_label(side, varying) for side in conditions]
    for name, side, own, other in zip("AB", (a, b), cells, cells[::-1], strict=True):
        if not own:
            reasons = unique(reason for run in side for reason in run.record.reasons)
            raise InputError(f"{name} has no valid run: {'; '.join(reasons[:3])}")
        if left_out := len(side) - sum(map(len, own.values())):
            result.notes.append(f"{name}: {left_out} invalid or skipped runs are left out")
        alone = (label for label in own if label not in other)
        result.objections += [f"only {name} has valid runs of {label}" for label in alone]
    pairs = {
        label: [runs, cells[1][label]] for label, runs in cells[0].items() if label in cells[1]
    }
    if not pairs:
        raise InputError(
            f"A and B have no cell in common: A has {next(iter(cells[0]))}, "
            f"B has {next(iter(cells[1]))}; name two runs to compare unlike cells"
        )
    return pairs


def _valid_by_label(
    conditions: Mapping[Run, Mapping[str, Any]], names: Sequence[str]
) -> dict[str, list[Run]]:
    def label(run: Run) -> str:
        return factor_label({n: conditions[run][n] for n in names if n in conditions[run]}) or "all"

    return group((run for run in conditions if run.record.status == "valid"), label)


def _metrics(sides: _Sides, metric: str | None) -> list[str]:
    """Each side's metric: ``response`` if all the runs have it, or else their own.

    Plain ``latency``, whose kind is unknown, goes with any other.
    """
    if metric:
        return [metric, metric]
    own = [unique(run.record.metric for run in side) for side in sides]
    named = unique(name for names in own for name in names)
    if len(set(named) - {"latency"}) > 1 or any(len(names) > 1 for names in own):
        raise InputError(f"the runs measure {' and '.join(named)}; choose one with --metric")
    if all(run.deadline_metric == "response" for side in sides for run in side):
        return ["response", "response"]
    return [names[0] for names in own]
