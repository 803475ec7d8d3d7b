"""What an export's script has noted, as journal entries, so that verifying can judge its work."""

from __future__ import annotations

from jitterlab.common.messages.export import RECEIPTS
from jitterlab.host.tuning import cpus, ethtool, irq, qdisc, system
from jitterlab.host.tuning.journal import KnobEntry
from jitterlab.host.tuning.knob import Want


def is_by_tuned() -> bool:
    return system.path(f"{RECEIPTS}/by-tuned").exists()


def entry(want: Want) -> KnobEntry | None:
    """A note starts with the value that was written, and a note of another value does not count."""
    knob = want.knob
    kinds = ((irq.Affinity, "irq"), (qdisc.Qdisc, "qdisc"), (ethtool.Steering, "steer"))
    kind = next((name for base, name in kinds if isinstance(knob, base)), None)
    written, _, noted = (system.read(f"{RECEIPTS}/{kind}.{knob.subject}") or "").partition("\n")
    if not kind or written != (want.value if kind == "irq" else " ".join(want.value)):
        return None
    found = KnobEntry(setting=want.setting, value=want.value, saved=None)
    if noted == "refused":
        found["refused"] = "the kernel refused it"
    elif isinstance(knob, qdisc.Qdisc):
        carrier_changes, _, shown = noted.partition("\n")
        found["receipt"] = qdisc.receipt_of(shown, carrier_changes)
    elif isinstance(knob, ethtool.Steering):
        found["receipt"] = knob.receipt_of(noted)
    else:
        allowed, counts = cpus.parse_list(want.value), (each.split("=") for each in noted.split())
        found["receipt"] = sum(int(count) for cpu, count in counts if int(cpu) not in allowed)
    return found
