"""From the log of a program that ran in the probe's place to the measurements of its run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from jitterlab import importers
from jitterlab.errors import InputError
from jitterlab.importers.columns import names
from jitterlab.importers.columns.layout import find_table
from jitterlab.importers.source import Source
from jitterlab.store import cycles
from jitterlab.store.measurements import Chunk, MaskedInts, Measurements, Outcome, Samples
from jitterlab.store.record import RunRecord

_MOST_COLUMNS = 16
_Reader = Callable[[], importers.Imported]


def read_log(record: RunRecord, log: Path) -> Measurements:
    """The log's measurements with its missing cycles. Reading them completes the record."""
    options = record.requested["probe"]
    read = partial(importers.read_file, log, unit=options.get("unit"), column=options.get("column"))
    imported = read()
    record.metric, record.counts = imported.metric, imported.counts
    record.origin |= {"log_format": imported.tool, "notes": imported.notes}
    schedule = cycles.schedule_of(record, imported.settings.get("period_ns"))
    account = cycles.reckon(imported.data, schedule, record)
    record.flags += imported.flags
    if imported.reasons:
        record.status, record.reasons = "invalid", record.reasons + imported.reasons
    if not isinstance(imported.data, Samples):
        cycles.enter(account, schedule, record)
        return imported.data
    others = _other_columns(record, log, imported)

    def chunks() -> Iterator[Chunk]:
        yield from cycles.with_gaps(_side_by_side(_chunks(read()), others), account)
        cycles.enter(account, schedule, record)

    return Samples(chunks())


def _other_columns(record: RunRecord, log: Path, main: importers.Imported) -> dict[str, _Reader]:
    """A reader for each further latency column, by the name that it is stored under.

    ``origin.log_columns`` gets the names that ``--metric`` knows them by.
    """
    units = _units_by_title(log, record.requested["probe"].get("unit"), main)
    titles = list(units)
    readers: dict[str, _Reader] = {}
    stored = {record.metric: f"{record.metric}_ns"}
    for number, title in enumerate(titles[:_MOST_COLUMNS], 1):
        read = partial(importers.read_file, log, unit=units[title], column=title)
        try:
            other = read()
            is_main = other.options.column == main.options.column
            for _ in () if is_main else _chunks(other):
                pass  # A bad cell must show now, and cost only this column.
        except InputError as error:
            why = str(error).replace(str(log), log.name)
            record.origin["notes"].append(f"Column {title[:60]!r} is only in the log: {why}")
            continue
        column = stored[record.metric] if is_main else f"log{number}_ns"
        if not is_main:
            readers[column] = read
        plain = re.sub(r"\W+", "_", names.without_unit(title))
        for name in filter(None, (title, plain)):
            stored.setdefault(name, column)
        if other.metric != "latency":
            stored.setdefault(other.metric, column)
    if len(titles) > _MOST_COLUMNS:
        record.origin["notes"].append(
            f"Columns past the first {_MOST_COLUMNS} are only in the log."
        )
    if titles:
        record.origin["log_columns"] = stored
    return readers


def _units_by_title(log: Path, unit: str | None, main: importers.Imported) -> dict[str, str | None]:
    """A table's latency columns. Those that state no unit of their own have ``probe.unit``."""
    if main.tool != "columns":
        return {}
    table = find_table(Source(log), None, []) if unit else None
    bare = [title for title in table.header if names.metric_of(title)] if table else []
    return dict.fromkeys(bare, unit) | dict.fromkeys(importers.latency_columns(log))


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
                more = next(stream, np.ma.masked_all(rows, np.int64))
                waiting[name] = np.ma.concatenate([waiting[name], more])
            chunk.others[name], waiting[name] = waiting[name][:rows], waiting[name][rows:]
        yield chunk


def _values(chunk: Chunk) -> MaskedInts:
    absent = False if chunk.outcome is None else np.asarray(chunk.outcome) >= int(Outcome.LOST)
    return np.ma.array(np.asarray(chunk.value_ns).astype(np.int64), mask=absent)
