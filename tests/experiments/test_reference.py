"""The committed reference campaigns: complete, labelled, and made by today's experiment files."""

import pytest

from jitterlab.plan.planner import plan_experiment
from jitterlab.store.campaign import read_campaign
from jitterlab.store.record import read_records

EXPERIMENTS = [
    *("gutierrez2018-local", "silva2010-local", "yoon2009-local"),
    *("gutierrez2018-vm", "yoon2009-vm", "onarheim2024-vm"),
    *("onarheim2024-cyclictest-vm", "onarheim2024-accounting-vm"),
]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_cell_and_repeat_has_a_valid_run(name, repo):
    folder, plan = repo / "data/raw" / f"reference-{name}", plan_experiment(name)
    assert read_campaign(folder)["hash"] == plan.hash
    valid = [record for record in read_records(folder) if record.status == "valid"]
    repeats = range(1, plan.experiment.repeats + 1)
    assert sorted((record.cell, record.repeat) for record in valid) == sorted(
        (cell.id, repeat) for cell in plan.cells for repeat in repeats
    )
    kind = "emulated" if name.endswith("-vm") else "measured"
    assert {record.origin["kind"] for record in valid} == {kind}


def test_a_clone_stays_small(repo):
    files = [path for path in repo.glob("data/raw/reference-*/**/*") if path.is_file()]
    assert 0 < sum(path.stat().st_size for path in files) < 15e6
