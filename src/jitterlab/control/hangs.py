"""A host that no longer answers, and the inventory's command that cycles its power."""

from __future__ import annotations

import contextlib
import signal
import subprocess
import time
from collections.abc import Iterator
from typing import NoReturn

import psutil
from ansible.errors import AnsibleError

from jitterlab.common.messages.campaign import Listing
from jitterlab.common.quoting import harmless
from jitterlab.common.units import format_span
from jitterlab.control.action import LabAction
from jitterlab.errors import InputError, LabError

WITHOUT_RUNS = "the host hung and was power-cycled, and kept nothing of the cell"
_RECONNECT_S = 300
_LOGIN_S = 60
_SWITCH_S = 300
_BOOT_S = 900


class HungError(LabError):
    """A host with a ``power_cycle_command`` has not answered for the whole of our patience."""


def patience_s(action: LabAction) -> float:
    return float(action.var("jitterlab_reconnect_seconds", _RECONNECT_S))


def power_command(action: LabAction) -> list[str] | None:
    """A text is for the shell, and a list is a program with its arguments."""
    given = action.var("power_cycle_command", None)
    if given is None or given == "":
        return None
    if isinstance(given, str):
        return ["sh", "-c", given]
    if isinstance(given, list) and given and all(isinstance(w, (str, int)) for w in given):
        return [str(word) for word in given]
    raise InputError("power_cycle_command must be a shell command, or a list of words")


def answers(action: LabAction, within_s: float) -> bool:
    """Whether the host can start a program. Each try is by a new connection."""
    deadline = time.monotonic() + within_s
    while True:
        with contextlib.suppress(LabError, AnsibleError), time_limit(_LOGIN_S):
            action.hang_up()
        with contextlib.suppress(LabError, AnsibleError), time_limit(_LOGIN_S):
            if action.run_python("-I -S -c pass").status == 0:
                return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(3)


def cycle_power(action: LabAction) -> None:
    """Run the command on the controller. It is never shown, as it may hold a password."""
    command = power_command(action)
    assert command
    action.say(f"{action.host_name}: no answer; running its power_cycle_command")
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SWITCH_S,
        )
    except subprocess.TimeoutExpired:
        why = f"it did not end within {format_span(_SWITCH_S)}"
    except OSError as error:
        why = f"{command[0]}: {error.strerror}"
    else:
        if not done.returncode:
            return
        why = harmless(done.stderr.strip()[-500:]) or f"exit code {done.returncode}"
    raise LabError(f"the host does not answer, and its power_cycle_command failed: {why}")


def await_boot(action: LabAction) -> None:
    if not answers(action, _BOOT_S):
        raise LabError(f"the host is not back {format_span(_BOOT_S)} after its power cycle")


def blame(listing: Listing, order: list[str]) -> None:
    """Put a hang down to the last run that the host began, even if that had ended."""
    if begun := [run for run in order if run in listing["runs"]]:
        last = listing["runs"][begun[-1]]
        when = "during" if last["interruption"] else "after"
        last["interruption"] = f"the host hung {when} the cell, and was power-cycled"


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """End a call to the host that takes longer. Zero is no limit."""

    def expire(*_: object) -> NoReturn:
        for child in psutil.Process().children():
            child.kill()
        raise LabError(f"no word from the host for {format_span(seconds)}")

    previous = signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
