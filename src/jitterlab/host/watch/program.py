"""What ``/proc`` shows of the watched program, and how a trace instance follows it."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text, sha256
from jitterlab.common.messages.proof import ProbeProof
from jitterlab.host import procfs
from jitterlab.host.tracing import tracefs

_FIRST_PID_NAMESPACE = 0xEFFFFFFC
_POLICIES = {0: "OTHER", 1: "FIFO", 2: "RR", 3: "BATCH", 5: "IDLE", 6: "DEADLINE"}


def follow(instances: Sequence[Path], pid: int, attached: bool) -> None:
    """Limit the instances to a process and all that it starts from now on.

    Once ``attached``, also to its other threads and to what it has started already.
    """
    if os.stat("/proc/self/ns/pid").st_ino != _FIRST_PID_NAMESPACE:
        raise LabError(
            "the kernel's events do not know a container's processes; watch from outside"
        )
    for instance in instances:
        tracefs.configure(instance, {"options/event-fork": 1})
    known: set[int] = set()
    for _ in range(3):  # A thread may start another before it is followed itself.
        if new := (_family(pid) if attached else {pid}) - known:
            known |= new
            for instance in instances:
                tracefs.configure(instance, {"set_event_pid": " ".join(map(str, new))})
    if not known:
        raise LabError(f"process {pid} has ended")


def _family(pid: int) -> set[int]:
    """Without ourselves, for we may descend from a shell that is watched."""
    parents = {each.pid: each.parent for each in procfs.processes() if each.pid != os.getpid()}
    members = {pid}
    while children := {child for child, parent in parents.items() if parent in members} - members:
        members |= children
    return {tid for member in members for tid in threads(member)}


def threads(pid: int) -> set[int]:
    try:
        return set(map(int, os.listdir(f"/proc/{pid}/task")))
    except OSError:
        return set()


def has_ended(pid: int) -> bool:
    """A process whose first thread has ended shows as a zombie while the others run."""
    found = procfs.process(pid)
    return not found or (found.state == "Z" and len(threads(pid)) < 2)


def machine(tid: int) -> int:
    """The ``e_machine`` of a thread's program, or ours if it has ended."""
    try:
        with open(f"/proc/{tid}/exe", "rb") as file:
            return int.from_bytes(file.read(20)[18:], sys.byteorder)
    except OSError:
        return machine(os.getpid())


def scheduling(tid: int) -> ProbeProof:
    """Empty if the thread has ended."""
    with contextlib.suppress(ProcessLookupError):
        policy = os.sched_getscheduler(tid) & ~os.SCHED_RESET_ON_FORK
        return {
            "policy": f"SCHED_{_POLICIES.get(policy, policy)}",
            "priority": os.sched_getparam(tid).sched_priority,
            "cpus": sorted(os.sched_getaffinity(tid)),
            "memory_locked": "VmLck:\t       0 kB" not in (read_text(f"/proc/{tid}/status") or ""),
        }
    return {}


def hashes(tid: int) -> dict[str, str]:
    file = Path(f"/proc/{tid}/exe")
    with contextlib.suppress(OSError):
        return {os.readlink(file): sha256(file)}
    return {}
