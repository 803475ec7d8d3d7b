"""The Python API. ``paths`` is one path or several: runs, campaigns or probe files.

Durations are written as on the command line, such as ``"1ms"``.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from jitterlab.analysis.accounting import accounted, accounting_notes, accounting_rows
from jitterlab.analysis.cells import Paths, into_cells, ledger_notes, load
from jitterlab.analysis.compare import compare_runs
from jitterlab.analysis.intervals import DEFAULT_TAIL, DEFAULT_TOLERANCE
from jitterlab.analysis.parts import required_part_rows
from jitterlab.analysis.rank import rank_runs
from jitterlab.analysis.requirement import DEFAULT_CONFIDENCE
from jitterlab.analysis.summary import summary_rows
from jitterlab.analysis.verdict import check_runs
from jitterlab.common.units import parse_duration
from jitterlab.errors import InputError
from jitterlab.report.account import account_lines
from jitterlab.report.formats import with_factor_columns
from jitterlab.report.output import check_output, write_output
from jitterlab.spikes import ranking
from jitterlab.store.find import PathLike
from jitterlab.store.measurements import Outcome
from jitterlab.store.run import Run

_COUNTS: tuple[str, ...] = (
    "count",
    "lost",
    "skipped",
    "late",
    "missed_deadlines",
    "overflows",
    "missed_launches",
    "repeat",
)
_COUNTS += ("slots", "misses", "misses_at_most", "longest_run", "assumed_burst", "more_slots")
_COUNTS += ("cpu", "irq", "target_cpu")


def summary(paths: Paths, *, metric: str | None = None) -> pd.DataFrame:
    """A row for each run, as ``jitterlab summary`` gives it, with a column for each factor.

    ``attrs`` has the ``notes``, which name what is discarded, missing or mixed.
    """
    runs = load(paths, metric)
    return _frame(summary_rows(runs, metric), notes=account_lines(runs))


def samples(paths: Paths, *, metric: str | None = None) -> pd.DataFrame:
    """A row for each slot of the runs that kept their samples. All of it is held in memory."""
    frames = [frame for run in load(paths, metric) for frame in _sample_frames(run, metric)]
    if not frames:
        raise InputError("these runs hold no samples, only histograms, summaries or nothing")
    return pd.concat(frames, ignore_index=True)


def parts(paths: Paths) -> pd.DataFrame:
    """Where each timestamped cell's time goes: in all its slots, its slowest 1% and its slowest."""
    return _frame(required_part_rows(into_cells(load(paths))))


def check(
    paths: Paths,
    *,
    deadline: str | None = None,
    max_miss_rate: float | None = None,
    max_consecutive: int | None = None,
    confidence: float | None = None,
    burst: int | None = None,
    metric: str | None = None,
    accept_discarded: bool = False,
) -> pd.DataFrame:
    """A verdict for each cell. What is not given comes from the runs, as in ``jitterlab check``.

    ``attrs`` has the ``notes``, which name discarded attempts and copies.
    """
    options = _requirement(
        deadline,
        max_miss_rate=max_miss_rate,
        max_consecutive=max_consecutive,
        confidence=confidence,
        burst=burst,
        accept_discarded=accept_discarded,
    )
    runs = load(paths, metric)
    rows = (found.row() for found in check_runs(runs, options, metric))
    return _frame(rows, notes=ledger_notes(runs, accept_discarded))


def compare(
    a: Paths,
    b: Paths,
    *,
    metric: str | None = None,
    tail: float | None = DEFAULT_TAIL,
    confidence: float = DEFAULT_CONFIDENCE,
    tolerance: float = DEFAULT_TOLERANCE,
    deadline: str | None = None,
    accept_discarded: bool = False,
) -> pd.DataFrame:
    """A row for each cell and figure.

    ``attrs`` has the whole's ``verdict``, the differing ``settings``, ``objections`` and ``notes``.
    """
    sides = (load(paths, metric) for paths in (a, b))
    found = compare_runs(
        *sides,
        metric=metric,
        tail=tail,
        confidence=confidence,
        tolerance=tolerance,
        deadline_ns=None if deadline is None else parse_duration(deadline),
        accept_discarded=accept_discarded,
    )
    attrs = {name: value for name, value in vars(found).items() if name != "rows"}
    return _frame(found.rows, verdict=found.verdict, **attrs)


def rank(
    campaign: PathLike,
    *,
    metric: str | None = None,
    tail: float | None = DEFAULT_TAIL,
    tolerance: float = DEFAULT_TOLERANCE,
    **requirement: Any,
) -> pd.DataFrame:
    """A row for each setting left out. ``attrs`` has the smallest passing ``profile``.

    ``requirement`` takes the keywords of ``check``.
    """
    options = _requirement(**requirement)
    runs = load(campaign, metric)
    found = rank_runs(runs, options, metric=metric, tail=tail, tolerance=tolerance)
    return _frame(found.rows, **{key: value for key, value in vars(found).items() if key != "rows"})


def explain(paths: Paths) -> pd.DataFrame:
    """A row for each captured spike, the worst first. ``attrs`` has the ranked ``causes``."""
    spikes = ranking.find_spikes(load(paths))
    return _frame(map(ranking.spike_row, spikes), causes=ranking.cause_rows(spikes))


def accounting(paths: Paths) -> pd.DataFrame:
    """The rows of all four tables, told apart by ``table``. ``attrs`` has each run's ``notes``."""
    runs = accounted(load(paths))
    rows = (row for run in runs for row in accounting_rows(run))
    return _frame(rows, notes={run.record.run: accounting_notes(run) for run in runs})


def write_report(
    paths: Paths, out: PathLike, *, metric: str | None = None, **requirement: Any
) -> Path:
    """Write the HTML report. ``requirement`` takes the keywords of ``check``."""
    from jitterlab.report.page import render  # Brings in matplotlib.

    check_output(Path(out))
    write_output(Path(out), render(load(paths, metric), _requirement(**requirement), metric))
    return Path(out)


def _requirement(deadline: str | None = None, **others: Any) -> dict[str, Any]:
    known = {"max_miss_rate", "max_consecutive", "confidence", "burst", "accept_discarded"}
    if unknown := sorted(others.keys() - known):
        raise TypeError(f"unexpected keyword argument '{unknown[0]}'")
    return {"deadline_ns": None if deadline is None else parse_duration(deadline), **others}


def _frame(rows: Iterable[Mapping[str, Any]], **attrs: Any) -> pd.DataFrame:
    """Counts stay integers and times stay floats, also where they are unknown."""
    rows = list(rows)
    names = rows[0] if rows else {}
    types: dict[str, Any] = {name: "Int64" for name in names if name in _COUNTS}
    types |= {name: float for name in names if name.endswith("_us")}
    frame = pd.DataFrame([with_factor_columns(row) for row in rows]).astype(types)
    frame.attrs.update(attrs.items())
    return frame


def _sample_frames(run: Run, metric: str | None) -> Iterable[pd.DataFrame]:
    metric = metric or run.record.metric
    if run.form != "samples" or metric not in run.metrics:
        return
    record = run.record
    labels = {"run": record.run, "status": record.status, "origin": record.origin.get("kind")}
    for block in run.blocks(metric, ["seq", "time_ns", "thread", "outcome"]):
        columns: dict[str, Any] = {k: v for k, v in vars(block).items() if v is not None}
        values = pd.array(block.value_ns, "Int64")
        if (absent := columns.pop("absent", None)) is not None:
            values[absent] = pd.NA
        columns["value_ns"] = values
        if block.outcome is not None:
            names = pd.Index([outcome.name.lower() for outcome in Outcome])
            columns["outcome"] = pd.Categorical.from_codes(block.outcome - 1, names)
        row = {**labels, "metric": metric, **columns, "factors": record.factors}
        yield pd.DataFrame(with_factor_columns(row))
