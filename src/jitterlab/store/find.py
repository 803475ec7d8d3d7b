"""From the paths that users give to the runs behind them."""

from __future__ import annotations

import difflib
import os
from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path

from jitterlab.errors import InputError
from jitterlab.store.bundles import is_archive, locate
from jitterlab.store.campaign import CAMPAIGN_NAME
from jitterlab.store.consistency import data_files
from jitterlab.store.copies import fingerprints, originals_of
from jitterlab.store.ledger import Ledger, LedgerEntry, read_ledger
from jitterlab.store.record import RECORD_NAME, read_record, visible_folders
from jitterlab.store.recordfile import is_probe_file
from jitterlab.store.responderlog import logs_among, refuse_unjoined
from jitterlab.store.run import Run, open_probe_run, open_run

PathLike = str | os.PathLike[str]


def find_runs(paths: Iterable[PathLike]) -> list[Run]:
    """Open runs, campaigns, folders of campaigns, bundles and probe files, each measurement once.

    A responder's log is no run: it is joined to the probe files that it answered.
    """
    given = [locate(Path(path).expanduser()) for path in paths]
    logs = logs_among(given)
    search = _Search(logs)
    runs = [run for path in given if path not in logs for run in search.runs_at(path)]
    refuse_unjoined(logs, [run.probe_file.answers for run in runs if run.probe_file])
    if search.whole and not runs:
        raise InputError(_no_runs(search.whole))
    opened = tuple(dict.fromkeys([*search.whole, *_listed_in_full(runs)]))
    return [
        replace(run, opened=opened, plan=run.ledger.plan if run.ledger in opened else None)
        if run.ledger
        else replace(run, opened=opened)
        for run in _each_once(runs)
    ]


class _Search:
    def __init__(self, logs: list[Path]) -> None:
        self.logs = logs
        self.whole: list[Ledger] = []
        self._ledgers: dict[Path, Ledger] = {}

    def runs_at(self, path: Path) -> list[Run]:
        if not path.exists():
            siblings = [folder.name for folder in visible_folders(path.parent)]
            nearest = difflib.get_close_matches(path.name.lower(), siblings, n=1, cutoff=0.5)
            hint = f"; did you mean '{nearest[0]}'?" if nearest else ""
            raise InputError(f"{path} does not exist{hint}")
        if path.is_dir():
            return [self._run(path)] if (path / RECORD_NAME).exists() else self._campaigns(path)
        if not path.is_file():
            raise InputError(f"{path} is not a regular file; save it first")
        if path.name in (RECORD_NAME, CAMPAIGN_NAME):
            return self.runs_at(path.parent)
        if is_probe_file(path):
            return [open_probe_run(path, self.logs)]
        if not path.stat().st_size:
            raise InputError(f"{path} is empty")
        raise InputError(
            f"{path} is not a run, a campaign or a jitterprobe file; "
            "for another tool's output, use `jitterlab import` first"
        )

    def _run(self, folder: Path) -> Run:
        """A run that was named by itself is still held to its campaign's plan."""
        record, place = read_record(folder), folder.resolve()
        if record.cell is None and not (place.parent / CAMPAIGN_NAME).exists():
            return open_run(LedgerEntry(folder, record))
        ledger = self._ledger(place.parent)
        for entry in ledger.entries:
            if place.name in [stored.folder.name for stored in (entry, *entry.copies)]:
                run = open_run(entry, ledger)
                return replace(run, path=folder) if entry.folder.name == place.name else run
        return open_run(LedgerEntry(folder, record))

    def _campaigns(self, path: Path) -> list[Run]:
        folders = [path, *visible_folders(path), *visible_folders(path / "raw")]
        ledgers = [x for x in map(self._ledger, folders) if x.plan or x.entries or x.unread]
        if not ledgers:
            lost = f"; it has lost its {RECORD_NAME}" if data_files(path) else ""
            raise InputError(f"{path} holds no runs{lost}")
        for ledger in ledgers:
            ledger.refuse_damaged()
        self.whole += ledgers
        return [open_run(entry, ledger) for ledger in ledgers for entry in ledger.entries]

    def _ledger(self, folder: Path) -> Ledger:
        place = folder.resolve()
        if place not in self._ledgers:
            self._ledgers[place] = read_ledger(folder)
        return self._ledgers[place]


def _no_runs(ledgers: list[Ledger]) -> str:
    objections = "; ".join(objection.text for objection in ledgers[0].objections())
    return f"{ledgers[0].folder} holds no runs" + (f": {objections}" if objections else "")


def _listed_in_full(runs: list[Run]) -> list[Ledger]:
    """Naming all of a campaign's valid runs, as a shell's pattern does, names the campaign."""
    named = {run.entry for run in runs}
    ledgers = dict.fromkeys(run.ledger for run in runs if run.ledger)
    return [
        ledger
        for ledger in ledgers
        if sum(entry in named for entry in ledger.entries) > 1
        and all(entry in named for entry in ledger.entries if entry.record.status == "valid")
    ]


def _each_once(runs: list[Run]) -> list[Run]:
    """Of a campaign and its copy, the one with more runs keeps those that they share."""

    def marks(run: Run) -> list[Hashable]:
        place = run.path.resolve()
        return [place, (place.parent, repr(run.record)), *fingerprints(run.record)]

    fullest_first = sorted(runs, key=lambda run: -len(run.ledger.entries) if run.ledger else 0)
    originals = originals_of(fullest_first, marks)
    for copy, original in originals.items():
        if copy.entry and original.entry and copy.path.resolve() != original.path.resolve():
            original.entry.copies.append(copy.entry)
    return [run for run in runs if run not in originals]


def is_measurement(path: Path) -> bool:
    """Whether writing to ``path`` would change a run, a plan, a bundle or a probe's file."""
    if (path.resolve().parent / RECORD_NAME).exists():
        return True
    return path.is_file() and (
        path.name == CAMPAIGN_NAME or is_probe_file(path) or is_archive(path)
    )
