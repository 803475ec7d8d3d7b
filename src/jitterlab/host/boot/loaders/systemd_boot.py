"""systemd-boot, with entries in the form of the Boot Loader Specification.

Our entries are copies of the kernel's own, which stays untouched. UEFI variables name the default
and the one-shot entry, and outrank ``loader.conf``.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from jitterlab.host.boot import efi, kernels
from jitterlab.host.boot.loaders import grubenv, kernel_install
from jitterlab.host.boot.loaders.base import NOTICE, Loader
from jitterlab.host.boot.selection import Selection, from_header, replace_arguments

KEPT, TRIAL = "jitterlab.conf", "jitterlab-trial.conf"
RUNTIME = "efi=runtime"
_PARTITIONS = ("/efi", "/boot", "/boot/efi")
_DEFAULT, _ONE_SHOT = "LoaderEntryDefault", "LoaderEntryOneShot"


class SystemdBootEntry(NamedTuple):
    partition: str
    """Where its paths start, so our copy has to lie on it too."""
    id: str
    text: str

    def values(self, key: str) -> str:
        return " ".join(re.findall(rf"(?m)^[ \t]*{key}[ \t]+(.*\S)", self.text))


class SystemdBoot(Loader):
    name = "systemd-boot"
    trial_arguments = ("rd.shell=0", "rd.emergency=reboot")
    own_arguments = (RUNTIME,)

    def in_use(self) -> bool:
        if grubenv.booted_by_grub(self.machine):  # systemd-boot may have started GRUB.
            return False
        if efi.is_hidden(self.machine):
            return bool(self._entries())
        return efi.loader_text(self.machine, "LoaderInfo").startswith("systemd-boot")

    def obstacle(self) -> str | None:
        if efi.is_hidden(self.machine):
            return (
                "this kernel hides the UEFI variables that choose systemd-boot's entry; add "
                f"{RUNTIME} to its options, and reboot"
            )
        if "ro" in self._mounts().get(efi.VARIABLES, []):
            return "the UEFI variables that choose systemd-boot's entry are read-only here"
        if not self.machine.path("/usr/bin/bootctl").exists():
            return "systemd-boot's entry is chosen with bootctl, which is not installed"
        return None

    def no_fall_back(self) -> str | None:
        return None

    def releases(self) -> list[str]:
        return list(self._entries())

    def kept(self) -> Selection | None:
        return from_header(self._ours(KEPT))

    def holds(self, selection: Selection) -> bool:
        return (
            selection.release in self._entries()
            and self._ours(KEPT) == self._entry(KEPT, selection)
            and efi.loader_text(self.machine, _DEFAULT) == KEPT
            and kernel_install.has_cmdline(self.machine)
        )

    def keep(self, selection: Selection) -> None:
        self._write(KEPT, selection)
        options = self._entries()[selection.release].values("options")
        kernel_install.write_cmdline(self.machine, options)
        if efi.loader_text(self.machine, _DEFAULT) != KEPT:
            self.machine.run("bootctl", "set-default", KEPT)

    def release(self) -> None:
        if efi.loader_text(self.machine, _DEFAULT) == KEPT:
            self.machine.run("bootctl", "set-default", self._recorded("replaces") or "")
        kernel_install.remove_cmdline(self.machine, self._ours(KEPT))
        self._remove(KEPT)

    def stage(self, selection: Selection) -> None:
        self._write(TRIAL, selection)
        self.machine.run("bootctl", "set-oneshot", TRIAL)

    def unstage(self) -> None:
        if efi.loader_text(self.machine, _ONE_SHOT) == TRIAL:
            self.machine.run("bootctl", "set-oneshot", "")
        self._remove(TRIAL)

    def _mounts(self) -> dict[str, list[str]]:
        rows = (line.split() for line in self.machine.read("/proc/mounts").splitlines())
        return {row[1]: row[3].split(",") for row in rows}

    def _partitions(self) -> list[str]:
        """The loader cannot see entries on the root file system."""
        mounts = self._mounts()
        return [folder for folder in _PARTITIONS if folder in mounts]

    def _ours(self, name: str) -> str:
        texts = (self.machine.read(_file(partition, name)) for partition in self._partitions())
        return next(filter(None, texts), "")

    def _recorded(self, key: str) -> str | None:
        found = re.search(rf"(?m)^# jitterlab {key} ?(.*)$", self._ours(KEPT))
        return found[1] if found else None

    def _write(self, name: str, selection: Selection) -> None:
        path = _file(self._entries()[selection.release].partition, name)
        self.machine.write(path, self._entry(name, selection))
        self._remove(name, but=path)

    def _remove(self, name: str, but: str = "") -> None:
        for path in (_file(partition, name) for partition in self._partitions()):
            # One partition may be mounted in two places.
            there = self.machine.path(path)
            if there.exists() and not (but and there.samefile(self.machine.path(but))):
                there.unlink()

    def _first_entry(self) -> str:
        """The entry that had booted when we came."""
        return self._recorded("found") or efi.loader_text(self.machine, "LoaderEntrySelected")

    def _entries(self) -> dict[str, SystemdBootEntry]:
        """For each kernel of this system, the entry that had booted, or else its plainest."""
        found = [
            SystemdBootEntry(
                partition,
                re.sub(r"\+\d+(-\d+)?(?=\.conf$)", "", path.name).lower(),  # Its boot counter.
                self.machine.read(_file(partition, path.name)),
            )
            for partition in self._partitions()
            for path in self.machine.path(_file(partition, "")).glob("*.conf")
            if path.name not in (KEPT, TRIAL)
        ]
        first, root = self._first_entry().lower(), _root(self.machine.cmdline)
        entries: dict[str, SystemdBootEntry] = {}
        for entry in sorted(found, key=lambda entry: (entry.id != first, len(entry.id), entry.id)):
            is_this_systems = _root(entry.values("options").split()) == root
            if is_this_systems and (release := self._release_of(entry)):
                entries.setdefault(release, entry)
        return entries

    def _release_of(self, entry: SystemdBootEntry) -> str | None:
        """``version`` is free text, and in entries kept by hand it is absent or out of date."""
        image = self.machine.path(f"{entry.partition}/{entry.values('linux').lstrip('/')}")
        if not image.is_file():
            return None
        named = (entry.values("version"), image.name.partition("vmlinuz-")[2])
        installed = (r for r in named if r and self.machine.path(f"/lib/modules/{r}").is_dir())
        return kernels.release_in(image) or next(installed, None)

    def _entry(self, name: str, selection: Selection) -> str:
        original = self._entries()[selection.release]
        options = original.values("options")
        hides = kernels.is_realtime(self.machine, selection.release)
        needed = (RUNTIME,) if hides and RUNTIME not in options.split() else ()
        # Without a sort key, ours go to the end of the menu and are never the default by chance.
        left_out = re.compile(r"\s*((title|sort-key|options)\s|#|$)")
        default = efi.loader_text(self.machine, _DEFAULT)
        first_default = self._recorded("replaces") if self.kept() else default.replace(KEPT, "")
        lines = [
            f"title {name.removesuffix('.conf')} ({selection.release})",
            *(line for line in original.text.splitlines() if not left_out.match(line)),
            f"options {replace_arguments(options, (), needed + selection.arguments)}",
            *(NOTICE, *selection.header()),
            f"# jitterlab found {self._first_entry()}",
            f"# jitterlab replaces {first_default}",
            *kernel_install.record(self.machine, self._ours(KEPT)),
        ]
        return "\n".join([*lines, ""])


def _file(partition: str, name: str) -> str:
    return f"{partition}/loader/entries/{name}"


def _root(words: list[str]) -> list[str]:
    """What tells the systems apart that share a boot partition."""
    return [word.replace('"', "") for word in words if word.startswith(("root=", "rootflags="))]
