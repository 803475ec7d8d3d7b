"""Finds a program's periodic threads, the call in which each waits, and its period."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from jitterlab.common.errors import LabError
from jitterlab.common.units import format_duration
from jitterlab.host.watch.calls import CallingThread, Site, Syscall

MOST_LOOPS = 16
LEAST_CYCLES = 16

_MOST_CALLS = 100_000
_NEAR = 0.1
"""A thread is periodic if half of its intervals are this near their median."""
_ROUND = 0.003
_NORMAL_PRIORITY = 100
_LISTED = 8


class Candidate(NamedTuple):
    tid: int
    thread: CallingThread
    site: Site
    timed: bool
    """Whether a timer of its own starts each cycle, and not a packet or another thread."""
    period_ns: int
    regular: bool
    calls: Sequence[Syscall]
    label: str = ""

    @property
    def is_real_time(self) -> bool:
        return self.thread.priority < _NORMAL_PRIORITY

    def __str__(self) -> str:
        rhythm = f"every {format_duration(self.period_ns)}" if self.regular else "irregular"
        return f"{self.label} ({rhythm})"


class Discovery:
    """Keeps the calls that it has seen, so that the first cycles are measured too."""

    def __init__(self, thread: str | None, period_ns: int | None) -> None:
        self.wanted, self.period_ns = thread, period_ns
        self._calls: dict[tuple[int, Site], list[Syscall]] = defaultdict(list)
        self._threads: dict[int, CallingThread] = {}
        self._count = 0

    @property
    def is_full(self) -> bool:
        return self._count >= _MOST_CALLS

    def add(self, call: Syscall, thread: CallingThread) -> None:
        self._calls[call.tid, call.site].append(call)
        self._threads[call.tid] = thread
        self._count += 1

    def candidates(self) -> list[Candidate]:
        """One for each thread that has slept often enough, in the order of their numbers."""
        by_thread: dict[int, list[tuple[tuple[bool, bool, int], Candidate]]] = defaultdict(list)
        for (tid, site), calls in self._calls.items():
            if ranked := _examine(tid, self._threads[tid], site, calls):
                by_thread[tid].append(ranked)
        found = [max(own, key=lambda pair: pair[0])[1] for _, own in sorted(by_thread.items())]
        names, seen = Counter(each.thread.name for each in found), Counter[str]()
        for place, each in enumerate(found):
            name = each.thread.name
            seen[name] += 1
            found[place] = each._replace(label=f"{name}#{seen[name]}" if names[name] > 1 else name)
        return found

    def choose(self, found: Sequence[Candidate]) -> list[Candidate]:
        """Where some periodic threads have real-time priority, the others are not the loop."""
        if self.wanted:
            found = [c for c in found if self.wanted in (c.label, c.thread.name, str(c.tid))]
        if period_ns := self.period_ns:
            # A thread that the user names may be too slow for its period, and then misses slots.
            longest_ns = float("inf") if self.wanted else period_ns * (1 + _NEAR)
            found = [c for c in found if period_ns * (1 - _NEAR) <= c.period_ns <= longest_ns]
        if not (self.wanted and self.period_ns):
            found = [each for each in found if each.regular]
        real_time = [each for each in found if each.is_real_time]
        return list(found if self.wanted else real_time or found)

    def failure(self) -> LabError:
        named = f" named '{self.wanted}'" if self.wanted else ""
        rhythm = f" every {format_duration(self.period_ns)}" if self.period_ns else " periodically"
        if found := self.candidates():
            why = f"those that sleep are {listed(found)}"
        else:
            why = (
                f"none slept {LEAST_CYCLES} times in one call, and a loop that spins cannot be seen"
            )
        return LabError(f"no thread{named} of the program wakes{rhythm}; {why}")


def listed(found: Sequence[Candidate]) -> str:
    more = f" and {len(found) - _LISTED} more" if found[_LISTED:] else ""
    return ", ".join(map(str, found[:_LISTED])) + more


def _examine(
    tid: int, thread: CallingThread, site: Site, calls: Sequence[Syscall]
) -> tuple[tuple[bool, bool, int], Candidate] | None:
    """A call's rank among its thread's: an exact grid of timers first, then the time asleep."""
    sleeps = [call for call in calls if call.slept]
    expiries = sorted({t for call in sleeps for t in call.timers if t >= call.entered_ns})
    arrivals = [call.woken_ns or call.returned_ns for call in sleeps if call.result >= 0]
    timed = len(expiries) > LEAST_CYCLES and (
        2 * len(expiries) > len(sleeps) or _is_exact(_gaps(expiries))
    )
    gaps = _gaps(sorted({t for call in calls for t in call.timers}) if timed else arrivals)
    if len(gaps) < LEAST_CYCLES:
        return None
    middle = statistics.median_low(gaps)
    regular = 2 * sum(abs(gap - middle) <= middle * _NEAR for gap in gaps) >= len(gaps)
    exact = timed and _is_exact(gaps)
    period_ns = middle if exact else _rounded(_pace(gaps, middle))
    asleep_ns = sum(call.returned_ns - call.entered_ns for call in sleeps)
    found = Candidate(tid, thread, site, timed, max(period_ns, 1), regular, calls)
    return (exact, regular, asleep_ns), found


def _gaps(times: Sequence[int]) -> list[int]:
    return [later - earlier for earlier, later in zip(times, times[1:])]


def _is_exact(gaps: Sequence[int]) -> bool:
    middle = statistics.median_low(gaps)
    return 2 * sum(abs(gap - middle) <= 1 for gap in gaps) > len(gaps)


def _pace(gaps: Sequence[int], middle: int) -> float:
    """In a sum of neighbouring intervals, one's jitter cancels the next one's."""
    return statistics.fmean(gap for gap in gaps if abs(gap - middle) <= middle / 2)


def _rounded(period_ns: float) -> int:
    """9.998 ms was meant as 10 ms, and two watches of one program should agree."""
    plain_ns, finer_ns = float(f"{period_ns:.2g}"), float(f"{period_ns:.4g}")
    return round(plain_ns if abs(plain_ns - period_ns) <= period_ns * _ROUND else finer_ns)
