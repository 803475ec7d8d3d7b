"""Plain tables, as programs log them and spreadsheets save them: samples, or a histogram."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from jitterlab.importers import aggregates, histogram_table, slots
from jitterlab.importers.base import Imported, Options
from jitterlab.importers.columns import choose_column, choose_unit, names
from jitterlab.importers.columns.layout import find_table
from jitterlab.importers.columns.numbers import UNIT, NumberReader
from jitterlab.importers.columns.rows import Block, Table
from jitterlab.importers.source import Source
from jitterlab.store.measurements import Chunk, Outcome, Samples


def read(source: Source, options: Options) -> Imported:
    notes: list[str] = []
    table = find_table(source, options.column, notes)
    if table is None:
        raise source.error(
            "no latencies found: it has no rows of numbers, and is not the output of a tool"
            " that `jitterlab import --help` lists"
        )
    aggregates.refuse_table(table)
    if bins := histogram_table.find_bins(table):
        return histogram_table.read(table, bins, options, notes)
    index = choose_column(table, options.column)
    aggregates.refuse_column(table, index)
    unit = choose_unit(table, index, options.unit)
    notes.insert(0, f"Read column {table.label(index)}" + (f" in {unit}." if unit else "."))
    metric = names.metric_of(table.header[index]) or "latency"
    imported = Imported("columns", metric, Samples(()), notes=notes)
    imported.options = Options(unit, str(index + 1), options.decimal)
    numbers = NumberReader(source, table.label(index), table.delimiter, unit, options.decimal)
    imported.data = Samples(_chunks(table, index, numbers, imported))
    return imported


def latency_columns(source: Source) -> list[str]:
    """The names of the columns of samples whose unit is in the header or in the cells."""
    table = find_table(source, None, [])
    if table is None:
        return []
    aggregates.refuse_table(table)
    if histogram_table.find_bins(table):
        return []
    return [
        name
        for index, name in enumerate(table.header)
        if names.is_latency(name)
        and not names.is_statistic(name)
        and not slots.is_clock(table, index)
        and table.numbers(index).size
        and (names.unit_of(name) or any(re.search(rf"\d ?{UNIT}$", r[index]) for r in table.sample))
    ]


def _chunks(table: Table, index: int, numbers: NumberReader, imported: Imported) -> Iterator[Chunk]:
    def rows() -> Iterator[slots.Rows]:
        for block in table.blocks(imported.notes):
            _refuse_second_header(table, block, index)
            values = numbers.nanoseconds(block.column(index), block.lines)
            yield slots.Rows(block, values, numbers.decimal)

    total = lost = 0
    for chunk in slots.chunks(table, index, rows(), imported.notes):
        outcome = np.asarray(chunk.outcome)
        total, lost = total + len(outcome), lost + int((outcome == Outcome.LOST).sum())
        yield chunk
    if lost == total:
        raise table.source.error(f"column {numbers.label} has no values")
    if numbers.decimal == "comma":
        imported.notes.append("Its commas are decimal marks.")
    if lost:
        imported.counts["lost"] = lost
        imported.notes.append(f"Samples without a value count as lost: {lost} of {total}.")


def _refuse_second_header(table: Table, block: Block, index: int) -> None:
    name = table.header[index]
    if name and (row := pc.index(block.column(index), name).as_py()) >= 0:
        problem = "the header is repeated, as if two runs were joined; import one run a file"
        raise table.source.error(problem, int(block.lines[row]))
