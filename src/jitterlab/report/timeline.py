"""A spike's timeline: what each CPU of both hosts did, and which of it the request waited for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from jitterlab.analysis.cells import group, unique
from jitterlab.report import deadlines
from jitterlab.report.plots import literal
from jitterlab.spikes import causes
from jitterlab.spikes.spike import Spike
from jitterlab.spikes.trace import Context, Span

_COLOURS = {
    causes.TASK: "#d55e00",
    causes.IRQ: "#cc78bc",
    causes.SOFTIRQ: "#de8f05",
    causes.KSOFTIRQD: "#ca9161",
    causes.THROTTLING: "#b3261e",
    causes.TIMER: "#0173b2",
    causes.OUTSIDE: "#56b4e9",
    causes.UNEXPLAINED: "#444444",
    causes.CGROUP: "#7b3294",
    causes.IDLE: "#80cdc1",
    causes.NMI: "#fbafe4",
    causes.PLATFORM: "#000000",
    causes.COMPUTATION: "#66a61e",
    causes.FAULT: "#e6c700",
    causes.LOCK: "#8da0cb",
    causes.INVERSION: "#e7298a",
    causes.DISK: "#8c510a",
    causes.PACKET: "#56b4e9",
    causes.CALL: "#253494",
}
_ACTIVITIES = {
    "CPU: another task": "#d9d9d9",
    "CPU: interrupts": "#8f8f8f",
    "CPU: the loop": "#029e73",
}
_MARGIN = 0.06
_RESOLUTION = 2000
"""Gaps shorter than this fraction of the axis are closed, which keeps the image small."""
_MOST_CPUS = 4

Lane = tuple[str | None, int | None]


def lanes_of(spike: Spike) -> list[Lane]:
    """The client's CPUs that the request passed, the link, and the server's."""
    totals: Counter[Lane] = Counter()
    for step in spike.steps:
        totals[step.role, step.cpu] += step.length_ns

    def lanes(role: str) -> list[Lane]:
        cpus = [cpu for (own, cpu), _ in totals.most_common() if own == role and cpu is not None]
        if not cpus and role in spike.captures:
            trace = spike.trace(role)
            probe = trace.tasks[spike.captures[role].tid]
            cpus = unique(arrival.cpu for arrival in probe.arrivals) or trace.cpus
        return [(role, cpu) for cpu in sorted(cpus[:_MOST_CPUS])]

    linked = (None, None) in totals or "server" in spike.captures
    asleep = ("client", None) in totals and spike.captures["client"].loop
    return [
        *lanes("client"),
        *([("client", None)] if asleep else []),
        *([(None, None)] if linked else []),
        *lanes("server"),
    ]


def draw_timeline(ax: Axes, spike: Spike, lanes: list[Lane], deadline_ns: int | None) -> None:
    """Each lane has the CPU's activity above, and the request's wait below."""
    sheet = _Sheet(ax, spike.delay_ns)
    for role in spike.captures:
        trace, capture, zero_ns = spike.trace(role), spike.captures[role], spike.zero_ns[role]
        first_ns = max(zero_ns + sheet.low_ns, capture.whole_from_ns)
        last_ns = min(zero_ns + sheet.high_ns, capture.told_ns)
        for place, (own, cpu) in enumerate(lanes):
            if own == role and cpu is not None:
                spans = trace.spans(cpu, first_ns, last_ns)
                shifted = [Span(s.start_ns - zero_ns, s.end_ns - zero_ns, s.context) for s in spans]
                sheet.activity(shifted, capture.tid, place - 0.4)
    # The largest cause last, so that slivers of the others do not hide it.
    waits = group(spike.steps, lambda step: ((step.role, step.cpu), step.cause))
    for (lane, cause), steps in sorted(waits.items(), key=lambda w: sum(s.length_ns for s in w[1])):
        place = lanes.index(lane) if lane in lanes else 0
        stretches = ((step.start_ns, step.end_ns) for step in steps)
        sheet.bars(stretches, place + 0.02, _COLOURS[cause], causes.CAUSES[cause].title)
    sheet.finish([_title(spike, *lane) for lane in lanes])
    if deadline_ns:
        sheet.deadline(deadline_ns)


def _title(spike: Spike, role: str | None, cpu: int | None) -> str:
    if role is None:
        return "link"
    return "off the CPUs" if cpu is None else f"{spike.host(role)} CPU {cpu}"


class _Sheet:
    def __init__(self, ax: Axes, delay_ns: int) -> None:
        self.ax, self.delay_ns = ax, delay_ns
        self.unit_ns, self.unit = (1e6, "ms") if delay_ns >= 2e6 else (1e3, "\N{MICRO SIGN}s")
        self.low_ns, self.high_ns = -int(delay_ns * _MARGIN), int(delay_ns * (1 + _MARGIN))
        self.width_ns = self.high_ns - self.low_ns
        self.colours: dict[str, str] = {}

    def bars(
        self, stretches: Iterable[tuple[int, int]], top: float, colour: str, label: str
    ) -> None:
        gap_ns, unit_ns = self.width_ns / _RESOLUTION, self.unit_ns
        merged: list[list[int]] = []
        for start_ns, end_ns in stretches:
            if merged and start_ns - merged[-1][1] < gap_ns:
                merged[-1][1] = end_ns
            else:
                merged.append([start_ns, end_ns])
        boxes = [(start / unit_ns, max(end - start, gap_ns) / unit_ns) for start, end in merged]
        self.ax.broken_barh(boxes, (top, 0.38), facecolor=colour, linewidth=0)
        self.colours[label] = colour

    def activity(self, spans: list[Span], probe_tid: int, top: float) -> None:
        """A task is named where there is room."""
        by_kind = group(spans, lambda span: _activity(span.context, probe_tid))
        for kind, colour in _ACTIVITIES.items():
            if kind in by_kind:
                self.bars((span[:2] for span in by_kind[kind]), top, colour, kind)
        for stay in group(spans, lambda span: (span.context.tid, span.context.since_ns)).values():
            start_ns, end_ns, context = stay[0].start_ns, stay[-1].end_ns, stay[0].context
            if context.tid and end_ns - start_ns > self.width_ns * 0.008 * (len(context.task) + 2):
                where = (start_ns + end_ns) / 2 / self.unit_ns, top + 0.2
                self.ax.text(*where, literal(context.task), ha="center", va="center", size=7)

    def deadline(self, deadline_ns: int) -> None:
        place = deadline_ns / self.unit_ns
        reached = [place] if deadline_ns <= self.high_ns else []
        deadlines.draw(self.ax, "x", {place: f"deadline {deadlines.rough(deadline_ns)}"}, reached)

    def finish(self, labels: list[str]) -> None:
        ax = self.ax
        for edge_ns in (0, self.delay_ns):
            ax.axvline(edge_ns / self.unit_ns, color="0.2", linewidth=0.6, linestyle=":")
        ax.set_yticks(range(len(labels)), list(map(literal, labels)))
        ax.set_xlim(self.low_ns / self.unit_ns, self.high_ns / self.unit_ns)
        ax.set_ylim(len(labels) - 0.5, -0.5)
        ax.set_xlabel(f"time since the slot was due ({self.unit})")
        ax.grid(axis="y", visible=False)
        order = sorted(self.colours, key=lambda label: (label not in _ACTIVITIES, label))
        handles = [Patch(color=self.colours[label], label=label) for label in order]
        ax.legend(
            handles=handles, frameon=False, fontsize=7, loc="upper left", bbox_to_anchor=(1, 1.05)
        )


def _activity(context: Context, probe_tid: int) -> str:
    if context.irq or context.softirq:
        return "CPU: interrupts"
    if context.tid == probe_tid:
        return "CPU: the loop"
    return "CPU: another task" if context.tid else "CPU: idle"
