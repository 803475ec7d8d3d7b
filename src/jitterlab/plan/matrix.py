"""Expands a matrix into the conditions of each cell."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from jitterlab.errors import InputError, unknown_name
from jitterlab.plan.experiment import Conditions, Side
from jitterlab.plan.probe import ProbeOptions

MAX_CELLS = 100_000
_SIDES = ("client", "server")


def expand(base: Mapping[str, Any], matrix: Any) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield each cell's factors, and ``base`` with that cell's values set."""
    for axes in matrix if isinstance(matrix, list) and matrix else [matrix or {}]:
        if not isinstance(axes, dict):
            raise InputError("matrix: expected axes with their values, or a list of such matrices")
        paths = {str(axis): _path(str(axis)) for axis in axes}
        levels = [values if isinstance(values, list) else [values] for values in axes.values()]
        for axis, values in zip(paths, levels, strict=True):
            if not values:
                raise InputError(f"matrix: axis '{axis}' has no values")
        if math.prod(map(len, levels)) > MAX_CELLS:
            raise InputError(f"matrix: more than {MAX_CELLS} cells")
        for combination in itertools.product(*levels):
            chosen = dict(zip(paths, combination, strict=True))
            conditions = copy.deepcopy(dict(base))
            # Shorter paths first, so that `load.rate` refines `load`.
            for axis in sorted(chosen, key=lambda axis: len(paths[axis])):
                _assign(conditions, paths[axis], copy.deepcopy(chosen[axis]))
            yield {axis: _label(value) for axis, value in chosen.items()}, conditions


def _path(axis: str) -> list[str]:
    head, _, rest = axis.partition(".")
    side = [head] if head in _SIDES and rest else []
    if side:
        head, _, rest = rest.partition(".")
    if rest and (head in ("probe", "settings", "load") or (head == "trace" and not side)):
        return [*side, head, rest]
    plain = ["load", "profile"] + ([] if side else ["duration", "count", "settle", "link", "trace"])
    if not rest and head in plain:
        return [*side, head]
    if not rest and head in ProbeOptions.model_fields:
        return [*side, "probe", head]
    keys = [*ProbeOptions.model_fields, *Side.model_fields]
    valid = {*Conditions.model_fields, *keys, *(f"{end}.{key}" for end in _SIDES for key in keys)}
    valid -= {axis, *_SIDES}
    raise InputError(f"matrix: {unknown_name('axis', axis, valid)}")


def _assign(conditions: dict[str, Any], path: list[str], value: Any) -> None:
    *parents, last = path
    target = conditions
    for key in parents:
        if key == "load" and not isinstance(target.get(key), dict):
            target[key] = {"name": target.get(key) or "idle"}
        target[key] = target.get(key) or {}
        target = target[key]
    if not parents and last in ("duration", "count"):
        target["duration"] = target["count"] = None
    target[last] = value


def _label(value: Any) -> Any:
    """A factor's level as a scalar."""
    if isinstance(value, dict):
        rest = ",".join(f"{key}={_label(item)}" for key, item in value.items() if key != "name")
        return f"{value['name']}({rest})" if "name" in value and rest else value.get("name", rest)
    if isinstance(value, list):
        return " ".join(str(_label(item)) for item in value)
    return value if value is None or isinstance(value, bool | int | float) else str(value)
