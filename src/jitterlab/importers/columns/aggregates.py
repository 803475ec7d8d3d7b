"""Refusing what has the shape of a table, but not one sample a row."""

from __future__ import annotations

import re

import numpy as np

from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import UNIT, is_missing, is_number
from jitterlab.importers.columns.rows import SPACES, RawTable
from jitterlab.importers.transcript import clean

_RANK_NAME = re.compile(r"\b(?:percentiles?|perzentile?|quantiles?|pctl|ile)\b|^(?:le|q|p)$")
_COUNTS = {"count", "samples", "frequency"}
_SHARE = re.compile(r"\b(?:cdf|cumulative|rank|percent|percentage|pct|fraction|probability)\b")
_LOAD = re.compile(r"load|util|cpu", re.I)  # A percentage that is no rank.
_RANK = re.compile(r"(?<![\w.])(?:[pq] ?(?:25|50|75|9\d)[\d.,]*|[\d.,]+ ?(?:%|th\b))", re.I)
_STATISTIC = re.compile(rf"(?<![a-z])(?:{names.STATISTIC})(?![a-z])|\d\.\d+-\d+\.\d+$", re.I)
# A value behind a key is in no column, and a list of replies lacks the losses.
_REPLY = re.compile(
    rf"(?i:time|lat|rtt|delay)\w*[=:]\d|(?:\(\d+\.\d+\.\d+\.\d+\)|\bfrom\b).*\d ?{UNIT}\b"
)


def refuse(table: RawTable) -> None:
    """Refuse percentiles, figures per interval and other tools' prose, whatever the column."""
    advice = "not samples; import the samples or the histogram that they were drawn from"
    if _has_column_of_ranks(table) or (len(table.header) > 1 and _has_ranked_rows(table)):
        raise table.source.error(f"the rows are percentiles, {advice}")
    if _is_aggregates(table):
        raise table.source.error(f"the rows are aggregates, such as a second's maximum, {advice}")
    if not any(table.header) and _is_prose(table):
        raise table.source.error(
            "this is the output of an unsupported tool, not a table; write its latencies one a"
            " row under a header such as rtt_us, with NaN for each loss"
        )


def _has_column_of_ranks(table: RawTable) -> bool:
    latencies = [i for i, name in enumerate(table.header) if names.is_latency(name)]
    is_curve = any(map(table.rises, latencies)) and not _COUNTS & set(table.bare)
    for index, name in enumerate(table.bare):
        is_share = (_SHARE.search(name) and not _LOAD.search(name)) or table.header[index] == "%"
        is_share = is_share and any(re.search(r"\d", row[index]) for row in table.sample)
        if (_RANK_NAME.search(name) or (is_share and is_curve)) and index not in latencies:
            steps = np.sign(np.diff(table.numbers(index)))
            if 3 * abs(steps.sum()) >= abs(steps).sum():  # In order, if only for each host.
                return True
    return False


def _has_ranked_rows(table: RawTable) -> bool:
    """Whether the rows are labelled p50 and p99, or 50% and 99%, or just 50 and 99."""
    if _RANK_NAME.search(table.caption.lower()) or len(_RANK.findall(table.caption)) > 1:
        return True
    width = min(2, len(table.header) - 1) if table.delimiter == SPACES else 1
    labels = [" ".join(row[:width]) for row in table.sample]
    ranks = [match[0] for label in labels if (match := _RANK.search(label))]
    title = " ".join(table.header[:width]) + table.caption
    if (_LOAD.search(title) or (ranks and re.search(r"\w\W*%", title))) and all(
        "%" in rank for rank in ranks
    ):
        return False
    figures = sum(bool(_RANK.search(label) or _STATISTIC.search(label)) for label in labels)
    order = [int(re.findall(r"\d\d?", rank + "0")[0]) for rank in ranks if "100" not in rank]
    is_ranked = len(set(ranks)) == len(ranks) and order in (sorted(order), sorted(order)[::-1])
    if is_ranked and max(order, default=0) >= 75 and 2 * figures >= len(labels):
        return True
    first, name = set(table.numbers(0).tolist()), table.header[0]
    has_ranks = {50, 99} <= first or {90, 99} <= first or {0.5, 0.99} <= first
    is_counter = {97, 98} <= first or names.is_position(name) or names.unit_of(name)
    is_curve = len(labels) < 30 and table.rises(0) and (np.diff(table.numbers(-1)) >= 0).all()
    return bool(has_ranks and is_curve and not is_counter)


def _is_aggregates(table: RawTable) -> bool:
    """Running figures may stand beside a column that is named as a plain latency."""
    statistics = [name for name in table.header if names.is_statistic(name)]
    latencies = {
        name for name in table.header if names.is_latency(name) and not names.is_unit(name)
    }
    if latencies - set(statistics):
        labelled = sum(bool(_STATISTIC.search(row[0])) for row in table.sample)
        return labelled > 1 and 2 * labelled >= len(table.sample)
    if len(table.header) > 1 and len(_STATISTIC.findall(table.caption)) > 1:
        return True
    labelled = sum(any(map(_STATISTIC.search, row)) for row in table.sample)
    others = [i for i, name in enumerate(table.header) if name not in statistics]
    is_alone = statistics and all((np.diff(table.numbers(i)) > 0).all() for i in others)
    return bool(latencies or len(statistics) > 1 or is_alone) or 2 * labelled > len(table.sample)


def _is_prose(table: RawTable) -> bool:
    """Sentences are prose, unless they speak of a latency: ``cycle 5 latency 52 us``."""
    row = table.sample[len(table.sample) // 2]
    if table.delimiter != SPACES and all(len(cell.split()) < 4 for cell in row):
        return False
    text = clean(" ".join(cell for cell in row if not is_missing(cell)))
    words = [w for w in text.split() if re.search(r"[^\W\d_]{2}", w) and not is_number(w)]
    is_on_latency = names.metric_of(text) or "took" in words
    return bool(_REPLY.search(text)) or (len(words) > 2 and not is_on_latency)
