"""The controller's calls to a host, in the order of a campaign."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from typing import Any

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text, write_json
from jitterlab.common.parts import STOPPED
from jitterlab.host import lock, toolchain
from jitterlab.host.api import Host, endpoint
from jitterlab.host.forecast import forecast
from jitterlab.host.runner.watch import await_report, note_visit
from jitterlab.host.spool import Spool
from jitterlab.host.tracing import tracefs
from jitterlab.host.tuning import cell as tuning

_RUNNER = (
    "import sys, pathlib; sys.path.insert(0, sys.argv[1]); "
    "from jitterlab.host.runner.main import main; main(pathlib.Path(sys.argv[2]))"
)
_MARGIN_BYTES = 2 << 20
_STOP_S = 180


@endpoint
def survey(
    host: Host,
    claim: dict[str, Any],
    context: dict[str, Any],
    stages: list[dict[str, Any]],
    programs: list[str],
    xdp: bool = False,
    as_found: bool = False,
) -> dict[str, Any]:
    """Claim the host, and say what it holds, lacks and cannot do."""
    note_visit(host.state)
    held = _holds(host, claim["campaign"])
    lock.claim(host.state, claim)
    running = bool(lock.runner_pid(host.state))
    return {
        "held": held,
        "leftovers": running or bool(Spool(host.state).runs()),
        "running": running,
        "obstacles": [tuning.obstacles(host, settings, context) for settings in stages],
        "forecasts": [forecast(host, None if as_found else s, context) for s in stages],
        "provisioned": tuning.is_provisioned(host),
        "built": toolchain.is_built(host, xdp),
        "missing": toolchain.missing(programs),
    }


@endpoint
def check_space(host: Host, needed: int) -> dict[str, Any]:
    free = shutil.disk_usage(host.state).free
    if free < needed + _MARGIN_BYTES:
        raise LabError(
            f"the runs need {(needed + _MARGIN_BYTES) / 1e6:.0f} MB in {host.state}, and "
            f"{free / 1e6:.0f} MB are free; make room, or move jitterlab_home to a larger disk"
        )
    return {}


@endpoint
def dispatch(host: Host, plan: dict[str, Any], needed: int) -> dict[str, Any]:
    """Start a detached runner on ``plan``."""
    if not _holds(host, plan["campaign"]):
        raise LabError(STOPPED)
    if lock.runner_pid(host.state):
        raise LabError("a runner is still at work here")
    check_space(host, needed)
    plan["host"] = [host.name, str(host.home), str(host.bundle), host.is_controller]
    write_json(host.state / "plan.json", plan, mode=0o600)
    with (host.state / "runner.log").open("wb") as log:
        runner = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _RUNNER, host.bundle, host.state],
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    assert runner.stdout
    said = runner.stdout.read().decode().strip()
    if said != "ready":
        raise LabError(f"the runner did not start: {said or _last_words(host)}")
    return {"changed": True}


@endpoint
def watch(host: Host) -> dict[str, Any]:
    """Sleep until the client's runner is between two cells, or has ended."""
    note_visit(host.state)
    report = await_report(host.state)
    if report and not report.get("finished"):
        return report
    _await_exit(host, 10)
    if lock.runner_pid(host.state):
        return {"news": []}
    return report or {"news": [], "finished": True, "halt": _last_words(host)}


@endpoint
def end(host: Host, campaign: str) -> dict[str, Any]:
    """End the campaign's runner, which records the cell that it was in. Nothing else is touched."""
    if not _holds(host, campaign):
        return {"held": False}
    pid = lock.runner_pid(host.state)
    for number, seconds in ((signal.SIGINT, _STOP_S), (signal.SIGKILL, 10)):
        if pid and lock.runner_pid(host.state) == pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
            _await_exit(host, seconds)
    return {"held": True}


@endpoint
def halt(host: Host, campaign: str) -> dict[str, Any]:
    """End the campaign's runner, undo what it left, and list the spool."""
    if not end(host, campaign)["held"]:
        return {"held": False}
    tuning.recover(host)
    tracefs.remove_instances(host.state)
    return {"held": True, "runs": Spool(host.state).listing()}


@endpoint
def release(host: Host, campaign: str) -> dict[str, Any]:
    """Give the host up, unless it still has runs that nobody has collected."""
    found = halt(host, campaign)
    if found["held"] and not found["runs"]:
        Spool(host.state).clear()
        shutil.rmtree(host.state / "scratch", ignore_errors=True)
        for name in ("plan.json", "runner.log", "runner.sock", "runner.lock", "visit"):
            (host.state / name).unlink(missing_ok=True)
        lock.release(host.state)
    return {}


def _holds(host: Host, campaign: str) -> bool:
    held = lock.read_claim(host.state)
    return held is not None and held["campaign"] == campaign


def _await_exit(host: Host, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while lock.runner_pid(host.state) and time.monotonic() < deadline:
        time.sleep(0.01)


def _last_words(host: Host) -> str | None:
    lines = (read_text(host.state / "runner.log") or "").splitlines()
    return lines[-1] if lines else None
