"""Stalls: the longest time from a slot being due until it, or a later slot, was answered.

A stalled ``ping`` skips slots and records no delay, so no maximum of its samples shows the stall.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from jitterlab.analysis.distribution import combine, describe
from jitterlab.analysis.tally import Ints
from jitterlab.store.run import Run

_NEVER = np.iinfo(np.int64).max
# These time every wake-up from when it was due, so a stall is one of their samples.
_WAKEUP_TOOLS = ("cyclictest", "rtla timerlat")
_known: WeakKeyDictionary[Run, int | None] = WeakKeyDictionary()

_Slots = tuple[Ints, Ints]  # When each was due, in rising order, and when it was answered.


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


def _measure(run: Run) -> int | None:
    if run.from_probe:
        settings = run.record.data["probe"].get("settings", {})
        # Without a period, the next slot is due when the last one times out.
        slot_ns = settings.get("period_ns") or settings.get("timeout_ns") or 0
        return _longest(_probe_slots(run), slot_ns)
    if run.form is None or "no-footer" in run.record.flags:
        return None
    if run.record.origin.get("tool") in _WAKEUP_TOOLS:
        return describe([run], "wakeup").max_ns
    period_ns = (run.record.requested.get("probe") or {}).get("period_ns")
    if period_ns and "time_ns" in run.columns and _times_show_every_slot(run, period_ns):
        return _longest(_logged_slots(run, period_ns), period_ns)
    return None


def _longest(blocks: Iterable[_Slots], slot_ns: int) -> int | None:
    """Walk the slots once. Those that a later answer may still overtake wait for the next block."""
    longest = 0
    due = answered = np.zeros(0, np.int64)
    last_due = None
    for more_due, more_answered in blocks:
        due, answered = np.concatenate([due, more_due]), np.concatenate([answered, more_answered])
        last_due = int(due[-1])
        np.minimum.accumulate(answered[::-1], out=answered[::-1])
        settled = int(np.searchsorted(answered, last_due, side="right"))
        longest = int((answered[:settled] - due[:settled]).max(initial=longest))
        # Of the slots that wait for one answer, the first waits longest.
        answered, firsts = np.unique(answered[settled:], return_index=True)
        due = due[settled:][firsts]
    if last_due is None:
        return None
    answered[answered == _NEVER] = last_due + slot_ns
    return int((answered - due).max(initial=longest))


def _probe_slots(run: Run) -> Iterator[_Slots]:
    for block in run.blocks("response", ["time_ns"]):
        assert block.time_ns is not None
        answered = block.time_ns + block.value_ns
        if block.absent is not None:
            answered[block.absent] = _NEVER
        yield block.time_ns, answered


def _logged_slots(run: Run, period_ns: int) -> Iterator[_Slots]:
    """Another tool logs when it acted. It was due a period after its previous row at the latest."""
    previous = None
    for block in run.blocks(run.record.metric, ["time_ns"]):
        assert block.time_ns is not None
        times = block.time_ns
        before = np.r_[times[0] if previous is None else previous, times[:-1]]
        previous = times[-1]
        answered = times + block.value_ns
        if block.absent is not None:
            answered[block.absent] = _NEVER
        yield np.minimum(times, before + period_ns), answered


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
