"""What hosts say about their programs, their probe and their kernels."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

Installer = Literal["apt", "apt-get", "dnf", "dnf-files"]


class Diff(TypedDict):
    before: dict[str, object]
    after: dict[str, object]


class Order(TypedDict):
    """What the packages role is to install."""

    installer: Installer | None
    """None if there is nothing to install, and in check mode."""
    packages: list[str]
    """Names, or the paths of files on the host."""
    repository: str | None
    diff: Diff


class Programs(Order):
    missing: list[str]
    """Those that the order does not bring."""


class ProbePlace(TypedDict):
    built: bool
    path: str
    xdp_path: str
    source: str
    jobs: int


class Forecast(TypedDict):
    """The system that a host will measure on, once it is provisioned."""

    proof: dict[str, Any]
    """As a run's proof, with only what is known beforehand."""
    reboots: bool
    """Whether it may, so that the host is worth asking again afterwards."""
    ours: list[str]
    """The kernel arguments that provisioning adds or takes away."""


def package_diff(before: list[str], after: list[str]) -> Diff:
    return Diff(before={"packages": before}, after={"packages": after})
