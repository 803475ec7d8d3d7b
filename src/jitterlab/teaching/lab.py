"""A lab in progress: its data, and which exercises are solved."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jitterlab.common.units import format_duration, parse_duration
from jitterlab.errors import InputError, LabError, unknown_name
from jitterlab.store.campaign import campaign_dir
from jitterlab.teaching import sockets, tails, tuning
from jitterlab.teaching.dataset import Dataset
from jitterlab.teaching.grading import WrongAnswer
from jitterlab.teaching.live import measure


@dataclass(frozen=True)
class Syllabus:
    experiment: str
    mode: str
    factors: Sequence[str]
    checks: Sequence[Callable[[Dataset, Any], None]]


STALLED = "reference-gutierrez2018-stalled"
SYLLABUSES = {
    "sockets": Syllabus("silva2010-local", "ping", ("transport", "size"), sockets.CHECKS),
    "tails": Syllabus("gutierrez2018-local", "ping", ("cell",), tails.CHECKS),
    "tuning": Syllabus("yoon2009-local", "cycle", ("load", "tuning"), tuning.CHECKS),
}


class CannotOpen(LabError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


class Lab(Dataset):
    """A dataset, and the self-checks of the exercises on it."""

    def __init__(self, syllabus: Syllabus, campaign: Path) -> None:
        super().__init__(campaign, syllabus.mode, syllabus.factors)
        self._checks = dict(enumerate(syllabus.checks, 1))
        self._solved: set[int] = set()

    def check(self, exercise: int, answer: Any) -> bool:
        """Try an answer and print the result. Nothing that the answer does stops the notebook."""
        if exercise not in self._checks:
            raise InputError(f"this lab has exercises 1 to {len(self._checks)}, not {exercise!r}")
        self._solved.discard(exercise)
        try:
            self._checks[exercise](self, answer)
        except NotImplementedError:
            result = "not answered yet"
        except WrongAnswer as hint:
            result = f"not right yet. {hint}"
        except Exception as error:
            result = f"not right yet. Trying it raised {type(error).__name__}: {error}"
        else:
            result = "passed"
            self._solved.add(exercise)
        print(f"Exercise {exercise}: {result}")
        return exercise in self._solved

    def stalled(self) -> Dataset | None:
        """The reference campaign that its hypervisor stalled, if it lies beside this one."""
        folder = self.campaign.resolve().with_name(STALLED)
        if folder.is_dir():
            return Dataset(folder, "ping", ("cell", "load", "tuning"))
        print(f"Copy data/raw/{STALLED} from jitterlab's repository into {folder.parent}")
        return None

    def progress(self) -> None:
        left = ", ".join(str(number) for number in self._checks if number not in self._solved)
        print(
            f"{len(self._solved)} of {len(self._checks)} exercises solved"
            + (f"; still open: {left}" if left else "")
        )


def open_lab(
    name: str,
    campaign: str | os.PathLike[str] | None = None,
    *,
    live: bool = False,
    duration: str | None = None,
) -> Lab:
    """Open the lab ``sockets``, ``tails`` or ``tuning``.

    ``campaign`` is a name in ``data/raw`` or a path; by default the reference campaign. With
    ``live`` it names the campaign to measure first, and ``duration`` replaces each run's length.
    """
    try:
        if name not in SYLLABUSES:
            raise unknown_name("lab", name, SYLLABUSES)
        syllabus = SYLLABUSES[name]
        experiment = syllabus.experiment
        if not isinstance(live, bool):
            raise InputError(f"live must be True or False, not {live!r}")
        if live:
            length = "" if duration is None else f"-{format_duration(parse_duration(duration))}"
            own = str(campaign or f"live-{experiment}{length}")
            return Lab(syllabus, measure(experiment, duration, _data_dir(), own))
        return Lab(syllabus, _stored(campaign) if campaign else _reference(experiment))
    except LabError as error:
        raise CannotOpen(str(error)) from None


def _data_dir() -> Path:
    """The nearest ``data`` folder with campaigns, from the notebook's folder upwards."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "data" / "raw").is_dir():
            return folder / "data"
    raise InputError(
        f"no data/raw in {Path.cwd()} or above it; keep the notebook in a checkout or in a "
        "folder made by `jitterlab init`, or set campaign to a campaign's path"
    )


def _stored(campaign: str | os.PathLike[str]) -> Path:
    path = Path(campaign).expanduser()
    is_name = len(path.parts) == 1 and not path.exists()
    return campaign_dir(_data_dir(), path.name) if is_name else path


def _reference(experiment: str) -> Path:
    folder = campaign_dir(_data_dir(), f"reference-{experiment}")
    if not folder.is_dir():
        raise InputError(
            f"{folder} is missing: the reference campaigns come with jitterlab's repository, not "
            "with the installed package. Do one of these:\n"
            f"- copy data/raw/{folder.name} from a clone of the repository into {folder.parent}\n"
            "- set live = True to measure on this machine, which needs Linux and root\n"
            f"- set campaign to the name or path of another campaign of {experiment}"
        )
    return folder
