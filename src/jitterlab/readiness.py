"""What this machine lacks for each lab, and how to get it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

from jitterlab.common.catalog.tools import packages_of
from jitterlab.common.shell import which

LABS = ("local", "vm", "hardware")

_PROGRAMS = {
    "local": "ip tc cc make stress-ng hackbench cyclictest iperf3",
    "vm": "ip ssh qemu-system-x86_64 qemu-img mmdebstrap sfdisk mke2fs socat depmod cpio",
    "hardware": "ssh",
}


class Lack(NamedTuple):
    what: str
    remedy: str


def lacks(lab: str) -> list[Lack]:
    """Everything that keeps this machine from driving a lab. Changes nothing."""
    if sys.platform == "win32":
        return [Lack("Ansible does not run on Windows", "use WSL; reading data works as it is")]
    if lab != "hardware" and sys.platform != "linux":
        return [Lack("this lab needs Linux", "drive real hosts from here, or use a Linux machine")]
    return list(_lacks(lab))


def _lacks(lab: str) -> Iterator[Lack]:
    if not which("ansible-playbook"):
        folder = os.path.dirname(sys.executable)
        yield Lack("ansible-playbook is not on PATH", f'export PATH="{folder}:$PATH"')
    missing = [name for name in _PROGRAMS[lab].split() if not which(name)]
    if missing:
        packages = " ".join(packages_of(missing, "debian"))
        yield Lack(f"missing: {', '.join(missing)}", f"sudo apt-get install {packages}")
    if lab == "hardware":
        return
    if os.geteuid() != 0 and not which("sudo"):
        yield Lack("namespaces need root, and there is no sudo", "run as root, or install sudo")
    if os.geteuid() == 0 and not _may_make_namespaces():
        yield Lack("root here lacks CAP_SYS_ADMIN or CAP_NET_ADMIN", "use a privileged container")
    if lab == "vm" and not os.path.exists("/dev/net/tun"):
        yield Lack("/dev/net/tun is missing", "sudo modprobe tun")


def _may_make_namespaces() -> bool:
    needed = 1 << 12 | 1 << 21  # CAP_NET_ADMIN, CAP_SYS_ADMIN
    with open("/proc/self/status") as status:
        held = next(line.split()[1] for line in status if line.startswith("CapEff:"))
    return int(held, 16) & needed == needed
