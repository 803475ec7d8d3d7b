"""Counts and times interrupts in the kernel, with bpftrace, while a cell measures."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import time
from pathlib import Path
from typing import Any

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text, write_json
from jitterlab.host.jobs.keeper import Program, RunningProgram
from jitterlab.host.jobs.surroundings import Surroundings
from jitterlab.host.tracing import program, tally, tracefs

_START_S = 240
_COUNTERS = ("interrupts", "softirqs")
_LIMITS = {"STRLEN": "32", "MAX_STRLEN": "32", "MAP_KEYS_MAX": "8192", "MAX_MAP_KEYS": "8192"}
"""Each has had two names."""


class Accounting:
    def __init__(self, state: Path, surroundings: Surroundings, result: Path) -> None:
        self.state, self.surroundings, self.result = state, surroundings, result
        self.vectors = tracefs.vectors()
        self.ipis = program.ipi_events(tracefs.has_event)
        folder = surroundings.folder_for(None)
        self.output = folder / "maps.json"
        text = program.text(self.vectors, self.ipis)
        self._opened: tuple[float, list[str]] | None = None
        self._window: dict[str, Any] | None = None
        self._tally: tally.Tally | None = None
        self._exact = tally.Counts()
        self.process = RunningProgram(
            Program(
                ["bpftrace", "-f", "json", "-B", "none", "-e", text, str(os.getpid())],
                surroundings.limit_s + _START_S,
                folder,
                env={f"BPFTRACE_{name}": value for name, value in _LIMITS.items()},
                cgroup=surroundings.placement.load_cgroup,
                stop_signal=signal.SIGINT,
                grace_s=_START_S,
                stdout=self.output,
            )
        )

    def await_start(self) -> None:
        deadline = time.monotonic() + _START_S
        while '"data": "attached"' not in (read_text(self.output) or ""):
            if self.surroundings.waiter.sleep(0.2, [self.process]) or time.monotonic() > deadline:
                raise LabError(f"bpftrace did not start ({self.process.stop().describe()})")
            os.kill(os.getpid(), program.ASK)
        # It would wake ten times a second to look for output. The counting is in the kernel.
        os.kill(self.process.pid, signal.SIGSTOP)
        with contextlib.suppress(OSError):  # Then bpftrace's counts stand.
            instance = tracefs.create_instance(self.state, tracefs.COUNTING)
            self._tally = tally.Tally(instance, self.vectors)

    def open(self) -> None:
        self._opened = _toggle()
        self._exact = self._counted()  # As late at this end of the window as at the other.

    def close(self) -> None:
        if self._opened and not self._window:
            (began, before), (ended, after) = self._opened, _toggle()
            self._exact = self._counted() - self._exact
            counters = dict(zip(_COUNTERS, map(counted_between, before, after)))
            self._window = {"seconds": ended - began, "proc": counters}

    def _counted(self) -> tally.Counts:
        with contextlib.suppress(OSError):  # A spike catcher that dies removes the instance.
            if self._tally:
                return self._tally.read()
        return tally.Counts()

    def finish(self) -> None:
        # bpftrace 0.17 overlooks a SIGINT that does not find it waiting.
        os.kill(os.getpid(), program.END)
        ending = self.process.stop()
        tracefs.remove_instances(self.state)
        if not self._window:
            return
        if ending.cause != "stopped" or ending.status:
            raise LabError(f"bpftrace failed ({ending.describe()})")
        lacking = {} if self.ipis else {"ipi": "this kernel has no tracepoint for IPI senders"}
        try:
            tables = program.tables(read_text(self.output) or "", self.vectors)
        except (ValueError, LookupError) as error:
            raise LabError(f"bpftrace's output is unreadable: {error!r}") from None
        tables["hardirq"] = tally.recount(tables["hardirq"], self._exact)
        write_json(self.result, {**self._window, "lacking": lacking, "tables": tables})


def _toggle() -> tuple[float, list[str]]:
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(open(f"/proc/{name}")) for name in _COUNTERS]
        os.kill(os.getpid(), program.OPEN_OR_CLOSE)
        return time.monotonic(), [file.read() for file in files]


def counted_between(before: str, after: str) -> dict[str, int]:
    """How much each line of ``/proc/interrupts`` or ``/proc/softirqs`` grew, over all CPUs."""
    early, late = _totals(before), _totals(after)
    return {name: n - early.get(name, 0) for name, n in late.items() if n != early.get(name, 0)}


def _totals(table: str) -> dict[str, int]:
    header, _, body = table.partition("\n")
    return {
        name: sum(map(int, counts.split()[: header.count("CPU")]))
        for name, counts in re.findall(r"^ *(\w+):((?: +\d+\b)+)", body, re.MULTILINE)
    }
