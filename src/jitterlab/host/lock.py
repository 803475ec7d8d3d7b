"""Who holds a host.

A *claim* reserves the host for one campaign until its runs are collected, and survives a reboot.
The *runner lock* is held by the live runner alone, so the kernel drops it when that dies.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_json, write_json
from jitterlab.common.messages.campaign import HostClaim
from jitterlab.host.api import Host

_FLOCK = "hhqqi"  # struct flock, with a 64-bit off_t


def read_claim(state: Path) -> HostClaim | None:
    claim: HostClaim | None = read_json(state / "claim.json")
    return claim


def refuse_if_taken(state: Path, wanted: HostClaim) -> None:
    held = read_claim(state)
    if held and held["id"] != wanted["id"]:
        raise LabError(describe(held), code="held")


def claim(state: Path, wanted: HostClaim) -> None:
    """Reserve the host for ``wanted``'s campaign, or say who has it."""
    state.mkdir(parents=True, exist_ok=True)
    with exclusive(state):
        refuse_if_taken(state, wanted)
        if read_claim(state) is None:
            write_json(state / "claim.json", wanted)


def describe(held: HostClaim) -> str:
    return (
        f"held by campaign '{held['campaign']}' of {held['owner']} since {held['since']}; "
        f"let it finish, or end it with the stop playbook and -e campaign={held['campaign']}"
    )


def release(state: Path) -> None:
    (state / "claim.json").unlink(missing_ok=True)


@contextlib.contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Keep other callers out of ``folder`` for a moment."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def become_runner(state: Path) -> None:
    """Take the runner lock for as long as this process lives. Children do not inherit it."""
    descriptor = os.open(state / "runner.lock", os.O_RDWR | os.O_CREAT, 0o644)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        raise LabError("another runner is at work on this host") from None


def runner_pid(state: Path) -> int | None:
    """The live runner, if there is one."""
    return pid_locking(state / "runner.lock")


def pid_locking(path: Path) -> int | None:
    """The process that holds a POSIX lock on a file."""
    try:
        with path.open("rb") as file:
            query = struct.pack(_FLOCK, fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0) + bytes(8)
            kind, _, _, _, pid = struct.unpack_from(_FLOCK, fcntl.fcntl(file, fcntl.F_GETLK, query))
    except FileNotFoundError:
        return None
    return None if kind == fcntl.F_UNLCK else int(pid)


def holder(host: Host) -> str | None:
    """The campaign that is measuring on this host now."""
    held = read_claim(host.state) if runner_pid(host.state) else None
    return held["campaign"] if held else None
