"""The spike catcher's process: it sleeps until the probe reports a spike, then saves the trace.

Its trace instance overwrites itself all the time. A spike swaps the buffer with an empty one, so
tracing and the run go on while the full one is copied out.
"""

from __future__ import annotations

import contextlib
import functools
import gzip
import json
import os
import re
import signal
import socket
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypedDict

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text
from jitterlab.common.messages.proof import SpikeCounts
from jitterlab.common.messages.runner import TraceTask
from jitterlab.common.shares import TRACE_FACTS, TRACE_SUFFIX
from jitterlab.host.tracing import tracefs

MAX_EVENTS = 100_000
"""Of one spike on one host. They take about 1.5 MB."""
LEAD_NS = 60_000_000
"""Kept before a spike. RT throttling lasts 50 ms, and shows only where it begins."""
OPTIONAL = ("power:cpu_idle", "nmi:nmi_handler")
"""Events that only some kernels have."""

_EVENTS = (
    *("sched:sched_switch", "sched:sched_waking", "sched:sched_migrate_task"),
    *("irq:irq_handler_entry", "irq:irq_handler_exit"),
    *("irq:softirq_raise", "irq:softirq_entry", "irq:softirq_exit"),
    "net:net_dev_queue",
)
_TIMERS = ("timer:hrtimer_start", "timer:hrtimer_expire_entry")
_TIME = re.compile(rb" (\d+)\.(\d{6}): ")


class CaptureTask(TraceTask):
    """From the runner."""

    fd: int
    state: str
    folder: str
    cpus: list[int]


class SpikeNotice(TypedDict):
    """From the probe. The keys that only analysis reads are passed on with these."""

    seq: int
    delay_ns: int
    scheduled_ns: int
    sent_ns: int
    told_ns: int


class Buffer:
    """The events of one trace instance, as the kernel prints them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lines: list[bytes] = []
        self.whole_from_ns = 0
        """Events from before this may be missing."""

    def set_up(self, buffer_kb: int, spinning: bool) -> None:
        if not (self.folder / "snapshot").exists():
            raise LabError("spike capture needs a kernel with CONFIG_TRACER_SNAPSHOT")
        events = [*_EVENTS, *["net:netif_receive_skb"] * spinning]
        events += [f"irq_vectors:{v}_{end}" for v in tracefs.vectors() for end in ("entry", "exit")]
        events += filter(tracefs.has_event, OPTIONAL)
        # Without high resolution every timer waits for a tick, and its lateness shows nothing.
        events += _TIMERS if time.clock_getres(time.CLOCK_MONOTONIC) < 1e-6 else ()
        tracefs.configure(self.folder, {"events/net/net_dev_queue/filter": 'comm == "jitterprobe"'})
        self.start(events, buffer_kb)

    def start(self, events: Sequence[str], buffer_kb: int) -> None:
        settings = {
            "trace_clock": "mono",  # The probe's clock.
            "buffer_size_kb": buffer_kb,
            "snapshot": 1,  # Allocates the second buffer.
            "set_event": "\n".join(events),
            "tracing_on": 1,
        }
        tracefs.configure(self.folder, settings)

    def swap(self) -> None:
        for facts in tracefs.stats(self.folder):
            if int(facts["overrun"]):
                oldest_ns = round(float(facts["oldest event ts"]) * 1e9)
                self.whole_from_ns = max(self.whole_from_ns, oldest_ns)
        tracefs.configure(self.folder, {"snapshot": 1})

    def copy(self) -> None:
        """Add the swapped buffer to the end of the last, in which a spike may have begun."""
        self.lines = self._last(self.lines)
        with (self.folder / "snapshot").open("rb") as snapshot:
            self.lines += self.events(snapshot)
        tracefs.configure(self.folder, {"snapshot": 2})  # Empties it.

    def events(self, file: Iterable[bytes]) -> Iterator[bytes]:
        return filter(_TIME.search, file)

    def between(self, start_ns: int, end_ns: int) -> tuple[list[bytes], int]:
        """The events of a stretch, and the time from which none is missing."""
        start_ns = max(start_ns, self.whole_from_ns)
        first, last = self._index(start_ns), self._index(end_ns + 1)
        if last - first > MAX_EVENTS:
            first = last - MAX_EVENTS
            start_ns = time_of(self.lines[first])
        return self.lines[first:last], start_ns

    def _last(self, lines: list[bytes]) -> list[bytes]:
        if len(lines) > MAX_EVENTS:
            self.whole_from_ns = max(self.whole_from_ns, time_of(lines[-MAX_EVENTS]))
        return lines[-MAX_EVENTS:]

    def _index(self, time_ns: int) -> int:
        low, high = 0, len(self.lines)
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (middle + 1, high) if time_of(self.lines[middle]) < time_ns else (low, middle)
            )
        return low


def take_out(*buffers: Buffer) -> None:
    """Only the swap is urgent."""
    for buffer in buffers:
        buffer.swap()
    _schedule(os.SCHED_OTHER, 0)
    for buffer in buffers:
        buffer.copy()


def time_of(line: bytes) -> int:
    match = _TIME.search(line)
    return int(match[1] + match[2]) * 1000 if match else 0


class Worst:
    """The files of the worst spikes so far."""

    def __init__(self, folder: Path, role: str, most: int) -> None:
        self.folder, self.role, self.most = folder, role, most
        self.kept: list[SpikeNotice] = []
        self.seen = 0

    def admit(self, spikes: Sequence[SpikeNotice]) -> list[SpikeNotice]:
        """Those of ``spikes`` that are to be saved. The files that they displace are deleted."""
        self.seen += len(spikes)
        ranked = sorted([*self.kept, *spikes], key=lambda spike: -spike["delay_ns"])
        self.kept = ranked[: self.most]
        for spike in ranked[self.most :]:
            self._path(spike).unlink(missing_ok=True)
        return [spike for spike in spikes if spike in self.kept]

    def save(self, spike: SpikeNotice, buffer: Buffer) -> None:
        # The responder's delay ended when it replied, and is no longer than the whole.
        ended_ns = spike["sent_ns"] or spike["told_ns"]
        start_ns = spike["scheduled_ns"] or ended_ns - spike["delay_ns"]
        self.write(spike, *buffer.between(start_ns - LEAD_NS, spike["told_ns"]))

    def write(self, spike: SpikeNotice, lines: list[bytes], whole_from_ns: int) -> None:
        known = {"role": self.role, "whole_from_ns": whole_from_ns, "idle_states": _idle_states()}
        facts = json.dumps({**spike, **known})
        text = b"".join([f"# tracer: nop\n{TRACE_FACTS}{facts}\n#\n".encode(), *lines])
        draft = self.folder / f".{self._path(spike).name}"
        try:
            draft.write_bytes(gzip.compress(text, 6, mtime=0))
            draft.replace(self._path(spike))
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, spike: SpikeNotice) -> Path:
        return self.folder / f"{self.role}-{spike['seq']}{TRACE_SUFFIX}"


@functools.cache
def _idle_states() -> dict[str, tuple[int, str]]:
    """By a state's number: the longest that a CPU claims to take to leave it, and its name."""
    states: dict[str, tuple[int, str]] = {}
    for folder in Path("/sys/devices/system/cpu").glob("cpu[0-9]*/cpuidle/state[0-9]*"):
        number = folder.name.removeprefix("state")
        found = 1000 * int(read_text(folder / "latency") or 0), read_text(folder / "name") or ""
        states[number] = max(found, states.get(number, found))
    return states


def batches(link: socket.socket) -> Iterator[list[Any]]:
    """All the lines that are waiting, until the probe and the runner have both hung up."""
    rest = b""
    while True:
        _schedule(os.SCHED_FIFO, 1)  # Or a load could keep us from the swap until it is too late.
        if not (data := link.recv(1 << 20)):
            return
        *lines, rest = (rest + data).split(b"\n")
        yield [json.loads(line) for line in lines]


def _schedule(policy: int, priority: int) -> None:
    with contextlib.suppress(PermissionError):
        os.sched_setscheduler(0, policy, os.sched_param(priority))


def main(task: CaptureTask) -> None:
    """Says ``ready`` on the socket ``fd``, and at the end prints how many spikes there were."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    state = Path(task["state"])
    worst = Worst(Path(task["folder"]), task["role"], task["spikes"])
    with contextlib.suppress(OSError):
        os.sched_setaffinity(0, task["cpus"])
    lacking = [event for event in OPTIONAL if not tracefs.has_event(event)]
    try:
        with socket.socket(fileno=task["fd"]) as link:
            buffer = Buffer(tracefs.create_instance(state))
            buffer.set_up(task["buffer_kb"], task["spinning"])
            link.sendall(b"ready")
            for batch in batches(link):
                if spikes := worst.admit(batch):
                    take_out(buffer)
                    for spike in spikes:
                        worst.save(spike, buffer)
    except (LabError, OSError) as error:
        sys.exit(str(error))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        tracefs.remove_instances(state)
    print(json.dumps(SpikeCounts(spikes=worst.seen, kept=len(worst.kept), lacking=lacking)))
