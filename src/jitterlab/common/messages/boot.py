"""What hosts say about their programs, their probe and their kernels."""

from __future__ import annotations

from typing import Literal, TypedDict

from jitterlab.common.messages.proof import Proof
from jitterlab.common.messages.tuning import Reading

Installer = Literal["apt", "apt-get", "dnf", "dnf-command"]


class BootDiff(TypedDict):
    before: dict[str, object]
    after: dict[str, object]


class InstallOrder(TypedDict):
    """What the packages role is to install."""

    installer: Installer | None
    """None if there is nothing to install, and in check mode."""
    packages: list[str]
    """Names, or the paths of files on the host."""
    repository: str | None
    diff: BootDiff


class Programs(InstallOrder):
    missing: list[str]
    """Those that the order does not bring."""


class ProbePlace(TypedDict):
    built: bool
    path: str
    xdp_path: str
    source: str
    jobs: int


class KernelOrder(InstallOrder):
    changed: bool
    package_files: list[str]
    upload_dir: str
    cautions: list[str]


class PackageChange(TypedDict):
    changed: bool
    packages: list[str]
    diff: BootDiff


class BootStatus(TypedDict):
    """What booting a selection would take."""

    changes: list[str]
    reboot_needed: bool
    loader: str | None
    can_fall_back: bool
    obstacles: list[str]
    warnings: list[str]
    readings: list[Reading]


class Selected(TypedDict):
    changed: bool
    changes: list[str]
    reboot_needed: bool
    loader: str | None
    can_fall_back: bool
    cautions: list[str]
    readings: list[Reading]
    selection: str
    boot_id: str
    diff: BootDiff


class Booted(TypedDict):
    release: str
    readings: list[Reading]


class Forecast(TypedDict):
    """The system that a host will measure on, once it is provisioned."""

    proof: Proof
    """As a run's proof, with only what is known beforehand."""
    reboots: bool
    """Whether it may, so that the host is worth asking again afterwards."""
    ours: list[str]
    """The kernel arguments that provisioning adds or takes away."""


def package_diff(before: list[str], after: list[str]) -> BootDiff:
    return BootDiff(before={"packages": before}, after={"packages": after})
