"""Accounts for every slot of one periodic thread.

A cycle begins when the thread's waiting call returns, and ends when it makes that call again. It
was due when its timer was to expire or, without a timer, a period after the last one arrived.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from jitterlab.host.watch.calls import Syscall
from jitterlab.host.watch.samples import CycleFile

_PASSED_OVER = 0.75
"""An interval of 1.75 periods has left out a slot."""


class Cycle(NamedTuple):
    seq: int
    due_ns: int
    woke_ns: int
    since_ns: int
    """When the first slot was due that waited for this cycle."""
    entered_ns: int
    timer_ns: int


class Rhythm(NamedTuple):
    period_ns: int
    timed: bool
    leeway: float
    """By how much of its period the loop may be slow for good, and lose no slot."""


class Loop:
    """``stalled`` gets each cycle that passes the threshold, with the time at which it ended."""

    def __init__(
        self,
        rhythm: Rhythm,
        samples: CycleFile,
        threshold_ns: int,
        stalled: Callable[[Cycle, int], None],
    ) -> None:
        self.rhythm, self.samples = rhythm, samples
        self._threshold_ns, self._stalled = threshold_ns, stalled
        self.first_due_ns = self.due_ns = 0
        self.lost_to_pace = 0
        self._open: Cycle | None = None
        self._last: Cycle | None = None
        self._arrived_ns = self._ended_ns = 0
        self._behind_ns = 0.0
        self._stall_ended_ns = self._stall_ns = 0

    def take(self, call: Syscall) -> None:
        """One of the thread's waiting calls. Not each of them begins a cycle, or ends one."""
        due_ns = self._timer_of(call) if self.rhythm.timed else self._arrival_of(call)
        if due_ns or call.slept:
            self.rest(call.entered_ns)
        if due_ns:
            since_ns = self._skip_to(due_ns) if self._last else due_ns
            woke_ns, timer_ns = max(call.returned_ns, due_ns), due_ns * self.rhythm.timed
            cycle = Cycle(self.samples.seq, due_ns, woke_ns, since_ns, call.entered_ns, timer_ns)
            self._open = self._last = cycle
            self.first_due_ns, self.due_ns = self.first_due_ns or due_ns, due_ns

    def rest(self, entered_ns: int) -> None:
        """The thread has gone back to waiting."""
        cycle, self._open = self._open, None
        if cycle:
            self._ended_ns = max(entered_ns, cycle.woke_ns)
            self.samples.add(cycle.due_ns, cycle.woke_ns, self._ended_ns)
            self._judge(cycle, self._ended_ns)

    def forget(self) -> None:
        """Events were lost, so nothing is known of the slots until the next cycle."""
        self._open = self._last = None
        self._arrived_ns = 0

    def end_with_thread(self) -> None:
        """Its last cycle went on to tidy up, so only a late wake-up can be held against it."""
        cycle = self._open
        if cycle and cycle.woke_ns - cycle.due_ns > self.samples.deadline_ns:
            self.samples.add_unfinished(cycle.due_ns, cycle.woke_ns)
        if cycle:
            self._judge(cycle, cycle.woke_ns)

    def end_at(self, until_ns: int, entered_ns: int) -> None:
        """The thread lives on, so each slot whose deadline has passed unanswered is a miss."""
        last, period_ns = self._last, self.rhythm.period_ns
        overdue_ns = until_ns - self.samples.deadline_ns - last.due_ns if last else 0
        if not last or overdue_ns <= 0:
            return
        slots = max(0, int(overdue_ns / period_ns - 1 + _PASSED_OVER))
        if self._open:
            self.samples.add_unfinished(last.due_ns, last.woke_ns)
            self._judge(last, until_ns)
        elif slots:
            due_ns = last.due_ns + period_ns
            timer_ns = due_ns * self.rhythm.timed
            self._judge(Cycle(self.samples.seq, due_ns, 0, due_ns, entered_ns, timer_ns), until_ns)
        self.samples.skip(last.due_ns, period_ns, slots)

    def _timer_of(self, call: Syscall) -> int:
        if not self._last:
            return call.timers[-1] if call.timers and call.timers[-1] > self.due_ns else 0
        return next((time_ns for time_ns in call.timers if time_ns > self.due_ns), 0)

    def _arrival_of(self, call: Syscall) -> int:
        timed_out = call.result == 0 and any(t >= call.entered_ns for t in call.timers)
        if call.result < 0 or timed_out:
            return 0
        period_ns, earlier_ns = self.rhythm.period_ns, self._arrived_ns
        if call.slept:
            self._arrived_ns = call.woken_ns or call.returned_ns
            ready_ns = call.entered_ns if self._open else self._ended_ns
            expected_ns = max(earlier_ns + period_ns, ready_ns)
            return min(self._arrived_ns, expected_ns) if earlier_ns else self._arrived_ns
        if not earlier_ns or call.entered_ns < earlier_ns + period_ns // 2:
            return 0  # It is emptying its queue.
        self._arrived_ns = min(call.entered_ns, earlier_ns + period_ns)
        return self._arrived_ns

    def _skip_to(self, due_ns: int) -> int:
        """Enter the slots that the thread left out, and return since when a cycle has been owed."""
        period_ns, gap_ns = self.rhythm.period_ns, due_ns - self.due_ns
        if (slots := int(gap_ns / period_ns - _PASSED_OVER)) > 0:
            was_late = self._ended_ns - self.due_ns > self.samples.deadline_ns
            self.samples.skip(self.due_ns, period_ns, slots)
            return due_ns if was_late else self.due_ns + period_ns
        self._behind_ns = max(0, self._behind_ns + gap_ns - period_ns * (1 + self.rhythm.leeway))
        if self._behind_ns >= 2 * period_ns:
            self._behind_ns -= period_ns
            self.lost_to_pace += 1
            self.samples.skip(self.due_ns, gap_ns // 2, 1)
        return due_ns

    def _judge(self, cycle: Cycle, ended_ns: int) -> None:
        """The cycles that make up for a stall belong to it, unless they are worse."""
        delay_ns = ended_ns - cycle.since_ns
        is_new = cycle.since_ns >= self._stall_ended_ns or delay_ns > self._stall_ns
        if delay_ns > self._threshold_ns:
            self._stall_ended_ns = ended_ns
            if is_new:
                self._stall_ns = delay_ns
                self._stalled(cycle, ended_ns)
