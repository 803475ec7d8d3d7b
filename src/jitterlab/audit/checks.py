"""What an audit looks for. Among findings of one severity, the order here is their rank."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from jitterlab.audit.finding import SEVERITIES, AuditFinding, AuditRule
from jitterlab.common.cpulists import format_list
from jitterlab.common.messages.audit import UNLIMITED, Card, Facts, Limits, Power

_PRIORITY = 80
_ENOUGH_LOCKED_BYTES = 256 << 20
_QUICK_EXIT_US = 10
_SLOW_CLOCKS = ("hpet", "acpi_pm", "pit", "jiffies", "refined-jiffies")
_LIMITS_FILE = "in /etc/security/limits.d/realtime.conf, then log in again"

# fmt: off
VIRTUAL = AuditRule("virtual", "high", "machine",
    "A hypervisor stops its guest when it likes, and no tuning inside can prevent that.",
    remedy="measure on the real machine")
KERNEL = AuditRule("kernel", "high", "kernel",
    "Without PREEMPT_RT, a driver or a lock can keep a loop waiting for milliseconds.",
    {"kernel": "rt"})
DEBUG_KERNEL = AuditRule("debug-kernel", "high", "kernel",
    "Lock debugging slows every lock, and has long stretches with interrupts off.",
    remedy="boot a kernel without CONFIG_LOCKDEP")
RTPRIO = AuditRule("rtprio", "high", "RLIMIT_RTPRIO",
    "A loop without real-time priority waits its turn behind every other program.")
MEMLOCK = AuditRule("memlock", "medium", "RLIMIT_MEMLOCK",
    "A program that cannot lock its memory stalls on page faults, or fails to allocate.")
CPU_QUOTA = AuditRule("cpu-quota", "high", "cgroup CPU quota",
    "A group that has used its quota is stopped until the next period, usually 100 ms long.",
    remedy="remove CPUQuota= or --cpus from the unit or container")
CLOCK = AuditRule("clock-source", "high", "clock source",
    "Each reading of this clock is a system call and a slow bus access.",
    remedy="`dmesg | grep -i clocksource` says why the kernel gave up the TSC")
IDLE = AuditRule("idle-states", "medium", "deepest idle state",
    "A sleeping CPU takes this long to wake, on every cycle.",
    {"power.max_idle_latency": f"{_QUICK_EXIT_US}us"})
GOVERNOR = AuditRule("governor", "medium", "frequency governor",
    "A mostly idle loop runs at the lowest clock, and each change of clock stalls it.",
    {"power.governor": "performance"})
THROTTLING = AuditRule("rt-throttling", "medium", "kernel.sched_rt_runtime_us",
    "Real-time threads that together use more than this of a period are stopped for the rest.",
    {"sysctl.kernel.sched_rt_runtime_us": -1})
FAIR_SERVER = AuditRule("fair-server", "low", "fair server",
    "Starved normal threads get this much of each second, ahead of a real-time one that spins.",
    {"fair_server_runtime": "0"})
SMT = AuditRule("smt", "medium", "SMT",
    "Whatever runs on a sibling thread slows the loop, whatever its priority.",
    {"cmdline.nosmt": True})
RIVAL = AuditRule("rival", "medium", "other tuners",
    "It can undo your tuning at any time.")
SWAP = AuditRule("swap", "low", "swap",
    "A page that is not locked can take milliseconds to come back.",
    {"probe.lock_memory": True}, "call mlockall() in your program, or run swapoff -a")
HUGE_PAGES = AuditRule("huge-pages", "low", "transparent huge pages",
    "Making a huge page stalls the program whose memory is moved.",
    {"memory.transparent_huge_pages": "never"})
KSM = AuditRule("ksm", "low", "KSM",
    "Merged pages fault again when they are written to, locked or not.",
    {"memory.ksm": False})
ISOLATION = AuditRule("no-isolation", "low", "isolated CPUs",
    "The loop shares its CPU's caches and interrupts with everything else.",
    {"shield": True, "probe.cpu": "isolated", "other_irq_cpus": "housekeeping"})
TURBO = AuditRule("turbo", "low", "turbo",
    "The clock follows heat and the other cores' load, and so does the loop's run time.",
    {"power.turbo": False})
GPU = AuditRule("gpu-driver", "medium", "GPU driver",
    "NVIDIA's own driver does not support PREEMPT_RT, and can hold a CPU for long.",
    remedy="measure while the GPU is at work, or use another one")
SECURE_BOOT = AuditRule("secure-boot", "low", "Secure Boot",
    "Only signed kernels and modules load, and lock-down closes debugfs and the SMI counter.",
    remedy="use your distribution's signed RT kernel, or turn it off in the firmware's setup")
DKMS = AuditRule("dkms", "low", "DKMS drivers",
    "Each must build again for an RT kernel, or its device is gone after the reboot.",
    remedy="install the RT kernel's headers, and see `dkms status` before you reboot")
SYSCTLS = {
    "kernel.numa_balancing": AuditRule("numa-balancing", "low", "kernel.numa_balancing",
        "It unmaps pages to see who uses them, so they fault.",
        {"sysctl.kernel.numa_balancing": 0}),
    "kernel.nmi_watchdog": AuditRule("nmi-watchdog", "low", "kernel.nmi_watchdog",
        "It interrupts every CPU now and then, whatever is running.",
        {"sysctl.kernel.nmi_watchdog": 0}),
    "kernel.timer_migration": AuditRule("timer-migration", "low", "kernel.timer_migration",
        "Idle CPUs hand their timers to busy ones, such as the loop's.",
        {"sysctl.kernel.timer_migration": 0}),
}
BUS = AuditRule("card-bus", "high", "link",
    "USB and radio deliver packets in batches, at times of their own.",
    remedy="use a wired PCIe or on-board port")
OUTRANKED = AuditRule("irq-outranked", "medium", "threads above its interrupt thread",
    "While one of them runs, no packet is received.",
    {"irq_priority": 90})
COALESCING = AuditRule("coalescing", "medium", "interrupt coalescing",
    "The card holds a packet back, to save interrupts.",
    {"nic.coalesce.rx-usecs": 0})
EEE = AuditRule("eee", "medium", "Energy-Efficient Ethernet",
    "The link sleeps between cycles, and takes tens of microseconds to wake.",
    {"nic.eee": False})
ASPM = AuditRule("aspm", "medium", "PCIe power saving (ASPM)",
    "The card's bus sleeps between cycles, and can take over 100 us to wake.",
    {"nic.aspm": False})
IRQ_CPUS = AuditRule("irq-unpinned", "low", "its interrupts' CPUs",
    "They can land on any of these, beside any load.",
    {"irq_cpu": "isolated"})
# fmt: on


def findings(facts: Facts) -> list[AuditFinding]:
    found = [
        *_kernel(facts),
        *_limits(facts["limits"]),
        *_power(facts["power"]),
        *(finding for card in facts["cards"] for finding in _card(card)),
        *_scheduling(facts),
        *_rivals(facts["rivals"]),
        *_memory(facts),
        *_booting(facts),
    ]
    return sorted(found, key=lambda finding: SEVERITIES.index(finding.severity))


def _kernel(facts: Facts) -> Iterator[AuditFinding]:
    yield from VIRTUAL(True, facts["virtual"], "virtual")
    real_time, clock = facts["preempt_rt"], facts["clock_source"]
    yield from KERNEL(real_time, not real_time, f"{facts['release']} is not PREEMPT_RT")
    yield from DEBUG_KERNEL(True, facts["debug_kernel"], "built with lock debugging")
    setting = "sysfs.devices/system/clocksource/clocksource0/current_clocksource"
    better = [name for name in facts["clock_sources"] if name not in _SLOW_CLOCKS]
    advice = {"settings": {setting: better[0]}} if better else {}
    yield from CLOCK(clock, clock in _SLOW_CLOCKS, str(clock), **advice)


def _limits(limits: Limits) -> Iterator[AuditFinding]:
    user, rtprio, locked = limits["user"], limits["rtprio"], limits["memlock_bytes"]
    whose = f"for {user}, by {limits['source']}"
    if limits["source"] == "root":
        why = "Root is bound by no limit, but the user who will run the loop is."
        yield AuditFinding(
            "limits", "unknown", "the user's limits: read for root", why, {}, "name that user"
        )
        return
    line = f"put `{user} - rtprio 98` {_LIMITS_FILE}"
    yield from RTPRIO(rtprio, (rtprio or 0) < _PRIORITY, f"{rtprio} {whose}", remedy=line)
    line = f"put `{user} - memlock unlimited` {_LIMITS_FILE}"
    scant = locked != UNLIMITED and (locked or 0) < _ENOUGH_LOCKED_BYTES
    yield from MEMLOCK(locked, scant, f"{(locked or 0) >> 10:,} KiB {whose}", remedy=line)


def _power(power: Power) -> Iterator[AuditFinding]:
    exit_us, governors = power["idle_exit_us"], power["governors"]
    yield from IDLE(exit_us, (exit_us or 0) > _QUICK_EXIT_US, f"{exit_us} us to leave")
    yield from GOVERNOR(governors, governors != ["performance"], ", ".join(governors or ()))
    yield from TURBO(power["turbo"], power["turbo"], "on")


def _scheduling(facts: Facts) -> Iterator[AuditFinding]:
    yield from CPU_QUOTA(facts["cpu_quota"], facts["cpu_quota"], "set for this login")
    runtime, fair_ns = facts["sysctls"].get(THROTTLING.subject), facts["fair_server_ns"]
    period = facts["sysctls"].get("kernel.sched_rt_period_us")
    yield from THROTTLING(runtime, runtime not in (-1, period), f"{runtime} of {period}")
    yield from SMT(facts["smt"], facts["smt"], "on")
    yield from FAIR_SERVER(fair_ns, fair_ns, f"{(fair_ns or 0) / 1e6:g} ms")
    if facts["cpu_count"] != 1:
        yield from ISOLATION(facts["isolated"], not facts["isolated"], "none")
    for name, value in facts["sysctls"].items():
        if name in SYSCTLS:
            yield from SYSCTLS[name](value, value, str(value))


def _rivals(rivals: dict[str, str] | None) -> Iterator[AuditFinding]:
    if rivals is None:
        yield from RIVAL(None, True, "")
    for name, does in (rivals or {}).items():
        settings = (
            {"irqbalance": False} if name == "irqbalance" else {f"services.{name}": "stopped"}
        )
        # Without thermald a hot CPU slows down all the same, and less gently.
        advice = {"remedy": "see to the cooling"} if name == "thermald" else {"settings": settings}
        yield from replace(RIVAL, subject=name)(True, True, f"running; it {does}", **advice)


def _memory(facts: Facts) -> Iterator[AuditFinding]:
    yield from HUGE_PAGES(facts["huge_pages"], facts["huge_pages"] == "always", "always")
    yield from KSM(facts["ksm"], facts["ksm"], "running")
    yield from SWAP(facts["swap"], facts["swap"], "on")


def _booting(facts: Facts) -> Iterator[AuditFinding]:
    nvidia = [name for name in facts["gpu_drivers"] if name.startswith("nvidia")]
    yield from GPU(True, nvidia, ", ".join(nvidia))
    yield from SECURE_BOOT(facts["secure_boot"], facts["secure_boot"], "on")
    yield from DKMS(facts["dkms"], facts["dkms"], ", ".join(facts["dkms"] or ()))


def _card(card: Card) -> Iterator[AuditFinding]:
    name = f"{card['interface']} ({card['driver']})" if card["driver"] else card["interface"]
    for finding in _of_card(card):
        yield replace(finding, read=f"{name}, {finding.read}", interface=card["interface"])


def _of_card(card: Card) -> Iterator[AuditFinding]:
    yield from BUS(True, card["bus"] in ("usb", "wireless"), card["bus"])
    above, usecs, cpus = card["outranked_by"], card["rx_usecs"], card["irq_cpus"]
    yield from OUTRANKED(above, above, ", ".join((above or [])[:3]))
    if card["adaptive_rx"]:
        settings = {"nic.coalesce.adaptive-rx": False, **COALESCING.settings}
        yield from COALESCING(True, True, "adaptive", settings=settings)
    else:
        yield from COALESCING(usecs, usecs, f"rx-usecs {usecs}")
    yield from EEE(card["eee"], card["eee"], "on")
    yield from ASPM(card["aspm"], card["aspm"], "on")
    yield from IRQ_CPUS(cpus, len(cpus or ()) > 1, format_list(cpus or ()))
