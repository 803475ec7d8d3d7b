"""The Raspberry Pi's firmware.

``cmdline.txt`` is never edited: a block at the end of ``config.txt`` names the kernel and a command
line file of ours. A trial is ``tryboot.txt``, which the firmware reads once when asked to.
"""

from __future__ import annotations

import re

from jitterlab.common.errors import LabError
from jitterlab.host.boot import kernels
from jitterlab.host.boot.loaders import block
from jitterlab.host.boot.loaders.base import Loader
from jitterlab.host.boot.machine import Machine
from jitterlab.host.boot.selection import Selection, from_header, replace_arguments

KEPT, TRIAL = "jitterlab", "jitterlab-trial"
# Raspberry Pi OS keeps the newest kernel of each variant on the boot partition, as kernel8_rt.img
# with initramfs8_rt and so on. Any other kernel is copied there from /boot.
_PACKAGED = {"v6": "", "v7": "7", "v7l": "7l", "v8": "8", "2712": "_2712", "v8-rt": "8_rt"}
_BY_HAND = "# jitterlab default "
_OVERRIDES = r"(kernel|cmdline|ramfsfile|ramfsaddr|auto_initramfs)[ \t]*=|initramfs\s"


class RaspberryPi(Loader):
    name = "raspberry-pi"
    trial_reboot_arguments = ("0 tryboot",)

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        moved = machine.path("/boot/firmware/config.txt").exists()
        self._folder = "/boot/firmware" if moved else "/boot"

    def in_use(self) -> bool:
        chained = self.machine.path("/proc/device-tree/chosen/u-boot,version").exists()
        return self.machine.is_raspberry_pi and not chained and bool(self._read("config.txt"))

    def obstacle(self) -> str | None:
        if self._lines(r"os_prefix\s*=") or "tryboot" in self._read("autoboot.txt"):
            return "this Pi already switches between boot sets (os_prefix or autoboot.txt)"
        for name, text in self._own_configuration().items():
            # A later kernel= or cmdline= overrides an earlier one, but initramfs is a command.
            if name != "config.txt" and re.search(r"(?m)^\s*initramfs\s", text):
                return f"move the initramfs line of {self._folder}/{name} into config.txt"
        if len(self._cmdline_files()) > 1:
            return f"{self._folder}/config.txt names several command line files"
        if not self._base_cmdline().strip():
            return f"the command line file in {self._folder} is missing or empty"
        return None

    def no_fall_back(self) -> str | None:
        if self._read("tryboot.txt") and not from_header(self._read("tryboot.txt")):
            return f"{self._folder}/tryboot.txt is someone else's"
        return None

    def shared_files(self) -> list[str]:
        """Device trees and overlays, and the mark of a kernel from ``rpi-update``."""
        folder = self.machine.path(self._folder)
        found = (
            p for name in ("*.dtb", "overlays/*", ".firmware_revision") for p in folder.glob(name)
        )
        return [f"{self._folder}/{path.relative_to(folder)}" for path in found if path.is_file()]

    def holds_top_clock(self) -> bool:
        """Whether the firmware keeps the CPUs fast with no driver to ask for it."""
        return self._lines(r"force_turbo\s*=\s*(\d)")[-1:] == ["1"]

    def releases(self) -> list[str]:
        found = self._in_boot()
        releases = [
            release
            for release in found
            if self._packaged_suffix(release) is None
            or release == kernels.newest(r for r in found if _variant(r) == _variant(release))
        ]
        return [*releases, *filter(None, [self._placed_by_hand()])]

    def kept(self) -> Selection | None:
        return from_header(self._read("config.txt"))

    def holds(self, selection: Selection) -> bool:
        copies = self._copies(selection.release)
        return (
            self._read("config.txt") == self._config(KEPT, selection)
            and self._read(f"{KEPT}-cmdline.txt") == self._cmdline(selection)
            and all(self.machine.path(f"{self._folder}/{name}").exists() for name in copies)
        )

    def keep(self, selection: Selection) -> None:
        self._write("config.txt", KEPT, selection)
        self._remove_unused()

    def release(self) -> None:
        self.machine.write(f"{self._folder}/config.txt", block.strip(self._read("config.txt")))
        self._remove_unused()

    def stage(self, selection: Selection) -> None:
        self._write("tryboot.txt", TRIAL, selection)

    def unstage(self) -> None:
        if from_header(self._read("tryboot.txt")):
            self.machine.remove(f"{self._folder}/tryboot.txt")
        self._remove_unused()

    def _read(self, name: str) -> str:
        return self.machine.read(f"{self._folder}/{name}")

    def _own_configuration(self) -> dict[str, str]:
        """``config.txt`` without our block, and every file that it includes."""
        texts: dict[str, str] = {}
        waiting = ["config.txt"]
        while waiting:
            name = waiting.pop()
            if name not in texts:
                texts[name] = block.strip(self._read(name))
                waiting += re.findall(r"(?m)^\s*include\s+(\S+)", texts[name])
        return texts

    def _lines(self, pattern: str) -> list[str]:
        return re.findall(rf"(?m)^\s*{pattern}", "\n".join(self._own_configuration().values()))

    def _write(self, config: str, name: str, selection: Selection) -> None:
        """The configuration goes last, so that it never names a file that is not whole."""
        for copy, source in self._copies(selection.release).items():
            try:
                self.machine.write(f"{self._folder}/{copy}", self.machine.path(source).read_bytes())
            except OSError as error:
                raise LabError(f"cannot copy {source} to {self._folder}: {error}") from None
        self.machine.write(f"{self._folder}/{name}-cmdline.txt", self._cmdline(selection))
        self.machine.write(f"{self._folder}/{config}", self._config(name, selection))

    def _remove_unused(self) -> None:
        named = self._read("config.txt") + self._read("tryboot.txt")
        for path in self.machine.path(self._folder).glob("jitterlab-*"):
            if path.name not in re.split(r"[\s=]", named):
                path.unlink()

    def _in_boot(self) -> list[str]:
        return [
            path.name.partition("-")[2] for path in self.machine.path("/boot").glob("vmlinuz-*")
        ]

    def _placed_by_hand(self) -> str | None:
        """The release of a kernel that only the user's own ``config.txt`` knows how to boot."""
        if self.kept():
            recorded = re.search(rf"(?m)^{_BY_HAND}(\S+)", self._read("config.txt"))
            return recorded[1] if recorded else None
        running = self.machine.release
        return (
            None if kernels.variant(running) in map(kernels.variant, self._in_boot()) else running
        )

    def _packaged_suffix(self, release: str) -> str | None:
        if "rpi-" not in release or _variant(release) not in _PACKAGED:
            return None
        suffix = _PACKAGED[_variant(release)]
        return suffix if self.machine.path(f"{self._folder}/kernel{suffix}.img").exists() else None

    def _copies(self, release: str) -> dict[str, str]:
        """The files that the boot partition needs from ``/boot``."""
        if self._packaged_suffix(release) is not None:
            return {}
        names = (f"vmlinuz-{release}", f"initrd.img-{release}")
        found = (name for name in names if self.machine.path(f"/boot/{name}").exists())
        return {f"jitterlab-{name}": f"/boot/{name}" for name in found}

    def _config(self, name: str, selection: Selection) -> str:
        config, suffix = self._read("config.txt"), self._packaged_suffix(selection.release)
        if suffix is None:
            images = list(self._copies(selection.release))
        else:
            images = [f"kernel{suffix}.img"]
            wanted = self._lines(r"(auto_initramfs=1|initramfs\s)")
            if wanted and self.machine.path(f"{self._folder}/initramfs{suffix}").exists():
                images.append(f"initramfs{suffix}")
        by_hand = self._placed_by_hand()
        lines = [
            *("[all]", *selection.header()),
            *([_BY_HAND + by_hand] if by_hand else []),
            *(f"kernel={image}" for image in images[:1]),
            *(f"initramfs {image} followkernel" for image in images[1:]),
            f"cmdline={name}-cmdline.txt",
        ]
        if not images and selection.release != by_hand:
            raise LabError(f"/boot/vmlinuz-{selection.release} is gone")
        return block.add(config, lines, _OVERRIDES if images else r"cmdline[ \t]*=")

    def _cmdline_files(self) -> set[str]:
        return set(self._lines(r"cmdline\s*=\s*(\S+)")) or {"cmdline.txt"}

    def _base_cmdline(self) -> str:
        # The firmware reads only the first line.
        text = self._read(min(self._cmdline_files())).lstrip("\ufeff")
        return text.strip().partition("\n")[0]

    def _cmdline(self, selection: Selection) -> str:
        return replace_arguments(self._base_cmdline(), (), selection.arguments) + "\n"


def _variant(release: str) -> str:
    return release.rpartition("rpi-")[2]
