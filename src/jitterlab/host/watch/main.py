"""The observer's process. It and its catcher each remove the trace instances if the other dies."""

from __future__ import annotations

import contextlib
import json
import os
import select
import shutil
import signal
import socket
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.messages.proof import Proof
from jitterlab.common.messages.watch import Watched, WatchTask
from jitterlab.common.remarks import Flag
from jitterlab.host import platform_counters, proof, versions
from jitterlab.host.tracing import capture, tracefs
from jitterlab.host.watch import catcher, program
from jitterlab.host.watch.observer import Observer, say
from jitterlab.host.watch.stream import Stream
from jitterlab.host.watch.watched import WatchedThread

_STATES = Path("/run/jitterlab-watch")
_PAUSE_S = 0.05
"""We look for events. A reader that waited for them would have the program's CPU wake it."""


def main(task: WatchTask) -> None:
    os.umask(0o022)
    Path("/proc/self/comm").write_text("jitterlab-watch")
    with contextlib.suppress(OSError):
        os.sched_setaffinity(0, task.get("cpus", []))
    try:
        if obstacles := tracefs.obstacles():
            raise LabError(f"cannot watch on this machine: {obstacles[0]}")
        tracefs.mount()
        with _own_state(task) as (state, tidy):
            watched = _watch(task, state, tidy)
    except (LabError, OSError) as error:
        watched = Watched(loops=[], problems=[str(error)])
    with contextlib.suppress(OSError), open(task["tell"], "w") as file:
        print(json.dumps(watched), file=file)


@contextlib.contextmanager
def _own_state(task: WatchTask) -> Iterator[tuple[Path, Callable[[], None]]]:
    """Also clears up after a watch whose processes were all killed at once."""
    if "state" in task:
        state = Path(task["state"])
        yield state, lambda: tracefs.remove_instances(state, tracefs.WATCHING)
        return
    for stale in _STATES.glob("[0-9]*"):
        if not Path("/proc", stale.name).exists():
            _remove(stale)
    state = _STATES / str(os.getpid())
    state.mkdir(parents=True, exist_ok=True)
    yield state, lambda: _remove(state)


def _remove(state: Path) -> None:
    tracefs.remove_instances(state)
    shutil.rmtree(state, ignore_errors=True)
    with contextlib.suppress(OSError):
        _STATES.rmdir()


def _watch(task: WatchTask, state: Path, tidy: Callable[[], None]) -> Watched:
    stop, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    witness = _Witness(alone="state" not in task)
    with contextlib.ExitStack() as stack:
        stack.callback(tidy)
        whole, own, cycles = (tracefs.create_instance(state, end) for end in tracefs.WATCHING)
        buffers = capture.Buffer(whole), catcher.ProgramBuffer(own)
        saver = catcher.StallCatcher(*buffers, task["spikes"], tidy)
        saved = []
        stack.callback(lambda: saved.append(saver.finish()))
        stream = stack.enter_context(contextlib.closing(Stream(cycles, task["buffer_kb"])))
        program.follow([own, cycles], task["pid"], task["attached"])
        lacking = [e for e in (*capture.OPTIONAL, *catcher.EVENTS) if not tracefs.has_event(e)]
        if catching := bool(task["spikes"]) and (whole / "snapshot").exists():
            buffers[0].set_up(task["buffer_kb"], spinning=False)
            lacking += _start_own(buffers[1], task["buffer_kb"])
        elif task["spikes"]:
            lacking = ["CONFIG_TRACER_SNAPSHOT, without which no stall is explained"]
        stream.start()
        observer = Observer(task, stream, saver if catching else None, witness.begin)
        os.write(task["tell"], b"ready\n")
        watched = observer.finish(*_follow(task, observer, stop))
        rest = witness.end()
    for loop in watched["loops"]:
        loop["proof"].update(rest)
        loop["proof"]["trace"]["lacking"] = lacking
        if not saved[0]:
            loop["flags"].append(Flag.TRACES_LOST.saying("some stalls' traces could not be saved"))
    return watched


def _start_own(buffer: catcher.ProgramBuffer, buffer_kb: int) -> list[str]:
    """Returns what the kernel lacks."""
    has_stacks = (buffer.folder / "options/userstacktrace").exists()
    if has_stacks:
        tracefs.configure(buffer.folder, {"options/userstacktrace": 1})
    buffer.start([event for event in catcher.EVENTS if tracefs.has_event(event)], buffer_kb)
    return [] if has_stacks else ["user stacks"]


def _follow(task: WatchTask, observer: Observer, stop: int) -> tuple[int, bool]:
    """Returns when the watch ended, and whether the program had."""
    while True:
        behind = observer.step()
        ready = select.select([task["listen"], stop], [], [], 0 if behind else _PAUSE_S)[0]
        if task["listen"] in ready and (order := os.read(task["listen"], 256)):
            until_ns, ended = json.loads(order)
            return until_ns, ended
        if ready:
            return time.monotonic_ns(), False
        if task["attached"] and program.has_ended(task["pid"]):
            say("The program has ended.")
            return time.monotonic_ns(), True


class _Witness:
    """Takes the host's proof, where no runner does."""

    def __init__(self, alone: bool) -> None:
        self._proof = Proof()
        self._counters: platform_counters.Counters | None = None
        self._tid = 0
        if alone:
            self._proof = Proof(
                host=socket.gethostname().partition(".")[0],
                machine=proof.describe_machine(),
                versions=versions.of_machine(),
                before=proof.observe(None),
            )

    def begin(self, loops: list[WatchedThread]) -> None:
        if self._proof:
            self._tid = loops[0].tid
            self._counters = self._read()
            hashes = program.hashes(self._tid)
            self._proof["program"] = {
                "sha256": hashes,
                "planned_s": 0,
                "seconds": 0,
                "status": None,
            }

    def end(self) -> Proof:
        if self._counters:
            grown = platform_counters.growth(self._counters, self._read(), probe_in_cgroups=True)
            self._proof.update({"after": proof.observe(None), "platform": grown})
        return self._proof

    def _read(self) -> platform_counters.Counters:
        return platform_counters.read_counters(self._proof["machine"]["virtual"], pid=self._tid)
