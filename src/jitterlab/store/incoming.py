"""``DATA_DIR/incoming/CAMPAIGN``: a campaign's work in hand on the controller.

It holds the hosts' shares between collection and publication, and each bench's last progress
report. It is gone once nothing is outstanding.
"""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import psutil
from filelock import FileLock

from jitterlab.common.files import read_json, sync_folder, write_json
from jitterlab.errors import LabError
from jitterlab.store.record import visible_folders


class GivenRun(TypedDict):
    run: NotRequired[str]  # The first release names none.
    cell: str
    repeat: int
    seconds: float


class Progress(TypedDict):
    """How far a bench has come with the runs of one stage."""

    runs: list[GivenRun]
    done: int
    earlier: int  # The runs of earlier stages.
    total: int
    later_s: float  # The time that later stages will take.
    at: float
    finished: NotRequired[bool | None]


class Incoming:
    def __init__(self, data_dir: Path, campaign: str) -> None:
        self.root = data_dir / "incoming" / campaign

    @staticmethod
    def campaigns(data_dir: Path) -> list[str]:
        return [folder.name for folder in visible_folders(data_dir / "incoming")]

    def controller(self) -> int | None:
        """The process that is driving this campaign from here, if one is."""
        noted = read_json(self.root / "controller.json")
        return int(noted["pid"]) if noted and _identity(noted["pid"]) == noted else None

    def attach(self, pid: int) -> None:
        with self.locked("controller"):
            if (other := self.controller()) not in (None, pid):
                raise LabError(f"campaign '{self.root.name}' is being run by process {other}")
            write_json(self.root / "controller.json", _identity(pid))

    def ask_to_stop(self) -> None:
        """Tell the process that is driving the campaign now, and no later one."""
        if pid := self.controller():
            write_json(self.root / "stop.json", _identity(pid))

    def asked_to_stop(self, pid: int) -> bool:
        asked = read_json(self.root / "stop.json")
        return asked is not None and asked == _identity(pid)

    def detach(self, pid: int) -> None:
        """Remove the folder, unless something is outstanding or another process is using it."""
        if self.controller() not in (None, pid):
            return
        (self.root / "controller.json").unlink(missing_ok=True)
        if not self.progress() and not any(self.root.glob("parts/*/*/[!.]*")):
            shutil.rmtree(self.root, ignore_errors=True)
            with contextlib.suppress(OSError):
                self.root.parent.rmdir()

    def locked(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / name)

    def progress(self) -> dict[str, Progress]:
        """By bench: the runs that it has been given and that are not yet collected."""
        reports = {p.stem: read_json(p) for p in sorted(self.root.glob("progress/[!.]*.json"))}
        return {bench: report for bench, report in reports.items() if report}

    def set_progress(self, bench: str, report: Progress | None) -> None:
        path = self.root / "progress" / f"{bench}.json"
        if report is None:
            path.unlink(missing_ok=True)
        else:
            write_json(path, report)

    @contextlib.contextmanager
    def receiving(self, bench: str, run: str, role: str) -> Iterator[Path]:
        """A draft folder that becomes a host's share of a run, if the block succeeds."""
        target = self.root / "parts" / bench / run / role
        draft = target.with_name(f".{role}")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        try:
            yield draft
            for path in draft.iterdir():
                with path.open("rb") as file:
                    os.fsync(file.fileno())
            sync_folder(draft)
            shutil.rmtree(target, ignore_errors=True)
            draft.rename(target)
            for folder in target.parents[:3]:
                sync_folder(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def shares(self, bench: str) -> dict[str, dict[str, Path]]:
        """The collected shares of a bench, by run and role."""
        runs = visible_folders(self.root / "parts" / bench)
        return {run.name: {role.name: role for role in visible_folders(run)} for run in runs}

    def waiting(self, raw: Path) -> list[str]:
        """The benches with runs that are being measured, or are here but not yet in ``raw``."""
        benches = [folder.name for folder in visible_folders(self.root / "parts")]
        unstored = {
            bench
            for bench in benches
            for run, shares in self.shares(bench).items()
            if shares and not (raw / run).exists()
        }
        return sorted({*unstored, *self.progress()})

    def discard(self, bench: str, run: str) -> None:
        shutil.rmtree(self.root / "parts" / bench / run)


def _identity(pid: int) -> dict[str, Any] | None:
    """Tells a process from a later one that has the same number."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        return {
            "pid": pid,
            "started_after_boot_s": round(process.create_time() - psutil.boot_time(), 1),
        }
    except psutil.Error:
        return None
