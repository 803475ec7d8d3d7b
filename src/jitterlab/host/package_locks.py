"""Waiting for a package manager that is busy, as with a desktop's updates after each boot."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text
from jitterlab.host.lock import pid_locking

PATIENCE_S = 900
_LOCKS = (
    "var/lib/dpkg/lock-frontend",
    "var/lib/dpkg/lock",
    "var/lib/apt/lists/lock",
    "var/cache/apt/archives/lock",
    "var/lib/rpm/.rpm.lock",  # dnf waits for another dnf by itself.
)
_POLL_S = 0.5


def patiently(command: Callable[[], object], root: Path = Path("/")) -> None:
    """Run a package tool in its turn, and again if it fails because another got in first."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        await_turn(root, deadline)
        try:
            command()
        except LabError:
            if not _holder(root):
                raise
        else:
            return


def await_turn(root: Path = Path("/"), deadline: float | None = None) -> None:
    deadline = deadline or time.monotonic() + PATIENCE_S
    while holder := _holder(root):
        if time.monotonic() > deadline:
            raise LabError(f"the package manager is still busy after {PATIENCE_S:g} s: {holder}")
        time.sleep(_POLL_S)


def _holder(root: Path) -> str | None:
    for name in _LOCKS:
        if (pid := pid_locking(root / name)) is not None:
            return f"{read_text(f'/proc/{pid}/comm') or 'a program'} (process {pid}) holds /{name}"
    return None
