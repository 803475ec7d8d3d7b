"""Refusing what has the shape of a table, but not one sample a row."""

from __future__ import annotations

import re

import numpy as np

from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import UNIT, is_missing, is_number
from jitterlab.importers.columns.rows import SPACES, Table
from jitterlab.importers.transcript import clean

_ADVICE = "import the samples or the histogram that they were drawn from"
_RANK_NAME = re.compile(r"\b(?:percentiles?|perzentile?|quantiles?|pctl|ile)\b|^(?:le|q|p)$")
_SHARE_NAME = re.compile(r"\b(?:cdf|cumulative|percent|percentage|pct|fraction|probability)\b")
_RANK = re.compile(r"(?<![\w.])(?:[pq] ?(?:25|50|75|9\d)[\d.,]*|[\d.,]+ ?(?:%|th\b))", re.I)
_STATISTIC = re.compile(rf"(?<![a-z])(?:{names.STATISTIC})(?![a-z])|\d\.\d+-\d+\.\d+$", re.I)
_WORD = re.compile(r"[^\W\d_]{2}")
_REPLY = re.compile(r"\(\d+\.\d+\.\d+\.\d+\)|\bfrom\b")
_KEYED = re.compile(r"(?:time|lat\w*|rtt|delay)\w*[=:]\d", re.I)  # Such a value is in no column.


def refuse_table(table: Table) -> None:
    """Refuse percentiles, figures per interval and other tools' prose, whatever the column."""
    if _is_percentiles(table):
        raise table.source.error(f"the rows are percentiles, not samples; {_ADVICE}")
    if _is_aggregates(table):
        raise table.source.error(
            f"the rows are aggregates, such as each second's maximum, not samples; {_ADVICE}"
        )
    if not any(table.header) and _is_prose(table):
        raise table.source.error(
            "this is the output of an unsupported tool, not a table; write its latencies one a"
            " row under a header such as rtt_us, with NaN for each loss",
            table.first_line,
        )


def refuse_column(table: Table, index: int) -> None:
    name, label = table.header[index], table.label(index)
    if names.is_statistic(name):
        raise table.source.error(f"column {label} holds aggregates, not samples; {_ADVICE}")
    is_clock = names.is_clock(name) and len(table.sample) >= 10
    if (is_clock or names.is_position(name)) and table.rises(index):
        raise table.source.error(
            f"column {label} only rises, like a counter or a clock; a column of latencies has a"
            " name such as rtt_us"
        )


def _is_percentiles(table: Table) -> bool:
    bare = [names.without_unit(name) for name in table.header]
    has_counts = {"count", "samples", "frequency"} & set(bare)
    for index, name in enumerate(table.header):
        is_share = (
            _SHARE_NAME.search(bare[index]) or ("%" in name and not bare[index])
        ) and not has_counts
        is_rank = _RANK_NAME.search(bare[index]) or (is_share and _has_sorted_latencies(table))
        if is_rank and not names.is_latency(name) and _is_sorted(table, index):
            return True
    if len(table.header) == 1:
        return False
    if _RANK_NAME.search(table.caption.lower()) or len(_RANK.findall(table.caption)) > 1:
        return True
    labels = [
        " ".join(row[:-1][:2]) if table.delimiter == SPACES else row[0] for row in table.sample
    ]
    ranks = [match[0] for label in labels if (match := _RANK.search(label))]
    figures = sum(bool(_RANK.search(label) or _STATISTIC.search(label)) for label in labels)
    has_tail = any(re.match(r"\D*(?:9\d|75)", rank) for rank in ranks)
    order = [int(re.findall(r"\d\d?", rank + "0")[0]) for rank in ranks if "100" not in rank]
    is_ranked = len(set(ranks)) == len(ranks) and order in (sorted(order), sorted(order)[::-1])
    if has_tail and is_ranked and 2 * figures >= len(labels) and "%" not in table.header[0][1:]:
        return True
    first = set(table.numbers(0).tolist())
    has_ranks = {50, 99} <= first or {90, 99} <= first or {0.5, 0.99} <= first
    is_counter = {97, 98} <= first or names.is_position(bare[0]) or names.unit_of(table.header[0])
    is_short = len(table.sample) < 30
    return has_ranks and is_short and not is_counter and table.rises(0) and _is_sorted(table, -1)


def _has_sorted_latencies(table: Table) -> bool:
    return any(table.rises(i) for i, name in enumerate(table.header) if names.is_latency(name))


def _is_sorted(table: Table, index: int) -> bool:
    """Whether the column is in order, or has many runs in order, one for each host or test."""
    values = table.numbers(index)
    rises, falls = (values[1:] > values[:-1]).sum(), (values[1:] < values[:-1]).sum()
    return bool(2 * min(rises, falls) <= max(rises, falls))


def _is_aggregates(table: Table) -> bool:
    """Running figures may stand beside a column that is named as a plain latency."""
    statistics = [name for name in table.header if names.is_statistic(name)]
    latencies = [
        name for name in table.header if names.is_latency(name) and not names.is_unit(name)
    ]
    if set(latencies) - set(statistics):
        labelled = sum(bool(_STATISTIC.search(row[0])) for row in table.sample)
        return labelled > 1 and 2 * labelled >= len(table.sample)
    if len(table.header) > 1 and len(_STATISTIC.findall(table.caption)) > 1:
        return True
    labelled = sum(any(map(_STATISTIC.search, row)) for row in table.sample)
    others = [i for i, name in enumerate(table.header) if name not in statistics]
    is_alone = statistics and all((np.diff(table.numbers(i)) > 0).all() for i in others)
    return bool(latencies or len(statistics) > 1 or is_alone) or 2 * labelled > len(table.sample)


def _is_prose(table: Table) -> bool:
    """Sentences are prose, unless they speak of a latency: ``cycle 5 latency 52 us``."""
    row = table.sample[len(table.sample) // 2]
    text = clean(" ".join(cell for cell in row if not is_missing(cell)))
    words = [word for word in text.split() if _WORD.search(word) and not is_number(word)]
    if table.delimiter != SPACES and all(len(cell.split()) < 4 for cell in row):
        return False
    has_time = re.search(rf"\d ?{UNIT}\b", text)
    if _KEYED.search(text) or (has_time and _REPLY.search(text)):
        return True
    return len(words) > 2 and not names.metric_of(text) and "took" not in words
