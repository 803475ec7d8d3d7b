"""A histogram written as a table: a column of bins, and a column of counts for each CPU."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from jitterlab.common.units import NS_PER_UNIT
from jitterlab.importers.base import Imported, Options
from jitterlab.importers.columns import names
from jitterlab.importers.columns.choice import choose_unit, named_column
from jitterlab.importers.columns.layout import SAMPLE_ROWS
from jitterlab.importers.columns.numbers import Ints, NumberReader, floats
from jitterlab.importers.columns.rows import RawTable
from jitterlab.store.measurements import Histogram

MAX_CELLS = 2_000_000
_LIKE_NANOSECONDS = 500_000  # A first bin this high is the only trace of cyclictest -N.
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


def find_bins(table: RawTable) -> Bins | None:
    """Tell a histogram from samples, and refuse a table that could be either."""
    header = table.header
    used = [i for i in range(len(header)) if any(row[i] for row in table.sample)]
    numeric = [i for i in used if any(row[i][:1].isdigit() for row in table.sample)]
    if len(numeric) < 2:
        if numeric and _is_bare_bins(table, numeric[0]):
            raise table.source.error(
                "this looks like a histogram's bins without their counts; import it with them. If"
                " each row is one sample, number the rows in a column named seq"
            )
        return None
    cells = [row[i] for row in table.sample for i in numeric if row[i]]
    is_padded = cells[0][0] == "0" and all(map(_PADDED.fullmatch, cells))
    if is_padded and not any(names.is_latency(header[i]) for i in numeric[1:]):
        return None if "seq" in header[numeric[0]].lower() else Bins(numeric[0], numeric[1:], True)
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


def _is_bare_bins(table: RawTable, index: int) -> bool:
    """Whether the only column of numbers rises, and something else about it says histogram."""
    others, numbers = table.bare[:index] + table.bare[index + 1 :], table.numbers(index)
    if not table.rises(index) or names.is_position(table.header[index]):
        return False
    return bool(
        any(_COUNT.fullmatch(name) or _CPU.fullmatch(name) for name in others)
        or re.search(r"\b(?:bins?|buckets?|class|klasse|lower|upper)\b", table.bare[index])
        or any(map(_CAPTION.search, table.titles.values()))
        or (numbers[0] == 0 and np.allclose(np.diff(numbers), numbers[1]))
    )


def _by_names(table: RawTable, used: list[int]) -> Bins | None:
    header, bare = table.header, table.bare
    named = [i for i in used if not _COUNT.fullmatch(bare[i]) and not _CPU.fullmatch(bare[i])]
    bins = [i for i in named if _BIN.search(bare[i]) or names.metric_of(header[i])]
    bins = bins or [i for i in named if names.is_latency(header[i])]
    if not bins:
        return None
    steps = np.diff(table.numbers(bins[0]))
    is_ordered = bool((steps <= 0).sum() <= len(steps) // 4)  # Two joined runs fall once.
    counts = [i for i in used if i != bins[0] and _holds_counts(table, i, bins[0], is_ordered)]
    others = [header[i] for i in used if i not in counts and i not in bins]
    if not counts or any(names.is_position(name) and not names.is_clock(name) for name in others):
        return None  # A sample a row, perhaps with some other count beside it.
    if any(names.is_clock(name) or names.unit_of(name) == "s" for name in others):
        raise table.source.error(
            f"the rows are aggregates, not samples: each has a time and a count, in column"
            f" {table.label(counts[0])}; if that counts something else, remove it"
        )
    if not is_ordered or (_counts_rows(table, counts[0]) and len(counts) == 1):
        raise table.source.error(
            "the table is ambiguous. If it is a histogram, sort it by its bins and name its counts"
            f" 'frequency'; if each row is one sample, remove column {table.label(counts[0])}"
        )
    return Bins(bins[0], counts)


def _counts_rows(table: RawTable, index: int) -> bool:
    """Whether a column named ``count`` may just number the rows."""
    values = table.numbers(index)
    is_steady = 2 * (np.diff(values) == 1).sum() >= len(values) - 1 > 0
    return table.bare[index] != "frequency" and (bool(is_steady) or values.tolist() in ([0], [1]))


def _holds_counts(table: RawTable, index: int, bins: int, is_ordered: bool) -> bool:
    name = table.bare[index]
    is_counter = _counts_rows(table, index) and (index < bins or not is_ordered or name == "n")
    if _CPU.fullmatch(name) or name in ("freq", "frequency"):  # Else its latency, or its speed.
        return is_ordered and not names.unit_of(table.header[index])
    is_named = _COUNT.fullmatch(name) or (table.bare[1:] == [name] == ["n"] and is_ordered)
    return bool(is_named) and not is_counter and not names.unit_of(table.header[index])


def _has_shape_of_counts(table: RawTable, edges: int, others: list[int]) -> bool:
    """Whole numbers with a broad peak and a thin tail, where latencies have a floor and spikes."""
    columns = [table.numbers(i) for i in others]
    if any(len(c) < len(table.sample) or not (np.rint(c) == c).all() for c in columns):
        return False
    counts, bins = np.max(columns, axis=0), table.numbers(edges)
    if not counts.any():
        return len(counts) >= SAMPLE_ROWS - 1 and not any(table.header)
    peak = int(counts.argmax())
    tail = min(np.median(counts), np.median(counts[len(counts) * 3 // 4 :]))
    beside = np.r_[0, counts, 0][[peak, peak + 2]].max()
    if 1 < bins[0] < 1000 and len(counts) < SAMPLE_ROWS - 1:  # Empty bins are left out.
        is_broad = beside >= 10 * max(1, counts[-1])
    else:
        is_broad = bins[0] < 10**6 and beside >= 10 and min(tail, counts[-1] * 10) <= 2
    return bool(is_broad or (not tail and counts[peak] >= 1000))


def read(table: RawTable, bins: Bins, options: Options) -> Imported:
    # One CPU's counts are not picked out: a verdict on them would ignore the other CPUs.
    whole = [bins.column, *bins.counts] if len(bins.counts) == 1 else [bins.column]
    if options.column is not None and named_column(table, options.column) not in whole:
        raise table.source.error("this is a histogram, not samples; leave out --column")
    notes = [f"Read as a histogram, with its bins in column {table.label(bins.column)}."]
    stated = choose_unit(table, bins.column, options.unit)
    unit = stated or ("us" if bins.is_cyclictest else None)
    edges, counts = _read_rows(table, bins, Options(unit, decimal=options.decimal), notes)
    if bins.is_cyclictest and len(counts) > 2 and (counts[:-1].sum(0) == counts[-1]).all():
        counts = counts[:-1]
        notes.append("The last column is left out: it is the sum of the others.")
    if unit != stated:
        if edges[counts.any(0)].min() >= _LIKE_NANOSECONDS:
            raise table.source.error(
                "the unit is ambiguous; pass --unit us, or ns for cyclictest -N"
            )
        notes.append("Read as microseconds, cyclictest's default; the file states no unit.")
    by_thread = {
        thread: dict(zip(edges[column > 0].tolist(), column[column > 0].tolist(), strict=True))
        for thread, column in enumerate(counts)
    }
    step = int(np.gcd.reduce(edges - edges[0])) or NS_PER_UNIT[unit or "us"]
    data = Histogram(step, by_thread, limit_ns=int(edges.max()) + step)
    metric = names.metric_of(table.header[bins.column])
    metric = metric or ("wakeup" if bins.is_cyclictest else "latency")
    imported = Imported("columns", metric, data, notes=notes)
    imported.options = Options(unit, str(bins.column + 1), options.decimal)
    imported.mark_incomplete("It has no totals: overflows and the true maximum are unknown.")
    return imported


def _read_rows(
    table: RawTable, bins: Bins, options: Options, notes: list[str]
) -> tuple[Ints, Ints]:
    """Return the bins' lower edges, and each thread's counts."""
    source, label = table.source, table.label(bins.column)
    numbers = NumberReader(source, label, table.delimiter, options.unit, options.decimal)
    rows = np.zeros((2 + len(bins.counts), 0))
    for block in table.blocks(notes):
        labels = pc.replace_substring_regex(block.column(bins.column), _RANGE, r"\1\2\3")
        columns = [block.lines, numbers.nanoseconds(labels, block.lines)]
        for index in bins.counts:  # A count has no fraction, so a mark parts thousands.
            cells = pc.replace_substring_regex(block.column(index), r"[.,]([0-9]{3})", r"\1")
            cells = pc.replace_substring(pc.replace_substring_regex(cells, "^$", "0"), ",", ".")
            columns.append(floats(cells, None))
        rows = np.hstack([rows, np.array(columns)])
        if rows[2:].size > MAX_CELLS:
            raise source.error(f"the histogram is too large: the limit is {MAX_CELLS:,} counts")
    wrong = ~((rows >= 0) & (rows == np.rint(rows))).all(0) | ~(rows[2:].sum(0).cumsum() < 2**53)
    if wrong.any():
        raise source.error("the row is not a bin with counts", int(rows[0][wrong][0]))
    if not rows[2:].any():
        raise source.error("the histogram holds no sample")
    repeats = np.delete(rows[0], np.unique(rows[1], return_index=True)[1])
    if repeats.size:
        raise source.error(
            "this bin is listed twice, as if two runs were joined; import one run a file. If each"
            f" row is one sample, remove column {table.label(bins.counts[0])}",
            int(repeats[0]),
        )
    return rows[1].astype(np.int64), rows[2:].astype(np.int64)
