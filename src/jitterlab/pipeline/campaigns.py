"""The stage ``campaigns``.

DVC cannot list a folder in ``dvc.yaml``. So this stage lists ``data/raw``, with a digest of each
campaign, and the other stages depend on the list that concerns them.
"""

from __future__ import annotations

from pathlib import Path

from jitterlab.common.files import read_json, write_json
from jitterlab.errors import InputError
from jitterlab.pipeline import digests
from jitterlab.pipeline.layout import LISTS, RAW
from jitterlab.store.campaign import read_campaign
from jitterlab.store.record import run_folders, visible_folders
from jitterlab.studies import NAMES, study_of

ALL = "all"


def write_lists() -> None:
    campaigns = find()
    studies = {name: study_of_campaign(RAW / name) for name in campaigns}
    write_json(LISTS / f"{ALL}.json", campaigns)
    for study in NAMES:
        own = {name: digest for name, digest in campaigns.items() if studies[name] == study}
        write_json(LISTS / f"{study}.json", own)


def read_list(name: str) -> dict[str, str]:
    campaigns: dict[str, str] | None = read_json(LISTS / f"{name}.json")
    if campaigns is None:
        raise InputError(f"{LISTS / name}.json is missing; `dvc repro` runs the stages in order")
    return campaigns


def find() -> dict[str, str]:
    """Each campaign that has runs, with its digest."""
    folders = filter(run_folders, visible_folders(RAW))
    return {folder.name: digests.of_campaign(folder) for folder in folders}


def study_of_campaign(folder: Path) -> str | None:
    try:
        return study_of((read_campaign(folder) or {}).get("experiment"))
    except InputError:
        return None  # Its report says what is wrong, and the other campaigns go on.
