"""A provisioning run that changes nothing, against 20 no-op tasks on the same guest."""

from __future__ import annotations

import importlib
import json
import statistics
import sys
import tempfile
from pathlib import Path

NO_OP_TASKS = 20
TARGET = 8
ROUNDS = 3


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
    again_s, no_ops_s = (
        statistics.median(p.seconds for p in plays) for plays in zip(*rounds, strict=True)
    )
    cost = NO_OP_TASKS * again_s / no_ops_s
    print(f"{NO_OP_TASKS} no-op tasks: {no_ops_s:.1f} s; rt-isolation again: {again_s:.1f} s")
    verdict = "met" if cost <= TARGET else "MISSED"
    print(f"{verdict}: it costs {cost:.1f} no-op tasks (target: at most {TARGET})")
    return int(cost > TARGET)


if __name__ == "__main__":
    sys.exit(main())
