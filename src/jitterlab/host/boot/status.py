"""What booting a selection would take. Reads a few files and runs no tool."""

from __future__ import annotations

from collections.abc import Sequence

from jitterlab.common.errors import LabError
from jitterlab.common.messages.boot import BootStatus
from jitterlab.common.messages.tuning import Reading
from jitterlab.host.api import Host
from jitterlab.host.boot.machine import Machine
from jitterlab.host.boot.plan import BootPlan
from jitterlab.host.boot.readings import read


def status(
    host: Host,
    kernel: str | None,
    cmdline: Sequence[str],
    package_files: Sequence[str] | None = None,
) -> BootStatus:
    return describe(BootPlan(Machine(), host.state, kernel, cmdline, package_files))


def restore_status(host: Host) -> BootStatus:
    plan = BootPlan(Machine(), host.state, None)
    described = describe(plan)
    if plan.journal.exists:
        described["changes"] += [f"remove {name}" for name in plan.journal.packages]
        described["changes"].append("give the boot loader its own default back")
    return described


def readings(host: Host, kernel: str | None, cmdline: Sequence[str]) -> list[Reading]:
    return read(BootPlan(Machine(), host.state, kernel, cmdline))


def describe(plan: BootPlan) -> BootStatus:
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
