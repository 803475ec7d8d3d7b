"""A study's table, which shows in a notebook and saves as CSV, Markdown and LaTeX."""

from __future__ import annotations

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from jitterlab.report import formats

_NO_MATH = "tex2jax_ignore mathjax_ignore"


@dataclass(frozen=True)
class Exhibit:
    """``title`` and ``note`` are the study's own words. Rows and footnotes hold anyone's."""

    title: str
    rows: Sequence[Mapping[str, Any]]
    note: str = ""
    decimals: int = 1
    footnotes: Sequence[str] = ()

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.rows))

    def as_csv(self) -> str:
        return formats.as_csv([{k: self._rounded(v) for k, v in row.items()} for row in self.rows])

    def as_markdown(self, titled: bool = True) -> str:
        title = f"**{self.title}**\n\n" if titled else ""
        texts = filter(None, [*map(formats.markdown_text, self.footnotes), self.note])
        note = "".join(f"\n{text}\n" for text in texts)
        return f"{title}{formats.as_markdown(self._table())}{note}"

    def as_latex(self) -> str:
        comments = "".join(f"% {text}\n" for text in (self.title, *self._below))
        return comments + formats.as_latex(self._table())

    def __repr__(self) -> str:
        return f"{self.title}\n{formats.as_text(self._table())}" + "\n".join(self._below)

    def _repr_html_(self) -> str:
        table = self._table()
        sides = ["right" if column.numeric else "left" for column in table.columns]

        def line(tag: str, cells: Sequence[str]) -> str:
            pairs = zip(sides, map(html.escape, cells), strict=True)
            inner = "".join(f'<{tag} style="text-align:{s}">{text}</{tag}>' for s, text in pairs)
            return f"<tr>{inner}</tr>\n"

        body = "".join(line("td", row) for row in table.rows)
        below = "".join(f'<p class="{_NO_MATH}">{html.escape(text)}</p>' for text in self._below)
        return (
            f"<p><b>{html.escape(self.title)}</b></p>\n"
            f'<table class="{_NO_MATH}"><thead>{line("th", table.titles)}'
            f"</thead><tbody>{body}</tbody></table>\n{below}"
        )

    @property
    def _below(self) -> list[str]:
        return [formats.printable(text) for text in (*self.footnotes, self.note) if text]

    def _rounded(self, value: Any) -> Any:
        return round(value, self.decimals) if isinstance(value, float) else value

    def _table(self) -> formats.Table:
        columns = []
        for name in dict.fromkeys(name for row in self.rows for name in row):
            values = [row.get(name) for row in self.rows]
            numeric = any(isinstance(value, int | float) for value in values)
            columns.append(formats.Column(name, [self._text(v) for v in values], numeric))
        return formats.Table(columns)

    def _text(self, value: Any) -> str:
        if isinstance(value, float):
            return f"{value:,.{self.decimals}f}"
        if isinstance(value, int):
            return f"{value:,}"
        return formats.UNKNOWN if value is None else str(value)
