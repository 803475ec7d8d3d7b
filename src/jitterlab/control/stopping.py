"""Stopping a campaign whose playbook is still alive.

That playbook is asked to start nothing more, and is left to collect and tidy up by itself. The
stop playbook waits for it, and then sees to whatever remains.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable

import psutil

from jitterlab.control.session import Session
from jitterlab.errors import LabError

PATIENCE_S = 300


def take_over(session: Session, patience_s: float, say: Callable[[str], None]) -> None:
    """Wait for the campaign's playbook to end. One that is suspended or stuck is passed by."""
    pid = session.incoming.controller()
    if pid:
        say(f"Waiting for process {pid}, which is running the campaign, to tidy up")
        deadline = time.monotonic() + patience_s
        while _is_at_work(pid) and time.monotonic() < deadline:
            time.sleep(0.2)
    try:
        session.incoming.attach(session.controller)
    except LabError as error:
        say(f"Going on, though {error}")
    except OSError:
        pass  # A full disk must not keep the hosts from being freed.


def _is_at_work(pid: int) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_STOPPED)
    return False
