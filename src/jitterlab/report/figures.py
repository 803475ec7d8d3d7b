"""The report's figures, as images that can be embedded in a page."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from jitterlab.analysis.cells import MeasuredCell, group, unique
from jitterlab.analysis.requirement import requirement_of
from jitterlab.analysis.summary import cell_timeliness, pool_cell, shown_marks, shown_runs
from jitterlab.analysis.timeliness import Timeliness
from jitterlab.report import plots, timeline
from jitterlab.report.wording import SELECTION_NAMES
from jitterlab.spikes.spike import Spike

_WIDTH_INCHES = 10
_STYLE: Any = {
    # The look of seaborn's "whitegrid". Importing seaborn costs as much as a small report.
    **dict.fromkeys(("axes.labelcolor", "text.color", "xtick.color", "ytick.color"), "0.15"),
    "axes.axisbelow": True,
    "axes.edgecolor": "0.8",
    "axes.facecolor": "white",
    "axes.grid": True,
    "figure.facecolor": "white",
    "lines.solid_capstyle": "round",
    "patch.edgecolor": "white",
    "patch.force_edgecolor": True,
    "xtick.bottom": False,
    "ytick.left": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "grid.color": "0.9",
    "svg.fonttype": "none",  # The browser draws the text, in any script.
    "svg.hashsalt": "jitterlab",  # The same runs give the same bytes.
}
_CLIP_PATH = re.compile(rb'<clipPath id="(\w+)">(.*?)</clipPath>', re.DOTALL)


def overview_image(rows: Sequence[Mapping[str, Any]], timeliness: Sequence[Timeliness]) -> str:
    with styled():
        figure = Figure((_WIDTH_INCHES, 1.15 + 0.22 * len(rows)), layout="constrained")
        plots.draw_overview(figure.subplots(), rows, timeliness)
        return data_url(figure)


def overlay_image(cells: Sequence[MeasuredCell], options: Mapping[str, Any]) -> str:
    """The tails of several conditions, of the very metric that their verdicts judge."""
    metrics = [cell.first.deadline_metric for cell in cells]
    series = [
        plots.Curve(
            plots.literal(cell.label, shown_marks(cell)),
            pool_cell(cell, metric),
            cell_timeliness(cell, options),
        )
        for cell, metric in zip(cells, metrics, strict=True)
    ]
    with styled():
        figure = Figure((_WIDTH_INCHES, 2.9), layout="constrained")
        plots.draw_tail(figure.subplots(), series, unique(metrics))
        return data_url(figure)


def parts_image(rows: Sequence[Mapping[str, Any]], timeliness: Sequence[Timeliness]) -> str:
    """A panel for each selection of slots, each on its own scale. ``timeliness`` is by cell."""
    panels = group(rows, lambda row: row["of"])
    with styled():
        figure = Figure(
            (_WIDTH_INCHES, 1.35 + 0.25 * len(rows) / len(panels)), layout="constrained"
        )
        axes = figure.subplots(1, len(panels), sharey=True)
        for ax, (selection, own) in zip(axes, panels.items(), strict=True):
            plots.draw_parts(ax, own, timeliness)
            ax.set_title(SELECTION_NAMES[selection], loc="left", fontsize="medium")
        plots.missing_by_row(axes[-1], timeliness)
        place: Any = "outside upper center"
        figure.legend(*axes[0].get_legend_handles_labels(), loc=place, ncols=6, frameon=False)
        return data_url(figure)


def cell_image(cell: MeasuredCell, metric: str, timeliness: Timeliness) -> str:
    """The histogram, the tail and, where there are samples, the time plot of a cell."""
    runs = shown_runs(cell)
    series = [plots.Curve("", pool_cell(cell, metric), timeliness)]
    with styled():
        figure = Figure((_WIDTH_INCHES, 2.3))
        margins = {"left": 0.088, "right": 0.985, "top": 0.87, "bottom": 0.19, "wspace": 0.34}
        widths = (1, 1, 1.3) if runs[0].form == "samples" else (1, 1)
        axes = figure.subplots(1, len(widths), width_ratios=widths, gridspec_kw=margins)
        plots.draw_histogram(axes[0], series, [metric])
        plots.draw_tail(axes[1], series, [metric])
        for ax in axes[2:]:
            plots.draw_time(ax, runs, metric, timeliness)
        for ax in axes[:-1]:  # The last panel's note on missing slots is for all of them.
            ax.set_title("", loc="right")
        return data_url(figure)


def spike_image(spike: Spike, options: Mapping[str, Any]) -> str:
    lanes = timeline.lanes_of(spike)
    need = requirement_of(spike.run, options)
    height = 0.65 + 0.4 * max(len(lanes), 3)
    with styled():
        figure = Figure((_WIDTH_INCHES, height))
        margins = {"left": 0.13, "right": 0.81, "top": 1 - 0.1 / height, "bottom": 0.45 / height}
        ax = figure.subplots(gridspec_kw=margins)
        timeline.draw_timeline(ax, spike, lanes, need.deadline_ns if need else None)
        return data_url(figure)


@contextlib.contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def svg(figure: Figure) -> bytes:
    """Matplotlib names a clip path after its unrounded bounds, whose last bits depend on the
    processor. Named after the bounds as written, it is the same everywhere."""
    saved = io.BytesIO()
    figure.savefig(saved, format="svg", metadata={"Date": None, "Creator": None})
    image = saved.getvalue()
    for name, bounds in _CLIP_PATH.findall(image):
        image = image.replace(name, f"p{hashlib.sha256(bounds).hexdigest()[:10]}".encode())
    return image


def data_url(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg(figure)).decode()
