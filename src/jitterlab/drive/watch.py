"""Runs the observer on this machine, as root, beside a program that stays the user's own."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from typing import IO

from jitterlab.common.messages.watch import Watched, WatchTask
from jitterlab.common.shell import own_program
from jitterlab.drive.stopping import stop_signals
from jitterlab.errors import InputError, LabError
from jitterlab.resources import package_root

_PR_SET_PDEATHSIG = 1
_GRACE_S = 10
_LOOK_S = 0.1
_ASKED_TO_END = (signal.SIGINT, signal.SIGTERM)


def watch(
    task: WatchTask, command: Sequence[str], duration_ns: int | None, password: str | None
) -> Watched:
    """Until the program ends, the time is up or we are asked to stop."""
    with stop_signals() as stops, _observer(task, password) as (orders, reports):
        if (line := reports.readline()) != b"ready\n":
            return _report(line)
        program = _start(command) if command else None
        until = time.monotonic() + duration_ns / 1e9 if duration_ns else float("inf")
        while time.monotonic() < until and not _has_ended(program):
            if select.select([stops, reports.fileno()], [], [], _LOOK_S)[0]:
                break
        ended, stopped_ns = _has_ended(program), time.monotonic_ns()
        with contextlib.suppress(BrokenPipeError):
            orders.write(json.dumps([stopped_ns, ended]).encode())
        problems = list(
            _end(program, asked=not ended or bool(select.select([stops], [], [], 0)[0]))
        )
        watched = _report(reports.readline())
    if not (problems and watched["loops"]):  # Or a crash would be named twice.
        problems += watched["problems"]
    watched["problems"] = problems
    return watched


@contextlib.contextmanager
def _observer(task: WatchTask, password: str | None) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """In a session of its own, so that it outlives us for as long as it takes to clear up."""
    argv = own_program("jitterlab.host.watch.main", package_root().parent, task)
    if os.geteuid():
        how = ["--reset-timestamp", "--stdin", "--prompt="] if password else ["--non-interactive"]
        argv = ["sudo", *how, *argv]
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, 0, stdin=pipe, stdout=pipe, start_new_session=True) as process:
        assert process.stdin
        assert process.stdout
        if password:
            process.stdin.write(f"{password}\n".encode())
        yield process.stdin, process.stdout


def _report(line: bytes) -> Watched:
    if not line.endswith(b"\n"):
        raise LabError("the observer was killed, or failed as shown above")
    watched: Watched = json.loads(line)
    return watched


def _start(command: Sequence[str]) -> subprocess.Popen[bytes]:
    prctl = ctypes.CDLL(None).prctl

    def stay_stoppable() -> None:
        prctl(_PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A script's background job ignores it.

    try:
        return subprocess.Popen(command, preexec_fn=stay_stoppable)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None


def _has_ended(program: subprocess.Popen[bytes] | None) -> bool:
    return program is not None and program.poll() is not None


def _end(program: subprocess.Popen[bytes] | None, asked: bool) -> Iterator[str]:
    """End a program that we started, and say what makes its run invalid."""
    if program is None:
        return
    program.send_signal(signal.SIGINT)
    try:
        status = program.wait(_GRACE_S)
    except subprocess.TimeoutExpired:
        program.kill()
        program.wait()
        yield f"the program hung, and was killed {_GRACE_S} s after it was told to stop"
        return
    if status and not (asked and (-status in _ASKED_TO_END or status - 128 in _ASKED_TO_END)):
        how = signal.strsignal(-status) if status < 0 else f"exit {status}"
        yield f"the program failed ({how})"
