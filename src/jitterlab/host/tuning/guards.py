"""Why a host cannot take some settings. Nothing here changes anything."""

from __future__ import annotations

import re
from collections.abc import Iterator

from jitterlab.common import cpulists
from jitterlab.common.errors import InputError
from jitterlab.common.messages.tuning import CONTROLLER_REFUSAL
from jitterlab.host import lock
from jitterlab.host.api import Host
from jitterlab.host.boot.machine import Machine
from jitterlab.host.tuning import cpus, ethtool, link, live, nic, qdisc, system
from jitterlab.host.tuning.journal import Journal
from jitterlab.host.tuning.target import Target

_CPU_LIST_ARGUMENTS = ("isolcpus", "nohz_full", "rcu_nocbs", "irqaffinity")


def refuse(reasons: list[str]) -> None:
    if reasons:
        raise InputError("; ".join(dict.fromkeys(reasons)))


def measuring(host: Host) -> list[str]:
    campaign = lock.holder(host)
    return [f"campaign '{campaign}' holds this host; let it finish, or stop it"] if campaign else []


def controller(host: Host, target: Target) -> list[str]:
    if not host.is_controller or target.context.get("allow_controller_tuning"):
        return []
    return [CONTROLLER_REFUSAL]


def obstacles(host: Host, target: Target) -> list[str]:
    if target.settings and (refusal := controller(host, target)):
        return refusal
    found: list[str] = []
    for check in (_cpus(target), _link(host, target)):
        try:
            found.extend(check)
        except InputError as error:
            found.append(str(error))
    if not found:
        try:
            live.wants(target)
        except InputError as error:
            return [str(error)]
    return found


def futile(host: Host, target: Target, names: list[str]) -> list[str]:
    """The reasons, if the host can take none of these settings."""
    readings = [r for r in live.read(host, target) if r["name"] in names] if names else []
    if any(reading["state"] != "unsupported" for reading in readings):
        return []
    return [f"{reading['name']} cannot be set: {reading['note']}" for reading in readings]


def modules(target: Target) -> dict[str, str]:
    """The kernel modules that the link needs, each with the setting that needs it."""
    if not target.interface:
        return {}
    needed = {"8021q": "nic.vlan"} if target.get("nic.vlan") else {}
    if target.get("qdisc"):
        needed |= dict.fromkeys(qdisc.modules(target), f"qdisc: {target.get('qdisc')}")
    return needed


def missing_modules(target: Target) -> list[str]:
    """Apart from the other obstacles, as it holds only for the kernel that is running now."""
    release = system.read("/proc/sys/kernel/osrelease") or ""
    package = f"kernel{'-rt' if re.search(r'[.+]rt', release) else ''}-modules-extra"
    hint = f"; try `dnf install {package}-{release.removesuffix('+rt')}`"
    return [
        f"{setting} needs the module {module}, which this kernel lacks"
        + (hint if re.search(r"\.el\d", release) else "")
        for module, setting in modules(target).items()
        if system.lacks_module(module)
    ]


def _cpus(target: Target) -> Iterator[str]:
    layout = target.layout
    if target.probe_cpu is not None:
        layout.resolve("probe.cpu", target.probe_cpu)
    for word in target.cmdline():
        name, _, value = word.partition("=")
        if name in _CPU_LIST_ARGUMENTS and value:
            named = _named_cpus(layout, name, value)
            if name in ("isolcpus", "nohz_full") and named == layout.online:
                yield f"cmdline.{name}: {cpus.format_list(named)} leaves no housekeeping CPU"


def _named_cpus(layout: cpus.Layout, name: str, value: str) -> list[int]:
    """``N`` and ``all`` may reach CPUs that are offline, but a number may not."""
    listed = cpulists.split_flags(value)[1] if name == "isolcpus" else value
    if not listed:
        raise InputError(f"cmdline.{name}: the kernel would take all of '{value}' for flags")
    last, named = Machine(system.ROOT).last_cpu, set()
    for item in listed.split(","):
        try:
            found = set(cpulists.parse_argument(item, last))
        except InputError as error:
            raise InputError(f"cmdline.{name}: {error}") from None
        is_open = "N" in item or item.lower().startswith("all")
        named |= (found.intersection(layout.online) or found) if is_open else found
    return layout.resolve(f"cmdline.{name}", sorted(named))


def _link(host: Host, target: Target) -> Iterator[str]:
    interface = target.interface
    if not interface or not target.settings:
        return
    if not link.exists(interface):
        known = [name.rpartition("/")[2] for name in system.glob("/sys/class/net/*")]
        raise InputError(f"the host has no interface '{interface}'; it has {', '.join(known)}")
    yield from _queues(target, interface)
    ours = Journal(host).entries
    if target.get("qdisc"):
        tree = qdisc.Qdisc(interface)
        if tree.key not in ours and not tree.is_default():
            yield (
                f"qdisc: {interface} has qdiscs of its own ({tree.read()}) that could not be put "
                "back; remove them first"
            )
    if target.get("nic.vlan"):
        device = str(nic.link_interface(target))
        if link.exists(device) and link.Vlan(device, interface).key not in ours:
            yield f"nic.vlan: {device} exists already; choose another VLAN"


def _queues(target: Target, interface: str) -> Iterator[str]:
    channels, kind = target.get("nic.channels"), target.get("qdisc")
    if not channels and kind not in ("mqprio", "taprio"):
        return
    most = ethtool.most_queues(interface)
    if channels and channels > most:
        yield f"nic.channels: {interface} has at most {most}"
    elif kind in ("mqprio", "taprio") and (channels or most) < qdisc.CLASSES:
        yield (
            f"qdisc: {kind} needs {qdisc.CLASSES} transmit queues and {interface} has "
            f"{channels or most}; use qdisc: prio, as the profiles named *-prio do"
        )
