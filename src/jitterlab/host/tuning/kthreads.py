"""The priorities of the kernel's own threads."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from jitterlab.host.tuning import system
from jitterlab.host.tuning.knob import Knob, Missing, Unsupported, Want
from jitterlab.host.tuning.target import Target

THREADS = {
    "ksoftirqd_priority": (r"ksoftirqd/\d+", "no ksoftirqd thread is visible"),
    "ktimers_priority": (
        r"ktimers/\d+",
        "no ktimers thread: this kernel runs timers in ksoftirqd or the interrupt",
    ),
    "rcu_priority": (r"rcu[cb]/\d+|rcu_(preempt|sched)", "no RCU thread is visible"),
}
_PF_KTHREAD = 0x00200000
_POLICIES = {0: "normal", 1: "FIFO", 2: "RR", 3: "batch", 5: "idle"}


class KernelThread(Knob):
    """A thread's policy and priority, as in ``FIFO 2``. Its detail is its process id."""

    def read(self) -> Any:
        fields = _stat(int(self.detail))
        if not fields or system.read(f"/proc/{self.detail}/comm") != self.subject:
            raise Unsupported(f"{self.subject} is gone")
        priority, policy = int(fields[37]), int(fields[38])
        if policy not in _POLICIES:
            raise Unsupported(f"{self.subject} has a policy that could not be put back")
        return f"{_POLICIES[policy]} {priority}" if priority else _POLICIES[policy]

    def write(self, value: Any) -> Any:
        word, _, priority = value.partition(" ")
        policy = next(number for number, name in _POLICIES.items() if name == word)
        try:
            os.sched_setscheduler(int(self.detail), policy, os.sched_param(int(priority or 0)))
        except PermissionError:
            raise Unsupported(f"the kernel refuses {value} for {self.subject}") from None


def wants(target: Target) -> Iterator[Want]:
    names = [name for name in THREADS if name in target.settings]
    processes = sorted(system.processes().items()) if names else []
    for name in names:
        pattern, absent = THREADS[name]
        threads = [
            KernelThread(comm, str(pid))
            for pid, comm in processes
            if re.fullmatch(pattern, comm) and _is_kernels(pid)
        ]
        yield from (Want(name, thread, f"FIFO {target.settings[name]}") for thread in threads)
        if not threads:
            yield Want(name, Missing(absent))


def _stat(pid: int) -> list[str]:
    """The fields of ``/proc/PID/stat`` from the third on."""
    return (system.read(f"/proc/{pid}/stat") or "").rpartition(")")[2].split()


def _is_kernels(pid: int) -> bool:
    """Any program may give itself such a name."""
    fields = _stat(pid)
    return bool(fields and int(fields[6]) & _PF_KTHREAD)
