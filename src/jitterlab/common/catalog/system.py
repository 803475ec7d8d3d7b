"""The settings of the machine as a whole: its CPUs' clocks, kernel threads and memory."""

from __future__ import annotations

from jitterlab.common.catalog import values
from jitterlab.common.catalog.entry import Setting
from jitterlab.common.catalog.values import FREQUENCY, Choice, OnOff, Time, Whole

PER_CPU = {
    "governor": (
        values.Matching(r"[a-z_]+", "a governor's name, such as performance"),
        "The cpufreq governor of every CPU",
    ),
    "min_frequency": (FREQUENCY, "The lower bound of every CPU's clock"),
    "max_frequency": (FREQUENCY, "The upper bound of every CPU's clock"),
    "energy_preference": (
        Choice("performance", "balance_performance", "balance_power", "power"),
        "The hint (EPP) to CPUs that choose their own clock",
    ),
    "resume_latency": (
        Time("0", "1s"),
        "The longest that any CPU may take to leave an idle state. At `0` it polls",
    ),
}
"""Each is ``power.NAME``, and ``power.isolated.NAME`` for the isolated CPUs."""

# fmt: off
SYSTEM = (
    Setting("power.turbo", "sysctl", OnOff(), "Lets CPUs run above their base clock"),
    *(Setting(f"power.{name}", "sysctl", *entry) for name, entry in PER_CPU.items()),
    *(Setting(f"power.isolated.{name}", "sysctl", value,
              f"Takes the place of `power.{name}` [on the isolated CPUs](profiles.md#power)")
      for name, (value, _) in PER_CPU.items()),
    Setting("power.max_idle_latency", "sysctl", Time("0", "1s"),
            "Disables the idle states that take longer to leave, and enables the others"),

    Setting("ksoftirqd_priority", "sysctl", Whole(1, 99),
            "The SCHED_FIFO priority of `ksoftirqd`, which takes over deferred network work"),
    Setting("ktimers_priority", "sysctl", Whole(1, 99),
            "The SCHED_FIFO priority of `ktimers`, which runs the timers of an RT kernel"),
    Setting("rcu_priority", "sysctl", Whole(1, 99),
            "The SCHED_FIFO priority of `rcuc`, `rcub` and RCU's grace-period thread"),

    Setting("memory.transparent_huge_pages", "sysctl", Choice("always", "madvise", "never"),
            "Where the kernel makes huge pages by itself. RT kernels never do"),
    Setting("memory.ksm", "sysctl", OnOff(),
            "Scans for equal pages and merges them. Pages that are merged already stay so"),
)
# fmt: on
