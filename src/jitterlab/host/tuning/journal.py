"""What a host remembers: the profile that it was given, and how its knobs were first found."""

from __future__ import annotations

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from jitterlab.common import files
from jitterlab.common.boot_id import boot_id
from jitterlab.common.messages.tuning import Settings, TuningContext
from jitterlab.host.api import Host
from jitterlab.host.tuning.target import Target


def folder(host: Host) -> Path:
    return host.state / "tuning"


@contextmanager
def locked(host: Host) -> Iterator[None]:
    """Keep playbooks, the runner and the boot unit from turning knobs at the same time."""
    folder(host).mkdir(parents=True, exist_ok=True)
    with (folder(host) / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


class StoredProfile(NamedTuple):
    """What the host was provisioned with, and returns to after a reboot or a cell."""

    name: str
    settings: Settings
    context: TuningContext

    @property
    def target(self) -> Target:
        return Target(self.settings, self.context, stored=True)


AS_FOUND = StoredProfile("", {}, {})


def load_profile(host: Host) -> StoredProfile:
    stored = files.read_json(folder(host) / "profile.json")
    return StoredProfile(**stored) if stored else AS_FOUND


def save_profile(host: Host, profile: StoredProfile) -> None:
    if not profile.settings:
        (folder(host) / "profile.json").unlink(missing_ok=True)
    elif profile != load_profile(host):
        files.write_json(folder(host) / "profile.json", profile._asdict())


class _KnobEntry(TypedDict):
    setting: str
    value: Any
    saved: Any  # For the undo.


class KnobEntry(_KnobEntry, total=False):
    """A knob that serves a setting with a value. It is written before the knob is turned."""

    receipt: Any
    refused: str


class Journal:
    """One entry for each knob in our hands. A reboot resets every knob, so it voids them."""

    def __init__(self, host: Host) -> None:
        self._path = folder(host) / "journal.json"
        stored = files.read_json(self._path)
        current = stored and stored["boot_id"] == boot_id()
        self.entries: dict[str, KnobEntry] = stored["entries"] if current else {}

    def save(self) -> None:
        if self.entries:
            files.write_json(self._path, {"boot_id": boot_id(), "entries": self.entries})
        else:
            self._path.unlink(missing_ok=True)
