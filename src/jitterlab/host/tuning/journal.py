"""What a host remembers: the profile that it was given, and how its knobs were first found."""

from __future__ import annotations

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from jitterlab.common import files
from jitterlab.host.api import Host, boot_id
from jitterlab.host.tuning import names
from jitterlab.host.tuning.target import Context, Target


def folder(host: Host) -> Path:
    return host.state / "tuning"


@contextmanager
def locked(host: Host) -> Iterator[None]:
    """Keep playbooks, the runner and the boot unit from turning knobs at the same time."""
    folder(host).mkdir(parents=True, exist_ok=True)
    with (folder(host) / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


class Profile(NamedTuple):
    """What the host was provisioned with, and returns to after a reboot or a cell."""

    name: str
    settings: names.Settings
    context: Context

    @property
    def target(self) -> Target:
        return Target(self.settings, self.context)


AS_FOUND = Profile("", {}, {})


def load_profile(host: Host) -> Profile:
    stored = files.read_json(folder(host) / "profile.json")
    return Profile(**stored) if stored else AS_FOUND


def save_profile(host: Host, profile: Profile) -> None:
    if not profile.settings:
        (folder(host) / "profile.json").unlink(missing_ok=True)
    elif profile != load_profile(host):
        files.write_json(folder(host) / "profile.json", profile._asdict())


class Journal:
    """One entry for each knob in our hands, written before the knob is turned.

    An entry has the ``setting`` and the ``value`` that it serves, what was ``saved`` for the
    undo, and then the write's ``receipt`` or why it was ``refused``. A reboot resets every knob,
    so it voids the journal.
    """

    def __init__(self, host: Host) -> None:
        self._path = folder(host) / "journal.json"
        stored = files.read_json(self._path)
        current = stored and stored["boot_id"] == boot_id()
        self.entries: dict[str, dict[str, Any]] = stored["entries"] if current else {}

    def save(self) -> None:
        if self.entries:
            files.write_json(self._path, {"boot_id": boot_id(), "entries": self.entries})
        else:
            self._path.unlink(missing_ok=True)
