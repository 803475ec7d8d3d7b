"""The tracing of one host's part in one run."""

from __future__ import annotations

import json
import socket
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from jitterlab.common.errors import LabError
from jitterlab.common.parts import ACCOUNTING_SUFFIX
from jitterlab.host.api import Host
from jitterlab.host.jobs.keeper import Ending, Kept, Program
from jitterlab.host.jobs.site import Site, StoppedError
from jitterlab.host.tracing import tracefs
from jitterlab.host.tracing.accounting import Accounting

_CATCHER = (
    "import sys, json; sys.path.insert(0, sys.argv[1]); "
    "from jitterlab.host.tracing.capture import main; main(json.loads(sys.argv[2]))"
)
_PATIENCE_S = 120


def obstacles(host: Host, allowed: bool) -> list[str]:
    if host.is_controller and not allowed:
        return ["tracing would slow the controller's kernel; opt in with -e allow_tracing=true"]
    return tracefs.obstacles()


class Catcher:
    """The runner's handle on the spike catcher. The probe reports its spikes on ``link``."""

    def __init__(self, host: Host, site: Site, order: dict[str, Any]) -> None:
        self.host, self.site = host, site
        self.link, theirs = socket.socketpair()
        with theirs:
            order = {**order, "fd": theirs.fileno(), "state": str(host.state)}
            order["cpus"] = site.placement.housekeeping
            argv = [sys.executable, "-I", "-S", "-c", _CATCHER, str(host.bundle), json.dumps(order)]
            limit_s, cgroup = site.limit_s + 2 * _PATIENCE_S, site.placement.load_cgroup
            self.kept = Kept(
                Program(argv, limit_s, Path("/"), cgroup=cgroup, pass_fds=(theirs.fileno(),))
            )

    def await_start(self) -> None:
        if not (self.site.waiter.sleep(_PATIENCE_S, [self.link]) and self.link.recv(16)):
            raise LabError(f"spike capture did not start ({self._end().describe()})")

    def finish(self) -> dict[str, int]:
        """Let it save what is still waiting, and return its counts."""
        ending = self._end()
        if ending.status != 0:
            raise LabError(f"spike capture failed ({ending.describe()})")
        counts: dict[str, int] = json.loads(ending.stdout)
        return counts

    def _end(self) -> Ending:
        if self.link.fileno() >= 0:
            self.link.close()
            with suppress(StoppedError):
                self.site.waiter.sleep(_PATIENCE_S, [self.kept])
        ending = self.kept.stop()
        tracefs.remove_instances(self.host.state)
        return ending


class Tracing:
    """Does nothing until it is started, so that a cell without tracing needs no special case."""

    def __init__(self) -> None:
        self._accounting: Accounting | None = None
        self._catcher: Catcher | None = None

    def start(self, host: Host, site: Site, order: dict[str, Any], folder: Path) -> None:
        tracefs.mount()
        if order["accounting"]:
            result = folder / f"{order['role']}{ACCOUNTING_SUFFIX}"
            self._accounting = Accounting(host.state, site, result)
            self._accounting.await_start()
        if order["spikes"]:
            self._catcher = Catcher(host, site, {**order, "folder": str(folder)})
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

    def finish(self, guard: Callable[[], AbstractContextManager[None]]) -> dict[str, int]:
        """Once the probe has ended. Each step runs under ``guard``, which takes its failure."""
        catcher, accounting = self._catcher, self._accounting
        self._catcher = self._accounting = None
        counts = {}
        if catcher:
            with guard():
                counts = catcher.finish()
        if accounting:
            with guard():
                accounting.finish()
        return counts
