"""The jobs that run on a host by themselves: holding its profile, and a change on trial."""

from __future__ import annotations

import os
import socket
import sys
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.host import lock
from jitterlab.host.api import Host
from jitterlab.host.tuning import journal, link, live, netlink, system, trial


def hold(host: Host) -> None:
    """Apply the profile, and again whenever its link comes back or loses the test address."""
    systemd = os.environ.pop("NOTIFY_SOCKET", None)
    target = journal.load_profile(host).target
    interface = target.interface
    listener = netlink.subscribe(interface, target.get("address")) if interface else None
    device = _device_number(interface)
    with journal.locked(host):
        _reapply(host)
    if systemd:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifier:
            notifier.sendto(b"READY=1", "\0" + systemd[1:] if systemd[0] == "@" else systemd)
    if not listener or not interface:
        return
    for _ in netlink.changes(listener):
        before, device = device, _device_number(interface)
        # A link that was taken down stays down; one that was just plugged in is ours to raise.
        if device and (link.is_up(interface) or device != before):
            with journal.locked(host):
                if not lock.holder(host):  # A runner puts things right before each cell.
                    _reapply(host)


def _device_number(interface: str | None) -> str | None:
    return system.read(f"/sys/class/net/{interface}/ifindex") if interface else None


def _reapply(host: Host) -> None:
    profile = journal.load_profile(host)
    target = profile.target
    if target.interface and not link.exists(target.interface):
        target = profile._replace(context={**profile.context, "interface": None}).target
    try:
        if changed := live.apply(host, target):
            print(f"{profile.name}: applied {', '.join(changed)}", flush=True)
    except (LabError, OSError) as error:
        print(f"{profile.name}: {error}", file=sys.stderr, flush=True)


def main(job: str, name: str, home: str, state: str) -> None:
    host = Host(name, Path(home), Path(state), Path.cwd(), is_controller=False, check_mode=False)
    {"hold": hold, "trial": trial.run}[job](host)


if __name__ == "__main__":
    main(*sys.argv[1:])
