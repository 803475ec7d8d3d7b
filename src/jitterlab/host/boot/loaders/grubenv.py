"""GRUB's environment block: the one file that GRUB itself can write while booting."""

from __future__ import annotations

import os
import re

from jitterlab.common.errors import LabError
from jitterlab.host.boot.machine import Machine

_SIGNATURE = "# GRUB Environment Block\n"


def booted_by_grub(machine: Machine) -> bool:
    return any(word.startswith("BOOT_IMAGE=") for word in machine.cmdline)


def get(machine: Machine, path: str, name: str) -> str | None:
    found = re.search(rf"(?m)^{name}=(.*)$", machine.read(path))
    return found[1] if found else None


def put(machine: Machine, path: str, name: str, value: str | None) -> None:
    """Set or remove a variable. The file keeps its size and its blocks, as GRUB requires."""
    old = machine.read(path)
    line = "" if value is None else f"{name}={value}\n"
    text, found = re.subn(rf"(?m)^{name}=.*\n", lambda _: line, old.rstrip("#"))
    data = (text if found else text + line).encode(errors="surrogateescape")
    size = machine.path(path).stat().st_size
    if not old.startswith(_SIGNATURE) or len(data) > size:
        raise LabError(f"{path} is damaged or full; grub-editenv can create it anew")
    with machine.path(path).open("r+b") as file:
        file.write(data.ljust(size, b"#"))
        file.flush()
        os.fsync(file.fileno())


def unwritable(machine: Machine, path: str) -> str | None:
    """Why GRUB could not clear a boot-once request, which would then hold for every boot."""
    if not machine.read(path).startswith(_SIGNATURE):
        return f"{path} is missing or damaged"
    real = "/" + str(machine.path(path).resolve().relative_to(machine.root.resolve()))
    mounts = [line.split()[:3] for line in machine.read("/proc/mounts").splitlines()]
    above = [mount for mount in mounts if real.startswith(mount[1].rstrip("/") + "/")]
    device, _, kind = sorted(above, key=lambda mount: len(mount[1]))[-1]
    if kind in ("btrfs", "zfs"):
        return f"GRUB cannot write {path} on {kind}"
    if device.startswith(("/dev/mapper/", "/dev/dm-", "/dev/md")):
        return f"GRUB cannot write {path} on LVM, RAID or an encrypted disk ({device})"
    return None
