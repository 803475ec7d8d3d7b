"""The runner's handle on the observer of a user's program."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import time
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.messages.runner import TraceTask
from jitterlab.common.messages.watch import Watched, WatchTask
from jitterlab.common.shell import own_program
from jitterlab.host.api import Host
from jitterlab.host.jobs.keeper import Program, RunningProgram
from jitterlab.host.jobs.surroundings import Surroundings
from jitterlab.host.tracing import tracefs

_PATIENCE_S = 120


class Watching:
    """It follows all that the runner starts from now on, so the loads must be running already."""

    def __init__(
        self, host: Host, surroundings: Surroundings, trace: TraceTask, folder: Path
    ) -> None:
        self.host, self.surroundings = host, surroundings
        self._link, theirs = socket.socketpair()
        self._link.settimeout(_PATIENCE_S)
        self._reports = self._link.makefile("rb")
        with theirs:
            task = WatchTask(
                **trace["watch"],
                spikes=trace["spikes"],
                buffer_kb=trace["buffer_kb"],
                pid=os.getpid(),
                attached=False,
                folder=str(folder),
                listen=theirs.fileno(),
                tell=theirs.fileno(),
                state=str(host.state),
                cpus=surroundings.placement.housekeeping,
            )
            program = Program(
                own_program("jitterlab.host.watch.main", host.bundle, task),
                surroundings.limit_s + 2 * _PATIENCE_S,
                Path("/"),
                cgroup=surroundings.placement.load_cgroup,
                pass_fds=(theirs.fileno(),),
            )
            self._process = RunningProgram(program)

    def await_start(self) -> None:
        if (line := self._read()) != b"ready\n":
            raise LabError("; ".join(self._end(line)["problems"]))

    def stop(self, program_ended: bool) -> None:
        with contextlib.suppress(OSError):
            self._link.sendall(json.dumps([time.monotonic_ns(), program_ended]).encode())

    def finish(self) -> Watched:
        with contextlib.suppress(OSError):
            self._link.shutdown(socket.SHUT_WR)
        return self._end(self._read())

    def _read(self) -> bytes:
        with contextlib.suppress(OSError):
            return self._reports.readline()
        return b""

    def _end(self, report: bytes) -> Watched:
        self._reports.close()
        self._link.close()
        ending = self._process.stop()
        tracefs.remove_instances(self.host.state, tracefs.WATCHING)
        if not report.endswith(b"\n"):
            raise LabError(f"the observer failed ({ending.describe()})")
        watched: Watched = json.loads(report)
        return watched
