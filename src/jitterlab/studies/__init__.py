"""Four published studies, each with its tables, figures and claims. See docs/studies.md."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from jitterlab.errors import unknown_name

if TYPE_CHECKING:
    from jitterlab.analysis.cells import Paths
    from jitterlab.store.find import PathLike
    from jitterlab.studies.reproduction import Reproduction

__all__ = ["NAMES", "load"]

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

    if name not in NAMES:
        raise unknown_name("study", name, NAMES)
    study = import_module(f"{__name__}.{name}").STUDY
    runs = [] if campaign is None else cells.load(campaign)
    return Reproduction(study, runs, Path(lab), accept_discarded)


def study_of(experiment: object) -> str | None:
    """The study that an experiment's name begins with."""
    return next((name for name in NAMES if str(experiment).startswith(name)), None)
