"""mypy takes any key in ``message.get("key")`` and ``"key" in message``, so this checks those."""

import re
from pathlib import Path

import pytest

import jitterlab
from jitterlab.common.catalog.probe import OPTIONS
from jitterlab.common.messages import proof, runner

ROOT = Path(jitterlab.__file__).parent
READERS = ("host/runner/*.py", "host/jobs/*.py", "control/judging.py", "store/proofs.py")
KEYS = {
    "counts": proof.ProbeCounts.__annotations__,
    "proof": proof.Proof.__annotations__,
    "job": runner.JobTask.__annotations__,
    "task": runner.RunTask.__annotations__ | runner.ProbeTask.__annotations__,
    "share": runner.Share.__annotations__,
    "options": [option.recorded_as for option in OPTIONS.values()],
}


@pytest.mark.parametrize("name", KEYS)
def test_optional_keys_are_declared(name):
    text = "".join(path.read_text() for pattern in READERS for path in ROOT.glob(pattern))
    asked = set(re.findall(rf'\b_?{name}\.get\("(\w+)"', text))
    asked |= set(re.findall(rf'"(\w+)" (?:not )?in (?:\w+\.)?_?{name}\b(?!\[)', text))
    assert asked
    assert asked - set(KEYS[name]) == set()
