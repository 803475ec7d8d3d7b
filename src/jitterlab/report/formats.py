"""A table as text, CSV, Markdown or LaTeX. Whatever users wrote stays text in each."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML

from jitterlab.analysis.cells import plain

UNKNOWN = "-"
_FORMULA_STARTS = ("=", "+", "-", "@")
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{character: "{" + character + "}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


@dataclass(frozen=True)
class Column:
    title: str
    cells: list[str]
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    columns: list[Column]

    @property
    def titles(self) -> list[str]:
        return [column.title for column in self.columns]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def table_of(*columns: Column | None) -> Table:
    return Table([column for column in columns if column])


def printable(text: object) -> str:
    """One line, with control characters spelt out so that no terminal or parser obeys them."""
    line = re.sub(r"[\t\r\n]+", " ", str(text))
    if line.isprintable():  # A report passes its images through here.
        return line
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def shortened(text: str, longest: int) -> str:
    """Cut out the middle, since labels tend to differ at their ends."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def as_text(table: Table) -> str:
    padded = []
    for column in table.columns:
        cells = [printable(cell) for cell in (column.title, *column.cells)]
        width = max(map(_width, cells))
        gaps = (" " * (width - _width(cell)) for cell in cells)
        pairs = zip(gaps, cells, strict=True)
        padded.append([gap + cell if column.numeric else cell + gap for gap, cell in pairs])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*padded, strict=True))


def markdown_text(words: str) -> str:
    """Anyone's words, within a line of Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", printable(words))


def as_markdown(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(map(markdown_text, cells)) + " |\n"

    rule = ["---:" if column.numeric else "---" for column in table.columns]
    return "".join(map(line, [table.titles, rule, *table.rows]))


def as_latex(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(printable(cell).translate(_LATEX) for cell in cells) + " \\\\\n"

    layout = "".join("r" if column.numeric else "l" for column in table.columns)
    body = f"{line(table.titles)}\\hline\n{''.join(map(line, table.rows))}"
    return f"\\begin{{tabular}}{{{layout}}}\n{body}\\end{{tabular}}\n"


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Unrounded rows. Text that a spreadsheet would run as a formula gets a leading ``'``."""

    def cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return value
        text = printable(", ".join(map(plain, value)) if isinstance(value, list) else plain(value))
        # Where the separator is a semicolon, a spreadsheet starts a new cell after each one.
        text = re.sub(r';(?=[ "]*[=+\-@])', ";'", text)
        return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text

    names = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(cell, names))
    writer.writerows([cell(row.get(name)) for name in names] for row in rows)
    return text.getvalue()


def as_yaml(document: Mapping[str, Any], sort: bool = True) -> str:
    """Written by YAML 1.1's rules, which quote ``no`` and ``off``, so that they stay words."""
    text = io.StringIO()
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style = False
    writer.version, writer.width = (1, 1), 4096
    writer.representer.sort_base_mapping_type_on_output = sort
    writer.dump(dict(document), text)
    return text.getvalue().removeprefix("%YAML 1.1\n---").lstrip()


def with_factor_columns(row: Mapping[str, Any]) -> dict[str, Any]:
    """A row with a column for each factor, as ``factors.NAME`` if the name is taken."""
    flat = {name: value for name, value in row.items() if name != "factors"}
    factors = row.get("factors", {})
    return flat | {f"factors.{k}" if k in flat else k: value for k, value in factors.items()}


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(bool(unicodedata.combining(c)) for c in text)
