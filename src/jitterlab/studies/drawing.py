"""What the studies' figures share, over the report's plots."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from jitterlab.analysis.timeliness import together
from jitterlab.report import deadlines, figures, plots
from jitterlab.studies.measured import PUBLISHED, Group, caption

MICROSECONDS = "\N{MICRO SIGN}s"
_WIDTH_INCHES = 10
_TITLE_CHARACTERS = 115  # As many as fit on a line.
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """The report's look, whatever a notebook's backend or a matplotlibrc has set."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        with figures.styled():
            matplotlib.rcParams.update({"axes.titlesize": "medium", "axes.titlelocation": "left"})
            yield


def image(figure: Figure, kind: str) -> bytes:
    """The same figure always gives the same bytes."""
    saved = io.BytesIO()
    with styled():
        if kind == "svg":
            return figures.svg(figure)
        figure.savefig(saved, format=kind, dpi=110, metadata=_UNDATED.get(kind))
    return saved.getvalue()


@dataclass(frozen=True)
class Picture:
    """A figure that a notebook shows in the look that it was drawn in."""

    figure: Figure

    def _repr_png_(self) -> bytes:
        return image(self.figure, "png")


def panels(
    title: str, groups: Sequence[Group], rows: int, columns: int, height: float, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure whose title says where its measured data came from, and what that lacks."""
    origin = f"here: {caption(groups)}" if groups else "published figures only"
    gap, extra = ("\n", 0.2) if len(title + origin) > _TITLE_CHARACTERS else (" ", 0)
    title = f"{title}{gap}({origin})"
    if groups:
        title, extra = f"{title}\n{_lacking(groups)}", extra + 0.2
    figure = Figure((_WIDTH_INCHES, 0.7 + extra + rows * height), layout="constrained")
    figure.set_label("" if groups else PUBLISHED)
    figure.suptitle(title, x=0.01, ha="left", fontsize="large")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **shared).flat)


def shows_runs(figure: Figure) -> bool:
    """Whether a figure from ``panels`` has more than the published figures."""
    return figure.get_label() != PUBLISHED


def _lacking(groups: Sequence[Group]) -> str:
    each = [group.timeliness for group in groups]
    text, most = deadlines.note(together(each)), max(one.missing_share for one in each)
    if most and len(groups) > 1:
        return f"{text}; the worst cell lacks {deadlines.share_text(most)}"
    return text


def legend_below(figure: Figure, columns: int = 5) -> None:
    """One legend for all panels, each label once."""
    handles: dict[str, Any] = {}
    for ax in figure.axes:
        if legend := ax.get_legend():
            legend.remove()
        found, labels = ax.get_legend_handles_labels()
        handles |= {k: v for k, v in zip(labels, found, strict=True) if k not in handles}
    if handles:
        place: Any = "outside lower center"
        figure.legend(handles.values(), handles, loc=place, ncols=columns, frameon=False)


def histograms(
    ax: Axes, groups: Mapping[str, Group], colours: Mapping[str, Any], among: Sequence[Group]
) -> None:
    """Log-count histograms, in the bins of a figure that shows all of ``among``."""
    series = [binned_curve(group, name, among, colours[name]) for name, group in groups.items()]
    plots.draw_histogram(ax, series, list({group.metric for group in groups.values()}))
    if len(series) > 1 and (handles := ax.get_legend_handles_labels()[0]):
        labels = [f"{each.label}: {deadlines.note(each.timeliness)}" for each in series]
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, -0.22)}
        ax.legend(handles, labels, frameon=False, fontsize=7, borderaxespad=0, **place)
    elif series:
        ax.set_xlabel(f"{ax.get_xlabel()}, {series[0].label}")


def marked(name: str, *groups: Group, gap: str = " ") -> str:
    """Says which of a figure's cells are those whose tail the platform made."""
    return f"{name}{gap}(STALLS)" if any(group.stalled for group in groups) else name


def curve(group: Group, name: str = "", shade: Any = None) -> plots.Curve:
    return plots.Curve(plots.literal(name), group.pooled, group.timeliness, shade)


def binned_curve(group: Group, name: str, among: Sequence[Group], shade: Any = None) -> plots.Curve:
    """A curve that spans all of ``among``, with empty ends, so that each gets the same bins.

    In bins of its own, a narrow distribution would seem to hold fewer samples than a wide one.
    """
    own, filled = group.pooled, [g.pooled for g in among if len(g.pooled.values)]
    if len(own.values):
        low, high = min(each.values[0] for each in filled), max(each.values[-1] for each in filled)
        values, counts = np.r_[low, own.values, high], np.r_[0, own.counts, 0]
        own = replace(own, values=values, counts=counts, bin_ns=max(e.bin_ns for e in filled))
    return replace(curve(group, name, shade), found=own)


def bars(
    ax: Axes,
    ticks: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    colours: Any = None,
    gaps: Mapping[str, Sequence[float | None]] | None = None,
) -> None:
    """A cluster of bars at each tick. ``gaps`` has the longest gaps of the series of maxima."""
    heights = np.array(list(series.values()), float)
    gaps = {label: own for label, own in (gaps or {}).items() if any(own)}
    if np.isnan(heights).all() and not gaps:
        plots.say(ax, "no valid runs")
        return
    width = 0.8 / len(series)
    for place, label in enumerate(series):
        at = np.arange(len(ticks)) - 0.4 + (place + 0.5) * width
        look = {"color": colours[place] if colours else plots.nth_colour(place), "linewidth": 0}
        ax.bar(at, heights[place], width, label=plots.literal(label), **look)
        if label in gaps:
            mark = {**deadlines.GAP_LOOK, "markersize": 6, "color": "0.15", "gid": "gap"}
            ax.plot(at, np.array(gaps[label], float), label="longest gap", **mark)
    ax.set_xticks(range(len(ticks)), ["\n".join(map(plots.literal, t.split("\n"))) for t in ticks])
    ax.set_xlim(-0.6, len(ticks) - 0.4)
    ax.grid(axis="x", visible=False)


def bar_scale(axes: Sequence[Axes], *limits: Mapping[float, str]) -> None:
    """Make panels that share their y axis logarithmic, if their bars and deadlines call for it.

    ``limits`` has the deadlines of each panel.
    """
    drawn = [bar.get_height() for ax in axes for bar in ax.patches if isinstance(bar, Rectangle)]
    marks = (line for ax in axes for line in ax.lines if line.get_gid() == "gap")
    drawn += [gap for line in marks for gap in np.asarray(line.get_ydata())]
    if heights := [height for height in drawn if height > 0]:
        highest = max(heights)
        for ax, own in zip(axes, limits, strict=False):
            if ax.axison:
                reached = deadlines.within_reach(own, highest, deadlines.BAR_REACH)
                deadlines.draw(ax, "y", own, reached)
                heights += reached
                if reached:  # Room for the deadline's name, which would seem to cut a bar.
                    left, right = ax.get_xlim()
                    ax.set_xlim(left - (right - left) / 8, right)
        plots.time_scale(axes[0], "y", min(heights), max(heights))
        if axes[0].get_yscale() == "log":
            axes[0].set_ylim(min(heights) / 3, max(heights) * 1.5)


def deadlines_of(groups: Sequence[Group], metric: str = "response") -> dict[float, str]:
    return deadlines.places_us((group.timeliness for group in groups), metric)


def linear_deadlines(ax: Axes, which: str, groups: Sequence[Group]) -> None:
    plots.mark_linear(ax, which, [group.timeliness for group in groups])


def one_count_scale(axes: Sequence[Axes], groups: Sequence[Group]) -> None:
    """For histograms that share their y axis."""
    axes[0].set_ylim(0.5, 2 * max(10, *(group.pooled.count or 0 for group in groups)))


def one_time_scale(axes: Sequence[Axes], groups: Sequence[Group]) -> None:
    """Scale panels that share their x axis for all of them, not for the last one drawn."""
    if any(len(group.pooled.values) for group in groups):
        metric = groups[0].metric
        low, high = plots.extent_us([curve(group) for group in groups], metric)
        ends = [low, high, *deadlines.within_reach(deadlines_of(groups, metric), high)]
        plots.time_scale(axes[0], "x", min(ends), max(ends))
