"""Expands a matrix into the conditions of each cell."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from jitterlab.common.catalog.settings import find, spelt
from jitterlab.errors import InputError, brief, unknown_name
from jitterlab.plan.experiment import Conditions, Side
from jitterlab.plan.probe import ProbeOptions
from jitterlab.yamlfile import Bare, meant, space_hint

MAX_AXES = 32
_SIDES = ("client", "server")

Matrix = dict[str, list[Any]]
"""Each axis with its levels."""


def read_matrices(raw: Any) -> list[Matrix]:
    matrices = []
    for axes in raw if isinstance(raw, list) and raw else [raw or {}]:
        if not isinstance(axes, dict):
            raise InputError(
                "matrix: expected axes with their values, or a list of such matrices"
                + space_hint(axes)
            )
        if len(axes) > MAX_AXES:
            raise InputError(f"matrix: more than the limit of {MAX_AXES} axes")
        matrix = {axis: _levels(axis, values) for axis, values in axes.items()}
        for axis, other in itertools.permutations(matrix, 2):
            if _overrides(other, axis, matrix):
                raise InputError(f"matrix: axis '{axis}' is overridden by axis '{other}'")
        matrices.append(matrix)
    return matrices


def _levels(axis: str, values: Any) -> list[Any]:
    path_of(axis)
    if values == []:
        raise InputError(f"matrix: axis '{axis}' has no values")
    levels = values if isinstance(values, list) else [values]
    return [None if meant(level) is None else level for level in levels]


def _overrides(other: str, axis: str, matrix: Matrix) -> bool:
    """Whether ``other`` sets the key that ``axis`` does, or a key inside one of its levels."""
    path, others = path_of(axis), path_of(other)
    if others[:-1] == path:
        return any(isinstance(level, dict) and others[-1] in level for level in matrix[axis])
    if {axis, other} == {"duration", "count"}:
        return any(matrix[axis]) and any(matrix[other])
    return others in (path, (*path[:-2], "settings", ".".join(path[-2:])))


def cell_count(matrices: list[Matrix]) -> int:
    return sum(math.prod(map(len, matrix.values())) for matrix in matrices)


def expand(
    base: Mapping[str, Any], matrices: list[Matrix]
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield each cell's levels, and ``base`` with them set."""
    for matrix in matrices:
        for combination in itertools.product(*matrix.values()):
            chosen = dict(zip(matrix, combination, strict=True))
            conditions = dict(base)
            # Shorter paths first, so that `load.rate` refines `load`.
            for axis in sorted(chosen, key=lambda axis: len(path_of(axis))):
                _assign(conditions, path_of(axis), chosen[axis])
            yield chosen, conditions


@cache
def path_of(axis: str) -> tuple[str, ...]:
    """The keys of an experiment that lead to what an axis sets."""
    head, _, rest = axis.partition(".")
    side = [head] if head in _SIDES and rest else []
    if side:
        head, _, rest = rest.partition(".")
    if head == "settings":
        rest = _spelt(rest)
    if rest and (head in ("probe", "settings", "load") or (head == "trace" and not side)):
        return (*side, head, rest)
    plain = ["load", "profile"] + ([] if side else ["duration", "count", "settle", "link", "trace"])
    if not rest and head in plain:
        return (*side, head)
    if not rest and head in ProbeOptions.model_fields:
        return (*side, "probe", head)
    keys = [*ProbeOptions.model_fields, *Side.model_fields]
    valid = {*Conditions.model_fields, *keys, *(f"{end}.{key}" for end in _SIDES for key in keys)}
    valid -= {axis, *_SIDES}
    raise InputError(f"matrix: {unknown_name('axis', axis, valid)}")


def _spelt(key: Any) -> Any:
    """A setting's one spelling. What is no setting is refused later, with the cell's others."""
    return spelt(key) if find(str(key)) else key


def _assign(conditions: dict[str, Any], path: tuple[str, ...], value: Any) -> None:
    """Cells share what they do not change, so each mapping on the way is copied."""
    *parents, last = path
    target = conditions
    for key in parents:
        inner = target.get(key) or {}
        if key == "load" and not isinstance(target.get(key), dict):
            inner = {"name": inner or "idle"}
        if not isinstance(inner, dict):
            raise InputError(f"matrix: {key}: expected keys and values, not '{brief(inner)}'")
        if key == "settings":  # The axis replaces its setting, however that is spelt.
            inner = {name: given for name, given in inner.items() if _spelt(name) != last}
        target[key] = dict(inner)
        target = target[key]
    if not parents and last in ("duration", "count"):
        target["duration"] = target["count"] = None
    target[last] = value


def label(level: Any, passed_on: Callable[[str], bool]) -> Any:
    """A level as a scalar. ``passed_on`` tells if the cell uses a word, such as 1.10, as typed."""
    if isinstance(level, dict):
        labels = {key: label(item, passed_on) for key, item in level.items()}
        rest = ",".join(f"{key}={item}" for key, item in labels.items() if key != "name")
        return (
            f"{labels['name']}({rest})" if "name" in labels and rest else labels.get("name", rest)
        )
    if isinstance(level, list):
        return " ".join(str(label(item, passed_on)) for item in level)
    if isinstance(level, Bare):
        return str(level) if passed_on(level) else level.value
    return level
