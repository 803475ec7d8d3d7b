"""What another program's measurements show of its loops: rows, sequence numbers and times."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jitterlab.store.measurements import Chunk, Figures, Histogram, Measurements, Outcome, Samples

Ints = NDArray[np.int64]
_STEPS_KEPT = 100_000


@dataclass
class LoggedRows:
    """Consecutive rows of one loop that have a value. ``place`` counts the others too."""

    place: Ints
    value_ns: Ints
    seq: Ints | None
    time_ns: Ints | None


class Splitter:
    """Cuts chunks into each thread's rows, each time beginning with that thread's last row."""

    def __init__(self) -> None:
        self.rows: dict[int, int] = defaultdict(int)
        self.empty_rows: dict[int, int] = defaultdict(int)
        self._last: dict[int, list[Ints | None]] = {}

    def split(self, chunk: Chunk) -> Iterator[tuple[int, Ints, LoggedRows]]:
        """Yields a thread, where in the chunk each of its steps ends, and its rows."""
        values = np.asarray(chunk.value_ns, np.int64)
        outcome = np.broadcast_to(1 if chunk.outcome is None else chunk.outcome, len(values))
        threads = np.broadcast_to(0 if chunk.thread is None else chunk.thread, len(values))
        for thread in np.unique(threads).astype(int).tolist():
            own = np.flatnonzero(threads == thread)
            filled = np.flatnonzero(outcome[own] < int(Outcome.LOST))
            at, places = own[filled], self.rows[thread] + filled
            self.rows[thread] += len(own)
            self.empty_rows[thread] += len(own) - len(at)
            if not len(at):
                continue
            seq, time_ns = (
                None if column is None else np.asarray(column)[at].astype(np.int64)
                for column in (chunk.seq, chunk.time_ns)
            )
            columns = [places, values[at], seq, time_ns]
            if before := self._last.get(thread):
                pairs = zip(before, columns, strict=True)
                columns = [None if new is None else np.r_[old, new] for old, new in pairs]
            self._last[thread] = [None if column is None else column[-1:] for column in columns]
            yield thread, at if before else at[1:], LoggedRows(*columns)  # type: ignore[arg-type]


class LoggedLoop:
    """One thread of a log."""

    def __init__(self, rows: int = 0) -> None:
        self.rows = rows
        self.empty_rows = 0
        self.numbered = self.timed = True
        """Whether it has sequence numbers, or times, that never go back."""
        self.unlisted = 0
        """Sequence numbers that have no row."""
        self.span_ns = self.spanned_rows = 0
        """From its first time to its last."""
        self.overslept = 0
        """The whole periods that its long samples took."""
        self.overslept_at_most = 0
        self.steps_ns: Ints = np.zeros(0, np.int64)
        """The first times between neighbouring rows."""

    @property
    def usual_step_ns(self) -> float | None:
        """Its period by its own times, if they are regular."""
        if len(self.steps_ns) < 4:
            return None
        low, middle, high = np.percentile(self.steps_ns, [25, 50, 75])
        return float(middle) if high - low < middle / 2 else None

    @property
    def tick_ns(self) -> int:
        """The resolution of a clock that is too coarse to tell some of its rows apart."""
        return 0 if self.steps_ns.all() else int(np.gcd.reduce(self.steps_ns))

    def add(self, rows: LoggedRows, period_ns: int) -> None:
        apart = np.diff(rows.place)
        if rows.seq is None or not self.numbered or (np.diff(rows.seq) <= 0).any():
            self.numbered, self.unlisted = False, 0
        else:
            self.unlisted += int((np.diff(rows.seq) - apart).clip(0).sum())
        if rows.time_ns is None or (np.diff(rows.time_ns) < 0).any():
            self.timed = False
        else:
            steps = np.diff(rows.time_ns)
            self.span_ns += int(steps.sum())
            self.spanned_rows += int(apart.sum())
            self.steps_ns = np.r_[self.steps_ns, steps[apart == 1]][:_STEPS_KEPT]
        if period_ns:
            # A loop that makes up its cycles follows a long sample with one a period shorter.
            long, following = rows.value_ns[:-1], rows.value_ns[1:]
            alone = following < np.minimum(period_ns, long - 1.5 * period_ns)
            self.overslept += int((long[alone] // period_ns).sum())
            self.overslept_at_most = self.overslept


def survey(data: Measurements, period_ns: int) -> dict[int, LoggedLoop]:
    """Each thread's loop; none if a tool does not say how many samples it took."""
    if isinstance(data, Samples):
        return _of_samples(data.chunks, period_ns)
    if isinstance(data, Histogram):
        return _of_figures(data.figures, data.counts, data.limit_ns or 0, period_ns)
    return _of_figures(data.figures, {}, 0, period_ns)


def _of_samples(chunks: Iterable[Chunk], period_ns: int) -> dict[int, LoggedLoop]:
    splitter, loops = Splitter(), defaultdict[int, LoggedLoop](LoggedLoop)
    for chunk in chunks:
        for thread, _, rows in splitter.split(chunk):
            loops[thread].add(rows, period_ns)
    for thread, count in splitter.rows.items():
        loop = loops[thread]
        loop.rows, loop.empty_rows = count, splitter.empty_rows[thread]
        loop.timed &= loop.span_ns > 0
    return dict(loops)


def _of_figures(
    figures: Sequence[Figures], bins: Mapping[int, Mapping[int, int]], limit_ns: int, period_ns: int
) -> dict[int, LoggedLoop]:
    said = {entry.thread: entry for entry in figures if entry.thread is not None}
    whole = next((entry for entry in figures if entry.thread is None), Figures())
    threads = sorted({*said, *bins}) or [0]
    loops = {}
    for thread in threads:
        entry, own = said.get(thread, whole if len(threads) == 1 else Figures()), bins.get(thread)
        if entry.count is None and own is None:
            return {}
        binned = sum((own or {}).values())
        loop = loops[thread] = LoggedLoop(entry.count or binned + (entry.overflows or 0))
        loop.numbered = loop.timed = False
        if period_ns:
            loop.overslept = sum(n * (value // period_ns) for value, n in (own or {}).items())
            loop.overslept_at_most = loop.overslept
            if (beyond := loop.rows - binned) > 0:
                longest = (entry.max_ns or limit_ns) // period_ns
                loop.overslept += longest + (beyond - 1) * (limit_ns // period_ns)
                loop.overslept_at_most += beyond * longest
    return loops
