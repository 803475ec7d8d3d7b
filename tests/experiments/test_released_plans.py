"""A campaign resumes only while its plan's hash and its cells' ids stay the same."""

from pathlib import Path

import pytest

from jitterlab.plan.planner import plan_experiment

LINES = Path(__file__).with_name("released_plans.txt").read_text().splitlines()[1:]
RELEASED = {name: rest for name, *rest in map(str.split, LINES)}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_experiment_keeps_its_hash_and_ids(name):
    plan = plan_experiment(name)
    assert [plan.hash, *(cell.id for cell in plan.cells)] == RELEASED[name]
