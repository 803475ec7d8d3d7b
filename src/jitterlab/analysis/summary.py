"""One row of exact figures for each run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from jitterlab.analysis.cells import MeasuredCell, campaign_objections, into_cells, unique
from jitterlab.analysis.distribution import Distribution, combine, describe
from jitterlab.analysis.gaps import blocks_noting_gap, worst_gap_ns
from jitterlab.analysis.timeliness import Timeliness, timeliness
from jitterlab.store.run import Run

PERCENTILES = {"p50_us": 50.0, "p99_us": 99.0, "p999_us": 99.9}
FIGURES = ("min_us", "mean_us", *PERCENTILES, "max_us")


def summary_rows(runs: Sequence[Run], metric: str | None = None) -> list[dict[str, Any]]:
    """What ``summary --json`` prints: each run, with the ledger's word on its cell and campaign."""
    of_campaigns = {key: [o.code for o in own] for key, own in campaign_objections(runs).items()}
    accounts = {}
    for cell in into_cells(runs):
        codes = [objection.code for objection in cell.objections()]
        attempts = [attempt.text for attempt in cell.discarded]
        for run in cell.runs:
            wider = of_campaigns.get(run.ledger, []) if run.ledger else []
            accounts[run] = {"objections": unique([*codes, *wider]), "discarded": attempts}
    return [summarise(run, metric) | accounts[run] for run in runs]


def summarise(run: Run, metric: str | None = None) -> dict[str, Any]:
    """A run's own figures and labels."""
    record = run.record
    metric = metric or record.metric
    found = describe([run], metric, list(PERCENTILES.values()), blocks_of=blocks_noting_gap)
    return {
        "run": record.run,
        "status": record.status,
        "metric": metric,
        **figures_of(found, [run]),
        "missed_launches": missed_launches([run]),
        "factors": record.factors,
        "campaign": run.campaign,
        "bench": record.bench,
        "repeat": record.repeat,
        "started": record.started,
        "kernel": kernel_of(run),
        "origin": record.origin.get("kind"),
        "flags": record.flags,
        "reasons": record.reasons,
        "notes": [*record.origin.get("notes", []), *found.notes],
        "flag_codes": [flag.code for flag in record.coded_flags],
    }


def kernel_of(run: Run) -> str | None:
    """The release of the kernel that the probe ran on."""
    before = (run.record.proof.get("client") or {}).get("before") or {}
    kernel = before.get("kernel") or {}
    return kernel if isinstance(kernel, str) else kernel.get("release")  # Imports store a string.


def figures_of(found: Distribution, runs: Sequence[Run]) -> dict[str, Any]:
    """The figures of ``found``, and the longest gap of the runs that it describes."""
    return {
        "count": found.count,
        "lost": found.lost,
        "min_us": microseconds(found.min_ns),
        "mean_us": microseconds(found.mean_ns),
        **{name: microseconds(found.percentiles_ns.get(p)) for name, p in PERCENTILES.items()},
        "max_us": microseconds(found.max_ns),
        "longest_gap_us": microseconds(worst_gap_ns(runs)),
        "skipped": found.skipped,
        "late": found.late,
        "missed_deadlines": combine(sum, (found.lost, found.skipped, found.late)),
        "overflows": found.overflows,
    }


def missed_launches(runs: Sequence[Run]) -> int | None:
    """Requests that the qdisc dropped for their launch time. Unknown where none was set."""
    return combine(sum, (run.record.counts.get("missed_launches") for run in runs))


def microseconds(nanoseconds: float | None) -> float | None:
    return None if nanoseconds is None else round(nanoseconds / 1000, 6)


def shown_runs(cell: MeasuredCell) -> list[Run]:
    """The runs behind a cell's figures: the valid ones, or for want of them any with data."""
    return cell.valid or [run for run in cell.runs if run.form]


def shown_marks(cell: MeasuredCell) -> list[str]:
    return cell.marks if cell.valid else [cell.first.record.status, *cell.marks]


def pool_cell(cell: MeasuredCell, metric: str | None) -> Distribution:
    metric = metric or cell.first.record.metric
    return describe(shown_runs(cell), metric, list(PERCENTILES.values()))


def cell_timeliness(cell: MeasuredCell, options: Mapping[str, Any] | None = None) -> Timeliness:
    return timeliness(shown_runs(cell), pool_cell(cell, None), options)


def worst_us(row: Mapping[str, Any]) -> float:
    """What to order rows of figures by: the maximum or the longest gap, whichever is longer."""
    return float(max(row["max_us"] or 0, row["longest_gap_us"] or 0))


def cell_row(cell: MeasuredCell, metric: str | None) -> dict[str, Any]:
    """A cell's figures over all the samples of its repeats."""
    return {
        "cell": cell.label,
        "marks": shown_marks(cell),
        "runs": len(shown_runs(cell)),
        "metric": metric or cell.first.record.metric,
        **figures_of(pool_cell(cell, metric), shown_runs(cell)),
        "missed_launches": missed_launches(shown_runs(cell)),
    }
