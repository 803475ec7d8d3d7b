"""Which guests a lab has and how they are wired, derived from the inventory's benches."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass

from jitterlab.errors import InputError
from jitterlab.plan.benches import Bench, Endpoint
from jitterlab.vm.kinds import Card

MANAGEMENT = ipaddress.ip_network("192.0.2.0/24")
TEST_QUEUES = 4


@dataclass(frozen=True)
class Link:
    """One of a guest's network cards, in the order that the guest numbers them."""

    bridge: str
    address: str
    """With its prefix length."""
    queues: int
    card: Card = "virtio"


@dataclass(frozen=True)
class Guest:
    name: str
    links: tuple[Link, ...]

    @property
    def ssh_address(self) -> str:
        return self.links[0].address.partition("/")[0]


def guests_of(benches: Mapping[str, Bench], card: Card = "virtio") -> list[Guest]:
    """A guest for every host. A bench that names ``eth0`` gets a single port with one queue."""
    guests: list[Guest] = []
    for number, (name, bench) in enumerate(benches.items()):
        for role, end in bench.endpoints.items():
            where = f"benches.{name}.{role}"
            address = _test_address(end, where)
            bridge = f"bench{number}"
            management = Link("management", f"{MANAGEMENT[len(guests) + 1]}/24", 1)
            if end.interface == "eth0":
                links: tuple[Link, ...] = (Link(bridge, address, 1, card),)
            elif end.interface == "eth1":
                queues = TEST_QUEUES if card == "virtio" else 1
                links = (management, Link(bridge, address, queues, card))
            else:
                raise InputError(f"{where}: a guest's interface is eth1, or eth0 for a single port")
            guests.append(Guest(str(end.host), links))
    _check_addresses(guests)
    return guests


def controller_addresses(guests: list[Guest]) -> dict[str, str]:
    """The controller's address on each bridge that SSH crosses: the last of the subnet."""
    networks = {g.links[0].bridge: ipaddress.ip_network(g.links[0].address, False) for g in guests}
    return {bridge: f"{net[-2]}/{net.prefixlen}" for bridge, net in networks.items()}


def _test_address(end: Endpoint, where: str) -> str:
    if not end.host or not end.address:
        raise InputError(f"{where} needs a host and an address: guests reach only one another")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}", end.host):
        raise InputError(f"{where}: '{end.host}' cannot be a guest's host name")
    prefix = end.prefix or 24
    if ipaddress.ip_address(end.address).version != 4 or prefix > 29:
        raise InputError(f"{where}: a guest needs an IPv4 address with a prefix of at most 29")
    if ipaddress.ip_network(f"{end.address}/{prefix}", False).overlaps(MANAGEMENT):
        raise InputError(f"{where}: {MANAGEMENT} is the guests' management network")
    return f"{end.address}/{prefix}"


def _check_addresses(guests: list[Guest]) -> None:
    controller = controller_addresses(guests)
    if len(set(controller.values())) < len(controller):
        raise InputError("benches with single-port guests need a subnet each")
    taken = dict.fromkeys(controller.items(), "the controller")
    for guest in guests:
        link = guest.links[-1]
        owner = taken.setdefault((link.bridge, link.address), guest.name)
        if owner != guest.name:
            raise InputError(f"{guest.name} and {owner} would both have {link.address}")
