"""The process that saves the traces of a watched program's stalls, while the observer reads on.

Beside the spike catcher's buffer of the whole machine it has one of the program's own system
calls and page faults, each with its stack.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NoReturn, TypedDict

from jitterlab.common.messages.watch import LoopFacts
from jitterlab.common.shares import STACK_EVENT, STACK_JOINT
from jitterlab.host.tracing import capture
from jitterlab.host.watch.stacks import Stacks

EVENTS = (
    *("raw_syscalls:sys_enter", "raw_syscalls:sys_exit"),
    *("exceptions:page_fault_user", "block:block_bio_queue"),
)
_STACK = b"<user stack trace>\n"
_FRAME = re.compile(rb" => .*<([0-9a-f]+)>")
_WANTS_STACK = (b": sys_enter: ", b": page_fault_user: ")


class StallNotice(capture.SpikeNotice):
    received_ns: int
    tid: int
    loop: LoopFacts


class _Message(TypedDict):
    """The first of each thread has no stall."""

    tid: int
    folder: str
    stall: StallNotice | None


class ProgramBuffer(capture.Buffer):
    def events(self, file: Iterable[bytes]) -> Iterator[bytes]:
        """A stack's lines become one. Only where a call or a fault begins is it kept."""
        stack: list[bytes] = []
        wanted = False
        for line in file:
            if frame := _FRAME.match(line):
                stack += [frame[1]] if stack else []
                continue
            if stack:
                yield b" ".join(stack) + b"\n"
            stack = []
            if line.endswith(_STACK):
                stack = [line.removesuffix(_STACK) + STACK_EVENT.encode() + b":"] * wanted
            elif capture.time_of(line):
                wanted = any(event in line for event in _WANTS_STACK)
                yield line
        if stack:
            yield b" ".join(stack) + b"\n"


class StallCatcher:
    """The observer's handle. ``tidy`` is called by the catcher once the observer has gone."""

    def __init__(
        self, machine: capture.Buffer, program: ProgramBuffer, most: int, tidy: Callable[[], None]
    ) -> None:
        self._link, theirs = socket.socketpair()
        self.pid = os.fork()
        if not self.pid:
            _become_catcher(theirs, _Saver(machine, program, most), tidy)
        theirs.close()

    def tell(self, tid: int, folder: Path, stall: StallNotice | None = None) -> None:
        """A catcher that has died shows in ``finish``."""
        message = _Message(tid=tid, folder=str(folder), stall=stall)
        with contextlib.suppress(OSError):
            self._link.sendall(json.dumps(message).encode() + b"\n")

    def finish(self) -> bool:
        """Whether it has saved all that it was told of."""
        self._link.close()
        return not os.waitpid(self.pid, 0)[1]


def _become_catcher(link: socket.socket, saver: _Saver, tidy: Callable[[], None]) -> NoReturn:
    status = 1
    try:
        os.closerange(3, link.fileno())
        os.closerange(link.fileno() + 1, 1024)
        try:
            for batch in capture.batches(link):
                saver.take(batch)
            status = 0
        finally:
            while link.recv(1 << 20):  # The observer still needs its instance.
                pass
            tidy()
    finally:
        os._exit(status)


class _Saver:
    def __init__(self, machine: capture.Buffer, program: ProgramBuffer, most: int) -> None:
        self.buffers, self.most = (machine, program), most
        self.loops: dict[int, tuple[capture.Worst, Stacks]] = {}

    def take(self, batch: list[_Message]) -> None:
        for tid, folder in {(m["tid"], m["folder"]) for m in batch if m["tid"] not in self.loops}:
            self.loops[tid] = capture.Worst(Path(folder), "client", self.most), Stacks(tid)
        stalls = [m["stall"] for m in batch if m["stall"]]
        for tid, (worst, _) in self.loops.items():
            worst.admit([stall for stall in stalls if stall["tid"] == tid])
        if stalls := [stall for stall in stalls if stall in self.loops[stall["tid"]][0].kept]:
            capture.take_out(*self.buffers)
            for stall in stalls:
                self._save(stall)

    def _save(self, stall: StallNotice) -> None:
        worst, stacks = self.loops[stall["tid"]]
        start_ns = min(stall["scheduled_ns"] - capture.LEAD_NS, stall["loop"]["entered_ns"] - 1000)
        (machine, one_ns), (program, other_ns) = (
            buffer.between(start_ns, stall["told_ns"]) for buffer in self.buffers
        )
        lines = sorted([*machine, *_named(program, stacks)], key=capture.time_of)
        worst.write(stall, lines, max(one_ns, other_ns))


def _named(lines: list[bytes], stacks: Stacks) -> list[bytes]:
    """With names in the loop's own stacks, and without those of other threads."""
    mark, own = f": {STACK_EVENT}:".encode(), re.compile(rb".{16}-%d +\[" % stacks.tid)
    found = [line.partition(mark) for line in lines if mark in line and own.match(line)]
    stacks.read_map()
    names = stacks.name([int(word, 16) for word in rest.split()] for _, _, rest in found)
    return [line for line in lines if mark not in line] + [
        b"%s%s %s\n" % (head, mark, STACK_JOINT.join(frames).encode(errors="replace"))
        for (head, _, _), frames in zip(found, names)
        if frames
    ]
