"""The causes that a delay can have, and the settings that address each."""

from __future__ import annotations

from dataclasses import dataclass

TASK, IRQ, SOFTIRQ, KSOFTIRQD = "task", "irq", "softirq", "ksoftirqd"
THROTTLING, TIMER, OUTSIDE, UNEXPLAINED = "throttling", "timer", "outside", "unexplained"
PROBE_TASK = "jitterprobe"


@dataclass(frozen=True)
class Cause:
    title: str
    settings: tuple[str, ...]
    """The likeliest help first."""


CAUSES = {
    TASK: Cause("preempted by a task", ("probe.priority", "probe.cpu", "shield")),
    IRQ: Cause("an interrupt", ("other_irq_cpus", "irq_cpu", "irq_priority")),
    SOFTIRQ: Cause("a softirq", ("irq_cpu", "nic.steering", "kernel")),
    KSOFTIRQD: Cause("deferred to ksoftirqd", ("nic.steering", "irq_cpu", "kernel")),
    THROTTLING: Cause(
        "RT throttling", ("sysctl.kernel.sched_rt_runtime_us", "fair_server_runtime")
    ),
    TIMER: Cause("a late timer", ("power.max_idle_latency", "probe.spin", "kernel")),
    OUTSIDE: Cause(
        "outside both hosts", ("qdisc", "probe.socket_priority", "nic.coalesce.rx-usecs", "nic.eee")
    ),
    UNEXPLAINED: Cause("unexplained", ()),
}


def settings_against(cause: str, culprit: str) -> tuple[str, ...]:
    if (cause, culprit) == (TASK, PROBE_TASK):  # It kept its own interrupt's thread waiting.
        return "irq_priority", "irq_cpu"
    return CAUSES[cause].settings


@dataclass(frozen=True)
class Step:
    """A stretch of time on the way of a delayed request, and what it went to."""

    start_ns: int
    end_ns: int
    cause: str
    culprit: str = ""
    cpu: int | None = None
    role: str | None = None

    @property
    def length_ns(self) -> int:
        return self.end_ns - self.start_ns
