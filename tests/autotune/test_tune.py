"""``jitterlab tune`` as a command."""

import json
import subprocess

import pytest

from jitterlab.analysis.cells import load
from jitterlab.analysis.verdict import judge_all
from jitterlab.autotune import candidates
from jitterlab.autotune.trials import Trial, hold_together
from jitterlab.plan.profiles import load_profile
from jitterlab.store.record import read_records
from support.lab import BIN, LocalLab, wait_for
from support.runs import Campaign, cli

NEED = "requirement: {deadline: 1ms, max_miss_rate: 0.01}\n"


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("probe: {mode: cycle}", "", "no 'requirement'"),
        (NEED + "probe: {period: 0}", "", "with a period"),
        (NEED + "profile: fifo", "", "tune chooses those itself"),
        (NEED + "matrix: {size: [64, 128]}", "", "only axis is 'load'"),
        (NEED, "--without probe.spinn", "probe.spin"),
        (NEED, "--campaign ../up", "campaign"),
        ("requirement: {deadline: 1ms}\nprobe: {mode: cycle}", "", "the budget is too small"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, monkeypatch, text, flags, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.geteuid", lambda: 0)
    (tmp_path / "e.yml").write_text(text)
    assert cause in cli("tune", "e.yml", "--budget", "5m", *flags.split(), code=2).output
    assert [path.name for path in tmp_path.iterdir()] == ["e.yml"]


def test_what_was_not_read_or_is_barred_is_no_candidate():
    rows = [
        {"severity": "high", "interface": None, "settings": {"kernel": "rt"}},
        {"severity": "low", "interface": None, "settings": {"power.turbo": False}},
        {"severity": "low", "interface": "eth1", "settings": {"nic.eee": False}},
        {"severity": "unknown", "interface": None, "settings": {"cmdline.nosmt": True}},
    ]
    found = candidates.of_audit(rows, with_card=False)
    assert candidates.without(found, ["power.*", "sysctl.vm.swappiness"]) == {"kernel": "rt"}


@pytest.mark.parametrize(("lost", "holds"), [([5, 1500], True), (range(100), False)])
def test_a_clean_second_confirmation_does_not_hide_the_first(tmp_path, lost, holds):
    first, second = (Campaign(tmp_path / name, ["idle"]) for name in "ab")
    first.add("idle", 1, lost=lost)
    trials = [
        Trial("t", "confirmation", frozenset(), [], [], judge_all(load([each.fill().folder]), {}))
        for each in (first, second)
    ]
    assert [trial.judgements[0].verdict.word == "pass" for trial in trials] == [False, True]
    assert hold_together(trials) == holds


@pytest.mark.lab
@pytest.mark.slow
def test_a_killed_search_goes_on_to_real_time_priority_on_the_local_lab(tmp_path):
    """The loop needs more than the half of a CPU that it gets where a load counts as one group."""
    lab = LocalLab(tmp_path)
    (tmp_path / "e.yml").write_text(
        "probe: {mode: ping, period: 10ms, work: 6ms}\n"
        "requirement: {deadline: 20ms, max_miss_rate: 0.05}\nload: {name: cpu, workers: 24}\n"
    )
    argv = [BIN / "jitterlab", "tune", "e.yml", "--budget", "20m", "--out", "found.yml"]
    argv += ["--campaign", "t", "--without", "probe.cpu", "-e", f"local_lab_name={lab.name}"]
    state = tmp_path / "data/tuning/t/search.json"
    try:
        with subprocess.Popen(argv, cwd=tmp_path) as first:
            wait_for(
                lambda: state.exists() and json.loads(state.read_text())["finished"], "a trial"
            )
            wait_for((tmp_path / "data/incoming/t-002/controller.json").exists, "the next")
            first.kill()
        before = read_records(tmp_path / "data/raw/t-001")
        done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        lab.assert_gone()
    finally:
        lab.close()
    assert read_records(tmp_path / "data/raw/t-001") == before
    assert load_profile(str(tmp_path / "found.yml")).settings == {"probe.priority": 80}
    assert "What each setting buys" in (tmp_path / "data/tuning/t/report.html").read_text()
    cli("check", max(tmp_path.glob("data/raw/t-*")))
