"""Where interrupts run, and at what priority."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jitterlab.host.tuning import cpus, interrupts, qdisc, sysctl, system
from jitterlab.host.tuning.knob import File, Knob, MaskFile, Missing, Unsupported, Want
from jitterlab.host.tuning.target import Target

_STRAYS_WHILE_MOVING = 5


class Irqbalance(Knob):
    essential = True

    def read(self) -> Any:
        return "running" if self.subject in system.processes().values() else "stopped"

    def write(self, value: Any) -> Any:
        # Not waiting for the start lets the boot unit undo this: it is ordered after irqbalance.
        verb = ["start", "--no-block"] if value == "running" else ["stop"]
        system.run("systemctl", *verb, f"{self.subject}.service")


IRQBALANCE = Irqbalance("irqbalance")


class Affinity(Knob):
    """Keeps an interrupt within some CPUs."""

    @property
    def label(self) -> str:
        return f"IRQ {self.subject}"

    def read(self) -> Any:
        return File(f"/proc/irq/{self.subject}/smp_affinity_list").read()

    def write(self, value: Any) -> Any:
        try:
            system.write(f"/proc/irq/{self.subject}/smp_affinity_list", value)
        except OSError:
            raise Unsupported("the kernel will not move it") from None
        return self._strays(value)

    def holds(self, value: Any, receipt: Any) -> bool:
        allowed = set(cpus.parse_list(value))
        if not allowed.issuperset(cpus.parse_list(self.read())):
            return False
        effective = system.read(f"/proc/irq/{self.subject}/effective_affinity_list")
        if effective and allowed.issuperset(cpus.parse_list(effective)):
            return True
        # x86 moves an interrupt only when it next fires, and some chips never say where it is.
        # The counters show whether it has gone on firing elsewhere since it was set.
        return receipt is not None and self._strays(value) - receipt <= _STRAYS_WHILE_MOVING

    def _strays(self, value: str) -> int:
        allowed = cpus.parse_list(value)
        rows = interrupts.table(int(self.subject)).values()
        return sum(n for row in rows for cpu, n in row.counts.items() if cpu not in allowed)


class DefaultAffinity(MaskFile):
    """What interrupts that are requested later start with."""

    @property
    def label(self) -> str:
        return "new IRQs"

    def save(self) -> Any:
        return {"cpus": self.read(), "known": sorted(interrupts.table())}

    def undo(self, saved: Any) -> None:
        inherited = self.read()
        for number in interrupts.table().keys() - set(saved["known"]):
            newcomer = Affinity(str(number))
            with suppress(Unsupported):
                if newcomer.read() == inherited:
                    newcomer.undo(saved["cpus"])
        super().undo(saved["cpus"])


class ThreadPriority(Knob):
    """The SCHED_FIFO priority of an interrupt's threads, whose names start with its number."""

    @property
    def label(self) -> str:
        return f"IRQ {self.subject}"

    def read(self) -> Any:
        return min(os.sched_getparam(pid).sched_priority for pid in self._threads())

    def write(self, value: Any) -> Any:
        for pid in self._threads():
            os.sched_setscheduler(pid, os.SCHED_FIFO, os.sched_param(value))

    def _threads(self) -> list[int]:
        prefix = f"irq/{self.subject}-"
        threads = [pid for pid, name in system.processes().items() if name.startswith(prefix)]
        if not threads:
            raise Unsupported("no interrupt thread: that takes an RT kernel, or threadirqs")
        return threads


def wants(target: Target) -> Iterator[Want]:
    yield from sysctl.file_wants(target, "irq")
    placed = [name for name in ("irq_cpu", "other_irq_cpus") if name in target.settings]
    if placed or "irqbalance" in target.settings:
        yield Want("irqbalance", IRQBALANCE, "stopped")
    ours = _probe_interrupts(target) if placed or "irq_priority" in target.settings else []
    if "other_irq_cpus" in placed:
        yield from _others(target, ours if "irq_cpu" in placed else [])
    if "irq_cpu" in placed:
        cpu = str(target.cpus("irq_cpu")[0])
        yield from (Want("irq_cpu", Affinity(str(number)), cpu) for number in ours)
    if priority := target.get("irq_priority"):
        yield from (Want("irq_priority", ThreadPriority(str(number)), priority) for number in ours)
    if not ours:
        lacking = Missing(f"{target.interface or 'a bench without an interface'} has no interrupt")
        yield from (
            Want(name, lacking) for name in ("irq_cpu", "irq_priority") if name in target.settings
        )


def _others(target: Target, pinned: list[int]) -> Iterator[Want]:
    name = "other_irq_cpus"
    allowed = cpus.format_list(target.cpus(name))
    yield Want(name, DefaultAffinity("/proc/irq/default_smp_affinity"), allowed)
    for number in sorted(interrupts.table().keys() - set(pinned)):
        yield Want(name, Affinity(str(number)), allowed, best_effort=True)


def _probe_interrupts(target: Target) -> list[int]:
    """Those of the priority queue, or all of the interface's if the probe has no queue."""
    if "device_interrupts" in target.context:  # The cell measures a card, and not the link.
        return list(target.context["device_interrupts"])
    queues = interrupts.of_interface(target.interface) if target.interface else {}
    first = [number for number, queue in queues.items() if queue == qdisc.PRIORITY_QUEUE]
    return first if first and qdisc.selects_queues(target) else list(queues)
