"""Finding the delimiter, the header and the first row of a table from its beginning."""

from __future__ import annotations

import re
from statistics import fmean, mode

import numpy as np
import pyarrow as pa

from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import is_missing, is_number
from jitterlab.importers.columns.rows import (
    SINGLE,
    SPACES,
    RawTable,
    UnquotedSource,
    cells_of,
    is_filler,
)
from jitterlab.importers.source import Source

SAMPLE_ROWS = 300
MAX_COLUMNS = 1000
_DELIMITERS = ("\t", ";", "|", ",", SPACES, SINGLE)  # The first wins a tie.
_VALUE = re.compile(r"(?:^|[\s,])(?:[-+.]?\d|#\w|[-+]?inf(inity)?\b)", re.IGNORECASE)

Lines = dict[int, str]  # By their numbers.


def find_table(source: Source, column: str | None) -> RawTable:
    """Cut the first rows at each delimiter, and keep the reading that explains most."""
    source = UnquotedSource(source.path)
    texts = next(source.blocks(), (1, ""))[1].split("\n")
    lines = {
        int(n) + 1: texts[n] for n in np.flatnonzero(~is_filler(pa.array(texts)))[:SAMPLE_ROWS]
    }
    comments = {n: t.lstrip("# ") for n, t in enumerate(texts[:SAMPLE_ROWS], 1) if t[:1] == "#"}
    found = [table for each in _DELIMITERS if (table := _cut(source, each, lines, comments))]
    if not found:
        raise source.error(
            f"no latencies found: it has no rows of numbers (of up to {MAX_COLUMNS:,} columns), and"
            " is not the output of a tool that `jitterlab import --help` lists"
        )
    found = [one for one in found if all(2 * len(one.sample) >= len(t.sample) for t in found)]
    table, single = max(found, key=_merit), found[-1]
    width = len(table.header)
    if any(table.header) or width == 1:
        return table
    if single.delimiter == SINGLE and len(single.sample) == len(table.sample):  # As "12,5" is.
        if column == "1":
            return single
        if column is None:
            problem = f"one number (pass --column 1) or {width} columns (pass --column {width})"
            raise source.error(
                f"{single.sample[0][0]!r} is ambiguous: {problem}?", table.first_line
            )
    return table


def _merit(table: RawTable) -> tuple[int, bool, int, float]:
    """Above all, a good reading has a header close to the data."""
    numeric = fmean(bool(is_number(cell)) for row in table.sample for cell in row if cell)
    if not any(table.header):
        return 0, False, len(table.sample), numeric
    return table.first_line, len(table.header) > 1, len(table.sample), numeric


def _cut(source: Source, delimiter: str, lines: Lines, comments: Lines) -> RawTable | None:
    cells = {line: cells_of(text, delimiter) for line, text in lines.items()}
    sizes = range(1 if delimiter == SINGLE else 2, MAX_COLUMNS + 1)
    rows = {n: row for n, row in cells.items() if len(row) in sizes and any(map(is_number, row))}
    if not rows:
        return None
    width = mode(map(len, rows.values()))
    rows = {line: row for line, row in rows.items() if len(row) == width}
    line, header = _header(lines, delimiter, rows)
    first = line + 1 + (width > 1 and set(cells.get(line + 1, ())) == {"-"})  # "-" is no unit.
    if not line:
        first = min(rows)
        _, header = _header({n: t for n, t in comments.items() if n < first}, delimiter, rows)
        for n in reversed([n for n in lines if n < first]):  # A bad first row is no title.
            if not all(is_missing(w) or is_number(w) for w in " ".join(cells[n]).split()):
                break
            first = n
        if sum(n < first for n in lines) > len(rows):
            return None  # Prose with the odd number in it.
    titles = {n: text for n, text in lines.items() if n < first and n != line}
    sample = [row for n, row in rows.items() if n >= first]
    return RawTable(source, delimiter, header, first, sample, titles)


def _header(lines: Lines, delimiter: str, rows: dict[int, list[str]]) -> tuple[int, list[str]]:
    """The last line of names above the samples. Rows such as ``Samples;500`` may precede it."""
    width = len(rows[min(rows)])
    filled = width if any(row[-1] for row in rows.values()) else width - 1
    end = min(n for n, row in rows.items() if not row[0][:1].isalpha() or n == max(rows))
    at, header = 0, [""] * width
    for line, text in lines.items():
        is_above = line < min(end, min(rows) + 30) and line not in rows
        row = _names_in(text, delimiter, width) if is_above else []
        if len(row) < filled or any(row[width:]) or any(is_missing(c) for c in row if len(c) > 1):
            continue
        row = [*row, ""][:width]
        has_latency = any(names.is_latency(cell) and not cell[0].isdigit() for cell in row)
        is_loss = all(map(is_missing, row)) or (
            all(header[:filled]) and any(map(is_missing, row[:filled]))
        )
        if at and at == line - 1 and any(map(names.is_unit, row)):
            row = [
                f"{a} ({b})" if names.is_unit(b) else a or b
                for a, b in zip(header, row, strict=True)
            ]
        elif not has_latency and (line > min(rows) or is_loss or _VALUE.search(" ".join(row))):
            continue
        at, header = line, row
    return at, header


def _names_in(text: str, delimiter: str, width: int) -> list[str]:
    row = cells_of(text, delimiter)
    if delimiter == SPACES and len(row) != width:
        attempts = re.split(r"\s{2,}", text.strip()), re.split(r"\s+(?![\s(\[%])", text.strip())
        row = next((attempt for attempt in attempts if len(attempt) == width), row)
    is_pair = delimiter in (",", SPACES) and len(row) == 2 and names.is_unit(row[1])
    return [] if is_pair and (names.metric_of(row[0]) or row[1][0] in "([") else row  # "RTT, ms"
