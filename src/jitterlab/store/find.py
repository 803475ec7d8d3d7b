"""From the paths that users give to the runs behind them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from jitterlab.errors import InputError, unknown_name
from jitterlab.store.campaign import CAMPAIGN_NAME, read_campaign
from jitterlab.store.record import RECORD_NAME, run_folders, visible_folders
from jitterlab.store.recordfile import is_probe_file
from jitterlab.store.responderlog import logs_among, refuse_unjoined
from jitterlab.store.run import Run, open_probe_run, open_run

PathLike = str | os.PathLike[str]


def find_runs(paths: Iterable[PathLike]) -> list[Run]:
    """Open runs, campaigns, folders of campaigns and probe files. Each run comes once.

    A responder's log is no run: it is joined to the probe files that it answered.
    """
    given = [Path(path).expanduser() for path in paths]
    logs = logs_among(given)
    runs: dict[Path, Run] = {}
    for path in given:
        for run in [] if path in logs else _runs_at(path, logs):
            if run.plan or run.path.resolve() not in runs:
                runs[run.path.resolve()] = run
    refuse_unjoined(logs, [run.probe_file.answers for run in runs.values() if run.probe_file])
    return list(runs.values())


def _runs_at(path: Path, logs: list[Path]) -> list[Run]:
    if not path.exists():
        siblings = [folder.name for folder in visible_folders(path.parent)]
        hint = str(unknown_name("", path.name, siblings)).rpartition("; ")[2]
        raise InputError(f"{path} does not exist" + (f"; {hint}" if hint.endswith("?") else ""))
    if path.is_dir():
        return _runs_under(path)
    if not path.is_file():
        raise InputError(f"{path} is not a regular file; save it first")
    if path.name in (RECORD_NAME, CAMPAIGN_NAME):
        return _runs_at(path.parent, logs)
    if is_probe_file(path):
        return [open_probe_run(path, logs)]
    if not path.stat().st_size:
        raise InputError(f"{path} is empty")
    raise InputError(
        f"{path} is not a run, a campaign or a jitterprobe file; "
        "for another tool's output, use `jitterlab import` first"
    )


def _runs_under(path: Path) -> list[Run]:
    if (path / RECORD_NAME).exists():
        return [open_run(path)]
    runs = []
    for campaign in [path, *visible_folders(path), *visible_folders(path / "raw")]:
        plan = read_campaign(campaign)
        runs += [open_run(folder, plan) for folder in run_folders(campaign)]
    if not runs:
        raise InputError(f"{path} holds no runs")
    return runs


def is_measurement(path: Path) -> bool:
    """Whether writing to ``path`` would change a run, a campaign's plan or a probe's file."""
    if (path.resolve().parent / RECORD_NAME).exists():
        return True
    return path.is_file() and (path.name == CAMPAIGN_NAME or is_probe_file(path))
