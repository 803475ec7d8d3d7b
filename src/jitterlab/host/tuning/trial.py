"""A change that could cut the controller off: made detached, and undone unless it is confirmed.

The controller first learns, through the changed link, that the trial is ``waiting``, and then
confirms it, again through that link. Confirming and expiring both remove one file, the ticket,
so exactly one of them happens.
"""

from __future__ import annotations

import ipaddress
import json
import os
import re
import subprocess
import time
from typing import TypedDict

from jitterlab.common import files
from jitterlab.common.boot_id import boot_id
from jitterlab.common.catalog.settings import section_of
from jitterlab.common.errors import LabError
from jitterlab.common.messages.tuning import Settings, TrialState, TuningContext
from jitterlab.host.api import Host
from jitterlab.host.tuning import guards, journal, live, system, unit

_REPLY_LEAVES_WITHIN_S = 2


class TrialNote(TypedDict, total=False):
    """``trial.json``: first what to try, then how it ended."""

    state: TrialState
    boot_id: str
    profile: tuple[str, Settings, TuningContext]
    required: list[str]
    seconds: float
    changes: list[str]
    error: str


def is_needed(changes: list[str], interfaces: list[str | None]) -> bool:
    """Whether changing these settings, on these interfaces, touches the way that we came in."""
    on_link = any(section_of(name) in ("nic", "qdisc") for name in changes)
    on_every_link = any(name.startswith(("sysctl.net.", "sysfs.")) for name in changes)
    client = _ssh_client() if on_link or on_every_link else None
    return bool(client and (on_every_link or _devices_towards(client) & set(interfaces)))


def came_in_by(interface: str) -> bool:
    """Whether this very login is known to use the interface. A tunnel's is not."""
    client = _ssh_client()
    if not client or ipaddress.ip_address(client.partition("%")[0]).is_loopback:
        return False
    return interface in _devices_towards(client)


def _ssh_client() -> str | None:
    """sudo drops ``SSH_CONNECTION``, but the processes above it still have it."""
    pid = os.getpid()
    while pid > 1:
        environment = system.read(f"/proc/{pid}/environ") or ""
        if match := re.search(r"(?:^|\0)SSH_CONNECTION=(\S+)", environment):
            return match[1]
        pid = int((system.read(f"/proc/{pid}/stat") or ") S 0").rpartition(")")[2].split()[1])
    return None


def _devices_towards(client: str) -> set[str]:
    """The device on the route to an address, and those under it if it is a bridge, bond or VLAN."""
    address, _, zone = client.partition("%")
    if ipaddress.ip_address(address).is_loopback:  # A tunnel, which may lead anywhere.
        return set(os.listdir(system.path("/sys/class/net")))
    devices = [zone or json.loads(system.run("ip", "-j", "route", "get", address))[0]["dev"]]
    for device in devices:
        lower = system.glob(f"/sys/class/net/{device}/lower_*")
        devices += [name.partition("/lower_")[2] for name in lower]
    return set(devices)


def start(host: Host, profile: journal.StoredProfile, seconds: float, required: list[str]) -> None:
    _note(host, TrialNote(state="starting", profile=profile, seconds=seconds, required=required))
    argv = unit.command(host, "trial")
    if system.has_systemd():  # logind may end all of a session's processes when it closes.
        system.run("systemd-run", "--collect", f"--working-directory={host.bundle}", *argv)
    else:
        null = subprocess.DEVNULL
        subprocess.Popen(
            argv, cwd=host.bundle, stdin=null, stdout=null, stderr=null, start_new_session=True
        )


def run(host: Host) -> None:
    request = status(host)
    profile = journal.StoredProfile(*request["profile"])
    time.sleep(_REPLY_LEAVES_WITHIN_S)
    with journal.locked(host):
        outcome: TrialNote = {"state": "failed", "error": "the change ended unexpectedly"}
        try:
            changes = live.apply(host, profile.target)
            guards.refuse(guards.futile(host, profile.target, request["required"]))
            if _is_confirmed(host, request["seconds"]):
                journal.save_profile(host, profile)
                outcome = {"state": "kept", "changes": changes}
            else:
                outcome = {"state": "rolled-back"}
        except (LabError, OSError) as error:
            outcome["error"] = str(error)
        finally:
            try:
                if outcome["state"] != "kept":
                    live.apply(host, journal.load_profile(host).target)
            finally:
                _note(host, outcome)


def _is_confirmed(host: Host, seconds: float) -> bool:
    ticket = journal.folder(host) / "ticket"
    ticket.touch()
    _note(host, {"state": "waiting"})
    deadline = time.monotonic() + seconds
    while ticket.exists() and time.monotonic() < deadline:
        time.sleep(0.2)
    try:
        ticket.unlink()
    except FileNotFoundError:
        return True
    return False


def confirm(host: Host) -> None:
    (journal.folder(host) / "ticket").unlink(missing_ok=True)
    with journal.locked(host):  # Returns once the trial is over, either way.
        pass


def status(host: Host) -> TrialNote:
    noted: TrialNote | None = files.read_json(journal.folder(host) / "trial.json")
    if not noted or noted["boot_id"] != boot_id():
        return {"state": "rolled-back"}  # By the reboot.
    return noted


def _note(host: Host, note: TrialNote) -> None:
    files.write_json(journal.folder(host) / "trial.json", {**note, "boot_id": boot_id()})
