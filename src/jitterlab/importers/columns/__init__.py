"""Plain tables, as programs log them and spreadsheets save them: samples, or a histogram."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from jitterlab.importers.base import Imported, Options
from jitterlab.importers.columns import aggregates, clock, histogram, names, sequence
from jitterlab.importers.columns.choice import choose_column, choose_unit
from jitterlab.importers.columns.layout import find_table
from jitterlab.importers.columns.numbers import UNIT, NumberReader
from jitterlab.importers.columns.rows import RawTable, RowBlock
from jitterlab.importers.source import Source
from jitterlab.store.measurements import Chunk, Outcome, Samples


def read(source: Source, options: Options) -> Imported:
    table = find_table(source, options.column)
    aggregates.refuse(table)
    if bins := histogram.find_bins(table):
        return histogram.read(table, bins, options)
    index = choose_column(table, options.column)
    unit = choose_unit(table, index, options.unit)
    imported = Imported("columns", names.metric_of(table.header[index]) or "latency", Samples(()))
    imported.notes.append(f"Read column {table.label(index)}" + (f" in {unit}." if unit else "."))
    imported.options = Options(unit, str(index + 1), options.decimal)
    numbers = NumberReader(source, table.label(index), table.delimiter, unit, options.decimal)
    imported.data = Samples(_chunks(table, index, numbers, imported))
    return imported


def latency_columns(source: Source) -> list[str]:
    """The names of the columns of samples whose unit is in the header or in the cells."""
    table = find_table(source, None)
    aggregates.refuse(table)
    if histogram.find_bins(table):
        return []
    return [
        name
        for index, name in enumerate(table.header)
        if names.is_latency(name)
        and not (names.is_statistic(name) or clock.is_clock(table, index))
        and table.numbers(index).size
        and (names.unit_of(name) or any(re.search(rf"\d ?{UNIT}$", r[index]) for r in table.sample))
    ]


def _chunks(
    table: RawTable, index: int, numbers: NumberReader, imported: Imported
) -> Iterator[Chunk]:
    times = clock.find(table, index, numbers.decimal, imported.notes)

    def read_rows(block: RowBlock) -> sequence.Rows:
        values = numbers.nanoseconds(block.column(index), block.lines)
        return sequence.Rows(block, values, times.read(block) if times else None)

    rows = map(read_rows, table.blocks(imported.notes))
    total = lost = 0
    for chunk in sequence.chunks(table, index, rows, imported.notes):
        is_lost = np.asarray(chunk.outcome) == Outcome.LOST
        total, lost = total + len(is_lost), lost + int(is_lost.sum())
        yield chunk
    if lost == total:
        raise table.source.error(f"column {numbers.label} has no values")
    if numbers.decimal == "comma":
        imported.notes.append("Its commas are decimal marks.")
    if lost:
        imported.counts["lost"] = lost
        imported.notes.append(f"Samples without a value count as lost: {lost} of {total}.")
