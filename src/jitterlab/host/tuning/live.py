"""Bringing the running kernel to a target, and reading how far it is from one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from jitterlab.common.catalog.services import PREFIX as SERVICES
from jitterlab.common.catalog.settings import section_of
from jitterlab.common.errors import LabError
from jitterlab.common.messages.tuning import Diff, Reading, State
from jitterlab.host.api import Host
from jitterlab.host.tuning import (
    cpuset,
    ethtool,
    exported,
    irq,
    link,
    managers,
    nic,
    qdisc,
    services,
    survey,
    sysctl,
    threads,
    tuned,
)
from jitterlab.host.tuning.journal import Journal, KnobEntry
from jitterlab.host.tuning.knob import File, Knob, Unsupported, Want
from jitterlab.host.tuning.target import Target

# In the order of applying: channels decide the queues, and resetting a card moves its interrupts.
SECTIONS: dict[str, Callable[[Target], Iterator[Want]]] = {
    "services": lambda target: chain(services.wants(target), tuned.wants(target)),
    "nic": lambda target: chain(managers.wants(target), nic.wants(target)),
    "qdisc": qdisc.wants,
    "sysctl": sysctl.wants,
    "cpuset": cpuset.wants,
    "irq": irq.wants,
}


def wants(target: Target) -> list[Want]:
    return [want for section in SECTIONS.values() for want in section(target)]


def apply(host: Host, target: Target) -> list[str]:
    """Leave exactly the target's knobs turned, and name the settings that changed.

    The caller holds the journal's lock. After a failure, applying another target still works.
    """
    journal = Journal(host)
    interface = target.interface or ""
    expect_carrier = link.has_carrier(interface) or not link.is_up(interface)
    survey.recall(host, journal, target)
    changed = _undo(journal, _to_undo_first(journal, wants(target)))
    for section, expand in SECTIONS.items():
        if section == "irq":
            survey.take(host, journal, target)
        wanted = list(expand(target))  # Anew: earlier sections change queues and interrupts.
        changed += _undo(journal, _leftovers(journal, wanted, section))
        changed += _turn(journal, wanted)
        if section in ("nic", "qdisc") and expect_carrier and section in map(_applied_in, changed):
            link.wait_for_carrier(interface)
            expect_carrier = link.has_carrier(interface)
            changed += _turn(journal, wanted)  # A link that comes up negotiates pause frames anew.
    if "irq_cpu" in changed:  # Only now can a thread be seen not to follow its interrupt.
        survey.exercise(target)
        _turn(journal, [w for w in irq.wants(target) if isinstance(w.knob, threads.ThreadCpus)])
    if not journal.entries:
        survey.forget(host)
    return list(dict.fromkeys(changed))


def renew_threads(host: Host) -> None:
    """Give the threads that a driver has made anew what their forerunners had, and no others."""
    journal = Journal(host)
    for key, entry in journal.entries.items():
        knob = Knob.from_key(key)
        if isinstance(knob, threads.Threads) and knob.were_replaced(entry.get("receipt")):
            _write(Want(entry["setting"], knob, entry["value"]), entry)
            journal.save()


def diff(host: Host, target: Target) -> Diff:
    """The settings that ``apply`` would change, with their knobs' values now and then."""
    journal = Journal(host)
    survey.recall(host, journal, target)
    wanted = wants(target)
    turns: dict[str, dict[str, str]] = {}
    for key in _leftovers(journal, wanted, *SECTIONS):
        entry = journal.entries[key]
        turns.setdefault(entry["setting"], {})[key] = _word(entry["saved"], "as first found")
    for want in wanted:
        knobs = turns.get(want.setting, {})
        if knobs and isinstance(want.knob, irq.Unsurveyed):  # It would add nothing to them.
            continue
        if want.knob.key in knobs or _check(journal, want).state == "drifted":
            value = _word(want.value, target.get(want.setting))
            turns[want.setting] = {**knobs, want.knob.key: value}
    found = Diff(before={}, after={})
    for name, knobs in turns.items():
        then = [(Knob.from_key(key), value) for key, value in knobs.items()]
        now = [(knob, _value(knob)) for knob, _ in then]
        found["before"][name] = _summary(now, label=False)
        found["after"][name] = _summary(then, label=False)
    return found


def _to_undo_first(journal: Journal, wanted: list[Want]) -> list[str]:
    """The leftovers, what is in the way of undoing them, and what stands on changing channels."""
    now = {key: entry["value"] for key, entry in journal.entries.items()}
    then = {want.knob.key: want.value for want in wanted}
    changing = (key for key in {*now, *then} if now.get(key) != then.get(key))
    if any(isinstance(Knob.from_key(key), ethtool.Channels) for key in changing):
        wanted = [want for want in wanted if section_of(want.setting) not in ("qdisc", "irq")]
    # irqbalance's unit starts only if systemd itself has several CPUs, so not under the shield.
    balancer = irq.IRQBALANCE.key
    stopped = journal.entries.get(balancer)
    if stopped and stopped["saved"] == "running" and balancer not in then:
        wanted = [want for want in wanted if section_of(want.setting) != "cpuset"]
    return sorted(_leftovers(journal, wanted, *SECTIONS), key=lambda key: key != balancer)


def _leftovers(journal: Journal, wanted: list[Want], *sections: str) -> list[str]:
    """The knobs that serve other values than the wanted ones, in the order of applying."""
    values = {want.knob.key: want.value for want in wanted}
    return [
        key
        for section in sections
        for key, entry in journal.entries.items()
        if _applied_in(entry["setting"]) == section and values.get(key) != entry["value"]
    ]


def _applied_in(setting: str) -> str:
    """Services belong to the sysctl role, but are stopped before anything else is turned."""
    return "services" if setting.startswith(SERVICES) or setting == "tuned" else section_of(setting)


def _undo(journal: Journal, keys: list[str]) -> list[str]:
    undone, failures = [], []
    for key in reversed(keys):
        entry = journal.entries[key]
        try:
            _put_back(Knob.from_key(key), entry)
        except (LabError, OSError) as error:
            if not _interface_is_gone(key, entry):
                failures.append(f"cannot undo {entry['setting']}: {error}")
                continue
        undone.append(journal.entries.pop(key)["setting"])
    if keys:
        journal.save()
    if failures:
        raise LabError("; ".join(failures))
    return undone


def _put_back(knob: Knob, entry: KnobEntry) -> None:
    """A refusal counts only if we turned the knob, and it is still there."""
    try:
        knob.undo(entry["saved"])
    except Unsupported as refusal:
        if "receipt" in entry and "refused" not in entry:
            with suppress(Unsupported):  # The interrupt, thread or card is gone.
                knob.read()
                remedy = "to reset it, disable jitterlab-tuning.service and reboot"
                raise LabError(f"{refusal}; {remedy}") from None


def _interface_is_gone(key: str, entry: KnobEntry) -> bool:
    on_link = section_of(entry["setting"]) in ("nic", "qdisc")
    knob = Knob.from_key(key)  # A file's subject is its path, and it tells by itself.
    return on_link and not isinstance(knob, File) and not link.exists(knob.subject)


def _turn(journal: Journal, wanted: list[Want]) -> list[str]:
    known = len(journal.entries)
    for want in wanted:
        if want.knob.key not in journal.entries:
            with suppress(Unsupported):
                entry = KnobEntry(setting=want.setting, value=want.value, saved=want.knob.save())
                journal.entries[want.knob.key] = entry
    if len(journal.entries) > known:
        journal.save()
    changed, tried = [], False
    try:
        for want in wanted:
            if _check(journal, want).state == "drifted" and want.knob.key in journal.entries:
                entry, tried = journal.entries[want.knob.key], True
                _write(want, entry)
                if "refused" not in entry or not _is_as_found(want.knob, entry):
                    changed.append(want.setting)
    finally:
        if tried:
            journal.save()
    return changed


def _is_as_found(knob: Knob, entry: KnobEntry) -> bool:
    """A driver that refuses a value may have taken the nearest one."""
    with suppress(Unsupported):
        return bool(knob.save() == entry["saved"])
    return True


def _write(want: Want, entry: KnobEntry) -> None:
    try:
        entry["receipt"] = want.knob.write(want.value)
        if not want.knob.holds(want.value, entry["receipt"]):
            raise Unsupported(f"asked for {want.value}, but it stays at {want.knob.read()}")
    except (LabError, OSError) as error:
        if want.knob.essential or not isinstance(error, Unsupported):
            raise LabError(f"{want.setting}: {error}") from None
        entry["refused"] = str(error)  # Not tried again: each try may reset the link.


class _Finding(NamedTuple):
    want: Want
    state: State
    reason: str = ""


def _check(journal: Journal, want: Want, otherwise: KnobEntry | None = None) -> _Finding:
    entry = journal.entries.get(want.knob.key, otherwise)
    entry = entry if entry and entry["value"] == want.value else None
    try:
        if want.knob.holds(want.value, entry.get("receipt") if entry else None):
            return _Finding(want, "applied")
    except Unsupported as error:
        return _Finding(want, "unsupported", str(error))
    if entry and "refused" in entry:
        return _Finding(want, "unsupported", entry["refused"])
    return _Finding(want, "drifted")


def read(host: Host, target: Target, with_burst: bool = False) -> list[Reading]:
    """One reading for each setting, and for each that is left over from another profile."""
    journal = Journal(host)
    (survey.look if with_burst else survey.recall)(host, journal, target)
    wanted = wants(target)
    findings: dict[str, list[_Finding]] = {}
    for want in wanted:
        finding = _check(journal, want, None if journal.entries else exported.entry(want))
        findings.setdefault(want.setting, []).append(finding)
    keys = {want.knob.key for want in wanted}
    leftovers: dict[str, list[_Finding]] = {}
    for key, entry in journal.entries.items():
        if key not in keys and entry["setting"] not in findings:
            want = Want(entry["setting"], Knob.from_key(key))
            leftovers.setdefault(want.setting, []).append(_Finding(want, "drifted"))
    return [
        *(_reading(name, target.get(name, "implied"), found) for name, found in findings.items()),
        *(_reading(name, None, found) for name, found in leftovers.items()),
    ]


def _reading(name: str, wanted: Any, findings: list[_Finding]) -> Reading:
    drifted = [finding for finding in findings if finding.state == "drifted"]
    refused = [finding for finding in findings if finding.state == "unsupported"]
    lacking = [finding for finding in refused if not finding.want.best_effort]
    state: State = "drifted" if drifted else "unsupported" if lacking else "applied"
    shown = drifted or ([] if lacking else [f for f in findings if f.state == "applied"])
    values = [(finding.want.knob, _value(finding.want.knob)) for finding in shown]
    found = _summary(values, label=bool(drifted) and len(findings) > 1) if values else None
    reading: Reading = {"name": name, "wanted": wanted, "found": found, "state": state}
    if refused:
        reasons = [(finding.want.knob, finding.reason) for finding in lacking or refused]
        reading["note"] = _summary(reasons, label=not lacking)
    return reading


def _value(knob: Knob) -> str:
    try:
        return _word(knob.read())
    except (LabError, OSError):  # The interrupt, thread or card is gone.
        return "none"


def _word(value: object, otherwise: object = None) -> str:
    """A knob's value, or ``otherwise`` if only the knob can make sense of it."""
    if otherwise is not None and isinstance(value, (dict, list)):
        return str(otherwise)
    return "none" if value in (None, "") else str(value)


def _summary(values: list[tuple[Knob, str]], label: bool) -> str:
    """The knobs' one value, or each value with the knobs that have it."""
    knobs: dict[str, list[str]] = {}
    for knob, value in values:
        knobs.setdefault(value, []).append(knob.label)
    if len(knobs) < 2 and not label:
        return next(iter(knobs))
    return "; ".join(f"{', '.join(labels)}: {value}" for value, labels in knobs.items())
