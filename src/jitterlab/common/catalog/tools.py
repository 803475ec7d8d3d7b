"""Which packages bring a program, in each family of distributions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

Family = Literal["debian", "redhat"]

_PACKAGES: dict[str, dict[Family, str]] = {
    "cc": {"debian": "gcc libc6-dev", "redhat": "gcc glibc-devel"},
    # dnf takes a file's path, and the package is rt-tests in EL8 but realtime-tests from EL9.
    "cyclictest": {"debian": "rt-tests", "redhat": "/usr/bin/cyclictest"},
    "depmod": {"debian": "kmod", "redhat": "kmod"},
    "hackbench": {"debian": "rt-tests", "redhat": "/usr/bin/hackbench"},
    "hwlatdetect": {"debian": "rt-tests", "redhat": "/usr/bin/cyclictest"},
    "ip": {"debian": "iproute2", "redhat": "iproute"},
    "libxdp": {"debian": "libxdp-dev libbpf-dev", "redhat": "libxdp-devel libbpf-devel"},
    "mke2fs": {"debian": "e2fsprogs", "redhat": "e2fsprogs"},
    "ping": {"debian": "iputils-ping", "redhat": "iputils"},
    "qemu-img": {"debian": "qemu-utils"},
    "qemu-system-x86_64": {"debian": "qemu-system-x86"},
    "sfdisk": {"debian": "fdisk", "redhat": "util-linux"},
    "ssh": {"debian": "openssh-client", "redhat": "openssh-clients"},
    "tc": {"debian": "iproute2", "redhat": "iproute-tc"},
}
"""Any other program's package has the program's own name."""


def packages_of(programs: Iterable[str], family: Family) -> list[str]:
    names = (_PACKAGES.get(program, {}).get(family, program) for program in programs)
    return list(dict.fromkeys(" ".join(names).split()))
