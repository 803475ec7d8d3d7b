"""Measures a lab's experiment on the local lab, through the experiment playbook."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

from jitterlab.common.units import format_span
from jitterlab.errors import LabError
from jitterlab.plan.cells import digest
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.schema import check_name
from jitterlab.resources import collection_root, find_named, with_studies
from jitterlab.store.campaign import campaign_dir

_LINES_OF_FAILURE = 25


def measure(experiment: str, duration: str | None, data_dir: Path, name: str) -> Path:
    """Measure what the campaign ``name`` still lacks, and return its folder.

    An experiment file of that name in the user's own lab wins over the shipped one.
    """
    folder = campaign_dir(data_dir, check_name("campaign", name))
    roots = [data_dir.parent / "experiments", collection_root() / "experiments"]
    folders = [found for root in roots for found in with_studies(root)]
    source = str(find_named("experiment", experiment, folders))
    plan = plan_experiment(source, duration)
    if sys.platform != "linux":
        raise LabError("the local lab needs Linux; set live = False")
    seconds = plan.experiment.repeats * sum(cell.expected_s for cell in plan.cells)
    print(f"Measuring {experiment} into {folder}: {format_span(seconds)} or more if it is new")
    variables = {
        "experiment": source,
        **({"duration": duration} if duration else {}),
        "campaign": name,
        "data_dir": str(data_dir),
        "local_lab_name": lab_name(folder),
    }
    try:
        status, output = _run(playbook_command("experiment", variables))
    except KeyboardInterrupt:
        print("Stopping the campaign; its finished runs are kept")
        _run(playbook_command("stop", variables))
        raise
    if status:
        command = shlex.join([*playbook_command("experiment", variables), "--ask-become-pass"])
        raise LabError(
            "\n".join(output.strip().splitlines()[-_LINES_OF_FAILURE:])
            + "\n\nThe measurement failed. It needs root, and a notebook cannot ask for a "
            "password. If that is the cause, run this in a terminal:\n\n"
            f"    cd {shlex.quote(str(collection_root()))} && {command}\n\n"
            f'and then set live = False and campaign = "{name}".'
        )
    return folder


def lab_name(campaign: Path) -> str:
    """Apart from other labs on this machine, and the same when the campaign is resumed."""
    return f"class-{digest(str(campaign))[:8]}"


def playbook_command(playbook: str, variables: dict[str, str]) -> list[str]:
    """To be run in the collection's root. Its own inventory never names a user's machines."""
    installed = collection_root().parent.parent.name == "ansible_collections"
    program = Path(sysconfig.get_path("scripts")) / "ansible-playbook"
    return [
        str(program) if program.exists() else program.name,
        f"jitterlab.lab.{playbook}" if installed else f"playbooks/{playbook}.yml",
        *("-i", "inventory/local"),
        *("-e", json.dumps(variables)),
    ]


def _run(command: list[str]) -> tuple[int, str]:
    # The output stays out of the notebook: drawing it would disturb the measurement.
    done = subprocess.run(
        command,
        cwd=collection_root(),
        env={**os.environ, "ANSIBLE_NOCOLOR": "1", "ANSIBLE_DISPLAY_OK_HOSTS": "false"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    return done.returncode, done.stdout
