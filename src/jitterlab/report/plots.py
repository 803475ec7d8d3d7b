"""Latency plots, each drawn on an ``Axes`` that the caller owns. Time axes are in microseconds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colors, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from jitterlab.analysis.cells import unique
from jitterlab.analysis.distribution import Distribution
from jitterlab.analysis.parts import ALL_PARTS
from jitterlab.analysis.summary import FIGURES
from jitterlab.analysis.timeline import timeline
from jitterlab.analysis.timeliness import Timeliness, together
from jitterlab.report import deadlines
from jitterlab.report.formats import printable, shortened
from jitterlab.report.wording import METRIC_NAMES
from jitterlab.store.run import Run

# Seaborn's "colorblind", without the second that its import takes.
_COLOURS = "#0173b2 #de8f05 #029e73 #d55e00 #cc78bc #ca9161 #fbafe4 #949494 #ece133 #56b4e9"
_PALETTE = [colors.to_rgb(colour) for colour in _COLOURS.split()]
_BINS = 70
_TAIL_POINTS = 400
_STRETCHES = 400
_DOTTED = 60  # The highest strokes end in a dot, and so do those without length.
_LONGEST_LABEL = 60
_LOG_FROM_RATIO = 8
_DEADLINE_ROOM = 0.6  # Above the first row of a chart, in rows.
_MARKERS = {
    "p50_us": ("p50", "o"),
    "p99_us": ("p99", "s"),
    "p999_us": ("p99.9", "D"),
    "max_us": ("max", "X"),
}
_PART_COLOURS = dict(zip(ALL_PARTS, (7, 0, 2, 1, 4, 9), strict=True))  # The client's are blue.


@dataclass(frozen=True)
class Curve:
    label: str  # It has been through ``literal``.
    found: Distribution
    timeliness: Timeliness
    colour: Any = None  # By default, that of its place in the plot.


Series = Sequence[Curve]


def draw_histogram(ax: Axes, series: Series, metrics: Sequence[str]) -> None:
    """Counts on a logarithmic scale, so that a single slow sample shows."""
    if not _has_bins(ax, series):
        return
    low, high = _range(series)
    step = max(curve.found.bin_ns for curve in series)
    knee = 1000 if low <= 0 else 1  # Evenly spaced on the axis that time_scale chooses.
    first, last = np.arcsinh([low / knee, (high + step) / knee])
    spaced = np.sinh(np.linspace(first, last, _BINS)) * knee
    edges = np.unique(low + np.round((spaced - low) / step) * step)
    for place, curve in enumerate(series):
        found, colour = curve.found, curve.colour or nth_colour(place)
        counts, _ = np.histogram(found.values, edges, weights=found.counts)
        look = {"color": colour, "label": _legend_label(curve), "fill": len(series) == 1}
        ax.stairs(counts, edges / 1000, baseline=0, **look)
        _mark_overflows(ax, found, found.overflows or 0, colour)
    ax.set(yscale="log", ylabel="samples")
    ax.set_ylim(bottom=0.5, top=max(10, ax.get_ylim()[1]))
    plain_ticks(ax.yaxis)
    _finish(ax, series, metrics)


def draw_tail(ax: Axes, series: Series, metrics: Sequence[str]) -> None:
    """The share of samples that took at least a given time, down to the slowest one."""
    if not _has_bins(ax, series):
        return
    for place, curve in enumerate(series):
        found, colour, label = curve.found, curve.colour or nth_colour(place), _legend_label(curve)
        if not len(found.values):
            ax.plot([], [], color=colour, label=label)
            continue
        total = found.count or 1
        at_least = total - np.cumsum(found.counts) + found.counts
        wanted = np.r_[np.geomspace(1, total, _TAIL_POINTS), np.linspace(1, total, _TAIL_POINTS)]
        kept = np.unique(np.searchsorted(-at_least, -wanted).clip(max=len(at_least) - 1))
        look: dict[str, Any] = {"color": colour, "marker": "o", "markevery": [-1], "ms": 3}
        ax.step(found.values[kept] / 1000, at_least[kept] / total, label=label, **look)
        _mark_overflows(ax, found, 1 / total, colour)
        if share := curve.timeliness.missing_share:
            _level(ax, share, "missing", colour, side=0)
    ax.set(yscale="log", ylabel="share at least this slow")
    ax.set_ylim(bottom=min(0.08, ax.get_ylim()[0]), top=1.5)
    plain_ticks(ax.yaxis)
    _finish(ax, series, metrics)


def draw_time(ax: Axes, runs: Sequence[Run], metric: str, timeliness: Timeliness) -> None:
    """The runs end to end. Each stroke spans a stretch's least and greatest value."""
    runs = [run for run in runs if run.form == "samples" and metric in run.metrics]
    lines = [timeline(run, metric, max(1, _STRETCHES // len(runs))) for run in runs]
    lines = [line for line in lines if len(line.at)]
    if not lines:
        say(ax, "no samples in time order")
        note_missing(ax, timeliness)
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
    ax.plot(at.repeat(3), strokes, color=nth_colour(0), linewidth=0.9, solid_capstyle="round")
    dotted = np.union1d(np.argsort(-high)[:_DOTTED], np.flatnonzero(low == high))
    ax.plot(at[dotted], high[dotted], ".", color=nth_colour(0), markersize=3.5)
    for start in starts[1:-1] if len(lines) <= 20 else ():
        ax.axvline(start / unit, color="0.4", linewidth=0.6, linestyle=":")
    if len(absent):
        top = ax.get_xaxis_transform()
        ticks = np.full(len(absent), 1.03)
        ax.plot(absent, ticks, "|", color=deadlines.RED, transform=top, clip_on=False)
    note_missing(ax, timeliness, pad=13)
    if gap := deadlines.gap_us(timeliness, metric):
        _level(ax, gap, "longest gap", "0.15", side=1)
    drawn = np.r_[low, high, gap or np.nan]
    if not np.isnan(drawn).all():
        _scale_with_deadlines(ax, "y", np.nanmin(drawn), np.nanmax(drawn), [timeliness], metric)
    repeats = f", {len(lines)} runs end to end" if len(lines) > 1 else ""
    ax.set(xlabel=name + repeats, ylabel=_axis_label(metric), xlim=(0, starts[-1] / unit))


def draw_overview(
    ax: Axes, rows: Sequence[Mapping[str, Any]], timeliness: Sequence[Timeliness]
) -> None:
    """A line from the least to the greatest value of each row of ``cell_row``."""
    keys = (*FIGURES, "longest_gap_us")
    figures = {key: np.array([row[key] for row in rows], float) for key in keys}
    metrics = unique(row["metric"] for row in rows)
    if metrics == ["period"]:  # A long period is the stall itself, and a gap is on another scale.
        del figures["longest_gap_us"]
    everything = np.concatenate(list(figures.values()))
    if np.isnan(everything).all():
        say(ax, "no figures")
        return
    places = np.arange(len(rows))
    ax.hlines(places, figures["min_us"], figures["max_us"], color="0.6", linewidth=1.2)
    for place, (key, (label, marker)) in enumerate(_MARKERS.items()):
        ax.plot(figures[key], places, marker, color=nth_colour(place), label=label, markersize=5)
    if (gaps := figures.get("longest_gap_us")) is not None:
        ax.hlines(places, figures["max_us"], gaps, color="0.6", linewidth=0.8, linestyle=":")
        behind = {**deadlines.GAP_LOOK, "markersize": 10, "zorder": 1.9}
        ax.plot(gaps, places, color="0.15", label="longest gap", **behind)
    ax.set_yticks(places, [literal(row["cell"], row["marks"]) for row in rows])
    ax.set_ylim(len(rows) - 0.4, -0.6 - _DEADLINE_ROOM)
    ax.grid(axis="y", visible=False)
    low, high = np.nanmin(everything), np.nanmax(everything)
    _scale_with_deadlines(ax, "x", low, high, timeliness, metrics[0], rows=True)
    missing_by_row(ax, timeliness)
    ax.set_xlabel(_axis_label(*metrics))
    ax.legend(ncols=len(_MARKERS) + 1, loc="lower right", bbox_to_anchor=(1, 1), frameon=False)


def draw_parts(
    ax: Axes, rows: Sequence[Mapping[str, Any]], timeliness: Sequence[Timeliness]
) -> None:
    """A bar for each row of ``part_rows``, with its parts in the order of time."""
    places, left = np.arange(len(rows)), np.zeros(len(rows))
    for name in ALL_PARTS:
        widths = np.array([row[f"{name}_us"] for row in rows], float)
        if not np.isnan(widths).all():
            look = {"color": nth_colour(_PART_COLOURS[name]), "linewidth": 0}
            ax.barh(places, np.nan_to_num(widths), 0.7, left=left, label=METRIC_NAMES[name], **look)
            left = left + np.nan_to_num(widths)
    ax.set_yticks(places, [literal(row["cell"], row["marks"]) for row in rows])
    limits = deadlines.places_us(timeliness, "response")
    reached = deadlines.within_reach(limits, max(left), deadlines.LINEAR_REACH)
    deadlines.draw(ax, "x", limits, reached, upright=True)
    ax.set_ylim(len(rows) - 0.4, -0.6 - _DEADLINE_ROOM)
    ax.set_xlim(0, 1.03 * max(*left, *reached, 1e-3))
    ax.set_xlabel(_axis_label("response"))
    ax.grid(axis="y", visible=False)
    ax.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=(1, 2, 5, 10)))
    plain_ticks(ax.xaxis)


def mark_linear(ax: Axes, which: str, timeliness: Sequence[Timeliness]) -> None:
    """Draw the deadlines on a linear axis of microseconds that has its data already."""
    places = deadlines.places_us(timeliness, "response")
    highest = ax.dataLim.x1 if which == "x" else ax.dataLim.y1
    reached = deadlines.within_reach(places, highest, deadlines.LINEAR_REACH)
    deadlines.draw(ax, which, places, reached)


def missing_by_row(ax: Axes, timeliness: Sequence[Timeliness]) -> None:
    """Say at the right of each row of a chart how many slots it lacks."""
    look: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "fontsize": "small"}
    for place, each in enumerate(timeliness):
        colour = deadlines.RED if each.missing else "0.4"
        ax.text(1.01, place, deadlines.missing_text(each), color=colour, va="center", **look)


def _scale_with_deadlines(
    ax: Axes,
    which: str,
    low_us: float,
    high_us: float,
    timeliness: Sequence[Timeliness],
    metric: str,
    rows: bool = False,
) -> None:
    """Draw the deadlines, and choose a scale that suits them and the data."""
    places = deadlines.places_us(timeliness, metric)
    reached = deadlines.within_reach(places, high_us)
    deadlines.draw(ax, which, places, reached, upright=rows)
    time_scale(ax, which, min([low_us, *reached]), max([high_us, *reached]))


def extent_us(series: Series, metric: str) -> tuple[float, float]:
    """From the fastest sample to the slowest, or to the longest gap that is marked."""
    low, high = _range(series)
    ends = [(curve.found.max_ns or 0) / 1000 for curve in series]
    ends += [deadlines.gap_us(curve.timeliness, metric) or 0 for curve in series]
    return low / 1000, max(high / 1000, *ends)


def _has_bins(ax: Axes, series: Series) -> bool:
    if any(len(curve.found.values) for curve in series):
        return True
    say(ax, "no samples")
    if series:
        note_missing(ax, together([curve.timeliness for curve in series]))
    return False


def _range(series: Series) -> tuple[int, int]:
    filled = [curve.found.values for curve in series if len(curve.found.values)]
    return min(int(values[0]) for values in filled), max(int(values[-1]) for values in filled)


def _legend_label(curve: Curve) -> str:
    return f"{curve.label}\n{deadlines.note(curve.timeliness)}"


def note_missing(ax: Axes, timeliness: Timeliness, pad: float | None = None) -> None:
    colour = deadlines.RED if timeliness.missing else "0.4"
    ax.set_title(deadlines.note(timeliness), loc="right", color=colour, fontsize="small", pad=pad)


def _level(ax: Axes, height: float, text: str, colour: Any, side: int) -> None:
    """A dotted line across the plot, named below its left end (0) or its right end (1)."""
    ax.axhline(height, color=colour, linestyle=":", linewidth=1.1)
    ax.annotate(
        text,
        (side, height),
        (-3 if side else 3, -2),
        xycoords=ax.get_yaxis_transform(),
        textcoords="offset points",
        ha="right" if side else "left",
        va="top",
        color=colour,
        fontsize="x-small",
    )


def _mark_overflows(ax: Axes, found: Distribution, height: float, colour: Any) -> None:
    """Samples beyond a histogram's last bin have no value but the greatest."""
    if found.overflows and found.max_ns is not None:
        ax.plot(found.max_ns / 1000, height, "<", color=colour)
        note = "\N{BLACK LEFT-POINTING TRIANGLE} overflows, up to the maximum"
        ax.text(0.98, 0.5, note, ha="right", transform=ax.transAxes, fontsize="x-small")


def _finish(ax: Axes, series: Series, metrics: Sequence[str]) -> None:
    gaps = [deadlines.gap_us(curve.timeliness, metrics[0]) for curve in series]
    for place, (curve, gap) in enumerate(zip(series, gaps, strict=True)):
        if gap:
            look = {"color": curve.colour or nth_colour(place), **deadlines.GAP_LOOK}
            ax.plot(gap, 0.9, transform=ax.get_xaxis_transform(), **look)
    timeliness = [curve.timeliness for curve in series]
    _scale_with_deadlines(ax, "x", *extent_us(series, metrics[0]), timeliness, metrics[0])
    key = f"; {deadlines.GAP_SIGN} longest gap" if any(gaps) else ""
    ax.set_xlabel(_axis_label(*metrics) + key)
    if len(series) > 1:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    else:
        note_missing(ax, timeliness[0])


def time_scale(ax: Axes, which: str, low: float, high: float) -> None:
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
    plain_ticks(axis)


def plain_ticks(axis: Axis) -> None:
    def label(value: float, _place: int) -> str:
        short = np.format_float_scientific(value, 6, trim="-", exp_digits=1).replace("+", "")
        if "." not in short and value and not 1e-3 <= abs(value) < 1e6:
            return short
        return f"{value:,.10g}"

    axis.set_major_formatter(ticker.FuncFormatter(label))
    axis.set_minor_locator(ticker.NullLocator())  # Laying them out is half the time of a plot.


def _axis_label(*metrics: str) -> str:
    names = " or ".join(METRIC_NAMES.get(name, name) for name in metrics)
    return literal(names) + " (\N{MICRO SIGN}s)"


def literal(label: str, marks: Sequence[str] = ()) -> str:
    """Keep matplotlib from reading ``$`` as mathematics, or a leading ``_`` as "hide this"."""
    label = shortened(label, _LONGEST_LABEL)
    label = printable(label + (f" ({', '.join(marks)})" if marks else "")).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label


def nth_colour(place: int) -> Any:
    return _PALETTE[place % len(_PALETTE)]


def say(ax: Axes, text: str) -> None:
    ax.text(0.5, 0.5, text, ha="center", va="center", color="0.4", transform=ax.transAxes)
    ax.set_axis_off()
