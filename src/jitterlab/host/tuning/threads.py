"""The kernel's threads that take a card's packets: an interrupt's, and NAPI's."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from jitterlab.host.tuning import cpus, interrupts, system
from jitterlab.host.tuning.knob import Knob, Unsupported

_CUT_AT = 15
"""Before Linux 5.17, a thread's name is no longer."""


class Thread(NamedTuple):
    pid: int
    allowed: list[int]
    ran_on: int
    priority: int
    """Under SCHED_FIFO, and otherwise 0."""


def of_interrupt(number: object) -> list[Thread]:
    return _read([pid for pid, name in _names().items() if name.startswith(f"irq/{number}-")])


def of_napi(interface: str) -> list[Thread]:
    """They stay, asleep, when threaded NAPI is turned off."""
    prefix = f"napi/{interface}-"
    names = _names()
    pids = [pid for pid, name in names.items() if re.fullmatch(re.escape(prefix) + r"\d+", name)]
    cut = prefix[:_CUT_AT]
    others = (path.split("/")[4] for path in system.glob("/sys/class/net/*/threaded"))
    if pids or any(
        o != interface and f"napi/{o}-".startswith(cut) and is_threaded(o) for o in others
    ):
        return _read(pids)
    return _read([pid for pid, name in names.items() if name == cut and len(cut) == _CUT_AT])


def is_threaded(interface: str) -> bool:
    return system.read(f"/sys/class/net/{interface}/threaded") not in (None, "0")


def _names() -> dict[int, str]:
    return _names_of(system.ROOT, tuple(os.listdir(system.path("/proc"))))


@lru_cache(maxsize=1)
def _names_of(root: Path, listed: tuple[str, ...]) -> dict[int, str]:
    """Read again only when processes came or went: a large card asks once for each queue."""
    return system.processes()


def _read(pids: list[int]) -> list[Thread]:
    found = []
    for pid in sorted(pids):
        fields = (system.read(f"/proc/{pid}/stat") or "").rpartition(")")[2].split()
        allowed = re.search(r"Cpus_allowed_list:\s*(\S+)", system.read(f"/proc/{pid}/status") or "")
        if fields and allowed:
            ran_on, priority, policy = map(int, fields[36:39])
            fifo = policy == os.SCHED_FIFO
            found.append(Thread(pid, cpus.parse_list(allowed[1]), ran_on, priority if fifo else 0))
    return found


def set_priority(pid: int, priority: int) -> None:
    policy = os.SCHED_FIFO if priority else os.SCHED_OTHER
    os.sched_setscheduler(pid, policy, os.sched_param(priority))


def set_cpus(pid: int, allowed: list[int]) -> None:
    os.sched_setaffinity(pid, allowed)


class Threads(Knob):
    """The subject is an interrupt's number or, with the detail ``napi``, an interface.

    The receipt lists the threads, since a driver that reopens its card makes new ones.
    """

    @property
    def label(self) -> str:
        return "NAPI threads" if self.detail else f"IRQ {self.subject}'s thread"

    def were_replaced(self, receipt: Any) -> bool:
        return any(not system.path(f"/proc/{pid}").exists() for pid in receipt or ())

    def _threads(self) -> list[Thread]:
        if found := of_napi(self.subject) if self.detail else of_interrupt(self.subject):
            return found
        if self.detail:
            raise Unsupported(f"no NAPI thread can be told by its name to be {self.subject}'s")
        if _threads_interrupts():
            raise Unsupported(
                "no interrupt thread: the driver asks for none, so its work falls to ksoftirqd; "
                "nic.napi.threaded: true gives a network card a thread"
            )
        raise Unsupported("no interrupt thread: that takes an RT kernel, or threadirqs")


def _threads_interrupts() -> bool:
    real_time = re.search(r"PREEMPT[_ ]RT", system.read("/proc/sys/kernel/version") or "")
    return bool(real_time) or "threadirqs" in (system.read("/proc/cmdline") or "").split()


class ThreadPriority(Threads):
    def read(self) -> Any:
        return min(thread.priority for thread in self._threads())

    def holds(self, value: Any, receipt: Any) -> bool:
        return all(thread.priority == value for thread in self._threads())

    def write(self, value: Any) -> Any:
        threads = self._threads()
        for thread in threads:
            set_priority(thread.pid, value)
        return [thread.pid for thread in threads]


class ThreadCpus(Threads):
    """An interrupt's thread should follow it, but under some chips, as on a Pi 5, does not."""

    def read(self) -> Any:
        allowed = self.save()
        if self.detail:
            return allowed
        # It may follow only once the interrupt has fired in its new place.
        asked = system.read(f"/proc/irq/{self.subject}/smp_affinity_list") or ""
        rows = interrupts.table(int(self.subject)).values()
        has_fired = any(row.counts.get(cpu) for row in rows for cpu in cpus.parse_list(asked))
        return allowed if has_fired else asked

    def write(self, value: Any) -> Any:
        threads = self._threads()
        for thread in threads:
            try:
                set_cpus(thread.pid, cpus.parse_list(value))
            except OSError:
                raise Unsupported(
                    f"{self.label} ran on CPU {thread.ran_on}, and the kernel will not move it"
                ) from None
        return [thread.pid for thread in threads]

    def save(self) -> Any:
        return cpus.format_list({cpu for thread in self._threads() for cpu in thread.allowed})

    def undo(self, saved: Any) -> None:
        if self.save() != saved:
            with suppress(Unsupported):  # One that the kernel alone moves follows its interrupt.
                self.write(saved)
