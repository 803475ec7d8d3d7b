"""The user's own program through the whole playbook, beside a control that passes."""

import json
from pathlib import Path

import pytest
import yaml

import jitterlab

pytestmark = pytest.mark.lab
CASES = Path(__file__).parent / "cases"
REASONS = {
    "command-crashes": "failed while it was stopping (signal 11, Segmentation fault: fatal)",
    "command-killed": "hung, and was killed 10 s after it was told to stop",
    "command-hangs": "hung: it had not ended after",
}


def test_a_program_that_crashes_is_killed_hangs_or_freezes_never_passes(lab):
    commands = {
        name: yaml.safe_load((CASES / f"{name}.yml").read_text())["probe"]["command"]
        for name in REASONS
    }
    for name, rows in (("control", 500), ("frozen", 250)):
        commands[name] = ["sh", "-c", f"echo rtt_us; yes 5 | head -{rows}; sleep 60"]
    commands["colours"] = ["sh", "-c", r"printf '\033[2J\033[31mline 1' >&2; exit 1"]
    experiment = yaml.safe_load((CASES / "command-crashes.yml").read_text())
    del experiment["probe"]["command"]
    lab.experiment(json.dumps(experiment | {"matrix": {"command": list(commands.values())}}))
    output = lab.run(succeeds=False, jitterlab_env={"DEBUG": "1"})
    assert "exit 1: line 1" in output
    assert "\x1b[2J" not in output
    for name, command in commands.items():
        (record,) = (r for r in lab.records() if r.requested["probe"]["command"] == command)
        found = jitterlab.check(lab.data / "raw/c" / record.run).iloc[0]
        assert found["verdict"] == {"control": "pass", "frozen": "fail"}.get(name, "undecided")
        assert REASONS.get(name, "") in " ".join(record.reasons)
        assert record.origin["period_is_stated"] is False
        assert len(record.proof["client"]["program"]["sha256"]) == 1
    lab.assert_gone()
