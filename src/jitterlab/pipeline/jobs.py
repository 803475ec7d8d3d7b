"""The jobs within one stage: side by side, and only those whose inputs changed."""

from __future__ import annotations

import gc
import importlib
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from jitterlab.common.files import read_json, write_json
from jitterlab.errors import LabError

_MOST_AT_ONCE = 4  # Each may hold a campaign's samples in memory.


@dataclass(frozen=True)
class StageJob:
    inputs: str
    """A digest of all that it reads."""
    outputs: Sequence[Path]
    """The first names the job."""
    work: Callable[[], None]
    imports: Sequence[str] = ()
    """Slow to import, so imported once for all the jobs."""

    @property
    def name(self) -> str:
        return self.outputs[0].as_posix()


def run(jobs: Sequence[StageJob], receipt: Path) -> None:
    """``receipt`` holds the inputs of the jobs that are done. A failure stops no other job."""
    before = _read(receipt)
    done = {
        job.name: job.inputs
        for job in jobs
        if before.get(job.name) == job.inputs and all(map(Path.exists, job.outputs))
    }
    write_json(receipt, dict(sorted(done.items())))
    due = [job for job in jobs if job.name not in done]
    for job, status in _side_by_side(due):
        if status == 0:
            print(f"Wrote {job.name}", flush=True)
            done[job.name] = job.inputs
            write_json(receipt, dict(sorted(done.items())))
        elif status < 0:
            print(f"Error: {job.name}: ended by signal {-status}", file=sys.stderr)
    if failed := [job.name for job in due if job.name not in done]:
        raise LabError(f"could not make {', '.join(failed)}; the messages above say why")


def preload(*modules: str) -> None:
    """Import without the collector's passes and the BLAS threads, which would cost a second."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    for module in modules:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()


def _read(receipt: Path) -> dict[str, str]:
    try:
        return dict(read_json(receipt))
    except (TypeError, ValueError):
        return {}


def _side_by_side(jobs: Sequence[StageJob]) -> Iterator[tuple[StageJob, int]]:
    """Each job has a process of its own, so that none can change another's result."""
    preload(*dict.fromkeys(module for job in jobs for module in job.imports))
    start = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn").Process  # type: ignore[attr-defined]
    waiting = list(jobs)
    running: dict[Any, tuple[StageJob, Any]] = {}
    while waiting or running:
        while waiting and len(running) < min(os.cpu_count() or 1, _MOST_AT_ONCE):
            job = waiting.pop(0)
            process = start(target=_do, args=(job,))
            process.start()
            running[process.sentinel] = job, process
        for ended in wait(list(running)):
            job, process = running.pop(ended)
            process.join()
            yield job, process.exitcode


def _do(job: StageJob) -> None:
    try:
        for path in filter(Path.is_file, job.outputs):
            path.unlink()  # If the job fails, no result of other inputs may stand in for it.
        job.work()
    except (LabError, OSError) as error:
        sys.exit(f"Error: {job.name}: {error}")
