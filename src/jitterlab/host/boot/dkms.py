"""The drivers that DKMS builds for each kernel. Reading them needs no root."""

from __future__ import annotations

from typing import NamedTuple

from jitterlab.host.boot.machine import Machine


class Module(NamedTuple):
    name: str
    """DKMS's name for it. It may bring several kernel modules."""
    releases: list[str]
    """The kernels that it is installed for."""
    loaded: bool
    interfaces: list[str]
    """The network interfaces that it drives now."""


def modules(machine: Machine) -> list[Module]:
    """DKMS links ``NAME/kernel-RELEASE-ARCH`` to each build that it has installed."""
    drivers = {
        link.parents[2].name: link.resolve().name
        for link in machine.path("/sys/class/net").glob("*/device/driver/module")
    }
    found = []
    for folder in sorted(machine.path("/var/lib/dkms").glob("*")):
        builds = {
            link.name.removeprefix("kernel-").rpartition("-")[0]: link
            for link in sorted(folder.glob("kernel-*"))
            if link.is_dir()
        }
        files = builds[machine.release].glob("module/*.ko*") if machine.release in builds else ()
        names = {file.name.partition(".ko")[0].replace("-", "_") for file in files}
        loaded = any(machine.path(f"/sys/module/{name}").is_dir() for name in names)
        interfaces = sorted(interface for interface, name in drivers.items() if name in names)
        found += [Module(folder.name, list(builds), loaded, interfaces)] if builds else []
    return found
