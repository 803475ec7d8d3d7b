"""What became of each planned bench, cell and repeat of a campaign.

``read_ledger(folder)`` is the one place where that is worked out. ``status``, resuming and the
closing summary read its ``slots``. Analysis gets it with each run, as ``run.ledger``, and asks
through ``jitterlab.analysis.cells``, whose docstring says how.

An ``Objection`` is a reason to withhold a pass, "no regression" or "holds". Its codes:

``missing``      planned runs were never stored
``unanswered``   a run is invalid or skipped, and no valid retry has replaced it
``unread``       a folder has lost its record, or a tool's file or a watch may hide misses
``no-plan``      a measured campaign has lost its plan
``uncollected``  runs wait in ``incoming`` or on a bench
``inconsistent`` a record disagrees with the plan, with its own data or with a copy of it
``mixed``        a cell's repeats differ in kernel, command line, machine or program
``discarded``    an attempt was thrown away for a fault that may be the system's own

Only ``discarded`` can be accepted. A copy is no objection: it counts once.
"""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from jitterlab.ablation import level_label
from jitterlab.common.remarks import Flag
from jitterlab.errors import InputError
from jitterlab.store import consistency
from jitterlab.store.campaign import CAMPAIGN_NAME, read_campaign
from jitterlab.store.copies import fingerprints, originals_of
from jitterlab.store.incoming import Incoming
from jitterlab.store.proofs import system_differences
from jitterlab.store.record import RECORD_NAME, RunRecord, is_fault, read_record, visible_folders

_RUN_NAME = re.compile(r".*-r\d+-[0-9a-f]{8}")
_NAMED = 3


class Objection(NamedTuple):
    code: str
    text: str


class Discarded(NamedTuple):
    """An attempt that a valid retry has replaced."""

    run: str
    reason: str
    is_fault: bool
    """Whether the cause may be the system's own. The user's own stop is not."""
    entry: LedgerEntry | None = None
    """None if its folder is gone."""

    @property
    def text(self) -> str:
        missed = self.entry and self.entry.record.counts.get("missed_deadlines")
        also = f"; it had missed {missed} of its deadlines" if missed else ""
        return f"{self.run} ({self.reason}{also})"


@dataclass(eq=False)
class LedgerEntry:
    """One stored run."""

    folder: Path
    record: RunRecord
    plan: Mapping[str, Any] | None = None
    copies: list[LedgerEntry] = field(default_factory=list)

    @cached_property
    def problems(self) -> list[str]:
        """Why the record cannot be taken at its word."""
        record = self.record
        altered = [c.folder.name for c in self.copies if _claims(c.record) != _claims(record)]
        try:
            return [
                *consistency.against_plan(record, self.plan or {}),
                *consistency.against_itself(self.folder, record),
                *(f"{name} holds the same measurement under another record" for name in altered),
            ]
        except (AttributeError, KeyError, TypeError):
            return ["a part of its record has the wrong form"]

    @property
    def status(self) -> str:
        is_valid = self.record.status == "valid"
        return "inconsistent" if is_valid and self.problems else self.record.status

    @property
    def reason(self) -> str:
        reasons = self.problems if self.status == "inconsistent" else self.record.reasons
        return "; ".join(map(str, reasons)) or "no reason given"


@dataclass
class SlotState:
    """A planned bench, cell and repeat, and the attempts at it."""

    bench: str | None
    """None where the benches share the cells."""
    cell: str
    factors: Mapping[str, Any]
    repeat: int
    entries: list[LedgerEntry]

    @property
    def latest(self) -> LedgerEntry | None:
        """The valid run, or else the latest attempt."""
        return max(
            self.entries, key=lambda e: (e.status == "valid", e.record.started or ""), default=None
        )

    @property
    def status(self) -> str:
        """``valid``, ``invalid``, ``skipped``, ``inconsistent`` or ``missing``."""
        return self.latest.status if self.latest else "missing"

    @property
    def label(self) -> str:
        levels = [level_label(axis, str(level)) for axis, level in self.factors.items()]
        return " ".join([*filter(None, [self.bench]), *levels, f"repeat {self.repeat}"])


@dataclass(eq=False)
class Ledger:
    folder: Path
    plan: Mapping[str, Any] | None
    entries: list[LedgerEntry]
    """Each measurement once."""
    unread: dict[Path, InputError | None] = field(default_factory=dict)
    """The folders of runs whose record is damaged, with the error, or lost."""
    waiting: list[str] = field(default_factory=list)
    """The benches with runs that are not yet stored."""

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def shared(self) -> bool:
        """Benches that share out a campaign's cells stand for one another, and count as one."""
        return (self.plan or {}).get("benches") == "shared"

    @cached_property
    def slots(self) -> list[SlotState]:
        plan, attempts = self.plan or {}, defaultdict(list)
        for entry in self.entries:
            attempts[(*self.cell_of(entry.record), entry.record.repeat)].append(entry)
        named = {*plan.get("bench_names", []), *self.waiting}
        seen = {entry.record.bench for entry in self.entries if entry.record.cell}
        benches = [None] if self.shared else sorted(named | seen, key=str) or [None]
        return [
            SlotState(bench, c["cell"], c.get("factors", {}), n, attempts[bench, c["cell"], n])
            for bench in benches
            for c in plan.get("cells", [])
            for n in range(1, plan.get("repeats", 1) + 1)
        ]

    def cell_of(self, record: RunRecord) -> tuple[str | None, str | None]:
        """The bench and the cell that a run is a repeat of."""
        return None if self.shared else record.bench, record.cell

    @cached_property
    def cells(self) -> dict[tuple[str | None, str | None], list[LedgerEntry]]:
        cells = defaultdict(list)
        for entry in self.entries:
            if entry.record.cell is not None:
                cells[self.cell_of(entry.record)].append(entry)
        return dict(cells)

    @cached_property
    def missing(self) -> list[SlotState]:
        return [slot for slot in self.slots if not slot.entries]

    def spoilt_attempts(self, bench: str, cell: str, repeat: int) -> list[str]:
        """What a retry must name, so that deleting their folders does not clear the record."""
        return [
            entry.record.run
            for entry in self.cells.get((None if self.shared else bench, cell), [])
            if entry.record.repeat == repeat
            if is_fault(entry.record) or entry.record.counts.get("missed_deadlines")
        ]

    def refuse_damaged(self) -> None:
        if errors := [error for error in self.unread.values() if error]:
            raise errors[0]

    def tally(self) -> str:
        counts = Counter(slot.status for slot in self.slots)
        kinds = ("skipped", "invalid", "inconsistent", "missing")
        others = [f"{counts[kind]} {kind}" for kind in kinds if counts[kind]]
        return ", ".join([f"{counts['valid']} of {len(self.slots)} runs valid", *others])

    def objections(self) -> list[Objection]:
        """Those to the campaign as a whole. ``cell_objections`` gives each cell's."""
        found = []
        if self.missing:
            text = f"{len(self.missing):,} of {len(self.slots):,} planned runs are missing"
            ran = {slot.bench for slot in self.slots if slot.entries}
            if idle := sorted({s.bench for s in self.missing if s.bench and s.bench not in ran}):
                text += f" (nothing ran on bench {some(idle)})"
            found.append(Objection("missing", f"{text}; run it again"))
        if self.unread:
            names = some([folder.name for folder in self.unread])
            found.append(Objection("unread", f"{names}: the {RECORD_NAME} is lost or damaged"))
        if self.plan is None and any("jitterlab" in e.record.origin for e in self.entries):
            text = f"its {CAMPAIGN_NAME} is lost, so nothing says which runs were planned"
            found.append(Objection("no-plan", text))
        if self.waiting:
            text = f"runs of bench {some(self.waiting)} are not yet collected; run it again"
            found.append(Objection("uncollected", text))
        return found

    def remarks(self) -> list[str]:
        """What ``status`` and the playbook say beyond the state of each slot."""
        cells = self.cells.values()
        found = [*self.objections(), *inconsistencies(self.entries)]
        found += [objection for entries in cells for objection in cell_objections(entries)]
        of_slots = ("missing", "unanswered", "discarded", "uncollected")
        lines = [f"{code}: {text}" for code, text in found if code not in of_slots]
        attempts = [attempt for entries in cells for attempt in discarded_among(entries)]
        lines += [f"discarded: {attempt.text}" for attempt in attempts]
        lines += [f"counted once: {c.folder.name}" for e in self.entries for c in e.copies]
        return list(dict.fromkeys(lines))


def read_ledger(folder: Path, plan: Mapping[str, Any] | None = None) -> Ledger:
    """Account for a campaign's folder. ``plan`` stands in for one that is not yet stored."""
    plan = read_campaign(folder) or plan
    entries, others = [], []
    unread: dict[Path, InputError | None] = {}
    for path in visible_folders(folder):
        if not os.path.lexists(path / RECORD_NAME):
            others.append(path)
            continue
        try:
            entries.append(LedgerEntry(path, read_record(path), plan))
        except InputError as error:
            unread[path] = error
    unread |= {path: None for path in others if _was_a_run(path, bool(plan or entries))}
    return Ledger(folder, plan, _without_copies(entries), unread, _waiting(folder))


def cell_objections(
    entries: Sequence[LedgerEntry], accept_discarded: bool = False
) -> list[Objection]:
    """The objections that one cell's stored runs raise, apart from those of each record."""
    valid = [entry.record for entry in entries if entry.record.status == "valid"]
    done = {record.repeat for record in valid}
    found = [
        Objection("unanswered", f"{entry.status} run: {entry.reason}")
        for entry in entries
        if entry.record.repeat not in done
    ][-1:]
    if any(record.has_flag(Flag.NO_FOOTER) for record in valid):
        text = "the tool's file lacks its closing figures or other parts, so it may hide misses"
        found.append(Objection("unread", text))
    if any(record.has_flag(Flag.UNCOUNTED) for record in valid):
        text = "the program's log cannot show a freeze; set probe.period, or log timestamps"
        found.append(Objection("unread", text))
    flags = (flag for record in valid for flag in record.coded_flags)
    if blind := next((f for f in flags if f.code in (Flag.EVENTS_LOST, Flag.UNWATCHED)), None):
        found.append(Objection("unread", blind.text))
    if differences := system_differences(valid):
        found.append(Objection("mixed", f"its repeats differ in {'; '.join(differences)}"))
    faults = [attempt for attempt in discarded_among(entries) if attempt.is_fault]
    if faults and not accept_discarded:
        found.append(discarded_objection(faults))
    return found


def inconsistencies(entries: Iterable[LedgerEntry]) -> list[Objection]:
    return [
        Objection("inconsistent", f"{entry.folder.name}: {'; '.join(entry.problems)}")
        for entry in entries
        if entry.problems
    ]


def discarded_objection(attempts: Sequence[Discarded]) -> Objection:
    named = some([attempt.text for attempt in attempts])
    text = f"discarded for a fault that may be the system's own: {named}"
    return Objection("discarded", f"{text}; if it is not, give --accept-discarded")


def discarded_among(entries: Sequence[LedgerEntry]) -> list[Discarded]:
    """The attempts of one cell that began, and that a retry has replaced."""
    done = {entry.record.repeat for entry in entries if entry.record.status == "valid"}
    found = [
        Discarded(entry.record.run, entry.reason, is_fault(entry.record), entry)
        for entry in entries
        if entry.record.status != "valid" and entry.record.repeat in done
        if entry.record.data or entry.record.status == "invalid" or is_fault(entry.record)
    ]
    stored = {entry.record.run for entry in entries}
    gone = {str(name) for entry in entries for name in entry.record.retry_of} - stored
    return found + [Discarded(name, "its folder is gone", True) for name in sorted(gone)]


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _without_copies(entries: list[LedgerEntry]) -> list[LedgerEntry]:
    unrenamed_first = sorted(entries, key=lambda entry: entry.folder.name != entry.record.run)
    originals = originals_of(unrenamed_first, lambda e: [repr(e.record), *fingerprints(e.record)])
    for copy, original in originals.items():
        original.copies.append(copy)
    return [entry for entry in entries if entry not in originals]


def _claims(record: RunRecord) -> tuple[object, ...]:
    """What copies must agree on, since any of them may be the one that counts."""
    slot = record.cell, record.repeat, record.bench
    return record.status, slot, record.factors, record.requested, record.has_flag(Flag.NO_FOOTER)


def _was_a_run(folder: Path, in_campaign: bool) -> bool:
    """Users keep notes and plots beside their runs, so not every folder was one."""
    if not os.access(folder, os.R_OK | os.X_OK):
        return in_campaign
    if consistency.data_files(folder):
        return True
    return in_campaign and bool(_RUN_NAME.fullmatch(folder.name) or not any(folder.iterdir()))


def _waiting(folder: Path) -> list[str]:
    place = Path(os.path.abspath(folder))
    places = [path for path in (place, place.resolve()) if path.parent.name == "raw"]
    return Incoming(places[0].parent.parent, places[0].name).waiting(folder) if places else []
