"""Latency plots, each drawn on an ``Axes`` that the caller owns. Time axes are in microseconds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from jitterlab.analysis.distribution import Distribution
from jitterlab.analysis.parts import ALL_PARTS
from jitterlab.analysis.summary import FIGURES
from jitterlab.analysis.timeline import timeline
from jitterlab.report.formats import printable
from jitterlab.report.wording import METRIC_NAMES
from jitterlab.store.run import Run

_PALETTE = sns.color_palette("colorblind")
_MISS = "#b3261e"
_BINS = 70
_TAIL_POINTS = 400
_STRETCHES = 400
_DOTTED = 60  # The highest strokes end in a dot, and so do those without length.
_LONGEST_LABEL = 60
_LOG_FROM_RATIO = 8
_MARKERS = {
    "p50_us": ("p50", "o"),
    "p99_us": ("p99", "s"),
    "p999_us": ("p99.9", "D"),
    "max_us": ("max", "X"),
}
_PART_COLOURS = dict(zip(ALL_PARTS, (7, 0, 2, 1, 4, 9), strict=True))  # The client's are blue.

Series = Sequence[tuple[str, Distribution]]  # Each label has been through ``literal``.


def draw_histogram(ax: Axes, series: Series, metrics: Sequence[str]) -> None:
    """Counts on a logarithmic scale, so that a single slow sample shows."""
    series = _with_bins(ax, series)
    if not series:
        return
    low, high = _range(series)
    step = max(found.bin_ns for _, found in series)
    knee = 1000 if low <= 0 else 1  # Evenly spaced on the axis that _time_scale chooses.
    first, last = np.arcsinh([low / knee, (high + step) / knee])
    spaced = np.sinh(np.linspace(first, last, _BINS)) * knee
    edges = np.unique(low + np.round((spaced - low) / step) * step)
    for place, (label, found) in enumerate(series):
        counts, _ = np.histogram(found.values, edges, weights=found.counts)
        look = {"color": _colour(place), "label": label, "fill": len(series) == 1}
        ax.stairs(counts, edges / 1000, baseline=0, **look)
        _mark_overflows(ax, found, found.overflows or 0, place)
    ax.set(yscale="log", ylabel="samples")
    ax.set_ylim(bottom=0.5, top=max(10, ax.get_ylim()[1]))
    _plain_ticks(ax.yaxis)
    _finish(ax, series, metrics)


def draw_tail(ax: Axes, series: Series, metrics: Sequence[str]) -> None:
    """The share of samples that took at least a given time, down to the slowest one."""
    series = _with_bins(ax, series)
    if not series:
        return
    for place, (label, found) in enumerate(series):
        total = found.count or 1
        at_least = total - np.cumsum(found.counts) + found.counts
        wanted = np.r_[np.geomspace(1, total, _TAIL_POINTS), np.linspace(1, total, _TAIL_POINTS)]
        kept = np.unique(np.searchsorted(-at_least, -wanted).clip(max=len(at_least) - 1))
        look: dict[str, Any] = {"color": _colour(place), "marker": "o", "markevery": [-1], "ms": 3}
        ax.step(found.values[kept] / 1000, at_least[kept] / total, label=label, **look)
        _mark_overflows(ax, found, 1 / total, place)
    ax.set(yscale="log", ylabel="share at least this slow")
    ax.set_ylim(bottom=min(0.08, ax.get_ylim()[0]), top=1.5)
    _plain_ticks(ax.yaxis)
    _finish(ax, series, metrics)


def draw_time(ax: Axes, runs: Sequence[Run], metric: str) -> None:
    """The runs end to end. Each stroke spans a stretch's least and greatest value."""
    runs = [run for run in runs if run.form == "samples" and metric in run.metrics]
    lines = [timeline(run, metric, max(1, _STRETCHES // len(runs))) for run in runs]
    lines = [line for line in lines if len(line.at)]
    if not lines:
        _say(ax, "no samples in time order")
        return
    starts = np.cumsum([0, *(line.at[-1] + line.at[0] for line in lines)])
    unit, name = (1, "sample")
    if all(line.timed for line in lines):
        units = [(3600, "hours"), (60, "minutes")]
        unit, name = next((u for u in units if starts[-1] >= 3 * u[0]), (1, "seconds"))
    at = (
        np.concatenate([start + line.at for start, line in zip(starts, lines, strict=False)]) / unit
    )
    low = np.concatenate([line.low_ns for line in lines]) / 1000
    high = np.concatenate([line.high_ns for line in lines]) / 1000
    absent = at[np.concatenate([line.absent for line in lines]) > 0]
    strokes = np.column_stack([low, high, np.full(len(at), np.nan)]).ravel()
    ax.plot(at.repeat(3), strokes, color=_colour(0), linewidth=0.9, solid_capstyle="round")
    dotted = np.union1d(np.argsort(-high)[:_DOTTED], np.flatnonzero(low == high))
    ax.plot(at[dotted], high[dotted], ".", color=_colour(0), markersize=3.5)
    for start in starts[1:-1] if len(lines) <= 20 else ():
        ax.axvline(start / unit, color="0.4", linewidth=0.6, linestyle=":")
    if len(absent):
        top = ax.get_xaxis_transform()
        ax.plot(absent, np.full(len(absent), 1.03), "|", color=_MISS, transform=top, clip_on=False)
        ax.set_title("lost or skipped", loc="right", color=_MISS, fontsize="small", pad=11)
    if not np.isnan(low).all():
        _time_scale(ax, "y", np.nanmin(low), np.nanmax(high))
    repeats = f", {len(lines)} runs end to end" if len(lines) > 1 else ""
    ax.set(xlabel=name + repeats, ylabel=_axis_label(metric), xlim=(0, starts[-1] / unit))


def draw_overview(ax: Axes, rows: Sequence[Mapping[str, Any]]) -> None:
    """A line from the least to the greatest value of each row of ``cell_row``."""
    figures = {key: np.array([row[key] for row in rows], float) for key in FIGURES}
    everything = np.concatenate(list(figures.values()))
    if np.isnan(everything).all():
        _say(ax, "no figures")
        return
    places = np.arange(len(rows))
    ax.hlines(places, figures["min_us"], figures["max_us"], color="0.6", linewidth=1.2)
    for place, (key, (label, marker)) in enumerate(_MARKERS.items()):
        ax.plot(figures[key], places, marker, color=_colour(place), label=label, markersize=5)
    ax.set_yticks(places, [literal(row["cell"], row["marks"]) for row in rows])
    ax.set_ylim(len(rows) - 0.4, -0.6)
    ax.grid(axis="y", visible=False)
    _time_scale(ax, "x", np.nanmin(everything), np.nanmax(everything))
    ax.set_xlabel(_axis_label(*dict.fromkeys(row["metric"] for row in rows)))
    ax.legend(ncols=len(_MARKERS), loc="lower right", bbox_to_anchor=(1, 1), frameon=False)


def draw_parts(ax: Axes, rows: Sequence[Mapping[str, Any]]) -> None:
    """A bar for each row of ``part_rows``, with its parts in the order of time."""
    places, left = np.arange(len(rows)), np.zeros(len(rows))
    for name in ALL_PARTS:
        widths = np.array([row[f"{name}_us"] for row in rows], float)
        if not np.isnan(widths).all():
            look = {"color": _colour(_PART_COLOURS[name]), "linewidth": 0}
            ax.barh(places, np.nan_to_num(widths), 0.7, left=left, label=METRIC_NAMES[name], **look)
            left = left + np.nan_to_num(widths)
    ax.set_yticks(places, [literal(row["cell"], row["marks"]) for row in rows])
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlim=(0, 1.03 * max(*left, 1e-3)))
    ax.set_xlabel(_axis_label("response"))
    ax.grid(axis="y", visible=False)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=(1, 2, 5, 10)))
    _plain_ticks(ax.xaxis)


def _with_bins(ax: Axes, series: Series) -> Series:
    drawable = [(label, found) for label, found in series if len(found.values)]
    if not drawable:
        _say(ax, "no samples")
    return drawable


def _range(series: Series) -> tuple[int, int]:
    low = min(int(found.values[0]) for _, found in series)
    return low, max(int(found.values[-1]) for _, found in series)


def _mark_overflows(ax: Axes, found: Distribution, height: float, place: int) -> None:
    """Samples beyond a histogram's last bin have no value but the greatest."""
    if found.overflows and found.max_ns is not None:
        ax.plot(found.max_ns / 1000, height, "<", color=_colour(place))
        note = "\N{BLACK LEFT-POINTING TRIANGLE} overflows, up to the maximum"
        ax.set_title(note, loc="right", fontsize="small")


def _finish(ax: Axes, series: Series, metrics: Sequence[str]) -> None:
    low, high = _range(series)
    _time_scale(ax, "x", low / 1000, max(high, *(d.max_ns or 0 for _, d in series)) / 1000)
    ax.set_xlabel(_axis_label(*metrics))
    if len(series) > 1:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")


def _time_scale(ax: Axes, which: str, low: float, high: float) -> None:
    axis, set_scale = (ax.xaxis, ax.set_xscale) if which == "x" else (ax.yaxis, ax.set_yscale)
    set_limits = ax.set_xlim if which == "x" else ax.set_ylim
    if low > 0 and high >= _LOG_FROM_RATIO * low:
        set_scale("log")
        subs = (1, 2, 5) if high < 20 * low else (1, 3) if high < 100 * low else (1,)
        axis.set_major_locator(ticker.LogLocator(subs=subs))
    elif low <= 0 and high - low > 100:
        set_scale("symlog", linthresh=1)
        set_limits(1.5 * low - 0.3, 1.5 * max(high, 0) + 0.3)
        axis.get_major_locator().set_params(numticks=5)  # type: ignore[call-arg]
    else:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=(1, 2, 5, 10)))
    if low >= 0 and min(ax.get_xlim() if which == "x" else ax.get_ylim()) < 0:
        set_limits(0, None, auto=None)  # Panels that share the axis may still widen it.
    _plain_ticks(axis)


def _plain_ticks(axis: Axis) -> None:
    def label(value: float, _place: int) -> str:
        short = np.format_float_scientific(value, 6, trim="-", exp_digits=1).replace("+", "")
        if "." not in short and value and not 1e-3 <= abs(value) < 1e6:
            return short
        return f"{value:,.10g}"

    axis.set_major_formatter(ticker.FuncFormatter(label))
    axis.set_minor_locator(ticker.NullLocator())  # Laying them out is half the time of a plot.


def _axis_label(*metrics: str) -> str:
    return (
        literal(" or ".join(METRIC_NAMES.get(name, name) for name in metrics))
        + " (\N{MICRO SIGN}s)"
    )


def literal(label: str, marks: Sequence[str] = ()) -> str:
    """Keep matplotlib from reading ``$`` as mathematics, or a leading ``_`` as "hide this"."""
    if len(label) > _LONGEST_LABEL:
        half = _LONGEST_LABEL // 2
        label = f"{label[:half]}\N{HORIZONTAL ELLIPSIS}{label[-half:]}"
    label = printable(label + (f" ({', '.join(marks)})" if marks else "")).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label


def _colour(place: int) -> Any:
    return _PALETTE[place % len(_PALETTE)]


def _say(ax: Axes, text: str) -> None:
    ax.text(0.5, 0.5, text, ha="center", va="center", color="0.4", transform=ax.transAxes)
    ax.set_axis_off()
