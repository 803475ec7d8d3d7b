"""What a newcomer waits for: ``make setup``, and ``jitterlab run`` beyond its measuring.

Usage: first_answer.py [run] [setup]. Needs root, for real-time priority.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _targets import ROUNDS, status, timed
from jitterlab.resources import collection_root

NO_OP_TASKS = 20
MEASURING_S = 1
WITH_PIP = """
python3 -m venv .venv
.venv/bin/pip install --quiet --no-deps --no-compile --requirement requirements.txt
.venv/bin/pip install --quiet --no-deps --no-build-isolation --editable .
skipped='/(ansible_collections|ansible_test|tests?)/'
.venv/bin/python -m compileall -qq -j 0 -x "$skipped" .venv/lib src || true
make -s -C responder
"""
"""The set-up of release 0.1.0."""


def seconds(command: str, folder: Path, codes: tuple[int, ...] = (0,), **env: str) -> float:
    began = time.monotonic()
    done = subprocess.run(
        ["sh", "-ec", command],
        cwd=folder,
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode not in codes:
        sys.exit(done.stdout[-3000:] + done.stderr[-3000:])
    return time.monotonic() - began


def run(folder: Path) -> str:
    play = {"hosts": "all", "gather_facts": False}
    play["tasks"] = [{"ansible.builtin.ping": None}] * NO_OP_TASKS
    (folder / "no-ops.yml").write_text(json.dumps([play]))
    no_ops = "ansible-playbook -i localhost, -c local no-ops.yml"
    no_ops += f" -e ansible_python_interpreter={os.path.realpath(sys.executable)}"
    ours = f"jitterlab run --duration {MEASURING_S}s --load idle -e jitterlab_home={folder}/home"
    costs = []
    for _ in range(1 + 2 * ROUNDS):
        beyond_s = seconds(ours, folder, (1, 3)) - MEASURING_S
        costs.append(NO_OP_TASKS * beyond_s / seconds(no_ops, folder, ANSIBLE_PIPELINING="true"))
    if len(list(folder.glob("data/reports/*.html"))) != len(costs):
        sys.exit("a run wrote no report")
    label = f"a repeated one-cell run with its report, in no-op tasks (the last: {beyond_s:.1f} s)"
    return timed(label, costs[1:], 20)  # The first has built the probe.


def setup(folder: Path) -> str:
    """Each in a fresh clone, with nothing cached."""

    def cold(command: str) -> float:
        subprocess.run(["git", "clone", "-q", collection_root(), folder / "clone"], check=True)
        try:
            return seconds(command, folder / "clone", XDG_CACHE_HOME=str(folder / "clone/.cache"))
        finally:
            shutil.rmtree(folder / "clone")

    pairs = [(cold("make setup"), cold(WITH_PIP)) for _ in range(ROUNDS)]
    label = "make setup / with pip (the last: {:.0f} / {:.0f} s)".format(*pairs[-1])
    return timed(label, [ours / theirs for ours, theirs in pairs], 0.5)


def main() -> int:
    parts = {"run": run, "setup": setup}
    with tempfile.TemporaryDirectory() as folder:
        return status([parts[name](Path(folder)) for name in sys.argv[1:] or parts])


if __name__ == "__main__":
    sys.exit(main())
