"""The tables, published beside measured."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from jitterlab.analysis.summary import microseconds
from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import PUBLISHED, Group, caption, source_of
from jitterlab.studies.statistics import lowest
from jitterlab.studies.study import Data
from jitterlab.studies.yoon2009.cells import IDLE, LOADED, TUNINGS, by_tuning, published_rows

_RANGES = (99, 99.9, 99.99, 99.999, 100)
_UNRESOLVED = "too few"


def _measured_column(group: Group) -> dict[tuple[str, str], Any]:
    column: dict[tuple[str, str], Any] = {("all", "min"): microseconds(group.pooled.min_ns)}
    for percent in _RANGES:
        trimmed = lowest(group.pooled, percent)
        for name in ("max", "mean", "sd"):
            column[f"{percent}%", name] = getattr(trimmed, f"{name}_us", _UNRESOLVED)
    column["all", "longest gap"] = group.longest_gap_us
    column["all", "missing slots"] = group.timeliness.missing
    return column | {("all", "samples"): group.pooled.count}


def _published_column(rows: dict[float, dict[str, Any]]) -> dict[tuple[str, str], Any]:
    column = {("all", "min"): float(min(row["min_us"] for row in rows.values()))}
    for percent, row in rows.items():
        column |= {
            (f"{percent}%", name): float(row[f"{name}_us"]) for name in ("max", "mean", "sd")
        }
    return column


def _table_rows(data: Data, load: str) -> Iterator[dict[str, Any]]:
    groups = by_tuning(data, load)
    sources = {
        PUBLISHED: {t: _published_column(rows) for t, rows in published_rows(data, load).items()},
        source_of(list(groups.values())): {t: _measured_column(g) for t, g in groups.items()},
    }
    lines = [(f"{percent}%", name) for percent in _RANGES for name in ("max", "mean", "sd")]
    totals = [("all", name) for name in ("longest gap", "missing slots", "samples")]
    for line in [("all", "min"), *lines, *totals]:
        for source, columns in sources.items():
            cells = {t: columns.get(t, {}).get(line) for t in dict.fromkeys([*TUNINGS, *groups])}
            if any(cell is not None for cell in cells.values()):
                yield {"lowest": line[0], "figure": line[1], "source": source, **cells}


def _table(number: int, load: str, data: Data) -> Exhibit:
    groups = list(by_tuning(data, load).values())
    note = (
        f"Here: {caption(groups)}. P: priority, M: locked memory, "
        "C: shielded CPU, S: spinning, +pin: pinned without a shield. "
        f"'{_UNRESOLVED}': the range would leave out no sample."
    )
    title = f"Figure {number}, table. Control periods in microseconds, {load}"
    return Exhibit(title, list(_table_rows(data, load)), note, decimals=2)


def _reactions(data: Data) -> Exhibit | None:
    rows = []
    for load in (IDLE, LOADED):
        for tuning, group in by_tuning(data, load).items():
            counts = [run.record.counts for run in group.runs if run.record.counts.get("reactions")]
            if total := sum(count["reactions"] for count in counts):
                cycles = sum(count["reaction_mean_cycles"] * count["reactions"] for count in counts)
                rows.append(
                    {
                        "load": load,
                        "tuning": tuning,
                        "source": group.source,
                        "min": float(min(count["reaction_min_cycles"] for count in counts)),
                        "mean": cycles / total,
                        "max": float(max(count["reaction_max_cycles"] for count in counts)),
                        "reactions": total,
                        "length": group.length,
                    }
                )
    note = "The paper derives 3 to 4 from its design and does not measure it."
    return Exhibit("Reaction time in cycles", rows, note, decimals=2) if rows else None


TABLES: dict[str, Callable[[Data], Exhibit | None]] = {
    "figure-7": partial(_table, 7, IDLE),
    "figure-8": partial(_table, 8, LOADED),
    "reactions": _reactions,
}
