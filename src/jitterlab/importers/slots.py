"""Placing a table's rows in sequence and in time. A gap in the sequence is a run of losses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitterlab.importers.base import NS_PER_UNIT
from jitterlab.importers.columns import names
from jitterlab.importers.columns.numbers import Floats, floats, matches
from jitterlab.importers.columns.rows import Block, Table
from jitterlab.importers.sequence import Counter, Ints, is_shuffled, step_of
from jitterlab.store.measurements import Chunk, Outcome

MAX_MISSING = 10_000_000  # More than the rows that are there.
MAX_THREADS = 1024
_CHUNK = 500_000
_UNKNOWN = np.iinfo(np.int64).min
_SEQUENCE = re.compile(r"\b(?:seq(?:no|nr|num|id|uence|uenz)?|iter(?:ation)?)\b")
# These count rows in some tables only, so their numbers must bear them out.
_MAYBE_SEQUENCE = re.compile(
    r"(?:cycle|sample|packet|pkt|msg|message|frame|loop|request|tick|zyklus)? ?"
    r"(?:index|idx|id|i|n|no|nr|num|number|count|counter|cnt)?"
)
_MORE_CLOCKS = re.compile(r"\b(?:date|datetime|epoch|unix|mono|monotonic|clock|due|zeit)\b|time$")
_ARRIVAL = re.compile(r"\b(?:recv|received|rx|end)\b")
_ISO = r"^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d"


@dataclass(frozen=True)
class Rows:
    block: Block
    value_ns: Floats  # NaN where the cell has no value.
    decimal: str | None


@dataclass(frozen=True)
class _Slots:
    lines: Ints
    value_ns: Floats
    time_ns: Ints | None = None
    seq: Ints | None = None
    thread: Ints | None = None


def chunks(table: Table, latency: int, rows: Iterator[Rows], notes: list[str]) -> Iterator[Chunk]:
    """Yield every slot. The first block shows which columns hold the time and the sequence."""
    head = list(islice(rows, 2))
    if not head:
        return
    clock = _find_clock(table, latency, head[0])
    sequence = _find_sequence(table, latency, head[0].block, len(head) == 1, notes)
    blocks = (
        _Slots(each.block.lines, each.value_ns, clock.read(each.block) if clock else None)
        if sequence is None
        else sequence.place(each, clock.read(each.block) if clock else None)
        for each in chain(head, rows)
    )
    if sequence is None:
        yield from map(_chunk, blocks)
        return
    for slots, ahead in pairwise(chain(blocks, [None])):
        if slots and len(slots.lines):
            yield from map(_chunk, sequence.fill(slots, ahead))
    notes += sequence.notes()


def _chunk(slots: _Slots) -> Chunk:
    outcome = np.where(np.isnan(slots.value_ns), Outcome.LOST, Outcome.OK)
    return Chunk(np.nan_to_num(slots.value_ns), slots.time_ns, slots.seq, slots.thread, outcome)


def is_clock(table: Table, index: int) -> bool:
    """Whether the column holds clock readings by its name, and by rising."""
    name, times = table.header[index], table.numbers(index)
    is_named = names.is_clock(name) or _MORE_CLOCKS.search(names.without_unit(name))
    steps = np.diff(times)
    return bool(
        is_named and not names.metric_of(name) and (steps > 0).sum() > 3 * (steps < 0).sum()
    )


@dataclass
class _Clock:
    index: int
    unit: str | None  # None for ISO dates.
    decimal: str | None = None
    last: int | None = None

    def read(self, block: Block) -> Ints:
        """A row without a readable time takes that of the row before it."""
        times = self.parse(block.column(self.index))
        known = times != _UNKNOWN
        start = times[known.argmax()] if self.last is None else self.last
        source = np.maximum.accumulate(np.where(known, np.arange(1, len(times) + 1), 0))
        times = np.append(start, times)[source]
        self.last = int(times[-1])
        return times

    def parse(self, cells: pa.Array) -> Ints:
        if self.unit is None:
            cells = pc.if_else(matches(cells, _ISO), pc.replace_substring(cells, ",", "."), None)
            for zone in (None, "UTC"):
                with suppress(pa.ArrowInvalid):
                    times = cells.cast(pa.timestamp("ns", zone)).cast(pa.int64())
                    return np.array(times.fill_null(_UNKNOWN))
            return np.full(len(cells), _UNKNOWN)
        values = floats(cells, self.decimal)
        known = np.abs(values) < 2**62 / NS_PER_UNIT[self.unit]
        times = np.rint(np.where(known, values, 0) * NS_PER_UNIT[self.unit]).astype(np.int64)
        # A float cannot hold the nanoseconds since 1970.
        whole = known & np.array(pc.ascii_is_decimal(cells), bool)
        times[whole] = np.array(cells.filter(whole).cast(pa.int64())) * NS_PER_UNIT[self.unit]
        return np.where(known, times, _UNKNOWN)


def _find_clock(table: Table, latency: int, first: Rows) -> _Clock | None:
    found = []
    for index, name in enumerate(table.header):
        if re.match(_ISO, table.sample[0][index]):
            found.append(_Clock(index, None))
        elif index != latency and (unit := names.unit_of(name)) and is_clock(table, index):
            is_comma = (first.decimal or ("comma" if table.delimiter == ";" else None)) == "comma"
            marks = ["comma", "point"] if is_comma else ["point", "comma"]
            found += [_Clock(index, unit, mark) for mark in marks]
    found.sort(
        key=lambda clock: bool(_ARRIVAL.search(names.without_unit(table.header[clock.index])))
    )
    for clock in found:
        cells = first.block.column(clock.index)[:1000]
        is_read = clock.parse(cells) != _UNKNOWN
        if is_read.any() and (is_read | ~matches(cells, "[0-9]")).all():
            return clock
    return None


@dataclass
class _Sequence:
    table: Table
    index: int
    thread_index: int | None
    step: int
    may_fall: bool
    threads: dict[str, int] = field(default_factory=dict)  # Each thread's number.
    counters: dict[int, Counter] = field(default_factory=dict)
    last: dict[int, tuple[int, int]] = field(default_factory=dict)  # A thread's number and time.
    rows: int = 0
    missing: int = 0
    unnumbered: int = 0

    def place(self, rows: Rows, time_ns: Ints | None) -> _Slots:
        """Number the rows. One with neither a number nor a value is blank, and is left out."""
        written = _integers(rows.block.column(self.index))
        keep = (written != _UNKNOWN) | ~np.isnan(rows.value_ns)
        written, thread = written[keep], self._threads(rows.block, keep)
        seq = np.zeros_like(written)
        for number, own in _groups(thread, len(written)):
            counter = self.counters.setdefault(number, Counter(self.step, self.may_fall))
            known = written[own] != _UNKNOWN
            self.unnumbered += int((~known).sum())
            numbers = counter.unwrap(written[own][known]) if known.any() else np.zeros(0, np.int64)
            # A row without a number repeats the one before it, so it hides no gap.
            seq[own] = np.r_[numbers[:1] if known.any() else [counter.top], numbers][known.cumsum()]
        time_ns = None if time_ns is None else time_ns[keep]
        return _Slots(rows.block.lines[keep], rows.value_ns[keep], time_ns, seq, thread)

    def _threads(self, block: Block, keep: np.typing.NDArray[np.bool_]) -> Ints | None:
        if self.thread_index is None:
            return None
        coded = block.column(self.thread_index).filter(keep).dictionary_encode()
        numbers = [
            self.threads.setdefault(n, len(self.threads)) for n in coded.dictionary.to_pylist()
        ]
        if len(self.threads) > MAX_THREADS:
            label = self.table.label(self.thread_index)
            raise self.table.source.error(f"column {label} names over {MAX_THREADS} threads")
        return np.array(numbers, np.int64)[np.array(coded.indices)]

    def fill(self, slots: _Slots, ahead: _Slots | None) -> Iterator[_Slots]:
        """Yield the rows with a lost slot for each number that is missing before them."""
        assert slots.seq is not None
        later = dict(_groups(ahead.thread, len(ahead.lines))) if ahead else {}
        found = []
        for number, own in _groups(slots.thread, len(slots.lines)):
            coming = np.asarray(ahead.seq)[later[number]] if ahead and number in later else own[:0]
            rows, firsts, lengths = self.counters[number].gaps(slots.seq[own], coming)
            found.append((own[rows], firsts, lengths))
        rows, firsts, lengths = map(np.concatenate, zip(*found, strict=True))
        self._count(slots, rows, firsts, lengths)
        # Each gap becomes an entry before the row that ends it, and is then spread out.
        order = np.argsort(np.r_[2 * rows, 2 * np.arange(len(slots.seq)) + 1], kind="stable")
        source = np.r_[rows, np.arange(len(slots.seq))][order]
        starts, sizes = (
            np.r_[firsts, slots.seq][order],
            np.r_[lengths, np.ones_like(slots.seq)][order],
        )
        ends, is_gap = sizes.cumsum(), order < len(rows)
        for first in range(0, int(ends[-1]), _CHUNK):
            places = np.arange(first, min(first + _CHUNK, ends[-1]))
            entry = np.searchsorted(ends, places, side="right")
            row, within = source[entry], places - (ends - sizes)[entry]
            filled = _Slots(
                slots.lines[row],
                np.where(is_gap[entry], np.nan, slots.value_ns[row]),
                None,
                starts[entry] + within * self.step,
                None if slots.thread is None else slots.thread[row],
            )
            yield self._timed(filled, slots, row, is_gap[entry])
        if slots.time_ns is not None:
            for number, own in _groups(slots.thread, len(slots.lines)):
                self.last[number] = int(slots.seq[own[-1]]), int(slots.time_ns[own[-1]])

    def _timed(
        self, filled: _Slots, slots: _Slots, row: Ints, is_gap: np.typing.NDArray[np.bool_]
    ) -> _Slots:
        """Spread the lost slots' times evenly between those of their thread's rows."""
        if slots.time_ns is None or slots.seq is None or filled.seq is None:
            return filled
        times, gaps = slots.time_ns[row], np.flatnonzero(is_gap)
        rows = dict(_groups(slots.thread, len(slots.lines))) if gaps.size else {}
        for number, own in _groups(
            None if filled.thread is None else filled.thread[gaps], len(gaps)
        ):
            seq, known = slots.seq[rows[number]], slots.time_ns[rows[number]]
            last_seq, origin = self.last.get(number, (seq[0], known[0]))
            seq, known = np.r_[last_seq, seq], np.r_[origin, known] - origin
            between = np.interp(filled.seq[gaps[own]], np.sort(seq), known[np.argsort(seq)])
            times[gaps[own]] = origin + np.rint(between).astype(np.int64)
        return replace(filled, time_ns=times)

    def _count(self, slots: _Slots, rows: Ints, firsts: Ints, lengths: Ints) -> None:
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
        known = written != _UNKNOWN
        step, threads, thread_index = None, [], None
        if 2 * known.sum() > len(known):
            others = {i: block.column(i).filter(known) for i in [*bare][:20] if i != index}
            thread_index, threads = _by_thread(written[known], others)
            step = step_of(threads)
        shuffled = any(map(is_shuffled, threads))
        if step and (is_whole or not shuffled) and (index in certain or _counts_rows(threads)):
            return _Sequence(table, index, thread_index, step, not shuffled)
        if index in certain:
            cause = "is not in order" if step else "does not rise in even, whole steps"
            notes.append(f"Column {table.label(index)} {cause}, so missing rows are not counted.")
    return None


def _counts_rows(threads: list[Ints]) -> bool:
    steps = np.concatenate([np.diff(own) for own in threads])
    return bool(steps.all() and 2 * (steps == 1).sum() >= max(1, len(steps)))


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
    if not pc.all(pc.ascii_is_decimal(cells)).as_py():
        cells = pc.replace_substring_regex(
            cells, r"[.,]0{1,2}$|[.,' \x{a0}\x{202f}]([0-9]{3})", r"\1"
        )
    is_integer = matches(cells, "^-?[0-9]{1,18}$")
    return np.array(pc.if_else(is_integer, cells, None).cast(pa.int64()).fill_null(_UNKNOWN))
