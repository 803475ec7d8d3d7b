"""What one thread of a watched program did: when it ran, waited or slept, and in which call."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from jitterlab.common import syscalls
from jitterlab.common.shares import STACK_EVENT
from jitterlab.spikes.trace import Event, Switch, Task, latest

_FOREVER = 2**63


class Phase(NamedTuple):
    kind: Literal["running", "waiting", "blocked"]
    start_ns: int
    end_ns: int
    switch: Switch
    """That which began it; for ``waiting``, that which ended it."""
    waking: Event | None = None


@dataclass
class Doing:
    """From one of the thread's calls, returns or page faults until the next."""

    start_ns: int
    call: str | None = None
    is_fault: bool = False
    end_ns: int = _FOREVER
    stack: str = ""
    disk_ns: int = 0
    """When it last asked the disk for something, if it did."""


def phases(task: Task, start_ns: int, end_ns: int) -> Iterator[Phase]:
    """Cut to a stretch. A thread that has no event gives none."""
    for phase in _phases(task):
        from_ns, to_ns = max(phase.start_ns, start_ns), min(phase.end_ns, end_ns)
        if from_ns < to_ns:
            yield phase._replace(start_ns=from_ns, end_ns=to_ns)


def _phases(task: Task) -> Iterator[Phase]:
    if not task.switches:
        if task.seen_on is not None:
            yield Phase("running", 0, _FOREVER, Switch(0, task.seen_on, 0, ""))
        return
    first, last = task.switches[0], task.switches[-1]
    before = first._replace(time_ns=0, state=None if first.state else "?")
    after = last._replace(time_ns=_FOREVER, state=None)
    ran_from_ns = 0
    for switch, following in pairwise([before, *task.switches, after]):
        since_ns, until_ns = switch.time_ns, following.time_ns
        if switch.state is None:
            ran_from_ns = since_ns
            yield Phase("running", since_ns, until_ns, switch)
            continue
        waking = latest(task.wakings, until_ns)
        waking = waking if waking and waking.time_ns >= ran_from_ns else None
        woken_before_the_trace = switch is before and not waking
        if not (switch.runnable or woken_before_the_trace):
            since_ns = max(since_ns, waking.time_ns) if waking else until_ns
            yield Phase("blocked", switch.time_ns, since_ns, switch, waking)
        yield Phase("waiting", since_ns, until_ns, following)


class Doings:
    def __init__(self, task: Task, machine: int) -> None:
        names = syscalls.names_on(machine)
        self.all = [Doing(0)]
        for time_ns, event, rest in task.marks:
            doing = self.all[-1]
            if event == STACK_EVENT:
                doing.stack = rest
            elif event == "block_bio_queue":
                doing.disk_ns = time_ns
            elif event == "page_fault_user":
                self._begin(Doing(time_ns, is_fault=True))
            elif (number := rest.partition(" ")[2].partition(" ")[0]).isdecimal():
                call = syscalls.name_of(int(number), names)
                if event == "sys_exit":  # The trace may have begun inside the call.
                    doing.call, call = call, ""
                self._begin(Doing(time_ns, call or None))
            else:  # The return from a signal's handler has no number.
                self._begin(Doing(time_ns))

    def at(self, time_ns: int) -> Doing:
        return self.all[self._place(time_ns)]

    def within(self, start_ns: int, end_ns: int) -> list[Doing]:
        return self.all[self._place(start_ns) : self._place(end_ns - 1) + 1]

    def _place(self, time_ns: int) -> int:
        return max(0, bisect_right(self.all, time_ns, key=lambda doing: doing.start_ns) - 1)

    def _begin(self, doing: Doing) -> None:
        self.all[-1].end_ns = doing.start_ns
        self.all.append(doing)
