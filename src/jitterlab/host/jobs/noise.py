"""Chooses what measures the platform's gaps: the kernel's hwlat tracer, or the probe's own loop."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator

from jitterlab.common.files import read_text
from jitterlab.common.shell import which
from jitterlab.host.tracing import tracefs

_CHANGED = ("tracing_on", "tracing_thresh", "hwlat_detector/width", "hwlat_detector/window")
_NEVER_US = 10**9


def has_hwlat() -> bool:
    """There is one such tracer for the whole kernel, so another user's tracing is left alone."""
    tracers = (read_text(tracefs.ROOT / "available_tracers") or "").split()
    is_free = read_text(tracefs.ROOT / "current_tracer") == "nop"
    return "hwlat" in tracers and is_free and bool(which("hwlatdetect"))


def hwlat_command(seconds: float) -> list[str]:
    """Past its hard limit it would exit with an error, and judging is not its job here."""
    limits = ["--threshold=1", f"--hardlimit={_NEVER_US}"]
    return ["hwlatdetect", f"--duration={math.ceil(seconds)}", *limits]


@contextlib.contextmanager
def tracer_put_back() -> Iterator[None]:
    """hwlatdetect leaves its own settings behind."""
    saved = {name: read_text(tracefs.ROOT / name) for name in ("current_tracer", *_CHANGED)}
    try:
        yield
    finally:
        for name in [*saved, "hwlat_detector/width"]:  # A width must stay below the window.
            with contextlib.suppress(OSError):
                (tracefs.ROOT / name).write_text(saved[name] or "")
