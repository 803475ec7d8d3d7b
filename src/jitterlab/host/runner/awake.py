"""Keeps a desktop from suspending while it measures."""

from __future__ import annotations

import select
import subprocess

from jitterlab.common.shell import which
from jitterlab.host.tuning import system

_GRANTED_WITHIN_S = 10


def inhibit_sleep(campaign: str) -> subprocess.Popen[bytes] | None:
    """Take a lock of logind's. Its holder reads a pipe from us, and so ends however we do."""
    tool = which("systemd-inhibit")
    if not tool or not system.has_systemd():
        return None
    holder = subprocess.Popen(
        [
            *(tool, "--what=sleep:idle:handle-lid-switch", "--mode=block", "--who=jitterlab"),
            *(f"--why=campaign {campaign} is measuring", "sh", "-c", "echo; read end"),
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # Without logind it fails, and nothing suspends the host either.
    )
    assert holder.stdout
    select.select([holder.stdout], [], [], _GRANTED_WITHIN_S)
    return holder
