"""Where interrupts run, and at what priority."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jitterlab.host.tuning import cpus, interrupts, survey, sysctl, system, threads
from jitterlab.host.tuning.knob import File, Knob, MaskFile, Missing, Unsupported, Want
from jitterlab.host.tuning.target import Target
from jitterlab.host.tuning.threads import ThreadCpus, ThreadPriority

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


class Pinned(Affinity):
    """The probe's interrupt, for which the counters overrule what its chip reports."""

    @property
    def key(self) -> str:
        return Affinity(self.subject).key

    def holds(self, value: Any, receipt: Any) -> bool:
        if receipt is not None and self._strays(value) - receipt > _STRAYS_WHILE_MOVING:
            return False
        return super().holds(value, receipt)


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


class Evidence(Missing):
    """Says in a reading why these interrupts were taken for the probe's."""

    @property
    def label(self) -> str:
        return "evidence"


class Unsurveyed(Evidence):
    """Until a burst has been sent, nothing counts as applied. Applying sends one."""

    def read(self) -> Any:
        return self.subject

    def save(self) -> Any:
        raise Unsupported(self.subject)


def wants(target: Target) -> Iterator[Want]:
    yield from sysctl.file_wants(target, "irq")
    placed = [name for name in ("irq_cpu", "other_irq_cpus") if name in target.settings]
    if placed or "irqbalance" in target.settings:
        yield Want("irqbalance", IRQBALANCE, "stopped")
    ours = _probe_interrupts(target)
    if "other_irq_cpus" in placed:
        yield from _others(target, ours.numbers if ours and "irq_cpu" in placed else [])
    numbers = ours.numbers if ours else []
    threaded = [number for number in numbers if threads.of_interrupt(number)]
    if "irq_cpu" in placed:
        cpu = str(target.cpus("irq_cpu")[0])
        yield from (Want("irq_cpu", Pinned(str(number)), cpu) for number in numbers)
        yield from (Want("irq_cpu", ThreadCpus(str(number)), cpu) for number in threaded)
    napi = list(_napi(target))
    if priority := target.get("irq_priority"):
        # Where NAPI's threads do the work, an interrupt needs none of its own.
        for number in threaded if any(w.setting == "irq_priority" for w in napi) else numbers:
            yield Want("irq_priority", ThreadPriority(str(number)), priority)
    yield from napi
    if "irq_cpu" in placed:
        yield from _evidence(target, "irq_cpu", cpu, ours)
    if priority and (threaded or napi or not numbers):  # Or else it is unsupported already.
        yield from _evidence(target, "irq_priority", priority, ours)


def _evidence(
    target: Target, name: str, value: object, ours: survey.ChosenIrqs | None
) -> Iterator[Want]:
    if survey.is_needed(target) and not target.burst:
        yield Want(name, Unsurveyed("no burst has been sent yet"), value)
    elif not ours or not ours.numbers:
        link = target.interface or "a bench without an interface"
        yield Want(name, Missing(f"{link} has no interrupt" + (f": {ours.why}" if ours else "")))
    elif not ours.proven:
        listed = ", ".join(map(str, ours.numbers))
        yield Want(name, Evidence(f"IRQ {listed} is not proven to be the probe's: {ours.why}"))
    elif name == "irq_cpu" and ours.why:
        yield Want(name, Evidence(ours.why), best_effort=True)


def _napi(target: Target) -> Iterator[Want]:
    """NAPI's threads take over the interrupts' work, so by default they get the same place."""
    interface = target.interface or ""
    running = bool(interface) and threads.is_threaded(interface)
    inherits = running and "device_interrupts" not in target.context
    for own, default in (("napi_cpu", "irq_cpu"), ("napi_priority", "irq_priority")):
        name = default if own not in target.settings and inherits else own
        if name not in target.settings:
            continue
        if not running:
            yield Want(name, Missing("has no effect without nic.napi.threaded: true"))
        elif own == "napi_cpu":
            yield Want(name, ThreadCpus(interface, "napi"), str(target.cpus(name)[0]))
        else:
            yield Want(name, ThreadPriority(interface, "napi"), target.get(name))


def _others(target: Target, pinned: list[int]) -> Iterator[Want]:
    name = "other_irq_cpus"
    allowed = cpus.format_list(target.cpus(name))
    yield Want(name, DefaultAffinity("/proc/irq/default_smp_affinity"), allowed)
    for number in sorted(interrupts.table().keys() - set(pinned)):
        yield Want(name, Affinity(str(number)), allowed, best_effort=True)


def _probe_interrupts(target: Target) -> survey.ChosenIrqs | None:
    if "device_interrupts" in target.context:  # The cell measures a card, and not the link.
        numbers = list(target.context["device_interrupts"])
        return survey.ChosenIrqs(numbers, "", proven=True) if numbers else None
    return survey.choose(target) if survey.is_needed(target) else None
