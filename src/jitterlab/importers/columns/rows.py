"""A table's rows, cut into cells by `csv` a block at a time."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import UNIT, Floats, is_number, matches
from jitterlab.importers.source import Source
from jitterlab.importers.transcript import clean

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
_QUOTE = re.compile(r"^ ?(?:> ?)+", re.MULTILINE)


class UnquotedSource(Source):
    """A table without mail quoting, an echoed Ctrl-C, or a log's prefix that its header has too."""

    def blocks(self) -> Iterator[tuple[int, str]]:
        is_quoted = len(_QUOTE.findall(self.head)) > len(self.head.strip().splitlines()) / 2
        start = [line for line in self.head.split("\n")[:30] if line.strip("> ")]
        is_logged = all(re.search(r"\d[:.]\d\d", line[:60]) for line in start) and any(
            names.is_latency(line) and not re.search(r"(?<![^\W_])\d", line)
            for line in map(clean, start)
        )
        for first, block in super().blocks():
            block = _QUOTE.sub("", block) if is_quoted else block
            yield first, clean(block) if is_logged else block.replace("^C", "")


def _text_matches(lines: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """`matches`, for a pattern that starts with no digit. Most rows are then not searched."""
    found = ~np.array(pc.ascii_is_decimal(pc.utf8_slice_codeunits(lines, 0, 1)), bool)
    found[found] = matches(lines.filter(found), pattern)
    return found


def is_filler(lines: pa.Array) -> NDArray[np.bool_]:
    return _text_matches(lines, _FILLER) & ~_text_matches(lines, _SPREADSHEET_ERROR)


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    """A quote that stays open joins lines. A cell that is too long gives no rows."""
    if delimiter == SPACES:
        lines = [_BEFORE_UNIT.sub("", line).expandtabs(1).strip(BLANK) for line in lines]
    try:
        return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []


def cells_of(line: str, delimiter: str) -> list[str]:
    return [cell.strip(BLANK) for row in _split([line], delimiter) for cell in row]


@dataclass(frozen=True)
class RowBlock:
    rows: pa.ListArray
    lines: NDArray[np.intp]

    def column(self, index: int) -> pa.Array:
        return pc.utf8_trim(pc.list_element(self.rows, index), BLANK)


@dataclass(frozen=True)
class RawTable:
    source: Source
    delimiter: str
    header: list[str]  # Empty names, if the file has none.
    first_line: int  # Where the body starts.
    sample: list[list[str]]  # The first rows that hold a number.
    titles: dict[int, str]  # The other lines above the body, by their numbers.

    @cached_property
    def bare(self) -> list[str]:
        """The names in lower case, without their units."""
        return list(map(names.without_unit, self.header))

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

    def blocks(self, notes: list[str]) -> Iterator[RowBlock]:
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
            footer += zip(lines[end:].tolist(), texts[end:].to_pylist(), strict=True)
            if not is_footer[end:].all() or len(footer) > _MAX_FOOTER_ROWS:
                line, text = footer[0]
                raise self.source.error(f"{text[:60]!r} is not a row of samples", line)
            if end:
                block = RowBlock(rows[:end], lines[:end])
                if lines[end - 1] == first + text.count("\n"):
                    self._check_open_end(block, texts[end - 1].as_py(), notes)
                self._check_rows(block)
                yield block
        if comments:
            notes.append(f"Comments that hold numbers are left out: {comments}.")
        for kind, left_out in ("title", self.titles.items()), ("footer", footer):
            notes += [f"Line {n} ({text[:60]!r}) is left out as a {kind}." for n, text in left_out]

    def _cells(self, texts: pa.Array, lines: NDArray[np.intp], block: str) -> pa.ListArray:
        if '"' not in block and not _BEFORE_UNIT.search(block):  # Several times quicker than csv.
            if self.delimiter == SPACES:
                return pc.ascii_split_whitespace(pc.utf8_trim(texts, BLANK))
            return pc.split_pattern(texts, self.delimiter)
        rows = _split(texts.to_pylist(), self.delimiter)
        if len(rows) < len(texts):
            line = int(lines[(np.array(pc.count_substring(texts, '"')) % 2).argmax()])
            raise self.source.error("a quote is not closed in its line, or a cell too long", line)
        return pa.array(rows, pa.list_(pa.string()))

    def _is_footer(self, texts: pa.Array, rows: pa.ListArray) -> NDArray[np.bool_]:
        """Rows of statistics, and prose below a table whose own rows begin with a number."""
        is_odd = (np.diff(rows.offsets) != len(self.header)) | (len(self.header) == 1)
        is_prose = is_odd & _text_matches(texts, r'^"?[\pL(].*\pL{2}.* ')
        is_prose &= self.sample[0][0][:1].isdigit()
        return np.asarray(_text_matches(texts, _TOTAL) | is_prose)

    def _check_open_end(self, block: RowBlock, text: str, notes: list[str]) -> None:
        """A last row without a line end is what editors leave, but also what a full disk does."""
        is_cut = text.rstrip(" ").endswith(self.delimiter) and self.sample[0][-1]
        if is_cut or len(block.rows[-1]) < len(self.header) or text.count('"') % 2:
            raise self.source.truncated("the last row is cut off", int(block.lines[-1]))
        notes.append(f"Line {block.lines[-1]} has no line end; check that it is not cut off.")

    def _check_rows(self, block: RowBlock) -> None:
        widths, width = np.diff(block.rows.offsets), len(self.header)
        wrong = widths < width
        if (widths > width).any():
            wrong |= matches(pc.binary_join(pc.list_slice(block.rows, width), ""), r"\S")
        if wrong.any():
            problem = f"the row has {widths[wrong.argmax()]} cells, where the others have {width}"
            raise self.source.error(problem, int(block.lines[wrong.argmax()]))
        for index, name in enumerate(self.header):
            if names.is_latency(name) and (row := pc.index(block.column(index), name).as_py()) >= 0:
                problem = "the header is repeated, as if it held two runs; import one run a file"
                raise self.source.error(problem, int(block.lines[row]))
