"""Resolves a profile into the steps of an export. It only reads.

Interrupts and threads get other numbers at each boot, so the steps find them by name.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from jitterlab.common.catalog.network import OFFLOADS
from jitterlab.common.errors import InputError
from jitterlab.common.messages.export import ExportStep, Resolved
from jitterlab.common.messages.tuning import TuningRequest
from jitterlab.host.tuning import (
    aspm,
    cpus,
    cpuset,
    ethtool,
    interrupts,
    kthreads,
    link,
    memory,
    nic,
    power,
    qdisc,
    services,
    sysctl,
    system,
    threads,
)
from jitterlab.host.tuning.knob import File, MaskFile, Missing, Want
from jitterlab.host.tuning.target import Target

_Words = list[Any]
_COALESCE_SHOWN = {"adaptive-rx": "Adaptive RX: ", "adaptive-tx": "Adaptive RX:.*TX: "}
_PAUSE_SHOWN = {"autoneg": "Autonegotiate", "rx": "RX", "tx": "TX"}


def resolve(request: TuningRequest) -> Resolved:
    target = Target(request["settings"], request["context"])
    if target.interface and not link.exists(target.interface):
        raise InputError(f"the host has no interface '{target.interface}'")
    found = Resolved(steps=[], cmdline=target.cmdline(), probe_cpu=None, left_out={})
    if target.probe_cpu is not None:
        found["probe_cpu"] = target.layout.resolve("probe.cpu", target.probe_cpu)[0]
    if target.interface:
        found["steps"].append(
            ExportStep(setting="interface", words=["await_card", target.interface])
        )
    for name, words in [*_of_knobs(target), *_of_threads(target), *_of_interrupts(target)]:
        if isinstance(words, str):
            found["left_out"].setdefault(name, words)
        elif (step := ExportStep(setting=name, words=list(map(str, words)))) not in found["steps"]:
            found["steps"].append(step)
    return found


def _of_knobs(target: Target) -> Iterator[tuple[str, _Words | str]]:
    sections = (services.wants, nic.wants, qdisc.wants, sysctl.wants, cpuset.wants)
    wants = [want for section in sections for want in section(target)]
    for want in [*wants, *sysctl.file_wants(target, "irq")]:
        is_register = isinstance(want.knob, aspm.LinkControl)
        has_states = any(isinstance(other.knob, aspm.LinkState) for other in wants)
        if want.setting not in ("address", *kthreads.THREADS) and not (is_register and has_states):
            words = _file(want) or _card(want) or _other(want, target)
            yield (
                want.setting,
                ["optional", *words] if want.best_effort and isinstance(words, list) else words,
            )


def _file(want: Want) -> _Words | None:
    knob, value = want.knob, want.value
    if isinstance(knob, MaskFile):
        return ["mask", knob.subject, cpus.format_mask(cpus.parse_list(value))]
    if isinstance(knob, aspm.LinkState):
        value = int(value == "on")
    if isinstance(knob, power.Bound) and value in ("lowest", "highest"):
        end = "min" if value == "lowest" else "max"
        value = system.read(f"{knob.subject.rpartition('/')[0]}/cpuinfo_{end}_freq")
    return ["put", knob.subject, value] if isinstance(knob, File) else None


def _card(want: Want) -> _Words | None:
    """The flag that shows it, what that must then show, and the flag that sets it."""
    knob, value, name = want.knob, want.value, want.knob.detail
    rows: dict[type, tuple[str, str, str, str]] = {
        ethtool.Coalesce: ("-c", _COALESCE_SHOWN.get(name, f"{name}:[[:space:]]*"), "-C", name),
        ethtool.Ring: ("-g", f"{name.upper()}:[[:space:]]*", "-G", name),
        ethtool.Pause: ("-a", f"{_PAUSE_SHOWN.get(name)}:[[:space:]]*", "-A", name),
        ethtool.Offload: ("-k", f"{OFFLOADS.get(name)}: ", "-K", name),
        ethtool.Eee: ("--show-eee", "EEE status: ", "--set-eee", "eee"),
    }
    if type(knob) not in rows:
        return None
    show, label, change, key = rows[type(knob)]
    shown = {"on": "enabled", "off": "disabled"}[value] if key == "eee" else value
    return ["card", knob.subject, show, f"{label}{shown}", change, key, value]


def _other(want: Want, target: Target) -> _Words | str:
    knob, value = want.knob, want.value
    if isinstance(knob, ethtool.Channels):
        return [
            "queues",
            knob.subject,
            "-ge" if type(knob) is ethtool.LeastChannels else "-eq",
            value,
        ]
    if isinstance(knob, ethtool.Steering):
        return ["steer", knob.subject, *value] if knob.is_possible() else "the card cannot steer"
    if isinstance(knob, qdisc.Qdisc):
        if channels := target.get("nic.channels"):
            value = [re.sub(r"\d+@2", f"{max(channels - 2, 1)}@2", line) for line in value]
        return ["qdiscs", knob.subject, *value]
    if isinstance(knob, memory.LeftOut):
        return ["absent", f"/sys/kernel/mm/{knob.subject}"]
    verbs = {services.Stopped: "stopped", cpuset.UnitCpus: "unit_cpus", cpuset.LoadCgroup: "cgroup"}
    if type(knob) in verbs:
        return [verbs[type(knob)], knob.subject, value]
    return knob.subject if isinstance(knob, Missing) else "an export cannot set it"


def _of_threads(target: Target) -> Iterator[tuple[str, _Words | str]]:
    for name, (pattern, _) in kthreads.THREADS.items():
        if name in target.settings:
            yield name, ["priority", pattern.replace(r"\d", "[0-9]"), target.get(name)]
    napi = f"napi/{re.escape(target.interface or '')}-[0-9]+"
    threaded = target.get("nic.napi.threaded", threads.is_threaded(target.interface or "-"))
    for own, default in (("napi_cpu", "irq_cpu"), ("napi_priority", "irq_priority")):
        name = own if own in target.settings else default
        if name in target.settings and threaded:
            is_cpu = own == "napi_cpu"
            value = target.cpus(name)[0] if is_cpu else target.get(name)
            yield name, ["thread_cpu" if is_cpu else "priority", napi, value]
        elif name == own:
            yield name, "has no effect without nic.napi.threaded: true"


def _of_interrupts(target: Target) -> Iterator[tuple[str, _Words | str]]:
    """All of the card's queues are pinned, since no burst tells which is the loop's."""
    names = {"irq_cpu", "other_irq_cpus", "irqbalance"}
    if names & target.settings.keys():
        yield "irqbalance", ["stopped", "irqbalance.service", "stopped"]
    handlers = _handlers(target.interface) if target.interface else ""
    if "other_irq_cpus" in target.settings:
        allowed = target.cpus("other_irq_cpus")
        yield (
            "other_irq_cpus",
            ["mask", "/proc/irq/default_smp_affinity", cpus.format_mask(allowed)],
        )
        spared = handlers if "irq_cpu" in target.settings else ""
        yield "other_irq_cpus", ["other_irqs", cpus.format_list(allowed), spared]
    for name in ("irq_cpu", "irq_priority"):
        if name in target.settings:
            value = target.cpus(name)[0] if name == "irq_cpu" else target.get(name)
            lacking = "the card shows no interrupt; name an interface, and bring it up"
            yield name, [name, handlers, value] if handlers else lacking


def _handlers(interface: str) -> str:
    """An extended regular expression for their names, whatever number of queues there will be."""
    table = interrupts.table()
    patterns = []
    for number, queue in interrupts.of_interface(interface).items():
        own = [word for word in table[number].words if interface in word] or table[number].words
        name = re.sub(r"[][.+*?^$(){}|\\]", r"[\g<0>]", own[-1])
        numbered = re.sub(rf"{queue}(@.*)?$", r"[0-9]+\1", name)
        patterns.append(name if queue is None else numbered)
    return "|".join(dict.fromkeys(patterns))
