"""How a latency plot shows the deadline, the missing slots and the longest gap."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from jitterlab.analysis.timeliness import Timeliness
from jitterlab.common.units import SECOND_NS

RED = "#b3261e"
GAP_LOOK: dict[str, Any] = {"marker": "*", "markersize": 8, "linestyle": "none"}
GAP_SIGN = "\N{BLACK STAR}"
LOG_REACH, BAR_REACH, LINEAR_REACH = 1000, 30, 4
"""An axis grows to a deadline of at most so many times its data. Further off, the data is a dot."""


def rough(nanoseconds: float) -> str:
    """A time to three digits, as ``23.4 ms``."""
    units = ((SECOND_NS, "s"), (10**6, "ms"), (10**3, "\N{MICRO SIGN}s"))
    size, unit = next((u for u in units if nanoseconds >= 0.9995 * u[0]), (1, "ns"))
    value = nanoseconds / size
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def missing_text(found: Timeliness) -> str:
    if found.missing is None:
        return "missing slots unknown"
    text = f"{found.missing:,} of {found.slots:,} slots missing"
    return f"{text} ({share_text(found.missing_share)})" if found.missing else text


def share_text(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else f"{share * 100:.1g}%" if share >= 1e-6 else "~0%"


def note(found: Timeliness) -> str:
    """What must be read with a plot of these runs' samples."""
    gap = "unknown" if found.longest_gap_ns is None else rough(found.longest_gap_ns)
    text = f"{missing_text(found)}, longest gap {gap}"
    return text if found.deadlines_ns else f"{text}, no deadline recorded"


def places_us(found: Iterable[Timeliness], metric: str) -> dict[float, str]:
    """Where the deadlines lie on an axis of this metric, each with its label."""
    places = {}
    for each in found:
        for deadline_ns in each.deadlines_ns:
            if metric == "period" and each.period_ns:
                places[(each.period_ns + deadline_ns) / 1000] = "period + deadline"
            else:
                places[deadline_ns / 1000] = f"deadline {rough(deadline_ns)}"
    return places


def gap_us(found: Timeliness, metric: str) -> float | None:
    """The longest gap, if a plot needs a mark for it. A long period shows a stall by itself."""
    if found.longest_gap_ns is None or metric == "period":
        return None
    late = any(found.longest_gap_ns > deadline for deadline in found.deadlines_ns)
    return found.longest_gap_ns / 1000 if found.missing or late else None


def within_reach(places: Iterable[float], highest_us: float, reach: int = LOG_REACH) -> list[float]:
    return [place for place in places if place <= reach * highest_us]


def draw(
    ax: Axes,
    which: str,
    places: Mapping[float, str],
    reached: Sequence[float],
    upright: bool = False,
) -> None:
    """A line at each deadline that is ``reached``, and for the others an arrow at the edge."""
    look: dict[str, Any] = {"color": RED, "fontsize": "x-small", "textcoords": "offset points"}
    for place in reached:
        line = ax.axvline if which == "x" else ax.axhline
        line(place, color=RED, linestyle="--", linewidth=0.9, gid="deadline")
        if which == "x":
            look |= {"xycoords": ax.get_xaxis_transform(), "rotation": 0 if upright else 90}
            ax.annotate(places[place], (place, 1), (-1, -3), ha="right", va="top", **look)
        else:
            look |= {"xycoords": ax.get_yaxis_transform(), "zorder": 1.8}  # Above bars, below dots.
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.85}
            ax.annotate(places[place], (0, place), (3, -2), va="top", bbox=backing, **look)
    if beyond := [place for place in places if place not in reached]:
        arrow = "\N{RIGHTWARDS ARROW}" if which == "x" else "\N{UPWARDS ARROW}"
        look |= {"xycoords": "axes fraction", "rotation": 0}
        text = f"{places[min(beyond)]} {arrow}"
        ax.annotate(text, (1, 1), (-3, -3), ha="right", va="top", **look)
