"""Placing a table's rows by thread and by sequence number. A gap is a run of losses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitterlab.importers.columns import names
from jitterlab.importers.columns.counter import Counter
from jitterlab.importers.columns.numbers import UNKNOWN, Floats, Ints, matches
from jitterlab.importers.columns.rows import RawTable, RowBlock
from jitterlab.store.measurements import Chunk, Outcome

MAX_MISSING = 10_000_000  # More than the rows that are there.
MAX_THREADS = 1024
_CHUNK = 500_000
_THREAD = re.compile(r"(?:thread|task|cpu|core)[ _]?(?:id|name|no|nr)?|tid", re.IGNORECASE)
_SENDER = re.compile(r"\b(?:host|node|peer|target|client|flow|stream|channel|worker|topic|pid)\b")
_SEQUENCE = re.compile(r"\b(?:seq(?:no|nr|num|id|uence|uenz)?|iter(?:ation)?)\b")
# These count rows in some tables only, so their numbers must bear them out.
_MAYBE_SEQUENCE = re.compile(
    r"(?:cycle|sample|packet|pkt|msg|message|frame|loop|request|tick|zyklus)? ?"
    r"(?:index|idx|id|i|n|no|nr|num|number|count|counter|cnt)?"
)


@dataclass
class Rows:
    block: RowBlock
    value_ns: Floats  # NaN where the cell has no value.
    time_ns: Ints | None
    thread: Ints = field(init=False)
    seq: Ints = field(init=False)


def chunks(
    table: RawTable, latency: int, rows: Iterator[Rows], notes: list[str]
) -> Iterator[Chunk]:
    """Yield every slot. The first block shows which columns hold the sequence and the thread."""
    first = next(rows, None)
    if not first:
        return
    sequence = _find(table, latency, first.block, notes)
    for each, ahead in pairwise(chain(map(sequence.number, chain([first], rows)), [None])):
        if each and each.seq.size:
            yield from sequence.fill(each, ahead)
    notes += sequence.notes()


@dataclass
class _Sequence:
    table: RawTable
    index: int | None  # None if the rows have no numbers, and so no gaps.
    thread_index: int | None
    step: int = 1
    threads: dict[str, int] = field(default_factory=dict)  # Each thread's number.
    counters: dict[int, Counter] = field(default_factory=dict)
    last_ns: int | None = None
    rows: int = 0
    missing: int = 0

    def number(self, rows: Rows) -> Rows:
        """Give each row its thread and place."""
        if self.index is None:
            rows.thread, rows.seq = self._threads(rows.block), rows.block.lines
            return rows
        written = _integers(rows.block.column(self.index))
        keep = written != UNKNOWN  # A row of empty cells goes, as the numbers tell the losses.
        keep[~keep] = matches(pc.binary_join(rows.block.rows.filter(~keep), ""), r"\S")
        block, written = (
            RowBlock(rows.block.rows.filter(keep), rows.block.lines[keep]),
            written[keep],
        )
        rows = Rows(
            block, rows.value_ns[keep], None if rows.time_ns is None else rows.time_ns[keep]
        )
        rows.thread, rows.seq = self._threads(block), np.zeros_like(written)
        self.rows += len(written)
        for thread, own in _groups(rows.thread).items():
            known = written[own] != UNKNOWN
            first = int(written[own][known.argmax()]) if known.any() else 0
            counter = self.counters.setdefault(thread, Counter(self.step, first, first, first))
            # A row without a number repeats the one before it, so it hides no gap.
            filled = np.append(counter.previous, written[own][known])[known.cumsum()]
            rows.seq[own] = counter.unwrap(filled)
            counter.repeats -= min(counter.repeats, int((~known).sum()))
            if counter.is_disordered or counter.repeats > 2 + self.rows / 10:
                raise self.table.source.error(
                    f"column {self.table.label(self.index)} is out of order or repeats itself, so"
                    " losses cannot be counted. Sort the rows by it; or name the column that tells"
                    " its counters apart 'thread'; or, if it does not count samples, remove it"
                )
        return rows

    def _threads(self, block: RowBlock) -> Ints:
        if self.thread_index is None:
            return np.zeros(len(block.lines), np.int64)
        coded = block.column(self.thread_index).dictionary_encode()
        known = [
            self.threads.setdefault(n, len(self.threads)) for n in coded.dictionary.to_pylist()
        ]
        if len(self.threads) > MAX_THREADS:
            label = self.table.label(self.thread_index)
            raise self.table.source.error(
                f"column {label} names over {MAX_THREADS} threads; rename it"
            )
        return np.asarray(np.array(known, np.int64)[np.array(coded.indices)])

    def _gaps(self, rows: Rows, ahead: Rows | None) -> tuple[Ints, Ints, Ints]:
        """`Counter.gaps` for all threads."""
        found = [(rows.seq[:0],) * 3]
        if self.index is not None:
            later = {n: ahead.seq[own] for n, own in _groups(ahead.thread).items()} if ahead else {}
            for n, own in _groups(rows.thread).items():
                at, firsts, lengths = self.counters[n].gaps(rows.seq[own], later.get(n, own[:0]))
                found.append((own[at], firsts, lengths))
        at, firsts, lengths = map(np.concatenate, zip(*found, strict=True))
        if self.missing + lengths.sum(dtype=float) > MAX_MISSING + self.rows:
            raise self.table.source.error(
                f"column {self.table.label(self.index or 0)} skips {lengths.max():,} numbers here;"
                f" the limit is {MAX_MISSING:,} more lost samples than rows. If another run starts"
                " here, import one run a file; if the column does not count samples, remove it",
                int(rows.block.lines[at[lengths.argmax()]]),
            )
        self.missing += int(lengths.sum())
        return at, firsts, lengths

    def fill(self, rows: Rows, ahead: Rows | None) -> Iterator[Chunk]:
        """Yield the rows with a lost slot for each number that is missing before them."""
        at, firsts, lengths = self._gaps(rows, ahead)
        # Each gap becomes one entry before the row that ends it, and is then spread out.
        sources = np.insert(np.arange(len(rows.seq)), at, at)
        values, starts = np.insert(rows.value_ns, at, np.nan), np.insert(rows.seq, at, firsts)
        gaps = np.insert(np.zeros_like(rows.seq), at, lengths)
        ends = gaps.clip(1).cumsum()
        for first in range(0, int(ends[-1]), _CHUNK):
            places = np.arange(first, min(first + _CHUNK, ends[-1]))
            entry = np.searchsorted(ends, places, side="right")
            row, gap, remaining = sources[entry], gaps[entry], ends[entry] - places
            chunk = Chunk(np.nan_to_num(values[entry]))
            chunk.outcome = np.where(np.isnan(values[entry]), Outcome.LOST, Outcome.OK)
            if self.index is not None:
                chunk.seq = starts[entry] + (gap.clip(1) - remaining) * self.step
            if self.thread_index is not None:
                chunk.thread = rows.thread[row]
            if (times := rows.time_ns) is not None:  # Lost slots share the time between two rows.
                since = np.diff(times, prepend=times[0] if self.last_ns is None else self.last_ns)
                share = np.where(gap, remaining / (gap + 1), 0)
                chunk.time_ns = times[row] - np.rint(since[row] * share).astype(np.int64)
            yield chunk
        self.last_ns = None if rows.time_ns is None else int(rows.time_ns[-1])

    def notes(self) -> Iterator[str]:
        if self.thread_index is not None:
            yield f"Each value of column {self.table.label(self.thread_index)} is a thread."
        counters = self.counters.values()
        for what, count in {
            "rises in steps, within which nothing is lost; step": self.step if self.step > 1 else 0,
            "skips numbers, each a lost sample": self.missing,
            "wraps around; times": sum(counter.wraps for counter in counters),
            "starts again, which may hide losses; times": sum(c.restarts for c in counters),
            "repeats numbers, and every row is kept; rows": sum(c.repeats for c in counters),
        }.items():
            if count and self.index is not None:
                yield f"Column {self.table.label(self.index)} {what}: {count}."


def _find(table: RawTable, latency: int, block: RowBlock, notes: list[str]) -> _Sequence:
    header = table.header
    bare = {
        i: n for i, n in enumerate(table.bare) if i != latency and not names.is_latency(header[i])
    }
    # A column of fractions is a CPU's load. A thread may change its CPU, so that comes last.
    threads = [i for i in bare if _THREAD.fullmatch(header[i]) and not (table.numbers(i) % 1).any()]
    threads.sort(key=lambda i: bare[i].startswith("c"))
    senders = [*threads, *(i for i in bare if _SENDER.search(bare[i]))]
    certain = [i for i, name in bare.items() if _SEQUENCE.search(name)]
    possible = [i for i, name in bare.items() if name and _MAYBE_SEQUENCE.fullmatch(name)]
    if bare.get(0) == "" and table.sample[0][0] in ("0", "1"):
        possible.append(0)
    for index in [*certain, *possible][:5]:
        written = _integers(block.column(index))
        known = written != UNKNOWN
        if 2 * known.sum() > len(known):
            cells = {i: block.column(i).filter(known) for i in senders[:5]}
            thread, steps = _steps_by_thread(written[known], cells)
            rises = steps[steps > 0] if (steps > 0).any() else -steps[steps < 0]
            step = int(np.gcd.reduce(rises)) or 1
            usual = (np.diff(np.unique(written[known])) == (step if bare[index] else 1)).sum()
            is_steady = usual >= max(1 + (step > 1), min(200, len(steps) / 4))
            # A clock's steps have no large common divisor.
            is_even = rises.min() <= 8 * step if rises.size else len(steps) < 3
            if is_even and (index in certain or is_steady):
                return _Sequence(table, index, thread, step)
        if index in certain:
            cause = "does not rise in even, whole steps"
            notes.append(f"Column {table.label(index)} {cause}, so missing rows are not counted.")
    return _Sequence(table, None, threads[0] if threads else None)


def _steps_by_thread(written: Ints, senders: dict[int, pa.Array]) -> tuple[int | None, Ints]:
    """The column within which the numbers rise most steadily. Threads may also share a counter."""
    steps = np.diff(written)
    options: dict[int | None, Ints] = {}
    for index, cells in senders.items() if (steps <= 0).any() else ():
        threads = _groups(np.array(cells.dictionary_encode().indices)).values()
        options[index] = np.concatenate([np.diff(written[own]) for own in threads])
    options[None] = steps
    usual = {
        i: np.unique(s[s > 0], return_counts=True)[1].max(initial=0) for i, s in options.items()
    }
    return max(options.items(), key=lambda option: usual[option[0]])


def _groups(thread: Ints) -> dict[int, Ints]:
    """Each thread's rows."""
    order = np.argsort(thread, kind="stable")
    numbers, starts = np.unique(thread[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts[1:]), strict=False))


def _integers(cells: pa.Array) -> Ints:
    """Read a counter, also as spreadsheets write it: 1,234 and 1.234 and 1234.0 are one number."""
    if pc.all(pc.ascii_is_decimal(cells)).as_py() and pc.max(pc.binary_length(cells)).as_py() < 19:
        return np.array(cells.cast(pa.int64()))
    cells = pc.replace_substring_regex(cells, r"[.,]0{1,2}$|[.,' \x{a0}\x{202f}]([0-9]{3})", r"\1")
    is_integer = matches(cells, "^-?[0-9]{1,18}$")
    return np.array(pc.if_else(is_integer, cells, None).cast(pa.int64()).fill_null(UNKNOWN))
