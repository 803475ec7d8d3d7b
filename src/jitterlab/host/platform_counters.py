"""The time that the platform took from a host: steal, cgroup throttling and SMIs.

What cannot be read is None, never zero.
"""

from __future__ import annotations

import os
import time
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from jitterlab.common.files import read_text
from jitterlab.common.messages.proof import PlatformProof, Throttling

_MSR_SMI_COUNT = 0x34  # Intel's, 32 bits wide. On other CPUs the read fails.


class Counters(NamedTuple):
    at_ns: int
    steal_ns: dict[str, int]
    cgroups: dict[str, Throttling]
    smi_count: int | None


def read_counters(virtual: bool, root: Path = Path("/"), pid: int | str = "self") -> Counters:
    """A guest's SMI counter does not see the firmware of the real machine, so it is not read."""
    smi_count = None if virtual else _smi_count(root)
    return Counters(time.monotonic_ns(), _steal_ns(root), cgroups(pid, root), smi_count)


def growth(before: Counters, after: Counters, probe_in_cgroups: bool) -> PlatformProof:
    steal_ns = {
        cpu: stolen - before.steal_ns[cpu]
        for cpu, stolen in after.steal_ns.items()
        if stolen >= before.steal_ns.get(cpu, stolen + 1)
    }
    if not any(after.steal_ns.values()):
        steal_ns = {}  # Linux also shows 0 under a hypervisor that does not report steal.
    throttling = {
        path: Throttling(
            periods=now["periods"] - then["periods"],
            throttled_periods=now["throttled_periods"] - then["throttled_periods"],
            throttled_ns=now["throttled_ns"] - then["throttled_ns"],
        )
        for path, now in after.cgroups.items()
        if (then := before.cgroups.get(path))
    }
    smi_count = None
    if before.smi_count is not None and after.smi_count is not None:
        smi_count = (after.smi_count - before.smi_count) % 2**32
    return PlatformProof(
        window_ns=after.at_ns - before.at_ns,
        steal_ns=steal_ns or None,
        cgroups=throttling or None,
        probe_in_cgroups=probe_in_cgroups,
        smi_count=smi_count,
    )


def _lines(path: Path) -> list[str]:
    return (read_text(path) or "").splitlines()


def _steal_ns(root: Path) -> dict[str, int]:
    tick_ns = 10**9 // os.sysconf("SC_CLK_TCK")
    rows = [line.split() for line in _lines(root / "proc/stat") if line.startswith("cpu")]
    return {row[0][3:]: int(row[8]) * tick_ns for row in rows if row[0] != "cpu" and len(row) > 8}


def cgroups(pid: int | str, root: Path = Path("/")) -> dict[str, Throttling]:
    """A quota throttles every cgroup below it, but is counted only where it is set."""
    member = {}
    for line in _lines(root / f"proc/{pid}/cgroup"):
        _, controllers, path = line.split(":", 2)
        member.update(dict.fromkeys(controllers.split(","), PurePosixPath(path)))
    version_1 = "cpu" in member
    own = member.get("cpu" if version_1 else "")
    mount = _cpu_mount(root, version_1)
    if not (own and mount) or ".." in own.parts:
        return {}
    top, folder = mount
    found = {}
    for cgroup in (own, *own.parents):
        if not cgroup.is_relative_to(top):
            break
        stat = dict(line.split() for line in _lines(folder / cgroup.relative_to(top) / "cpu.stat"))
        if "nr_throttled" in stat:
            time_ns = stat["throttled_time"] if version_1 else 1000 * int(stat["throttled_usec"])
            found[str(cgroup)] = Throttling(
                periods=int(stat["nr_periods"]),
                throttled_periods=int(stat["nr_throttled"]),
                throttled_ns=int(time_ns),
            )
    return found


def _cpu_mount(root: Path, version_1: bool) -> tuple[str, Path] | None:
    """The highest cgroup that the CPU controller's mount shows, and its folder."""
    for line in _lines(root / "proc/self/mountinfo"):
        fields = line.split(" ")
        top, point, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
        if (kind == "cgroup" and "cpu" in options) if version_1 else kind == "cgroup2":
            return top, root / point.lstrip("/")
    return None


def _smi_count(root: Path) -> int | None:
    """An SMI stops every CPU, so one speaks for all. It takes root and the ``msr`` driver."""
    try:
        with open(root / f"dev/cpu/{min(os.sched_getaffinity(0))}/msr", "rb", buffering=0) as msr:
            return int.from_bytes(os.pread(msr.fileno(), 8, _MSR_SMI_COUNT)[:4], "little")
    except OSError:
        return None
