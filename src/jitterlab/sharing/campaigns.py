"""Copies of campaigns that hold no private value, and that are judged as the originals are."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jitterlab.analysis.cells import load, objections
from jitterlab.analysis.summary import summary_rows
from jitterlab.analysis.verdict import judge_all
from jitterlab.common.files import sha256
from jitterlab.errors import InputError, LabError
from jitterlab.sharing.files import UnreadableError, copy_file, survey_file
from jitterlab.sharing.patterns import Private
from jitterlab.sharing.scrubber import FirstPass, Scrubber
from jitterlab.store.campaign import CAMPAIGN_NAME
from jitterlab.store.find import PathLike, find_runs
from jitterlab.store.ledger import Ledger, LedgerEntry
from jitterlab.store.pieces import check_digest
from jitterlab.store.record import DATA_KINDS, RECORD_NAME, read_versioned

_UNLISTED = "files that no run lists"
_UNREADABLE = "binary files that may hold private values"


@dataclass
class Removal:
    """What was done, without any of the values."""

    campaigns: list[Path] = field(default_factory=list)
    replaced: dict[str, int] = field(default_factory=dict)
    """How many different values of each kind."""
    left_out: Counter[str] = field(default_factory=Counter)
    ordinary_names: int = 0
    """Names such as ``rt``, which are replaced only where a key or a label marks them."""

    def lines(self) -> list[str]:
        lines = [f"Removed {kind}: {count:,}" for kind, count in self.replaced.items()]
        lines += [f"Left out {what}: {count:,}" for what, count in self.left_out.items()]
        if self.ordinary_names:
            lines.append(
                "Names that are also ordinary words, and so stay wherever nothing marks them "
                f"as names: {self.ordinary_names:,}"
            )
        return lines or ["Found nothing to remove"]


def copy_campaigns(paths: Iterable[PathLike], into: PathLike) -> Removal:
    """Write each campaign as ``into/NAME``, without its private values. No source changes.

    Within one call, a value gets the same stand-in in every campaign.
    """
    copier = Copier(whole_campaigns(paths))
    copier.copy_campaigns(Path(into))
    return copier.removal()


def whole_campaigns(paths: Iterable[PathLike]) -> list[Ledger]:
    """Refuses what a copy could not show: a part would pass where the whole does not."""
    found: dict[Path, Ledger] = {}
    for path in paths:
        opened = find_runs([path])[0].opened
        if not opened:
            raise InputError(
                f"{path} is not a campaign; name a run's whole campaign, "
                "and make one of a probe's file with `jitterlab import`"
            )
        found |= {ledger.folder.resolve(): ledger for ledger in opened}
    for place, ledger in found.items():
        if place.parent in found:
            raise InputError(f"{place.parent} holds both runs and campaigns; name each campaign")
        _require_whole(ledger)
    return list(found.values())


def _require_whole(ledger: Ledger) -> None:
    if not ledger.entries:
        raise InputError(f"{ledger.folder} holds no runs; name the campaigns that do")
    for code, text in ledger.objections():
        if code in ("unread", "uncollected"):
            raise InputError(f"{ledger.folder} cannot be shared as it is: {text}")
    for entry in _stored(ledger):
        for listed in entry.record.files:
            file = entry.folder / listed["path"]
            if not file.is_file():
                raise InputError(f"{file} is missing; restore it from a copy")
            check_digest(file, sha256(file), listed)


class Copier:
    """Learns from all that will be copied: ``others`` are further files, ``names`` known values."""

    def __init__(
        self,
        ledgers: Sequence[Ledger],
        others: Iterable[Path] = (),
        names: Mapping[str, Private] | None = None,
    ) -> None:
        self.ledgers, self._removal = ledgers, Removal()
        survey, tag = FirstPass(), hashlib.sha256()
        for name, kind in (names or {}).items():
            survey.add(kind, name)
        for ledger in ledgers:
            survey.tree([ledger.name, ledger.plan])
            tag.update(str((ledger.plan or {}).get("id")).encode())
            for entry in _stored(ledger):
                record = entry.record
                survey.tree([entry.folder.name, read_versioned(entry.folder / RECORD_NAME)])
                if record.origin.get("tool") in ("fping", "ddsperf"):  # Its column is a host.
                    survey.add(Private.host, record.origin.get("options", {}).get("column") or "")
                for listed in record.files:
                    survey_file(entry.folder / listed["path"], survey)
                digests = [f["sha256"] for f in record.files if f["kind"] in DATA_KINDS]
                tag.update(json.dumps([record.started, record.counts, digests]).encode())
        for path in others:
            survey_file(path, survey)
        self.scrubber = Scrubber(survey, tag.hexdigest()[:6])
        for ledger in ledgers:
            self._rename_derived(ledger)

    def removal(self) -> Removal:
        removed = self.scrubber.removed
        self._removal.replaced = {
            kind.value: len(removed[kind]) for kind in Private if removed[kind]
        }
        self._removal.ordinary_names = sum(
            len(values & self.scrubber.ordinary) for values in removed.values()
        )
        return self._removal

    def copy_campaigns(self, into: Path) -> list[Path]:
        """All of them, or none. In the order of ``ledgers``."""
        targets = [into / self.scrubber.text(ledger.name) for ledger in self.ledgers]
        for ledger, target in zip(self.ledgers, targets, strict=True):
            if targets.count(target) > 1:
                raise InputError(f"two campaigns are called '{ledger.name}'; rename one's folder")
            if target.exists():
                raise InputError(f"{target} exists already, and a campaign is never replaced")
            self.refuse_inside(into)
        into.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".copy-", dir=into) as scratch:
            for ledger, target in zip(self.ledgers, targets, strict=True):
                self._copy_campaign(ledger, Path(scratch, target.name))
                _require_same_judgement(ledger, Path(scratch, target.name))
            for target in targets:
                Path(scratch, target.name).rename(target)
        self._removal.campaigns = targets
        return targets

    def copy_others(self, files: Mapping[Path, Path], into: Path) -> None:
        """``files`` has some of ``others``, each by its place in ``into``."""
        for place, source in files.items():
            target = into.joinpath(*map(self.scrubber.text, place.parts))
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                copy_file(source, target, self.scrubber)
            except UnreadableError:
                self._removal.left_out[_UNREADABLE] += 1

    def refuse_inside(self, path: Path) -> None:
        for ledger in self.ledgers:
            if path.resolve().is_relative_to(ledger.folder.resolve()):
                raise InputError(f"{path} is inside the campaign {ledger.name}; name another place")

    def _rename_derived(self, ledger: Ledger) -> None:
        """A short hash lets a guess be checked, and a run's name has pieces of its factors."""
        scrubber, plan = self.scrubber, ledger.plan or {}
        for cell in [*plan.get("cells", []), *(vars(e.record) for e in _stored(ledger))]:
            hashed = [cell.get("factors"), cell.get("requested")]
            if scrubber.tree(hashed) != hashed:
                for digest in (cell["cell"], plan.get("hash")):
                    if isinstance(digest, str) and re.fullmatch(r"[0-9a-f]{12}", digest):
                        scrubber.rename(digest, scrubber.stand_in(Private.cell, digest))
        for entry in _stored(ledger):
            record = entry.record
            if scrubber.tree(record.factors) != record.factors:
                for name in map(str, (entry.folder.name, record.run, *record.retry_of)):
                    if ending := re.search(r"-r\d+-[0-9a-f]{8}.*", name):
                        scrubber.rename(name, f"run{scrubber.text(ending[0])}")

    def _copy_campaign(self, ledger: Ledger, target: Path) -> None:
        target.mkdir()
        copied = {ledger.folder / CAMPAIGN_NAME}
        if ledger.plan:
            copy_file(ledger.folder / CAMPAIGN_NAME, target / CAMPAIGN_NAME, self.scrubber)
        for entry in _stored(ledger):
            self._copy_run(entry, target / self.scrubber.text(entry.folder.name))
            copied |= {entry.folder / f["path"] for f in entry.record.files}
            copied.add(entry.folder / RECORD_NAME)
        if unlisted := {path for path in ledger.folder.rglob("*") if path.is_file()} - copied:
            self._removal.left_out[_UNLISTED] += len(unlisted)

    def _copy_run(self, entry: LedgerEntry, target: Path) -> None:
        target.mkdir()
        document = read_versioned(entry.folder / RECORD_NAME)
        public = self.scrubber.tree(document)
        for listed, own in zip(entry.record.files, list(public.get("files", [])), strict=True):
            source, copy = entry.folder / listed["path"], target / own["path"]
            try:
                copy_file(source, copy, self.scrubber)
            except UnreadableError:
                if listed["kind"] in DATA_KINDS:
                    raise InputError(f"{source} cannot be read as a table") from None
                public["files"].remove(own)
                self._removal.left_out[_UNREADABLE] += 1
                continue
            if (digest := sha256(copy)) != listed["sha256"]:
                own |= {"bytes": copy.stat().st_size, "sha256": digest}
        if public == document:
            shutil.copyfile(entry.folder / RECORD_NAME, target / RECORD_NAME)
        else:
            (target / RECORD_NAME).write_text(json.dumps(public, indent=1) + "\n")


def _stored(ledger: Ledger) -> Iterator[LedgerEntry]:
    return (stored for entry in ledger.entries for stored in (entry, *entry.copies))


def _require_same_judgement(ledger: Ledger, copy: Path) -> None:
    try:
        is_same = _judgement(copy) == _judgement(ledger.folder)
    except (InputError, LookupError):
        is_same = False
    if not is_same:
        cause = next(
            (f"{e.folder.name}: {e.problems[0]}" for e in ledger.entries if e.problems),
            "a word that was removed also has a meaning in its records",
        )
        raise LabError(
            f"{ledger.folder} would be judged differently without its private values ({cause}), "
            "so nothing was written"
        )


def _judgement(campaign: Path) -> tuple[Any, ...]:
    """The ledger, verdicts and figures, without the names and sentences that may have changed."""
    runs = load(campaign)
    rows = (judgement.row() for judgement in judge_all(runs, {}))
    return (
        [ledger.tally() for ledger in runs[0].opened],
        {objection.code for objection in objections(runs)},
        Counter((row["verdict"], row["slots"], row["misses"]) for row in rows),
        Counter(map(_figures, summary_rows(runs))),
    )


def _figures(row: Mapping[str, Any]) -> str:
    return repr([value for value in row.values() if isinstance(value, int | float | None)])
