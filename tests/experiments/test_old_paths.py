"""Release 0.1.0 kept the papers' files among the examples. Names and paths from then still work."""

import shutil
from pathlib import Path

import pytest

from jitterlab.errors import InputError
from jitterlab.kernel.settings import path_of
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.profiles import load_profile
from jitterlab.resources import collection_root

SHIPPED = collection_root() / "experiments"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def checkout(lab):
    return Path(shutil.copytree(SHIPPED, lab / "experiments"))


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def test_no_two_shipped_files_of_a_kind_share_a_name():
    for kind in ("", "profiles/", "loads/"):
        paths = [*SHIPPED.glob(f"{kind}*.yml"), *SHIPPED.glob(f"studies/*/{kind}*.yml")]
        assert len({path.name for path in paths}) == len(paths) > 0


@pytest.mark.parametrize("folder", ["experiments", "./experiments/../experiments", str(SHIPPED)])
def test_an_old_path_gives_what_the_name_gives(checkout, folder):
    assert plan_experiment(f"{folder}/yoon2009.yml").hash == plan_experiment("yoon2009").hash
    assert load_profile(f"{folder}/profiles/yoon-P.yml") == load_profile("yoon-P")


@pytest.mark.parametrize("parent", ["yoon-P", "yoon-P.yml", "experiments/profiles/yoon-P.yml"])
def test_a_users_profile_extends_a_papers(checkout, parent):
    write("experiments/profiles/mine.yml", f"extends: {parent}")
    assert load_profile("mine").settings == load_profile("yoon-P").settings


def test_a_users_experiment_names_a_papers_profile_and_load(lab):
    write("mine.yml", "count: 5\nprofile: yoon-P\nload: yoon-light")
    (cell,) = plan_experiment("mine.yml").cells
    assert cell.ends["client"].profile == load_profile("yoon-P")


def test_a_users_file_wins_by_name_and_at_the_old_path(checkout):
    theirs = load_profile("yoon-P").settings
    write("experiments/yoon2009.yml", "count: 5")
    write("experiments/profiles/yoon-P.yml", "extends: yoon-P\nsettings: {probe.priority: 7}")
    for name in ("yoon2009", "experiments/yoon2009.yml"):
        assert len(plan_experiment(name).cells) == 1
    for name in ("yoon-P", "experiments/profiles/yoon-P.yml"):
        assert load_profile(name).settings == theirs | {"probe.priority": 7}


def test_a_labs_own_files_do_not_change_a_shipped_study(lab):
    before = [plan_experiment(name).hash for name in ("yoon2009", "gutierrez2018")]
    write("experiments/profiles/rt.yml", "settings: {probe.priority: 7}")
    write("experiments/loads/stress.yml", "extends: cpu")
    assert [plan_experiment(name).hash for name in ("yoon2009", "gutierrez2018")] == before


def test_a_missing_file_of_ones_own_is_not_replaced_by_a_shipped_one(lab):
    write("experiments/demo.yml", "count: 5")
    with pytest.raises(InputError, match=r"experiments/yoon2009\.yml"):
        plan_experiment("experiments/yoon2009.yml")


def test_a_patch_keeps_its_old_path_in_the_plan(checkout):
    text = "settings: {kernel: rt, kernel.patches: [../patches/gpio-no-thread.patch]}"
    write("experiments/profiles/mine.yml", text)
    (pinned,) = load_profile("mine").settings["kernel.patches"]
    (named,) = load_profile("onarheim-no-thread").settings["kernel.patches"]
    assert pinned == "./experiments/patches/gpio-no-thread.patch#" + named.partition("#")[2]
    assert path_of(pinned) == checkout / "studies/onarheim2024/patches/gpio-no-thread.patch"
