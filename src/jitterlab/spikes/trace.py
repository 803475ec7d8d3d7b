"""One host's trace, replayed: what each CPU was doing, and who woke whom."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from jitterlab.common.shares import STACK_EVENT

NORMAL_PRIORITY = 100
"""The kernel's scale runs downwards: anything below this is real-time."""

_LINE = re.compile(
    r"\s*(?P<task>.*?)-(?P<tid>\d+)\s+\[(?P<cpu>\d+)\] (?:\S+ +)??"
    r"(?P<seconds>\d+)\.(?P<micros>\d{6}): (?P<event>\w+): (?P<rest>.*)"
)
_SWITCH = re.compile(
    r"prev_comm=(.*) prev_pid=(\d+) prev_prio=(-?\d+) prev_state=(\S+) ==> "
    r"next_comm=(.*) next_pid=(\d+) next_prio=(-?\d+)"
)
_TASK = re.compile(r"comm=.* pid=(\d+) prio=-?\d+ (?:target|orig)_cpu=(\d+)")
_SOFTIRQ = re.compile(r"action=(\w+)")
_HANDLER = re.compile(r"name=(.*)")
_ARMED = re.compile(r"hrtimer=(\S+) function=\S+ .*?\bexpires=(\d+)")
_FIRED = re.compile(r"hrtimer=(\S+) function=(\S+) .*?\bnow=(\d+)")
_NMI = re.compile(r"(\S*?)(?:\(\))? .*delta_ns: (\d+)")
_IDLE_STATE = re.compile(r"state=(\d+)")
_AWAKE = 2**32 - 1
_OF_A_PROGRAM = ("sys_enter", "sys_exit", "page_fault_user", "block_bio_queue", STACK_EVENT)


class Handler(NamedTuple):
    """A hard or soft interrupt under way."""

    name: str
    since_ns: int


@dataclass(frozen=True)
class Context:
    """What a CPU is executing."""

    cpu: int
    tid: int
    task: str
    since_ns: int = 0
    """When the task was switched in; 0 if before the trace."""
    priority: int | None = None
    irq: Handler | None = None
    softirq: Handler | None = None
    throttled: bool = False
    """A real-time task was made to give way to a normal one here, and none has run since."""
    idle_state: int | None = None


class Event(NamedTuple):
    time_ns: int
    context: Context


class Span(NamedTuple):
    start_ns: int
    end_ns: int
    context: Context


class Switch(NamedTuple):
    """A task was given a CPU, or left it."""

    time_ns: int
    cpu: int
    priority: int
    task: str
    state: str | None = None
    """In which it left, as the kernel's letter."""

    @property
    def runnable(self) -> bool:
        return self.state is None or self.state.startswith("R")


class Mark(NamedTuple):
    """An event that only a watched program has."""

    time_ns: int
    event: str
    rest: str


class Stretch(NamedTuple):
    start_ns: int
    end_ns: int
    name: str = ""


class Migration(NamedTuple):
    time_ns: int
    from_cpu: int


@dataclass
class Task:
    arrivals: list[Switch] = field(default_factory=list)
    departures: list[Switch] = field(default_factory=list)
    switches: list[Switch] = field(default_factory=list)
    """Both, in order."""
    marks: list[Mark] = field(default_factory=list)
    wakings: list[Event] = field(default_factory=list)
    migrations: list[Migration] = field(default_factory=list)
    transmissions: list[Event] = field(default_factory=list)
    seen_on: int | None = None


_Timed = TypeVar("_Timed", Event, Switch, Migration)


def latest(events: Sequence[_Timed], time_ns: int) -> _Timed | None:
    """The last of ``events`` at or before a time."""
    place = bisect_right(events, time_ns, key=lambda event: event.time_ns)
    return events[place - 1] if place else None


def earliest(events: Sequence[_Timed], start_ns: int, end_ns: int) -> _Timed | None:
    """The first of ``events`` within a stretch."""
    place = bisect_right(events, start_ns - 1, key=lambda event: event.time_ns)
    return events[place] if place < len(events) and events[place].time_ns <= end_ns else None


class Trace:
    """Lines that are no event of ours are passed over."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.tasks: dict[int, Task] = defaultdict(Task)
        self.receptions: list[Event] = []
        self.raises: dict[tuple[int, str, int], Event] = {}
        """What first asked for a softirq, by its CPU, its name and the time it began to run."""
        self.times: dict[int, list[int]] = defaultdict(list)
        """Of each CPU's events."""
        self.nmis: dict[int, list[Stretch]] = defaultdict(list)
        self.overdue: dict[int, list[Stretch]] = defaultdict(list)
        """For each timer of a hard interrupt: from when it was to expire until it did."""
        self.refills: list[Event] = []
        """When a cgroup was given its next quota of CPU time."""
        self._timers: dict[str, tuple[int, int]] = {}
        self._changes: dict[int, list[Event]] = defaultdict(list)
        self._pending: dict[tuple[int, str], Event] = {}
        self._interrupted: dict[int, Handler | None] = {}
        for line in lines:
            if match := _LINE.match(line):
                self._replay(match)

    @property
    def cpus(self) -> list[int]:
        return sorted(self._changes)

    def spans(self, cpu: int, start_ns: int, end_ns: int) -> Iterator[Span]:
        """What a CPU did over a stretch, without gaps. A CPU with no event at all gives none."""
        changes = self._changes.get(cpu, [])
        first = max(0, bisect_right(changes, start_ns, key=lambda event: event.time_ns) - 1)
        for place in range(first, len(changes)):
            until_ns = changes[place + 1].time_ns if place + 1 < len(changes) else end_ns
            if (until_ns := min(until_ns, end_ns)) > start_ns:
                yield Span(start_ns, until_ns, changes[place].context)
                start_ns = until_ns
            if start_ns >= end_ns:
                return

    def _replay(self, match: re.Match[str]) -> None:
        cpu, tid = int(match["cpu"]), int(match["tid"])
        changes = self._changes[cpu]
        if not changes:
            changes.append(Event(0, Context(cpu, tid, match["task"])))
            self.tasks[tid].seen_on = cpu
        now = Event(int(match["seconds"] + match["micros"]) * 1000, changes[-1].context)
        self.times[cpu].append(now.time_ns)
        if match["event"] in _OF_A_PROGRAM:
            self.tasks[tid].marks.append(Mark(now.time_ns, match["event"], match["rest"]))
        elif match["event"].startswith("hrtimer_"):
            self._timer(now, match["rest"])
        elif after := self._apply(now, match["event"], match["rest"]):
            changes.append(Event(now.time_ns, after))

    def _apply(self, now: Event, event: str, rest: str) -> Context | None:
        """Take note of an event, and return the CPU's new context if it has one."""
        if event == "sched_switch" and (switch := _SWITCH.match(rest)):
            return self._switch(now, switch)
        if event.startswith("softirq_") and (action := _SOFTIRQ.search(rest)):
            return self._softirq(now, event.removeprefix("softirq_"), action[1])
        if event == "cpu_idle" and (idle := _IDLE_STATE.match(rest)):
            return replace(now.context, idle_state=None if int(idle[1]) == _AWAKE else int(idle[1]))
        if event.endswith("_entry"):
            handler = _HANDLER.search(rest)
            name = handler[1] if handler else event.removesuffix("_entry")
            return replace(now.context, irq=Handler(name, now.time_ns))
        if event.endswith("_exit"):
            return replace(now.context, irq=None)
        if event == "sched_waking" and (task := _TASK.match(rest)):
            self.tasks[int(task[1])].wakings.append(now)
        elif event == "sched_migrate_task" and (task := _TASK.match(rest)):
            self.tasks[int(task[1])].migrations.append(Migration(now.time_ns, int(task[2])))
        elif event == "net_dev_queue":
            self.tasks[now.context.tid].transmissions.append(now)
        elif event == "netif_receive_skb":
            self.receptions.append(now)
        elif event == "nmi_handler" and (nmi := _NMI.match(rest)):
            began_ns = now.time_ns - int(nmi[2])
            self.nmis[now.context.cpu].append(Stretch(began_ns, now.time_ns, nmi[1]))
        return None

    def _timer(self, now: Event, rest: str) -> None:
        if armed := _ARMED.match(rest):
            self._timers[armed[1]] = now.time_ns, int(armed[2])
        elif fired := _FIRED.match(rest):
            if fired[2] == "sched_cfs_period_timer":
                self.refills.append(now)
            if (known := self._timers.pop(fired[1], None)) and now.context.irq:
                # Both times are on the timer's own clock, which may not be the trace's.
                due_ns = max(known[0], now.time_ns - (int(fired[3]) - known[1]))
                self.overdue[now.context.cpu].append(Stretch(due_ns, now.time_ns))

    def _switch(self, now: Event, switch: re.Match[str]) -> Context:
        time_ns, before = now
        old, old_priority, new, new_priority = (int(switch[n]) for n in (2, 3, 6, 7))
        departure = Switch(time_ns, before.cpu, old_priority, switch[1], switch[4])
        arrival = Switch(time_ns, before.cpu, new_priority, switch[5])
        self.tasks[old].departures.append(departure)
        self.tasks[old].switches.append(departure)
        self.tasks[new].arrivals.append(arrival)
        self.tasks[new].switches.append(arrival)
        if not before.since_ns:  # Only now do we learn who was running when the trace began.
            changes = self._changes[before.cpu]
            changes[:] = [
                Event(at_ns, replace(context, task=switch[1], priority=old_priority))
                for at_ns, context in changes
            ]
        # With PREEMPT_RT, a task can be switched out in the middle of a softirq.
        self._interrupted[old] = before.softirq
        ousted = departure.runnable and old_priority < NORMAL_PRIORITY
        throttled = new_priority >= NORMAL_PRIORITY and (ousted or before.throttled)
        softirq = self._interrupted.pop(new, None)
        return Context(before.cpu, new, switch[5], time_ns, new_priority, None, softirq, throttled)

    def _softirq(self, now: Event, step: str, name: str) -> Context | None:
        key = now.context.cpu, name
        if step == "raise":
            self._pending.setdefault(key, now)
            return None
        if step == "exit":
            return replace(now.context, softirq=None)
        if key in self._pending:
            self.raises[(*key, now.time_ns)] = self._pending.pop(key)
        return replace(now.context, softirq=Handler(name, now.time_ns))
