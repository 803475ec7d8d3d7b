"""Figures by condition and repeat: what a claim is tested on, published or measured."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import geometric_mean
from typing import Any

import pandas as pd

from jitterlab.analysis import distribution
from jitterlab.analysis.cells import factor_label, group, unique

Conditions = Mapping[str, Any]
Key = frozenset[tuple[str, Any]]
Combine = Callable[[Sequence[float]], float]
MAXIMUM = "max"  # The figure that is judged on the worst repeat.


class UntestableError(Exception):
    """The data cannot speak to a test. The message says why."""


@dataclass(frozen=True)
class Entry:
    """One repeat of one cell, or one row of a published table."""

    conditions: Conditions
    figures: Mapping[str, float | None]
    repeat: int = 0
    samples: int | None = None
    emulated: bool = False
    platform: str | None = None  # The platform's own stalls, if they account for the cell's tail.
    doubt: str | None = None  # Why no claim that rests on this cell can hold.
    campaign: str | None = None


@dataclass
class Consulted:
    """What a sheet has been asked for since ``Sheet.reading`` was last replaced."""

    maxima: bool = False
    shortfalls: list[str] = field(default_factory=list)  # Why ``get`` gave no repeats.
    platform: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def key_of(conditions: Conditions) -> Key:
    return frozenset(conditions.items())


def matches(conditions: Conditions, wanted: Conditions) -> bool:
    return key_of(wanted) <= key_of(conditions)


def typical(values: Sequence[float]) -> float:
    """The geometric mean, so that no cell weighs more for being slower."""
    return geometric_mean(values) if min(values) > 0 else min(values)


class Sheet:
    """``doubts`` keep every claim from holding. ``untried`` cells are those the lab skipped."""

    def __init__(
        self,
        entries: Iterable[Entry],
        *,
        published: bool = False,
        doubts: Sequence[str] = (),
        untried: Sequence[Conditions] = (),
    ) -> None:
        self.published, self.doubts, self._untried = published, doubts, untried
        self.reading = Consulted()
        self.entries = list(entries)
        self._cells = group(self.entries, lambda entry: key_of(entry.conditions))

    def levels(self, name: str, **where: Any) -> list[Any]:
        """The values of a condition among the cells that match. There must be one."""
        found = [e.conditions for e in self.entries if matches(e.conditions, where)]
        if levels := unique(conditions[name] for conditions in found if name in conditions):
            return levels
        raise self._missing(where)

    def every(self, name: str, **where: Any) -> list[Any]:
        """``levels``, for a claim about all of them. A level that was only planned is a doubt."""
        levels = self.levels(name, **where)
        self.reading.doubts += [
            f"{factor_label(conditions)} was skipped"
            for conditions in self._untried
            if matches(conditions, where) and conditions.get(name, levels[0]) not in levels
        ]
        return levels

    @cached_property
    def worst(self) -> Sheet:
        """One repeat of each cell, with the highest maximum of them all; unknown if one is."""
        entries = []
        for own in self._cells.values():
            highest = distribution.combine(max, (entry.figures.get(MAXIMUM) for entry in own))
            entries.append(Entry(own[0].conditions, {MAXIMUM: highest}))
        return Sheet(entries)

    def get(
        self, figure: str, combine: Combine | None = None, least_samples: int = 0, **where: Any
    ) -> pd.Series[float]:
        """A figure by repeat. A list stands for several cells, combined within each repeat.

        By default maxima combine into the highest, and other figures into the typical one.
        """
        combine = combine or (max if figure == MAXIMUM else typical)
        self.reading.maxima |= figure == MAXIMUM
        choices = [value if isinstance(value, list) else [value] for value in where.values()]
        wanted = [dict(zip(where, choice, strict=True)) for choice in itertools.product(*choices)]
        cells = [self._cell(conditions) for conditions in wanted]
        columns = [self._column(entries, figure, least_samples) for entries in cells]
        repeats = sorted(set.intersection(*map(set, columns)))
        values = [combine([column[repeat] for column in columns]) for repeat in repeats]
        return pd.Series(values, index=repeats, dtype=float)

    def _cell(self, conditions: Conditions) -> list[Entry]:
        entries = self._cells.get(key_of(conditions))
        if not entries:
            raise self._missing(conditions)
        if any(entry.emulated for entry in entries):
            raise UntestableError("the timing is emulated")
        label = factor_label(conditions)
        self.reading.platform += [f"{label} {e.platform}" for e in entries if e.platform]
        self.reading.doubts += [entry.doubt for entry in entries if entry.doubt]
        return entries

    def _column(self, entries: list[Entry], figure: str, least_samples: int) -> dict[int, float]:
        label = factor_label(entries[0].conditions)
        if all(figure not in entry.figures for entry in entries):
            raise UntestableError(f"{label} has no figure for {figure}")
        long = [e for e in entries if e.samples is None or e.samples >= least_samples]
        column = {e.repeat: value for e in long if (value := e.figures.get(figure)) is not None}
        if not column:
            needed = f"; this needs {least_samples:,}" if least_samples else ""
            self.reading.shortfalls.append(f"the runs of {label} have too few samples{needed}")
        return column

    def _missing(self, conditions: Conditions) -> UntestableError:
        lacking = "no published figure" if self.published else "no valid run"
        return UntestableError(f"{lacking} of {factor_label(conditions) or 'this study'}")
