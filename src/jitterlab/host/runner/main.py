"""The runner's process."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_json
from jitterlab.common.messages.runner import RunnerPlan
from jitterlab.host import lock
from jitterlab.host.api import Host
from jitterlab.host.runner.awake import inhibit_sleep
from jitterlab.host.runner.follower import Follower
from jitterlab.host.runner.leader import Leader
from jitterlab.host.runner.share import Runner
from jitterlab.host.tuning import cell as tuning

_NICE = -15
"""So that it can still start and stop programs among thousands of hackbench processes."""


def main(state: Path) -> None:
    """Run the plan in ``state``. Standard output says ``ready``, or why not, and is then closed."""
    try:
        lock.become_runner(state)
        plan: RunnerPlan = read_json(state / "plan.json")
        name, home, bundle, is_controller = plan["host"]
        runner = Runner(Host(name, Path(home), state, Path(bundle), is_controller, False), plan)
        tuning.recover(runner.host)
        runner.spool.prepare()
        role = Leader(runner) if plan["role"] == "client" else Follower(runner)
        inhibitor = inhibit_sleep(plan["campaign"])
    except (LabError, OSError) as error:
        print(error)
        sys.exit(1)
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, _NICE)
    print("ready", flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with inhibitor or contextlib.nullcontext():
        role.run()
