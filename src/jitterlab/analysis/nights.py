"""A folder of campaigns as a history: each campaign is one night, reduced to a few figures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jitterlab.analysis.cells import MeasuredCell, into_cells, load
from jitterlab.analysis.compare import unaccounted
from jitterlab.analysis.distribution import describe
from jitterlab.analysis.gaps import worst_gap_ns
from jitterlab.analysis.intervals import TAILS, Observation, observe
from jitterlab.analysis.misses import count_misses, pool
from jitterlab.analysis.platform_stalls import platform_stalls
from jitterlab.analysis.rates import Count, count_of
from jitterlab.analysis.repeats import tightest_deadline
from jitterlab.errors import InputError, unknown_name
from jitterlab.store.bundles import locate
from jitterlab.store.campaign import CAMPAIGN_NAME, read_campaign
from jitterlab.store.record import run_folders, visible_folders
from jitterlab.store.run import Run

_LEAST_BEYOND = 50
"""Slots above a tail. With fewer, one burst sets it, and quiet nights differ without bound."""


@dataclass(frozen=True)
class NightFigures:
    """One cell on one night, over all its repeats."""

    misses: Count | None
    tails: Mapping[float, Observation]
    gap_ns: int | None = None
    deadline_ns: int | None = None
    doubt: str | None = None
    """Why these figures can neither be judged nor judged against."""
    runs: Sequence[Run] = ()


@dataclass
class Night:
    name: str
    date: str
    cells: dict[str, NightFigures] = field(default_factory=dict)
    objections: list[str] = field(default_factory=list)


def read_nights(folder: Path, since: str | None, options: Mapping[str, Any]) -> list[Night]:
    """Oldest first. ``options`` has ``deadline_ns`` and ``accept_discarded``."""
    folder = locate(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    places = [
        place
        for place in [*visible_folders(folder), *visible_folders(folder / "raw")]
        if (place / CAMPAIGN_NAME).exists() or run_folders(place)
    ]
    if not places:
        raise InputError(f"{folder} holds no campaigns; name the folder that they are in")
    opened = sorted(map(_open, places), key=lambda each: (each[0].date, each[0].name))
    names = [night.name for night, _ in opened]
    if since and since not in names:
        raise unknown_name("campaign", since, names)
    opened = opened[names.index(since) :] if since else opened
    _refuse_other_experiments(opened)
    cells = [{cell.label: cell for cell in into_cells(runs) if cell.valid} for _, runs in opened]
    deadlines: dict[str, int | None] = {}
    for label in {label for own in cells for label in own}:
        runs = [run for own in cells if label in own for run in own[label].valid]
        tightest = tightest_deadline(runs, runs[-1].deadline_metric)
        deadlines[label] = options.get("deadline_ns") or tightest
    for (night, runs), own in zip(opened, cells, strict=True):
        night.objections += unaccounted(runs, options, None) if runs else []
        night.cells = {label: _figures(cell, deadlines[label]) for label, cell in own.items()}
    return [night for night, _ in opened]


def _open(place: Path) -> tuple[Night, list[Run]]:
    """A night that measured nothing keeps its place, so that an older one cannot stand in."""
    created = (read_campaign(place) or {}).get("created")
    try:
        runs, lacks = load([place]), []
    except InputError as error:
        runs, lacks = [], [str(error)]
    date = created or min(filter(None, (run.record.started for run in runs)), default=None)
    if not date:
        raise InputError(f"{place} records no date, so it has no place in a history")
    return Night(place.name, str(date), objections=lacks), runs


def _refuse_other_experiments(opened: Sequence[tuple[Night, Sequence[Run]]]) -> None:
    kinds = {(runs[0].plan or {}).get("experiment"): night.name for night, runs in opened if runs}
    named = {kind: name for kind, name in kinds.items() if kind and kind != name}
    if len(named) > 1:
        listed = ", ".join(f"{kind} (as in {name})" for kind, name in list(named.items())[:3])
        raise InputError(f"the campaigns are of several experiments: {listed}; keep them apart")


def _figures(cell: MeasuredCell, deadline_ns: int | None) -> NightFigures:
    runs, metric = cell.valid, cell.first.deadline_metric
    if not all(run.form and metric in run.metrics for run in runs):
        return NightFigures(None, {}, doubt=f"no {metric} was recorded", runs=runs)
    found = describe(runs, metric, list(TAILS), deadline_ns or 0)
    deep = [p for p in TAILS if p == TAILS[0] or found.slots * (100 - p) / 100 >= _LEAST_BEYOND]
    tails = {p: seen for p in deep if (seen := observe(found, p))}
    count, doubt = None, "no deadline is known; give --deadline"
    if deadline_ns:
        misses = pool([count_misses(run, metric, deadline_ns) for run in runs])
        exact = misses.slots and misses.least == misses.most
        count = count_of(misses, misses.least) if exact else None
        doubt = "" if exact else "the data does not say how many slots missed"
    stalls = platform_stalls(runs, deadline_ns, metric) if count and count.misses else None
    if stalls and stalls.accounts_for_tail:
        doubt = f"the platform made the tail: {stalls.sentence}"
    if cell.emulated:
        doubt = "emulated timing gets no verdict"
    return NightFigures(count, tails, worst_gap_ns(runs), deadline_ns, doubt or None, runs)
