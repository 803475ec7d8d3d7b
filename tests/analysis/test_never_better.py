"""Whatever is done to a passing campaign, its verdict and its evidence never improve."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jitterlab
from jitterlab.analysis.verdict import overall
from jitterlab.errors import InputError
from support.runs import Campaign, edit_record, proof_of

BENCHES = ("one", "two")
SLOTS = [(cell, n, bench) for bench in BENCHES for cell in ("idle", "busy") for n in (1, 2)]
PASSING_RATE, TOO_STRICT = 1e-3, 6e-4  # The second takes a third repeat.


def drop(campaign, run, slot):
    shutil.rmtree(run)


def drop_record(campaign, run, slot):
    (run / "run.json").unlink()


def drop_samples(campaign, run, slot):
    (run / "samples-00000.parquet").unlink()


def drop_bench(campaign, run, slot):
    for folder in campaign.folder.glob(f"*-{slot[2]}"):
        shutil.rmtree(folder)


def drop_plan(campaign, run, slot):
    (campaign.folder / "campaign.json").unlink(missing_ok=True)


def copy(campaign, run, slot):
    shutil.copytree(run, run.with_name(f"copy of {run.name}"))


def copy_campaign(campaign, run, slot):
    shutil.copytree(campaign.folder, campaign.folder.with_name(f"copy at {run.name}"))


def copy_over_another_repeat(campaign, run, slot):
    other = campaign.folder / f"{slot[0]}-{3 - slot[1]}-{slot[2]}"
    shutil.rmtree(other, ignore_errors=True)
    edit_record(shutil.copytree(run, other), lambda record: record.update(repeat=3 - slot[1]))


def invalidate(campaign, run, slot):
    edit_record(run, lambda record: record.update(status="invalid", reasons=["a load hung"]))


def invalidate_and_retry(campaign, run, slot):
    invalidate(campaign, run, slot)
    campaign.add(*slot, name=f"retry of {run.name}", retry_of=[run.name])


def stall(campaign, run, slot):
    shutil.rmtree(run)
    campaign.add(*slot, skipped=range(700, 724))


def upgrade(campaign, run, slot):
    shutil.rmtree(run)
    campaign.add(*slot, proof=proof_of(slot[2], release=f"6.12.{slot[1]}"))


COPIES = [copy, copy_campaign]
HARMS = [drop, drop_record, drop_samples, drop_bench, drop_plan, copy_over_another_repeat]
HARMS += [invalidate, invalidate_and_retry, stall, upgrade]


def verdict(folder, rate):
    """The verdict on the whole, how many cells pass, and the most slots that a cell is given."""
    try:
        rows = jitterlab.check(folder, max_miss_rate=rate)
    except InputError:
        return "refused", 0, 0
    return overall(rows["verdict"]), sum(rows["verdict"] == "pass"), rows["slots"].fillna(0).max()


@pytest.fixture(scope="module")
def passing(tmp_path_factory):
    raw = tmp_path_factory.mktemp("passing")
    Campaign(raw / "c", benches=BENCHES).fill()
    assert verdict(raw, PASSING_RATE) == ("pass", 4, 4000)
    assert verdict(raw, TOO_STRICT) == ("undecided", 0, 4000)
    return raw


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(COPIES + HARMS), st.sampled_from(SLOTS)),
        min_size=1,
        max_size=4,
        unique_by=lambda step: step[1],
    )
)
def test_no_damage_gives_a_better_verdict(passing, tmp_path_factory, steps):
    raw = tmp_path_factory.mktemp("damaged")
    campaign = Campaign(raw / "c", benches=BENCHES)
    shutil.copytree(passing / "c", campaign.folder, dirs_exist_ok=True)
    harmed = False
    for step, slot in steps:
        run = campaign.folder / "-".join(map(str, slot))
        if not run.exists():
            continue
        step(campaign, run, slot)
        harmed |= step in HARMS
        word, _, slots = verdict(raw, PASSING_RATE)
        assert (word != "pass") == harmed
        assert slots <= 4000
    assert verdict(raw, TOO_STRICT)[1] == 0
