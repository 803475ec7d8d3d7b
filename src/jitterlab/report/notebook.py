"""The plots of the Python API: they take paths, and draw on ``ax`` or on a new figure.

Each draws the runs' own deadline, or ``deadline``, written as ``"1ms"``. The slowest cells are
those with the longest maximum or gap.
"""

from __future__ import annotations

from collections.abc import Callable

from matplotlib.axes import Axes

from jitterlab.analysis.cells import MeasuredCell, Paths, into_cells, load, unique
from jitterlab.analysis.parts import required_part_rows
from jitterlab.analysis.summary import (
    cell_row,
    cell_timeliness,
    pool_cell,
    shown_marks,
    shown_runs,
    worst_us,
)
from jitterlab.analysis.timeliness import Timeliness, together
from jitterlab.common.units import parse_duration
from jitterlab.errors import unknown_name
from jitterlab.report import plots
from jitterlab.report.wording import SELECTION_NAMES

_MAX_ROWS = 40
_MAX_CURVES = 10  # As many as there are colours.
_Draw = Callable[[Axes, plots.Series, list[str]], None]


def plot_overview(
    paths: Paths, *, metric: str | None = None, ax: Axes | None = None, deadline: str | None = None
) -> Axes:
    """The range, the percentiles and the longest gap of each of the 40 slowest cells."""
    cells, title = _slowest(paths, metric, _MAX_ROWS)
    timeliness = _timeliness(cells, deadline)
    ax = _axes(ax, title, height=1.35 + 0.25 * len(cells))
    plots.draw_overview(ax, [cell_row(cell, metric) for cell in cells], timeliness)
    return ax


def plot_histogram(
    paths: Paths, *, metric: str | None = None, ax: Axes | None = None, deadline: str | None = None
) -> Axes:
    """Log-count histograms, for the ten slowest cells."""
    return _plot_curves(plots.draw_histogram, paths, metric, ax, deadline)


def plot_tail(
    paths: Paths, *, metric: str | None = None, ax: Axes | None = None, deadline: str | None = None
) -> Axes:
    """Tail curves, for the ten slowest cells."""
    return _plot_curves(plots.draw_tail, paths, metric, ax, deadline)


def plot_time(
    paths: Paths, *, metric: str | None = None, ax: Axes | None = None, deadline: str | None = None
) -> Axes:
    """Every spike over time, for the slowest cell."""
    cells, title = _slowest(paths, metric, 1)
    timeliness = together(_timeliness(cells, deadline))
    ax = _axes(ax, title)
    runs = [run for cell in cells for run in shown_runs(cell)]
    plots.draw_time(ax, runs, "".join(_metrics(cells, metric)), timeliness)
    return ax


def plot_parts(
    paths: Paths, *, of: str = "all", ax: Axes | None = None, deadline: str | None = None
) -> Axes:
    """Where the time goes ``of`` all slots, the slowest 1% or the slowest, for up to 40 cells."""
    if of not in SELECTION_NAMES:
        raise unknown_name("selection", of, SELECTION_NAMES)
    cells = {cell.label: cell for cell in into_cells(load(paths))}
    rows = [row for row in required_part_rows(list(cells.values())) if row["of"] == of]
    slowest = sorted(rows, key=lambda row: -row["response_us"])[:_MAX_ROWS]
    title = f", the slowest {_MAX_ROWS} of {len(rows)} cells" if len(rows) > _MAX_ROWS else ""
    rows = [row for row in rows if row in slowest]
    timeliness = _timeliness([cells[row["cell"]] for row in rows], deadline)
    ax = _axes(ax, SELECTION_NAMES[of] + title, height=1.9 + 0.25 * len(rows))
    plots.draw_parts(ax, rows, timeliness)
    plots.missing_by_row(ax, timeliness)
    ax.legend(ncols=3, loc="lower right", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return ax


def _slowest(paths: Paths, metric: str | None, most: int) -> tuple[list[MeasuredCell], str]:
    """The cells to draw, and a title that says which they are."""
    cells = [cell for cell in into_cells(load(paths, metric)) if shown_runs(cell)]
    kept = cells
    if len(cells) > most:
        slowest = sorted(cells, key=lambda cell: -worst_us(cell_row(cell, metric)))[:most]
        kept = [cell for cell in cells if cell in slowest]
    titles = [plots.literal(cell.label, shown_marks(cell)) for cell in kept if len(kept) == 1]
    if kept != cells:
        titles.append(f"the slowest {most if most > 1 else 'one'} of {len(cells)} cells")
    return kept, ",\n".join(titles)


def _timeliness(cells: list[MeasuredCell], deadline: str | None) -> list[Timeliness]:
    options = {"deadline_ns": None if deadline is None else parse_duration(deadline)}
    return [cell_timeliness(cell, options) for cell in cells]


def _plot_curves(
    draw: _Draw, paths: Paths, metric: str | None, ax: Axes | None, deadline: str | None
) -> Axes:
    cells, title = _slowest(paths, metric, _MAX_CURVES)
    metrics, series = _metrics(cells, metric), []
    for cell, timeliness in zip(cells, _timeliness(cells, deadline), strict=True):
        own_metric = [cell.first.record.metric] if len(metrics) > 1 else []
        label = plots.literal(cell.label, own_metric + shown_marks(cell))
        series.append(plots.Curve(label, pool_cell(cell, metric), timeliness))
    ax = _axes(ax, title)
    draw(ax, series, metrics)
    return ax


def _metrics(cells: list[MeasuredCell], metric: str | None) -> list[str]:
    return unique(metric or cell.first.record.metric for cell in cells)


def _axes(ax: Axes | None, title: str, height: float = 4) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(10, height), layout="constrained")
    ax.set_title(title, loc="left", fontsize="medium", pad=13)
    return ax
