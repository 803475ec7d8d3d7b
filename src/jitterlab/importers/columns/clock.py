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
from jitterlab.importers.columns.numbers import UNKNOWN, Ints, floats, matches
from jitterlab.importers.columns.rows import RawTable, RowBlock

_NAME = re.compile(r"\b(?:date|datum|epoch|unix|mono|monotonic|clock|due|zeit)\b|time$")
_ARRIVAL = re.compile(r"\b(?:recv|received|rx|end)\b")
_UNREAD = "A row whose time cannot be read takes that of the row before it."
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d"


def is_clock(table: RawTable, index: int) -> bool:
    """Whether the column has a clock's name, and no numbers that go up and down."""
    name, steps = table.header[index], np.diff(table.numbers(index))
    is_named = names.is_clock(name) or _NAME.search(table.bare[index])
    is_rising = (steps > 0).sum() > 3 * (steps < 0).sum() or not table.numbers(index).size
    return bool(is_named and is_rising and not names.metric_of(name))


def find(table: RawTable, latency: int, decimal: str | None, notes: list[str]) -> Clock | None:
    """The first column of times that can be read. One of arrivals is taken last."""
    dated = [i for i, cell in enumerate(table.sample[0]) if re.match(_ISO, cell)]
    found = [i for i in range(len(table.header)) if i in dated or is_clock(table, i)]
    found = [i for i in found if i != latency]
    for index in sorted(found, key=lambda i: bool(_ARRIVAL.search(table.bare[i]))):
        cells = pa.array([row[index] for row in table.sample])
        has_commas = table.delimiter != "," and matches(cells, "^[^.]*,[^.]*$").any()
        unit = None if index in dated else names.unit_of(table.header[index])
        clock = Clock(table, index, unit, decimal or ("comma" if has_commas else "point"), notes)
        is_read = clock.parse(cells) != UNKNOWN
        if is_read.any() and (is_read | ~matches(cells, "[0-9]")).all():
            return clock
    if found:
        advice = "write ISO dates, or numbers with their unit in the header, as in time_s"
        notes.append(f"The times in column {table.label(found[0])} are not read; {advice}.")
    return None


@dataclass
class Clock:
    table: RawTable
    index: int
    unit: str | None  # None for ISO dates.
    decimal: str
    notes: list[str]
    last_ns: int | None = None

    def read(self, block: RowBlock) -> Ints:
        times = self.parse(block.column(self.index))
        known = times != UNKNOWN
        if not known.all() and _UNREAD not in self.notes:
            self.notes.append(_UNREAD)
        start = times[known.argmax()] if self.last_ns is None else self.last_ns
        filled: Ints = np.append(start, times[known])[known.cumsum()]
        self.last_ns = int(filled[-1])
        return filled

    def parse(self, cells: pa.Array) -> Ints:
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
