"""Progress reports that never fall into a measurement.

The controller's call sleeps on a Unix socket. Between two cells the runner answers it, and
waits until the next call is asleep in its turn. With no controller there, it just goes on.
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text
from jitterlab.common.messages.campaign import REPORT_MARK, Report
from jitterlab.common.messages.runner import News
from jitterlab.host import lock

if TYPE_CHECKING:
    from jitterlab.host.jobs.surroundings import Waiter

_INTERVAL_S = 10


@contextlib.contextmanager
def _address(state: Path) -> Iterator[str]:
    """The socket's name, short enough for AF_UNIX however deep the folder is."""
    descriptor = os.open(state, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/runner.sock"
    finally:
        os.close(descriptor)


def note_visit(state: Path) -> None:
    """Leave a mark, so that a call which does fall into a measurement is flagged."""
    with contextlib.suppress(OSError):
        if lock.runner_pid(state):
            (state / "visit").touch()


def last_visit(state: Path) -> int:
    try:
        return (state / "visit").stat().st_mtime_ns
    except OSError:
        return 0


def await_exit(state: Path, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while lock.runner_pid(state) and time.monotonic() < deadline:
        time.sleep(0.01)


def last_words(state: Path) -> str | None:
    lines = (read_text(state / "runner.log") or "").splitlines()
    return lines[-1] if lines else None


def print_report(folder: str) -> None:
    """The controller's call: sleep until the client's runner is between two cells, or has ended."""
    state = Path(folder)
    note_visit(state)
    report = _await_report(state)
    if not report or report.get("finished"):
        await_exit(state, 10)
        if lock.runner_pid(state):
            report = Report(news=[])
        elif not report:
            report = Report(news=[], finished=True, halt=last_words(state))
    print(f"\n{REPORT_MARK}{json.dumps(report)}", flush=True)


def _await_report(state: Path) -> Report | None:
    """Sleep until the runner reports. None if there is no runner, or it dies."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            with _address(state) as address:
                connection.connect(address)
            report: Report = json.loads(connection.makefile("rb").read())
        except (OSError, ValueError):
            return None
    return report


class Reporter:
    def __init__(self, state: Path, waiter: Waiter, patience_s: float) -> None:
        self._waiter, self._patience_s = waiter, patience_s
        self._socket = socket.socket(socket.AF_UNIX)
        (state / "runner.sock").unlink(missing_ok=True)
        with _address(state) as address:
            self._socket.bind(address)
            os.chmod(address, 0o600)
        self._socket.listen(64)
        self._socket.setblocking(False)
        self._news: list[News] = []
        self._done = 0
        self._due = 0.0

    def await_controller(self) -> None:
        began = time.monotonic()
        if self._waiter.sleep(self._patience_s, [self._socket]):
            # On a slow host, report less often, so that reporting stays a small share of the time.
            cost = time.monotonic() - began if self._done else 0
            self._due = time.monotonic() + max(_INTERVAL_S, 10 * cost)

    def add(self, news: News) -> None:
        self._news.append(news)
        self._done += 1

    def between_cells(self, next_cell_s: float) -> None:
        if self._news and time.monotonic() + next_cell_s >= self._due and self.report():
            self.await_controller()

    def report(self, finished: bool = False, halt: LabError | None = None) -> bool:
        """Answer every waiting call, and say whether one was still there."""
        report = Report(news=self._news, done=self._done, finished=finished, halt=None)
        if halt:
            report["halt"], report["halt_code"] = str(halt), halt.code
        text = json.dumps(report).encode()
        heard = False
        while True:
            try:
                connection, _ = self._socket.accept()
            except OSError:
                break
            with connection, contextlib.suppress(OSError):
                connection.settimeout(self._patience_s)
                connection.sendall(text)
                heard = True
        if heard:
            self._news = []
        return heard
