"""GRUB as the RHEL family sets it up: one file per entry, the ones that grubby edits.

Our entries are copies of the kernel's own, which stays untouched. ``grubby --set-default`` names
entries by kernel and cannot tell the two apart, so we set the variable that it would set.
"""

from __future__ import annotations

import re

from jitterlab.host.boot.loaders import grubenv, kernel_install
from jitterlab.host.boot.loaders.base import NOTICE, Loader
from jitterlab.host.boot.selection import Selection, from_header, replace_arguments

ENTRIES = "/boot/loader/entries"
ENVIRONMENT = "/boot/grub2/grubenv"
KEPT, TRIAL = "jitterlab", "jitterlab-trial"
HOOK = "/etc/kernel/install.d/99-zz-jitterlab.install"
_FIRST_DEFAULT = "# jitterlab replaces "


class Bls(Loader):
    name = "grubby"
    trial_arguments = ("rd.shell=0", "rd.emergency=reboot")

    def in_use(self) -> bool:
        return self.machine.path(ENVIRONMENT).exists() and bool(self._entries())

    def obstacle(self) -> str | None:
        defaults = self.machine.read("/etc/default/grub")
        for name, value in (("GRUB_DEFAULT", "saved"), ("GRUB_ENABLE_BLSCFG", "true")):
            if re.findall(rf"(?m)^{name}=[\"']?(\w+)", defaults)[-1:] != [value]:
                return f"set {name}={value} in /etc/default/grub and run grub2-mkconfig"
        return None

    def no_fall_back(self) -> str | None:
        return grubenv.unwritable(self.machine, ENVIRONMENT)

    def releases(self) -> list[str]:
        return list(self._entries())

    def kept(self) -> Selection | None:
        return from_header(self.machine.read(_file(KEPT)))

    def holds(self, selection: Selection) -> bool:
        return (
            selection.release in self._entries()
            and self.machine.read(_file(KEPT)) == self._entry(KEPT, selection)
            and grubenv.get(self.machine, ENVIRONMENT, "saved_entry") == KEPT
            and self.machine.read(HOOK) == _hook(selection)
        )

    def keep(self, selection: Selection) -> None:
        self.machine.write(_file(KEPT), self._entry(KEPT, selection))
        grubenv.put(self.machine, ENVIRONMENT, "saved_entry", KEPT)
        if self._copies_cmdline(selection):
            kernel_install.write_cmdline(self.machine, self._options(selection))
        self.machine.write(HOOK, _hook(selection))
        self.machine.path(HOOK).chmod(0o755)

    def release(self) -> None:
        self.machine.remove(HOOK)
        if not self.kept():
            return
        # Any other default was chosen since, by the user or by an update.
        if grubenv.get(self.machine, ENVIRONMENT, "saved_entry") == KEPT:
            grubenv.put(self.machine, ENVIRONMENT, "saved_entry", self._default_to_return())
        kernel_install.remove_cmdline(self.machine, self.machine.read(_file(KEPT)))
        self.machine.remove(_file(KEPT))

    def stage(self, selection: Selection) -> None:
        self.machine.write(_file(TRIAL), self._entry(TRIAL, selection))
        grubenv.put(self.machine, ENVIRONMENT, "next_entry", TRIAL)

    def unstage(self) -> None:
        if grubenv.get(self.machine, ENVIRONMENT, "next_entry") in (TRIAL, ""):
            grubenv.put(self.machine, ENVIRONMENT, "next_entry", None)
        self.machine.remove(_file(TRIAL))

    def _default_to_return(self) -> str | None:
        """The first one or, if an update has removed its kernel, the running kernel's entry."""
        first = self._first_default()
        names_a_kernel = re.fullmatch(r"[0-9a-f]+-\d+\.\d+\S*", first)
        if names_a_kernel and not self.machine.path(_file(first)).exists():
            running = self.machine.path(ENTRIES).glob(f"*-{self.machine.release}.conf")
            return next((path.stem for path in running), None)
        return first or None

    def _first_default(self) -> str:
        recorded = re.search(rf"(?m)^{_FIRST_DEFAULT}(.*)$", self.machine.read(_file(KEPT)))
        saved = grubenv.get(self.machine, ENVIRONMENT, "saved_entry")
        return recorded[1] if recorded else saved or ""

    def _entries(self) -> dict[str, str]:
        entries: dict[str, str] = {}
        for path in sorted(self.machine.path(ENTRIES).glob("*.conf")):
            text = self.machine.read(_file(path.stem))
            kernel = re.search(r"(?m)^linux\s+\S*vmlinuz-(\S+)", text)
            if kernel and path.stem not in (KEPT, TRIAL) and "rescue" not in kernel[1]:
                entries.setdefault(kernel[1], text)
        return entries

    def _options(self, selection: Selection) -> str:
        return " ".join(re.findall(r"(?m)^options\s+(.*)$", self._entries()[selection.release]))

    def _copies_cmdline(self, selection: Selection) -> bool:
        """EL8's new entries take their arguments from GRUB's environment instead."""
        return "$kernelopts" not in self._options(selection)

    def _entry(self, name: str, selection: Selection) -> str:
        original = self._entries()[selection.release]
        options, kept = self._options(selection), self.machine.read(_file(KEPT))
        lines = [
            f"title {name} ({selection.release})",
            *(
                line
                for line in original.splitlines()
                if not re.match(r"(title|id|options)\s", line)
            ),
            f"options {replace_arguments(options, (), selection.arguments)}",
            *(NOTICE, *selection.header(), _FIRST_DEFAULT + self._first_default()),
            *(kernel_install.record(self.machine, kept) if self._copies_cmdline(selection) else ()),
        ]
        return "\n".join([*lines, ""])


def _hook(selection: Selection) -> str:
    """For kernel-install, whose ``20-grub.install`` makes each new stock kernel the default."""
    return f"""\
#!/bin/sh
{NOTICE}
if [ "$1" = add ] && [ -e {_file(KEPT)} ] && [ -e /boot/vmlinuz-{selection.release} ]; then
	grub2-editenv {ENVIRONMENT} set saved_entry={KEPT}
fi
"""


def _file(entry: str) -> str:
    return f"{ENTRIES}/{entry}.conf"
