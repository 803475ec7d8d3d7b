"""The test link's card: address, queues, coalescing, power saving, NAPI, steering and VLAN."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator

from jitterlab.common.catalog.network import PRIORITY
from jitterlab.common.catalog.settings import in_section
from jitterlab.common.errors import InputError
from jitterlab.common.units import parse_duration
from jitterlab.host.tuning import aspm, ethtool, link, qdisc, sysctl, system
from jitterlab.host.tuning.knob import File, Missing, Want
from jitterlab.host.tuning.target import Target

_ONE_TO_ONE = " ".join(f"{priority}:{priority}" for priority in range(8))


def link_interface(target: Target) -> str | None:
    """The device that the probe's packets leave by."""
    vlan = target.get("nic.vlan")
    return f"{target.interface[:10]}.{vlan}" if target.interface and vlan else target.interface


def wants(target: Target) -> Iterator[Want]:
    interface = target.interface
    if not interface:
        lacking = Missing("the bench gives this host no interface")
        yield from (Want(name, lacking) for name in in_section(target.settings, "nic"))
        return
    yield from sysctl.file_wants(target, "nic")
    if address := target.get("address"):
        yield Want("address", link.Up(interface), "up")
        yield Want("address", link.Address(interface, address), "present")
    if channels := target.get("nic.channels"):
        yield Want("nic.channels", ethtool.Channels(interface), channels)
    elif qdisc.selects_queues(target):
        yield Want("nic.channels", ethtool.LeastChannels(interface), qdisc.CLASSES)
    yield from _rings(target, interface)
    yield from _pause(target, interface)
    # Adaptive coalescing sorts first, as it must: some drivers refuse the rest while it is on.
    for name, value in sorted(target.under("nic.coalesce.").items()):
        yield Want(f"nic.coalesce.{name}", ethtool.Coalesce(interface, name), _word(value))
    for name, value in target.under("nic.offload.").items():
        yield Want(f"nic.offload.{name}", ethtool.Offload(interface, name), _word(value))
    if "nic.eee" in target.settings:
        yield Want("nic.eee", ethtool.Eee(interface), _word(target.get("nic.eee")))
    if "nic.aspm" in target.settings:
        yield from aspm.wants(interface, target.get("nic.aspm"))
    yield from _napi(target, interface)
    yield from _vlan(target, interface)
    if "nic.steering" in target.settings:
        yield from _steering(target, interface)


def _word(value: object) -> str:
    return ("off", "on")[value] if isinstance(value, bool) else str(value)


def _rings(target: Target, interface: str) -> Iterator[Want]:
    for name, size in target.under("nic.ring.").items():
        ring = ethtool.Ring(interface, name)
        if not target.stored and (most := ring.most()) and size > most:
            raise InputError(f"nic.ring.{name}: {interface} has at most {most}")
        yield Want(f"nic.ring.{name}", ring, size)


def _pause(target: Target, interface: str) -> Iterator[Want]:
    asked = target.under("nic.pause.")
    for name, value in sorted(asked.items()):
        if "autoneg" not in asked:  # While they negotiate, Intel's drivers ignore rx and tx.
            yield Want(f"nic.pause.{name}", ethtool.Pause(interface, "autoneg"), "off")
        yield Want(f"nic.pause.{name}", ethtool.Pause(interface, name), _word(value))


def _napi(target: Target, interface: str) -> Iterator[Want]:
    folder, asked = f"/sys/class/net/{interface}", target.under("nic.napi.")
    if "threaded" in asked:
        yield Want("nic.napi.threaded", File(f"{folder}/threaded"), str(int(asked["threaded"])))
    timeout = File(f"{folder}/gro_flush_timeout")
    timeout_ns = int(system.read(timeout.subject) or 0)
    if "gro_flush_timeout" in asked:
        timeout_ns = parse_duration(asked["gro_flush_timeout"])
        yield Want("nic.napi.gro_flush_timeout", timeout, str(timeout_ns))
    name = "nic.napi.defer_hard_irqs"
    if target.get(name) and not timeout_ns:
        yield Want(name, Missing("has no effect while nic.napi.gro_flush_timeout is 0"))
    elif name in target.settings:
        yield Want(name, File(f"{folder}/napi_defer_hard_irqs"), str(target.get(name)))


def _priority_map(target: Target) -> list[str]:
    """The pairs that the kernel lists: it leaves out those that map to 0."""
    pairs = target.get("nic.vlan_priority_map", _ONE_TO_ONE).split()
    return sorted(pair for pair in pairs if not pair.endswith(":0"))


def _vlan(target: Target, interface: str) -> Iterator[Want]:
    names = [name for name in ("nic.vlan", "nic.vlan_priority_map") if name in target.settings]
    if "nic.vlan" not in names:
        yield from (Want(name, Missing("has no effect without nic.vlan")) for name in names)
        return
    ends = [target.context.get("address"), target.peer]
    if not all(ends):
        raise InputError("nic.vlan: needs a bench with a client and a server")
    value = {
        "id": target.get("nic.vlan"),
        "map": _priority_map(target),
        "ends": [str(ipaddress.ip_address(str(end))) for end in ends],
    }
    yield from (Want(n, link.Vlan(str(link_interface(target)), interface), value) for n in names)


def _steering(target: Target, interface: str) -> Iterator[Want]:
    name = "nic.steering"
    if target.get(name) == "vlan":
        code_points = dict(pair.split(":") for pair in _priority_map(target))
        tag = int(code_points.get(str(PRIORITY), 0)) << 13
        matches = [f"ether vlan {tag:#x} m 0x1fff"] if target.get("nic.vlan") else []
    else:
        version = 6 if ":" in str(target.peer) else 4
        kinds = ("udp", "tcp") if target.peer else ()
        matches = [f"{kind}{version} src-ip {target.peer}" for kind in kinds]
    if not matches:
        yield Want(name, Missing(f"there is no {target.get(name)} to steer by"))
        return
    # Some drivers filter without this switch, and do not have it.
    yield Want(name, ethtool.Offload(interface, "ntuple"), "on", best_effort=True)
    rules = [f"flow-type {match} action {qdisc.PRIORITY_QUEUE}" for match in matches]
    yield Want(name, ethtool.Steering(interface), rules)
