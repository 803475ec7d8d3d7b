"""Which interrupts are the probe's: what a burst showed, or else all of the card's.

Only ``take`` and ``exercise`` send anything. Readings use what the host remembers, so none of
them disturbs a measurement.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from jitterlab.common import files
from jitterlab.common.boot_id import boot_id
from jitterlab.host.api import Host
from jitterlab.host.tuning import burst, ethtool, interrupts, nic, qdisc, system
from jitterlab.host.tuning.burst import Burst
from jitterlab.host.tuning.journal import Journal, folder
from jitterlab.host.tuning.target import Target


class ChosenIrqs(NamedTuple):
    numbers: list[int]
    why: str
    proven: bool
    """Whether more than their names speaks for them."""


class _Conditions(NamedTuple):
    """While these stay the same, so does what a burst shows."""

    interface: str
    peer: str | None
    named: list[int]
    steering: object
    qdisc: str | None


def is_needed(target: Target) -> bool:
    """Whether the target places the link's interrupts, and there is a card that could have any."""
    places = "irq_cpu" in target.settings or "irq_priority" in target.settings
    if not (places and target.interface) or "device_interrupts" in target.context:
        return False
    own = f"/sys/class/net/{target.interface}"
    beneath = system.glob(f"{own}/device") or system.glob(f"{own}/lower_*")
    return bool(beneath or interrupts.of_interface(target.interface))


def recall(host: Host, journal: Journal, target: Target) -> None:
    """Give the target what a burst showed under the present conditions, if there was one."""
    if is_needed(target):
        conditions = _conditions(journal, target)
        target.steered = bool(conditions.steering)
        target.burst = _remembered(host).get(json.dumps(conditions))


def take(host: Host, journal: Journal, target: Target) -> None:
    """As ``recall``, but send a burst if there was none, or if another could tell more."""
    recall(host, journal, target)
    if not is_needed(target) or (target.burst and not _could_tell_more(target, target.burst)):
        return
    conditions, before = _conditions(journal, target), target.burst
    sent = burst.send(conditions.interface, conditions.peer, conditions.named)
    if sent.scattered and target.steered:  # Intel's drivers raise every interrupt now and then.
        sent = burst.send(conditions.interface, conditions.peer, conditions.named)
    target.burst = before if before and sent == burst.UNSENT else sent
    if target.burst != before:
        bursts = {**_remembered(host), json.dumps(conditions): target.burst}
        files.write_json(_path(host), {"boot_id": boot_id(), "bursts": bursts})


def look(host: Host, journal: Journal, target: Target) -> None:
    """For a check that changes nothing: send a burst, and go by it if none is remembered."""
    recall(host, journal, target)
    if is_needed(target):
        conditions = _conditions(journal, target)
        sent = burst.send(conditions.interface, conditions.peer, conditions.named)
        target.burst = target.burst or sent


def exercise(target: Target) -> None:
    """Make the interrupts fire, after which they and their threads show where they run."""
    if target.burst:
        peer = target.peer if target.burst.answered else None
        burst.send(str(nic.link_interface(target)), peer, [])


def forget(host: Host) -> None:
    _path(host).unlink(missing_ok=True)


def choose(target: Target) -> ChosenIrqs:
    """The probe's interrupts. Whatever is in doubt is among them."""
    interface, shown = str(target.interface), target.burst or burst.UNSENT
    queues = interrupts.of_interface(interface)
    raised = f"a burst raised IRQ {', '.join(map(str, shown.carriers))}"
    if not (doubt := _doubt(target, shown)):
        first = [number for number, queue in queues.items() if queue == qdisc.PRIORITY_QUEUE]
        return ChosenIrqs(sorted({*shown.carriers, *first}), raised, proven=True)
    numbers = sorted({*queues, *shown.carriers})
    if numbers and not shown.answered and interrupts.only_send(numbers):
        return ChosenIrqs(numbers, "none is known to receive, and no peer answered", proven=False)
    if shown.carriers:
        return ChosenIrqs(numbers, f"{raised}; all of the card's count, as {doubt}", proven=True)
    if shown.stirred or (queues and queues.keys() <= interrupts.owned(interface)):
        return ChosenIrqs(numbers, f"all of the card's count, as {doubt}", proven=True)
    why = "no burst could be sent" if shown == burst.UNSENT else "a burst raised none"
    return ChosenIrqs(numbers, why, proven=False)


def _doubt(target: Target, shown: Burst) -> str | None:
    """Why the probe's packets may take other queues than the burst did.

    Unsteered, a burst proves nothing of another flow: cards hash its ports, and some bring a TCP
    answer to the queue that sent the request.
    """
    if not target.steered:
        return "no steering keeps the peer's packets in one queue"
    if not qdisc.selects_queues(target):
        return "no qdisc keeps the probe's packets in one queue"
    if target.context.get("any_queue"):
        return "this probe's packets may take any queue"
    if not shown.answered:
        return "the peer did not answer a burst"
    if shown.scattered or not shown.carriers:
        return "the answers to a burst did not keep to one queue"
    return None


def _could_tell_more(target: Target, shown: Burst) -> bool:
    if not (shown.carriers or shown.stirred):
        return True
    # An interrupt that no name gives away may be the one that receives.
    owned = interrupts.owned(str(target.interface))
    in_doubt = target.steered or not owned or not choose(target).proven
    return bool(target.peer) and not shown.answered and in_doubt


def _conditions(journal: Journal, target: Target) -> _Conditions:
    interface = str(target.interface)
    entry = journal.entries.get(ethtool.Steering(interface).key)
    steered = entry and "nic.steering" in target.settings and "refused" not in entry
    steering = entry["value"] if entry and steered and entry.get("receipt") else None
    named = sorted(interrupts.of_interface(interface))
    leaves_by = str(nic.link_interface(target))
    return _Conditions(leaves_by, target.peer, named, steering, target.get("qdisc"))


def _path(host: Host) -> Path:
    return folder(host) / "bursts.json"


def _remembered(host: Host) -> dict[str, Burst]:
    stored = files.read_json(_path(host))
    if not stored or stored["boot_id"] != boot_id():
        return {}
    return {conditions: Burst(*shown) for conditions, shown in stored["bursts"].items()}
