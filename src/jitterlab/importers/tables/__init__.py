"""Plain tables, as programs log them and spreadsheets save them: samples, or a histogram."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from jitterlab.importers.base import Imported, Options
from jitterlab.importers.columns import choose_column, choose_unit, names
from jitterlab.importers.columns.layout import MAX_COLUMNS, cells_of, readings
from jitterlab.importers.columns.numbers import UNIT, NumberReader
from jitterlab.importers.columns.rows import SINGLE, Table
from jitterlab.importers.source import Source
from jitterlab.importers.tables import aggregates, clock, histogram, slots
from jitterlab.importers.transcript import clean
from jitterlab.store.measurements import Chunk, Outcome, Samples

_QUOTE = re.compile(r"^ ?(?:> ?)*> ?", re.MULTILINE)
_TIME = re.compile(r"\d[:.]\d\d")
_NUMBER = re.compile(r"(?<![^\W_])\d")


def read(source: Source, options: Options) -> Imported:
    notes: list[str] = []
    table = _find_table(source, options.column)
    if bins := histogram.find_bins(table):
        return histogram.read(table, bins, options, notes)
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
    table = _find_table(source, None)
    if histogram.find_bins(table):
        return []
    return [
        name
        for index, name in enumerate(table.header)
        if names.is_latency(name)
        and not names.is_statistic(name)
        and not clock.is_clock(table, index)
        and table.numbers(index).size
        and (names.unit_of(name) or any(re.search(rf"\d ?{UNIT}$", r[index]) for r in table.sample))
    ]


def _find_table(source: Source, column: str | None) -> Table:
    found = readings(_Bare(source.path))
    if not found:
        raise source.error(
            f"no latencies found: it has no rows of numbers (of up to {MAX_COLUMNS:,} columns), and"
            " is not the output of a tool that `jitterlab import --help` lists"
        )
    table, width = found[0], len(found[0].header)
    aggregates.refuse_table(table)
    if any(table.header) or width == 1:
        return table
    for single in found:  # "12,5" is one number or two.
        if single.delimiter == SINGLE and len(single.sample) == len(table.sample):
            if column == "1":
                return single
            if column is None:
                raise source.error(
                    f"{single.sample[0][0]!r} is ambiguous: one number (pass --column 1) or"
                    f" {width} columns (pass --column {width})? Or add a header",
                    table.first_line,
                )
    header = cells_of(table.caption, table.delimiter)
    if len(header) > 1 and any(map(names.is_latency, header)) and not (column or "").isdecimal():
        raise source.error(
            f"the row has {width} cells, but the header {table.caption[:80]!r} has {len(header)};"
            " make them agree, and put numbers with a decimal comma in quotes",
            table.first_line,
        )
    return table


class _Bare(Source):
    """A table without mail quoting, a log's prefix or an echoed Ctrl-C.

    A date is a prefix only if the header has one too. Otherwise it is a column.
    """

    def blocks(self) -> Iterator[tuple[int, str]]:
        is_quoted = len(_QUOTE.findall(self.head)) > len(self.head.strip().splitlines()) / 2
        start = [line for line in _QUOTE.sub("", self.head).split("\n")[:30] if line.strip()]
        is_logged = all(_TIME.search(line[:60]) for line in start) and any(
            names.is_latency(line) and not _NUMBER.search(line)
            for line in clean("\n".join(start)).split("\n")
        )
        for first, block in super().blocks():
            block = _QUOTE.sub("", block) if is_quoted else block
            yield first, clean(block) if is_logged else block.replace("^C", "")


def _chunks(table: Table, index: int, numbers: NumberReader, imported: Imported) -> Iterator[Chunk]:
    def rows() -> Iterator[slots.Rows]:
        times = None
        for block in table.blocks(imported.notes):
            cells, name = block.column(index), table.header[index]
            if name and (row := pc.index(cells, name).as_py()) >= 0:
                problem = "the header is repeated, as if it held two runs; import one run a file"
                raise table.source.error(problem, int(block.lines[row]))
            values = numbers.nanoseconds(cells, block.lines)
            times = times or clock.Clock.find(table, index, block, numbers.decimal)
            yield slots.Rows(block, values, times.read(block))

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
