"""The figures."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from jitterlab.report import deadlines, plots
from jitterlab.studies import drawing
from jitterlab.studies.measured import PUBLISHED
from jitterlab.studies.study import Data
from jitterlab.studies.yoon2009.cells import (
    IDLE,
    LOADED,
    PINNED,
    PINNED_SPIN,
    by_tuning,
    published_entries,
    run_figures,
)


def _distribution(number: int, load: str, data: Data) -> Figure | None:
    groups = by_tuning(data, load)
    if not groups:
        return None
    title = f"Figure {number}. Distribution of control periods, {load}"
    cells, rows = list(groups.values()), -(-len(groups) // 3)
    figure, axes = drawing.panels(title, cells, rows, 3, 2.1, sharex=True, sharey=True)
    for ax, (tuning, group) in zip(axes, groups.items(), strict=False):
        plots.draw_histogram(ax, [drawing.binned_curve(group, tuning, cells)], [group.metric])
        ax.set_title("", loc="right")
        missing = deadlines.missing_text(group.timeliness)
        ax.set_title(f"{drawing.marked(tuning, group)}\n{missing}", fontsize="small")
        ax.tick_params(labelbottom=True)
    drawing.one_time_scale(axes, cells)
    drawing.one_count_scale(axes, cells)
    for ax in axes[len(groups) :]:
        ax.remove()
    return figure


def _overshoot(data: Data) -> Figure:
    groups = by_tuning(data, LOADED)
    title = "Overshoot of the 1 ms period under load"
    figure, axes = drawing.panels(title, list(groups.values()), 1, 2, 3.4, sharey=True)
    paper = {
        e.conditions["tuning"]: e.figures
        for e in published_entries(data)
        if e.conditions["load"] == LOADED
    }
    here = {
        drawing.marked(t, g, gap="\n"): run_figures(g.runs, g.pooled) for t, g in groups.items()
    }
    gaps_here = {"max": [group.longest_gap_us for group in groups.values()]}
    sides = [(PUBLISHED, paper, {}), (data.measured.source, here, gaps_here)]
    for ax, (source, cells, gaps) in zip(axes, sides, strict=True):
        series = {name: [cell[name] for cell in cells.values()] for name in ("mean", "p99", "max")}
        drawing.bars(ax, list(cells), series, gaps=gaps)
        ax.set_title(source)
    axes[0].set_xlabel("P: priority, M: locked memory, C: shielded CPU, S: spinning")
    if PINNED in groups or PINNED_SPIN in groups:
        axes[1].set_xlabel("+pin: on one CPU, which is not shielded")
    drawing.bar_scale(axes, {}, drawing.deadlines_of(list(groups.values())))
    axes[0].set_ylabel(f"period minus 1 ms ({drawing.MICROSECONDS})")
    drawing.legend_below(figure)
    return figure


FIGURES: dict[str, Callable[[Data], Figure | None]] = {
    "overshoot": _overshoot,
    "figure-7": partial(_distribution, 7, IDLE),
    "figure-8": partial(_distribution, 8, LOADED),
}
