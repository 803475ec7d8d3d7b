"""The causes that a delay can have, and what addresses each."""

from __future__ import annotations

from dataclasses import dataclass

TASK, IRQ, SOFTIRQ, KSOFTIRQD = "task", "irq", "softirq", "ksoftirqd"
THROTTLING, TIMER, OUTSIDE, UNEXPLAINED = "throttling", "timer", "outside", "unexplained"
CGROUP, IDLE, NMI, PLATFORM = "cgroup", "idle", "nmi", "platform"
COMPUTATION, FAULT, LOCK, INVERSION = "computation", "fault", "lock", "inversion"
DISK, PACKET, CALL = "disk", "packet", "call"
STAYED_IDLE = UNEXPLAINED, "the CPU stayed idle"
PROBE_TASK = "jitterprobe"


@dataclass(frozen=True)
class Cause:
    title: str
    settings: tuple[str, ...] = ()
    """The likeliest help first."""
    remedy: str = ""


_OFF_THIS_CPU = (
    "Move the interrupts off the loop's CPU, or boot a real-time kernel and outrank them."
)
CAUSES = {
    TASK: Cause(
        "preempted by a task",
        ("probe.priority", "probe.cpu", "shield"),
        "Give the loop a CPU of its own, or a higher real-time priority than that task. If it has "
        "one, boot a real-time kernel.",
    ),
    IRQ: Cause("an interrupt", ("other_irq_cpus", "irq_cpu", "irq_priority"), _OFF_THIS_CPU),
    SOFTIRQ: Cause("a softirq", ("irq_cpu", "nic.steering", "kernel"), _OFF_THIS_CPU),
    KSOFTIRQD: Cause(
        "deferred to ksoftirqd",
        ("nic.steering", "irq_cpu", "kernel"),
        "Give the loop's packets a queue and a CPU of their own.",
    ),
    THROTTLING: Cause(
        "RT throttling",
        ("sysctl.kernel.sched_rt_runtime_us", "fair_server_runtime"),
        "Find the real-time thread that never sleeps, or lift the limit.",
    ),
    CGROUP: Cause(
        "a throttled cgroup",
        ("probe.priority",),
        "Lift the quota (cpu.max, CPUQuota= or --cpus), or give the loop a real-time priority.",
    ),
    TIMER: Cause(
        "a late timer",
        ("power.max_idle_latency", "probe.spin", "kernel"),
        "Give the loop a real-time priority, which ends timer slack, and a real-time kernel.",
    ),
    IDLE: Cause(
        "leaving an idle state",
        ("power.max_idle_latency", "probe.cpu_dma_latency"),
        "Keep the loop's CPU out of that idle state.",
    ),
    NMI: Cause("an NMI", ("sysctl.kernel.nmi_watchdog",), "Stop profilers and the NMI watchdog."),
    PLATFORM: Cause(
        "lost to the platform",
        remedy="Firmware or a hypervisor stopped the CPU. Measure on the real machine, and look "
        "through its BIOS with `jitterlab run noise`.",
    ),
    OUTSIDE: Cause(
        "outside both hosts",
        ("qdisc", "probe.socket_priority", "nic.coalesce.rx-usecs", "nic.eee"),
        "Give the loop's packets priority, or a link of their own.",
    ),
    COMPUTATION: Cause(
        "its own computation", remedy="Bound the work of one cycle, or move it to another thread."
    ),
    FAULT: Cause(
        "a page fault",
        remedy="Lock memory with mlockall(MCL_CURRENT | MCL_FUTURE), and allocate before the loop.",
    ),
    LOCK: Cause("a lock", remedy="Hold the lock more briefly, or share the data without a lock."),
    INVERSION: Cause(
        "priority inversion",
        remedy="Use a priority-inheritance mutex (PTHREAD_PRIO_INHERIT), or no lock in the loop.",
    ),
    DISK: Cause(
        "waiting for the disk",
        remedy="Move that read or write out of the loop, to a thread of lower priority.",
    ),
    PACKET: Cause(
        "a late packet",
        ("qdisc", "nic.coalesce.rx-usecs"),
        "Watch its sender and measure the link, or give the call a timeout.",
    ),
    CALL: Cause(
        "a blocking call", remedy="Move that call out of the loop, or make it non-blocking."
    ),
    UNEXPLAINED: Cause("unexplained"),
}
_ONLY_THE_PROBES = ("probe.spin", "probe.cpu_dma_latency")


def settings_against(cause: str, culprit: str, watched: bool = False) -> tuple[str, ...]:
    if (cause, culprit) == (TASK, PROBE_TASK):  # It kept its own interrupt's thread waiting.
        return "irq_priority", "irq_cpu"
    return tuple(s for s in CAUSES[cause].settings if not (watched and s in _ONLY_THE_PROBES))


@dataclass(frozen=True)
class Step:
    """A stretch of time on the way of a delayed request, and what it went to."""

    start_ns: int
    end_ns: int
    cause: str
    culprit: str = ""
    cpu: int | None = None
    role: str | None = None
    stack: str = ""
    interrupted: str = ""
    """For time lost below the scheduler, the cause that it broke into."""

    @property
    def length_ns(self) -> int:
        return self.end_ns - self.start_ns
