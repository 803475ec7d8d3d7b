"""The tracing of one host's share of one run."""

from __future__ import annotations

import json
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from jitterlab.common.errors import LabError
from jitterlab.common.messages.proof import SpikeCounts
from jitterlab.common.messages.runner import TraceTask
from jitterlab.common.shares import ACCOUNTING_SUFFIX
from jitterlab.common.shell import own_program
from jitterlab.host.api import Host
from jitterlab.host.jobs.keeper import Ending, Program, RunningProgram
from jitterlab.host.jobs.surroundings import StoppedError, Surroundings
from jitterlab.host.tracing import tracefs
from jitterlab.host.tracing.accounting import Accounting

if TYPE_CHECKING:
    from jitterlab.host.tracing.capture import CaptureTask

_PATIENCE_S = 120


def obstacles(host: Host, allowed: bool) -> list[str]:
    if host.is_controller and not allowed:
        return ["tracing would slow the controller's kernel; opt in with -e allow_tracing=true"]
    return tracefs.obstacles()


class Catcher:
    """The runner's handle on the spike catcher. The probe reports its spikes on ``link``."""

    def __init__(
        self, host: Host, surroundings: Surroundings, task: TraceTask, folder: Path
    ) -> None:
        self.host, self.surroundings = host, surroundings
        self.link, theirs = socket.socketpair()
        with theirs:
            capture: CaptureTask = {
                **task,
                "fd": theirs.fileno(),
                "state": str(host.state),
                "folder": str(folder),
                "cpus": surroundings.placement.housekeeping,
            }
            argv = own_program("jitterlab.host.tracing.capture", host.bundle, capture)
            limit_s, cgroup = (
                surroundings.limit_s + 2 * _PATIENCE_S,
                surroundings.placement.load_cgroup,
            )
            self.process = RunningProgram(
                Program(argv, limit_s, Path("/"), cgroup=cgroup, pass_fds=(theirs.fileno(),))
            )

    def await_start(self) -> None:
        if not (self.surroundings.waiter.sleep(_PATIENCE_S, [self.link]) and self.link.recv(16)):
            raise LabError(f"spike capture did not start ({self._end().describe()})")

    def finish(self) -> SpikeCounts:
        """Let it save what is still waiting, and return its counts."""
        ending = self._end()
        if ending.status != 0:
            raise LabError(f"spike capture failed ({ending.describe()})")
        counts: SpikeCounts = json.loads(ending.stdout)
        return counts

    def _end(self) -> Ending:
        if self.link.fileno() >= 0:
            self.link.close()
            with suppress(StoppedError):
                self.surroundings.waiter.sleep(_PATIENCE_S, [self.process])
        ending = self.process.stop()
        tracefs.remove_instances(self.host.state)
        return ending


class Tracing:
    """Does nothing until it is started, so that a cell without tracing needs no special case."""

    def __init__(self) -> None:
        self._accounting: Accounting | None = None
        self._catcher: Catcher | None = None

    def start(self, host: Host, surroundings: Surroundings, task: TraceTask, folder: Path) -> None:
        tracefs.mount()
        if task["accounting"]:
            result = folder / f"{task['role']}{ACCOUNTING_SUFFIX}"
            self._accounting = Accounting(host.state, surroundings, result)
            self._accounting.await_start()
        if task["spikes"] and "watch" not in task:
            self._catcher = Catcher(host, surroundings, task, folder)
            self._catcher.await_start()

    @property
    def spike_fd(self) -> int | None:
        return self._catcher.link.fileno() if self._catcher else None

    def open_window(self) -> None:
        if self._accounting:
            self._accounting.open()

    def close_window(self) -> None:
        if self._accounting:
            self._accounting.close()

    def finish(self, guard: Callable[[], AbstractContextManager[None]]) -> SpikeCounts | None:
        """Once the probe has ended. Each step runs under ``guard``, which takes its failure."""
        catcher, accounting = self._catcher, self._accounting
        self._catcher = self._accounting = None
        counts = None
        if catcher:
            with guard():
                counts = catcher.finish()
        if accounting:
            with guard():
                accounting.finish()
        return counts
