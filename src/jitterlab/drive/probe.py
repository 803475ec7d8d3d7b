"""The ``jitterprobe`` command of an installed package: builds the probe once, then becomes it."""

from __future__ import annotations

import hashlib
import os
import platform
import signal
import sys
from pathlib import Path

from jitterlab.cache import cache_folder
from jitterlab.common.shell import run, which
from jitterlab.errors import LabError
from jitterlab.resources import collection_root


def built() -> Path:
    source = collection_root() / "responder"
    digest = hashlib.sha256(platform.machine().encode())
    for path in sorted([source / "Makefile", *source.glob("src/**/*.[ch]")]):
        digest.update(path.name.encode() + path.read_bytes())
    binary = cache_folder() / "probes" / digest.hexdigest()[:16] / "jitterprobe"
    if not binary.exists():
        if not (which("cc") and which("make")):
            raise LabError("it is built on first use, which takes gcc and make; install them")
        binary.parent.mkdir(parents=True, exist_ok=True)
        run("make", "-C", source, f"-j{os.cpu_count()}", "install", f"DEST={binary}", timeout=900)
    return binary


def main() -> None:
    try:
        binary = built()
    except (LabError, OSError) as error:
        sys.exit(f"jitterprobe: {error}")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python has set them aside.
        signal.signal(number, signal.SIG_DFL)
    os.execv(binary, ["jitterprobe", *sys.argv[1:]])
