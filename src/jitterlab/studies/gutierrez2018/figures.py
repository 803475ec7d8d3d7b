"""The figures."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from jitterlab.analysis.summary import microseconds
from jitterlab.report import plots
from jitterlab.studies import drawing
from jitterlab.studies.gutierrez2018.cells import (
    DEADLINE_US,
    LOADS,
    LOCAL_PROFILES,
    PROFILES,
    intervals_ms,
    measured_profiles,
)
from jitterlab.studies.measured import PUBLISHED, Group
from jitterlab.studies.study import Data

_SHADES = (0, 1, 2, 3, 7, 9, 4, 5, 6, 8)  # Places in the palette. The local three differ most.


def _colours(data: Data) -> dict[str, Any]:
    """A profile has one colour in every figure."""
    order = dict.fromkeys([*PROFILES, *LOCAL_PROFILES, *measured_profiles(data)])
    return {name: plots.nth_colour(_SHADES[i % len(_SHADES)]) for i, name in enumerate(order)}


def _histograms(data: Data) -> Figure | None:
    groups = [group for load in LOADS for group in data.measured.select(load=load)]
    if not groups:
        return None
    heading = "Fig. 3. Round-trip histograms"
    figure, axes = drawing.panels(heading, groups, 2, 2, 3.1, sharex=True, sharey=True)
    for ax, (load, title) in zip(axes, LOADS.items(), strict=True):
        found = {
            name: data.measured.find(profile=name, load=load) for name in measured_profiles(data)
        }
        drawing.histograms(ax, {name: g for name, g in found.items() if g}, _colours(data), groups)
        ax.set_title(drawing.marked(title, *data.measured.select(load=load)))
        ax.tick_params(labelbottom=True, labelleft=True)
    drawing.one_time_scale(axes, groups)
    drawing.one_count_scale(axes, groups)
    return figure


def _maxima(data: Data) -> Figure:
    groups = [group for load in LOADS for group in data.measured.select(load=load)]
    figure, axes = drawing.panels("Maximum round trip", groups, 1, 2, 3.4, sharey=True)
    paper = {(row["profile"], row["load"]): row["max_us"] for row in data.published}
    cells = {(g.conditions["profile"], g.conditions["load"]): g for g in groups}
    here = {key: microseconds(group.pooled.max_ns) for key, group in cells.items()}
    gaps_here = {key: group.longest_gap_us for key, group in cells.items()}
    order = list(dict.fromkeys([*PROFILES, *measured_profiles(data)]))
    sides = [
        (PUBLISHED, paper, {}, PROFILES),
        (data.measured.source, here, gaps_here, measured_profiles(data)),
    ]
    for ax, (title, maxima, longest, profiles) in zip(axes, sides, strict=True):
        series = {name: [maxima.get((name, load)) for load in LOADS] for name in profiles}
        colours = [_colours(data)[name] for name in profiles]
        gaps = {name: [longest.get((name, load)) for load in LOADS] for name in profiles}
        drawing.bars(ax, list(LOADS), series, colours, gaps)
        ax.set_title(title)
    drawing.bar_scale(axes, *[{float(DEADLINE_US): "deadline 1 ms"}] * len(axes))
    axes[0].set_ylabel(f"round trip ({drawing.MICROSECONDS})")
    drawing.legend_below(figure, columns=5 if order == list(PROFILES) else 4)
    return figure


def _most_isolated(data: Data) -> Group | None:
    profiles = [*reversed(PROFILES), *reversed(LOCAL_PROFILES)]
    return next(filter(None, (data.measured.find(profile=p, load="idle") for p in profiles)), None)


def _time_plot(data: Data) -> Figure | None:
    group = _most_isolated(data)
    if not group:
        return None
    title = f"Fig. 4. Round trips over time, {group.conditions['profile']}, idle"
    figure, (ax,) = drawing.panels(title, [group], 1, 1, 3)
    plots.draw_time(ax, group.runs, group.metric, group.timeliness)
    found = ", ".join(
        f"{ms:.1f} ms" if isinstance(ms, float) else ms.replace("few", "few samples")
        for ms in intervals_ms(group)[:10]
    )
    ax.set_title("", loc="right")  # The figure's title has it.
    ax.set_title(f"periodic interference, by run: {found or 'unknown'}", pad=14)
    return figure


FIGURES: dict[str, Callable[[Data], Figure | None]] = {
    "maxima": _maxima,
    "figure-3": _histograms,
    "figure-4": _time_plot,
}
