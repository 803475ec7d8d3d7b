"""Runs grouped into cells, the repeats of one condition on one bench, and the ledger's word.

Green needs an empty list of ``objections``, and every output shows the ``ledger_notes``.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from jitterlab.ablation import level_label
from jitterlab.common.remarks import Remark
from jitterlab.errors import InputError, unknown_name
from jitterlab.store.find import PathLike, find_runs
from jitterlab.store.ledger import (
    Discarded,
    Ledger,
    LedgerEntry,
    cell_objections,
    discarded_among,
    inconsistencies,
    some,
)
from jitterlab.store.ledger import Objection as Objection
from jitterlab.store.record import METRICS
from jitterlab.store.run import Run

Paths = PathLike | Iterable[PathLike]
_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


@dataclass(eq=False)
class MeasuredCell:
    label: str  # Tells it from the other cells at hand.
    runs: list[Run]

    @property
    def valid(self) -> list[Run]:
        return [run for run in self.runs if run.record.status == "valid"]

    @property
    def first(self) -> Run:
        """The run that speaks for the cell's settings."""
        return (self.valid or self.runs)[0]

    @property
    def emulated(self) -> bool:
        return any_emulated(self.runs)

    @property
    def marks(self) -> list[str]:
        """What must stand beside the cell's figures."""
        return unique(mark for run in self.valid or self.runs for mark in marks_of(run))

    @property
    def discarded(self) -> list[Discarded]:
        return [attempt for entries in self._attempts() for attempt in discarded_among(entries)]

    def objections(self, accept_discarded: bool = False) -> list[Objection]:
        """Why the cell's runs cannot support green, whatever their figures."""
        found = []
        unstored = {run.path for run in self.runs if not run.entry}
        for entries in self._attempts():
            found += inconsistencies(entry for entry in entries if entry.folder not in unstored)
            found += cell_objections(entries, accept_discarded)
        return unique([*found, *self._missing()])

    def _attempts(self) -> list[list[LedgerEntry]]:
        """Its runs by campaign and bench. Naming a retry does not hide what it replaced."""
        found = []
        for own in group(self.runs, _cell_key).values():
            entries = [run.entry or LedgerEntry(run.path, run.record) for run in own]
            ledger, record = own[0].ledger, own[0].record
            stored = ledger.cells.get(ledger.cell_of(record), []) if ledger else []
            repeats = {entry.record.repeat for entry in entries}
            others = [e for e in stored if e not in entries]
            spoilt = [e for e in others if e.status != "valid"]
            whole = ledger in own[0].opened
            found.append(entries + [e for e in spoilt if whole or e.record.repeat in repeats])
        return found

    def _missing(self) -> Iterator[Objection]:
        for run, *_ in group(self.runs, _cell_key).values():
            if run.ledger and run.ledger in run.opened:
                own = run.ledger.cell_of(run.record)
                if repeats := [
                    str(s.repeat) for s in run.ledger.missing if (s.bench, s.cell) == own
                ]:
                    yield Objection("missing", f"no run is stored for repeat {some(repeats)}")


def load(paths: Paths, metric: str | None = None) -> list[Run]:
    """Open the runs in the order of their factors, and see that some have the metric."""
    runs = find_runs([paths] if isinstance(paths, str | os.PathLike) else paths)
    if not runs:
        raise InputError("no path was given")
    held = unique(name for run in runs if run.form for name in run.metrics)
    if metric is not None and metric not in held:
        if metric not in METRICS:
            raise unknown_name("metric", metric, {*METRICS, *held})
        raise InputError(f"no run has the metric {metric}; they have: {', '.join(held) or 'none'}")
    sources = {source: place for place, source in enumerate(unique(map(_source, runs)))}
    return sorted(runs, key=lambda run: (sources[_source(run)], _natural_order(run)))


def into_cells(runs: Sequence[Run]) -> list[MeasuredCell]:
    groups = list(group(runs, _cell_key).values())
    campaigns = len({run.campaign for run in runs}) > 1
    benches = len({bench_of(run) for run in runs} - {None}) > 1
    labels = [_label(members[0], campaigns, benches) for members in groups]
    same = group(labels, str)
    return [
        MeasuredCell(label if len(same[label]) == 1 else f"{label} ({members[0].path})", members)
        for label, members in zip(labels, groups, strict=True)
    ]


def conditions_of(runs: Sequence[Run]) -> dict[Run, dict[str, Any]]:
    """Each run's factors, and its bench if there are several."""
    apart = len({bench_of(run) for run in runs}) > 1
    return {r: {**r.record.factors, **({"bench": bench_of(r)} if apart else {})} for r in runs}


def bench_of(run: Run) -> str | None:
    """Benches that share out a campaign's cells stand for one another, and count as one."""
    return None if run.ledger and run.ledger.shared else run.record.bench


def objections(runs: Sequence[Run], accept_discarded: bool = False) -> list[Objection]:
    """Everything that withholds green from these runs as a whole."""
    named = [(cell.label, cell.objections(accept_discarded)) for cell in into_cells(runs)]
    named += [(x.name, found) for x, found in campaign_objections(runs, accept_discarded).items()]
    return [Objection(code, f"{name}: {text}") for name, found in named for code, text in found]


def campaign_objections(
    runs: Sequence[Run], accept_discarded: bool = False
) -> dict[Ledger, list[Objection]]:
    """The objections that none of the cells of ``runs`` raises, by campaign."""
    at_hand = {run.entry for run in runs}
    found = {}
    for ledger in unique(ledger for run in runs for ledger in run.opened):
        found[ledger] = ledger.objections()
        found[ledger] += inconsistencies(e for e in ledger.entries if e not in at_hand)
        for entries in ledger.cells.values():
            if at_hand.isdisjoint(entries):
                found[ledger] += cell_objections(entries, accept_discarded)
    return {ledger: unique(own) for ledger, own in found.items() if own}


def discarded(runs: Sequence[Run]) -> list[Discarded]:
    found = [attempt for cell in into_cells(runs) for attempt in cell.discarded]
    for ledger in unique(ledger for run in runs for ledger in run.opened):
        found += [a for entries in ledger.cells.values() for a in discarded_among(entries)]
    return list({attempt.text: attempt for attempt in found}.values())


def ledger_notes(runs: Sequence[Run], accept_discarded: bool = False) -> list[str]:
    """What must be said of these runs, whatever the verdict."""
    attempts = discarded(runs)
    notes = [f"Discarded attempt: {attempt.text}" for attempt in attempts]
    if accept_discarded:
        accepted = f"{len(attempts)} discarded attempt{'' if len(attempts) == 1 else 's'}"
        notes.append(f"--accept-discarded was given, and accepts {accepted}")
    copies = unique(str(c.folder) for run in runs if run.entry for c in run.entry.copies)
    if copies:
        notes.append(f"Copies of other runs, which count once: {some(copies)}")
    for ledger, own in group(runs, lambda run: run.ledger).items():
        if ledger and is_selection(own):
            notes.append(
                f"This is about only {len(own):,} of the {len(ledger.slots):,} runs planned for "
                f"{ledger.name}; name the campaign's folder to judge it all"
            )
    return notes


def is_selection(runs: Sequence[Run]) -> bool:
    """Whether these runs of one campaign were named without the rest of it."""
    ledger = runs[0].ledger
    return bool(ledger and ledger not in runs[0].opened and len(ledger.slots) > len(runs))


def any_emulated(runs: Iterable[Run]) -> bool:
    return any(run.record.origin.get("kind") == "emulated" for run in runs)


def marks_of(run: Run) -> list[str]:
    return short_marks(run.record.origin.get("kind"), run.record.coded_flags)


def short_marks(origin: str | None, flags: Sequence[Remark]) -> list[str]:
    """An origin other than measured, and the flags. One that is no mark shows as ``flagged``."""
    words = [flag.text if flag.is_mark else "flagged" for flag in flags]
    return unique([origin, *words] if origin and origin != "measured" else words)


def factor_label(factors: Mapping[str, Any]) -> str:
    return " ".join(level_label(name, plain(value)) for name, value in factors.items())


def factor_key(factors: Mapping[str, Any]) -> str:
    return json.dumps(factors, sort_keys=True)


def plain(value: object) -> str:
    """A recorded value as it would stand in YAML."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def group(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def unique(items: Iterable[_Key]) -> list[_Key]:
    return list(dict.fromkeys(items))


def _cell_key(run: Run) -> Hashable:
    record = run.record
    if record.cell is None and record.repeat is None:
        return run.path
    return _source(run), record.cell or factor_key(record.factors), bench_of(run)


def _source(run: Run) -> str:
    if run.ledger:
        return os.path.abspath(run.ledger.folder)
    return os.path.abspath(run.path.parent if run.campaign else run.path)


def _natural_order(run: Run) -> list[list[str | int]]:
    """Sorts size=64 before size=500."""
    record = run.record
    texts = [factor_label(record.factors), record.bench or "", str(record.repeat), record.run]
    return [
        [int(word) if place % 2 else word for place, word in enumerate(re.split(r"(\d{1,18})", t))]
        for t in texts
    ]


def _label(run: Run, with_campaign: bool, with_bench: bool) -> str:
    record = run.record
    is_lone = record.cell is None and record.repeat is None
    name = factor_label(record.factors) or (record.run if is_lone else run.campaign or record.run)
    if with_campaign and run.campaign and run.campaign != name:
        name = f"{run.campaign}: {name}"
    return f"{name} bench={record.bench}" if with_bench and bench_of(run) else name
