"""A network card, and the threads that its interrupts compete with."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from jitterlab.common.cpulists import parse_list
from jitterlab.common.errors import LabError, unknown_name
from jitterlab.common.messages.audit import Card
from jitterlab.host.tuning import aspm, ethtool, interrupts, system, threads
from jitterlab.host.tuning.knob import Knob

_KERNELS_OWN = ("migration/", "idle_inject/", "watchdog", "irq/", "psimon")
"""They run for moments, or outrank nothing that could be changed."""


def read(interface: str | None) -> list[Card]:
    """The named card, or every wired one."""
    present = [Path(path).parent.name for path in system.glob("/sys/class/net/*/flags")]
    if interface and interface not in present:
        raise unknown_name("interface", interface, present)
    wired = [name for name in present if _bus(name) in ("usb", "other")]
    return [_card(name) for name in ([interface] if interface else wired)]


def _bus(interface: str) -> str:
    folder = system.path(f"/sys/class/net/{interface}")
    if (folder / "wireless").exists() or (folder / "phy80211").exists():
        return "wireless"
    if not (folder / "device").exists():
        return "none"
    return "usb" if (folder / "device/subsystem").resolve().name == "usb" else "other"


def _card(interface: str) -> Card:
    numbers = list(interrupts.of_interface(interface))
    allowed = [system.read(f"/proc/irq/{number}/smp_affinity_list") for number in numbers]
    rx_usecs = _reading(ethtool.Coalesce(interface, "rx-usecs"))
    adaptive = _is_on(ethtool.Coalesce(interface, "adaptive-rx"))
    driver = system.path(f"/sys/class/net/{interface}/device/driver")
    return Card(
        interface=interface,
        driver=driver.resolve().name if driver.exists() else None,
        bus=_bus(interface),
        rx_usecs=None if rx_usecs is None else int(rx_usecs),
        adaptive_rx=adaptive,
        eee=_is_on(ethtool.Eee(interface)),
        aspm=_aspm(interface),
        irq_cpus=parse_list(allowed) if allowed and all(allowed) else None,
        outranked_by=_outranking(numbers) if numbers and sees_every_process() else None,
    )


def sees_every_process() -> bool:
    """Not under ``hidepid``, nor in a container."""
    return system.read("/proc/2/comm") == "kthreadd"


def _reading(knob: Knob) -> Any:
    try:
        return knob.read()
    except LabError:
        return None


def _is_on(knob: Knob) -> bool | None:
    found = _reading(knob)
    return None if found is None else found == "on"


def _aspm(interface: str) -> bool | None:
    """Anyone can read the states that the kernel controls; only root can read the register."""
    states = system.glob(f"/sys/class/net/{interface}/device/link/l[01]*_aspm")
    if any(system.read(path) == "1" for path in states):
        return True
    register = _is_on(aspm.LinkControl(interface))
    return False if register is None and states else register


def _outranking(numbers: list[int]) -> list[str]:
    own = [thread for number in numbers for thread in threads.of_interrupt(number)]
    found = []
    for path in system.glob("/proc/[0-9]*/task/[0-9]*/stat") if own else ():
        head, _, rest = (system.read(path) or "").rpartition(")")
        name, fields = head.partition("(")[2], rest.split()
        if len(fields) < 39 or name.startswith(_KERNELS_OWN):
            continue
        ran_on, priority, policy = map(int, fields[36:39])
        in_the_way = any(priority >= t.priority and ran_on in t.allowed for t in own)
        if policy in (os.SCHED_FIFO, os.SCHED_RR) and in_the_way:
            found.append(f"{name} at priority {priority} on CPU {ran_on}")
    return sorted(set(found))
