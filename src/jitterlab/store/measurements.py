"""The three forms of measurements: samples, a histogram, or a tool's summary figures.

All times are nanoseconds. ``None`` means unknown, and stays unknown in every result.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

MaskedInts: TypeAlias = "np.ma.MaskedArray[Any, np.dtype[np.int64]]"


class Outcome(IntEnum):
    """What became of a slot. The numbers are those in the files."""

    OK = 1
    LATE = 2
    LOST = 3
    SKIPPED = 4


@dataclass
class Chunk:
    """Consecutive samples, as integer arrays of one length. All chunks give the same fields."""

    value_ns: ArrayLike
    time_ns: ArrayLike | None = None  # When each sample was due, on any one clock.
    seq: ArrayLike | None = None
    thread: ArrayLike | None = None
    outcome: ArrayLike | None = None  # The value of a lost or skipped slot is ignored.
    others: dict[str, MaskedInts] = field(default_factory=dict)  # Further durations, by column.


@dataclass
class Samples:
    """Every sample, each thread's in the order measured. ``chunks`` is read once."""

    chunks: Iterable[Chunk]


@dataclass
class Figures:
    """What a tool said of one thread, or of the whole run when ``thread`` is None."""

    thread: int | None = None
    count: int | None = None  # Samples that have a value, overflows included.
    min_ns: int | None = None
    mean_ns: float | None = None
    max_ns: int | None = None
    overflows: int | None = None  # Samples beyond a histogram's last bin.
    percentiles_ns: dict[float, int] = field(default_factory=dict)  # {99.9: 81_000}


@dataclass
class Histogram:
    """Counts by thread and by the bin's lower edge: ``{thread: {value_ns: count}}``.

    ``figures`` has each thread's overflows and true extremes, where the tool gave them.
    """

    bin_ns: int
    counts: Mapping[int, Mapping[int, int]]
    figures: Sequence[Figures] = ()
    limit_ns: int | None = None  # Where the overflows begin.


@dataclass
class Summary:
    """Only the tool's own figures: one entry for the run, or one a thread."""

    figures: Sequence[Figures]


Measurements = Samples | Histogram | Summary
