"""The files that a campaign was planned from. It records its experiment's name, and no path."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jitterlab import resources, yamlfile
from jitterlab.errors import InputError
from jitterlab.kernel.settings import path_of
from jitterlab.plan.cells import digest
from jitterlab.plan.planner import Plan, plan_experiment
from jitterlab.store.ledger import Ledger

FOLDER = Path("experiments")
Placed = tuple[Path, Path]
"""A place in a bundle, and the file for it."""


def is_planned(ledger: Ledger) -> bool:
    """An import has no experiment, and nor has what ``watch`` saw."""
    return ledger.plan is not None and ledger.plan.get("experiment") != "watch"


def experiment_files(ledger: Ledger, named: Sequence[Path]) -> list[Placed]:
    """Empty if no experiment, of those ``named`` or of its name, gives the campaign's cells."""
    for path in dict.fromkeys([*named, *_by_name(ledger)]):
        try:
            with yamlfile.files_read() as read:
                plan = _plan_that_gives(ledger.plan or {}, path)
            if plan:
                return [*_places(read, FOLDER / ledger.name), *_patches(plan)]
        except InputError:
            if path in named:
                raise
    return []


def by_place(files: Iterable[Placed]) -> dict[Path, Path]:
    """Two files may want one place: a profile can extend the one that it hides."""
    places: dict[Path, Path] = {}
    for place, path in files:
        while places.setdefault(place, path) != path:
            place = place.parent / "hidden" / place.name
    return places


def _by_name(ledger: Ledger) -> Iterator[Path]:
    """Where ``run`` writes one, then in the campaign's own bundle or lab, then as ``run`` looks."""
    data = ledger.folder.resolve().parent.parent
    lab = data.parent / FOLDER
    folders = [data / FOLDER, lab / ledger.name, *resources.with_studies(lab)]
    for folder in [*folders, *resources.search_path()]:
        if path := resources.named_files([folder]).get(str((ledger.plan or {}).get("experiment"))):
            yield path


def _plan_that_gives(stored: Mapping[str, Any], path: Path) -> Plan | None:
    """A campaign may have been given another duration, or other repeats."""
    cells = stored.get("cells", [])
    lengths = {cell.get("requested", {}).get("probe", {}).get("duration_ns") for cell in cells}
    overrides = [f"{ns}ns" for ns in lengths if ns and len(lengths) == 1]
    for duration in (None, *overrides):
        plan = plan_experiment(str(path.absolute()), duration)
        is_same = _digests(plan.parameters["cells"]) == _digests(cells)
        if is_same and plan.requirement == stored.get("requirement"):
            return plan
    return None


def _digests(cells: Iterable[Mapping[str, Any]]) -> set[str]:
    return {digest([cell.get("factors"), cell.get("requested")]) for cell in cells}


def _places(read: Sequence[Path], folder: Path) -> Iterator[Placed]:
    """Profiles and loads go beside the experiment, where a plan looks for them first."""
    experiment = read[0]
    yield folder / experiment.name, experiment
    for path in read[1:]:
        if path.parent.name in ("profiles", "loads"):
            yield folder / path.parent.name / path.name, path
        elif path.is_relative_to(experiment.parent):
            yield folder / path.relative_to(experiment.parent), path
        else:
            yield folder / "profiles" / path.name, path


def _patches(plan: Plan) -> list[Placed]:
    ends = (end for cell in plan.cells for end in cell.ends.values())
    pinned = {name for end in ends for name in end.settings.get("kernel.patches", [])}
    return [(FOLDER / "patches" / path.name, path) for path in map(path_of, sorted(pinned))]
