"""``/proc/interrupts``, and which of its lines belong to a network interface's queues."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from jitterlab.host.tuning import system

_QUEUE = re.compile(
    r"(?:[-_.:](?:tx-?rx|rx-?tx|rx|tx|fp|input|output)[-_.]?|_comp)([0-9]+)(?:@.*)?$", re.I
)
_SENDING = re.compile(r"(?<!rx)[-_.:](?:tx|output)[-_.]?[0-9]*$", re.I)
_NOT_DATA = re.compile(r"config|mgmn?t|misc|async|_eq@|fdir|common_irq")


class Interrupt(NamedTuple):
    counts: dict[int, int]
    """How often it fired, by CPU."""
    words: list[str]
    """Chip, trigger and handlers. How many words precede the handlers depends on the kernel."""


def table(only: int | None = None) -> dict[int, Interrupt]:
    """The numbered interrupts, or just one of them."""
    header, _, body = (system.read("/proc/interrupts") or "").partition("\n")
    columns = [int(cpu) for cpu in re.findall(r"CPU([0-9]+)", header)]
    found = {}
    for number, rest in re.findall(rf"^ *({'[0-9]+' if only is None else only}):(.*)", body, re.M):
        fields = rest.replace(",", " ").split()
        counts = dict(zip(columns, map(int, fields[: len(columns)])))
        found[int(number)] = Interrupt(counts, fields[len(columns) :])
    return found


def of_interface(interface: str) -> dict[int, int | None]:
    """An interface's data interrupts, each with its queue's number if its name tells it.

    Names are only a guess, which ``burst`` puts to the test.
    """
    link = system.path(f"/sys/class/net/{interface}/device")
    if not link.exists():
        return _named([interface], set())
    device = link.resolve()
    if _is_shared(device):  # Its ports have interrupts in their own names, or else share them all.
        return _named([interface], set()) or _named([device.name], set())
    return _named([interface, device.name], owned(interface))


def only_send(numbers: list[int]) -> bool:
    """Whether, by their names, none of these interrupts receives."""
    rows = table()
    return all(_SENDING.search(" ".join(rows[n].words)) for n in numbers if n in rows)


def owned(interface: str) -> set[int]:
    """The interrupts that sysfs says are this card's, and no other port's."""
    link = system.path(f"/sys/class/net/{interface}/device")
    if _is_shared(link):
        return set()
    return {int(entry.name) for entry in bus_device(interface).glob("msi_irqs/*")}


def bus_device(interface: str) -> Path:
    """The card's folder in sysfs. A virtual interface's does not exist."""
    device = system.path(f"/sys/class/net/{interface}/device").resolve()
    return device.parent if device.name.startswith("virtio") else device


def _is_shared(device: Path) -> bool:
    return len(list(device.glob("net/*"))) > 1


def _named(names: list[str], numbers: set[int]) -> dict[int, int | None]:
    ours = re.compile(rf"(?:^|[-:@])(?:{'|'.join(map(re.escape, names))})(?:$|[-@:]|\.[a-z])")
    queues: dict[int, int | None] = {}
    for number, interrupt in table().items():
        handlers = [word for word in interrupt.words if ours.search(word)]
        handlers = handlers or (interrupt.words[-1:] if number in numbers else [])
        if handlers and not _NOT_DATA.search(handlers[-1]):
            match = _QUEUE.search(handlers[-1])
            queues[number] = int(match[1]) if match else None
    # Beside numbered queues, an interrupt with the bare name only reports the link's state.
    return {number: queue for number, queue in queues.items() if queue is not None} or queues
