"""GRUB as Debian and Ubuntu set it up.

The kept selection is a drop-in that ``update-grub`` reads, now and after every upgrade. A trial is
a copy of the kernel's own menu entry in ``custom.cfg``, so every other entry stays as it was.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from jitterlab.common.errors import LabError
from jitterlab.host.boot.loaders import block, grubenv
from jitterlab.host.boot.loaders.base import NOTICE, Loader
from jitterlab.host.boot.selection import Selection, from_header, replace_arguments

CONFIG = "/boot/grub/grub.cfg"
CUSTOM = "/boot/grub/custom.cfg"
ENVIRONMENT = "/boot/grub/grubenv"
DROP_IN = "/etc/default/grub.d/zz-jitterlab.cfg"
TRIAL = "jitterlab-trial"

_ENTRY = re.compile(
    r"^(?P<indent>\t?)menuentry .*'(?P<id>gnulinux-(?P<release>\S+)-advanced-(?P<disk>\S+))' \{\n"
    r"(?P<body>(?s:.*?))^(?P=indent)\}",
    re.MULTILINE,
)
_LINUX = re.compile(r"^([ \t]*linux(?:efi|16)?[ \t]+\S+)(.*)$", re.MULTILINE)


class Entry(NamedTuple):
    path: str
    """How ``default`` names it, through its submenu."""
    body: str


class Grub(Loader):
    name = "grub"

    def in_use(self) -> bool:
        return grubenv.booted_by_grub(self.machine) and self.machine.path(CONFIG).is_file()

    def obstacle(self) -> str | None:
        if not self.machine.path("/usr/sbin/update-grub").exists():
            return "GRUB has no update-grub here, so it would not read our drop-in"
        return None

    def no_fall_back(self) -> str | None:
        config = self.machine.read(CONFIG)
        if "custom.cfg" not in config or "next_entry" not in config:
            return f"{CONFIG} does not read custom.cfg and next_entry"
        return grubenv.unwritable(self.machine, ENVIRONMENT)

    def releases(self) -> list[str]:
        return list(self._entries())

    def kept(self) -> Selection | None:
        return from_header(self.machine.read(DROP_IN))

    def holds(self, selection: Selection) -> bool:
        entry = self._entries().get(selection.release)
        if not entry or self.machine.read(DROP_IN) != _drop_in(selection, entry):
            return False
        written, generated = (self.machine.path(name).stat() for name in (DROP_IN, CONFIG))
        return (
            generated.st_mtime >= written.st_mtime
            and f'set default="{entry.path}"' in self.machine.read(CONFIG)
            and set(selection.arguments) <= set(entry.body.split())
        )

    def keep(self, selection: Selection) -> None:
        before = self.machine.read(DROP_IN)
        self.machine.write(DROP_IN, _drop_in(selection, self._entries()[selection.release]))
        try:
            self.machine.run("update-grub")
        except LabError:
            if before:
                self.machine.write(DROP_IN, before)
            else:
                self.machine.remove(DROP_IN)
            raise

    def release(self) -> None:
        self.machine.remove(DROP_IN)
        self.machine.run("update-grub")

    def stage(self, selection: Selection) -> None:
        old = self._kept_arguments()
        body = _LINUX.sub(
            lambda line: f"{line[1]} {replace_arguments(line[2], old, selection.arguments)}",
            self._entries()[selection.release].body,
        )
        # `boot` returns if the kernel was refused, as Secure Boot does; GRUB would then wait.
        entry = [f"menuentry 'jitterlab trial' --id {TRIAL} {{", body, "\tboot", "\treboot", "}"]
        self.machine.write(CUSTOM, block.add(self.machine.read(CUSTOM), entry))
        grubenv.put(self.machine, ENVIRONMENT, "next_entry", TRIAL)

    def unstage(self) -> None:
        if grubenv.get(self.machine, ENVIRONMENT, "next_entry") in (TRIAL, ""):
            grubenv.put(self.machine, ENVIRONMENT, "next_entry", None)
        custom = self.machine.read(CUSTOM)
        if TRIAL not in custom:
            return
        if block.strip(custom):
            self.machine.write(CUSTOM, block.strip(custom))
        else:
            self.machine.remove(CUSTOM)

    def _entries(self) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for found in _ENTRY.finditer(self.machine.read(CONFIG)):
            submenu = f"gnulinux-advanced-{found['disk']}>" if found["indent"] else ""
            entries.setdefault(found["release"], Entry(submenu + found["id"], found["body"]))
        return entries


def _drop_in(selection: Selection, entry: Entry) -> str:
    lines = [NOTICE, *selection.header(), f"GRUB_DEFAULT='{entry.path}'"]
    if selection.arguments:
        # Unlike GRUB_CMDLINE_LINUX, this leaves the recovery entries alone.
        words = " ".join(selection.arguments)
        lines.append(f'GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT {words}"')
    return "\n".join([*lines, ""])
