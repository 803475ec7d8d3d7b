"""Stalls: the longest time from a slot being due until it, or a later slot, was answered.

A stalled ``ping`` skips slots and records no delay, so no maximum of its samples shows the stall.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from jitterlab.analysis.distribution import combine, describe, plain_blocks
from jitterlab.common.remarks import Flag
from jitterlab.store.run import Block, Run

_NEVER = np.iinfo(np.int64).max
# These time every wake-up from when it was due, so a stall is one of their samples.
_WAKEUP_TOOLS = ("cyclictest", "rtla timerlat")
_BLIND = Flag.EVENTS_LOST
_known: WeakKeyDictionary[Run, int | None] = WeakKeyDictionary()


def longest_gap_ns(run: Run) -> int | None:
    """A run's longest gap, or None where its data could hide a stall.

    Slots that are still unanswered when the run ends count until that end.
    """
    if run not in _known:
        _known[run] = _measure(run)
    return _known[run]


def worst_gap_ns(runs: Sequence[Run]) -> int | None:
    """The longest gap of any of the runs. Unknown if one of theirs is."""
    return combine(max, map(longest_gap_ns, runs))


def blocks_noting_gap(run: Run, metric: str) -> Iterator[Block]:
    """For ``describe``: works out the run's longest gap on the way, which saves a reading."""
    if run in _known or not run.from_probe or metric == "period" or run.record.has_flag(_BLIND):
        yield from plain_blocks(run, metric)
        return
    walk = _Walk()
    for block, response in run.blocks_with_response(metric):
        walk.add(response)
        yield block
    _known[run] = walk.end(_probe_slot_ns(run))


class _Walk:
    """Takes slots in the order of their ``time_ns``, each answered ``value_ns`` after it."""

    def __init__(self) -> None:
        self._longest = 0
        self._last_due: int | None = None
        # The slots whose earliest answer so far a later slot's may still overtake.
        self._due = self._answered = np.zeros(0, np.int64)

    def add(self, block: Block) -> None:
        assert block.time_ns is not None
        answers = block.time_ns + block.value_ns
        # No gap is longer than its slot's own response, so few slots can set a record.
        suspect = block.value_ns > self._longest
        if block.absent is not None:
            answers[block.absent] = _NEVER
            suspect |= block.absent
        suspect[0] = True
        starts = np.flatnonzero(suspect)
        due = np.concatenate([self._due, block.time_ns[starts]])
        answered = np.concatenate([self._answered, np.minimum.reduceat(answers, starts)])
        answered = np.minimum.accumulate(answered[::-1])[::-1]
        self._last_due = int(block.time_ns[-1])
        settled = int(np.count_nonzero(answered <= self._last_due))
        self._longest = int((answered[:settled] - due[:settled]).max(initial=self._longest))
        # Of the slots that wait for one answer, the first waits longest.
        self._answered, firsts = np.unique(answered[settled:], return_index=True)
        self._due = due[settled:][firsts]

    def end(self, slot_ns: int) -> int | None:
        """The longest gap, given how long the last slot lasts."""
        if self._last_due is None:
            return None
        answered = np.where(self._answered == _NEVER, self._last_due + slot_ns, self._answered)
        return int((answered - self._due).max(initial=self._longest))


def _measure(run: Run) -> int | None:
    if run.record.has_flag(_BLIND):
        return None
    if run.from_probe:
        return _longest(run.blocks("response", ["time_ns"]), _probe_slot_ns(run))
    record, origin = run.record, run.record.origin
    if run.form is None or record.has_flag(Flag.NO_FOOTER, Flag.UNCOUNTED):
        return None
    if origin.get("log_format", origin.get("tool")) in _WAKEUP_TOOLS:
        column = (origin.get("options") or record.requested.get("probe") or {}).get("column")
        ends_early = str(column).lower().startswith("irq")  # Before the thread runs.
        return None if ends_early else describe([run], "wakeup").max_ns
    period_ns = (record.requested.get("probe") or {}).get("period_ns")
    is_timed = "time_ns" in run.columns and origin.get("period_is_stated", True)
    if period_ns and is_timed and _times_show_every_slot(run, period_ns):
        return _longest(_from_due_times(run, period_ns), period_ns)
    return None


def _longest(blocks: Iterable[Block], slot_ns: int) -> int | None:
    walk = _Walk()
    for block in blocks:
        walk.add(block)
    return walk.end(slot_ns)


def _probe_slot_ns(run: Run) -> int:
    """Without a period, the next slot is due when the last one times out."""
    settings = run.record.data["probe"].get("settings", {})
    return int(settings.get("period_ns") or settings.get("timeout_ns") or 0)


def _from_due_times(run: Run, period_ns: int) -> Iterator[Block]:
    """Another tool logs when it acted. It was due a period after its previous row at the latest."""
    previous = None
    for block in run.blocks(run.record.metric, ["time_ns"]):
        assert block.time_ns is not None
        times = block.time_ns
        before = np.r_[times[0] if previous is None else previous, times[:-1]]
        due, previous = np.minimum(times, before + period_ns), times[-1]
        yield Block(times - due + block.value_ns, block.absent, time_ns=due)


def _times_show_every_slot(run: Run, period_ns: int) -> bool:
    """Whether the rows are one loop's, in order, and span the slots that are stated as missing."""
    if "thread" in run.columns:
        return False
    first = last = None
    for block in run.blocks(run.record.metric, ["time_ns"]):
        assert block.time_ns is not None
        times = block.time_ns
        if (np.diff(times, prepend=times[0] if last is None else last) < 0).any():
            return False
        first, last = int(times[0]) if first is None else first, int(times[-1])
    if first is None or last is None:
        return False
    spanned = round((last - first) / period_ns) + 1
    found = describe([run], run.record.metric)
    return not found.absent or found.slots <= spanned + 1
