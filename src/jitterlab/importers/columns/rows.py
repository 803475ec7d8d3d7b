"""A table's rows, cut into cells by `csv` a block at a time."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import MISSING, UNIT, Floats, is_number, matches
from jitterlab.importers.source import Source

SPACES = " "
SINGLE = "\x1f"  # The delimiter of a file with one column.
BLANK = " \t\N{NO-BREAK SPACE}"
_MAX_FOOTER_ROWS = 30
# Blank rows, rules, code fences and comments. A spreadsheet's "#DIV/0!" is not a comment.
_FILLER = r"^(?:[\s,;|]*|[\s,;|:+]*[-=_]{3}[-=_\s,;|:+]*|```\w*|\s*#.*)$"
_SPREADSHEET_ERROR = r"^#(?:N/A|[A-Z/0]+[!?])"
_BEFORE_UNIT = re.compile(rf" (?<=\d )(?={UNIT}\b)")
_NOT_FIGURES = re.compile(r"[^-+.,0-9eE]|[.,](?=.*[.,])")  # Units and marks of thousands.
_TOTAL = rf'^[\s"|,;]*(?:(?:grand )?totals?|summe|sum|count|{names.STATISTIC})\b'


def _starts_with_text(lines: pa.Array) -> NDArray[np.bool_]:
    return ~np.array(pc.ascii_is_decimal(pc.utf8_slice_codeunits(lines, 0, 1)), bool)


def is_filler(lines: pa.Array) -> NDArray[np.bool_]:
    found = _starts_with_text(lines)
    others = lines.filter(found)
    found[found] = matches(others, _FILLER) & ~matches(others, _SPREADSHEET_ERROR)
    return found


def split(text: str, delimiter: str) -> list[list[str]]:
    """Cut lines into cells. A quote that stays open joins lines, or raises `csv.Error`."""
    lines = text.split("\n")
    if delimiter == SPACES:
        lines = [line.strip(BLANK) for line in _BEFORE_UNIT.sub("", text).expandtabs(1).split("\n")]
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


@dataclass(frozen=True)
class Block:
    rows: pa.ListArray
    lines: NDArray[np.intp]

    def column(self, index: int) -> pa.Array:
        return pc.utf8_trim(pc.list_element(self.rows, index), BLANK)


@dataclass(frozen=True)
class Table:
    source: Source
    delimiter: str
    header: list[str]  # Empty names, if the file has none.
    first_line: int  # Where the body starts.
    sample: list[list[str]]  # The first rows that hold a number.
    titles: dict[int, str]  # The other lines above the body, by their numbers.

    @property
    def caption(self) -> str:
        """What stands in the place of a header that does not fit the rows."""
        return "" if any(self.header) or not self.titles else self.titles[max(self.titles)]

    def label(self, index: int) -> str:
        return repr(self.header[index][:60]) if self.header[index] else str(index + 1)

    def numbers(self, index: int) -> Floats:
        """A column's numbers in the sample, well enough to judge its shape."""
        cells = [_NOT_FIGURES.sub("", row[index]) for row in self.sample if is_number(row[index])]
        return np.array([float(cell.replace(",", ".")) for cell in cells])

    def rises(self, index: int) -> bool:
        steps = np.diff(self.numbers(index))
        return len(steps) > 1 and bool((steps > 0).all())

    def blocks(self, notes: list[str]) -> Iterator[Block]:
        """Yield the body, and note the titles, comments and footer that are left out."""
        footer: list[tuple[int, str]] = []
        comments = 0
        for first, text in self.source.blocks():
            texts = pc.split_pattern(pa.array([text]), "\n").flatten()
            lines, filler = np.arange(first, first + len(texts)), is_filler(texts)
            comments += matches(texts.filter(filler), "#.*[0-9]").sum()
            keep = ~filler & (lines >= self.first_line)
            texts, lines = texts.filter(keep), lines[keep]
            rows = self._cells(texts, lines, text)
            is_footer = self._is_footer(texts, rows)
            end = 0 if footer else int(np.append(is_footer, True).argmax())
            tail = slice(end, end + _MAX_FOOTER_ROWS + 1)
            footer += zip(lines[tail].tolist(), texts[tail].to_pylist(), strict=True)
            if not is_footer[end:].all() or len(footer) > _MAX_FOOTER_ROWS:
                line, text = footer[0]
                raise self.source.error(f"{text[:60]!r} is not a row of samples", line)
            if end:
                block = Block(rows[:end], lines[:end])
                if lines[end - 1] == first + text.count("\n"):
                    self._check_open_end(block, texts[end - 1].as_py(), notes)
                self._check_widths(block)
                yield block
        if comments:
            notes.append(f"Comments that hold numbers are left out: {comments}.")
        for kind, left_out in ("title", self.titles.items()), ("footer", footer):
            notes += [f"Line {n} ({text[:60]!r}) is left out as a {kind}." for n, text in left_out]

    def _cells(self, texts: pa.Array, lines: NDArray[np.intp], block: str) -> pa.ListArray:
        if not len(texts) or not ('"' in block or _BEFORE_UNIT.search(block)):  # Nothing to parse.
            if self.delimiter == SPACES:
                return pc.ascii_split_whitespace(pc.utf8_trim(texts, BLANK))
            return pc.split_pattern(texts, self.delimiter)
        try:
            rows = pa.array(
                split("\n".join(np.array(texts)), self.delimiter), pa.list_(pa.string())
            )
        except csv.Error as error:
            raise self.source.error(f"a cell is too long, or a quote not closed: {error}") from None
        if len(rows) < len(texts):
            line = lines[(np.array(pc.count_substring(texts, '"')) % 2).argmax()]
            raise self.source.error("a quote is not closed; cells may not span lines", int(line))
        return rows

    def _is_footer(self, texts: pa.Array, rows: pa.ListArray) -> NDArray[np.bool_]:
        """Rows of statistics, and prose below a table whose own rows begin with a number."""
        is_text = _starts_with_text(texts)
        found = is_text.copy()
        found[is_text] = matches(texts.filter(is_text), _TOTAL)
        if self.sample[0][0][:1].isdigit():
            odd = is_text & ((np.diff(rows.offsets) != len(self.header)) | (len(self.header) == 1))
            prose = texts.filter(odd)
            found[odd] |= matches(prose, r'^"?[\pL(].*\pL{2}.* ') & ~matches(prose, MISSING)
        return found

    def _check_open_end(self, block: Block, text: str, notes: list[str]) -> None:
        """A last row without a line end is what editors leave, but also what a full disk does."""
        is_cut = text.rstrip(" ").endswith(self.delimiter) and self.sample[0][-1]
        if is_cut or len(block.rows[-1]) < len(self.header) or text.count('"') % 2:
            raise self.source.truncated("the last row is cut off", int(block.lines[-1]))
        notes.append(f"Line {block.lines[-1]} has no line end; check that it is not cut off.")

    def _check_widths(self, block: Block) -> None:
        widths, width = np.diff(block.rows.offsets), len(self.header)
        wrong = widths < width
        if (widths > width).any():
            wrong |= matches(pc.binary_join(pc.list_slice(block.rows, width), ""), r"\S")
        if wrong.any():
            problem = f"the row has {widths[wrong.argmax()]} cells, where the others have {width}"
            raise self.source.error(problem, int(block.lines[wrong.argmax()]))
