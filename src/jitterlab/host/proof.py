"""What a host looks like just before and just after a measurement."""

from __future__ import annotations

import os
import re
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text
from jitterlab.common.messages.proof import MachineProof, Snapshot, Thermal
from jitterlab.common.shell import run
from jitterlab.host import rivals, versions

_SYSCTLS = (
    "kernel.sched_rt_period_us",
    "kernel.sched_rt_runtime_us",
    "kernel.sched_autogroup_enabled",
    "kernel.timer_migration",
    "kernel.nmi_watchdog",
    "kernel.numa_balancing",
    "vm.stat_interval",
    "net.core.busy_poll",
    "net.core.busy_read",
    "net.core.netdev_budget",
    "net.core.netdev_budget_usecs",
)
_SECRET_ARGUMENT = re.compile(
    r'(?i)(\S*(?:pass|secret|token|key|psk|credential|init(?==))[^\s=]*=)(?:"[^"]*"|\S+)|(?<=://)[^\s/@]+(?=@)'
)
_CPU = Path("/sys/devices/system/cpu")


def redact(cmdline: str) -> str:
    """The kernel's own arguments, less the passwords that network boot can put among them."""
    own = cmdline.partition(" -- ")[0]  # The rest belongs to init.
    return _SECRET_ARGUMENT.sub(lambda match: f"{match[1] or ''}***", own)


def booted() -> Snapshot:
    """The running kernel and its command line."""
    system = os.uname()
    return {
        "kernel": {
            "release": system.release,
            "version": system.version,
            "machine": system.machine,
            "preempt_rt": bool(re.search("PREEMPT[_ ]RT", system.version)),
        },
        "cmdline": redact(read_text("/proc/cmdline") or ""),
    }


def observe(interface: str | None) -> Snapshot:
    """Read the live kernel. What the host does not show is left out."""
    return {
        **booted(),
        "cpus": _shown({name: _CPU / name for name in ("online", "isolated", "nohz_full")}),
        "sysctls": _shown({name: Path("/proc/sys", *name.split(".")) for name in _SYSCTLS}),
        "irqs": _irq_placement(),
        "qdiscs": qdiscs(interface) if interface else [],
        "link": _link(interface) if interface else {},
        "thermal": _thermal(),
        "rivals": [rival.name for rival in rivals.running()],
    }


def describe_machine() -> MachineProof:
    cpuinfo = read_text("/proc/cpuinfo") or ""
    model = re.search(r"^(?:model name|Model|Hardware)\s*: (.*)$", cpuinfo, re.M)
    clocks = read_text("/sys/devices/system/clocksource/clocksource0/available_clocksource") or ""
    qemu = read_text("/sys/class/dmi/id/sys_vendor") == "QEMU"
    return {
        "cpu_model": model[1] if model else None,
        "cpu_count": os.cpu_count(),
        "virtual": versions.is_virtual(),
        "emulated": qemu and os.uname().machine == "x86_64" and "kvm-clock" not in clocks,
    }


def _shown(paths: dict[str, Path]) -> dict[str, str]:
    values = {name: read_text(path) for name, path in paths.items()}
    return {name: value for name, value in values.items() if value is not None}


def _irq_placement() -> dict[str, str]:
    placement: dict[str, list[int]] = {}
    for path in Path("/proc/irq").glob("[0-9]*/smp_affinity_list"):
        placement.setdefault(read_text(path) or "", []).append(int(path.parent.name))
    return {cpus: ",".join(map(str, sorted(irqs))) for cpus, irqs in sorted(placement.items())}


def qdiscs(interface: str) -> list[str]:
    try:
        lines = run("tc", "qdisc", "show", "dev", interface).splitlines()
    except LabError as error:
        return [f"unknown: {error}"]
    return [" ".join(re.sub(r"refcnt \d+", "", line).split()) for line in lines]


def _link(interface: str) -> dict[str, str]:
    device = Path("/sys/class/net", interface)
    names = ("operstate", "speed", "duplex", "mtu", "carrier_changes")
    link = {"interface": interface, **_shown({name: device / name for name in names})}
    driver = device / "device/driver"
    return {**link, "driver": driver.resolve().name} if driver.exists() else link


def _numbers(root: Path, pattern: str) -> dict[str, int]:
    found = {p.relative_to(root).parts[0]: read_text(p) or "" for p in sorted(root.glob(pattern))}
    return {name: int(text) for name, text in found.items() if text.lstrip("-").isdigit()}


def _thermal() -> Thermal:
    throttles = [
        *_numbers(_CPU, "cpu[0-9]*/thermal_throttle/core_throttle_count").values(),
        *_numbers(_CPU, "cpu[0-9]*/thermal_throttle/package_throttle_count").values(),
    ]
    firmware = next(Path("/sys/devices/platform").glob("soc*/*firmware/get_throttled"), None)
    found = Thermal()
    if millidegrees := _numbers(Path("/sys/class/thermal"), "thermal_zone*/temp"):
        found["millidegrees"] = millidegrees
    if clock_khz := _numbers(_CPU / "cpufreq", "policy*/scaling_cur_freq"):
        found["clock_khz"] = clock_khz
    if throttles:
        found["throttle_count"] = sum(throttles)
    if firmware and (bits := read_text(firmware)):
        found["firmware_throttled"] = bits
    return found
