"""The study's cells and their figures, published and measured."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from jitterlab.analysis.distribution import Distribution
from jitterlab.analysis.gaps import worst_gap_ns
from jitterlab.analysis.summary import microseconds
from jitterlab.report import plots
from jitterlab.store.record import RunRecord
from jitterlab.store.run import Run
from jitterlab.studies.measured import EMULATED, PUBLISHED, Group, highest_us, observed
from jitterlab.studies.sheet import Conditions, Entry
from jitterlab.studies.statistics import (
    EXTENDED_FRAME,
    LEAST_FRAME,
    lowest,
    stack_time_us,
    wire_time_us,
)
from jitterlab.studies.study import Data, Figures

TRANSPORTS = ["raw", "udp", "tcp"]
SIZES = [46, 64, 128, 256, 512, 1024, 1500]
STOCK, RT, AS_FOUND, UNMANAGED = "stock", "rt", "as-found", "unmanaged"
DIRECT = "direct"
PAPER_SYSTEMS = {STOCK: "ubuntu", RT: "ubuntu-rt", AS_FOUND: "embedded-linux", UNMANAGED: "qnx"}
COLUMNS = ("system", "link", "transport", "size", "min", "mean", "sd", "max")
WIRE_MODELS = {"paper": EXTENDED_FRAME, "real": LEAST_FRAME}


def _system(record: RunRecord) -> str:
    """A kind of system, then the bench where the kind does not say what it is."""
    if "server" not in record.proof:
        return f"{UNMANAGED} {record.bench}"
    if record.requested.get("profile") == AS_FOUND:
        return f"{AS_FOUND} {record.bench}"
    return RT if observed(record, "server", "before", "kernel", "preempt_rt") else STOCK


def conditions_of(record: RunRecord) -> Conditions | None:
    probe = record.requested.get("probe", {})
    if probe.get("mode") != "ping" or probe.get("size") not in SIZES:
        return None
    link = record.requested.get("link") or record.origin.get("link") or "unstated"
    transport, size = probe.get("transport"), probe["size"]
    return {"system": _system(record), "link": link, "transport": transport, "size": size}


def link_rate(record: RunRecord) -> float | None:
    """Mbit/s. A veth or a guest's NIC reports a speed that no wire has."""
    link = observed(record, "client", "before", "link") or {}
    speed = str(link.get("speed"))
    virtual = record.origin.get("kind") == EMULATED or observed(
        record, "client", "machine", "virtual"
    )
    return float(speed) or None if speed.isdecimal() and "driver" in link and not virtual else None


def _with_stack(
    figures: dict[str, float | None], transport: str, size: int, mbit_s: float | None
) -> Figures:
    """Add the stack's time and its ratio to the wire's, where they are defined."""
    mean = figures["mean"]
    if not mbit_s or not mean:
        return figures
    for model, least_frame in WIRE_MODELS.items():
        wire = wire_time_us(transport, size, mbit_s, least_frame)
        stack = stack_time_us(mean, wire)
        figures |= {f"stack {model}": stack, f"ratio {model}": stack / wire}
    return figures


def run_figures(runs: Sequence[Run], found: Distribution) -> Figures:
    record, body = runs[0].record, lowest(found, 99.9)
    probe = record.requested["probe"]
    figures = {"min": microseconds(found.min_ns), "max": highest_us(runs, found)}
    figures |= {"slowest": microseconds(found.max_ns), "gap": microseconds(worst_gap_ns(runs))}
    figures |= {"mean": body.mean_us if body else None, "sd": body.sd_us if body else None}
    return _with_stack(figures, probe["transport"], probe["size"], link_rate(record))


def published_entries(data: Data) -> list[Entry]:
    """The paper states one maximum a system, which stands in for each of its cells'."""
    kinds = {name: kind for kind, name in PAPER_SYSTEMS.items()}
    maxima = {row["case"]: row["value"] for row in data.stated}
    entries = []
    for row in data.published:
        transport, size = row["transport"].replace("bpf", "raw"), row["size_bytes"]
        figures = {"mean": row["mean_us"], "sd": row["sd_us"], "max": maxima.get(row["system"])}
        place = {"system": kinds.get(row["system"], row["system"]), "link": DIRECT}
        entries.append(
            Entry(
                {**place, "transport": transport, "size": size},
                _with_stack(figures, transport, size, row["link_mbit_s"]),
            )
        )
    return entries


@dataclass(frozen=True)
class Grid:
    """One system on one link: figures by transport and payload."""

    source: str
    system: str
    link: str
    cells: Mapping[tuple[str, int], Figures]

    def get(self, figure: str, transport: str, size: int) -> float | None:
        value = self.cells.get((transport, size), {}).get(figure)
        return None if value is None else float(value)

    @property
    def title(self) -> str:
        return plots.literal(f"{self.source}: {self.system}")


def groups_of(data: Data, kind: str) -> list[Group]:
    return [g for g in data.measured.select() if g.conditions["system"].startswith(kind)]


def paper_grid(data: Data, kind: str) -> Grid:
    entries = [entry for entry in published_entries(data) if entry.conditions["system"] == kind]
    cells = {(e.conditions["transport"], e.conditions["size"]): e.figures for e in entries}
    return Grid(PUBLISHED, PAPER_SYSTEMS[kind], DIRECT, cells)


def measured_grids(data: Data, kind: str = "") -> Iterator[Grid]:
    for system in (name for name in data.measured.levels("system") if name.startswith(kind)):
        for link in sorted(data.measured.levels("link", system=system)):
            groups = data.measured.select(system=system, link=link)
            cells = {
                (g.conditions["transport"], g.conditions["size"]): run_figures(g.runs, g.pooled)
                for g in groups
            }
            yield Grid(groups[0].source, system, link, cells)


def stack_grids(data: Data) -> list[Grid]:
    """Those for which the paper's equation holds: a direct link with a real rate."""
    own = [grid for grid in measured_grids(data) if grid.link == DIRECT]
    grids = [*(paper_grid(data, kind) for kind in PAPER_SYSTEMS), *own]
    return [grid for grid in grids if any("stack real" in cell for cell in grid.cells.values())]


NUMBERED = list(enumerate(PAPER_SYSTEMS, 1))
