"""The tables, published beside measured."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import PUBLISHED, caption
from jitterlab.studies.silva2010.cells import (
    NUMBERED,
    PAPER_SYSTEMS,
    SIZES,
    TRANSPORTS,
    WIRE_MODELS,
    Grid,
    groups_of,
    measured_grids,
    paper_grid,
    stack_grids,
)
from jitterlab.studies.study import Data


def _rows(grids: list[Grid], figures: Mapping[str, str]) -> list[dict[str, Any]]:
    return [
        {"payload": size, "source": grid.source, "system": grid.system, "link": grid.link}
        | {
            f"{transport} {title}": grid.get(figure, transport, size)
            for transport in TRANSPORTS
            for figure, title in figures.items()
        }
        for size in SIZES
        for grid in grids
    ]


def _here(data: Data, kind: str = "") -> str:
    return f"Here: {caption(groups_of(data, kind))}."


def _paper_table(number: int, kind: str, data: Data) -> Exhibit:
    grids = [paper_grid(data, kind), *measured_grids(data, kind)]
    note = f"{_here(data, kind)} Mean and SD are of the lowest 99.9%, which needs 1,000 samples."
    title = f"Table {number}. Round trips in microseconds, {PAPER_SYSTEMS[kind]}"
    return Exhibit(title, _rows(grids, {"mean": "mean", "sd": "SD"}), note)


def _extremes(data: Data) -> Exhibit | None:
    rows = _rows(list(measured_grids(data)), {"min": "min", "slowest": "max", "gap": "longest gap"})
    stated = ", ".join(f"{row['value']} on {row['case']}" for row in data.stated)
    note = f"{_here(data)} The paper states only its highest maxima: {stated}."
    return Exhibit("Extremes of all round trips, in microseconds", rows, note) if rows else None


def _stack_table(data: Data) -> Exhibit:
    grids = stack_grids(data)
    rows = [
        {"source": grid.source, "system": grid.system, "payload": size}
        | {
            f"{transport}, {model} wire": grid.get(f"ratio {model}", transport, size)
            for model in WIRE_MODELS
            for transport in TRANSPORTS
        }
        for grid in grids
        for size in SIZES
    ]
    own = any(grid.source != PUBLISHED for grid in grids)
    note = _here(data) if own else "No run here was on a direct link with a real rate."
    return Exhibit("Stack time over wire time", rows, f"Published rows are derived. {note}")


TABLES: dict[str, Callable[[Data], Exhibit | None]] = {
    **{f"table-{n}": partial(_paper_table, n, kind) for n, kind in NUMBERED},
    "extremes": _extremes,
    "stack": _stack_table,
}
