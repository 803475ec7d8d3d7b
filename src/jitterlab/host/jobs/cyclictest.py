"""What differs between versions of cyclictest."""

from __future__ import annotations

import subprocess

from jitterlab.common.shell import which

_SINCE_2_3 = "--default-system"
_BEFORE = "--laptop"
"""It too leaves ``/dev/cpu_dma_latency`` alone, but newer versions call it obsolete."""


def for_this_version(argv: list[str]) -> list[str]:
    program = which(argv[0]) if _SINCE_2_3 in argv else None
    if not program:
        return argv
    usage = subprocess.run(
        [program, "--help"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=False
    )
    if _SINCE_2_3.encode() in usage.stdout or _BEFORE.encode() not in usage.stdout:
        return argv
    return [_BEFORE if word == _SINCE_2_3 else word for word in argv]
