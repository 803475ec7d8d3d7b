"""What ``restore`` and an interrupted run need to know. Written before the change it describes."""

from __future__ import annotations

from pathlib import Path

from jitterlab.common.files import read_json, write_json
from jitterlab.host.boot.machine import Machine


class Journal:
    def __init__(self, state: Path, machine: Machine) -> None:
        self._path = state / "boot.json"
        stored = read_json(self._path) or {}
        self.exists = bool(stored)
        self.first_release: str = stored.get("first_release", machine.release)
        self.first_realtime: bool = stored.get("first_realtime", machine.realtime)
        self.first_cmdline: list[str] = stored.get("first_cmdline", machine.cmdline)
        self.added_words: list[str] = stored.get("added_words", [])
        """Every argument that we have ever added."""
        self.packages: list[str] = stored.get("packages", [])
        """Installed by us."""
        self.packages_before: list[str] | None = stored.get("packages_before")
        """Everything that was installed, while an installation is under way."""
        self.releases_before: list[str] = stored.get("releases_before", [])
        """The kernels that the last installation found."""
        self.releases: list[str] = stored.get("releases", [])
        """The distribution's kernels in those packages."""
        self.own_files: list[str] = stored.get("own_files", [])
        self.own_release: str | None = stored.get("own_release")
        """The RT kernel in the user's own package files."""
        self.trial: list[str] | None = stored.get("trial")
        """While a trial is pending: the release and arguments to fall back to."""
        self.panic_before: str = stored.get("panic_before", "0")

    def save(self) -> None:
        self.exists = True
        fields = {key: value for key, value in vars(self).items() if key not in ("_path", "exists")}
        write_json(self._path, fields)

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

    def stale_words(self, cmdline: list[str], wanted: tuple[str, ...]) -> list[str]:
        """Arguments of an earlier selection that the running kernel still has."""
        ours = set(self.added_words) - set(self.first_cmdline) - set(wanted)
        return [word for word in cmdline if word in ours]
