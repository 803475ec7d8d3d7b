"""The knobs of a link: whether it is up, its address and its VLAN."""

from __future__ import annotations

import ipaddress
import json
import re
import time
from typing import Any

from jitterlab.host.tuning import system
from jitterlab.host.tuning.knob import Knob, Unsupported

_CARRIER_WAIT_S = 10


def exists(interface: str) -> bool:
    return system.path(f"/sys/class/net/{interface}").exists()


def is_up(interface: str) -> bool:
    return bool(int(system.read(f"/sys/class/net/{interface}/flags") or "0", 16) & 1)


def has_carrier(interface: str) -> bool:
    return system.read(f"/sys/class/net/{interface}/carrier") == "1"


def wait_for_carrier(interface: str) -> None:
    """Sit out the renegotiation that many drivers start on any change."""
    deadline = time.monotonic() + _CARRIER_WAIT_S
    while is_up(interface) and not has_carrier(interface) and time.monotonic() < deadline:
        time.sleep(0.1)


def holders(address: str) -> list[str]:
    """The interfaces that have an address."""
    wanted = ipaddress.ip_interface(address).ip
    return [
        device["ifname"]
        for device in json.loads(system.run("ip", "-j", "address", "show"))
        if any(ipaddress.ip_address(entry["local"]) == wanted for entry in device["addr_info"])
    ]


def serves_the_host(interface: str, test_address: str) -> bool:
    """Whether a link is more than the test's: it has another address, or carries other devices."""
    ours = ipaddress.ip_interface(test_address).ip
    (device,) = json.loads(system.run("ip", "-j", "address", "show", "dev", interface))
    addresses = [ipaddress.ip_address(entry["local"]) for entry in device["addr_info"]]
    others = [a for a in addresses if a != ours and not (a.version == 6 and a.is_link_local)]
    above = [
        path.partition("/upper_")[2] for path in system.glob(f"/sys/class/net/{interface}/upper_*")
    ]
    return bool(others or set(above) - set(holders(test_address)))  # Our VLAN has that address.


def _add_address(interface: str, address: str, *peer: str) -> None:
    skip_probing = ["nodad"] if ":" in address else []
    system.run("ip", "address", "add", address, *peer, "dev", interface, *skip_probing)


class Up(Knob):
    essential = True

    def read(self) -> Any:
        if not exists(self.subject):
            raise Unsupported(f"{self.subject} is gone")
        return "up" if is_up(self.subject) else "down"

    def write(self, value: Any) -> Any:
        system.run("ip", "link", "set", "dev", self.subject, value)


class Address(Knob):
    essential = True

    @property
    def label(self) -> str:
        return self.detail

    def read(self) -> Any:
        return "present" if self.subject in holders(self.detail) else "absent"

    def write(self, value: Any) -> Any:
        if value == "present":
            _add_address(self.subject, self.detail)
        else:
            system.run("ip", "address", "del", self.detail, "dev", self.subject)


class Vlan(Knob):
    """A VLAN device (the subject) on an interface (the detail), which leads to the peer alone.

    The test address is on both devices, so all other traffic stays untagged.
    """

    essential = True

    def read(self) -> Any:
        shown = system.read(f"/proc/net/vlan/{self.subject}")
        if shown is None:
            return None
        mapped = re.findall(r"\d+:\d+", shown.partition("EGRESS")[2])
        (device,) = json.loads(system.run("ip", "-j", "address", "show", "dev", self.subject))
        ends = [(e["local"], e["address"]) for e in device["addr_info"] if "address" in e]
        return {
            "id": int(re.findall(r"VID: (\d+)", shown)[0]),
            "map": sorted(mapped),
            "ends": list(ends[0]) if ends and is_up(self.subject) else None,
        }

    def write(self, value: Any) -> Any:
        if exists(self.subject):
            system.run("ip", "link", "del", "dev", self.subject)
        if value:
            kind = ["type", "vlan", "id", value["id"]]
            kind += ["egress-qos-map", *value["map"]] if value["map"] else []
            system.run("ip", "link", "add", "link", self.detail, "name", self.subject, "up", *kind)
            _add_address(self.subject, value["ends"][0], "peer", value["ends"][1])
