"""The figures."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jitterlab.analysis.cells import unique
from jitterlab.report import plots
from jitterlab.studies import drawing
from jitterlab.studies.measured import PUBLISHED
from jitterlab.studies.silva2010.cells import (
    DIRECT,
    NUMBERED,
    SIZES,
    TRANSPORTS,
    Grid,
    groups_of,
    measured_grids,
    paper_grid,
    stack_grids,
)
from jitterlab.studies.study import Data


def _curves(ax: Axes, grid: Grid, figure: str, line: str = "-", label: str = "") -> None:
    marker = "s" if grid.link == DIRECT else "o"
    for place, transport in enumerate(TRANSPORTS):
        values: Any = [grid.get(figure, transport, size) for size in SIZES]
        look: dict[str, Any] = {"color": plots.nth_colour(place), "marker": marker, "ms": 3.5}
        ax.plot(SIZES, values, linestyle=line, label=f"{transport}, {label or grid.link}", **look)
    ax.set(title=grid.title, xlabel="payload (bytes)")


def _delays(number: int, kind: str, data: Data) -> Figure:
    grids = [paper_grid(data, kind), *measured_grids(data, kind)]
    titles = unique(grid.title for grid in grids)
    groups = groups_of(data, kind)
    title = f"Fig. {number}. Mean round trip by payload"
    figure, axes = drawing.panels(
        title, groups, 1, len(titles), 3.2 if groups else 2.4, sharey=True
    )
    for grid in grids:
        _curves(axes[titles.index(grid.title)], grid, "mean", "-" if grid.link == DIRECT else "--")
    for ax in axes[1:]:  # The first is the paper's, which has no deadline.
        drawing.linear_deadlines(ax, "y", groups)
    axes[0].set_ylabel(f"round trip ({drawing.MICROSECONDS})")
    axes[0].set_ylim(0, axes[0].get_ylim()[1] * 1.1)
    drawing.legend_below(figure, columns=6)
    return figure


def _patterns(data: Data) -> Figure | None:
    cells = (
        data.measured.select(system=name, transport="udp")
        for name in data.measured.levels("system")
    )
    groups = [min(found, key=lambda g: g.conditions["size"]) for found in cells if found]
    if not groups:
        return None
    figure, axes = drawing.panels("Fig. 7. Round trips over time", groups, len(groups), 1, 2.3)
    for ax, group in zip(axes, groups, strict=True):
        plots.draw_time(ax, group.runs, group.metric, group.timeliness)
        label = "{system}, {link}, UDP, {size} B".format(**group.conditions)
        ax.set_title(plots.literal(label), pad=11)
    return figure


def _stack_figure(title: str, quantity: str, label: str, data: Data) -> Figure:
    grids = stack_grids(data)
    own = [grid.system for grid in grids if grid.source != PUBLISHED]
    groups = [g for system in own for g in data.measured.select(system=system, link=DIRECT)]
    figure, axes = drawing.panels(title, groups, -(-len(grids) // 4), 4, 2.9)
    for ax, grid in zip(axes, grids, strict=False):
        _curves(ax, grid, f"{quantity} real", "-", "64 B least frame")
        _curves(ax, grid, f"{quantity} paper", ":", "the paper's 512 B")
        ax.set_ylim(bottom=0)
    for ax in axes[::4]:
        ax.set_ylabel(label)
    for ax in axes[len(grids) :]:
        ax.remove()
    drawing.legend_below(figure, columns=2)
    return figure


FIGURES: dict[str, Callable[[Data], Figure | None]] = {
    **{f"figure-{n + 2}": partial(_delays, n + 2, kind) for n, kind in NUMBERED},
    "figure-7": _patterns,
    "figure-8": partial(
        _stack_figure, "Fig. 8. Stack time", "stack", f"stack time ({drawing.MICROSECONDS})"
    ),
    "figure-9": partial(_stack_figure, "Fig. 9. Stack time over wire time", "ratio", "ratio"),
}
