"""cyclictest's wake-up latencies: histogram, JSON, per-sample (-v) or summary lines."""

from __future__ import annotations

import re

from jitterlab.importers import rt_tests
from jitterlab.importers.base import Imported, Options
from jitterlab.importers.cyclictest import json_file, report, verbose
from jitterlab.importers.transcript import Transcript

NAME = "cyclictest"
MEASUREMENT = r"Act:\s*-?\d+\s+Avg:|# Max Latencies:"

_SAMPLE = re.compile(
    r"^\d{1,4}:[ \d]{8}:|^0: *0: *\d+ *\n+\d+: *[01]: *\d+ *$|^Thread \d+ Interval: \d", re.M
)
_REPORT = re.compile(
    r"^# (?:Histogram *\n+(?:\d{6}|# Total|# Min|\Z)|Min Latencies:|/dev/cpu_dma_latency set)"
    r"|^T: *\d+ *(?:\(|\Z)"
    r"|^0{6} \d{6}.*\n+0{5}1 \d{6}",  # A histogram whose comment lines were filtered out.
    re.MULTILINE,
)


def recognises(text: Transcript) -> bool:
    return rt_tests.is_json_with(text, "resolution_in_ns") or any(
        re.search(pattern, text.head) for pattern in (MEASUREMENT, _SAMPLE, _REPORT)
    )


def read(text: Transcript, options: Options) -> Imported:
    if rt_tests.is_json_with(text, "resolution_in_ns"):
        return json_file.read(text)
    if _SAMPLE.search(text.head):
        return verbose.read(text, options)
    printed = report.Printout(text)
    for number, line in text.lines():
        printed.add(number, line)
    return report.imported_from(printed, options)
