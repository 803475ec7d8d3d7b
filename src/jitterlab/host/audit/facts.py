"""Everything that an audit reads."""

from __future__ import annotations

import os
import re
from pathlib import PurePosixPath

from jitterlab.common.cpulists import parse_list
from jitterlab.common.messages.audit import Facts, Power
from jitterlab.host import rivals, versions
from jitterlab.host.audit import cards, limits
from jitterlab.host.boot import dkms, secure
from jitterlab.host.boot.machine import Machine
from jitterlab.host.tuning import system

_CPU = "/sys/devices/system/cpu"
_CLOCKS = "/sys/devices/system/clocksource/clocksource0"
_SYSCTLS = (
    "sched_rt_runtime_us",
    "sched_rt_period_us",
    "nmi_watchdog",
    "numa_balancing",
    "timer_migration",
)
_FAIR_SERVER_SINCE = (6, 12)


def read(user: str | None, interface: str | None) -> Facts:
    machine, release = Machine(system.ROOT), system.read("/proc/sys/kernel/osrelease")
    version, online = system.read("/proc/sys/kernel/version"), system.read(f"{_CPU}/online")
    swaps, isolated = system.read("/proc/swaps"), system.read(f"{_CPU}/isolated")
    tuners = {rival.name: rival.does for rival in rivals.running()}
    return Facts(
        release=release,
        preempt_rt=None if version is None else bool(re.search("PREEMPT[_ ]RT", version)),
        debug_kernel=system.path("/proc/lockdep_stats").exists(),
        virtual=versions.is_virtual(),
        limits=limits.of_user(user),
        sysctls={
            f"kernel.{name}": _number(f"/proc/sys/kernel/{name}")
            for name in _SYSCTLS
            if name.startswith("sched_rt") or system.path(f"/proc/sys/kernel/{name}").exists()
        },
        fair_server_ns=_fair_server_ns(release),
        cpu_quota=_has_cpu_quota(),
        cpu_count=len(parse_list(online)) if online else None,
        isolated=None if isolated is None else sorted({*parse_list(isolated), *_shielded()}),
        smt=_has_siblings(),
        clock_source=system.read(f"{_CLOCKS}/current_clocksource"),
        clock_sources=(system.read(f"{_CLOCKS}/available_clocksource") or "").split(),
        power=Power(governors=_governors(), turbo=_turbo(), idle_exit_us=_idle_exit_us()),
        huge_pages=_huge_pages(),
        ksm=_ksm(),
        swap=bool(swaps.splitlines()[1:]) if swaps else _absent("/proc/swaps"),
        rivals=tuners if tuners or cards.sees_every_process() else None,
        gpu_drivers=versions.gpu_drivers(),
        secure_boot=secure.secure_boot(machine),
        dkms=_dkms(machine),
        cards=cards.read(interface),
    )


def _number(path: str) -> int | None:
    text = system.read(path) or ""
    return int(text) if re.fullmatch(r"-?[0-9]+", text) else None


def _absent(path: str) -> bool | None:
    """False for a feature that the kernel was built without, and unknown for a hidden one."""
    found = system.path(path)
    return False if os.access(found.parent, os.R_OK | os.X_OK) and not found.exists() else None


def _fair_server_ns(release: str | None) -> int | None:
    numbers = tuple(map(int, re.findall("[0-9]+", release or "")[:2]))
    if len(numbers) == 2 and numbers < _FAIR_SERVER_SINCE:
        return 0
    folder = system.path("/sys/kernel/debug/sched/fair_server")
    cpus = os.listdir(folder) if os.access(folder, os.R_OK) else []
    runtimes = [_number(f"/sys/kernel/debug/sched/fair_server/{cpu}/runtime") for cpu in cpus]
    # One CPU without the server is enough for the loop.
    return min((runtime for runtime in runtimes if runtime is not None), default=None)


def _has_cpu_quota() -> bool | None:
    readings = []
    for line in (system.read("/proc/self/cgroup") or "").splitlines():
        _, controllers, own = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        root, name = ("/cpu", "cpu.cfs_quota_us") if controllers else ("", "cpu.max")
        folders = [PurePosixPath(own), *PurePosixPath(own).parents]
        readings += [system.read(f"/sys/fs/cgroup{root}{folder}/{name}") for folder in folders]
    if any(text and text.split()[0] not in ("max", "-1") for text in readings):
        return True
    return False if any(readings) or system.read("/sys/fs/cgroup/cgroup.controllers") else None


def _shielded() -> list[int]:
    """CPUs that the first process may not use are isolated too, by affinity or by a cpuset."""
    status = system.read("/proc/1/status") or ""
    allowed, online = (
        re.search(r"Cpus_allowed_list:\s*(\S+)", status),
        system.read(f"{_CPU}/online"),
    )
    return sorted({*parse_list(online)} - {*parse_list(allowed[1])}) if allowed and online else []


def _has_siblings() -> bool | None:
    lists = [system.read(p) for p in system.glob(f"{_CPU}/cpu[0-9]*/topology/thread_siblings_list")]
    return any(len(parse_list(text)) > 1 for text in lists) if lists and all(lists) else None


def _governors() -> list[str] | None:
    found = [system.read(p) for p in system.glob(f"{_CPU}/cpu[0-9]*/cpufreq/scaling_governor")]
    return sorted(set(filter(None, found))) or None


def _turbo() -> bool | None:
    if (forbidden := _number(f"{_CPU}/intel_pstate/no_turbo")) is not None:
        return not forbidden
    paths = [f"{_CPU}/cpufreq/boost", *system.glob(f"{_CPU}/cpufreq/policy*/boost")]
    boosts = [number for number in map(_number, paths) if number is not None]
    return any(boosts) if boosts else None


def _idle_exit_us() -> int | None:
    exits = []
    for state in system.glob(f"{_CPU}/cpu[0-9]*/cpuidle/state[0-9]*"):
        if (latency := _number(f"{state}/latency")) is None:
            return None
        limit = system.read(f"{PurePosixPath(state).parents[1]}/power/pm_qos_resume_latency_us")
        barred = limit == "n/a" or (limit and limit.isdecimal() and 0 < int(limit) < latency)
        exits.append(0 if barred or _number(f"{state}/disable") else latency)
    polls = "idle=poll" in (system.read("/proc/cmdline") or "").split()
    return max(exits, default=0 if polls else None)


def _huge_pages() -> str | None:
    chosen = re.search(
        r"\[(\w+)\]", system.read("/sys/kernel/mm/transparent_hugepage/enabled") or ""
    )
    lacking = _absent("/sys/kernel/mm/transparent_hugepage") is False
    return chosen[1] if chosen else "never" if lacking else None


def _ksm() -> bool | None:
    running = _number("/sys/kernel/mm/ksm/run")
    return _absent("/sys/kernel/mm/ksm") if running is None else running == 1


def _dkms(machine: Machine) -> list[str] | None:
    folder = machine.path("/var/lib/dkms")
    if folder.exists() and not os.access(folder, os.R_OK | os.X_OK):
        return None
    return [module.name for module in dkms.modules(machine)]
