"""When each row of a table was measured, if a column says so in a known unit."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitterlab.common.units import NS_PER_UNIT
from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import floats, matches
from jitterlab.importers.columns.rows import Block, Table
from jitterlab.importers.tables.counter import UNKNOWN, Ints

_NAME = re.compile(r"\b(?:date|datetime|epoch|unix|mono|monotonic|clock|due|zeit)\b|time$")
_ARRIVAL = re.compile(r"\b(?:recv|received|rx|end)\b")
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d"


def is_clock(table: Table, index: int) -> bool:
    """Whether the column holds clock readings by its name, and by rising."""
    name, steps = table.header[index], np.diff(table.numbers(index))
    is_named = names.is_clock(name) or _NAME.search(names.without_unit(name))
    is_rising = (steps > 0).sum() > 3 * (steps < 0).sum()
    return bool(is_named and is_rising and not names.metric_of(name))


@dataclass
class Clock:
    index: int | None = None  # None if the table has no clock.
    unit: str | None = None  # None for ISO dates.
    decimal: str | None = None
    last: int | None = None

    @classmethod
    def find(cls, table: Table, latency: int, first: Block, decimal: str | None) -> Clock:
        """The first clock that can be read. One of arrivals is taken last."""
        bare = list(map(names.without_unit, table.header))
        for index in sorted(range(len(bare)), key=lambda i: bool(_ARRIVAL.search(bare[i]))):
            unit = names.unit_of(table.header[index])
            if re.match(_ISO, table.sample[0][index]):
                unit = None
            elif index == latency or not unit or not is_clock(table, index):
                continue
            cells = first.column(index)[:1000]
            has_commas = table.delimiter != "," and matches(cells, "^[^.]*,[^.]*$").any()
            is_comma = decimal == "comma" or (not decimal and has_commas)
            marks = ["comma", "point"] if is_comma else ["point", "comma"]
            for clock in (cls(index, unit, mark) for mark in marks):
                is_read = clock._parse(cells) != UNKNOWN
                if is_read.any() and (is_read | ~matches(cells, "[0-9]")).all():
                    return clock
        return cls()

    def read(self, block: Block) -> Ints | None:
        """A row without a readable time takes that of the row before it."""
        if self.index is None:
            return None
        times = self._parse(block.column(self.index))
        known = times != UNKNOWN
        start = times[known.argmax()] if self.last is None else self.last
        filled: Ints = np.append(start, times[known])[known.cumsum()]
        self.last = int(filled[-1])
        return filled

    def _parse(self, cells: pa.Array) -> Ints:
        if self.unit is None:
            cells = pc.if_else(matches(cells, _ISO), pc.replace_substring(cells, ",", "."), None)
            for zone in (None, "UTC"):
                with suppress(pa.ArrowInvalid):
                    dates = cells.cast(pa.timestamp("ns", zone))
                    return np.array(dates.cast(pa.int64()).fill_null(UNKNOWN))
            return np.full(len(cells), UNKNOWN)
        values, scale = floats(cells, self.decimal), NS_PER_UNIT[self.unit]
        known = np.abs(values) < 2**62 / scale
        times = np.rint(np.where(known, values, 0) * scale).astype(np.int64)
        # A float cannot hold the nanoseconds since 1970.
        whole = known & np.array(pc.ascii_is_decimal(cells), bool)
        times[whole] = np.array(cells.filter(whole).cast(pa.int64())) * scale
        return np.where(known, times, UNKNOWN)
