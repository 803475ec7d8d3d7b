"""What ``dvc repro`` costs: one more small campaign, and everything from nothing."""

from __future__ import annotations

import argparse
import importlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from _targets import ROUNDS, status, timed

REPO = Path(__file__).resolve().parents[1]
NESTED = "b6354c8"
"""The last commit whose one stage started a second DVC, and a kernel for each notebook."""
LOADS, SLOTS = ["idle", "cpu"], 5000


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float


def dvc(clone: Path, *words: str) -> Cost:
    own = {"PYTHONPATH": str(clone / "src"), "DVC_SITE_CACHE_DIR": f"{clone}.site"}
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"} | own
    began, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    argv = ["dvc", *words]
    subprocess.run(argv, cwd=clone, env=environment, check=True, stdout=subprocess.DEVNULL)
    after = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return Cost(time.monotonic() - began, after - before)


def check_out(revision: str, clone: Path) -> Path:
    git = ["git", "-c", "safe.directory=*", "-C", str(REPO), "archive", revision]
    archive = subprocess.run(git, check=True, stdout=subprocess.PIPE).stdout
    clone.mkdir()
    subprocess.run(["tar", "--extract"], cwd=clone, input=archive, check=True)
    subprocess.run(["git", "init", "--quiet"], cwd=clone, check=True)
    return clone


def rebuild(clone: Path) -> Cost:
    for folder in ("data/results", ".dvc/tmp", ".dvc/cache/runs"):
        shutil.rmtree(clone / folder, ignore_errors=True)
    return dvc(clone, "repro")


def one_more(clone: Path, name: str) -> float:
    """CPU-seconds, beyond those of a ``dvc repro`` that has nothing to do."""
    idle = dvc(clone, "repro")
    runs = importlib.import_module("support.runs")
    runs.Campaign.SLOTS = SLOTS
    runs.Campaign(clone / "data/raw" / name, LOADS, repeats=1).fill()
    busy = dvc(clone, "repro")
    assert (clone / "data/results" / name / "overview.ipynb").exists()
    return busy.cpu_seconds - idle.cpu_seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rebuilds", type=int, default=ROUNDS, help="pairs of full rebuilds")
    rebuilds = max(1, parser.parse_args().rebuilds)
    sys.path.insert(0, str(REPO / "tests"))
    with tempfile.TemporaryDirectory() as name:
        now, nested = check_out("HEAD", Path(name, "now")), check_out(NESTED, Path(name, "nested"))
        dvc(now, "pull", "--remote", "reference")
        pairs = [(rebuild(now), rebuild(nested)) for _ in range(rebuilds)]
        ours, theirs = pairs[-1]
        label = (
            f"a full rebuild / {NESTED}'s (the last: {ours.seconds:.0f} / {theirs.seconds:.0f} s, "
            f"{ours.cpu_seconds:.0f} / {theirs.cpu_seconds:.0f} CPU-s)"
        )
        words = [timed(label, [a.seconds / b.seconds for a, b in pairs], 0.5)]
        added = [one_more(now, f"small-{number}") for number in range(ROUNDS)]
        words.append(timed("CPU-seconds that a small campaign adds", added, 4))
    return status(words)


if __name__ == "__main__":
    sys.exit(main())
