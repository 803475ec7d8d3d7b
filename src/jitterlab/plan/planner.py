"""From an experiment file to a plan. Nothing here touches a host or writes a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from jitterlab.common.units import parse_duration
from jitterlab.errors import InputError, brief
from jitterlab.plan import matrix
from jitterlab.plan.cells import Cell, digest, resolve_cell, stated_by
from jitterlab.plan.experiment import Conditions, Experiment
from jitterlab.plan.labels import Planned, check_labels
from jitterlab.plan.loads import LoadLibrary
from jitterlab.plan.profiles import Profile, load_profile, needs_reboot
from jitterlab.plan.schema import SECTIONS, validate
from jitterlab.resources import find_named, search_path
from jitterlab.yamlfile import meant, read_mapping

MAX_CELLS = 10_000
MAX_RUNS = 100_000
MAX_KEYS = 200_000
MAX_PLAN_VALUES = 1_000_000
MAX_PLAN_BYTES = 32 << 20
_LENGTHS = ("duration", "count")


@dataclass(frozen=True)
class Plan:
    name: str
    experiment: Experiment
    cells: tuple[Cell, ...]
    ablated: Profile | None

    @property
    def requirement(self) -> dict[str, Any] | None:
        return self.experiment.requirement.recorded() if self.experiment.requirement else None

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """All that a rerun must keep. The description is not part of it."""
        return {
            "repeats": self.experiment.repeats,
            "benches": self.experiment.benches,
            "requirement": self.requirement,
            "cells": [
                {"cell": cell.id, "factors": cell.factors, "requested": cell.requested}
                for cell in self.cells
            ],
        }

    @property
    def hash(self) -> str:
        return digest(self.parameters | {"cells": sorted(cell.id for cell in self.cells)})

    @cached_property
    def as_found(self) -> bool:
        """Without any profile or boot setting, an experiment takes the hosts as it finds them."""
        ends = [end for cell in self.cells for end in cell.ends.values()]
        return not any(end.profile or any(map(needs_provisioning, end.settings)) for end in ends)


def needs_provisioning(name: str) -> bool:
    """Whether a setting is beyond the runners. They signal over the VLAN, so cannot switch it."""
    return needs_reboot(name) or name == "nic.vlan"


def plan_experiment(
    name_or_path: str, duration: str | None = None, repeats: int | None = None
) -> Plan:
    """Read and validate an experiment.

    ``duration`` replaces every cell's duration or count, and ``repeats`` the file's.
    """
    path = find_named("experiment", name_or_path, search_path())
    duration_ns = None if duration is None else parse_duration(duration)
    if duration_ns == 0:
        raise InputError("duration must be above zero")
    raw = read_mapping(path, SECTIONS)
    experiment = validate(Experiment, raw if repeats is None else raw | {"repeats": repeats}, path)
    try:
        _refuse_options_set_twice(experiment)
        ablated = load_profile(experiment.ablate, path) if experiment.ablate else None
        planned = list(_within_size(_cells(path, raw, experiment, ablated, duration_ns)))
        exempt = ("without", *_LENGTHS) if duration_ns else ("without",)
        check_labels(planned, exempt)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    cells = tuple(cell for cell, _ in planned)
    if duration_ns:
        cells = _without_length_factors(cells)
    return Plan(path.stem, experiment, cells, ablated)


def _refuse_options_set_twice(experiment: Experiment) -> None:
    for side in (experiment, experiment.client, experiment.server):
        stated = stated_by(side)
        for key, value in side.probe.items():
            if meant(stated[f"probe.{key}"]) != meant(value):
                raise InputError(f"probe.{key} is set twice, under 'probe' and under 'settings'")


def _cells(
    path: Path,
    raw: dict[str, Any],
    experiment: Experiment,
    ablated: Profile | None,
    duration_ns: int | None,
) -> Iterator[Planned]:
    matrices = matrix.read_matrices(experiment.matrix)
    omissions = _omissions(ablated) if ablated else {"": frozenset()}
    base = {key: value for key, value in raw.items() if key in Conditions.model_fields}
    keys = _key_count(base) + max(map(len, matrices))
    _check_count(matrix.cell_count(matrices) * len(omissions), experiment.repeats, keys)
    library = LoadLibrary(experiment.loads, path)
    profile_of = cache(lambda name: load_profile(name, path))
    for levels, values in matrix.expand(base, matrices):
        conditions = validate(Conditions, values, "matrix")
        if duration_ns:
            conditions = conditions.model_copy(update={"duration": duration_ns, "count": None})
        if ablated:
            _check_ablation(ablated, conditions)
            conditions = conditions.model_copy(update={"profile": experiment.ablate})
        for omitted, names in omissions.items():
            cell = resolve_cell(conditions, profile_of, library, names)
            factors = {axis: matrix.label(level, cell.has_word) for axis, level in levels.items()}
            factors |= {"without": omitted} if ablated else {}
            yield Planned(replace(cell, factors=factors), conditions)


def _key_count(value: Any) -> int:
    return sum(map(_key_count, value.values())) if isinstance(value, dict) else 1


def _check_count(cells: int, repeats: int, keys: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"matrix: {brief(f'{cells:,}')} cells are over the limit of {MAX_CELLS:,}")
    if cells * repeats > MAX_RUNS:
        raise InputError(
            f"{cells:,} cells times {repeats:,} repeats are over the limit of {MAX_RUNS:,} runs"
        )
    if cells * keys > MAX_KEYS:
        raise InputError(f"{cells:,} cells times {keys:,} keys are over the limit of {MAX_KEYS:,}")


def _within_size(planned: Iterable[Planned]) -> Iterator[Planned]:
    """Every cell repeats its loads and profiles, so a small file can still make a huge plan."""
    values = characters = 0
    for one in planned:
        sides = (one.conditions, one.conditions.client, one.conditions.server)
        text = repr([one.cell.requested, *((s.probe, s.settings, s.load) for s in sides)])
        values += text.count(",")
        characters += len(text)
        if values > MAX_PLAN_VALUES or characters > MAX_PLAN_BYTES:
            raise InputError(
                f"the cells together are over the limit of {MAX_PLAN_VALUES:,} values or "
                f"{MAX_PLAN_BYTES >> 20} MiB; split the experiment"
            )
        yield one


def _omissions(profile: Profile) -> dict[str, frozenset[str]]:
    """What each cell of an ablation leaves out of the profile."""
    if not profile.settings:
        raise InputError(f"ablate: profile '{profile.name}' has no settings to leave out")
    singles = {name: frozenset([name]) for name in profile.settings}
    return {"nothing": frozenset(), **singles, "everything": frozenset(profile.settings)}


def _check_ablation(profile: Profile, conditions: Conditions) -> None:
    for side in (conditions, conditions.client, conditions.server):
        if side.profile:
            raise InputError("'ablate' names the profile; remove 'profile'")
        if both := sorted(stated_by(side).keys() & profile.settings.keys()):
            raise InputError(
                f"ablate: the experiment sets '{both[0]}' too, so it cannot be left out"
            )


def _without_length_factors(cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
    """Once every cell has one length, a level such as ``duration: 1h`` would be a false label."""
    relabelled = (
        replace(c, factors={k: v for k, v in c.factors.items() if k not in _LENGTHS}) for c in cells
    )
    return tuple({cell.id: cell for cell in relabelled}.values())
