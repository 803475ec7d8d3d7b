"""From the log of a program that ran in the probe's place to the measurements of its run."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from jitterlab import importers
from jitterlab.common.remarks import Flag, Reason
from jitterlab.control.logclock import with_clock_unit
from jitterlab.errors import InputError
from jitterlab.importers.columns import names
from jitterlab.store import cycles
from jitterlab.store.measurements import Chunk, MaskedInts, Measurements, Outcome, Samples
from jitterlab.store.record import RunRecord

_MOST_COLUMNS = 16
_BARE_TITLES = ("rtt", "wakeup", "response", "period", "latency", "delay", "jitter", "duration")
"""Latency columns that may leave their unit to ``probe.unit``."""
_WITH_INTERRUPTS = "Measured without hwlat, so the gaps include the kernel's own interrupts."
_Reader = Callable[[], importers.Imported]


def read_log(record: RunRecord, log: Path, scratch: Path) -> Measurements:
    """The log's measurements with its missing cycles. Reading them completes the record."""
    options = record.requested["probe"]
    if options["mode"] == "noise":
        return _read_gaps(record, log)
    read = partial(importers.read_file, unit=options.get("unit"), column=options.get("column"))
    log = with_clock_unit(log, read, options.get("period_ns", 0), scratch)
    imported = read(log)
    record.metric, record.counts = imported.metric, imported.counts
    record.origin |= {"log_format": imported.tool, "notes": imported.notes}
    schedule = cycles.schedule_of(record, imported.settings.get("period_ns"))
    account = cycles.reckon(imported.data, schedule, record)
    record.add_flags(*(Flag(mark).saying() for mark in imported.flags))
    record.reject(*map(Reason.FAULT.saying, imported.reasons))
    if not isinstance(imported.data, Samples):
        cycles.enter(account, schedule, record)
        return imported.data
    others = _other_columns(record, log, imported)

    def chunks() -> Iterator[Chunk]:
        yield from cycles.with_gaps(_side_by_side(_chunks(read(log)), others), account)
        cycles.enter(account, schedule, record)

    return Samples(chunks())


def _read_gaps(record: RunRecord, log: Path) -> Measurements:
    """A window is no cycle: one that starts late misses nothing."""
    imported = importers.read_file(log)
    notes = imported.notes if imported.tool == "hwlatdetect" else [_WITH_INTERRUPTS]
    record.metric, record.counts = imported.metric, imported.counts
    record.origin |= {"log_format": imported.tool, "notes": notes}
    record.reject(*map(Reason.FAULT.saying, imported.reasons))
    return imported.data


def _other_columns(record: RunRecord, log: Path, main: importers.Imported) -> dict[str, _Reader]:
    """A reader for each further latency column, by the name that it is stored under.

    ``origin.log_columns`` gets the names that ``--metric`` knows them by.
    """
    if main.tool != "columns":
        return {}
    titles, notes = importers.latency_columns(log), record.origin["notes"]
    if titles[_MOST_COLUMNS:]:
        notes.append(f"Latency columns past the first {_MOST_COLUMNS} are only in the log.")
    units: dict[str, str | None] = dict.fromkeys(titles[:_MOST_COLUMNS])
    if unit := record.requested["probe"].get("unit"):
        units |= {title: unit for title in _BARE_TITLES if title not in titles}
    readers: dict[str, _Reader] = {}
    by_place = {main.options.column: f"{record.metric}_ns"}
    by_name = {record.metric: f"{record.metric}_ns"}
    for title, unit in units.items():
        read = partial(importers.read_file, log, unit=unit, column=title)
        try:
            other = read()
            if other.options.column not in by_place:
                deque(_chunks(other), maxlen=0)  # A bad cell shows now, and costs only its column.
                column = by_place[other.options.column] = f"log{other.options.column}_ns"
                readers[column] = read
        except InputError as error:
            if title in titles:
                why = str(error).replace(str(log), log.name)
                notes.append(f"Column {title[:60]!r} is only in the log: {why}")
            continue
        kind = None if other.metric == "latency" else other.metric
        for name in filter(None, (title, names.without_unit(title).replace(" ", "_"), kind)):
            by_name.setdefault(name, by_place[other.options.column])
    record.origin["log_columns"] = by_name
    return readers


def _chunks(imported: importers.Imported) -> Iterable[Chunk]:
    assert isinstance(imported.data, Samples)
    return imported.data.chunks


def _side_by_side(chunks: Iterable[Chunk], others: Mapping[str, _Reader]) -> Iterator[Chunk]:
    """Give each chunk the same rows of the other columns."""
    streams = {name: map(_values, _chunks(read())) for name, read in others.items()}
    waiting: dict[str, MaskedInts] = {name: np.ma.zeros(0, np.int64) for name in others}
    for chunk in chunks:
        rows = len(np.asarray(chunk.value_ns))
        for name, stream in streams.items():
            while len(waiting[name]) < rows:
                more = next(stream, np.ma.array(np.zeros(rows, np.int64), mask=True))
                waiting[name] = np.ma.hstack([waiting[name], more])
            chunk.others[name], waiting[name] = waiting[name][:rows], waiting[name][rows:]
        yield chunk


def _values(chunk: Chunk) -> MaskedInts:
    absent = False if chunk.outcome is None else np.asarray(chunk.outcome) >= int(Outcome.LOST)
    return np.ma.array(np.asarray(chunk.value_ns).astype(np.int64), mask=absent)
