"""Where the probe is on a host, and which programs the host lacks."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from jitterlab.common.catalog.tools import Family, packages_of
from jitterlab.common.errors import LabError
from jitterlab.common.messages.boot import Installer, ProbePlace, Programs, package_diff
from jitterlab.common.shell import run, which
from jitterlab.host.api import Host

_FAMILIES: dict[str, Family] = {"apt-get": "debian", "dnf": "redhat"}
_XDP_NAME = "jitterprobe-xdp"


def probe_path(host: Host) -> Path:
    """Where the probe of this very source is, once built."""
    digest = hashlib.sha256()
    for path in sorted((host.bundle / "responder").rglob("*")):
        if path.is_file():
            digest.update(path.name.encode() + path.read_bytes())
    return host.home / "probes" / digest.hexdigest()[:16] / "jitterprobe"


def probe_for(plain: Path, xdp: bool) -> Path:
    """A build with libxdp lies beside the plain one, so that only its cells need the library."""
    own = plain.with_name(_XDP_NAME)
    return own if xdp and own.exists() else plain


def has_xdp(binary: Path) -> bool:
    try:
        return "xdp" in run(binary, "--version").partition("features:")[2].split()
    except LabError:
        return False


def is_built(host: Host, xdp: bool) -> bool:
    binary = probe_path(host)
    return binary.exists() and (not xdp or has_xdp(probe_for(binary, xdp)))


def missing(programs: list[str]) -> list[str]:
    return [p for p in programs if not (_has_libxdp() if p == "libxdp" else which(p))]


def _has_libxdp() -> bool:
    try:
        run("cc", "-E", "-o", os.devnull, "-", stdin="#include <xdp/xsk.h>\n")
    except LabError:
        return False
    return True


def installer(family: Family, files: bool = False) -> Installer:
    """Which of the packages role's ways suits this host.

    Ansible's apt module needs python3-apt, which a host without a mirror cannot get and restoring
    would have to take away. Of files, it cannot install two that need each other, and the dnf
    module takes unsigned ones only by checking no signature at all. On RHEL 8 it needs Python 3.6,
    which Ansible's modules no longer run on.
    """
    if family == "redhat":
        too_old = os.path.isdir("/usr/lib/python3.6/site-packages/dnf")
        return "dnf-command" if files or too_old else "dnf"
    has_bindings = os.path.isdir("/usr/lib/python3/dist-packages/apt")
    return "apt" if has_bindings and not files else "apt-get"


def order_programs(host: Host, programs: list[str], allow_install: bool) -> Programs:
    lacking = missing(programs)
    family = next((family for tool, family in _FAMILIES.items() if which(tool)), None)
    packages = packages_of(lacking, family) if family and allow_install else []
    return Programs(
        installer=installer(family) if family and packages and not host.check_mode else None,
        packages=packages,
        repository=None,
        diff=package_diff([], packages),
        missing=[] if packages else lacking,
    )


def probe_place(host: Host, xdp: bool) -> ProbePlace:
    binary = probe_path(host)
    if not host.check_mode:
        binary.parent.mkdir(parents=True, exist_ok=True)
    return ProbePlace(
        built=is_built(host, xdp),
        path=str(binary),
        xdp_path=str(binary.with_name(_XDP_NAME)),
        source=str(host.bundle / "responder"),
        jobs=os.cpu_count() or 1,
    )
