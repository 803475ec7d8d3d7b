"""A histogram written as a table: a column of bins, and a column of counts for each CPU."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from jitterlab.common.remarks import Flag
from jitterlab.common.units import NS_PER_UNIT
from jitterlab.importers.base import Imported, Options
from jitterlab.importers.columns import choose_column, choose_unit, names
from jitterlab.importers.columns.layout import SAMPLE_ROWS
from jitterlab.importers.columns.numbers import NumberReader, floats
from jitterlab.importers.columns.rows import Block, Table
from jitterlab.store.measurements import Histogram

MAX_CELLS = 2_000_000
_LEAST_NANOSECONDS = 500  # As for cyclictest, whose -N leaves no other trace in a histogram.
_BIN = re.compile(r"\b(?:bins?|buckets?|class|klasse|range|lower|upper|from|to|low|high|value)\b")
_COUNT = re.compile(
    r"(?:(?:samples?|packets?|events?|cycles?|bin|bucket|latency|num|n|(?:number|no|nr) of) )*"
    r"(?:counts?|cnt|freq(?:uency)?|occurr?ences?|samples|nsamples|hits|anzahl|häufigkeit)"
    r"|(?:num|number of) (?:packets|events|cycles)"
)
_CPU = re.compile(r"(?:cpu|core|thread|thr) ?\d+(?: counts?)?")
_CAPTION = re.compile(r"(?i)histogram|buckets?\b|\bbins\b")
_PADDED = re.compile(r"\d{6,}")
# "10-20" or "[10, 20)". Without its bracket, "10,20" is a number.
_RANGE = (
    r"^(?:[\[(] *([0-9.]+) *[,;]|([0-9.,]+) *(?:->?|\.\.|to|\x{2013})) *[0-9.,]+"
    r" *([a-z\x{b5}]*)[\])]?$"
)


@dataclass(frozen=True)
class Bins:
    column: int
    counts: list[int]  # The columns of counts.
    is_cyclictest: bool = False


def find_bins(table: Table) -> Bins | None:
    """Tell a histogram from samples, and refuse a table that could be either."""
    header = table.header
    used = [i for i in range(len(header)) if any(row[i] for row in table.sample)]
    if len(used) < 2:
        return None
    numeric = [i for i in used if any(row[i][:1].isdigit() for row in table.sample)]
    cells = [row[i] for row in table.sample for i in numeric if row[i]]
    is_padded = len(numeric) > 1 and cells[0][0] == "0" and all(map(_PADDED.fullmatch, cells))
    if is_padded and not any(names.is_latency(header[i]) for i in numeric[1:]):
        is_counter = "seq" in header[numeric[0]].lower()
        return None if is_counter else Bins(numeric[0], numeric[1:], is_cyclictest=True)
    if found := _by_names(table, used):
        return found
    orders = [used, used[::-1]] if len(used) == 2 and not any(header) else [used]  # As by uniq -c.
    for edges, *counts in orders:
        is_counter = names.is_position(header[edges]) and header[edges].lower() != "index"
        if is_counter or not table.rises(edges) or any(names.is_latency(header[i]) for i in counts):
            continue
        if _CAPTION.search(table.caption) or _has_shape_of_counts(table, edges, counts):
            raise table.source.error(
                "this looks like a histogram, not samples. If it is one, name its columns in a"
                " header: latency_us for the bins, and count, or cpu0, cpu1 and so on. If it is"
                " not, name the latencies' column so, and the rising one seq or time"
            )
    return None


def _by_names(table: Table, used: list[int]) -> Bins | None:
    header = table.header
    bare = {i: names.without_unit(header[i]) for i in used}
    named = [i for i in used if not _COUNT.fullmatch(bare[i]) and not _CPU.fullmatch(bare[i])]
    bins = [i for i in named if _BIN.search(bare[i]) or names.metric_of(header[i])]
    bins = bins or [i for i in named if names.is_latency(header[i])]
    if not bins:
        return None
    counts = [i for i in used if i != bins[0] and _holds_counts(table, i, bins[0])]
    others = [header[i] for i in used if i not in counts and i not in bins]
    if not counts or any(names.is_position(name) and not names.is_clock(name) for name in others):
        return None  # A sample a row, perhaps with some other count beside it.
    if any(names.is_clock(name) or names.unit_of(name) == "s" for name in others):
        raise table.source.error(
            f"the rows are aggregates, not samples: each has a time and a count, in column"
            f" {table.label(counts[0])}; if that counts something else, remove it"
        )
    return Bins(bins[0], counts)


def _holds_counts(table: Table, index: int, bins: int) -> bool:
    name, values = names.without_unit(table.header[index]), table.numbers(index)
    steps = np.diff(table.numbers(bins))
    is_ordered = (steps <= 0).sum() <= len(steps) // 4  # Two joined runs fall once.
    if names.unit_of(table.header[index]) or (name == "n" and len(values) < len(table.sample)):
        return False
    if _CPU.fullmatch(name) or (name == "n" and index == 1 and len(table.header) == 2):
        return bool(is_ordered) and not (name == "n" and table.rises(index))
    # "count" may number the rows, and "freq" be the CPU's.
    is_counter = 2 * (np.diff(values) == 1).sum() >= len(values) - 1 and len(values) > 1
    is_counter = is_counter or values.tolist() in ([0], [1])
    if is_counter and (index < bins or not is_ordered):
        return False
    return bool(_COUNT.fullmatch(name)) and (is_ordered or not name.startswith("freq"))


def _has_shape_of_counts(table: Table, edges: int, others: list[int]) -> bool:
    """Whole numbers with a broad peak and a thin tail, where latencies have a floor and spikes."""
    columns = [table.numbers(i) for i in others]
    if any(len(c) < len(table.sample) or not (np.rint(c) == c).all() for c in columns):
        return False
    counts, bins = np.max(columns, axis=0), table.numbers(edges)
    if not counts.any():
        return len(counts) >= SAMPLE_ROWS - 1 and not any(table.header)
    peak, tail = (
        int(counts.argmax()),
        min(np.median(counts), np.median(counts[len(counts) * 3 // 4 :])),
    )
    beside = np.r_[0, counts, 0][[peak, peak + 2]].max()
    if 1 < bins[0] < 1000 and len(counts) < SAMPLE_ROWS - 1:  # Empty bins are left out.
        is_broad = beside >= 10 * max(1, counts[-1])
    else:
        is_broad = bins[0] < 10**6 and beside >= 10 and min(tail, counts[-1] * 10) <= 2
    return bool(is_broad or (not tail and counts[peak] >= 1000))


def read(table: Table, bins: Bins, options: Options, notes: list[str]) -> Imported:
    _check_column(table, bins, options.column)
    unit = choose_unit(table, bins.column, options.unit)
    is_assumed = bins.is_cyclictest and not unit
    unit = "us" if is_assumed else unit
    edges, counts = _read_rows(table, bins, unit, options.decimal, notes)
    if (
        counts.shape[1] > 2
        and bins.is_cyclictest
        and (counts[:, :-1].sum(1) == counts[:, -1]).all()
    ):
        counts = counts[:, :-1]
        notes.append("The last column is left out: it is the sum of the others.")
    if not counts.any():
        raise table.source.error("the histogram holds no sample")
    if is_assumed and edges[counts.any(axis=1)].min() >= _LEAST_NANOSECONDS * NS_PER_UNIT["us"]:
        raise table.source.error("the unit is ambiguous; pass --unit us, or ns for cyclictest -N")
    if is_assumed:
        notes.append(
            "Read as microseconds, cyclictest's default; the file does not state its unit."
        )
    by_thread = {
        thread: dict(zip(edges[column > 0].tolist(), column[column > 0].tolist(), strict=True))
        for thread, column in enumerate(counts.T)
    }
    step = int(np.gcd.reduce(edges - edges[0])) or NS_PER_UNIT[unit or "us"]
    metric = names.metric_of(table.header[bins.column])
    metric = metric or ("wakeup" if bins.is_cyclictest else "latency")
    notes.insert(0, f"Read as a histogram, with its bins in column {table.label(bins.column)}.")
    notes.append("It has no totals: overflows and the true maximum are unknown.")
    data = Histogram(step, by_thread, limit_ns=int(edges.max()) + step)
    imported = Imported("columns", metric, data, notes=notes, flags=[Flag.NO_FOOTER.value])
    imported.options = Options(unit, str(bins.column + 1), options.decimal)
    return imported


def _check_column(table: Table, bins: Bins, wanted: str | None) -> None:
    """One CPU's counts are not picked out: a verdict on them would ignore the other CPUs."""
    whole = [bins.column, *bins.counts] if len(bins.counts) == 1 else [bins.column]
    if wanted is not None and choose_column(table, wanted) not in whole:
        raise table.source.error(
            "this is a histogram, not samples; leave out --column, and all its counts are read"
        )


def _read_rows(
    table: Table, bins: Bins, unit: str | None, decimal: str | None, notes: list[str]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return each row's lower edge, and its counts."""
    numbers = NumberReader(table.source, table.label(bins.column), table.delimiter, unit, decimal)
    blocks: list[NDArray[np.float64]] = []
    for block in table.blocks(notes):
        labels = pc.replace_substring_regex(block.column(bins.column), _RANGE, r"\1\2\3")
        columns = [block.lines, numbers.nanoseconds(labels, block.lines)]
        blocks.append(np.column_stack([*columns, *(_counts(block, i) for i in bins.counts)]))
        if sum(each[:, 2:].size for each in blocks) > MAX_CELLS:
            raise table.source.error(
                f"the histogram is too large: the limit is {MAX_CELLS:,} counts"
            )
    if not blocks:
        raise table.source.error("the histogram holds no sample")
    rows = np.concatenate(blocks)
    wrong = ~((rows >= 0) & (rows < 2**53) & (rows == np.rint(rows))).all(axis=1)
    wrong[-1] |= not rows[:, 2:].clip(0, 2**53).sum() < 2**53
    if wrong.any():
        raise table.source.error("the row is not a bin with counts", int(rows[wrong][0, 0]))
    lines, edges, counts = rows[:, 0], rows[:, 1].astype(np.int64), rows[:, 2:].astype(np.int64)
    repeats = np.delete(lines, np.unique(edges, return_index=True)[1])
    if repeats.size:
        raise table.source.error(
            "this bin is listed twice, as if two runs were joined; a histogram has one row a bin"
            f" and one column a CPU. If column {table.label(bins.counts[0])} holds no counts of"
            " samples, rename it",
            int(repeats[0]),
        )
    return edges, counts


def _counts(block: Block, index: int) -> NDArray[np.float64]:
    """A count has no fraction, so a mark before three digits parts thousands."""
    cells = pc.replace_substring_regex(block.column(index), r"[.,]([0-9]{3})", r"\1")
    cells = pc.replace_substring_regex(cells, "^$", "0")
    return floats(pc.replace_substring(cells, ",", "."), None)
