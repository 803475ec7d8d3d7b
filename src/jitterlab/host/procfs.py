"""Processes and sockets as ``/proc`` shows them."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from jitterlab.common.files import read_text


class Process(NamedTuple):
    pid: int
    state: str
    parent: int
    session: int
    started: int


def process(pid: int) -> Process | None:
    stat = read_text(f"/proc/{pid}/stat")
    if not stat:
        return None
    fields = stat.rpartition(")")[2].split()
    return Process(pid, fields[0], int(fields[1]), int(fields[3]), int(fields[19]))


def pause_after(looked: float) -> float:
    """How long to wait after a look that began at ``looked``, on the monotonic clock.

    The runner outranks its loads. Looking at thousands of them without rest would starve them.
    """
    return max(0.005, 2 * (time.monotonic() - looked))


def processes() -> Iterator[Process]:
    for name in os.listdir("/proc"):
        found = process(int(name)) if name.isdigit() else None
        if found:
            yield found


def session_size(leader: int) -> int:
    """How many live processes a session has, its leader included."""
    return sum(p.session == leader and p.state != "Z" for p in processes())


def _sockets(protocol: str) -> Iterator[tuple[int, int, str]]:
    for table in (protocol, f"{protocol}6"):
        for line in (read_text(f"/proc/self/net/{table}") or "").splitlines()[1:]:
            _, local, remote, state = line.split()[:4]
            yield int(local.rpartition(":")[2], 16), int(remote.rpartition(":")[2], 16), state


def listens_on(port: int) -> bool:
    return any(local == port and state == "0A" for local, _, state in _sockets("tcp"))


def has_udp_flow_to(port: int) -> bool:
    return any(remote == port for _, remote, _ in _sockets("udp"))
