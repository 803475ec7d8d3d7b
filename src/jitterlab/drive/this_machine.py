"""This machine as a bench: its inventory, and whether a plan needs root on it."""

from __future__ import annotations

import os
import re
import resource
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import psutil

from jitterlab.cache import cache_folder
from jitterlab.common.shell import which
from jitterlab.drive.playbook import as_text
from jitterlab.errors import InputError
from jitterlab.plan.benches import Bench
from jitterlab.plan.planner import Plan
from jitterlab.plan.tasks import host_tasks

_LOCKED_BYTES = 64 << 20
"""More than the probe ever locks with its default timeout."""


def name() -> str:
    """``localhost`` is the controller in our playbooks, and so no name for a bench's host."""
    own = re.sub(r"[^A-Za-z0-9_-]+", "-", socket.gethostname().partition(".")[0]).strip("-")
    return own if own not in ("", "localhost", "all", "ungrouped") else "this-machine"


def bench(peer: str | None) -> dict[str, Any]:
    """With a peer, the client's end is the one that the kernel's routes choose. Nothing is sent."""
    if peer is None:
        return {"client": {"host": name()}}
    try:
        family, _, _, _, place = socket.getaddrinfo(peer, 9, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, socket.SOCK_DGRAM) as handle:
            handle.connect(place)
            there, here = (
                socket.getnameinfo(end, socket.NI_NUMERICHOST)[0]
                for end in (place, handle.getsockname())
            )
    except (OSError, UnicodeError) as error:
        raise InputError(f"--peer '{peer}': {getattr(error, 'strerror', None) or error}") from None
    if here == there and peer not in ("127.0.0.1", "::1", "localhost"):
        raise InputError(f"--peer {peer} is this machine's own address; give the device's")
    owners = [
        interface.partition(":")[0]
        for interface, addresses in psutil.net_if_addrs().items()
        if here in [each.address for each in addresses]
    ]
    client = {"host": name(), "address": here, **({"interface": owners[0]} if owners else {})}
    return {"client": client, "server": {"address": there}}


def inventory(own: dict[str, Any], become: bool) -> dict[str, Any]:
    variables: dict[str, Any] = {
        "ansible_connection": "local",
        "ansible_python_interpreter": as_text(os.path.realpath(sys.executable)),
        "ansible_become": become,
    }
    if not become and os.geteuid():
        variables["jitterlab_home"] = as_text(cache_folder() / "host")
    return {"all": {"hosts": {name(): variables}, "vars": {"benches": {"this-machine": own}}}}


def is_enough(plan: Plan, own: Bench) -> bool:
    """Whether the plan needs no host that the bench lacks."""
    return not any(
        (not own.server and ("server" in cell.ends or cell.probe.uses_addresses))
        or any(job["tool"] == "iperf3" for job in cell.requested["loads"])
        for cell in plan.cells
    )


def reasons_for_root(plan: Plan, own: Bench) -> list[str]:
    """Each completes "Root is needed ..."."""
    return list(dict.fromkeys(_reasons(plan, own)))


def _reasons(plan: Plan, own: Bench) -> Iterator[str]:
    for cell in plan.cells:
        probe, task = cell.probe, host_tasks(cell, own)["client"]
        builds = ["cc", "make"] if probe.mode not in ("command", "cyclictest") else []
        yield from (f"to install {p}" for p in [*builds, *task["programs"]] if not which(p))
        if (probe.priority or 0) > _limit(resource.RLIMIT_RTPRIO):
            yield f"for real-time priority {probe.priority}"
        if probe.lock_memory and _limit(resource.RLIMIT_MEMLOCK) < _LOCKED_BYTES:
            yield "to lock memory"
        if probe.exchanges and not _has_socket(probe.transport):
            yield f"for the transport {probe.transport}"
        if probe.cpu_dma_latency is not None or task["settings"]:
            yield "to tune the machine"
        if (probe.socket_priority or 0) > 6 or probe.busy_poll or probe.txtime:
            yield "for the socket's options"
        if cell.trace:
            yield "to trace the kernel"
        if probe.mode == "cyclictest":
            yield "for cyclictest"


def _limit(kind: int) -> float:
    soft = resource.getrlimit(kind)[0]
    return float("inf") if soft == resource.RLIM_INFINITY else soft


def _has_socket(transport: str) -> bool:
    if transport == "icmp":
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM, proto=socket.IPPROTO_ICMP):
            return True
    return transport in ("udp", "tcp")
