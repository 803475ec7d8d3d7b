"""What the claim and runner modules do on a host, in the order of a campaign."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time

from jitterlab.common.errors import LabError
from jitterlab.common.files import write_json
from jitterlab.common.messages.campaign import HostClaim, Listing, Needs, Survey, batches
from jitterlab.common.messages.runner import RunnerPlan
from jitterlab.common.remarks import STOPPED, Reason
from jitterlab.common.space import check_room
from jitterlab.host import lock, toolchain
from jitterlab.host.api import Host
from jitterlab.host.forecast import forecast
from jitterlab.host.runner import ports
from jitterlab.host.runner.watch import await_exit, last_words
from jitterlab.host.spool import Spool
from jitterlab.host.tracing import tracefs
from jitterlab.host.tuning import cell as tuning

_RUNNER = (
    "import sys, pathlib; sys.path.insert(0, sys.argv[1]); "
    "from jitterlab.host.runner.main import main; main(pathlib.Path(sys.argv[2]))"
)
_STOP_S = 180


def holds(host: Host, campaign: str) -> bool:
    held = lock.read_claim(host.state)
    return held is not None and held["campaign"] == campaign


def claim(host: Host, campaign: str, campaign_id: str, owner: str) -> None:
    since = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime())
    wanted = HostClaim(campaign=campaign, id=campaign_id, owner=owner, since=since)
    if host.check_mode:
        lock.refuse_if_taken(host.state, wanted)
    else:
        lock.claim(host.state, wanted)


def survey(host: Host, needs: Needs, held: bool) -> Survey:
    """Say what the host holds, lacks and cannot do."""
    spool, running = Spool(host.state), bool(lock.runner_pid(host.state))
    stages, context = needs["stages"], needs["context"]
    return {
        "held": held,
        "running": running,
        "leftovers": running or bool(spool.runs()),
        "room_bytes": _free_bytes(host) + spool.size(),
        "obstacles": [tuning.obstacles(host, settings, context) for settings in stages],
        "forecasts": [forecast(host, None if needs["as_found"] else s, context) for s in stages],
        "provisioned": tuning.is_provisioned(host),
        "built": toolchain.is_built(host, needs["xdp"]),
        "missing": toolchain.missing(needs["programs"]),
    }


def _free_bytes(host: Host) -> int:
    return shutil.disk_usage(next(p for p in (host.state, *host.state.parents) if p.exists())).free


def dispatch(host: Host, campaign: str, plan: RunnerPlan, needed_bytes: int) -> None:
    """Start a detached runner on ``plan``."""
    if not holds(host, campaign):
        raise LabError(STOPPED, code=Reason.STOPPED.value)
    if lock.runner_pid(host.state):
        raise LabError("a runner is still at work here")
    check_room(host.state, _free_bytes(host), needed_bytes)
    if host.check_mode:
        return
    plan["host"] = (host.name, str(host.home), str(host.bundle), host.is_controller)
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
        raise LabError(f"the runner did not start: {said or last_words(host.state)}")


def end(host: Host, campaign: str) -> bool:
    """End the campaign's runner, which records the cell that it was in. Says if there was one."""
    pid = lock.runner_pid(host.state) if holds(host, campaign) else None
    for number, seconds in ((signal.SIGINT, _STOP_S), (signal.SIGKILL, 10)):
        if pid and not host.check_mode and lock.runner_pid(host.state) == pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
            await_exit(host.state, seconds)
    return bool(pid)


def halt(host: Host, campaign: str, batch_bytes: int = 0) -> Listing:
    """End the campaign's runner, undo what it left, and list the spool."""
    if not holds(host, campaign):
        return Listing(held=False, runs={}, blocks=[])
    end(host, campaign)
    if not host.check_mode:
        ports.dismiss(host.state)
        tuning.recover(host)
        tracefs.remove_instances(host.state)
    spool = Spool(host.state)
    runs = spool.listing()
    first = next(batches(runs, batch_bytes), []) if batch_bytes > 0 else []
    return Listing(held=True, runs=runs, blocks=spool.read(first))


def release(host: Host, campaign: str) -> bool:
    """Give the host up, unless it still has runs that nobody has collected. Says if it did."""
    found = halt(host, campaign)
    if not found["held"] or found["runs"]:
        return False
    if not host.check_mode:
        Spool(host.state).clear()
        shutil.rmtree(host.state / "scratch", ignore_errors=True)
        for name in ("plan.json", "runner.log", "runner.sock", "runner.lock", "visit"):
            (host.state / name).unlink(missing_ok=True)
        lock.release(host.state)
    return True
