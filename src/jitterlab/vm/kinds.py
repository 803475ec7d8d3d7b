"""The kinds of guest, and the packages and scripts that each one's image is made of."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jitterlab.resources import package_root
from jitterlab.vm import qemu

Card = Literal["virtio", "e1000e"]

SUITES = {12: "bookworm", 13: "trixie"}
TOOLS = ("python3", "gcc", "libc6-dev", "make", "ethtool", "iproute2", "iputils-ping", "procps")
LOADS = ("rt-tests", "stress-ng", "stress", "iperf3")
_INITRAMFS = ("tiny-initramfs", "xz-utils")
_SERVICES = ("systemd-sysv", "udev", "dbus", "libpam-systemd", "openssh-server", "apt-utils")
_COMPILER = ("gcc", "libc6-dev", "make")
_OFFERED_ON_X86 = (
    *("linux-image-rt-amd64", *LOADS),
    *("irqbalance", "tcpdump", "bpftrace", "sudo", "u-boot-menu"),
)


@dataclass(frozen=True)
class Kind:
    platform: qemu.Platform
    installed: tuple[str, ...]
    offered: tuple[str, ...]
    """The packages in the guest's own repository."""
    layers: tuple[str, ...] = ()
    """Subfolders of ``guest/``, whose scripts follow those of ``guest/`` itself."""
    card: Card = "virtio"
    """The test link's, unless the lab asks for another."""


KINDS = {
    "minimal": Kind(
        qemu.BIOS,
        ("linux-image-amd64", *_INITRAMFS, "grub-pc", *_SERVICES, *TOOLS),
        _OFFERED_ON_X86,
    ),
    "realistic": Kind(
        qemu.UEFI,
        (
            *("linux-image-amd64", *_INITRAMFS, "grub-efi-amd64", "efibootmgr", "dosfstools"),
            *(*_SERVICES, *TOOLS, "network-manager", "ufw", "tuned", "sudo"),
        ),
        (*_OFFERED_ON_X86, "firewalld"),
        layers=("uefi", "realistic"),
        card="e1000e",
    ),
    "systemd-boot": Kind(
        qemu.UEFI,
        (
            *("linux-image-amd64", *_INITRAMFS, "systemd-boot", "grub-common", "dosfstools"),
            *(*_SERVICES, *TOOLS),
        ),
        _OFFERED_ON_X86,
        layers=("uefi", "systemd-boot"),
    ),
    # Its packages are installed under emulation, so the compiler waits until it is needed.
    "arm64": Kind(
        qemu.ARM64,
        (
            *("linux-image-arm64", *_INITRAMFS, "grub-efi-arm64", "efibootmgr", "dosfstools"),
            *(*_SERVICES, *(tool for tool in TOOLS if tool not in _COMPILER)),
        ),
        ("linux-image-rt-arm64", *LOADS, *_COMPILER),
        layers=("uefi", "arm64"),
    ),
}


@dataclass(frozen=True)
class ImageRecipe:
    """All that decides what an image holds."""

    kind: Kind
    release: int
    packages: Sequence[str] = ()
    """More for the guest's own repository."""

    @property
    def key(self) -> str:
        """Changes whenever the image would."""
        return self._key(self._scripts("*.sh"))

    @property
    def root_key(self) -> str:
        """The same for the root file system, before it is packed into a disk."""
        later = ("pack.sh", "first-boot.sh", "preinstall.sh")
        return self._key([path for path in self._scripts("*.sh") if path.name not in later])

    def scripts(self, name: str) -> list[str]:
        """Each layer's script of this name, in order, as a path that starts with ``guest/``."""
        return [str(path.relative_to(scripts_folder().parent)) for path in self._scripts(name)]

    def _scripts(self, pattern: str) -> list[Path]:
        folders = [scripts_folder() / layer for layer in ("", *self.kind.layers)]
        return [path for folder in folders for path in sorted(folder.glob(pattern))]

    def _key(self, scripts: list[Path]) -> str:
        packages = (self.kind.installed, self.kind.offered, sorted(set(self.packages)))
        digest = hashlib.sha256(repr(packages).encode())
        for script in scripts:
            digest.update(script.read_bytes())
        return "-".join([f"debian{self.release}", *self.kind.layers[-1:], digest.hexdigest()[:12]])


def scripts_folder() -> Path:
    return package_root() / "vm" / "guest"
