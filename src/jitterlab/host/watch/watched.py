"""One watched thread: its loop, its files, its worst stalls and what its run must admit."""

from __future__ import annotations

import heapq
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from jitterlab.common import syscalls
from jitterlab.common.messages.proof import Proof, SpikeCounts
from jitterlab.common.messages.watch import LoopFacts, WatchedLoop, WatchTask
from jitterlab.common.remarks import Flag, Remark
from jitterlab.common.units import format_duration
from jitterlab.host import platform_counters
from jitterlab.host.watch import program
from jitterlab.host.watch.catcher import StallNotice
from jitterlab.host.watch.discovery import Candidate
from jitterlab.host.watch.loop import Cycle, Loop, Rhythm
from jitterlab.host.watch.samples import CycleFile

ALLOWANCE_NS = 250_000_000
"""For a program to start or to end, as for one that writes a log."""

_LEEWAY_STATED, _LEEWAY_INFERRED = 0.01, 0.1
_TOO_FAST = 1.15


class WatchedThread:
    """``keep`` gets each stall that is among the worst so far."""

    def __init__(
        self,
        found: Candidate,
        task: WatchTask,
        folder: Path,
        most_bytes: float,
        keep: Callable[[WatchedThread, StallNotice], None],
    ) -> None:
        self.tid, self.thread, self.site, self.label = (
            found.tid,
            found.thread,
            found.site,
            found.label,
        )
        self.folder, self._keep, self._most = folder, keep, task["spikes"]
        self.call = syscalls.name_of(found.site[0], found.thread.names)
        self.period_ns = task.get("period_ns") or found.period_ns
        self.deadline_ns = task.get("deadline_ns") or self.period_ns
        self.threshold_ns = task.get("threshold_ns") or self.deadline_ns
        self.scheduling = program.scheduling(self.tid)
        self._machine = program.machine(self.tid)
        self._cgroups = platform_counters.cgroups(self.tid)
        self._earlier_cgroups = self._cgroups
        self._stalls, self._worst = 0, list[int]()
        header = {
            "clock": "CLOCK_MONOTONIC",
            "settings": {"period_ns": self.period_ns, "deadline_ns": self.deadline_ns},
            "observed": self.scheduling,
            "watched": {"thread": self.label, "call": self.call, "timed": found.timed},
            "started_unix_ns": time.time_ns(),
            "started_clock_ns": time.monotonic_ns(),
        }
        leeway = _LEEWAY_STATED if task.get("period_ns") else _LEEWAY_INFERRED
        self.loop = Loop(
            Rhythm(self.period_ns, found.timed, leeway),
            CycleFile(folder, header, most_bytes),
            self.threshold_ns,
            self._stalled,
        )

    def catch_up(self) -> None:
        """A cycle is over once the thread sleeps, which a slow loop would tell us too late."""
        if self.thread.site == self.site and self.thread.slept:
            self.loop.rest(self.thread.entered_ns)

    def note_cgroups(self) -> None:
        self._earlier_cgroups, self._cgroups = self._cgroups, platform_counters.cgroups(self.tid)

    def finish(self, until_ns: int, owed_ns: int, lost: int, asked_to_end_ns: int) -> WatchedLoop:
        """The loop must account for ``owed_ns`` of the time before the end."""
        loop, short_ns = self.loop, owed_ns - (until_ns - self.loop.first_due_ns)
        if asked_to_end_ns > loop.due_ns - ALLOWANCE_NS - self.period_ns:
            until_ns = min(until_ns, max(asked_to_end_ns, loop.due_ns))
        self.catch_up()
        if self.thread.ended_ns:
            loop.end_with_thread()
        else:
            loop.end_at(until_ns, self.thread.entered_ns)
        counts = loop.samples.counts()
        counts["events_lost"] = lost
        loop.samples.close(counts)
        kept = SpikeCounts(spikes=self._stalls, kept=len(self._worst))
        return WatchedLoop(
            thread=self.label,
            call=self.call,
            folder=str(self.folder),
            period_ns=self.period_ns,
            deadline_ns=self.deadline_ns,
            threshold_ns=self.threshold_ns,
            counts=counts,
            flags=[(code, text) for code, text in self._flags(until_ns, short_ns, lost)],
            proof=Proof(probe=self.scheduling, trace=kept),
        )

    def _flags(self, until_ns: int, short_ns: int, lost: int) -> Iterator[Remark]:
        loop, period = self.loop, format_duration(self.period_ns)
        allowed_ns = ALLOWANCE_NS + 2 * self.period_ns
        if lost:
            text = f"the kernel's buffer lost {lost:,} events, which may hide misses; enlarge it"
            yield Flag.EVENTS_LOST.saying(text)
        if short_ns > allowed_ns:
            text = f"the loop began late or ended early: {short_ns / 1e9:.1f} s have no cycle"
            yield Flag.UNWATCHED.saying(text)
        if self.thread.ended_ns and (early_ns := until_ns - loop.due_ns) > allowed_ns:
            text = f"the loop's last cycle was {early_ns / 1e9:.1f} s before the program's end"
            yield Flag.UNWATCHED.saying(text)
        slots = (max(until_ns, loop.due_ns) - loop.first_due_ns) / self.period_ns
        if loop.samples.seq > _TOO_FAST * slots + 10:
            yield Flag.UNWATCHED.saying(f"the loop came to run faster than every {period}")
        if loop.lost_to_pace:
            text = (
                f"the loop lost {loop.lost_to_pace:,} slots by running slower than every {period}"
            )
            yield Flag.SLOW_PACE.saying(text)

    def _stalled(self, cycle: Cycle, ended_ns: int) -> None:
        self._stalls += 1
        delay_ns = ended_ns - cycle.since_ns
        heapq.heappush(self._worst, delay_ns)
        if len(self._worst) > self._most and heapq.heappop(self._worst) == delay_ns:
            return
        facts = LoopFacts(
            machine=self._machine,
            entered_ns=cycle.entered_ns,
            timer_ns=cycle.timer_ns,
            throttled=self._throttled_cgroup(),
        )
        notice = StallNotice(
            seq=cycle.seq,
            delay_ns=delay_ns,
            scheduled_ns=cycle.since_ns,
            sent_ns=cycle.woke_ns,
            received_ns=ended_ns,
            told_ns=min(time.monotonic_ns(), ended_ns + delay_ns // 10),
            tid=self.tid,
            loop=facts,
        )
        self._keep(self, notice)

    def _throttled_cgroup(self) -> str:
        now = platform_counters.cgroups(self.tid) or self._cgroups
        before = {path: own["throttled_ns"] for path, own in self._earlier_cgroups.items()}
        return next((p for p, own in now.items() if own["throttled_ns"] > before.get(p, 0)), "")
