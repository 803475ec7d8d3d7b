"""The host's copy of its share of each run, kept until the controller has verified its own."""

from __future__ import annotations

import base64
import contextlib
import errno
import os
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

from jitterlab.common.boot_id import boot_id
from jitterlab.common.errors import LabError
from jitterlab.common.files import read_json, sha256, write_json
from jitterlab.common.messages.campaign import Range, SpooledRun
from jitterlab.common.messages.runner import Share
from jitterlab.common.shares import SHARE_NAME

_RESERVE_BYTES = 256 << 10


class Spool:
    def __init__(self, state: Path) -> None:
        self.root = state / "spool"
        self._reserve = state / "reserve"
        self.full = False

    def runs(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob(f"*/{SHARE_NAME}"))

    def folder(self, run: str) -> Path:
        if not run or "/" in run or run.startswith("."):
            raise LabError(f"'{run}' is not a run")
        return self.root / run

    def prepare(self) -> None:
        """Set some space aside, so that a full disk can still be recorded as the cause."""
        self.root.mkdir(mode=0o700, exist_ok=True)
        self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))

    def write(self, run: str, share: Share) -> None:
        try:
            write_json(self.folder(run) / SHARE_NAME, share)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT) or self.full:
                raise
            self.full = True
            self._reserve.unlink(missing_ok=True)
            write_json(self.folder(run) / SHARE_NAME, share)

    def listing(self) -> dict[str, SpooledRun]:
        """Each run's files with their sizes and checksums, and why a run is unfinished."""
        runs: dict[str, SpooledRun] = {}
        for run in self.runs():
            share = read_json(self.folder(run) / SHARE_NAME)
            runs[run] = {
                "files": {
                    path.name: {"bytes": path.stat().st_size, "sha256": sha256(path)}
                    for path in self.folder(run).glob("[!.]*")
                },
                "interruption": _interruption(share),
            }
        return runs

    def size(self) -> int:
        """In bytes. A live runner may remove a file meanwhile."""
        total = 0
        for path in self.root.glob("*/[!.]*"):
            with contextlib.suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    def read(self, ranges: Iterable[Range]) -> list[str]:
        blocks = []
        for run, name, offset, length in ranges:
            with (self.folder(run) / Path(name).name).open("rb") as file:
                file.seek(offset)
                blocks.append(base64.b64encode(zlib.compress(file.read(length), 1)).decode())
        return blocks

    def delete(self, runs: Iterable[str]) -> None:
        for run in runs:
            (self.folder(run) / SHARE_NAME).unlink(missing_ok=True)
            shutil.rmtree(self.folder(run), ignore_errors=True)

    def clear(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        self._reserve.unlink(missing_ok=True)


def _interruption(share: Share) -> str | None:
    rebooted = share["boot_id"] != boot_id()
    if not share["finished"]:
        return f"{'the host rebooted' if rebooted else 'the runner died'} during the cell"
    return "the host has rebooted since" if rebooted and share["problems"] else None
