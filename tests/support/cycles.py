"""A program's events, written by hand in the kernel's words, through the observer's own code."""

import os
import time
from pathlib import Path
from unittest import mock

from jitterlab.host.watch import observer, program, stream
from jitterlab.store.find import find_runs
from jitterlab.store.watched import store_watch

TID, NANOSLEEP, READ, RECV, EPOLL, RESTART = 4_100_000, 230, 0, 45, 232, 219
X86_64 = 62
EPOCH_US = 70_000_000


class Program:
    """Times are in microseconds."""

    def __init__(self):
        self.lines = []
        self.tid, self.name, self.priority = TID, "control", 19

    def thread(self, number, name, priority=19):
        self.tid, self.name, self.priority = TID + number, name, priority
        return self

    def event(self, us, text, tid=None):
        stamp = "{}.{:06}".format(*divmod(EPOCH_US + us, 10**6))
        who = f"{self.name:>16}-{self.tid if tid is None else tid:<7}"
        self.lines.append((us, f"{who} [001] {stamp:>12}: {text}\n"))
        return self

    def call(self, entered, returned, number, subject=3, result=0, woken=None, timer=None):
        """It sleeps if it is ``woken``."""
        self.event(entered, f"sys_enter: NR {number} ({subject:x}, 1, 7ffe0, 0, 0, 0)")
        if timer is not None:
            self.arm(entered + 1, timer)
        if woken is not None:
            self.event(
                entered + 2,
                f"sched_switch: prev_comm={self.name} prev_pid={self.tid} "
                f"prev_prio={self.priority} prev_state=S ==> next_comm=i next_pid=0 next_prio=120",
            )
        if returned is not None and woken is not None:
            self.event(woken, f"sched_waking: comm=c pid={self.tid} prio=19 target_cpu=001", 0)
        if returned is not None:
            self.event(returned, f"sys_exit: NR {number} = {result}")
        return self

    def arm(self, us, expires, function="hrtimer_wakeup", clock_ns=0):
        ns = (EPOCH_US + expires) * 1000 + clock_ns
        text = f"hrtimer=00ab function={function} expires={ns} softexpires={ns} mode=ABS"
        return self.event(us, f"hrtimer_start: {text}")

    def sleeps(self, dues, work=lambda due: 100, start=0):
        """A loop on absolute timers, which makes up for its stalls. Returns when it was done."""
        for due in dues:
            woken = due if due > start + 2 else None
            returned = max(due, start) + 10
            self.call(start, returned, NANOSLEEP, 1, woken=woken, timer=due)
            start = returned + work(due)
        return start

    def receives(self, arrivals, work=lambda arrival: 100, start=0):
        for arrival in arrivals:
            woken = arrival if arrival > start + 2 else None
            returned = max(arrival, start) + 10
            self.call(start, returned, RECV, result=64, woken=woken)
            start = returned + work(arrival)
        return start

    def waits_on(self, us, number=NANOSLEEP, subject=1):
        return self.call(us, None, number, subject, woken=us)

    def exits(self, us):
        return self.event(us, f"sched_process_exit: comm={self.name} pid={self.tid} prio=19")

    def loses(self, us):
        self.lines.append((us, "CPU:1 [LOST 70 EVENTS]\n"))
        return self


class Recorded(stream.Stream):
    """A file stands in for the kernel's pipe."""

    def __init__(self, folder, lines):
        text = "".join(line for _, line in sorted(lines, key=lambda line: line[0]))
        (folder / "trace_pipe").write_text(text)
        self._lost = 70 * text.count("[LOST")
        with mock.patch.object(stream, "tracefs"):
            super().__init__(folder, 64)

    def narrow(self, calls, woken, exits):
        pass

    def lost(self):
        return self._lost


class Stalls:
    """In the catcher's place."""

    pid = 0

    def __init__(self):
        self.told = []

    def tell(self, tid, folder, stall=None):
        self.told += [stall] if stall else []


def observe(folder: Path, events, until_us, ended=False, **asked):
    """The runs by thread, and the stalls as pairs of when they were due and how long they took."""
    (work := folder / "work").mkdir()
    task = {"pid": os.getpid(), "attached": False, "folder": str(work), "spikes": 20, **asked}
    catcher, until_ns = Stalls(), (EPOCH_US + until_us) * 1000
    with (
        mock.patch.object(program, "machine", return_value=X86_64),
        mock.patch.object(stream, "_MOST_BYTES", 1000),
        mock.patch.object(observer, "_MOST_SAMPLE_BYTES", asked.get("most_bytes", 1 << 30)),
        mock.patch.object(time, "monotonic_ns", return_value=until_ns + 10**9),
        mock.patch.object(time, "clock_gettime_ns", return_value=until_ns + 10**9 + 10**18),
    ):
        events = Recorded(folder, events.lines)
        watcher = observer.Observer(task, events, catcher, lambda loops: None)
        watcher.began_ns = EPOCH_US * 1000
        watcher.calls.own.add(TID)
        try:
            watcher.step(until_ns)
            watcher._look(watcher._search, last=True)
            watched = watcher.finish(until_ns, ended)
        finally:
            events.close()
    for loop in watched["loops"]:
        loop["proof"]["machine"] = {"emulated": False}
    trace = {"spikes": 20, "buffer_kb": 64}
    store_watch(folder / "c", watched["loops"], watched["problems"], "2026-01-01T00:00:00Z", trace)
    runs = {run.record.factors["thread"]: run for run in find_runs([folder / "c"])}
    stalls = [(s["scheduled_ns"] // 1000 - EPOCH_US, s["delay_ns"] // 1000) for s in catcher.told]
    return runs, stalls
