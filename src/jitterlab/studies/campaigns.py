"""Finds a paper's campaigns, and says which of them may be read as one."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from jitterlab.analysis import cells
from jitterlab.store.campaign import read_campaign
from jitterlab.studies import study_of
from jitterlab.studies.measured import EMULATED, observed
from jitterlab.studies.reproduction import STANDINGS, Reproduction


def find_campaigns(study: str, paths: cells.Paths) -> list[Path]:
    """A campaign that is named counts. Of a folder of campaigns, only the study's do."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    found = (folder for path in given for folder in _at(study, Path(path).expanduser()))
    once = {folder.resolve(): folder for folder in found}
    return [once[place] for place in sorted(once, key=lambda place: (place.name, place))]


def _at(study: str, path: Path) -> Iterator[Path]:
    if path.is_dir() and read_campaign(path) is not None:
        yield path
        return
    for ledger in cells.unique(run.ledger for run in cells.load(path)):
        if ledger and study_of((ledger.plan or {}).get("experiment")) == study:
            yield ledger.folder


def joined(campaigns: Iterable[Reproduction]) -> list[Reproduction]:
    """Join the campaigns of one bench that measure different cells, those that decide first.

    A cell that was measured twice keeps its campaigns apart, so that neither hides the other.
    """
    sets: list[list[Reproduction]] = []
    for campaign in campaigns:
        home = next((own for own in sets if all(_fit(campaign, other) for other in own)), None)
        if home:
            home.append(campaign)
        else:
            sets.append([campaign])
    found = [first.joined_with(others) if others else first for first, *others in sets]
    return sorted(found, key=lambda each: STANDINGS.index(each.standing))


def _fit(one: Reproduction, other: Reproduction) -> bool:
    return (
        one.standing == other.standing
        and (one.standing == EMULATED or _benches(one) == _benches(other))
        and one.data.measured.places.isdisjoint(other.data.measured.places)
    )


def _benches(campaign: Reproduction) -> set[Hashable]:
    records = (run.record for group in campaign.data.measured.select() for run in group.runs)
    return {
        (record.bench, record.origin.get("lab"), observed(record, "client", "machine", "cpu_model"))
        for record in records
    }
