"""The plots of the Python API: they take paths, and draw on ``ax`` or on a new figure."""

from __future__ import annotations

from matplotlib.axes import Axes

from jitterlab.analysis.cells import Cell, Paths, into_cells, load, unique
from jitterlab.analysis.parts import required_part_rows
from jitterlab.analysis.summary import cell_row, pool_cell, shown_marks, shown_runs
from jitterlab.errors import unknown_name
from jitterlab.report import plots
from jitterlab.report.wording import SELECTION_NAMES

_MAX_ROWS = 40
_MAX_CURVES = 10  # As many as there are colours.


def plot_overview(paths: Paths, *, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """The range and the percentiles of each cell, for the 40 with the highest maxima."""
    cells, title = _slowest(paths, metric, _MAX_ROWS)
    ax = _axes(ax, title, height=1.2 + 0.25 * len(cells))
    plots.draw_overview(ax, [cell_row(cell, metric) for cell in cells])
    return ax


def plot_histogram(paths: Paths, *, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """Log-count histograms, for the ten cells with the highest maxima."""
    cells, title = _slowest(paths, metric, _MAX_CURVES)
    ax = _axes(ax, title)
    plots.draw_histogram(ax, _series(cells, metric), _metrics(cells, metric))
    return ax


def plot_tail(paths: Paths, *, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """Tail curves, for the ten cells with the highest maxima."""
    cells, title = _slowest(paths, metric, _MAX_CURVES)
    ax = _axes(ax, title)
    plots.draw_tail(ax, _series(cells, metric), _metrics(cells, metric))
    return ax


def plot_time(paths: Paths, *, metric: str | None = None, ax: Axes | None = None) -> Axes:
    """Every spike over time, for the cell with the highest maximum."""
    cells, title = _slowest(paths, metric, 1)
    ax = _axes(ax, title)
    runs = [run for cell in cells for run in shown_runs(cell)]
    plots.draw_time(ax, runs, "".join(_metrics(cells, metric)))
    return ax


def plot_parts(paths: Paths, *, of: str = "all", ax: Axes | None = None) -> Axes:
    """Where the time goes ``of`` all slots, the slowest 1% or the slowest, for up to 40 cells."""
    if of not in SELECTION_NAMES:
        raise unknown_name("selection", of, SELECTION_NAMES)
    rows = [row for row in required_part_rows(into_cells(load(paths))) if row["of"] == of]
    slowest = sorted(rows, key=lambda row: -row["response_us"])[:_MAX_ROWS]
    title = f", the slowest {_MAX_ROWS} of {len(rows)} cells" * (len(rows) > _MAX_ROWS)
    ax = _axes(ax, SELECTION_NAMES[of] + title, height=1.6 + 0.25 * len(slowest))
    plots.draw_parts(ax, [row for row in rows if row in slowest])
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return ax


def _slowest(paths: Paths, metric: str | None, most: int) -> tuple[list[Cell], str]:
    """The cells to draw, and a title that says which they are."""
    cells = [cell for cell in into_cells(load(paths, metric)) if shown_runs(cell)]
    kept = cells
    if len(cells) > most:
        slowest = sorted(cells, key=lambda cell: -(pool_cell(cell, metric).max_ns or 0))[:most]
        kept = [cell for cell in cells if cell in slowest]
    titles = [plots.literal(cell.label, shown_marks(cell)) for cell in kept if len(kept) == 1]
    if kept != cells:
        titles.append(f"the slowest {most if most > 1 else 'one'} of {len(cells)} cells")
    return kept, ", ".join(titles)


def _series(cells: list[Cell], metric: str | None) -> plots.Series:
    named = len(_metrics(cells, metric)) > 1
    return [
        (
            plots.literal(cell.label, [cell.first.record.metric] * named + shown_marks(cell)),
            pool_cell(cell, metric),
        )
        for cell in cells
    ]


def _metrics(cells: list[Cell], metric: str | None) -> list[str]:
    return unique(metric or cell.first.record.metric for cell in cells)


def _axes(ax: Axes | None, title: str, height: float = 4) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=(10, height), layout="constrained")
    ax.set_title(title, loc="left", fontsize="medium", pad=11)
    return ax
