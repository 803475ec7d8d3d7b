"""Where each distribution has its RT kernel, and what its package database says."""

from __future__ import annotations

import re
from typing import NamedTuple

from jitterlab.common.catalog.tools import Family
from jitterlab.common.errors import LabError
from jitterlab.host.boot import kernels
from jitterlab.host.boot.machine import Machine
from jitterlab.host.package_locks import patiently

_DEBIAN = {"x86_64": "amd64", "aarch64": "arm64", "armv7l": "armmp", "i686": "686-pae"}
_REDHAT = ("kernel-rt-core", "kernel-rt-modules", "kernel-rt-modules-extra")
"""``kernel-rt`` would bring TuneD, and leave out qdiscs that some releases count as extra."""
_UBUNTU_FIRST_SERIES: dict[tuple[int, ...], tuple[int, ...]] = {(22, 4): (5, 15), (24, 4): (6, 8)}
_OWN_FILES = "name your own kernel packages in rt_kernel_package_files"
_REMOVAL_TIMEOUT_S = 3600


class Source(NamedTuple):
    packages: tuple[str, ...]
    repository: str | None = None
    """Enabled for this one installation."""


def rt_source(machine: Machine) -> Source:
    """The distribution's RT kernel. A LabError says what the user has to do first."""
    text = machine.read("/etc/os-release") or machine.read("/usr/lib/os-release")
    system = {key: value.strip("\"' \r") for key, value in re.findall(r"(?m)^(\w+)=(.*)$", text)}
    family = [system.get("ID", ""), *system.get("ID_LIKE", "").split()]
    version = tuple(int(part) for part in re.findall(r"\d+", system.get("VERSION_ID", "")))
    if "ubuntu" in family:
        return _ubuntu(machine, version)
    if "raspbian" in family or "rpt-rpi" in machine.release or machine.read("/etc/rpi-issue"):
        if "raspbian" in family or machine.architecture != "aarch64":
            raise LabError(f"only 64-bit Raspberry Pi OS has an RT kernel package; {_OWN_FILES}")
        return Source(("linux-image-rpi-v8-rt",))
    if "debian" in family and machine.architecture in _DEBIAN:
        return Source((f"linux-image-rt-{_DEBIAN[machine.architecture]}",))
    if family[0] == "rhel" and version:
        return Source(_REDHAT, f"rhel-{version[0]}-for-{machine.architecture}-rt-rpms")
    if "rhel" in family:
        return Source(_REDHAT, "rt")
    name = system.get("PRETTY_NAME", "this system")
    raise LabError(
        f"no RT kernel package is known for {name} on {machine.architecture}; {_OWN_FILES}"
    )


def _ubuntu(machine: Machine, version: tuple[int, ...]) -> Source:
    raspi = "-raspi" in machine.release
    if "-tegra" in machine.release:
        raise LabError(
            "Ubuntu's generic RT kernel is not for a Jetson: install NVIDIA's RT kernel or Ubuntu "
            f"Pro's variant nvidia-tegra by hand, or {_OWN_FILES}"
        )
    if raspi and version < (24, 4):
        raise LabError(f"Ubuntu has an RT kernel for the Raspberry Pi from 24.04; {_OWN_FILES}")
    enabled = any(machine.path("/etc/apt/sources.list.d").glob("ubuntu-realtime-kernel.*"))
    if version < (25, 10) and not enabled:
        raise LabError(
            "this Ubuntu's RT kernel needs Ubuntu Pro, and excludes Livepatch: run "
            f"`sudo pro enable realtime-kernel --access-only` on the host, or {_OWN_FILES}"
        )
    if raspi:  # The generic kernel does not boot on a Pi.
        return Source(("linux-raspi-realtime",))
    first = _UBUNTU_FIRST_SERIES.get(version[:2])
    if first and kernels.series(machine.release) > first:  # It runs a hardware enablement kernel.
        return Source((f"linux-realtime-hwe-{version[0]}.04",))
    return Source(("ubuntu-realtime",))


def _remove(machine: Machine, *command: str) -> None:
    patiently(lambda: machine.run(*command, timeout=_REMOVAL_TIMEOUT_S), machine.root)


class Dpkg:
    family: Family = "debian"
    suffix = ".deb"

    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def installed(self) -> list[str]:
        listing = self._machine.run("dpkg-query", "-Wf", "${db:Status-Status} ${binary:Package}\n")
        rows = (line.split() for line in listing.splitlines())
        return [name for status, name in rows if status not in ("not-installed", "config-files")]

    def remove(self, packages: list[str]) -> None:
        # Unlike apt, dpkg refuses rather than take along a package that needs one of these.
        dpkg = ("env", "DEBIAN_FRONTEND=noninteractive", "dpkg", "--purge")
        _remove(self._machine, *dpkg, *packages)

    def contents(self, file: str) -> str:
        name = self._machine.run("dpkg-deb", "--field", file, "Package").strip()
        return self._machine.run("dpkg-query", "--listfiles", name)


class Rpm:
    family: Family = "redhat"
    suffix = ".rpm"

    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def installed(self) -> list[str]:
        """Kernels are installed side by side, so only their names include the version."""
        listing = self._machine.run("rpm", "-qa", "--qf", "%{NAME} %{NVRA}\n")
        rows = (line.split() for line in listing.splitlines())
        side_by_side = re.compile(r"kernel(-rt)?(-core|-modules.*|-devel)?")
        return [full if side_by_side.fullmatch(name) else name for name, full in rows]

    def remove(self, packages: list[str]) -> None:
        _remove(self._machine, "rpm", "--erase", *packages)

    def contents(self, file: str) -> str:
        return self._machine.run("rpm", "-qlp", file)


def manager(machine: Machine) -> Dpkg | Rpm:
    if machine.path("/usr/bin/apt-get").exists():
        return Dpkg(machine)
    if machine.path("/usr/bin/dnf").exists():
        return Rpm(machine)
    raise LabError("kernels are installed with apt or dnf, and this host has neither")
