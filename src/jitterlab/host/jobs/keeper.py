"""Runs one program so that it cannot outlive its cell.

A forked keeper is the program's parent and the reaper of all its descendants. It sleeps until
the program ends, its timer runs out, or the pipe from the runner closes, which also happens when
the runner is killed. Then it ends every descendant and reports. Should the keeper be killed
itself, the kernel sends the program SIGTERM.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import json
import os
import pwd
import re
import resource
import select
import signal
import socket
import struct
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple, NoReturn

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text
from jitterlab.common.quoting import last_words
from jitterlab.common.shell import tool_path
from jitterlab.host import procfs

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1
_TAIL_BYTES = 256 << 10
_SWEEP_S = 60
_SHELL_SIGNALLED = 128
_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)
_libc = ctypes.CDLL(None, use_errno=True)


class Program(NamedTuple):
    argv: Sequence[str]
    limit_s: float
    cwd: Path
    user: str | None = None
    env: Mapping[str, str] = {}
    cgroup: Path | None = None
    cpu: int | None = None
    priority: int = 0
    repeat: bool = False
    """Start it again whenever it succeeds."""
    stop_signal: int = signal.SIGTERM
    grace_s: float = 10
    """How long it may take to end before it is killed."""
    private_network: bool = False
    """Give it a network namespace with only a loopback, if we are root."""
    stdout: Path | None = None
    pass_fds: tuple[int, ...] = ()
    may_be_wrapper: bool = False
    """What it leaves behind when stopped shares its grace, and a crash there is its own."""


class Ending(NamedTuple):
    cause: str
    """``exited`` by itself, ``stopped`` by the runner, ended by its ``timer``, or ``lost``."""
    status: int | None = None
    seconds: float = 0
    cpu_seconds: float = 0
    context_switches: int = 0
    rounds: int = 0
    stdout: str = ""
    stderr: str = ""
    said: str = ""
    """The end of ``stderr``, without secrets and escape codes."""
    hung: bool = False
    """It outlasted its grace, and was killed."""
    disk_bytes: int = 0
    """Read from a disk, or written to files on one."""
    sleeps: int = 0
    """The switches that it asked for. A busy host adds others."""

    @property
    def signal_number(self) -> int | None:
        """The signal that ended it, or that a shell in its place reports as 128 + N."""
        status = self.status or 0
        number = -status if status < 0 else status - _SHELL_SIGNALLED
        return number if number in signal.valid_signals() else None

    def describe(self) -> str:
        if self.cause == "lost":
            return "its keeper was killed"
        if self.cause == "timer":
            return f"ended by its timer after {self.seconds:.0f} s"
        status, number = self.status or 0, self.signal_number
        how = f"exit {status}"
        if number:
            by_signal = f"signal {number}, {signal.strsignal(number)}"
            how = by_signal if status < 0 else f"{how}, a shell's word for {by_signal}"
        return f"{how}: {self.said}" if self.said else how


class RunningProgram:
    """The runner's handle on a program. Readable, for ``select``, once the program has ended."""

    def __init__(self, program: Program) -> None:
        lifeline, self._lifeline = os.pipe()
        reports, report = os.pipe()
        self._keeper = os.fork()
        if not self._keeper:
            _become_keeper(program, lifeline, report)
        os.close(lifeline)
        os.close(report)
        self._reports = open(reports, "rb", buffering=0)  # noqa: SIM115
        self._ending: Ending | None = None
        hello = json.loads(self._reports.readline() or "{}")
        self.pid: int = hello.get("pid", 0)
        if not self.pid:
            self.stop()
            raise LabError(hello.get("error", "its keeper died"))

    def fileno(self) -> int:
        return self._reports.fileno()

    def running(self) -> bool:
        return self._ending is None and not select.select([self], [], [], 0)[0]

    def stop(self) -> Ending:
        """End the program and all that it started."""
        if self._ending is None:
            os.close(self._lifeline)
            with self._reports:
                report = self._reports.readall()
            os.waitpid(self._keeper, 0)
            self._ending = Ending(*json.loads(report)) if report.endswith(b"\n") else Ending("lost")
            if self._ending.cause == "lost" and self.pid:
                _signal_group(self.pid, signal.SIGKILL)
        return self._ending


def account(user: str | None) -> pwd.struct_passwd | None:
    """The account to switch to. Only root can switch."""
    if user is None or os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam(user)
    except KeyError:
        raise LabError(f"there is no user '{user}'") from None


def _become_keeper(program: Program, lifeline: int, report: int) -> NoReturn:
    try:
        keep = {0, 1, 2, lifeline, report, *program.pass_fds}
        for descriptor in {int(name) for name in os.listdir("/proc/self/fd")} - keep:
            with contextlib.suppress(OSError):
                os.close(descriptor)
        with open(report, "w", buffering=1) as reports:
            _Keeper(program, lifeline).run(reports)
    finally:
        os._exit(0)


class _Keeper:
    def __init__(self, program: Program, lifeline: int) -> None:
        self.program = program
        self.lifeline = lifeline
        self.orphans_crash = 0
        self.outputs = [os.pipe(), os.pipe()]
        self.tails = {readable: b"" for readable, _ in self.outputs}
        self.signalled, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def run(self, reports: IO[str]) -> None:
        began = time.monotonic()
        try:
            child = self._spawn()
        except (OSError, LabError, subprocess.SubprocessError) as error:
            print(json.dumps({"error": self._why_not(error)}), file=reports)
            return
        for descriptor in self.program.pass_fds:
            os.close(descriptor)
        rounds, hung = 0, False
        try:
            print(json.dumps({"pid": child.pid}), file=reports)
            while True:
                cause = self._wait(child, began + self.program.limit_s, [self.lifeline])
                if cause != "exited" or child.returncode or not self.program.repeat:
                    break
                rounds += 1
                child = self._spawn()
            seconds = time.monotonic() - began
            if cause != "exited":
                hung = not self._stop(child)
        finally:
            _sweep(child.pid)
        while self._drain(select.select(list(self.tails), [], [], 0)[0]):
            pass
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        status = -signal.SIGKILL if hung else self.orphans_crash or child.returncode
        stdout, stderr = (tail.decode(errors="replace") for tail in self.tails.values())
        cpu_seconds, switches = used.ru_utime + used.ru_stime, used.ru_nvcsw + used.ru_nivcsw
        said = last_words(stderr, self.program.env.values())
        ending = Ending(
            cause, status, seconds, cpu_seconds, switches, rounds, stdout, stderr, said, hung
        )
        disk_bytes = 512 * (used.ru_inblock + used.ru_oublock)
        ending = ending._replace(disk_bytes=disk_bytes, sleeps=used.ru_nvcsw)
        print(json.dumps(ending), file=reports)

    def _stop(self, child: subprocess.Popen[bytes]) -> bool:
        """Tell the program to end. Returns whether it did, within its grace."""
        deadline = time.monotonic() + self.program.grace_s
        _signal_group(child.pid, self.program.stop_signal)
        _signal_group(child.pid, signal.SIGCONT)
        if self._wait(child, deadline, []) != "exited":
            return False
        return not self.program.may_be_wrapper or self._await_orphans(child.pid, deadline)

    def _await_orphans(self, leader: int, deadline: float) -> bool:
        """A wrapper may end at once, while the program that it started still writes its log."""
        told: set[int] = set()
        while time.monotonic() < deadline:
            try:
                while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                    status = os.waitstatus_to_exitcode(reaped[1])
                    self.orphans_crash = status if -status in _CRASHES else self.orphans_crash
            except ChildProcessError:
                return True
            for orphan in {p.pid for p in procfs.processes() if p.parent == os.getpid()} - told:
                told.add(orphan)
                # A shell's background jobs ignore SIGINT, and a daemon never got it.
                if os.getpgid(orphan) != leader or _ignores(orphan, self.program.stop_signal):
                    with contextlib.suppress(PermissionError):
                        os.kill(orphan, signal.SIGTERM)
            self._drain(select.select(list(self.tails), [], [], 0.02)[0])
        return False

    def _spawn(self) -> subprocess.Popen[bytes]:
        program, user = self.program, account(self.program.user)
        environment = {"PATH": tool_path(), "LC_ALL": "C.UTF-8", "HOME": str(program.cwd)}
        with contextlib.ExitStack() as stack:
            log = stack.enter_context(program.stdout.open("ab")) if program.stdout else None
            return subprocess.Popen(
                program.argv,
                cwd=program.cwd,
                env={**environment, **program.env},
                stdin=subprocess.DEVNULL,
                stdout=log or self.outputs[0][1],
                stderr=self.outputs[1][1],
                pass_fds=program.pass_fds,
                start_new_session=True,
                preexec_fn=lambda: _enter(program, user),
            )

    def _why_not(self, error: Exception) -> str:
        program = self.program
        if isinstance(error, OSError):
            as_user = f" as user '{program.user}'" if account(program.user) else ""
            return f"cannot run {program.argv[0]}{as_user}: {error.strerror}"
        self._drain(select.select(list(self.tails), [], [], 0)[0])
        return self.tails[self.outputs[1][0]].decode(errors="replace") or str(error)

    def _wait(self, child: subprocess.Popen[bytes], deadline: float, lifelines: list[int]) -> str:
        while child.poll() is None:
            left = deadline - time.monotonic()
            if left <= 0:
                return "timer"
            ready = select.select([self.signalled, *self.tails, *lifelines], [], [], left)[0]
            self._drain(ready)
            if self.signalled in ready:
                os.read(self.signalled, 4096)
            if self.lifeline in ready and child.poll() is None:
                return "stopped"
        return "exited"

    def _drain(self, ready: list[int]) -> bool:
        outputs = self.tails.keys() & set(ready)
        for output in outputs:
            self.tails[output] = (self.tails[output] + os.read(output, 1 << 16))[-_TAIL_BYTES:]
        return bool(outputs)


def _enter(program: Program, user: pwd.struct_passwd | None) -> None:
    """Between fork and exec: take the program's place on the host, then give up root."""
    step = "join its cgroup"
    try:
        if program.cgroup:
            (program.cgroup / "cgroup.procs").write_text(str(os.getpid()))
        step = f"run on CPU {program.cpu}"
        if program.cpu is not None:
            os.sched_setaffinity(0, {program.cpu})
        step = f"take real-time priority {program.priority}"
        if os.getpriority(os.PRIO_PROCESS, 0) < 0:
            os.setpriority(os.PRIO_PROCESS, 0, 0)
        if program.priority:
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(program.priority))
        step = "make a private network"
        if program.private_network and os.geteuid() == 0:
            _leave_network()
        step = f"switch to user '{program.user}'"
        if user:
            os.initgroups(user.pw_name, user.pw_gid)
            os.setgid(user.pw_gid)
            os.setuid(user.pw_uid)
    except OSError as error:
        os.write(2, f"cannot {step}: {error.strerror}".encode())
        raise
    _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM), 0, 0, 0)


def _leave_network() -> None:
    if _libc.unshare(_CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _signal_group(leader: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def _ignores(pid: int, number: int) -> bool:
    mask = re.search(r"SigIgn:\s*(\w+)", read_text(f"/proc/{pid}/status") or "")
    return bool(mask and int(mask[1], 16) >> (number - 1) & 1)


def _sweep(leader: int) -> None:
    """Kill and reap what is left. Whatever left the group becomes our child in the end."""
    _signal_group(leader, signal.SIGKILL)
    deadline = time.monotonic() + _SWEEP_S
    while time.monotonic() < deadline:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        looked = time.monotonic()
        for orphan in procfs.processes():
            if orphan.parent == os.getpid():
                with contextlib.suppress(PermissionError):
                    os.kill(orphan.pid, signal.SIGKILL)
        time.sleep(procfs.pause_after(looked))
