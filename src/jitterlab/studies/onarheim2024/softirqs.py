"""The Ethernet softirq with and without load, from kernel accounting."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from jitterlab.studies import drawing
from jitterlab.studies.accounting import receive_work
from jitterlab.studies.measured import Group
from jitterlab.studies.onarheim2024.cells import BEST, NAMES
from jitterlab.studies.study import Data

_TITLES = {"softirq_raise": "delay from raising to running", "softirq_run": "run time"}
_PANELS = {"lowest": "min_ns", "mean": "mean_ns", "highest": "max_ns"}


def _softirq(number: str, transport: str, table: str, data: Data) -> Figure | None:
    found = data.measured.accounted(transport=transport, **BEST)
    groups = [g for g in found if "load" in g.conditions and receive_work(g.runs, table)]
    if not groups:
        return None
    groups.sort(key=lambda group: (group.conditions["load"] != "idle", _label(group, True)))
    title = f"Fig. {number}. NET_RX {_TITLES[table]}, {NAMES[transport]}"
    figure, axes = drawing.panels(title, groups, 1, len(_PANELS), 2.4)
    periods = len({group.conditions["period"] for group in groups}) > 1
    ticks = [_label(group, periods) for group in groups]
    works = [receive_work(group.runs, table) for group in groups]
    for ax, (name, field) in zip(axes, _PANELS.items(), strict=True):
        drawing.bars(ax, ticks, {name: [getattr(work, field) / 1000 for work in works]})
        drawing.bar_scale([ax])
        ax.set(title=name, ylabel=drawing.MICROSECONDS)
    return figure


def _label(group: Group, with_period: bool) -> str:
    load = str(group.conditions["load"])
    return f"{load}, {group.conditions['period']}" if with_period else load


FIGURES: dict[str, Callable[[Data], Figure | None]] = {
    "figure-4.19": partial(_softirq, "4.19", "udp", "softirq_raise"),
    "figure-4.20": partial(_softirq, "4.20", "udp", "softirq_run"),
    "figure-A.3": partial(_softirq, "A.3", "tcp", "softirq_raise"),
    "figure-A.4": partial(_softirq, "A.4", "tcp", "softirq_run"),
}
