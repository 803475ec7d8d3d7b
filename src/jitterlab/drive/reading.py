"""Runs a playbook that only reads its hosts, and gathers what it found."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from jitterlab.drive import this_machine
from jitterlab.drive.playbook import Hosts, Playbook
from jitterlab.errors import InputError


class Found(NamedTuple):
    results: dict[str, Mapping[str, Any]]
    failures: dict[str, str]
    """Why each host without a result could not be read."""


def audit(hosts: Hosts, user: str | None, interface: str | None) -> Found:
    if not hosts.inventories and os.geteuid() == 0:
        user = user or os.environ.get("SUDO_USER")
    return read_hosts("audit", hosts, {"audit_user": user, "audit_interface": interface})


def read_hosts(name: str, hosts: Hosts, variables: Mapping[str, object]) -> Found:
    """Without an inventory it reads this machine, and leaves nothing in the user's home."""
    found, others = Found({}, {}), []
    with tempfile.TemporaryDirectory() as scratch:
        environment = {}
        if not hosts.inventories:
            inventory = Path(scratch, "hosts.json")
            own = this_machine.inventory(this_machine.bench(None), become=False)
            inventory.write_text(json.dumps(own))
            hosts = replace(hosts, inventories=[inventory])
            environment = dict.fromkeys(["ANSIBLE_HOME", "ANSIBLE_REMOTE_TEMP"], scratch)
        playbook = Playbook(name, hosts, variables, environment)
        try:
            for event in playbook.events():
                if event.result:
                    found.results[event.text] = event.result
                elif event.kind == "failure":
                    found.failures[event.host] = event.text
                elif event.kind == "line":
                    others.append(event.text)
        finally:
            playbook.terminate()
            playbook.wait()
    if not found.results:
        said = [f"{host}: {why}" for host, why in found.failures.items()] or others
        raise InputError("\n".join(said) or "the inventory has no host to read")
    return found._replace(results=dict(sorted(found.results.items())))
