"""Which firewall a host has. Nothing here changes it."""

from __future__ import annotations

import json
import re
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.messages.ports import Firewall
from jitterlab.host.tuning import system


def find(interface: str | None, address: str) -> Firewall | None:
    """ufw and firewalld come first: they would overwrite a rule that is put in behind them."""
    if re.search(r"(?m)^ENABLED=[\"']?yes", system.read("/etc/ufw/ufw.conf") or ""):
        return Firewall(kind="ufw", places=[])
    if "firewalld" in system.processes().values():
        return Firewall(kind="firewalld", places=_zones_of(interface))
    if chains := _input_chains("ip6" if ":" in address else "ip"):
        return Firewall(kind="nftables", places=chains)
    tables = system.read(f"/proc/net/{'ip6' if ':' in address else 'ip'}_tables_names") or ""
    return Firewall(kind="iptables", places=[]) if "filter" in tables.split() else None


def _zones_of(interface: str | None) -> list[str]:
    """From its files, since firewall-cmd takes a board seconds to start."""
    bound = f'<interface name="{interface}"'
    files = system.glob("/etc/firewalld/zones/*.xml")
    return [Path(file).stem for file in files if bound in (system.read(file) or "")]


def _input_chains(family: str) -> list[str]:
    """A packet must pass every one of them."""
    try:
        listed = json.loads(system.run("nft", "--json", "list", "chains"))["nftables"]
    except (LabError, ValueError):
        return []
    chains = (entry["chain"] for entry in listed if "chain" in entry)
    return [
        f"{chain['family']} {chain['table']} {chain['name']}"
        for chain in chains
        if (chain.get("hook"), chain.get("type")) == ("input", "filter")
        and chain["family"] in ("inet", family)
    ]
