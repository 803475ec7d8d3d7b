"""Turning cells into nanoseconds, whichever way the numbers are written."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jitterlab.common.units import NS_PER_UNIT
from jitterlab.importers.base import MAX_LATENCY_NS
from jitterlab.importers.source import Source

_GROUPING = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_MICRO = "u\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}"
UNIT = f"[nm{_MICRO}]?s"
MISSING = r"^(?:|-|na|n/a|#n/a|nan|null|none|lost|timeout)$"
_STYLES = {
    style: rf"[-+]?(?:(?:[1-9][0-9]{{0,2}}(?:[{group}{_GROUPING}][0-9]{{3}})+|[0-9]+)"
    rf"(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:e[-+]?[0-9]+)?"
    for style, (mark, group) in {"point": (".", ","), "comma": (",", ".")}.items()
}
is_number = re.compile(rf"(?:{'|'.join(_STYLES.values())})(?: ?{UNIT})?", re.IGNORECASE).fullmatch
is_missing = re.compile(MISSING, re.IGNORECASE).match

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
UNKNOWN = np.iinfo(np.int64).min  # Stands for a whole number that cannot be read.


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return np.array(pc.match_substring_regex(texts, pattern, ignore_case=True), bool)


def floats(cells: pa.Array, decimal: str | None) -> Floats:
    """Read numbers with this decimal mark. Whatever else a cell holds becomes NaN."""
    if decimal != "comma":
        with suppress(pa.ArrowInvalid):  # The quick way, for numbers as programs write them.
            cells[:20].cast(pa.float64())  # Failing on every cell of a block is slow.
            return np.array(cells.cast(pa.float64()))
    cells = pc.if_else(matches(cells, f"^{_STYLES[decimal or 'point']}$"), cells, "nan")
    group = "." if decimal == "comma" else ","
    cells = pc.replace_substring_regex(cells, f"[{group}{_GROUPING}]", "")
    return np.array(pc.replace_substring(cells, ",", ".").cast(pa.float64()))


@dataclass
class NumberReader:
    """Reads one column, block after block. The first block with a mark settles `decimal`."""

    source: Source
    label: str
    delimiter: str
    unit: str | None
    decimal: str | None

    def nanoseconds(self, cells: pa.Array, lines: NDArray[np.intp]) -> Floats:
        """Convert cells from these lines. A missing value becomes NaN."""

        def refuse(wrong: NDArray[np.bool_], problem: str) -> None:
            if wrong.any():
                cell, line = cells[wrong.argmax()].as_py()[:40], int(lines[wrong.argmax()])
                raise self.source.error(f"{cell!r} in column {self.label} {problem}", line)

        numbers, scale = cells, np.full(len(cells), NS_PER_UNIT.get(self.unit or "", 0))
        if pc.any(pc.ends_with(cells, "s")).as_py():
            for unit, size in reversed(NS_PER_UNIT.items()):  # "s" first: the others end in it.
                scale[matches(cells, unit.replace("u", f"[{_MICRO}]") + "$")] = size
            numbers = pc.replace_substring_regex(cells, f"([0-9.,]) ?{UNIT}$", r"\1")
        if not self.decimal and (marked := matches(numbers, "[0-9][.,]|[.,][0-9]")).any():
            self.decimal = self._find_decimal(numbers)
            if not self.decimal:
                advice = "Pass --decimal point or --decimal comma"
                refuse(marked, f"is ambiguous: decimals or thousands? {advice}")
        values = floats(numbers, self.decimal)
        wrong = ~np.isfinite(values)
        wrong[wrong] = ~matches(cells.filter(wrong), MISSING + "|^-nan$")
        refuse(wrong, f"is not a number with a decimal {self.decimal or 'point'}")
        refuse((scale == 0) & ~np.isnan(values), "has no unit; pass --unit ns|us|ms|s")
        refuse(values < 0, "is negative, which no latency is; if it marks a loss, write NaN")
        refuse(values > MAX_LATENCY_NS / scale.clip(1), "is over a day; check column and unit")
        return np.asarray(np.rint(values * scale))

    def _find_decimal(self, numbers: pa.Array) -> str | None:
        point, comma = (matches(numbers, f"^{pattern}$") for pattern in _STYLES.values())
        if (point != comma).any():
            return "point" if point[(point != comma).argmax()] else "comma"
        # Every mark is followed by three digits, as in 1.234 or 1,234. Whole nanoseconds, or
        # bare numbers among the marked ones, are what thousands separators would look like.
        has_point, has_comma = (matches(numbers, mark)[point] for mark in (r"\.", ","))
        like_thousands = self.unit == "ns" or not (has_point | has_comma).all()
        if not has_comma.any():
            is_point = self.delimiter == "," or not like_thousands or not has_point.any()
            return "point" if is_point else None
        return None if self.delimiter != ";" or like_thousands or has_point.any() else "comma"
