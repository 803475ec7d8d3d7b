"""The study's cells and their figures, published and measured."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from jitterlab.analysis.distribution import Distribution
from jitterlab.analysis.summary import microseconds
from jitterlab.common.catalog.transports import CARDS
from jitterlab.common.units import format_duration
from jitterlab.store.record import RunRecord
from jitterlab.store.run import Run
from jitterlab.studies.measured import Group, highest_us, load_name
from jitterlab.studies.sheet import Conditions
from jitterlab.studies.study import Data, Figures

HOUSEKEEPING, ISOLATED = CPUS = ("housekeeping", "isolated")
LOADS = ("idle", "h1", "h2", "h3", "h4")
PLACEMENTS = [{"irq": irq, "cpu": cpu} for irq, cpu in itertools.product(CPUS, CPUS)]
BEST: dict[str, Any] = PLACEMENTS[-1]
_MIGRATION = "sysctl.kernel.timer_migration"
NAMES = {"max": "highest", "mean": "mean", "udp": "UDP", "tcp": "TCP"}
NAMES |= {"gpio": "GPIO", "pcie": "PCIe"}
INTERRUPT, POLLING = "interrupt", "polling"
UNMODIFIED, NO_THREAD = "unmodified", "IRQF_NO_THREAD"
SWEEP_BOUND_US = 350
COLUMNS: tuple[str, ...] = (
    "transport",
    "driver",
    "wait",
    "irq",
    "cpu",
    "migration",
    "period",
    "load",
    "stressor",
)
COLUMNS += ("mean", "max")


def conditions_of(record: RunRecord) -> Conditions | None:
    asked = record.requested
    probe, settings, load = asked.get("probe", {}), asked.get("settings", {}), load_name(record)
    if probe.get("mode") == "cyclictest":
        migration = "off" if str(settings.get("client", {}).get(_MIGRATION)) == "0" else "on"
        return {"cpu": probe.get("cpu"), "migration": migration, "load": load}
    if probe.get("mode") != "ping":
        return None
    stressor = record.factors.get("server.load.stressor") or record.factors.get("load.stressor")
    return {
        **_under_test(asked),
        "period": format_duration(probe.get("period_ns", 0)),
        **({"stressor": stressor} if stressor else {"load": load}),
    }


def _under_test(asked: dict[str, Any]) -> Conditions:
    """The system under test is the server, or with a card the client."""
    transport = asked["probe"].get("transport")
    role, key = ("client", "probe") if transport in CARDS else ("server", "responder")
    program, settings = asked.get(key, {}), asked.get("settings", {}).get(role, {})
    wait = POLLING if program.get("poll_ns") else INTERRUPT
    placement = {"irq": settings.get("irq_cpu"), "cpu": program.get("cpu")}
    if transport in CARDS:
        return {"transport": "pcie", "driver": transport, "wait": wait, **placement}
    if transport == "gpio":
        driver = NO_THREAD if "no-thread" in str(settings.get("kernel.patches")) else UNMODIFIED
        return {"transport": transport, "driver": driver, "wait": wait, "cpu": placement["cpu"]}
    return {"transport": transport, **placement}


def run_figures(runs: Sequence[Run], found: Distribution) -> Figures:
    return {"mean": microseconds(found.mean_ns), "max": highest_us(runs, found)}


def time_us(group: Group | None, figure: str) -> float | None:
    return microseconds(getattr(group.pooled, f"{figure}_ns")) if group else None


def gap_us(group: Group | None, figure: str = "max") -> float | None:
    """The longest gap, which stands beside a maximum and no other figure."""
    return group.longest_gap_us if group and figure == "max" else None


def stalled_max_us(group: Group) -> float | None:
    """The maximum as a claim takes it, stalls included."""
    return highest_us(group.runs, group.pooled)


def groups_with(data: Data, *names: str, **where: Any) -> list[Group]:
    return [g for g in data.measured.select(**where) if g.conditions.keys() >= set(names)]


def of_one_driver(groups: list[Group]) -> list[Group]:
    """Drivers are never mixed in a chart: the first counts."""
    return [g for g in groups if g.conditions.get("driver") == groups[0].conditions.get("driver")]


def worst_first(data: Data, **where: Any) -> list[Group]:
    return sorted(
        groups_with(data, "stressor", **where), key=lambda group: -(stalled_max_us(group) or 0)
    )
