"""Reboots a trial that comes up but is never confirmed, as when it has lost the network."""

from __future__ import annotations

import contextlib

from jitterlab.common.errors import LabError
from jitterlab.host.boot.machine import Machine

MARKER = "jitterlab.trial"
"""The kernel argument by which a trial boot is known."""

_NAME = "jitterlab-trial-boot.service"
_UNIT = f"/etc/systemd/system/{_NAME}"
_LINK = f"/etc/systemd/system/sysinit.target.wants/{_NAME}"


def arm(machine: Machine, seconds: int) -> None:
    if not machine.has_systemd:
        return
    machine.write(
        _UNIT,
        f"""\
[Unit]
Description=Fall back unless jitterlab confirms this trial boot
ConditionKernelCommandLine={MARKER}
DefaultDependencies=no
IgnoreOnIsolate=yes
FailureAction=reboot-force

[Service]
ExecStart=/bin/sh -c "sleep {seconds}; test ! -e {_UNIT}"
""",
    )
    machine.remove(_LINK)
    machine.path(_LINK).parent.mkdir(exist_ok=True)
    machine.path(_LINK).symlink_to(_UNIT)


def disarm(machine: Machine) -> None:
    if machine.path(_UNIT).exists():
        machine.remove(_LINK)
        machine.remove(_UNIT)
        if not any(machine.path(_LINK).parent.iterdir()):
            machine.path(_LINK).parent.rmdir()
        if MARKER in machine.cmdline:
            # Without its file the unit ends harmlessly, so it need not even be running.
            with contextlib.suppress(LabError):
                machine.run("systemctl", "stop", _NAME)
