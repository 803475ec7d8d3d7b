"""Sysctls, the fair server, the workqueue mask, and power management."""

from __future__ import annotations

from collections.abc import Iterator

from jitterlab.common.errors import InputError
from jitterlab.host.tuning import cpus, system
from jitterlab.host.tuning.knob import File, MaskFile, Missing, Want
from jitterlab.host.tuning.target import Target

_CPU = "/sys/devices/system/cpu"
_FAIR_SERVER = "/sys/kernel/debug/sched/fair_server"
_RT_RUNTIME = "sysctl.kernel.sched_rt_runtime_us"


def wants(target: Target) -> Iterator[Want]:
    for key, value in target.under("sysctl.").items():
        yield _sysctl(f"sysctl.{key}", value)
    if "fair_server_runtime" in target.settings:
        yield from _fair_server(target, "fair_server_runtime")
    if "workqueue_cpus" in target.settings:
        mask = MaskFile("/sys/devices/virtual/workqueue/cpumask")
        yield Want("workqueue_cpus", mask, cpus.format_list(target.cpus("workqueue_cpus")))
    if "power.governor" in target.settings:
        yield from _governor(target, "power.governor")
    if "power.max_idle_latency" in target.settings:
        yield from _idle_states(target, "power.max_idle_latency")


def _sysctl(name: str, value: object) -> Want:
    return Want(name, File("/proc/sys" + name.removeprefix("sysctl").replace(".", "/")), str(value))


def _fair_server(target: Target, name: str) -> Iterator[Want]:
    # Housekeeping CPUs keep theirs: it is what lets a login through beside a runaway task.
    isolated = target.layout.resolve(name, "isolated")
    if not system.path(_FAIR_SERVER).is_dir():
        yield Want(name, Missing("no fair server: it needs Linux 6.12 and a mounted debugfs"))
        return
    # 6.12 loses count of the servers' bandwidth, and then refuses to lower one unless its
    # admission control is off.
    if _RT_RUNTIME not in target.settings:
        yield _sysctl(_RT_RUNTIME, -1)
    elif str(target.get(_RT_RUNTIME)) != "-1":
        raise InputError(f"{name}: the kernel allows it only with {_RT_RUNTIME}: -1")
    for cpu in isolated:
        yield Want(name, File(f"{_FAIR_SERVER}/cpu{cpu}/runtime"), str(target.nanoseconds(name)))


def _governor(target: Target, name: str) -> Iterator[Want]:
    # The policy of an offline CPU stays listed, but cannot be read.
    listed = system.glob(f"{_CPU}/cpufreq/policy*")
    policies = [policy for policy in listed if system.read(f"{policy}/affected_cpus")]
    if not policies:
        yield Want(name, Missing("no CPU frequency driver"))
    for policy in policies:
        yield Want(name, File(f"{policy}/scaling_governor"), target.get(name))


def _idle_states(target: Target, name: str) -> Iterator[Want]:
    states = system.glob(f"{_CPU}/cpu[0-9]*/cpuidle/state*")
    if not states:
        yield Want(name, Missing("no CPU idle driver"))
    for state in states:
        too_deep = int(system.read(f"{state}/latency") or 0) * 1000 > target.nanoseconds(name)
        yield Want(name, File(f"{state}/disable"), str(int(too_deep)))
