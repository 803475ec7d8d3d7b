"""Reads a program's events until it is told to stop: first to find its loops, then to time them."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from jitterlab.common import syscalls
from jitterlab.common.errors import LabError
from jitterlab.common.messages.watch import Watched, WatchTask
from jitterlab.common.quoting import harmless
from jitterlab.common.remarks import Flag
from jitterlab.common.units import SECOND_NS, format_duration
from jitterlab.host.watch import discovery, program
from jitterlab.host.watch.calls import Calls
from jitterlab.host.watch.catcher import StallCatcher, StallNotice
from jitterlab.host.watch.discovery import Candidate, Discovery
from jitterlab.host.watch.stream import Stream
from jitterlab.host.watch.watched import WatchedThread

_MOST_SAMPLE_BYTES = 1 << 30
_SIBLINGS_NS = 2 * SECOND_NS
"""How long after the first loop the others may start."""
_PATIENCE_NS = 30 * SECOND_NS

_names_on = cache(syscalls.names_on)


class Observer:
    """``found`` is called with the loops, when they are."""

    def __init__(
        self,
        task: WatchTask,
        stream: Stream,
        catcher: StallCatcher | None,
        found: Callable[[list[WatchedThread]], None],
    ) -> None:
        self.task, self.stream, self.catcher, self._found = task, stream, catcher, found
        self.on_a_bench = "state" in task
        starter = None if task["attached"] else task["pid"]
        self.calls = Calls(lambda tid: _names_on(program.machine(tid)), starter)
        self.loops: dict[int, WatchedThread] = {}
        self.began_ns = self._looked_ns = time.monotonic_ns()
        self._search: Discovery | None = self._new_search()
        self._is_whole = True
        """Whether the search has every call since the watch began."""
        self._narrowed_ns = 0
        self._note_threads()

    def step(self, until_ns: int | None = None) -> bool:
        """Take the events that are waiting. Returns whether there are more."""
        self.calls.read_clocks()
        for event in self.stream.read():
            if event is None:
                self._lose()
            elif event[0] < self._narrowed_ns or (until_ns and event[0] > until_ns):
                continue
            elif call := self.calls.take(event):
                if (watched := self.loops.get(call.tid)) and call.site == watched.site:
                    watched.loop.take(call)
                elif self._search:
                    self._search.add(call, self.calls.threads[call.tid])
        for watched in self.loops.values():
            watched.catch_up()
        if not until_ns and time.monotonic_ns() - self._looked_ns > SECOND_NS:
            self._each_second()
            self._looked_ns = time.monotonic_ns()
        return self.stream.whole_to_ns < (until_ns or time.monotonic_ns() - SECOND_NS // 10)

    def finish(self, until_ns: int, program_ended: bool) -> Watched:
        while self.step(until_ns):
            pass
        if self._search:
            self._look(self._search, last=True)
        if program_ended:
            until_ns = min(until_ns, self.calls.last_exit_ns or until_ns)
        owed_ns = self.task.get("length_ns", 0)
        if self.task["attached"]:
            owed_ns = until_ns - (self._narrowed_ns or self.began_ns)
        lost, asked_ns = self.stream.lost(), self.calls.asked_to_end_ns
        loops = [w.finish(until_ns, owed_ns, lost, asked_ns) for w in self.loops.values()]
        crash, status, problems = self.calls.crash, self.calls.status, []
        if crash:
            problems.append(f"the program crashed ({signal.strsignal(crash)})")
        elif status and not (asked_ns and status - 128 in (signal.SIGINT, signal.SIGTERM)):
            problems.append(f"the program failed (exit {status})")
        elif status is None and self.task["attached"] and program_ended and not asked_ns:
            for loop in loops:
                loop["flags"].append(Flag.UNWATCHED.saying("a signal killed the program"))
        return Watched(loops=loops, problems=problems)

    def _note_threads(self) -> None:
        """Of a process that is not our child, and whose status we are therefore not told."""
        if self.task["attached"] and (tids := program.threads(self.task["pid"])):
            self.calls.own = tids | (self.calls.own & self.calls.threads.keys())

    def _new_search(self) -> Discovery:
        return Discovery(self.task.get("thread"), self.task.get("period_ns"))

    def _lose(self) -> None:
        self.calls.forget()
        self._is_whole = False
        for watched in self.loops.values():
            watched.loop.forget()

    def _each_second(self) -> None:
        self._note_threads()
        if self._search:
            self._look(self._search, last=False)
        for watched in self.loops.values():
            watched.loop.samples.flush()
            watched.note_cgroups()

    def _look(self, search: Discovery, last: bool) -> None:
        candidates = search.candidates()
        chosen = search.choose(candidates)
        ages_ns = [self.stream.whole_to_ns - each.calls[0].entered_ns for each in chosen]
        patience_ns = max(_PATIENCE_NS, 2 * discovery.LEAST_CYCLES * (search.period_ns or 0))
        if chosen and (last or search.is_full or max(ages_ns) > _SIBLINGS_NS):
            others = [c for c in candidates if c not in chosen and (c.regular or c.is_real_time)]
            self._watch(chosen, others)
        elif last or (self.task["attached"] and self._looked_ns - self.began_ns > patience_ns):
            raise search.failure()
        elif search.is_full:
            self._search, self._is_whole = self._new_search(), False

    def _watch(self, chosen: list[Candidate], others: list[Candidate]) -> None:
        if len(chosen) > (1 if self.on_a_bench else discovery.MOST_LOOPS):
            option = "probe.thread" if self.on_a_bench else "--thread"
            raise LabError(
                f"the program has several loops: {discovery.listed(chosen)}; give {option}"
            )
        self._search = None
        self.stream.narrow(
            [(each.tid, [each.site[0], *_numbers(each, "restart_syscall")]) for each in chosen],
            woken=[each.tid for each in chosen if not each.timed],
            exits={number for each in chosen for number in _numbers(each, "exit_group")},
        )
        for number, each in enumerate(chosen):
            watched = self.loops[each.tid] = self._open(each, number, len(chosen))
            every = format_duration(watched.period_ns)
            say(f"Watching {each.label}, thread {each.tid}: every {every}, in {watched.call}.")
        if others:
            say(f"Not watched: {discovery.listed(others)}.")
        self._keep_away()
        self._found(list(self.loops.values()))
        if self._is_whole:
            for each in chosen:
                for call in each.calls:
                    self.loops[each.tid].loop.take(call)
        else:
            say("The program's first events were too many to keep, so the run begins here.")
            self.stream.empty()
            self._narrowed_ns = time.monotonic_ns()
            self.calls.forget()

    def _open(self, found: Candidate, number: int, loops: int) -> WatchedThread:
        folder, most_bytes = Path(self.task["folder"]), float(1 << 62)
        if not self.on_a_bench:  # A runner has made sure of the space for the whole run.
            most_bytes = min(_MOST_SAMPLE_BYTES, shutil.disk_usage(folder).free / 4) / loops
            owner, folder = folder.stat(), folder / str(number)
            folder.mkdir()
            os.chown(folder, owner.st_uid, owner.st_gid)
        if self.catcher:
            self.catcher.tell(found.tid, folder)
        return WatchedThread(found, self.task, folder, most_bytes, self._keep)

    def _keep(self, watched: WatchedThread, stall: StallNotice) -> None:
        if self.catcher:
            self.catcher.tell(watched.tid, watched.folder, stall)
        when = time.localtime(time.time() - (time.monotonic_ns() - stall["scheduled_ns"]) / 1e9)
        say(f"{time.strftime('%F %T', when)}  {watched.label}: {stall['delay_ns'] / 1e6:,.3f} ms")

    def _keep_away(self) -> None:
        """From the CPUs that the loops are pinned to, if that leaves any."""
        taken = {cpu for w in self.loops.values() for cpu in w.scheduling.get("cpus", [])}
        for pid in (0, *([self.catcher.pid] if self.catcher else [])):
            with contextlib.suppress(OSError):
                os.sched_setaffinity(pid, os.sched_getaffinity(0) - taken)


def _numbers(found: Candidate, call: str) -> list[int]:
    return [number for number, name in found.thread.names.items() if name == call]


def say(line: str) -> None:
    """The terminal may have gone long ago."""
    with contextlib.suppress(OSError):
        os.write(sys.stderr.fileno(), f"{harmless(line)}\n".encode())
