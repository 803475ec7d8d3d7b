"""From the kernel's events to each thread's system calls, with what ended their waiting."""

from __future__ import annotations

import re
import signal
import time
from collections.abc import Callable
from typing import NamedTuple

from jitterlab.host.watch.stream import Event

Site = tuple[int, int, int]
"""A call's number, and those of its first two arguments that tell its uses apart."""

_TIMER = re.compile(r"hrtimer=(\S+) function=(\w+).* softexpires=(\d+)")
_SLEEP = re.compile(r"prev_comm=(.*) prev_pid=\d+ prev_prio=(-?\d+) prev_state=S")
_PID = re.compile(r".*(?: |child_)pid=(\d+)")
_SIGNAL = re.compile(r"sig=(\d+) .*sa_handler=(\w+)")
_REPEATING = ("timerfd_tmrproc", "posix_timer_fn", "it_real_fn")
_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)
_RESTART_BLOCK = -516
_LARGEST_DESCRIPTOR = 0xFFFF
_MOST_TIMERS = 8
_STEP_NS = 200_000
"""Another clock has been set if its distance from ours changes by this much."""
_ROUNDING_NS = 1000
_CLOCKS = (time.CLOCK_REALTIME, time.CLOCK_BOOTTIME, time.CLOCK_TAI)


class Syscall(NamedTuple):
    tid: int
    site: Site
    entered_ns: int
    returned_ns: int
    result: int
    slept: bool
    woken_ns: int
    """0 if unknown."""
    timers: tuple[int, ...]
    """The times of the thread's timers that had expired by its return, in order."""


class CallingThread:
    def __init__(self, names: dict[int, str]) -> None:
        self.names = names
        """Of the system calls, on the machine that the thread's program is for."""
        self.name, self.priority = "", 0
        self.site: Site | None = None
        """Of the call that it is in."""
        self.entered_ns = self.woken_ns = self.ended_ns = 0
        self.slept = False
        self._interrupted: Site | None = None
        self._armed: dict[str, int] = {}
        self._timers: list[int] = []

    def enter(self, time_ns: int, rest: str) -> Site:
        _, text, first, second, _ = rest.split(" ", 4)
        number = int(text)
        name = self.names.get(number)
        subject = int(first[1:-1], 16)
        subject = subject if subject <= _LARGEST_DESCRIPTOR else -1
        manner = int(second[:-1], 16) & 0x7F if name in ("futex", "clock_nanosleep") else 0
        resumed = self._interrupted if name == "restart_syscall" else None
        self.site = resumed or (number, subject, manner)
        self.entered_ns, self.woken_ns, self.slept = time_ns, 0, False
        self._timers = []
        return self.site

    def arm(self, time_ns: int, timer: str, function: str, expires_ns: int) -> None:
        if function == "hrtimer_wakeup":
            self._timers.append(expires_ns)
        elif function in _REPEATING:
            # Reading a repeating timer arms it anew, before the call returns.
            if (earlier_ns := self._armed.pop(timer, time_ns + 1)) <= time_ns:
                self._timers.append(earlier_ns)
            self._armed[timer] = expires_ns
            if len(self._armed) > _MOST_TIMERS:
                del self._armed[next(iter(self._armed))]

    def leave(self, tid: int, time_ns: int, rest: str) -> Syscall | None:
        site, self.site = self.site, None
        if site is None:
            return None
        result = int(rest.rpartition(" ")[2])
        self._interrupted = site if result == _RESTART_BLOCK else None
        due = (t for t in (*self._timers, *self._armed.values()) if t <= time_ns + _ROUNDING_NS)
        timers = tuple(sorted(due))
        return Syscall(
            tid, site, self.entered_ns, time_ns, result, self.slept, self.woken_ns, timers
        )


class Calls:
    """``starter`` is a process that is followed only for the program that it starts."""

    def __init__(self, names_for: Callable[[int], dict[int, str]], starter: int | None) -> None:
        self.threads: dict[int, CallingThread] = {}
        self.crash: int | None = None
        """The signal by which the program crashed."""
        self.asked_to_end_ns = 0
        self.last_exit_ns = 0
        self.own: set[int] = set()
        """The threads of the process whose ``status`` is wanted."""
        self.status: int | None = None
        """With which it has exited. A process that a signal ends has none."""
        self._names_for = names_for
        self._outsiders = {starter}
        self._offsets_ns = [0] * len(_CLOCKS)
        self.read_clocks()

    def read_clocks(self) -> None:
        """A timer expires at a time on its own clock, and its event does not say which."""
        for place, clock in enumerate(_CLOCKS):
            doubt_ns, offset_ns = min(_offset_ns(clock) for _ in range(3))
            if abs(offset_ns - self._offsets_ns[place]) > _STEP_NS + doubt_ns:
                self._offsets_ns[place] = offset_ns

    def forget(self) -> None:
        """After lost events, no thread is known to be in a call."""
        for thread in self.threads.values():
            thread.site = None

    def take(self, event: Event) -> Syscall | None:
        """Returns the call that the event ends."""
        time_ns, tid, name, rest = event
        if tid in self._outsiders:
            self._of_outsider(tid, name, rest)
            return None
        thread = self.threads.get(tid)
        if name == "sys_enter":
            if not thread:
                thread = self.threads[tid] = CallingThread(self._names_for(tid))
            number, subject, _ = thread.enter(time_ns, rest)
            if tid in self.own and thread.names.get(number) == "exit_group":
                self.status = subject & 0xFF
        elif name == "sched_waking":
            if woken := self.threads.get(_pid(rest)):
                woken.woken_ns = time_ns
        elif name == "signal_deliver":
            self._signal(time_ns, rest)
        elif name == "sched_process_exit":
            self.last_exit_ns = time_ns
            if self.threads.pop(tid, None) and thread:
                thread.ended_ns = time_ns
        elif thread and name == "sys_exit":
            return thread.leave(tid, time_ns, rest)
        elif thread:
            self._note(thread, event)
        return None

    def _note(self, thread: CallingThread, event: Event) -> None:
        time_ns, tid, name, rest = event
        if name == "hrtimer_start" and (timer := _TIMER.match(rest)):
            thread.arm(time_ns, timer[1], timer[2], self._on_our_clock(int(timer[3]), time_ns))
        elif name == "sched_switch" and (sleep := _SLEEP.match(rest)):
            thread.slept, thread.name, thread.priority = True, sleep[1], int(sleep[2])
        elif name == "sched_process_exec":
            thread.names = self._names_for(tid)

    def _of_outsider(self, tid: int, name: str, rest: str) -> None:
        if name == "sched_process_fork":
            self._outsiders.add(_pid(rest))
        elif name in ("sched_process_exec", "sched_process_exit"):
            self._outsiders.discard(tid)

    def _signal(self, time_ns: int, rest: str) -> None:
        if match := _SIGNAL.match(rest):
            number = int(match[1])
            if number in _CRASHES and not int(match[2], 16):
                self.crash = number
            elif number in (signal.SIGINT, signal.SIGTERM):
                self.asked_to_end_ns = time_ns

    def _on_our_clock(self, expires_ns: int, now_ns: int) -> int:
        times = (expires_ns - offset_ns for offset_ns in {0, *self._offsets_ns})
        return min(times, key=lambda time_ns: abs(time_ns - now_ns))


def _pid(rest: str) -> int:
    match = _PID.match(rest)
    return int(match[1]) if match else 0


def _offset_ns(clock: int) -> tuple[int, int]:
    """How long the reading took, and how far the clock is ahead of the monotonic one."""
    before, other, after = time.monotonic_ns(), time.clock_gettime_ns(clock), time.monotonic_ns()
    return after - before, other - (before + after) // 2
