"""The figures."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jitterlab.common.units import parse_duration
from jitterlab.report import deadlines, plots
from jitterlab.report.wording import counted
from jitterlab.studies import drawing
from jitterlab.studies.measured import Group
from jitterlab.studies.onarheim2024 import softirqs
from jitterlab.studies.onarheim2024.cells import (
    BEST,
    CPUS,
    INTERRUPT,
    LOADS,
    NAMES,
    NO_THREAD,
    PLACEMENTS,
    POLLING,
    UNMODIFIED,
    gap_us,
    groups_with,
    of_one_driver,
    stalled_max_us,
    time_us,
    worst_first,
)
from jitterlab.studies.study import Data

_SHADES = ["#f1a9a0", "#b3261e", "#9ecae1", "#08519c"]  # The thesis's: hue by IRQ, depth by CPU.


def _ordered_loads(groups: Sequence[Group]) -> list[str]:
    found = [group.conditions["load"] for group in groups]
    return [load for load in dict.fromkeys([*LOADS, *found]) if load in found]


def _periods(groups: Sequence[Group]) -> list[str]:
    return sorted({group.conditions["period"] for group in groups}, key=parse_duration)


def _bars(
    ax: Axes,
    ticks: Sequence[str],
    cells: Mapping[str, Sequence[Group | None]],
    name: str,
    colours: Sequence[str] | None = None,
) -> None:
    """A bar for one figure of each cell."""
    series = {label: [time_us(group, name) for group in own] for label, own in cells.items()}
    gaps = {label: [gap_us(group, name) for group in own] for label, own in cells.items()}
    drawing.bars(ax, ticks, series, colours, gaps)


def _wakeups(number: int, migration: str, data: Data) -> Figure | None:
    groups = data.measured.select(migration=migration)
    if not groups:
        return None
    title = f"Fig. 4.{number}. Wake-up latency, timer migration {migration}"
    figure, axes = drawing.panels(title, groups, 1, 2, 2.6)
    loads, find = _ordered_loads(groups), partial(data.measured.find, migration=migration)
    for ax, name in zip(axes, ("max", "mean"), strict=True):
        cells = {cpu: [find(cpu=cpu, load=load) for load in loads] for cpu in CPUS}
        _bars(ax, loads, cells, name, _SHADES[1::2])
        drawing.bar_scale([ax], drawing.deadlines_of(groups))
        ax.set(title=NAMES[name], ylabel=drawing.MICROSECONDS)
    drawing.legend_below(figure)
    return figure


def _migration(data: Data) -> Figure | None:
    groups = groups_with(data, "migration")
    if not groups:
        return None
    figure, (ax,) = drawing.panels("Fig. 4.3. Highest wake-up latency", groups, 1, 1, 2.6)
    cells = [{"cpu": cpu, "load": load} for cpu in CPUS for load in _ordered_loads(groups)]
    series = {
        f"timer migration {state}": [data.measured.find(migration=state, **cell) for cell in cells]
        for state in ("on", "off")
    }
    _bars(ax, ["{cpu}, {load}".format(**cell) for cell in cells], series, "max")
    drawing.bar_scale([ax], drawing.deadlines_of(groups))
    ax.set_ylabel(drawing.MICROSECONDS)
    drawing.legend_below(figure)
    return figure


def _by_period(
    title: str,
    groups: list[Group],
    figure_name: str,
    ticks: list[str],
    series: dict[str, list[dict[str, Any]]],
    colours: Sequence[str] | None = None,
) -> Figure:
    """A panel for each period. ``series`` has the conditions of each of its bars."""
    periods = _periods(groups)
    figure, axes = drawing.panels(title, groups, 1, len(periods), 3, sharey=True)
    for ax, period in zip(axes, periods, strict=True):

        def find(cell: dict[str, Any], period: str = period) -> Group | None:
            wanted = {**cell, "period": period}.items()
            return next((g for g in groups if wanted <= g.conditions.items()), None)

        _bars(ax, ticks, {k: list(map(find, v)) for k, v in series.items()}, figure_name, colours)
        ax.set_title(f"period {period}")
    by_panel = [[g for g in groups if g.conditions["period"] == period] for period in periods]
    drawing.bar_scale(axes, *map(drawing.deadlines_of, by_panel))
    axes[0].set_ylabel(f"round trip ({drawing.MICROSECONDS})")
    drawing.legend_below(figure, columns=3)
    return figure


def _placements(number: int, transport: str, name: str, data: Data) -> Figure | None:
    groups = groups_with(data, "load", transport=transport)
    if len({(group.conditions["irq"], group.conditions["cpu"]) for group in groups}) < 2:
        return None
    loads = _ordered_loads(groups)
    series = _series("IRQ {irq}, responder {cpu}", PLACEMENTS, loads)
    title = f"Fig. 4.{number}. {NAMES[name].capitalize()} round trip, {NAMES[transport]}"
    return _by_period(title, groups, name, loads, series, _SHADES)


def _series(
    label: str, placements: Sequence[dict[str, Any]], loads: Sequence[str]
) -> dict[str, list[dict[str, Any]]]:
    return {label.format(**at): [{**at, "load": load} for load in loads] for at in placements}


def _gpio(lead: str, name: str, driver: str, wait: str, data: Data) -> Figure | None:
    groups = groups_with(data, "load", transport="gpio", driver=driver, wait=wait)
    if not groups:
        return None
    loads = _ordered_loads(groups)
    series = _series("responder {cpu}", [{"cpu": cpu} for cpu in CPUS], loads)
    title = f"{lead}. {NAMES[name].capitalize()} round trip, GPIO by {wait}, {driver} driver"
    return _by_period(title, groups, name, loads, series, _SHADES[:2])


def _pcie(number: int, name: str, wait: str, data: Data) -> Figure | None:
    """In the layout of the thesis's last XDMA revision, on whichever card the bench has."""
    groups = of_one_driver(groups_with(data, "load", transport="pcie", wait=wait))
    if not groups:
        return None
    loads, driver = _ordered_loads(groups), groups[0].conditions["driver"]
    series = _series("IRQ {irq}, probe {cpu}", PLACEMENTS, loads)
    title = f"As Fig. 4.{number}. {NAMES[name].capitalize()} round trip, PCIe ({driver}) by {wait}"
    return _by_period(title, groups, name, loads, series, _SHADES)


def _sockets_and_pipes(number: int, transport: str, data: Data) -> Figure | None:
    groups = groups_with(data, "load", transport=transport, **BEST)
    if not {"h1", "h3"} & set(_ordered_loads(groups)):
        return None
    loads = {"sockets": ("h1", "h3"), "pipes": ("h2", "h4")}
    series = {ipc: [{"load": load} for load in pair] for ipc, pair in loads.items()}
    title = f"Fig. 4.{number}. Highest round trip by kind of IPC, {NAMES[transport]}, both isolated"
    return _by_period(title, groups, "max", ["h1, h2", "h3, h4"], series)


def _sweep(number: int, transport: str, data: Data, **wait: str) -> Figure | None:
    swept = groups_with(data, "stressor", transport=transport, **wait)
    groups = of_one_driver([group for group in swept if time_us(group, "max")])
    if not groups:
        return None
    lead = "As " if transport == "pcie" else ""
    what = " by ".join([NAMES[transport], *wait.values()])
    title = f"{lead}Fig. 4.{number}. {what} against {counted(len(groups), 'stressor')}"
    figure, axes = drawing.panels(title, groups, 1, 2, 2.6, sharex=True, sharey=True)
    times = np.array([(time_us(g, "mean"), stalled_max_us(g)) for g in groups], float).T
    low, high = np.nanmin(times), np.nanmax(times)
    plots.time_scale(axes[0], "x", low, high)
    spaced = np.geomspace if axes[0].get_xscale() == "log" else np.linspace
    edges = list(spaced(low * 0.99, high * 1.01, 41))
    for ax, name, values in zip(axes, ("mean", "max"), times, strict=True):
        ax.hist(values, edges, color=plots.nth_colour(0), linewidth=0)
        drawing.linear_deadlines(ax, "x", groups)
        what = "highest round trip or gap" if name == "max" else "mean round trip"
        ax.set(xlabel=f"{what} ({drawing.MICROSECONDS})", ylabel="stressors")
        ax.locator_params(axis="y", integer=True)
    return figure


def _worst_stressors(data: Data) -> Figure | None:
    groups = [group for group in worst_first(data, transport="udp") if time_us(group, "max")][:20]
    if not groups:
        return None
    title = f"Fig. A.5. The {len(groups)} worst stressors for UDP"
    figure, (ax,) = drawing.panels(title, groups, 1, 1, 0.7 + 0.2 * len(groups))
    names = [plots.literal(str(group.conditions["stressor"])) for group in groups]
    ax.barh(names, [time_us(group, "max") or 0 for group in groups], color=plots.nth_colour(0))
    gaps = np.array([gap_us(group) for group in groups], float)
    ax.plot(gaps, names, color="0.15", label="longest gap", **deadlines.GAP_LOOK)
    drawing.linear_deadlines(ax, "x", groups)
    plots.missing_by_row(ax, [group.timeliness for group in groups])
    drawing.legend_below(figure)
    ax.invert_yaxis()
    ax.grid(axis="y", visible=False)
    plots.plain_ticks(ax.xaxis)
    ax.set_xlabel(f"highest round trip ({drawing.MICROSECONDS})")
    return figure


FIGURES: dict[str, Callable[[Data], Figure | None]] = {
    "figure-4.1": partial(_wakeups, 1, "on"),
    "figure-4.2": partial(_wakeups, 2, "off"),
    "figure-4.3": _migration,
    "figure-4.4": partial(_gpio, "Fig. 4.4", "max", UNMODIFIED, INTERRUPT),
    "figure-4.5": partial(_gpio, "Fig. 4.5", "max", UNMODIFIED, POLLING),
    "figure-4.6": partial(_gpio, "Fig. 4.6", "max", NO_THREAD, INTERRUPT),
    "figure-4.7": partial(_gpio, "Fig. 4.7", "max", NO_THREAD, POLLING),
    "figure-4.5-mean": partial(_gpio, "As Fig. 4.5", "mean", UNMODIFIED, POLLING),
    "figure-4.7-mean": partial(_gpio, "As Fig. 4.7", "mean", NO_THREAD, POLLING),
    "figure-4.9": partial(_sweep, 9, "gpio", wait=INTERRUPT),
    "figure-4.10": partial(_sweep, 10, "gpio", wait=POLLING),
    "figure-4.11": partial(_placements, 11, "udp", "max"),
    "figure-4.12": partial(_placements, 12, "udp", "mean"),
    "figure-4.13": partial(_sockets_and_pipes, 13, "udp"),
    "figure-4.14": partial(_sweep, 14, "udp"),
    "figure-4.15": partial(_placements, 15, "tcp", "max"),
    "figure-4.16": partial(_placements, 16, "tcp", "mean"),
    "figure-4.17": partial(_sockets_and_pipes, 17, "tcp"),
    "figure-4.18": partial(_sweep, 18, "tcp"),
    **softirqs.FIGURES,
    "figure-4.31": partial(_pcie, 31, "max", INTERRUPT),
    "figure-4.31-mean": partial(_pcie, 31, "mean", INTERRUPT),
    "figure-4.33": partial(_pcie, 33, "max", POLLING),
    "figure-4.33-mean": partial(_pcie, 33, "mean", POLLING),
    "figure-4.34": partial(_sweep, 34, "pcie", wait=INTERRUPT),
    "figure-4.35": partial(_sweep, 35, "pcie", wait=POLLING),
    "figure-A.1": partial(_gpio, "Fig. A.1", "mean", UNMODIFIED, INTERRUPT),
    "figure-A.2": partial(_gpio, "Fig. A.2", "mean", NO_THREAD, INTERRUPT),
    "figure-A.5": _worst_stressors,
}
