"""Runs the audit playbook, and gathers its findings."""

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


class Audit(NamedTuple):
    findings: dict[str, list[Mapping[str, Any]]]
    failures: dict[str, str]
    """Why each host that has no findings could not be read."""
    provisioned: list[str]


def audit(hosts: Hosts, user: str | None, interface: str | None) -> Audit:
    found, others = Audit({}, {}, []), []
    with tempfile.TemporaryDirectory() as scratch:
        environment = {}
        if not hosts.inventories:
            user = user or (os.environ.get("SUDO_USER") if os.geteuid() == 0 else None)
            inventory = Path(scratch, "hosts.json")
            own = this_machine.inventory(this_machine.bench(None), become=False)
            inventory.write_text(json.dumps(own))
            hosts = replace(hosts, inventories=[inventory])
            environment = dict.fromkeys(["ANSIBLE_HOME", "ANSIBLE_REMOTE_TEMP"], scratch)
        variables = {"audit_user": user, "audit_interface": interface}
        playbook = Playbook("audit", hosts, variables, environment)
        try:
            for event in playbook.events():
                if event.kind == "findings":
                    found.findings[event.text] = list(event.findings)
                    found.provisioned.extend([event.text] if event.provisioned else [])
                elif event.kind == "failure":
                    found.failures[event.host] = event.text
                elif event.kind == "line":
                    others.append(event.text)
        finally:
            playbook.terminate()
            playbook.wait()
    if not found.findings:
        said = [f"{host}: {why}" for host, why in found.failures.items()] or others
        raise InputError("\n".join(said) or "the inventory has no host")
    return found._replace(findings=dict(sorted(found.findings.items())))
