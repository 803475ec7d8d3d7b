"""The ports that a campaign needs open, and the commands that open them."""

from __future__ import annotations

import shlex
from typing import Literal, TypedDict

from jitterlab.common.messages.runner import ProbeTask


class Port(TypedDict):
    protocol: Literal["tcp", "udp"]
    number: int


class Call(Port):
    """A port of another host, which this one must reach."""

    address: str


class Closed(Call):
    fate: Literal["blocked", "no host"]


class Firewall(TypedDict):
    kind: Literal["ufw", "firewalld", "nftables", "iptables"]
    places: list[str]
    """firewalld's zone if it is not the default one, or each input chain of nftables."""


def name(port: Port) -> str:
    return f"{port['protocol'].upper()} {port['number']}"


def of_probe(task: ProbeTask) -> Call | None:
    """jitterprobe's port, with the address of its other end. None if it uses no port."""
    argv, protocol = task.get("argv", []), task["options"].get("transport")
    if "--port" not in argv or protocol not in ("tcp", "udp"):
        return None
    number, address = (argv[argv.index(flag) + 1] for flag in ("--port", "--peer"))
    return Call(protocol=protocol, number=int(number), address=address)


def commands(firewall: Firewall, port: Port, source: str) -> list[str]:
    """What to run on the firewall's host, so that ``source`` reaches the port."""
    protocol, number, places = port["protocol"], port["number"], firewall["places"]
    is_ipv6 = ":" in source
    if firewall["kind"] == "ufw":
        return [f"sudo ufw allow from {source} to any port {number} proto {protocol}"]
    if firewall["kind"] == "firewalld":
        adding = " ".join(
            [*(f"--zone={zone}" for zone in places), f"--add-port={number}/{protocol}"]
        )
        return [f"sudo firewall-cmd {adding}", f"sudo firewall-cmd --permanent {adding}"]
    if firewall["kind"] == "nftables":
        rule = f"{'ip6' if is_ipv6 else 'ip'} saddr {source} {protocol} dport {number} accept"
        return [f"sudo nft insert rule {shlex.join(chain.split())} {rule}" for chain in places]
    tool = "ip6tables" if is_ipv6 else "iptables"
    return [f"sudo {tool} -I INPUT -s {source} -p {protocol} --dport {number} -j ACCEPT"]
