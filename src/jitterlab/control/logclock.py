"""The unit of a log's ``timestamp`` column, where only the loop's period tells it."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from jitterlab.errors import InputError
from jitterlab.importers import Imported
from jitterlab.store.measurements import Samples

_BARE_CLOCK = re.compile(rb'(?im)(?:^|[,;\t "])(?:time_?stamp|time|ts|t|elapsed)(?=[,;\t "\r\n])')
_HEAD_BYTES = 32 << 10
_LEEWAY = 30
"""Units lie 1,000 apart, so at most one gives steps within this factor of the period."""


def with_clock_unit(
    log: Path, read: Callable[[Path], Imported], period_ns: int, scratch: Path
) -> Path:
    """The log, or a copy in ``scratch`` whose clock has gained its unit."""
    copy = scratch / log.name
    with log.open("rb") as file:
        head = file.read(_HEAD_BYTES) + file.readline(_HEAD_BYTES)
        titles = list(_BARE_CLOCK.finditer(head))[:4]
        if not (titles and period_ns):
            return log
        copy.write_bytes(head)
        if _step_ns(copy, read) is not None:
            return log
        for at, unit in ((t.end(), u) for t in titles for u in (b"_s", b"_ms", b"_us", b"_ns")):
            copy.write_bytes(head[:at] + unit + head[at:])
            if period_ns / _LEEWAY < (_step_ns(copy, read) or 0) < period_ns * _LEEWAY:
                with copy.open("ab") as rest:
                    shutil.copyfileobj(file, rest)
                return copy
    return log


def _step_ns(path: Path, read: Callable[[Path], Imported]) -> float | None:
    """The usual time between a table's first rows, if it has times."""
    with suppress(InputError):
        data = read(path).data
        for chunk in islice(data.chunks, 1) if isinstance(data, Samples) else ():
            if chunk.time_ns is not None and len(steps := np.diff(chunk.time_ns)):
                return float(np.median(steps) or np.mean(steps))
    return None
