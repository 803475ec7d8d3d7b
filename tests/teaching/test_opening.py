import json
import shutil
from pathlib import Path

import pytest

import jitterlab
from jitterlab.errors import InputError, LabError
from jitterlab.scaffold import write_lab
from jitterlab.teaching import live, open_lab
from jitterlab.teaching.dataset import tuning_of
from support.labs import campaign


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A lab from `jitterlab init`, seen from a solution's folder."""
    write_lab(tmp_path)
    monkeypatch.chdir(tmp_path / "solutions")
    return tmp_path


def test_without_reference_data_it_says_what_to_do(folder):
    with pytest.raises(LabError, match=r"(?s)copy data/raw/reference-yoon2009-local.*live = True"):
        open_lab("tuning")


def test_a_copied_campaign_is_found_by_default_and_by_name(folder):
    shutil.copytree(campaign("tuning"), folder / "data/raw/reference-yoon2009-local")
    assert open_lab("tuning").paths() == open_lab("tuning", "reference-yoon2009-local").paths()


def test_the_stalled_campaign_is_found_beside_the_labs_own_or_asked_for(tmp_path, repo, capsys):
    lab = open_lab("tails", repo / "data/raw/reference-gutierrez2018-local")
    assert len(lab.stalled().paths(load="stress", tuning="PMC")) == 5
    shutil.copytree(lab.paths()[0], tmp_path / "mine" / lab.paths()[0].name)
    assert open_lab("tails", tmp_path / "mine").stalled() is None
    assert f"stalled from jitterlab's repository into {tmp_path}\n" in capsys.readouterr().out


def test_invalid_runs_are_left_out_and_counted(tmp_path):
    kept, spoilt = (
        shutil.copytree(run, tmp_path / run.name)
        for run in open_lab("tuning", campaign("tuning")).paths()[:2]
    )
    record = json.loads((spoilt / "run.json").read_text())
    (spoilt / "run.json").write_text(json.dumps(record | {"status": "invalid"}))
    lab = open_lab("tuning", tmp_path)
    assert lab.paths() == [kept]
    assert "Left out: 1 " in str(lab)


def test_the_tables_agree_with_the_summary():
    lab = open_lab("tails", campaign("tails"))
    summary = jitterlab.summary(lab.paths()).set_index("run")
    by_run = lab.samples.groupby("run")
    assert by_run["rtt_us"].max().to_dict() == pytest.approx(summary["max_us"].to_dict())
    assert by_run.size().to_dict() == summary[["count", "lost", "skipped"]].sum(axis=1).to_dict()
    assert lab.values("rtt_us", **lab.slowest).max() == pytest.approx(summary["max_us"].max())


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (["socket"], {}, "sockets"),
        (["tails", "nowhere"], {}, "does not exist"),
        (["tuning", campaign("sockets")], {}, "jitterprobe cycle"),
        (["tails"], {"live": "False"}, "True or False"),
        (["tails"], {"live": True, "duration": "5"}, "not a duration"),
        (["tails", "../elsewhere"], {"live": True}, "campaign"),
    ],
)
def test_bad_parameters_are_named(folder, arguments, keywords, message):
    with pytest.raises(LabError, match=message):
        open_lab(*arguments, **keywords)


def test_unknown_exercises_factors_and_levels_are_named():
    lab = open_lab("tuning", campaign("tuning"))
    with pytest.raises(InputError, match="1 to 6"):
        lab.check(7, None)
    with pytest.raises(InputError, match="load, tuning"):
        lab.paths(size=64)
    with pytest.raises(InputError, match="idle"):
        lab.paths(load="busy")


def test_cpu_0_is_a_setting_and_priority_0_is_none():
    assert tuning_of({"cpu": 0, "priority": 0, "lock_memory": False}) == "C"
    assert tuning_of({"spin_ns": 50_000, "priority": 80}) == "PS"
    assert tuning_of({}) == "none"


def test_a_failed_measurement_gives_the_command_for_a_terminal(folder, monkeypatch):
    monkeypatch.setattr(live, "_run", lambda command: (2, "sudo: a password is required"))
    with pytest.raises(LabError, match=r"(?s)password is required.*--ask-become-pass.*\"mine\""):
        open_lab("tails", "mine", live=True)


def test_an_interrupted_measurement_is_stopped(folder, monkeypatch):
    playbooks = []

    def run(command):
        playbooks.append(command[1])
        if len(playbooks) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(live, "_run", run)
    with pytest.raises(KeyboardInterrupt):
        open_lab("tails", live=True)
    assert playbooks == ["playbooks/experiment.yml", "playbooks/stop.yml"]


@pytest.mark.lab
def test_live_measures_the_labs_own_experiment_file_once(folder):
    (folder / "experiments" / "silva2010-local.yml").write_text("count: 9\nmatrix: {size: [64]}\n")
    lab = open_lab("sockets", live=True, duration="100ms")
    assert lab.campaign == folder / "data/raw/live-silva2010-local-100ms"
    assert lab.samples.groupby(["transport", "size"]).size().to_dict() == {("udp", 64): 100}
    assert open_lab("sockets", live=True, duration="100 ms").paths() == lab.paths()
    assert not list(Path("/run/netns").glob(f"{live.lab_name(lab.campaign)}.*"))
