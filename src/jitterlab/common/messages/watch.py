"""What the observer of a user's program is told, and what it gives back."""

from __future__ import annotations

from typing import TypedDict

from jitterlab.common.messages.proof import ProbeCounts, Proof
from jitterlab.common.messages.runner import LoopTask


class _WatchTask(LoopTask):
    spikes: int
    buffer_kb: int
    pid: int
    attached: bool  # Otherwise ``pid`` is about to start the program, and is itself passed over.
    folder: str
    listen: int  # The descriptor that gives the time at which to stop, or closes.
    tell: int  # The descriptor for a line ``ready``, and at the end a ``Watched``.


class WatchTask(_WatchTask, total=False):
    """A bench's runner gives the last two keys, and then gets one loop and no other proof."""

    state: str
    cpus: list[int]


class WatchedLoop(TypedDict):
    thread: str
    call: str  # In which it waits for each cycle.
    folder: str
    period_ns: int
    deadline_ns: int
    threshold_ns: int
    counts: ProbeCounts
    flags: list[tuple[str, str]]  # Code and text.
    proof: Proof


class Watched(TypedDict):
    loops: list[WatchedLoop]
    problems: list[str]  # Why there is no loop, or why none of their runs is valid.


class Responses(TypedDict):
    """A loop's response times, for a watch that outgrew its share of the disk."""

    bin_ns: int
    limit_ns: int
    bins: list[tuple[int, int]]
    overflows: int
    max_ns: int


class LoopFacts(TypedDict):
    """What a stall's trace says of the loop, beside the keys of any spike."""

    machine: int
    entered_ns: int  # When it made the call that began this cycle.
    timer_ns: int  # When that call's timer was to expire; 0 if the loop has none.
    throttled: str  # The cgroup that was throttled at about this time, if any.
