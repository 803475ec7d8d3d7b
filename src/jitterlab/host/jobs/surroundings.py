"""The surroundings that a cell gives its programs."""

from __future__ import annotations

import os
import select
import signal
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jitterlab.common.errors import LabError
from jitterlab.common.remarks import STOPPED, Reason
from jitterlab.host.jobs.keeper import account
from jitterlab.host.tuning.cell import Placement


class StoppedError(LabError):
    """The runner was told to stop: with SIGINT by the controller, or with SIGTERM by its host."""


class Waiter:
    """The runner waits through this, so that a signal interrupts a wait and nothing else."""

    def __init__(self) -> None:
        self._stop, wake = os.pipe()
        self._signals = b""
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)

    def until(self, deadline: float, sources: Sequence[Any] = ()) -> list[Any]:
        """The sources that are readable; none if the monotonic deadline came first."""
        left = max(0.0, deadline - time.monotonic())
        ready = [] if self._signals else select.select([self._stop, *sources], [], [], left)[0]
        if self._stop in ready:
            self._signals = os.read(self._stop, 1)
        if self._signals:
            if self._signals[0] == signal.SIGINT:
                raise StoppedError(STOPPED, code=Reason.STOPPED.value)
            raise StoppedError("the runner was terminated")
        return ready

    def sleep(self, seconds: float, sources: Sequence[Any] = ()) -> list[Any]:
        return self.until(time.monotonic() + seconds, sources)


class Surroundings(NamedTuple):
    address: str | None
    placement: Placement
    scratch: Path
    limit_s: float
    env: Mapping[str, str]
    """For users' own commands. It may hold secrets, so it is never recorded."""
    waiter: Waiter
    spike_fd: int | None = None
    """Where the probe reports its spikes, if they are captured."""
    may_trace: bool = False

    def folder_for(self, user: str | None) -> Path:
        """A new working folder that ``user`` owns. It goes when the cell ends."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        owner = account(user)
        if owner:
            os.chown(folder, owner.pw_uid, owner.pw_gid)
        return folder
