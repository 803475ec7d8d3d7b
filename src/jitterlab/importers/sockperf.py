"""sockperf's summary and its --full-log. Without --full-rtt it reports half the round trip."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from jitterlab.importers.base import Imported, Options, count_of, nanoseconds
from jitterlab.importers.rows import numbered_rows
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Chunk, Figures, Measurements, Samples, Summary

NAME = "sockperf"
MEASUREMENT = r"====> avg-|MAX>? observation ="

_HEAD = re.compile(r"^sockperf(?::|\[CLIENT\])|^test was performed using the following", re.M)
_VALUE = r" *(\d+\.\d{3})"
_ROW = r"^(?P<seq>\d{1,15}), *(?P<sent>\d{1,9}\.\d+), *\d+\.\d+, *(?P<value>\d{1,10}\.\d{3})\s*$"
_HOLDS_ROW = re.compile(r"^\d+(?:,|\Z)|\d\.\d{9},")
_FULL_LOG = re.compile(r"test was performed|txTime\(sec\)|\d\.\d{9}, \d")
_ROUNDING_US = 0.002


def recognises(text: Transcript) -> bool:
    return bool(_HEAD.search(text.head) or re.search(MEASUREMENT, text.head))


def read(text: Transcript, options: Options) -> Imported:
    is_full_log = bool(_FULL_LOG.search(text.head))
    report = text.head if is_full_log else "".join(_report_lines(text))
    if failure := re.search(r"No (?:messages were received|valid observations)", report):
        raise text.error(f"sockperf measured nothing ('{failure[0]}')")
    if re.search(r"Summary: Message Rate|\[SERVER\]", report) and "avg-" not in report:
        raise text.error("sockperf times nothing as a server or in throughput mode; use ping-pong")

    def field(name: str, pattern: str) -> re.Match[str]:
        matches = list(re.finditer(pattern, report))
        if not matches:
            raise text.truncated(f"sockperf's {name} is missing")
        if len(matches) > 1:
            raise text.error("it holds two runs or servers, or repeats a line; import one a file")
        return matches[0]

    quantity, mean = field("average latency", rf"====> avg-(\w+)={_VALUE}").groups()
    factor = 1 if quantity == "rtt" else 2
    count = count_of(field("number of observations", r"Total (\d+) observations")[1])
    high = field("maximum", rf"MAX>? observation ={_VALUE}")[1]
    low = field("minimum", rf"MIN>? observation ={_VALUE}")[1]
    losses = field("count of losses", r"dropped\D+(\d+); # duplicated\D+(\d+); # out-of\D+(\d+)")
    data: Measurements
    if is_full_log:
        data = Samples(_chunks(text, factor, count, float(high)))
    else:
        low_ns, mean_ns, high_ns = (factor * nanoseconds(us, "us") for us in (low, mean, high))
        percentiles = {
            float(rank): factor * nanoseconds(us, "us")
            for rank, us in re.findall(rf"percentile +(\d+\.\d+) ={_VALUE}", report)
        }
        data = Summary([Figures(None, count, low_ns, mean_ns, high_ns, None, percentiles)])
    names = ("lost", "duplicates", "reordered")
    counts = dict(zip(names, map(count_of, losses.groups()), strict=True))
    imported = Imported(NAME, "rtt", data, counts)
    if factor == 2:
        imported.notes.append("Doubled: sockperf reported half the round trip (no --full-rtt).")
    return imported


def _report_lines(text: Transcript) -> Iterator[str]:
    wanted = re.compile(r"sockperf|avg-|observation|percentile|messages")
    return (line for _, line in text.lines() if wanted.search(line))


def _chunks(text: Transcript, factor: int, expected: int, high_us: float) -> Iterator[Chunk]:
    found, slowest_us = 0, 0.0
    for number, rows in numbered_rows(text, _ROW):
        if isinstance(rows, str):
            if found and re.search(MEASUREMENT, rows):
                raise text.second_run(number)
            if _HOLDS_ROW.search(rows):
                raise text.unreadable(rows, number)
            continue
        found, slowest_us = found + len(rows["seq"]), max(slowest_us, rows["value"].max())
        yield Chunk(factor * np.rint(rows["value"] * 1e3), np.rint(rows["sent"] * 1e9), rows["seq"])
    if found != expected:
        raise text.truncated(f"it has {found} rows for {expected} observations")
    if abs(slowest_us - high_us) > _ROUNDING_US:
        raise text.truncated(f"its slowest row has {slowest_us} us, but its maximum is {high_us}")
