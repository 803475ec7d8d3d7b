"""A provisioning run that changes nothing, against 20 no-op tasks on the same guest."""

from __future__ import annotations

import importlib
import json
import sys
import tempfile
from pathlib import Path

from _targets import ROUNDS, status, timed

NO_OP_TASKS = 20
TARGET = 8


def main() -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    guests = importlib.import_module("support.guests")
    with (
        tempfile.TemporaryDirectory() as folder,
        guests.running_lab(folder, rt_installed=True) as lab,
    ):
        no_ops = Path(folder) / "no-ops.yml"
        tasks = [{"ansible.builtin.ping": None}] * NO_OP_TASKS
        no_ops.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
        lab.playbook("provision", profile="rt-isolation", allow_reboot=True)
        rounds = [
            (lab.playbook("provision", profile="rt-isolation"), lab.playbook(no_ops))
            for _ in range(ROUNDS)
        ]
    if any(again.changed != {"client": 0} for again, _ in rounds):
        print("MISSED: provisioning again changed something")
        return 1
    costs = [NO_OP_TASKS * again.seconds / no_ops.seconds for again, no_ops in rounds]
    return status([timed("rt-isolation again, in no-op tasks", costs, TARGET)])


if __name__ == "__main__":
    sys.exit(main())
