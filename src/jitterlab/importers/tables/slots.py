"""Placing a table's rows by their sequence column, in which a gap is a run of losses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import Floats, matches
from jitterlab.importers.columns.rows import Block, Table
from jitterlab.importers.tables.counter import UNKNOWN, Counter, Ints, is_shuffled, step_of
from jitterlab.store.measurements import Chunk, Outcome

MAX_MISSING = 10_000_000  # More than the rows that are there.
MAX_THREADS = 1024
_CHUNK = 500_000
_SEQUENCE = re.compile(r"\b(?:seq(?:no|nr|num|id|uence|uenz)?|iter(?:ation)?)\b")
# These count rows in some tables only, so their numbers must bear them out.
_MAYBE_SEQUENCE = re.compile(
    r"(?:cycle|sample|packet|pkt|msg|message|frame|loop|request|tick|zyklus)? ?"
    r"(?:index|idx|id|i|n|no|nr|num|number|count|counter|cnt)?"
)


@dataclass(frozen=True)
class Rows:
    block: Block
    value_ns: Floats  # NaN where the cell has no value.
    time_ns: Ints | None


@dataclass(frozen=True)
class _Numbered:
    lines: Ints
    value_ns: Floats
    time_ns: Ints | None
    seq: Ints
    thread: Ints | None


def chunks(table: Table, latency: int, rows: Iterator[Rows], notes: list[str]) -> Iterator[Chunk]:
    """Yield every slot. The first block shows which column holds the sequence."""
    head = list(islice(rows, 2))
    sequence = head and _find_sequence(table, latency, head[0].block, len(head) == 1, notes)
    if not sequence:
        yield from (_chunk(each.value_ns, each.time_ns) for each in chain(head, rows))
        return
    for numbered, ahead in pairwise(chain(map(sequence.place, chain(head, rows)), [None])):
        if numbered and len(numbered.lines):
            yield from sequence.fill(numbered, ahead)
    notes += sequence.notes()


def _chunk(
    value_ns: Floats, time_ns: Ints | None, seq: Ints | None = None, thread: Ints | None = None
) -> Chunk:
    outcome = np.where(np.isnan(value_ns), Outcome.LOST, Outcome.OK)
    return Chunk(np.nan_to_num(value_ns), time_ns, seq, thread, outcome)


@dataclass
class _Sequence:
    table: Table
    index: int
    thread_index: int | None
    step: int
    may_fall: bool
    threads: dict[str, int] = field(default_factory=dict)  # Each thread's number.
    counters: dict[int, Counter] = field(default_factory=dict)
    last_time_ns: int | None = None
    rows: int = 0
    missing: int = 0
    unnumbered: int = 0

    def place(self, rows: Rows) -> _Numbered:
        """Number the rows. A row of empty cells is left out, as the numbers tell the losses."""
        written = _integers(rows.block.column(self.index))
        keep = written != UNKNOWN
        keep[~keep] = matches(pc.binary_join(rows.block.rows.filter(~keep), ""), r"\S")
        written, thread = written[keep], self._threads(rows.block, keep)
        seq = np.zeros_like(written)
        for number, own in _groups(thread, len(written)):
            counter = self.counters.setdefault(number, Counter(self.step, self.may_fall))
            known = written[own] != UNKNOWN
            self.unnumbered += int((~known).sum())
            numbers = counter.unwrap(written[own][known]) if known.any() else np.zeros(0, np.int64)
            # A row without a number repeats the one before it, so it hides no gap.
            seq[own] = np.r_[numbers[:1] if known.any() else [counter.top], numbers][known.cumsum()]
        time_ns = None if rows.time_ns is None else rows.time_ns[keep]
        return _Numbered(rows.block.lines[keep], rows.value_ns[keep], time_ns, seq, thread)

    def _threads(self, block: Block, keep: NDArray[np.bool_]) -> Ints | None:
        if self.thread_index is None:
            return None
        coded = block.column(self.thread_index).filter(keep).dictionary_encode()
        numbers = [
            self.threads.setdefault(n, len(self.threads)) for n in coded.dictionary.to_pylist()
        ]
        if len(self.threads) > MAX_THREADS:
            label = self.table.label(self.thread_index)
            raise self.table.source.error(f"column {label} names over {MAX_THREADS} threads")
        return np.asarray(np.take(np.array(numbers, np.int64), np.array(coded.indices)))

    def fill(self, slots: _Numbered, ahead: _Numbered | None) -> Iterator[Chunk]:
        """Yield the rows with a lost slot for each number that is missing before them."""
        later = (
            {n: ahead.seq[own] for n, own in _groups(ahead.thread, len(ahead.seq))} if ahead else {}
        )
        found = []
        for number, own in _groups(slots.thread, len(slots.seq)):
            rows, firsts, lengths = self.counters[number].gaps(
                slots.seq[own], later.get(number, own[:0])
            )
            found.append((own[rows], firsts, lengths))
        rows, firsts, lengths = map(np.concatenate, zip(*found, strict=True))
        self._count(slots, rows, firsts, lengths)
        # Each gap becomes one entry before the row that ends it, and is then spread out.
        sources = np.insert(np.arange(len(slots.seq)), rows, rows)
        values = np.insert(slots.value_ns, rows, np.nan)
        starts = np.insert(slots.seq, rows, firsts)
        gaps = np.insert(np.zeros_like(slots.seq), rows, lengths)
        ends = gaps.clip(1).cumsum()
        for first in range(0, int(ends[-1]), _CHUNK):
            places = np.arange(first, min(first + _CHUNK, ends[-1]))
            entry = np.searchsorted(ends, places, side="right")
            row, gap, remaining = sources[entry], gaps[entry], ends[entry] - places
            seq = starts[entry] + (gap.clip(1) - remaining) * self.step
            times = self._times(slots.time_ns, row, np.where(gap, remaining / (gap + 1), 0))
            yield _chunk(
                values[entry], times, seq, None if slots.thread is None else slots.thread[row]
            )
        self.last_time_ns = None if slots.time_ns is None else int(slots.time_ns[-1])

    def _times(self, times: Ints | None, row: Ints, share: Floats) -> Ints | None:
        """A lost slot lies this share of the way from its row back to the row before."""
        if times is None:
            return None
        since = np.diff(times, prepend=times[0] if self.last_time_ns is None else self.last_time_ns)
        return np.asarray(times[row] - np.rint(since[row] * share).astype(np.int64))

    def _count(self, slots: _Numbered, rows: Ints, firsts: Ints, lengths: Ints) -> None:
        self.rows += len(slots.lines)
        if self.missing + lengths.sum(dtype=float) > MAX_MISSING + self.rows:
            widest = lengths.argmax()
            raise self.table.source.error(
                f"column {self.table.label(self.index)} skips {lengths[widest]:,} numbers here,"
                f" from {firsts[widest]}; the limit is {MAX_MISSING:,} more lost samples than rows."
                " If another run starts here, import one run a file; if the column does not"
                " count samples, remove it",
                int(slots.lines[rows[widest]]),
            )
        self.missing += int(lengths.sum())

    def notes(self) -> list[str]:
        column, counters = f"Column {self.table.label(self.index)}", self.counters.values()
        wraps, restarts = sum(c.wraps for c in counters), sum(c.restarts for c in counters)
        repeats = sum(c.repeats for c in counters) - self.unnumbered
        notes = []
        if self.thread_index is not None:
            notes.append(f"{column} counts each {self.table.label(self.thread_index)} by itself.")
        if self.step != 1:
            notes.append(f"{column} rises by {self.step}; numbers in between are not losses.")
        if self.missing:
            notes.append(f"{column} skips numbers, each a lost sample: {self.missing}.")
        if wraps:
            notes.append(f"{column} wraps around; times: {wraps}.")
        if restarts:
            notes.append(f"{column} starts again, which may hide losses; times: {restarts}.")
        if repeats > 0:
            notes.append(f"{column} repeats numbers, and every row is kept; repeats: {repeats}.")
        if self.unnumbered:
            notes.append(f"{column} has rows without a number: {self.unnumbered}.")
        return notes


def _find_sequence(
    table: Table, latency: int, block: Block, is_whole: bool, notes: list[str]
) -> _Sequence | None:
    bare = {i: names.without_unit(name) for i, name in enumerate(table.header) if i != latency}
    bare = {i: name for i, name in bare.items() if not names.is_latency(table.header[i])}
    certain = [i for i, name in bare.items() if _SEQUENCE.search(name)]
    possible = [i for i, name in bare.items() if name and _MAYBE_SEQUENCE.fullmatch(name)]
    if bare.get(0) == "" and table.sample[0][0] in ("0", "1"):
        possible.append(0)
    for index in [*certain, *possible][:5]:
        written = _integers(block.column(index))
        known = written != UNKNOWN
        threads: list[Ints] = []
        step = thread_index = None
        if 2 * known.sum() > len(known):
            others = {i: block.column(i).filter(known) for i in [*bare][:20] if i != index}
            thread_index, threads = _by_thread(written[known], others)
            step = step_of(threads)
        shuffled = any(map(is_shuffled, threads))
        is_steady = step and _rises_by(step if bare[index] else 1, threads)
        if step and (is_whole or not shuffled) and (index in certain or is_steady):
            return _Sequence(table, index, thread_index, step, not shuffled)
        if index in certain:
            cause = "is not in order" if step else "does not rise in even, whole steps"
            notes.append(f"Column {table.label(index)} {cause}, so missing rows are not counted.")
    return None


def _rises_by(step: int, threads: list[Ints]) -> bool:
    steps = np.concatenate([np.diff(own) for own in threads])
    return bool(steps.all() and 2 * (steps == step).sum() >= max(1 + (step > 1), len(steps)))


def _by_thread(written: Ints, others: dict[int, pa.Array]) -> tuple[int | None, list[Ints]]:
    """Part the numbers by the column, if any, under which they rise most steadily."""
    best: tuple[int | None, list[Ints]] = None, [written]
    if (np.diff(written) > 0).all():
        return best
    for index, cells in others.items():
        coded = cells.dictionary_encode()
        if 1 < len(coded.dictionary) <= min(MAX_THREADS, len(written) / 1.5):
            threads = [written[own] for _, own in _groups(np.array(coded.indices), len(written))]
            if _unsteadiness(threads) < _unsteadiness(best[1]):
                best = index, threads
    return best


def _unsteadiness(threads: list[Ints]) -> float:
    steps = np.concatenate([np.diff(own) for own in threads])
    usual = np.unique(steps[steps > 0], return_counts=True)[1].max(initial=0)
    return float(len(steps) - usual + (steps <= 0).sum() + len(threads) / 2)


def _groups(thread: Ints | None, size: int) -> list[tuple[int, Ints]]:
    """Each thread's number and rows."""
    if thread is None or not size:
        return [(0, np.arange(size))] if size else []
    order = np.argsort(thread, kind="stable")
    numbers, starts = np.unique(thread[order], return_index=True)
    return list(zip(numbers.tolist(), np.split(order, starts[1:]), strict=True))


def _integers(cells: pa.Array) -> Ints:
    """Read a counter, also as spreadsheets write it: 1,234 and 1.234 and 1234.0 are one number."""
    if pc.all(pc.ascii_is_decimal(cells)).as_py() and pc.max(pc.binary_length(cells)).as_py() < 19:
        return np.array(cells.cast(pa.int64()))
    cells = pc.replace_substring_regex(cells, r"[.,]0{1,2}$|[.,' \x{a0}\x{202f}]([0-9]{3})", r"\1")
    is_integer = matches(cells, "^-?[0-9]{1,18}$")
    return np.array(pc.if_else(is_integer, cells, None).cast(pa.int64()).fill_null(UNKNOWN))
