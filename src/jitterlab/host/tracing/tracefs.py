"""The kernel's tracing file system, and the trace instances that a host's runner may own."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text
from jitterlab.common.shares import VECTORS
from jitterlab.common.shell import run

ROOT = Path("/sys/kernel/tracing")
COUNTING = "-counts"
"""The suffix of the accounting's instance. Spike capture's has none."""
WATCHING = ("", "-program", "-cycles")
"""The suffixes of the observer's instances."""

_MARK = "tracing"
_BUSY_S = 10


def obstacles() -> list[str]:
    if "tracefs" not in (read_text("/proc/filesystems") or "").split():
        return ["its kernel has no tracefs"]
    return [] if os.geteuid() == 0 else ["tracing needs root"]


def mount() -> None:
    """A host in a network namespace has a ``/sys`` of its own, with nothing mounted under it."""
    # Older bpftrace looks only under debugfs.
    for kind, folder in (("tracefs", ROOT), ("debugfs", ROOT.with_name("debug"))):
        if folder.is_dir() and not os.path.ismount(folder):
            run("mount", "-t", kind, kind, folder)


def has_event(name: str) -> bool:
    """``name`` is as in ``irq:softirq_raise``."""
    return (ROOT / "events" / name.replace(":", "/")).is_dir()


def vectors() -> list[str]:
    return [name for name in VECTORS if has_event(f"irq_vectors:{name}_entry")]


def instance(state: Path, suffix: str = "") -> Path:
    """Hosts that share a kernel each have their own."""
    name = f"jitterlab-{hashlib.sha256(bytes(state)).hexdigest()[:8]}{suffix}"
    return ROOT / "instances" / name


def create_instance(state: Path, suffix: str = "") -> Path:
    path = instance(state, suffix)
    _remove(path)
    (state / _MARK).touch()
    path.mkdir()
    return path


def configure(instance: Path, values: Mapping[str, object]) -> None:
    """Write an instance's files, in order."""
    for name, value in values.items():
        try:
            # Opening `snapshot` or `set_event_pid` with O_TRUNC would empty it.
            with open(os.open(instance / name, os.O_WRONLY), "w") as file:
                file.write(f"{value}\n")
        except OSError as error:
            raise LabError(f"the kernel refused the trace's {name}: {error.strerror}") from None


def stats(instance: Path) -> list[dict[str, str]]:
    """Of each CPU's buffer."""
    files = instance.glob("per_cpu/*/stats")
    return [dict(line.split(":") for line in file.read_text().splitlines()) for file in files]


def remove_instances(state: Path, only: Sequence[str] = ()) -> None:
    """Also what a killed process has left. A host that never traced is not touched."""
    if not (state / _MARK).exists():
        return
    mount()
    for suffix in only or (*WATCHING, COUNTING):
        _remove(instance(state, suffix))
    if not only:
        (state / _MARK).unlink(missing_ok=True)


def _remove(path: Path) -> None:
    deadline = time.monotonic() + _BUSY_S
    with contextlib.suppress(FileNotFoundError):
        while True:
            try:
                path.rmdir()
            except OSError as error:
                if error.errno == errno.ENODEV:  # How tracefs says that it is gone.
                    break
                if error.errno != errno.EBUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
