"""Refusing what has the shape of a table, but not one sample a row."""

from __future__ import annotations

import re
from itertools import pairwise

from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import is_missing, is_number
from jitterlab.importers.columns.rows import SPACES, Table

_ADVICE = "import the samples or the histogram that they were drawn from"
_RANK_NAME = re.compile(
    r"\b(?:percentiles?|perzentil|quantiles?|pctl?|cdf|cumulative)\b|^(?:le|q)$"
)
_RANK = re.compile(r"(?:p|q)[\d.,]+:?|[\d.,]+ ?(?:%(?:ile)?|th)[:=]?", re.IGNORECASE)
_STATISTIC = re.compile(rf"(?<![a-z])(?:{names.STATISTIC})(?![a-z])", re.IGNORECASE)
_INTERVAL = re.compile(r"\d+\.\d+-\d+\.\d+")
_WORD = re.compile(r"[^\W\d_]{2}")


def refuse_table(table: Table) -> None:
    """Refuse percentiles, figures per interval and other tools' prose, whatever the column."""
    if _is_percentiles(table):
        raise table.source.error(f"the rows are percentiles, not samples; {_ADVICE}")
    latencies = [name for name in table.header if names.is_latency(name)]
    statistics = [name for name in table.header if names.is_statistic(name)]
    is_named = not all(map(names.is_statistic, latencies))
    labelled = [row for row in table.sample if _is_labelled(row[:1] if is_named else row)]
    if (statistics and not is_named and (latencies or len(statistics) > 1)) or (
        2 * len(labelled) > len(table.sample) and (len(labelled) > 1 or not is_named)
    ):
        raise table.source.error(
            f"the rows are aggregates, such as each second's maximum, not samples; {_ADVICE}"
        )
    if not is_named and _is_prose(table):
        raise table.source.error(
            "this is the output of a tool that cannot be imported, not a table; write its"
            " latencies one a row under a header such as rtt_us, with NaN for each loss",
            table.first_line,
        )


def refuse_column(table: Table, index: int) -> None:
    name, label = table.header[index], table.label(index)
    if names.is_statistic(name):
        raise table.source.error(f"column {label} holds aggregates, not samples; {_ADVICE}")
    if names.is_position(name) and table.rises(index):
        raise table.source.error(f"column {label} is a counter or a clock, not a latency")


def _is_percentiles(table: Table) -> bool:
    for index, name in enumerate(table.header):
        is_rank = _RANK_NAME.search(names.without_unit(name)) or name.strip("()[] ") == "%"
        if is_rank and not names.is_latency(name) and _is_sorted(table, index):
            return True
        cells = [row[index] for row in table.sample]
        ranks = [cell for cell in cells if _RANK.fullmatch(cell)]
        is_distinct = len(set(ranks)) == len(ranks) and any(re.match(r"\D?9\d", r) for r in ranks)
        if index == 0 and is_distinct and 2 * len(ranks) >= len(cells):
            return True
    first = set(table.numbers(0).tolist())
    has_ranks = {50, 99} <= first or {90, 99} <= first or {0.5, 0.99} <= first
    is_counter = 98 in first or names.is_position(table.header[0]) or names.unit_of(table.header[0])
    is_short = len(table.header) > 1 and len(table.sample) < 30
    return has_ranks and is_short and not is_counter and table.rises(0) and _is_sorted(table, -1)


def _is_sorted(table: Table, index: int) -> bool:
    """Whether the column is in order, or has many runs in order, one for each host or test."""
    values = table.numbers(index)
    rises, falls = (values[1:] > values[:-1]).sum(), (values[1:] < values[:-1]).sum()
    return bool(2 * min(rises, falls) <= max(rises, falls))


def _is_labelled(cells: list[str]) -> bool:
    return any(_STATISTIC.search(cell) or _INTERVAL.fullmatch(cell) for cell in cells)


def _is_prose(table: Table) -> bool:
    """Sentences are prose, unless they call one number a latency: ``cycle 5 latency 52 us``."""
    row = table.sample[0]
    words = [
        cell for cell in row if _WORD.search(cell) and not (is_number(cell) or is_missing(cell))
    ]
    if table.delimiter != SPACES:
        return not any(table.header) and any(len(cell.split()) > 3 for cell in words[:1])
    named = [
        cell
        for before, cell in pairwise(row)
        if is_number(cell) and (names.metric_of(before) or before == "took")
    ]
    return not any(table.header) and len(words) > 1 and len(named) != 1
