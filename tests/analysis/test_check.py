import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jitterlab
from jitterlab.analysis.misses import count_marks
from jitterlab.store.measurements import Chunk, Figures, Histogram, Samples, Summary
from support.runs import cli, imported, measured, skipped

PASS, FAIL, BAD_INPUT, UNDECIDED = 0, 1, 2, 3
FAST = np.full(10_000, 50_000)


def check(path, *options, code, rate="1e-3"):
    rows = cli("check", path, "--max-miss-rate", rate, "--json", *options, code=code).stdout
    return json.loads(rows)[-1]


def test_a_clean_run_passes_from_exactly_the_stated_length(tmp_path):
    short = check(measured(tmp_path / "c", "short", FAST[:1000]), code=UNDECIDED)
    assert short["more_slots"] == 2996 - 1000  # -ln(0.05) / 0.001, rounded up
    assert short["more_seconds"] == pytest.approx(1.996)
    check(measured(tmp_path / "c", "nearly", FAST[:2995]), code=UNDECIDED)
    check(measured(tmp_path / "c", "enough", FAST[:2996]), code=PASS)
    assert check(tmp_path / "c/enough", "--burst", 10, code=UNDECIDED)["more_slots"] == 29958 - 2996


def test_the_same_misses_weigh_more_in_a_burst(tmp_path):
    plans = {"apart": [0, 3000, 6000, 9000], "together": [1, 2, 3, 4], "near": [1, 3, 40, 90]}
    apart = check(measured(tmp_path / "c", "a", FAST, lost=plans.pop("apart")), code=PASS)
    assert apart["miss_rate_bound"] == pytest.approx(9.1535e-4, rel=1e-4)  # Poisson table, 4 events
    assert apart["assumed_burst"] == 1
    for name, lost in plans.items():
        burst = check(measured(tmp_path / "c", name, FAST, lost=lost), code=UNDECIDED)
        assert burst["miss_rate_bound"] == pytest.approx(4 * 4.7439e-4, rel=1e-4)  # 1 event of 4
    assert "burst length of at most 4" in cli("check", tmp_path / "c/near", code=FAIL).stdout


def test_late_lost_and_skipped_slots_make_one_run_of_misses(tmp_path):
    rtt = FAST.copy()
    rtt[[12, 500]] = [995_001, 995_000]  # With 5 us of wake-up: just late, and just in time.
    run = measured(tmp_path / "c", "r", rtt, lost=[10], skipped=[11])
    row = check(run, "--max-consecutive", 3, rate="1%", code=PASS)
    assert (row["slots"], row["misses"], row["longest_run"]) == (10_000, 3, 3)
    assert "3 missed in a row" in check(run, "--max-consecutive", 2, rate="1%", code=FAIL)["reason"]
    assert check(run, "--metric", "rtt", rate="1%", code=PASS)["misses"] == 2
    assert check(run, "--deadline", "54us", code=FAIL)["misses"] == 10_000


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.sets(st.integers(0, 299)), st.lists(st.integers(0, 300), max_size=4))
def test_bursts_do_not_depend_on_where_pieces_end(positions, cuts):
    marks = np.isin(np.arange(3000), list(positions))
    whole = count_marks([(marks, None)])
    assert count_marks((part, None) for part in np.split(marks, sorted(cuts))) == whole
    runs = "".join("x" if mark else " " for mark in marks).split()
    assert whole.longest_run == max(map(len, runs), default=0)
    assert whole.squares >= sum(len(run) ** 2 for run in runs)


def test_consecutive_misses_go_by_thread(tmp_path):
    values = FAST.copy()
    values[[10, 12, 14]] = 2_000_000
    run = imported(tmp_path, "r", Samples([Chunk(values, thread=np.arange(10_000) % 2)]))
    assert check(run, "--deadline", "1ms", rate="1%", code=PASS)["longest_run"] == 3


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"status": "invalid", "reasons": ["stress died"]}, "stress died"),
        ({"origin": {"kind": "emulated"}}, "emulated"),
        ({"flags": ["no-footer"]}, "closing figures"),
    ],
)
def test_doubtful_runs_never_pass(tmp_path, fields, why):
    assert why in check(measured(tmp_path / "c", "r", FAST, **fields), code=UNDECIDED)["reason"]


def test_repeats_pool_and_an_invalid_one_counts_until_it_is_retried_and_accepted(tmp_path):
    campaign, cell = tmp_path / "c", {"cell": "a", "bench": "b"}
    measured(campaign, "first", FAST[:3000], repeat=1, **cell)
    measured(campaign, "bad", FAST * 99, repeat=2, status="invalid", reasons=["died"], **cell)
    assert "died" in check(campaign, code=UNDECIDED)["reason"]
    measured(campaign, "retry", FAST[:3000], repeat=2, **cell)
    assert "bad (died" in check(campaign, code=UNDECIDED)["reason"]
    assert check(campaign, "--accept-discarded", code=PASS)["slots"] == 6000


@pytest.mark.parametrize(("benches", "code"), [("each", UNDECIDED), ("shared", PASS)])
def test_an_unfinished_campaign_does_not_pass(tmp_path, benches, code):
    campaign = tmp_path / "c"
    run = measured(campaign, "a", FAST, cell="x", repeat=1, bench="one")
    plan = {"format_version": 1, "repeats": 2, "benches": benches, "cells": [{"cell": "x"}]}
    (campaign / "campaign.json").write_text(json.dumps(plan))
    assert "1 of 2 planned runs are missing" in check(campaign, code=UNDECIDED)["reason"]
    check(run, code=PASS)
    measured(campaign, "b", FAST, cell="x", repeat=2, bench="two")
    check(campaign, code=code)


def test_options_override_the_experiments_requirement(tmp_path):
    requirement = {"deadline_ns": 52_000, "max_miss_rate": 0.01}
    run = measured(tmp_path / "c", "r", FAST, requested={"requirement": requirement})
    cli("check", run, code=FAIL)
    assert "at most 0.01" in cli("check", run, "--deadline", "60us", code=PASS).stdout
    assert list(jitterlab.check(run, deadline="60us", max_miss_rate=1e-6)["verdict"]) == [
        "undecided"
    ]


@pytest.mark.parametrize(
    ("deadline", "misses", "code"),
    [
        ("2ms", (0, 0), PASS),
        ("500us", (1, 3), PASS),
        ("10us", (3, 53), UNDECIDED),
        ("9us", (53, 53), FAIL),
    ],
)
def test_a_histogram_gives_a_range_of_misses(tmp_path, deadline, misses, code):
    bins = {0: {2000: 19_947, 10_000: 50}}
    data = Histogram(1000, bins, [Figures(0, max_ns=900_000, overflows=3)], limit_ns=100_000)
    row = check(imported(tmp_path, "h", data), "--deadline", deadline, code=code)
    assert (row["misses"], row["misses_at_most"]) == misses


def test_what_an_import_does_not_say_is_not_assumed(tmp_path):
    def verdict(name, data, *options, code, **fields):
        return check(
            imported(tmp_path, name, data, **fields), "--deadline", "1ms", *options, code=code
        )

    verdict("no-overflows", Histogram(1000, {0: {2000: 10**6}}), code=UNDECIDED)
    verdict("no-count", Summary([Figures(max_ns=5000)]), code=UNDECIDED)
    verdict("below", Summary([Figures(count=10**6, max_ns=5000)]), code=PASS)
    verdict("above", Summary([Figures(count=10**6, max_ns=2 * 10**6)]), code=UNDECIDED)
    verdict("slow", Summary([Figures(count=10**6, percentiles_ns={99: 2 * 10**6})]), code=FAIL)
    assert verdict("lossy", FAST, counts={"lost": 500}, code=FAIL)["slots"] == 10_500
    unordered = verdict("order", FAST, "--max-consecutive", 1, counts={"lost": 2}, code=UNDECIDED)
    assert "order" in unordered["reason"]


def test_junit_has_a_case_for_each_cell(tmp_path):
    measured(tmp_path / "c", "a", FAST, factors={"load": "<idle> & \x1b"})
    measured(tmp_path / "c", "b", FAST * 99, factors={"load": "stress"})
    skipped(tmp_path / "c", "c", "no traffic host", factors={"load": "tx"})
    check(tmp_path / "c", "--junit", tmp_path / "out.xml", code=FAIL)
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [(case.get("name"), case[0].tag) for case in suite] == [
        ("load=<idle> & \\x1b", "system-out"),
        ("load=stress", "failure"),
        ("load=tx", "error"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--deadline 1ms"),
        (["--deadline", "1000"], "a number and a unit"),
        (["--deadline", "0"], "above zero"),
        (["--deadline", "1ms", "--max-miss-rate", "0"], "--max-consecutive 0"),
        (["--deadline", "1ms", "--max-miss-rate", "nan"], "miss rate"),
        (["--deadline", "1ms", "--confidence", "95"], "as 0.95"),
        (["--deadline", "1ms", "--burst", "0"], "at least 1"),
    ],
)
def test_a_bad_requirement_is_refused(tmp_path, options, message):
    assert message in cli("check", imported(tmp_path, "r", [1]), *options, code=BAD_INPUT).stderr
