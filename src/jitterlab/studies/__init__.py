"""Four published studies, each with its tables, figures and claims. See docs/studies.md."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from jitterlab.errors import unknown_name

if TYPE_CHECKING:
    from jitterlab.analysis.cells import Paths
    from jitterlab.store.find import PathLike
    from jitterlab.studies.paper import Paper
    from jitterlab.studies.reproduction import Reproduction
    from jitterlab.studies.study import Study

__all__ = ["NAMES", "load", "load_paper"]

NAMES = ("gutierrez2018", "yoon2009", "silva2010", "onarheim2024")


def load(
    name: str, campaign: Paths | None, *, lab: PathLike = ".", accept_discarded: bool = False
) -> Reproduction:
    """A study on one or more campaigns, or on None for the published figures alone.

    ``lab`` holds ``params.yaml`` and ``data/published``. ``accept_discarded``, here or in
    ``params.yaml``, lets a claim hold although attempts were thrown away and measured again.
    """
    from jitterlab.analysis import cells
    from jitterlab.studies.reproduction import Reproduction

    study = _study(name)
    runs = [] if campaign is None else cells.load(campaign)
    return Reproduction(study, runs, Path(lab), accept_discarded)


def load_paper(
    name: str, campaigns: Paths | None, *, lab: PathLike = ".", accept_discarded: bool = False
) -> Paper:
    """A study over all its campaigns: those named, or its own in a folder such as ``data/raw``.

    Unlike ``load``, it keeps apart the campaigns that repeat a cell or differ in bench, and takes
    no verdict from one that is emulated or ruled by platform stalls.
    """
    from jitterlab.studies.campaigns import find_campaigns
    from jitterlab.studies.paper import Paper

    study = _study(name)
    folders = [] if campaigns is None else find_campaigns(name, campaigns)
    return Paper(study, folders, Path(lab), accept_discarded)


def _study(name: str) -> Study:
    if name not in NAMES:
        raise unknown_name("study", name, NAMES)
    study: Study = import_module(f"{__name__}.{name}").STUDY
    return study


def study_of(experiment: object) -> str | None:
    """The study that an experiment's name begins with."""
    return next((name for name in NAMES if str(experiment).startswith(name)), None)
