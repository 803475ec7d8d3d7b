"""The local lab: each host a network namespace, on a bridge in a namespace of its own."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple, TypedDict

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_json, write_atomic, write_json
from jitterlab.common.shell import run, which
from jitterlab.host import lock, procfs
from jitterlab.host.api import Host

_NAMESPACES = Path("/run/netns")
_CGROUP_VIEW = "cgroups"


class WiredEnd(TypedDict, total=False):
    """As in the inventory's ``benches``."""

    host: str
    address: str
    prefix: int
    interface: str


class BenchWiring(TypedDict, total=False):
    link: str
    client: WiredEnd
    server: WiredEnd
    traffic: WiredEnd


class Namespaces(NamedTuple):
    before: list[str]
    after: list[str]
    kept: str | None = None
    """Why the lab was not taken down."""


def _check(name: str) -> None:
    if os.geteuid() != 0:
        raise LabError("the local lab needs root to make namespaces; add --ask-become-pass")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise LabError(f"'{name}' cannot name a namespace; use letters, digits, '.', '_' and '-'")


def _exists(namespace: str) -> bool:
    return (_NAMESPACES / namespace).exists()


def _one_at_a_time(host: Host) -> contextlib.AbstractContextManager[None]:
    """The lock is on the parent, as the lab's own folder comes and goes."""
    parent = host.home.parent
    return lock.exclusive(parent) if parent.exists() else contextlib.nullcontext()


def _user_file(host: Host, process: int) -> Path | None:
    """The mark of a live playbook that uses the lab. A later process has another."""
    found = procfs.process(process)
    if found is None or found.state == "Z":
        return None
    return host.home / "users" / f"{process}-{found.started}"


def _other_users(host: Host, process: int) -> list[int]:
    marks = {path: int(path.name.partition("-")[0]) for path in host.home.glob("users/[0-9]*")}
    return [pid for path, pid in marks.items() if pid != process and path == _user_file(host, pid)]


def up(host: Host, name: str, benches: dict[str, BenchWiring], process: int) -> Namespaces:
    """Make whichever hosts of the benches do not exist yet, and keep them for ``process``."""
    _check(name)
    switch = f"{name}.switch"
    ends = {
        f"{name}.{end['host']}": end
        for bench in benches.values()
        for end in (bench.get("client"), bench.get("server"), bench.get("traffic"))
        if end and end.get("host")
    }
    cables = dict(_direct_cable(name, b) for b in benches.values() if b.get("link") == "direct")
    with _one_at_a_time(host):
        made: list[str] = read_json(host.home / "namespaces.json") or []
        for namespace in (switch, *ends):
            _check(namespace)
            if _exists(namespace) and namespace not in made:
                raise LabError(f"namespace '{namespace}' is not ours; set another local_lab_name")
        new = [namespace for namespace in (switch, *ends) if not _exists(namespace)]
        if not host.check_mode and (mark := _user_file(host, process)):
            write_atomic(mark, "")
        before = list(filter(_exists, made))
        if host.check_mode or not new:
            return Namespaces(before, before + new)
        made += [namespace for namespace in new if namespace not in made]
        write_json(host.home / "namespaces.json", made)
        try:
            run("ip", "-batch", "-", stdin="".join(f"netns add {n}\n" for n in new))
            _cable(new, switch, ends, cables, made)
            for namespace in ends.keys() & new:
                _configure(namespace, ends[namespace])
                _write_interpreter(host.home / "python" / namespace)
        except LabError:
            _remove(new)
            raise
    return Namespaces(before, before + new)


def _direct_cable(name: str, bench: BenchWiring) -> tuple[str, str]:
    if bench.get("traffic") or not (bench.get("server") or {}).get("host"):
        raise LabError("a direct link in the local lab joins a client and a server, and no more")
    return f"{name}.{bench['client']['host']}", f"{name}.{bench['server']['host']}"


def _interface(end: WiredEnd) -> str:
    return end.get("interface") or "eth0"


def _cable(
    new: list[str], switch: str, ends: dict[str, WiredEnd], cables: dict[str, str], made: list[str]
) -> None:
    if switch in new:
        _ip(switch, "link add bridge0 type bridge mcast_snooping 0", "link set bridge0 up")
    for namespace in (ends.keys() & new) - set(cables.values()):
        peer = f"type veth peer name {_interface(ends[namespace])} netns {namespace}"
        if namespace in cables:
            _ip(cables[namespace], f"link add {_interface(ends[cables[namespace]])} {peer}")
        else:
            port = f"port{made.index(namespace)}"
            _ip(switch, f"link add {port} {peer}", f"link set {port} master bridge0 up")


def _configure(namespace: str, end: WiredEnd) -> None:
    commands = ["link set lo up", f"link set {_interface(end)} up"]
    if address := end.get("address"):
        prefix, options = (64, "nodad") if ":" in address else (24, "")
        network = f"{address}/{end.get('prefix') or prefix}"
        commands.append(f"addr add {network} dev {_interface(end)} {options}")
    _ip(namespace, *commands)


def _write_interpreter(path: Path) -> None:
    """``ip netns exec`` mounts a /sys without cgroups, whose throttling the proof must show.

    So they are first bound to an empty folder of ours, in a mount namespace of the call's own.
    """
    enter = [str(which("ip")), "netns", "exec", path.name, sys.executable]
    unshare, mount = which("unshare"), which("mount")
    if unshare and mount:
        view = path.parent.with_name(_CGROUP_VIEW)
        view.mkdir(exist_ok=True)
        bind = shlex.join([str(mount), "-n", "--rbind", "/sys/fs/cgroup", str(view)])
        script = f'{bind} 2>/dev/null; exec "$@"'
        enter = [str(unshare), "-m", "--propagation=slave", "/bin/sh", "-c", script, "sh", *enter]
    write_atomic(path, f'#!/bin/sh\nexec {shlex.join(enter)} "$@"\n', mode=0o755)


def _ip(namespace: str, *commands: str) -> None:
    run("ip", "-netns", namespace, "-batch", "-", stdin="\n".join(commands) + "\n")


def _remove(namespaces: list[str]) -> None:
    for namespace in filter(_exists, namespaces):
        run("ip", "netns", "delete", namespace)


def down(host: Host, name: str, campaign: str, process: int) -> Namespaces:
    """Remove the lab, unless it measures, or another campaign or another playbook has it."""
    _check(name)
    with _one_at_a_time(host):
        if not host.check_mode and (mark := _user_file(host, process)):
            mark.unlink(missing_ok=True)
        return _take_down(host, campaign, _other_users(host, process))


def _take_down(host: Host, campaign: str, users: list[int]) -> Namespaces:
    made: list[str] = read_json(host.home / "namespaces.json") or []
    before = list(filter(_exists, made))
    states = [state for state in (host.home / "hosts").glob("*") if lock.read_claim(state)]
    for state in states:
        held = lock.read_claim(state)
        if held and (lock.runner_pid(state) or campaign not in ("", held["campaign"])):
            return Namespaces(before, before, f"it is {lock.describe(held)}")
    if users:
        return Namespaces(before, before, f"process {users[0]} is using it")
    if not host.check_mode:
        _remove(made)
        (host.home / "namespaces.json").unlink(missing_ok=True)
        shutil.rmtree(host.home / "users", ignore_errors=True)
        if not states:  # Otherwise runs still wait there to be collected.
            for folder in ("hosts", "python", "probes", "bundles"):
                shutil.rmtree(host.home / folder, ignore_errors=True)
            for empty in (host.home / _CGROUP_VIEW, host.home):
                with contextlib.suppress(OSError):
                    empty.rmdir()
    return Namespaces(before, [])
