"""The settings of the test link's card: its interrupts, its queues and its qdisc."""

from __future__ import annotations

from jitterlab.common.catalog import values
from jitterlab.common.catalog.entry import Setting
from jitterlab.common.catalog.network import OFFLOADS, QDISCS
from jitterlab.common.catalog.values import CPU, CPUS, RATE, Choice, OnOff, Time, Whole

# fmt: off
CARD = (
    Setting("irq_cpu", "irq", CPU,
            "Pins [the probe's interrupts](cards.md#interrupts) and their threads"),
    Setting("irq_priority", "irq", Whole(1, 99),
            "Their threads' SCHED_FIFO priority. A stock kernel has no such threads without "
            "`cmdline.threadirqs`"),
    Setting("napi_cpu", "irq", CPU,
            "Pins the card's NAPI threads, which `nic.napi.threaded` makes. By default `irq_cpu`"),
    Setting("napi_priority", "irq", Whole(1, 99),
            "Their SCHED_FIFO priority. By default `irq_priority`"),
    Setting("other_irq_cpus", "irq", CPUS,
            "Keeps all other interrupts, and new ones, within these"),
    Setting("irqbalance", "irq", OnOff(only=False),
            "Stops irqbalance. `irq_cpu` and `other_irq_cpus` imply it"),

    Setting("nic.channels", "nic", Whole(1, 4096),
            "Queues. A qdisc that needs three implies at least that"),
    *(Setting(f"nic.coalesce.{name}", "nic", Whole(0, 10**6), "Interrupt coalescing")
      for name in ("rx-usecs", "tx-usecs", "rx-frames", "tx-frames")),
    *(Setting(f"nic.coalesce.{name}", "nic", OnOff(), "Adaptive coalescing")
      for name in ("adaptive-rx", "adaptive-tx")),
    *(Setting(f"nic.ring.{name}", "nic", Whole(1, 2**20), "Descriptors in each ring")
      for name in ("rx", "tx")),
    Setting("nic.pause.autoneg", "nic", OnOff(),
            "Negotiates pause frames. `nic.pause.rx` and `nic.pause.tx` imply false"),
    Setting("nic.pause.rx", "nic", OnOff(), "Obeys pause frames"),
    Setting("nic.pause.tx", "nic", OnOff(), "Sends pause frames"),
    Setting("nic.eee", "nic", OnOff(), "Energy-Efficient Ethernet"),
    Setting("nic.aspm", "nic", OnOff(), "The power saving states of the card's PCIe link"),
    Setting("nic.napi.threaded", "nic", OnOff(),
            "Receives in a kernel thread for each queue, in place of a softirq"),
    Setting("nic.napi.defer_hard_irqs", "nic", Whole(0, 2**31 - 1),
            "Empty polls before the card may interrupt again. It needs `gro_flush_timeout`"),
    Setting("nic.napi.gro_flush_timeout", "nic", Time("0", "1s"),
            "The time between those polls, and so how long a packet may wait"),
    *(Setting(f"nic.offload.{name}", "nic", OnOff(), "An offload, as `ethtool -K` names it")
      for name in OFFLOADS if name != "ntuple"),
    Setting("nic.steering", "nic", Choice("peer", "vlan"),
            "Receives on queue 0 the peer's UDP and TCP, or frames with the probe's VLAN priority. "
            "A card that cannot match them receives everything there"),
    Setting("nic.vlan", "nic", Whole(1, 4094),
            "Carries what passes between client and server on this VLAN. Both ends need it. Other "
            "traffic stays untagged"),
    Setting("nic.vlan_priority_map", "nic", values.PRIORITY_MAP,
            "Socket priority to VLAN priority. By default one to one"),

    Setting("qdisc", "qdisc", Choice(*QDISCS), "The [queueing discipline](cards.md#queueing)"),
    Setting("qdisc.bulk_rate", "qdisc", RATE, "The limit of `prio`'s bulk class. By default none"),
    Setting("qdisc.reserved_rate", "qdisc", RATE, "What `cbs` shapes the first class to",
            default="20%"),
    Setting("qdisc.delta", "qdisc", Time("1us", "1s"), "How early `etf` hands a packet on",
            default="300us"),
    Setting("qdisc.cycle", "qdisc", Time("10us", "1s"), "The length of `taprio`'s schedule",
            default="1ms"),
    Setting("qdisc.window", "qdisc", Time("1us", "1s"),
            "How long `taprio` opens the timed class in each cycle", default="250us"),
    Setting("qdisc.offload", "qdisc", OnOff(only=True),
            "Has the card carry out `etf` or `taprio`, by its own clock"),
)
# fmt: on
