"""What `compare` and `rank` must not call fine, each beside a control that is."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jitterlab
from jitterlab.store.measurements import Figures, Histogram
from support.runs import cli, imported, latencies, measured

MS = 1_000_000
SLOTS = 6000
YOON = Path(__file__).parents[2] / "data/published/yoon2009.csv"


def cell(campaign, seed, factors=None, *, shape=None, slots=SLOTS, repeats=5, last=None, **fields):
    """Repeats of one cell. ``last`` has the fields in which the last of them differs."""
    factors = factors or {}
    name = "-".join(["cell", *map(str, factors.values())])
    for repeat in range(1, repeats + 1):
        rtt = latencies([seed, repeat], slots)
        own = {**fields, **(last or {})} if repeat == repeats else fields
        rtt = shape(rtt, np.random.default_rng([seed, repeat, 1])) if shape else rtt
        measured(
            campaign, f"{name}-{repeat}", rtt, cell=name, factors=factors, repeat=repeat, **own
        )
    return campaign


def spikes(count, ns):
    def shape(rtt, rng):
        rtt[rng.choice(len(rtt), count, replace=False)] = ns
        return rtt

    return shape


def compare(a, b, *options, code):
    result = json.loads(cli("compare", a, b, "--json", *options, code=code).stdout)
    return {row["figure"]: row for row in result["rows"]}, result


def plan(campaign, cells, repeats=5):
    document = {
        "format_version": 1,
        "repeats": repeats,
        "cells": [{"cell": name} for name in cells],
    }
    (campaign / "campaign.json").write_text(json.dumps(document))


@pytest.fixture(scope="module")
def a(tmp_path_factory):
    return cell(tmp_path_factory.mktemp("clean") / "a", 0)


def test_an_equal_system_shows_no_regression(a, tmp_path):
    rows, result = compare(a, cell(tmp_path / "b", 1), code=0)
    assert list(rows) == ["p50", "p99", "p99.9", "misses"]
    assert {row["metric"] for row in rows.values()} == {"response"}
    assert (result["verdict"], result["regression"]) == ("no regression shown", False)
    assert list(compare(a, tmp_path / "b", "--tail", "95", code=0)[0]) == ["p50", "p95", "misses"]


def test_late_wakeups_are_a_regression_although_the_round_trips_are_as_fast(a, tmp_path):
    b = cell(tmp_path / "b", 1, wakeup_ns=2 * MS)
    misses = compare(a, b, code=1)[0]["misses"]
    assert (misses["a"], misses["b"], misses["verdict"]) == (0, 1, "worse")
    compare(a, b, "--metric", "rtt", code=0)


def test_crossing_the_deadline_is_a_regression_within_any_tolerance(tmp_path):
    a, b = (
        cell(tmp_path / str(ns), ns, shape=lambda rtt, _, ns=ns: ns + rtt // 100, repeats=3)
        for ns in (985_000, 1_005_000)
    )
    rows, _ = compare(a, b, code=1)
    assert [name for name, row in rows.items() if row["verdict"] == "worse"] == ["misses"]
    compare(a, b, "--deadline", "2ms", code=0)
    assert "above zero" in cli("compare", a, b, "--deadline", "0ms", code=2).stderr


def test_one_slot_in_a_thousand_at_20_ms_is_a_regression(a, tmp_path):
    b = cell(tmp_path / "b", 1, shape=spikes(6, 20 * MS))
    rows, _ = compare(a, b, code=1)
    assert (rows["p99"]["verdict"], rows["misses"]["verdict"]) == ("no difference shown", "worse")
    assert compare(b, a, code=0)[0]["misses"]["verdict"] == "better"


def test_a_deep_tail_within_the_deadline_is_a_regression(a, tmp_path):
    b = cell(tmp_path / "b", 1, shape=spikes(20, 800_000))
    assert compare(a, b, code=1)[0]["p99.9"]["verdict"] == "worse"
    compare(a, b, "--tail", "99", code=0)


def test_a_looser_deadline_in_b_hides_no_miss(a, tmp_path):
    loose = {"requirement": {"deadline_ns": 50 * MS}}
    b = cell(tmp_path / "b", 1, shape=spikes(5, 2 * MS), requested=loose)
    assert compare(a, b, code=1)[0]["misses"]["deadline_us"] == 1000


def test_one_stall_is_no_proof_and_no_pass(a, tmp_path):
    b = cell(tmp_path / "b", 1, last={"skipped": range(100, 124)})
    misses = compare(a, b, code=3)[0]["misses"]
    assert misses["verdict"] == "cannot tell"
    assert 24_000 < misses["longest_gap_b_us"] < 25_000
    assert "B stalled for 24," in cli("compare", a, b, code=3).stdout
    compare(b, a, code=0)
    compare(a, cell(tmp_path / "always", 2, skipped=range(100, 124)), code=1)


def test_a_new_stall_does_not_hide_among_old_misses(tmp_path):
    often = np.random.default_rng(0).choice(SLOTS, 120, replace=False).tolist()
    a, same = (cell(tmp_path / str(seed), seed, lost=often) for seed in (0, 1))
    b = cell(tmp_path / "b", 2, lost=often, last={"skipped": range(100, 130)})
    compare(a, same, code=0)
    assert "B stalled" in compare(a, b, code=3)[0]["misses"]["reason"]


def test_the_loss_ratio_is_that_of_its_columns(a, tmp_path):
    once = cell(tmp_path / "once", 1, last={"lost": range(0, SLOTS, 20)})
    steady = cell(tmp_path / "steady", 2, lost=range(0, SLOTS, 200))
    loss = jitterlab.compare(once, steady).set_index("figure").loc["loss"]
    assert [loss["a"], loss["b"], loss["ratio"]] == pytest.approx([0.01, 0.005, 0.5])
    assert loss["low"] < loss["ratio"] < loss["high"]
    from_none = compare(a, steady, code=1)[0]["loss"]
    assert (from_none["ratio"], from_none["high"]) == (None, None)
    assert from_none["low"] > 1
    assert "or more" in cli("compare", a, steady, code=1).stdout


def test_a_tail_that_a_repeat_cannot_resolve_is_no_pass(tmp_path):
    a, b = (cell(tmp_path / str(seed), seed, slots=400) for seed in (0, 1))
    assert compare(a, b, code=3)[0]["p99"]["verdict"] == "cannot tell"
    compare(a, b, "--tail", "90", code=0)


def test_a_tail_beyond_a_histogram_is_never_left_out(tmp_path):
    def histograms(name, overflows):
        for repeat, beyond in enumerate(overflows):
            figures = [Figures(0, overflows=beyond)]
            data = Histogram(1000, {0: {20_000: 1000 + repeat}}, figures, limit_ns=100_000)
            imported(tmp_path / name, str(repeat), data)
        return tmp_path / name

    clean = histograms("a", [0, 0, 0])
    compare(clean, histograms("same", [0, 0, 0]), code=0)
    compare(clean, histograms("one", [0, 0, 50]), code=3)
    compare(clean, histograms("all", [50, 50, 50]), code=1)
    compare(tmp_path / "all", histograms("both", [50, 50, 50]), code=3)


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("none", None),
        ("invalid in B", "only A has valid runs of load=heavy"),
        ("invalid in both", "A: load=heavy: invalid run: died"),
        ("absent from B", "only A has valid runs of load=heavy"),
        ("absent from A", "only B has valid runs of load=heavy"),
        ("never ran", "B: b: 3 of 9 planned runs are missing"),
        ("lost a record", "run.json is lost"),
    ],
)
def test_no_regression_needs_every_cell(tmp_path, fault, said):
    size = {"slots": 1000, "repeats": 3}
    for seed, side in enumerate("AB"):
        folder = cell(tmp_path / side.lower(), seed, {"load": "idle"}, **size)
        died = fault in (f"invalid in {side}", "invalid in both")
        if fault != f"absent from {side}":
            status = {"status": "invalid", "reasons": ["died"]} if died else {}
            cell(folder, seed + 2, {"load": "heavy"}, **size, **status)
    if fault == "never ran":
        plan(folder, ["cell-idle", "cell-heavy", "cell-more"], repeats=3)
    if fault == "lost a record":
        (folder / "cell-heavy-3/run.json").unlink()
    _, result = compare(tmp_path / "a", tmp_path / "b", code=3 if said else 0)
    assert said in "\n".join(result["objections"]) if said else not result["objections"]


def test_a_discarded_attempt_is_named_and_must_be_accepted(a, tmp_path):
    b = cell(tmp_path / "b", 1)
    dropped = {"status": "invalid", "reasons": ["the link dropped"]}
    measured(b, "first-try", latencies(9, 100), cell="cell", repeat=1, **dropped)
    assert "first-try" in cli("compare", a, b, code=3).stdout
    accepted = cli("compare", a, b, "--accept-discarded").stdout
    assert "first-try" in accepted
    assert "--accept-discarded was given" in accepted
    assert jitterlab.compare(a, b).attrs["verdict"] == "cannot tell"
    assert jitterlab.compare(a, b, accept_discarded=True).attrs["verdict"] == "no regression shown"


STALLS = [start + slot for start in range(30, SLOTS, 100) for slot in range(12)]


def stolen(share):
    counted = {"window_ns": SLOTS * MS, "steal_ns": {"0": int(share * SLOTS * MS)}}
    counted |= {"cgroups": None, "smi_count": None, "probe_in_cgroups": True}
    return {"skipped": STALLS, "proof": {"client": {"platform": counted}}}


def test_the_platforms_stalls_leave_compare_unable_to_tell(a, tmp_path):
    b, also = (cell(tmp_path / str(seed), seed, **stolen(0.12)) for seed in (1, 2))
    for pair in ((a, b), (b, also), (b, a)):
        assert "the hypervisor took 12%" in cli("compare", *pair, code=3).stdout
    compare(a, cell(tmp_path / "own", 3, **stolen(0)), code=1)


def ablation(campaign, variants, factors=None, **shared):
    for seed, (without, fields) in enumerate(variants.items()):
        requested = {"profile_settings": {"kept": 1} if without == "nothing" else {}}
        own = {**(factors or {}), "without": without}
        cell(campaign, seed, own, requested=requested, **shared, **fields)
    return campaign


def effects(campaign, **options):
    return jitterlab.rank(campaign, **options).set_index("without")["effect"].to_dict()


def yoon(tuning):
    """Wake-ups as late as those of Yoon's Figure 8, under heavy load."""
    rows = pd.read_csv(YOON).query("load == 'heavy' and tuning == @tuning")
    depths = -np.log10(np.maximum(1 - rows["lowest_percent"] / 100, 1 / 600_000))
    late_us = [rows["min_us"].iloc[0] - 1000, *(rows["max_us"] - 1000)]

    def shape(rtt, rng):
        drawn = np.interp(-np.log10(1 - rng.random(len(rtt))), [0, *depths], late_us)
        return (drawn * 1000).astype(np.int64)

    return {"shape": shape, "wakeup_ns": 0}


def test_shielding_helps_in_yoons_figure_8(tmp_path):
    variants = {"nothing": yoon("PMC"), "shield": yoon("PM"), "lock": yoon("PC")}
    campaign = ablation(tmp_path / "c", variants, slots=60_000)
    table = jitterlab.rank(campaign).set_index("without")
    assert list(table["effect"][:2].items()) == [("shield", "helps"), ("lock", "no effect shown")]
    assert set(table["percentile"]) == {99.99}
    assert effects(campaign, tail=99.0, deadline="110us")["shield"] == "helps"
    assert effects(campaign, tail=99.0, tolerance=0.01)["shield"] != "harms"


def test_outliers_on_both_sides_do_not_hide_that_a_setting_helps(tmp_path):
    slower = {"shape": lambda rtt, _: rtt * 2}
    lost = range(0, SLOTS, 500)
    table = jitterlab.rank(
        ablation(tmp_path / "c", {"nothing": {}, "a": slower, "b": {}}, lost=lost)
    )
    assert list(table["effect"][:2]) == ["helps", "no effect shown"]
    assert table.attrs["notes"] == ["without a: the effect shows in p99, and no deeper"]


def faster(rtt, _):
    return rtt // 2


def test_a_setting_that_the_requirement_needs_never_harms(tmp_path):
    """It doubles the latency, but under load a slot is lost without it."""
    ablation(tmp_path / "c", {"nothing": {}, "spin": {"shape": faster}}, {"load": "idle"})
    need = {"max_consecutive": 0, "max_miss_rate": 1e-3}
    assert effects(tmp_path / "c", **need)["spin"] == "harms"
    loses = {"shape": faster, "last": {"lost": [7]}}
    ablation(tmp_path / "c", {"nothing": {}, "spin": loses}, {"load": "heavy"})
    table = jitterlab.rank(tmp_path / "c", **need)
    assert list(table.query("without == 'spin'")["effect"]) == ["cannot tell"] * 2
    assert "the requirement fails without it" in " ".join(table.attrs["notes"])


def test_the_platforms_stalls_leave_rank_unable_to_tell(tmp_path):
    ablation(tmp_path / "c", {"nothing": stolen(0.12), "priority": stolen(0.12)})
    assert "the hypervisor took 12%" in cli("rank", tmp_path / "c", code=3).stdout
    ablation(tmp_path / "own", {"nothing": {}, "priority": stolen(0)})
    assert effects(tmp_path / "own")["priority"] == "helps"


def test_rank_offers_no_profile_while_a_load_never_ran(tmp_path):
    campaign = ablation(tmp_path / "c", {"nothing": {}, "spin": {}}, {"load": "idle"})
    options = ("--max-miss-rate", "1e-3", "--json")
    plan(campaign, ["cell-idle-nothing", "cell-idle-spin"])
    assert json.loads(cli("rank", campaign, *options).stdout)["profile"]["settings"] == {}
    plan(campaign, ["cell-idle-nothing", "cell-idle-spin", "cell-heavy-nothing"])
    assert json.loads(cli("rank", campaign, *options, code=3).stdout)["profile"] is None


def test_a_variant_that_crashed_is_not_said_to_have_no_effect(tmp_path):
    campaign = ablation(tmp_path / "c", {"nothing": {}, "spin": {}})
    crashed = {"status": "invalid", "reasons": ["the host rebooted"], "repeat": 1}
    measured(campaign, "try", [1], cell="cell-spin", factors={"without": "spin"}, **crashed)
    assert effects(campaign)["spin"] == "cannot tell"
    assert "the host rebooted" in cli("rank", campaign, code=3).stdout
    assert "no effect shown" in cli("rank", campaign, "--accept-discarded").stdout
    shutil.rmtree(campaign / "try")
    assert effects(campaign)["spin"] == "no effect shown"


def test_the_references_are_shown_in_plain_words_and_stored_as_before(tmp_path):
    campaign = ablation(tmp_path / "c", {"nothing": {}, "spin": {}, "everything": {}}, slots=1000)
    for command, *options in (["rank", "--max-miss-rate", "1e-2"], ["summary"]):
        text = cli(command, campaign, *options).stdout
        assert "full profile" in text
        assert "no profile" in text
        assert "nothing" not in text
        assert "everything" not in text
    assert set(effects(campaign)) == {"nothing", "spin", "everything"}
