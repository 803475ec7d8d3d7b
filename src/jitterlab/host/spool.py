"""The host's copy of its part of each run, kept until the controller has verified its own."""

from __future__ import annotations

import base64
import errno
import os
import shutil
import zlib
from pathlib import Path
from typing import Any

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_json, sha256, write_json
from jitterlab.common.parts import PART_NAME
from jitterlab.host.api import Host, boot_id, endpoint

_RESERVE_BYTES = 256 << 10


class Spool:
    def __init__(self, state: Path) -> None:
        self.root = state / "spool"
        self._reserve = state / "reserve"
        self.full = False

    def runs(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob(f"*/{PART_NAME}"))

    def folder(self, run: str) -> Path:
        if "/" in run or run.startswith("."):
            raise LabError(f"'{run}' is not a run")
        return self.root / run

    def prepare(self) -> None:
        """Set some space aside, so that a full disk can still be recorded as the cause."""
        self.root.mkdir(mode=0o700, exist_ok=True)
        self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))

    def write(self, run: str, part: dict[str, Any]) -> None:
        try:
            write_json(self.folder(run) / PART_NAME, part)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT) or self.full:
                raise
            self.full = True
            self._reserve.unlink(missing_ok=True)
            write_json(self.folder(run) / PART_NAME, part)

    def listing(self) -> dict[str, Any]:
        """Each run's files with their sizes and checksums, and why a run is unfinished."""
        runs = {}
        for run in self.runs():
            part = read_json(self.folder(run) / PART_NAME)
            runs[run] = {
                "files": {
                    path.name: {"bytes": path.stat().st_size, "sha256": sha256(path)}
                    for path in self.folder(run).glob("[!.]*")
                },
                "interruption": _interruption(part),
            }
        return runs

    def clear(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        self._reserve.unlink(missing_ok=True)


def _interruption(part: dict[str, Any]) -> str | None:
    rebooted = part["boot_id"] != boot_id()
    if not part["finished"]:
        return f"{'the host rebooted' if rebooted else 'the runner died'} during the cell"
    return "the host has rebooted since" if rebooted and part["problems"] else None


@endpoint
def read(host: Host, ranges: list[tuple[str, str, int, int]]) -> dict[str, Any]:
    """The bytes of each (run, file, offset, length), deflated and in base64."""
    blocks = []
    for run, name, offset, length in ranges:
        with (Spool(host.state).folder(run) / Path(name).name).open("rb") as file:
            file.seek(offset)
            blocks.append(base64.b64encode(zlib.compress(file.read(length), 1)).decode())
    return {"blocks": blocks}


@endpoint
def acknowledge(host: Host, runs: list[str]) -> dict[str, Any]:
    """Delete runs that the controller now holds."""
    spool = Spool(host.state)
    for run in runs:
        (spool.folder(run) / PART_NAME).unlink(missing_ok=True)
        shutil.rmtree(spool.folder(run), ignore_errors=True)
    return {"changed": bool(runs)}
