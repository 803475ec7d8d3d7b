"""A label is a proof: each axis must reach its cells, and its levels must differ in effect."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from jitterlab.common.catalog.network import QDISCS_OF_PARAMETER
from jitterlab.common.catalog.probe import OPTIONS
from jitterlab.errors import InputError, brief
from jitterlab.plan.cells import CLIENTS_OWN, Cell, digest, stated_by
from jitterlab.plan.experiment import Conditions
from jitterlab.plan.loads import load_names
from jitterlab.plan.matrix import path_of
from jitterlab.plan.profiles import check_settings

_ABSENT = (None, "off")
"""Levels that claim nothing, so hold even where their option has no use."""


class Planned(NamedTuple):
    cell: Cell
    conditions: Conditions


class _Miss(NamedTuple):
    """Why an axis does not reach a cell."""

    reason: str
    overridden: bool = False


def check_labels(planned: Sequence[Planned], exempt: Sequence[str]) -> None:
    """Refuse a plan that would measure one thing under the name of another.

    An axis may idle in some cells, as ``size`` does in those of ``mode: cycle``, but not in all.
    """
    _refuse_twins([cell for cell, _ in planned])
    by_axis: dict[str, list[Planned]] = defaultdict(list)
    for one in planned:
        for axis in one.cell.factors:
            by_axis[axis].append(one)
    effects = {cell.id: _effect(cell) for cell, _ in planned} if by_axis else {}
    for axis, members in by_axis.items():
        if axis not in exempt:
            _check_reach(axis, members)
            _check_levels(axis, members, effects)
    _check_transport_options([cell for cell, _ in planned])


def _refuse_twins(cells: Sequence[Cell]) -> None:
    seen: set[str] = set()
    for cell in cells:
        factors = digest(cell.factors)
        if factors in seen:
            raise InputError(f"matrix: the cell {cell.factors} is there twice; use 'repeats'")
        seen.add(factors)


def _check_reach(axis: str, members: Sequence[Planned]) -> None:
    by_level: dict[Any, list[Planned]] = defaultdict(list)
    for one in members:
        by_level[one.cell.factors[axis]].append(one)
    idle, reached = None, False
    for level, having in by_level.items():
        if not all(_miss(axis, *one) for one in having):
            reached = True
            continue
        misses = [miss for one in having if (miss := _miss(axis, *one))]
        if overridden := next((miss for miss in misses if miss.overridden), None):
            raise InputError(f"matrix: axis '{axis}' is overridden by {overridden.reason}")
        if level not in _ABSENT:
            idle = misses[0]
    if idle and not reached:
        raise InputError(f"matrix: axis '{axis}' changes no cell: {idle.reason}")


def _miss(axis: str, cell: Cell, conditions: Conditions) -> _Miss | None:
    """None if the axis's level is in effect at either end of the cell."""
    path = path_of(axis)
    side = path[0] if path[0] in ("client", "server") else None
    kind, *rest = path[1:] if side else path
    if kind not in ("probe", "settings", "load", "profile"):
        return None
    if side and side not in cell.ends:
        return _Miss("the server has no part in it")
    name = ".".join(rest if kind == "settings" else [kind, *rest])
    if kind == "load" and not side:
        return _load_miss(cell, conditions)
    misses = []
    for role in [side] if side else cell.ends:
        own = getattr(conditions, role)
        if not side and (own.profile if kind == "profile" else name in stated_by(own)):
            misses.append(_Miss(f"the {role}'s own {name}", overridden=True))
        elif kind == "probe" and name in check_settings((own if side else conditions).settings):
            misses.append(_Miss(f"settings.{name}", overridden=True))
        elif reason := _why_unused(name, cell, role, shared=not side):
            misses.append(_Miss(reason))
        else:
            return None
    return max(misses, key=lambda miss: miss.overridden)


def _load_miss(cell: Cell, conditions: Conditions) -> _Miss | None:
    """The common load goes only to the ends that it names, and that have none of their own."""
    own = [role for role in cell.ends if getattr(conditions, role).load is not None]
    placed = {load.name for role, end in cell.ends.items() if role not in own for load in end.loads}
    wanted = set(load_names(conditions.load)) if conditions.load is not None else set()
    if own and (len(own) == len(cell.ends) or wanted - placed):
        return _Miss(" and ".join(f"{role}.load" for role in own), overridden=True)
    return None


def _why_unused(name: str, cell: Cell, role: str, shared: bool) -> str | None:
    end = cell.ends[role]
    if name in QDISCS_OF_PARAMETER and end.settings.get("qdisc") not in QDISCS_OF_PARAMETER[name]:
        return f"{name} needs qdisc: {' or '.join(QDISCS_OF_PARAMETER[name])}"
    if not name.startswith("probe."):
        return None
    option, probe = name.removeprefix("probe."), end.probe
    if role not in cell.probing_roles:
        return "the server runs no probe"
    if probe.mode in OPTIONS[option].idle_in:
        return f"mode '{probe.mode}' leaves {option} to the program"
    if not probe.takes(option, "client"):
        if probe.exchanges and probe.mode in OPTIONS[option].modes:
            return f"transport '{probe.transport}' has no use for {option}"
        return f"mode '{probe.mode}' has no use for {option}"
    if role == "server" and (not probe.takes(option, role) or (shared and name in CLIENTS_OWN)):
        return f"the server has no use for {option}"
    return None


def _effect(cell: Cell) -> str:
    """A digest of what the hosts do in a cell, whatever the profile that asks for it is called."""
    effect = dict(cell.requested, profile=None, server_profile=None, profile_settings=None)
    if "server" not in cell.probing_roles:
        effect["responder"] = None
    return digest(effect)


def _check_levels(axis: str, members: Sequence[Planned], effects: dict[str, str]) -> None:
    """Two levels must differ for at least one choice of the other axes."""
    if len({repr(cell.factors[axis]) for cell, _ in members}) == 1:
        return
    effect_at: dict[str, dict[str, str]] = defaultdict(dict)
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    examples = {}
    for cell, _ in members:
        level = repr(cell.factors[axis])
        others = repr(sorted(item for item in cell.factors.items() if item[0] != axis))
        effect_at[level][others] = effects[cell.id]
        alike[others, effects[cell.id]].append(level)
        examples[level] = cell
    pattern = {level: digest(found) for level, found in effect_at.items()}
    for first, second in dict.fromkeys(_neighbours(alike.values(), pattern)):
        one, other = effect_at[first], effect_at[second]
        if any(one[others] != other[others] for others in one.keys() & other.keys()):
            continue
        if path_of(axis)[-1] != "profile":
            advice = "; use 'repeats' to measure a cell again"
        elif _profile_settings(examples[first]) != _profile_settings(examples[second]):
            advice = ", as the experiment overrides or has no use for what sets them apart"
        else:
            continue  # One profile under two names is a control.
        raise InputError(
            f"matrix: axis '{axis}' changes no cell between {brief(first)} and {brief(second)}"
            + advice
        )


def _neighbours(groups: Iterable[list[str]], pattern: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Pairs worth comparing. Sorting brings together the levels that are alike everywhere."""
    for levels in groups:
        yield from pairwise(sorted(levels, key=pattern.__getitem__))


def _profile_settings(cell: Cell) -> list[dict[str, Any]]:
    return [end.profile.settings if end.profile else {} for end in cell.ends.values()]


def _check_transport_options(cells: Sequence[Cell]) -> None:
    """An option of one transport, such as ``xdp_mode``, means that the transport was forgotten."""
    probes = [(role, cell.ends[role].probe) for cell in cells for role in cell.probing_roles]
    for name, option in OPTIONS.items():
        if option.needed_in != "some cell":
            continue
        given = [(role, probe) for role, probe in probes if getattr(probe, name) is not None]
        expected = any(probe.mode in ("ping", *option.modes) for _, probe in given)
        if expected and not any(probe.takes(name, role) for role, probe in given):
            raise InputError(
                f"probe.{name} needs transport {' or '.join(option.transports)}, and no cell "
                "has that"
            )
