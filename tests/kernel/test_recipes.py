"""From a profile's settings to the name of a build."""

import re

import pytest

from jitterlab.common import built
from jitterlab.control.boot import checked_recipe
from jitterlab.errors import InputError
from jitterlab.kernel.recipe import recipe_of
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.profiles import check_settings, load_profile, needs_reboot

SHIPPED = ["gpio-sim", "onarheim-kernel", "onarheim-no-thread", "silva-stripped"]


def name_of(**settings):
    return recipe_of(check_settings({"kernel": "rt", **settings})).name


def test_each_shipped_profile_is_a_build_of_its_own():
    recipes = {name: recipe_of(load_profile(name).settings) for name in SHIPPED}
    assert len({recipe.name for recipe in recipes.values()}) == len(SHIPPED)
    assert recipes["silva-stripped"].fragment["PREEMPT_RT"] == "n"
    assert recipes["onarheim-no-thread"].fragment == recipes["onarheim-kernel"].fragment
    assert recipe_of(load_profile("onarheim").settings) is None


@pytest.mark.parametrize(
    ("written", "meant"),
    [(True, "y"), ("Y", "y"), ("off", "n"), ("0x10", 16), ("1000", 1000), ("a b=c", "a b=c")],
)
def test_an_option_gets_one_spelling(written, meant):
    assert check_settings({"kernel.config": {"X": written}}) == {"kernel.config.X": meant}
    assert check_settings({"kernel.config.X": meant}) == {"kernel.config.X": meant}
    assert needs_reboot("kernel.config.X")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("kernel.config.CONFIG_IGB", "y", "as in kernel.config.IGB"),
        ("kernel.config.igb", "y", "as in kernel.config.IGB"),
        ("kernel.config.IGB", "m", "no modules"),
        ("kernel.config.IGB", ["y"], "expected y, n"),
        ("kernel.config.CMDLINE", 'a"\nCONFIG_X=y', "expected y, n"),
        ("kernel.config.PREEMPT_RT", "y", "follows from `kernel: rt`"),
        ("kernel.config", "my.config", "'NAME: value' lines"),
        ("kernel.patches", ["gpio-nothread"], "did you mean 'gpio-no-thread'"),
        ("kernel.patches", ["missing.patch"], "there is no file"),
        ("kernel.patches", ["gpio-no-thread"] * 2, "twice"),
        ("kernel.patches", 3, "a list of patches"),
        ("kernel.source", 6.12, "such as linux-source-6.12"),
        ("kernel.source", "https://example.org/linux.tar.xz", "download"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(name, value, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        check_settings({name: value})


def test_a_build_needs_a_flavour_and_nothing_else():
    with pytest.raises(InputError, match="needs `kernel: rt` or `kernel: stock`"):
        checked_recipe(None, {"kernel.config.IGB": "y"})
    with pytest.raises(InputError, match="shield is not a setting of a kernel's build"):
        checked_recipe("rt", {"shield": True})


def test_a_patch_counts_by_its_content(tmp_path):
    for name, text in {"a": "one", "b": "one", "c": "two"}.items():
        (tmp_path / f"{name}.patch").write_text(text)
    a, b, c = (name_of(**{"kernel.patches": f"{tmp_path}/{name}.patch"}) for name in "abc")
    assert a == b != c


def test_a_patch_is_found_beside_its_profile_and_must_not_change(tmp_path):
    (tmp_path / "fix.patch").write_text("one")
    (tmp_path / "mine.yml").write_text("extends: rt\nsettings: {kernel.patches: [fix.patch]}")
    settings = load_profile(str(tmp_path / "mine.yml")).settings
    assert check_settings(settings) == settings
    (tmp_path / "fix.patch").write_text("other")
    with pytest.raises(InputError, match=r"fix\.patch has changed"):
        check_settings(settings)


def test_the_running_release_proves_the_build():
    plain, patched = (load_profile(name).settings for name in SHIPPED[1:3])
    release, packaged = f"6.12.9-{recipe_of(plain).name}", "6.1.0-59-rt-amd64"

    def states(settings, release):
        return [reading["state"] for reading in built.readings(settings, release)]

    assert states(plain, release) == ["applied"]
    assert states(patched, release) == states(plain, packaged) == ["reboot-needed"]
    assert states({"kernel": "rt"}, release) == ["reboot-needed"]
    assert states({"kernel": "rt"}, packaged) == states({}, release) == []


def test_an_experiment_with_an_incomplete_build_is_refused_when_planned(tmp_path):
    (tmp_path / "a.yml").write_text("duration: 1s\nsettings: {kernel.config.IGB: y}")
    with pytest.raises(InputError, match="needs `kernel: rt`"):
        plan_experiment(str(tmp_path / "a.yml"), None)
