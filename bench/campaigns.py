"""What the lab itself costs: each further cell, a long campaign, and many benches.

Usage: campaigns.py [cells] [benches]. Needs root, for the local lab.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from _targets import ROUNDS, status, timed
from jitterlab.resources import collection_root
from jitterlab.store.record import read_records


def run_campaign(folder: Path, name: str, experiment: dict[str, Any], benches: int = 1) -> float:
    """The wall time of one whole playbook run."""
    inventory = YAML(typ="safe").load(collection_root() / "inventory/local/hosts.yml")
    roles = ("client", "server")
    inventory["all"]["vars"]["benches"] = {
        f"b{n}": {
            role: {"host": f"{role}{n}", "address": f"10.203.{n}.{host}", "interface": "eth0"}
            for host, role in enumerate(roles, 1)
        }
        for n in range(benches)
    }
    hosts = dict.fromkeys(f"{role}{n}" for role in roles for n in range(benches))
    inventory["all"]["children"]["namespaces"]["hosts"] = hosts
    (folder / "hosts.yml").write_text(json.dumps(inventory))
    (folder / f"{name}.yml").write_text(json.dumps(experiment))
    variables = {
        "experiment": str(folder / f"{name}.yml"),
        "campaign": name,
        "data_dir": str(folder),
        "local_lab_name": f"bench{os.getpid()}",
    }
    command = ["ansible-playbook", "-i", str(folder / "hosts.yml"), "playbooks/experiment.yml"]
    began = time.monotonic()
    done = subprocess.run(
        [*command, "-e", json.dumps(variables)],
        cwd=collection_root(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stdout[-3000:] + done.stderr[-3000:])
    return time.monotonic() - began


def sizes(cells: int) -> dict[str, Any]:
    """Cells of a few milliseconds, which count as cost. Without a period, no stall empties one."""
    return {"probe": {"period": 0}, "count": 50, "matrix": {"size": list(range(64, 64 + cells))}}


def cells(folder: Path) -> list[str]:
    costs = [
        (run_campaign(folder, f"more{n}", sizes(110)) - run_campaign(folder, f"few{n}", sizes(10)))
        / 100
        for n in range(ROUNDS)
    ]
    run_campaign(folder, "many", sizes(1000))
    records = read_records(folder / "raw/many")
    steps = np.diff(sorted(record.data["probe"]["started_unix_ns"] for record in records))
    return [
        timed("seconds for one more cell", costs, 0.5),
        timed("last hundred cells / second hundred", list(steps[-100:] / steps[100:200]), 1.2),
    ]


def benches(folder: Path) -> list[str]:
    gentle = {"probe": {"period": "10ms"}, "duration": "30s", "repeats": 4}
    ratios = [
        run_campaign(folder, f"sixteen{n}", gentle, 16) / run_campaign(folder, f"one{n}", gentle)
        for n in range(ROUNDS)
    ]
    return [timed("sixteen benches / one", ratios, 3)]


def main() -> int:
    parts = {"cells": cells, "benches": benches}
    with tempfile.TemporaryDirectory() as folder:
        return status([w for name in sys.argv[1:] or parts for w in parts[name](Path(folder))])


if __name__ == "__main__":
    sys.exit(main())
