"""The trace instance whose events the observer reads as they come."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.host.tracing import tracefs

Event = tuple[int, int, str, str]
"""Time, thread, name and the rest of the line."""

_NEEDED = (
    *("raw_syscalls:sys_enter", "raw_syscalls:sys_exit", "timer:hrtimer_start"),
    *("sched:sched_switch", "sched:sched_waking", "signal:signal_deliver"),
    *("sched:sched_process_fork", "sched:sched_process_exec", "sched:sched_process_exit"),
)
_LINE = re.compile(r"^.{16}-(\d+) +\[\d+\] +(\d+)\.(\d{6}): (\w+): (.*)$|^CPU:\d+ \[LOST ", re.M)
_ASLEEP = "prev_state & 1"
_SETTLED_NS = 2_000_000
"""The kernel merges its CPUs' events as it finds them, so the very latest may be out of order."""
_MOST_BYTES = 1 << 18
_NO_CALL = -2


class Stream:
    def __init__(self, folder: Path, buffer_kb: int) -> None:
        if lacking := [name for name in _NEEDED if not tracefs.has_event(name)]:
            raise LabError(f"the kernel lacks the event {lacking[0]}, without which no cycle shows")
        self.folder = folder
        self.whole_to_ns = 0
        """Every event up to this time has been given."""
        self._waiting: list[Event] = []
        self._rest = b""
        tracefs.configure(
            folder,
            {
                "trace_clock": "mono",
                "buffer_size_kb": buffer_kb,
                "options/irq-info": 0,
                "events/sched/sched_switch/filter": _ASLEEP,
            },
        )
        self._pipe = os.open(folder / "trace_pipe", os.O_RDONLY | os.O_NONBLOCK)

    def start(self) -> None:
        """Once the instance follows the program."""
        tracefs.configure(self.folder, {"set_event": "\n".join(_NEEDED), "tracing_on": 1})

    def narrow(
        self, calls: Sequence[tuple[int, Iterable[int]]], woken: Iterable[int], exits: Iterable[int]
    ) -> None:
        """Keep some threads' ``calls``, anyone's ``exits`` and the wake-ups of the ``woken``."""
        tids = [tid for tid, _ in calls]
        own = " || ".join(f"(common_pid == {t} && {_any('id', numbers)})" for t, numbers in calls)
        filters = {
            "raw_syscalls/sys_enter": f"{own} || {_any('id', [_NO_CALL, *exits])}",
            "raw_syscalls/sys_exit": own,
            "timer/hrtimer_start": _any("common_pid", tids),
            "sched/sched_switch": f"{_any('prev_pid', tids)} && {_ASLEEP}",
            "sched/sched_waking": _any("pid", [-1, *woken]),
        }
        tracefs.configure(self.folder, {f"events/{e}/filter": f for e, f in filters.items()})

    def read(self) -> Iterator[Event | None]:
        """The next events in order. None stands where the buffer has lost some."""
        began_ns, (text, drained) = time.monotonic_ns(), self._take()
        events = self._waiting
        lost = False
        for tid, seconds, micros, name, rest in _LINE.findall(text):
            if tid:
                events.append((int(seconds + micros) * 1000, int(tid), name, rest))
            else:
                events, lost = [], True
        events.sort(key=itemgetter(0))
        if drained or events:
            self.whole_to_ns = (began_ns if drained else events[-1][0]) - _SETTLED_NS
        self._waiting = [event for event in events if event[0] > self.whole_to_ns]
        if lost:
            yield None
        yield from events[: len(events) - len(self._waiting)]

    def empty(self) -> None:
        (self.folder / "trace").write_text("")

    def lost(self) -> int:
        """How many events the buffer has lost since it was last emptied."""
        kinds = ("overrun", "commit overrun", "dropped events")
        return sum(int(cpu.get(kind, 0)) for cpu in tracefs.stats(self.folder) for kind in kinds)

    def close(self) -> None:
        os.close(self._pipe)

    def _take(self) -> tuple[str, bool]:
        data, block = bytearray(self._rest), b""
        try:
            while len(data) < _MOST_BYTES and (block := os.read(self._pipe, 1 << 16)):
                data += block
        except BlockingIOError:
            block = b""
        whole, _, rest = data.rpartition(b"\n")
        self._rest = bytes(rest)
        return whole.decode("latin-1"), not block


def _any(field: str, values: Iterable[int]) -> str:
    return f"({' || '.join(f'{field} == {value}' for value in values)})"
