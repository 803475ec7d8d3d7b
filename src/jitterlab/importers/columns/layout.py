"""Finding the delimiter, the header and the first row of a table from its beginning."""

from __future__ import annotations

import csv
import re
from statistics import mode

import numpy as np
import pyarrow as pa

from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import is_missing, is_number
from jitterlab.importers.columns.rows import BLANK, SINGLE, SPACES, Table, is_filler, split
from jitterlab.importers.source import Source

SAMPLE_ROWS = 300
MAX_COLUMNS = 1000
_DELIMITERS = ("\t", ";", "|", ",", SPACES, SINGLE)  # The first wins a tie.

Lines = dict[int, str]  # By their numbers.


def find_table(source: Source, column: str | None, notes: list[str]) -> Table | None:
    """Try every delimiter and keep the one that explains most."""
    texts = next(source.blocks(), (1, ""))[1].split("\n")
    kept = np.flatnonzero(~is_filler(pa.array(texts)))[:SAMPLE_ROWS].tolist()
    lines = {n + 1: texts[n] for n in kept}
    comments = {n: t.lstrip("# ") for n, t in enumerate(texts[:SAMPLE_ROWS], 1) if t[:1] == "#"}
    tables = [found for each in _DELIMITERS if (found := _try(source, each, lines, comments))]
    if not tables:
        return None
    best = max(
        (t for t in tables if all(2 * len(t.sample) >= len(o.sample) for o in tables)), key=_merit
    )
    above = {line: text for line, text in lines.items() if line < best.first_line}
    if not any(best.header) and len(best.header) > 1:
        if tables[-1].delimiter == SINGLE and len(tables[-1].sample) == len(best.sample):
            if column is None:  # "12,5" is one number or two.
                problem = f"one number (pass --column 1) or {len(best.header)} columns"
                advice = f"(pass --column {len(best.header)})? Or add a header"
                text = lines[best.first_line]
                raise source.error(f"{text!r} is ambiguous: {problem} {advice}", best.first_line)
            best = tables[-1] if column == "1" else best
        header = _cells(above[max(above)], best.delimiter) if above else []
        if (
            len(header) > 1
            and any(map(names.is_latency, header))
            and not (column or "").isdecimal()
        ):
            problem = f"the header {above[max(above)][:80]!r} has {len(header)}; make them agree"
            raise source.error(
                f"the row has {len(best.header)} cells, but {problem}", best.first_line
            )
    for line, text in above.items():
        if re.search(r"(?<![\w.])\d", text) and not (any(best.header) and line == max(above)):
            notes.append(f"Line {line} ({text[:60]!r}) is left out as a title.")
    return best


def _merit(table: Table) -> tuple[int, bool, int, float]:
    """How well this reading explains the file: above all, by a header close to the data."""
    numeric = float(
        np.mean([bool(is_number(cell)) for row in table.sample for cell in row if cell])
    )
    if not any(table.header):
        return 0, False, len(table.sample), numeric
    return table.first_line, len(table.header) > 1, len(table.sample), numeric


def _cells(text: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip(BLANK) for row in split(pa.array([text]), delimiter) for cell in row]
    except csv.Error:  # A cell is too long for this to be the delimiter.
        return []


def _try(source: Source, delimiter: str, lines: Lines, comments: Lines) -> Table | None:
    cells = {line: _cells(text, delimiter) for line, text in lines.items()}
    sizes = range(1 if delimiter == SINGLE else 2, MAX_COLUMNS + 1)
    rows = {n: row for n, row in cells.items() if len(row) in sizes and any(map(is_number, row))}
    if not rows:
        return None
    width = mode(map(len, rows.values()))
    rows = {line: row for line, row in rows.items() if len(row) == width}
    for line, row in list(cells.items())[:30]:  # Rows such as "Samples;500" may precede the header.
        if line in rows and not row[0][:1].isalpha():
            break
        if line not in rows and len(row) == width and any(map(names.is_latency, row)):
            rows = {n: row for n, row in rows.items() if n > line} or rows
            break
    first = min(rows)
    above = {line: text for line, text in lines.items() if line < first}
    found = _find_header(above, delimiter, width)
    if not found and not any(row[-1] for row in rows.values()):  # Only the rows end in a delimiter.
        found = _find_header({n: text + delimiter for n, text in above.items()}, delimiter, width)
    if found:
        return Table(source, delimiter, *found, list(rows.values()))
    if len(above) > len(rows):
        return None  # Prose with the odd number in it.
    found = _find_header({n: text for n, text in comments.items() if n < first}, delimiter, width)
    for line in reversed(above):  # Rows without a value, or of another width, are no titles.
        if not all(is_missing(cell) or is_number(cell) for cell in cells[line]):
            break
        first = line
    return Table(source, delimiter, found[0] if found else [""] * width, first, list(rows.values()))


def _find_header(above: Lines, delimiter: str, width: int) -> tuple[list[str], int] | None:
    """Return the names in the nearest line that can be a header, and where the body starts."""
    found = [(n, row) for n, text in above.items() if (row := _names_in(text, delimiter, width))]
    while len(found) > 1 and all(found[-2][1]) and any(map(is_missing, found[-1][1])):
        if any(names.is_latency(cell) or names.is_unit(cell) for cell in found[-1][1]):
            break
        found.pop()  # A first row such as "eth0,NaN".
    if not found:
        return None
    line, header = found[-1]
    if any(map(names.is_unit, header)) and len(found) > 1 and found[-2][0] == line - 1:
        pairs = zip(found[-2][1], header, strict=True)
        header = [
            f"{name} ({unit})" if names.is_unit(unit) else name or unit for name, unit in pairs
        ]
    return header, line + 1


def _names_in(text: str, delimiter: str, width: int) -> list[str] | None:
    """The cells of a line, unless they are too few, too many or a first row with a bad value."""
    row = _cells(text, delimiter)
    if delimiter == SPACES and len(row) != width:
        attempts = re.split(r"\s{2,}", text.strip()), re.split(r"\s+(?![\s(\[])", text.strip())
        row = next((attempt for attempt in attempts if len(attempt) == width), row)
    if len(row) < width or any(row[width:]) or all(map(is_missing, row)):
        return None
    is_pair = delimiter in (",", SPACES) and width == 2 and names.is_unit(row[1])
    if is_pair and (names.metric_of(row[0]) or row[1][0] in "(["):
        return None  # "Latency, ms" is one name.
    is_data = re.search(r"(?:^|\s)(?:[-+.]?\d|#|[-+]?inf(inity)?\b)", " ".join(row), re.IGNORECASE)
    is_named = any(names.is_latency(cell) and not cell[0].isdigit() for cell in row)
    return row[:width] if is_named or not is_data else None
