"""Queueing disciplines. Each has three classes; the probe's is the first, ``100:1``."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from jitterlab.common.catalog.network import QDISCS, QDISCS_OF_PARAMETER, TIMED_QDISCS
from jitterlab.common.catalog.settings import entry, in_section, value_of
from jitterlab.common.errors import InputError
from jitterlab.common.units import parse_duration
from jitterlab.host.tuning import ethtool, sysctl, system
from jitterlab.host.tuning.knob import Knob, Missing, Unsupported, Want
from jitterlab.host.tuning.target import Target

PRIORITY_QUEUE = 0
CLASSES = 3

_MAP = "2 2 1 1 0" + " 2" * 11
# etf drops whatever has no launch time. No IP TOS maps to priority 3; SSH's can map to 2.
_TIMED_MAP = "2 2 2 1 0" + " 2" * 11
_FIFO = "parent 100:1 handle 110: pfifo limit 1000"
_FRAME_OVERHEAD = 42  # Preamble, header, VLAN tag, checksum and gap.
_ASSUMED_MBIT = 1000
_CLOCKS_AGREE_NS = 100_000


class _Quirk(NamedTuple):
    kinds: tuple[str, ...]
    """The qdiscs that it defeats."""
    fact: str


_SEGMENTS = _Quirk(("mqprio", "taprio"), "sends all large TCP segments by the probe's queue")
_QUIRKS = {
    "fec": _Quirk(("mqprio", "taprio"), "picks the queue by VLAN tag alone, and 0 without one"),
    "bcmgenet": _Quirk(("mqprio",), "gives the probe's queue the least weight"),
    **dict.fromkeys(("st_gmac", "st_xgmac"), _SEGMENTS),
}
"""The drivers on which a queue for each class does not set the probe apart."""


class Qdisc(Knob):
    """An interface's whole tree. The value is a list of arguments to ``tc qdisc replace``."""

    essential = True

    def read(self) -> Any:
        lines = [line.split() for line in self._shown() if line.startswith("qdisc")]
        return ", ".join(f"{w[1]} {w[2]}" for w in lines if w[2] != "0:" or w[3] == "root")

    def write(self, value: Any) -> Any:
        self.undo(None)  # mqprio cannot be changed in place.
        for arguments in value:
            system.run("tc", "qdisc", "replace", "dev", self.subject, *arguments.split())
        return self._receipt()

    def holds(self, value: Any, receipt: Any) -> bool:
        # tc prints other units and roundings than it takes, so compare with what it printed then.
        return bool(self._receipt() == receipt)

    def _receipt(self) -> list[str]:
        flaps = system.read(f"/sys/class/net/{self.subject}/carrier_changes") or ""
        return receipt_of(system.run("tc", "qdisc", "show", "dev", self.subject), flaps)

    def undo(self, saved: Any) -> None:
        if not self.is_default():
            system.run("tc", "qdisc", "del", "dev", self.subject, "root")

    def is_default(self) -> bool:
        return not any(re.match(r"qdisc \S+ (?!0:)\S+ root", line) for line in self._shown())

    def _shown(self) -> list[str]:
        return _lines(system.run("tc", "qdisc", "show", "dev", self.subject))


def receipt_of(listing: str, carrier_changes: str) -> list[str]:
    shown = _lines(listing)
    is_taprio = any(line.startswith("qdisc taprio") for line in shown)
    # A link flap resets it too, but not in the card, which may itself flap to take it.
    if is_taprio and not {"clockid invalid", "flags 0x2"} & set(shown):
        shown.append(carrier_changes)
    return shown


def _lines(listing: str) -> list[str]:
    lines = (" ".join(re.sub(r"refcnt \d+", "", line).split()) for line in listing.splitlines())
    # taprio lists its schedule a second time until that has started; clsact is not ours.
    return sorted(
        {re.sub(r"^(clockid \S+|flags \S+) .*", r"\1", line) for line in lines if _ours(line)}
    )


class CardClock(Knob):
    """An offloaded qdisc goes by the card's clock, and the probe's launch times by the system's."""

    def read(self) -> Any:
        if (apart_ns := clocks_apart_ns(self.subject)) > _CLOCKS_AGREE_NS:
            raise Unsupported(
                f"{self.subject} is {apart_ns / 1e9:.6f} s from CLOCK_TAI; run phc2sys"
            )
        return "in step"

    def save(self) -> Any:
        raise Unsupported("it is only read")


def clocks_apart_ns(device: str) -> int:
    """How far a PTP clock is from CLOCK_TAI, at least."""
    try:
        with system.path(device).open("rb", buffering=0) as file:
            before = time.clock_gettime_ns(time.CLOCK_TAI)
            card = time.clock_gettime_ns(~file.fileno() << 3 | 3)  # The kernel's FD_TO_CLOCKID.
            return max(before - card, card - time.clock_gettime_ns(time.CLOCK_TAI), 0)
    except OSError as error:
        raise Unsupported(f"cannot read the card's clock {device}: {error.strerror}") from None


def _ours(line: str) -> bool:
    return bool(line) and not line.startswith(("base-time", "qdisc clsact", "qdisc ingress"))


def selects_queues(target: Target) -> bool:
    """Whether each class gets a hardware queue. cbs and etf go under prio where none can."""
    kind = target.get("qdisc")
    if kind in ("cbs", "etf") and target.interface:
        if not target.get("qdisc.offload") and ethtool.driver(target.interface) in _QUIRKS:
            return False
        return (target.get("nic.channels") or ethtool.most_queues(target.interface)) >= CLASSES
    return kind in ("mqprio", "taprio")


def modules(target: Target) -> list[str]:
    """The kernel modules that the tree needs."""
    kinds = re.findall(r"handle \S+ (\w+)", " ".join(_tree(target, str(target.interface))))
    return [f"sch_{kind}" for kind in kinds if kind != "pfifo"]


def wants(target: Target) -> Iterator[Want]:
    kind = target.get("qdisc")
    yield from sysctl.file_wants(target, "qdisc")
    for name in in_section(target.settings, "qdisc"):
        if entry(name).file:
            continue
        if not target.interface:
            yield Want(name, Missing("the bench gives this host no interface"))
        elif name == "qdisc" or kind in QDISCS_OF_PARAMETER[name]:
            yield Want(name, Qdisc(target.interface), _tree(target, target.interface))
            if name == "qdisc":
                yield from _separation(target.interface, kind)
            if name == "qdisc.offload":
                yield from _card_clock(target, target.interface)
        else:
            kinds = " or ".join(QDISCS_OF_PARAMETER[name])
            yield Want(name, Missing(f"has no effect without qdisc: {kinds}"))


def _separation(interface: str, kind: str) -> Iterator[Want]:
    driver = ethtool.driver(interface) if kind in ("mqprio", "taprio") else None
    if driver in _QUIRKS and kind in _QUIRKS[driver].kinds:
        why = f"{kind} cannot set the probe apart: {driver} {_QUIRKS[driver].fact}"
        yield Want("qdisc", Missing(f"{why}; use qdisc: prio"))


def _card_clock(target: Target, interface: str) -> Iterator[Want]:
    clock = ethtool.clock(interface)
    if not target.stored and not clock:
        raise InputError(f"qdisc.offload: {interface} has no PTP clock to send by")
    if not target.stored and not selects_queues(target):
        raise InputError(f"qdisc.offload: needs {CLASSES} transmit queues, which {interface} lacks")
    knob = CardClock(clock) if clock else Missing(f"{interface} has no PTP clock")
    yield Want("qdisc.offload", knob, "in step")


def _tree(target: Target, interface: str) -> list[str]:
    kind = target.get("qdisc")
    priorities = _TIMED_MAP if kind in TIMED_QDISCS else _MAP
    bulk_queues = max(ethtool.tx_queues(interface), CLASSES) - 2
    classes = f"num_tc {CLASSES} map {priorities} queues 1@0 1@1 {bulk_queues}@2"
    offload = target.get("qdisc.offload")
    if kind == "taprio":
        clock = "flags 0x2" if offload else "clockid CLOCK_TAI"
        # No child of ours: attaching one resets taprio, which stops its schedule for good.
        return [f"root handle 100: taprio {classes} {_schedule(target)} {clock}"]
    root = f"prio bands {CLASSES} priomap {priorities}"
    tree = ["root handle 100: " + (f"mqprio {classes} hw 0" if selects_queues(target) else root)]
    tree.append(_cbs(target, interface) if kind == "cbs" else _FIFO)
    if kind == "etf":
        delta = parse_duration(value_of(target.settings, "qdisc.delta"))
        etf = f"parent 100:2 handle 120: etf clockid CLOCK_TAI delta {delta}"
        tree.append(f"{etf} offload" if offload else etf)
    if kind == "prio" and "qdisc.bulk_rate" in target.settings:
        rate = _bits_per_second(target.get("qdisc.bulk_rate"), interface)
        # tbf wakes on a high-resolution timer, so a burst need not cover a whole tick.
        burst = max(rate // 8 // 4000, 2 * _frame_bytes(interface))
        tree.append(f"parent 100:3 handle 130: tbf rate {rate}bit burst {burst} latency 50ms")
    return tree


def _schedule(target: Target) -> str:
    """The timed class has the window, and the bulk the rest. The first class never waits."""
    cycle, window = (parse_duration(value_of(target.settings, name)) for name in QDISCS["taprio"])
    if window >= cycle:
        raise InputError("qdisc.window: must be shorter than qdisc.cycle")
    return f"base-time 0 sched-entry S 03 {window} sched-entry S 05 {cycle - window}"


def _cbs(target: Target, interface: str) -> str:
    link = _bits_per_second("100%", interface) // 1000
    reserved = value_of(target.settings, "qdisc.reserved_rate")
    idle = math.ceil(_bits_per_second(reserved, interface) / 1000)
    if idle >= link:
        raise InputError(f"qdisc.reserved_rate: {interface} carries only {link // 1000} Mbit/s")
    frame = _frame_bytes(interface)
    high, low = math.ceil(frame * idle / link), math.floor(frame * (idle - link) / link)
    slopes = f"idleslope {idle} sendslope {idle - link}"
    return f"parent 100:1 handle 110: cbs {slopes} hicredit {high} locredit {low} offload 0"


def _frame_bytes(interface: str) -> int:
    return int(system.read(f"/sys/class/net/{interface}/mtu") or 1500) + _FRAME_OVERHEAD


def _bits_per_second(rate: int | str, interface: str) -> int:
    if isinstance(rate, int):
        return rate
    megabits = int(system.read(f"/sys/class/net/{interface}/speed") or -1)
    return (megabits if megabits > 0 else _ASSUMED_MBIT) * 10**4 * int(rate.rstrip("%"))
