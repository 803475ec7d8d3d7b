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

from ruamel.yaml import YAML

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


def meets(label: str, value: float, target: float) -> bool:
    print(f"{label}: {value:.3f} (target: at most {target}){'' if value <= target else '  MISSED'}")
    return value <= target


def cells(folder: Path) -> bool:
    few, many = run_campaign(folder, "few", sizes(10)), run_campaign(folder, "many", sizes(1000))
    starts = sorted(
        record.data["probe"]["started_unix_ns"] / 1e9
        for record in read_records(folder / "raw/many")
    )
    print(f"10 cells took {few:.1f} s, and {len(starts)} took {many:.1f} s")
    second, last = starts[200] - starts[100], starts[-1] - starts[-101]
    return meets("seconds for one more cell", (many - few) / 990, 0.5) & meets(
        "last hundred cells / second hundred", last / second, 1.2
    )


def benches(folder: Path) -> bool:
    gentle = {"probe": {"period": "10ms"}, "duration": "30s", "repeats": 4}
    one = run_campaign(folder, "one", gentle)
    sixteen = run_campaign(folder, "sixteen", gentle, benches=16)
    runs = len(read_records(folder / "raw/sixteen"))
    print(f"one bench took {one:.0f} s, and sixteen took {sixteen:.0f} s for {runs} runs")
    return meets("sixteen benches / one", sixteen / one, 3)


def main() -> int:
    parts = {"cells": cells, "benches": benches}
    with tempfile.TemporaryDirectory() as folder:
        met = [parts[name](Path(folder)) for name in sys.argv[1:] or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
