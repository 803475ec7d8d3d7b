"""Reading the rows of a long log as arrays, without losing the lines between them."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jitterlab.importers.transcript import Transcript

Columns = dict[str, NDArray[np.float64]]


def numbered_rows(
    text: Transcript, row: str, whole: str = ""
) -> Iterator[tuple[int, Columns | str]]:
    """Yield, in order and with line numbers, runs of rows and each other line that is not blank.

    Rows come as the named groups of `row`. One without a line end must also match `whole`.
    """
    for first, lines in text.line_arrays():
        found = pc.extract_regex(lines, row)
        last = len(lines) - 1
        if found[last].is_valid and not re.match(whole, lines[last].as_py()):
            raise text.cut_off(first + last)
        is_other = pc.and_(found.is_null(), pc.not_equal(lines, ""))
        start = 0
        for stop in [*pc.indices_nonzero(is_other).to_pylist(), len(lines)]:
            if stop > start and len(rows := found[start:stop].drop_null()):
                columns = {
                    group.name: np.array(rows.field(group.name).cast(pa.float64()))
                    for group in rows.type
                }
                yield first + start, columns
            if stop <= last:
                yield first + stop, lines[stop].as_py() + ("\n" if stop < last else "")
            start = stop + 1
