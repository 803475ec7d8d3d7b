"""Builds the probe on the host, and says which tools the host lacks."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from jitterlab.common.errors import LabError
from jitterlab.common.shell import APT_GET, run, which
from jitterlab.host.api import Host, endpoint
from jitterlab.host.lock import exclusive

_PACKAGES = {
    "apt-get": {
        "cc": ["gcc", "libc6-dev"],
        "cyclictest": ["rt-tests"],
        "hackbench": ["rt-tests"],
        "ping": ["iputils-ping"],
        "libxdp": ["libxdp-dev", "libbpf-dev"],
    },
    "dnf": {
        "cc": ["gcc", "glibc-devel"],
        "cyclictest": ["realtime-tests"],
        "hackbench": ["realtime-tests"],
        "ping": ["iputils"],
        "libxdp": ["libxdp-devel", "libbpf-devel"],
    },
}
"""The programs whose package has another name."""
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


@endpoint
def install(host: Host, programs: list[str]) -> dict[str, Any]:
    """Install the packages of whichever programs are missing, with apt or dnf."""
    manager = next((name for name in _PACKAGES if which(name)), None)
    lacking = missing(programs)
    if not lacking or manager is None:
        return {"changed": False, "missing": lacking}
    packages = [p for program in lacking for p in _PACKAGES[manager].get(program, [program])]
    if host.check_mode:
        return {"changed": True, "packages": packages, "missing": []}
    if manager == "apt-get":
        # A non-interactive install also keeps iperf3 from starting a public server.
        run(*APT_GET, "update", timeout=600)
        run(*APT_GET, "install", "--no-install-recommends", *packages, timeout=3600)
    else:
        run("dnf", "install", "-y", *packages, timeout=3600)
    return {"changed": True, "packages": packages, "missing": missing(programs)}


@endpoint
def locate(host: Host) -> dict[str, Any]:
    binary = probe_path(host)
    if not host.check_mode:
        binary.parent.mkdir(parents=True, exist_ok=True)
    return {"path": str(binary), "built": binary.exists()}


@endpoint
def build(host: Host, install_compiler: bool, xdp: bool = False) -> dict[str, Any]:
    """Build the probe, unless this source has been built here before.

    A host that cannot get libxdp builds without it, and skips the cells that need it.
    """
    binary = probe_path(host)
    if (built := is_built(host, xdp)) or host.check_mode:
        return {"changed": not built}
    if install_compiler:
        install(host, ["cc", "make"])
    changed = _make(host, binary)
    if xdp and install_compiler:
        with contextlib.suppress(LabError):
            install(host, ["libxdp"])
    if xdp and _has_libxdp():
        changed |= _make(host, binary.with_name(_XDP_NAME), "XDP=1")
    return {"changed": changed}


def _make(host: Host, binary: Path, *variables: str) -> bool:
    binary.parent.mkdir(parents=True, exist_ok=True)
    with exclusive(binary.parent), tempfile.TemporaryDirectory(dir=binary.parent) as objects:
        if binary.exists():
            return False
        jobs, source = f"-j{os.cpu_count() or 1}", host.bundle / "responder"
        run("make", jobs, "-C", source, f"BUILD={objects}", *variables, timeout=1800)
        with open(Path(objects, "jitterprobe"), "rb") as built:
            os.fsync(built.fileno())
        shutil.move(built.name, binary)
    return True
