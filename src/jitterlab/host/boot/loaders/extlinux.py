"""``extlinux.conf``, as U-Boot and the Jetson's loader read it. Neither can boot an entry once."""

from __future__ import annotations

import contextlib
import re
import shlex

from jitterlab.host.boot import kernels
from jitterlab.host.boot.loaders import block
from jitterlab.host.boot.loaders.base import NOTICE, Loader
from jitterlab.host.boot.selection import Selection, from_header, replace_arguments

CONFIG = "/boot/extlinux/extlinux.conf"
DROP_IN = "/etc/u-boot-menu/conf.d/zz-jitterlab.conf"
LABEL = "jitterlab"


class Extlinux(Loader):
    """A file kept by hand. We add a copy of the kernel's entry, and make that the default."""

    name = "extlinux"

    def in_use(self) -> bool:
        return self.machine.path(CONFIG).is_file()

    def obstacle(self) -> str | None:
        if not all(_value(entry, "append") for entry in self._entries().values()):
            return f"an entry in {CONFIG} has no APPEND line to add arguments to"
        return None

    def releases(self) -> list[str]:
        return list(self._entries())

    def kept(self) -> Selection | None:
        return from_header(self.machine.read(CONFIG))

    def holds(self, selection: Selection) -> bool:
        listed = selection.release in self._entries()
        return listed and self.machine.read(CONFIG) == self._config(selection)

    def keep(self, selection: Selection) -> None:
        self.machine.write(CONFIG, self._config(selection))

    def release(self) -> None:
        self.machine.write(CONFIG, self._original())

    def _entries(self) -> dict[str, str]:
        """Each kernel's first entry, beginning with the default one."""
        default, *others = _labels(self._original()) or [""]
        entries: dict[str, str] = {}
        for entry in (default, *others):
            image = _value(entry, "linux|kernel")
            if named := re.search(r"(?:vmlinu[xz]|Image)-(\d\S*)$", image):
                entries.setdefault(named[1], entry)
            elif _value(entry, "append") and (release := self._release_in(image)):
                entries.setdefault(release, entry)
            elif entry and entry is default:
                # A zImage does not show its release, but it is what has booted.
                unnamed = re.search(r"(?m)^# jitterlab default (\S+)", self.machine.read(CONFIG))
                entries[unnamed[1] if unnamed else self.machine.release] = entry
        return entries

    def _release_in(self, image: str) -> str | None:
        """For a name such as a Jetson's ``Image.real-time``. ``/boot`` may be a partition."""
        folders = ("/", "/boot") if image.startswith("/") else ("/boot/extlinux",)
        for path in (self.machine.path(f"{folder}/{image}") for folder in folders):
            if path.is_file():
                return kernels.release_in(path)
        return None

    def _config(self, selection: Selection) -> str:
        entries = self._entries()
        entry = entries[selection.release]
        own = re.compile(r"\s*(label\b|menu\b|append\b|default\b|#|$)", re.IGNORECASE)
        lines = [
            *(*selection.header(), f"# jitterlab default {next(iter(entries))}"),
            *(f"LABEL {LABEL}", f"\tMENU LABEL {LABEL} {selection.release}"),
            *(line for line in entry.splitlines() if not own.match(line)),
            f"\tAPPEND {replace_arguments(_value(entry, 'append'), (), selection.arguments)}",
        ]
        # Some loaders take DEFAULT only before the first label.
        rest = block.add(self._original(), lines, r"(menu\s+)?default\b")
        return f"DEFAULT {LABEL}\n{rest}"

    def _original(self) -> str:
        return block.strip(re.sub(rf"(?m)^DEFAULT {LABEL}\r?\n", "", self.machine.read(CONFIG)))


class UBootMenu(Extlinux):
    """A file that Debian's ``u-boot-update`` generates, so we give that a drop-in."""

    name = "u-boot-menu"

    def in_use(self) -> bool:
        return (
            "u-boot-update" in self.machine.read(CONFIG)
            and self.machine.path("/usr/sbin/u-boot-update").exists()
            and not re.search(
                r"(?m)^U_BOOT_UPDATE=\W?false", self.machine.read("/etc/default/u-boot")
            )
        )

    def obstacle(self) -> str | None:
        tool = ("/usr/sbin/u-boot-update", "/usr/share/u-boot-menu/read-config")
        if not any("conf.d" in self.machine.read(name) for name in tool):
            return "this u-boot-menu is too old to read drop-ins from /etc/u-boot-menu/conf.d"
        return None

    def kept(self) -> Selection | None:
        return from_header(self.machine.read(DROP_IN))

    def holds(self, selection: Selection) -> bool:
        release, entry = next(iter(self._entries().items()), ("", ""))
        words = _value(entry, "append").split()
        return (
            self.kept() == selection
            and release == selection.release
            and words[len(words) - len(selection.arguments) :] == list(selection.arguments)
        )

    def keep(self, selection: Selection) -> None:
        append = _value(self._entries()[selection.release], "append")
        root, _, found = replace_arguments(append, self._kept_arguments(), ()).partition(" ")
        lines = [
            *(NOTICE, *selection.header()),
            "# Labels are numbered from the newest kernel.",
            "U_BOOT_DEFAULT=$(linux-version list | linux-version sort --reverse |",
            f'\tawk \'$0 == "{selection.release}" {{ print "l" NR - 1 }}\')',
            "# With parameters given, u-boot-update no longer reads /etc/kernel/cmdline.",
            'if [ -z "$U_BOOT_PARAMETERS" ]; then',
            f"\tU_BOOT_PARAMETERS={shlex.quote(found)}",
            f'\t[ -n "$U_BOOT_ROOT" ] || U_BOOT_ROOT={shlex.quote(root)}',
            "fi",
            f'U_BOOT_PARAMETERS="$U_BOOT_PARAMETERS {" ".join(selection.arguments)}"',
        ]
        self.machine.write(DROP_IN, "\n".join([*lines, ""]))
        self.machine.run("u-boot-update")

    def release(self) -> None:
        self.machine.remove(DROP_IN)
        for folder in list(self.machine.path(DROP_IN).parents)[:2]:
            with contextlib.suppress(OSError):
                folder.rmdir()
        self.machine.run("u-boot-update")


def _value(entry: str, keyword: str) -> str:
    found = re.search(rf"(?im)^[ \t]*(?:{keyword})[ \t]+(.*\S)", entry)
    return found[1] if found else ""


def _labels(config: str) -> list[str]:
    """The text of each entry, the default one first."""
    entries = re.split(r"(?im)^(?=[ \t]*label\s)", config)[1:]
    default = _value(config, "default")

    def rank(entry: str) -> tuple[bool, bool]:
        return _value(entry, "label") != default, not re.search(r"(?im)^\s*menu default", entry)

    return sorted(entries, key=rank)
