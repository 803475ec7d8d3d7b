"""The one door to the running kernel, so that tests can stand a folder in its place."""

from __future__ import annotations

import os
from pathlib import Path

from jitterlab.common import files, shell

ROOT = Path("/")


def path(name: str) -> Path:
    return ROOT / name.lstrip("/")


def read(name: str) -> str | None:
    return files.read_text(path(name))


def write(name: str, value: object) -> None:
    """Write to a file of the kernel's, which is never created."""
    descriptor = os.open(path(name), os.O_WRONLY | os.O_TRUNC)
    try:
        os.write(descriptor, f"{value}\n".encode())
    finally:
        os.close(descriptor)


def glob(pattern: str) -> list[str]:
    return sorted(f"/{match.relative_to(ROOT)}" for match in ROOT.glob(pattern.lstrip("/")))


def run(*argv: object) -> str:
    return shell.run(*argv)


def has_systemd() -> bool:
    return path("/run/systemd/system").is_dir()


def processes() -> dict[int, str]:
    """The name of every process and kernel thread."""
    pids = (entry for entry in os.listdir(path("/proc")) if entry.isdigit())
    return {int(pid): read(f"/proc/{pid}/comm") or "" for pid in pids}


def lacks_module(module: str) -> bool:
    """Whether the running kernel is known to have been built without a module."""
    if path(f"/sys/module/{module}").exists():
        return False
    folder = f"/lib/modules/{read('/proc/sys/kernel/osrelease')}"
    lists = [read(f"{folder}/modules.{kind}") for kind in ("dep", "builtin")]
    return None not in lists and not any(f"/{module}.ko" in str(text) for text in lists)
