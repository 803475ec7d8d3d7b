"""Which column holds the latencies, and in what unit."""

from __future__ import annotations

import numpy as np

from jitterlab.errors import unknown_name
from jitterlab.importers.columns import clock, names
from jitterlab.importers.columns.rows import RawTable, cells_of

_ADVICE = "a column of latencies has a name such as rtt_us"


def choose_column(table: RawTable, wanted: str | None) -> int:
    """Return the index of the column asked for, or of the only one that can be meant."""
    caption = cells_of(table.caption, table.delimiter)
    if len(caption) > 1 and any(map(names.is_latency, caption)) and not (wanted or "").isdecimal():
        raise table.source.error(
            f"the row has {len(table.header)} cells, but the header {table.caption[:80]!r} has"
            f" {len(caption)}; make them agree, and put numbers with a decimal comma in quotes",
            table.first_line,
        )
    index = _only_latency(table) if wanted is None else named_column(table, wanted)
    name, column = table.header[index], f"column {table.label(index)}"
    if names.is_statistic(name):
        raise table.source.error(f"{column} holds aggregates, not samples; import the samples")
    is_clock = names.is_clock(name) and len(table.sample) >= 10
    if (is_clock or names.is_position(name)) and table.rises(index):
        raise table.source.error(f"{column} only rises, like a counter or a clock; {_ADVICE}")
    if wanted is None and _may_be_clock(table, index):
        raise table.source.error(
            f"{column} is ambiguous: it may be a clock. If it holds latencies, pass --column"
            f" {index + 1}"
        )
    return index


def _may_be_clock(table: RawTable, index: int) -> bool:
    """Also one with few rows, coarse ticks or a restart, which does not only rise."""
    name, numbers = table.header[index], table.numbers(index)
    is_clock = numbers.size > 0 and clock.is_clock(table, index)
    if len(table.sample) >= 10:
        return is_clock
    is_named = names.is_clock(name) or (is_clock and names.unit_of(name) == "s")
    return is_named and not (np.diff(numbers) < 0).any()


def _only_latency(table: RawTable) -> int:
    header = {i: name for i, name in enumerate(table.header) if not names.is_statistic(name)}
    found = [i for i, name in header.items() if names.is_latency(name)]
    if len(found) > 1:
        found = [i for i in found if table.numbers(i).size]
    numeric = (i for i in header if 2 * table.numbers(i).size > len(table.sample))
    found = found or [i for i in numeric if not names.is_position(header[i])]
    if len(found) == 1:
        return found[0]
    # Advice must not lead to a counter or a clock.
    found = [i for i in found if names.metric_of(header[i]) or not table.rises(i)] or found
    if all(names.is_clock(header[i]) and table.rises(i) for i in found):
        raise table.source.error(f"no column looks like a latency; {_ADVICE}")
    choices = ", ".join(map(table.label, found))
    raise table.source.error(f"the column is ambiguous; pass --column with one of: {choices}")


def named_column(table: RawTable, wanted: str) -> int:
    header, words = list(enumerate(table.header)), names.words(wanted)
    found = (
        [i for i, name in header if name and name == wanted]
        or [i for i, name in header if name and names.words(name) == words]
        or [i for i, name in header if name and names.without_unit(name).split() == words]
        or [i for i, _ in header if wanted == str(i + 1)]
    )
    if len(found) == 1:
        return found[0]
    if found:
        choices = " or ".join(str(index + 1) for index in found)
        raise table.source.error(f"the column '{wanted}' is ambiguous; pass --column {choices}")
    if any(table.header):
        raise table.source.error(str(unknown_name("column", wanted, table.header)))
    raise table.source.error(f"it has no header; pass --column with a number up to {len(header)}")


def choose_unit(table: RawTable, index: int, given: str | None) -> str | None:
    """The unit of the cells that do not state their own."""
    stated = names.unit_of(table.header[index])
    if stated and given and stated != given:
        problem = f"column {table.label(index)} is in {stated}, --unit says {given}"
        raise table.source.error(f"the unit is ambiguous: {problem}")
    return stated or given
