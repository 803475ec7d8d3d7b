"""What booting a selection would take. Reads a few files and runs no tool."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jitterlab.common.errors import LabError
from jitterlab.host.api import Host
from jitterlab.host.boot.machine import Machine
from jitterlab.host.boot.plan import Plan
from jitterlab.host.boot.readings import Reading, read


def status(
    host: Host,
    kernel: str | None,
    cmdline: Sequence[str],
    package_files: Sequence[str] | None = None,
) -> dict[str, Any]:
    return describe(Plan(Machine(), host.state, kernel, cmdline, package_files))


def restore_status(host: Host) -> dict[str, Any]:
    return describe_restore(Plan(Machine(), host.state, None))


def readings(host: Host, kernel: str | None, cmdline: Sequence[str]) -> list[Reading]:
    return read(Plan(Machine(), host.state, kernel, cmdline))


def describe(plan: Plan) -> dict[str, Any]:
    changes, obstacles = [], []
    if not plan.settled:
        try:
            plan.working_loader()
            changes += [f"install {name}" for name in plan.to_install()]
        except LabError as error:
            obstacles.append(str(error))
        changes.append(f"boot {plan.selection or 'the RT kernel'} by default")
    loader = None if plan.untouched else plan.loader
    return {
        "changes": changes,
        "reboot_needed": not plan.untouched and not plan.running,
        "loader": loader.name if loader else None,
        "can_fall_back": bool(loader and not loader.no_fall_back()),
        "obstacles": obstacles,
        "warnings": [] if plan.untouched else plan.warnings(),
        "readings": read(plan),
    }


def describe_restore(plan: Plan) -> dict[str, Any]:
    described = describe(plan)
    if plan.journal.exists:
        described["changes"] += [f"remove {name}" for name in plan.journal.packages]
        described["changes"].append("give the boot loader its own default back")
    return described
