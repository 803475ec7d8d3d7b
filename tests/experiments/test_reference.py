"""The committed reference campaigns: complete, labelled, and made by today's experiment files."""

import pytest

from jitterlab.analysis.cells import load
from jitterlab.analysis.platform_stalls import platform_stalls
from jitterlab.plan.planner import plan_experiment
from jitterlab.store.campaign import read_campaign
from jitterlab.store.record import read_records

EXPERIMENTS = {
    "gutierrez2018-local": "gutierrez2018-diskless",
    "gutierrez2018-stalled": "gutierrez2018-local",
    "yoon2009-local": "yoon2009-diskless",
}
"""Of the campaigns that are not named after theirs."""
CAMPAIGNS = [
    *EXPERIMENTS,
    *("silva2010-local", "gutierrez2018-vm", "yoon2009-vm", "onarheim2024-vm"),
    *("onarheim2024-cyclictest-vm", "onarheim2024-accounting-vm", "gutierrez2018-accounting-vm"),
    *("onarheim2024-stressors-vm", "onarheim2024-devices-vm"),
]
FAILING_STRESSORS = {"onarheim2024-stressors-vm": ("mmap", "pipe")}
"""data/README.md says why."""


@pytest.mark.parametrize("name", CAMPAIGNS)
def test_every_cell_and_repeat_has_a_valid_run(name, repo):
    folder = repo / "data/raw" / f"reference-{name}"
    plan = plan_experiment(EXPERIMENTS.get(name, name))
    assert read_campaign(folder)["hash"] == plan.hash
    valid = [record for record in read_records(folder) if record.status == "valid"]
    repeats = range(1, plan.experiment.repeats + 1)
    failing = FAILING_STRESSORS.get(name, ())
    cells = [cell for cell in plan.cells if cell.factors.get("server.load.stressor") not in failing]
    assert sorted((record.cell, record.repeat) for record in valid) == sorted(
        (cell.id, repeat) for cell in cells for repeat in repeats
    )
    kind = "emulated" if name.endswith("-vm") else "measured"
    assert {record.origin["kind"] for record in valid} == {kind}


def _ruled_by_the_platform(campaign):
    """For each run at real-time priority, whether the platform's stalls make its tail."""
    runs = [run for run in load(campaign) if run.record.requested["probe"].get("priority")]
    return {run: getattr(platform_stalls([run]), "accounts_for_tail", False) for run in runs}


@pytest.mark.parametrize(
    ("paper", "count", "known"),
    [
        # It met one burst of steal time, and is kept as it came: see data/README.md.
        ("yoon2009", 40, ["fifo-locked-pinned-yoon-diskless-r3-1fce2f60"]),
        ("gutierrez2018", 50, []),
    ],
)
def test_the_platform_rules_no_further_local_run_at_real_time_priority(paper, count, known, repo):
    ruled = _ruled_by_the_platform(repo / f"data/raw/reference-{paper}-local")
    assert len(ruled) == count
    assert [run.record.run for run in ruled if ruled[run]] == known


def test_it_rules_the_runs_under_disk_load_in_the_stalled_campaign(repo):
    ruled = _ruled_by_the_platform(repo / "data/raw/reference-gutierrez2018-stalled")
    assert [run.record.factors["load"] for run in ruled if ruled[run]] == ["stress"] * 10


def test_a_clone_stays_small(repo):
    files = [path for path in repo.glob("data/raw/reference-*/**/*") if path.is_file()]
    assert 0 < sum(path.stat().st_size for path in files) < 22e6
