"""A claim is judged on its worst repeat, needs a whole account, and knows the platform's stalls."""

from dataclasses import replace

import numpy as np
import pytest

from jitterlab import studies
from jitterlab.studies import gutierrez2018
from jitterlab.studies.claims import FAILS, HOLDS, INCONCLUSIVE, Check, Claim, judge
from jitterlab.studies.parameters import ClaimOptions
from jitterlab.studies.reproduction import Reproduction
from jitterlab.studies.sheet import Entry, Sheet
from support.studies import planted

BOUNDED = Check("a", lambda sheet: sheet.get("max", cell="a"), below=1000, ceiling=True)
LOWER = Check("a / b", lambda sheet: sheet.get("max", cell="a") / sheet.get("max", cell="b"), 0, 1)


def finding(check, untried=(), **cells):
    entries = [
        Entry({"cell": cell}, {"max": value}, repeat)
        for cell, values in cells.items()
        for repeat, value in enumerate(values)
    ]
    sheet = Sheet(entries, untried=untried)
    return judge(Claim("c", "", [check]), sheet, ClaimOptions()).findings[0]


def test_one_repeat_breaks_a_limit():
    found = finding(BOUNDED, a=[100] * 19 + [1100])
    assert (found.verdict, found.value) == (FAILS, 1100)
    assert finding(BOUNDED, a=[100, 900, 990]).verdict == HOLDS
    assert finding(BOUNDED, a=[100, 100, 100, None]).verdict == INCONCLUSIVE


def test_a_ratio_of_maxima_is_that_of_the_worst_repeats():
    found = finding(LOWER, a=[100] * 19 + [2000], b=[1000] * 20)
    assert (found.verdict, found.value) == (INCONCLUSIVE, 2)
    found = finding(LOWER, a=[100] * 19 + [500], b=[1000] * 20)
    assert (found.verdict, found.value) == (HOLDS, 0.5)


def test_one_spike_on_the_other_side_makes_no_claim_hold():
    assert finding(LOWER, a=[100, 101, 99], b=[100, 100, 5000]).verdict == INCONCLUSIVE


def test_several_cells_give_their_highest_maximum():
    check = replace(BOUNDED, quantity=lambda sheet: sheet.get("max", cell=["a", "b"]))
    assert finding(check, a=[10] * 3, b=[1100] * 3).verdict == FAILS


def test_a_claim_about_every_level_needs_those_that_were_skipped():
    check = replace(BOUNDED, quantity=lambda sheet: sheet.get("max", cell=sheet.every("cell")))
    assert finding(check, a=[100] * 3).verdict == HOLDS
    assert finding(BOUNDED, [{"cell": "b"}], a=[100] * 3).verdict == HOLDS
    found = finding(check, [{"cell": "b"}], a=[100] * 3)
    assert (found.verdict, found.reason) == (INCONCLUSIVE, "not accounted for: cell=b was skipped")


def under_stress(factors, repeat):
    level = {"no-rt": 5000, "rt-normal": 250}.get(factors["profile"])
    if level and (factors["mode"], factors["load"]) == ("ping", "stress"):
        return np.full(300, level + repeat)
    return None


@pytest.fixture
def runs(tmp_path):
    return planted(tmp_path, "gutierrez2018", under_stress)


def bounds_stress(runs, lab, **options):
    found = Reproduction(gutierrez2018.STUDY, runs, lab, **options)
    return found, found.on_measured[0]


def changed(run, /, **fields):
    return replace(run, record=replace(run.record, **fields))


def test_a_stall_in_one_repeat_breaks_the_bound(tmp_path, runs):
    assert bounds_stress(runs, tmp_path)[1].verdict == HOLDS

    def stall(factors, repeat):
        return range(50, 74) if (factors["profile"], repeat) == ("rt-normal", 2) else ()

    (tmp_path / "stalled").mkdir()
    stalled = planted(tmp_path / "stalled", "gutierrez2018", under_stress, skipped=stall)
    study, claim = bounds_stress(stalled, tmp_path)
    assert (claim.verdict, claim.findings[1].value) == (FAILS, 24_257)
    (row,) = (row for row in study.table("table-2").rows if row["source"] == "measured")
    assert (row["max (us)"], row["longest gap (us)"]) == (253, 24_257)
    for name in ("maxima", "figure-3"):
        figure = study.draw(name)
        assert "24 of 1,800 slots missing" in figure.get_suptitle()
        assert "deadline" in [line.get_gid() for line in figure.axes[1].lines]


def test_a_discarded_attempt_withholds_holds_until_it_is_accepted(tmp_path, runs):
    runs.append(changed(runs[0], run="first-try", status="invalid", reasons=["the link dropped"]))
    claim = bounds_stress(runs, tmp_path)[1]
    assert claim.verdict == INCONCLUSIVE
    assert "first-try (the link dropped)" in claim.reason
    assert bounds_stress(runs, tmp_path, accept_discarded=True)[1].verdict == HOLDS
    (tmp_path / "params.yaml").write_text("claims: {accept_discarded: true}")
    study, claim = bounds_stress(runs, tmp_path)
    assert claim.verdict == HOLDS
    assert "accept_discarded is set" in study.verdicts().note
    page = study.account().as_markdown()
    assert "first-try (the link dropped)" in page
    assert "accept-discarded was given" in page


def test_repeats_on_two_kernels_withhold_holds(tmp_path, runs):
    for place, release in enumerate(["6.1", "6.12"]):
        runs[place] = changed(
            runs[place], proof={"client": {"before": {"kernel": {"release": release}}}}
        )
    study, claim = bounds_stress(runs, tmp_path)
    assert claim.verdict == INCONCLUSIVE
    assert "6.1 and 6.12" in claim.reason
    assert "6.12" in study.setup().as_markdown()


def test_a_bench_that_was_left_out_withholds_holds(tmp_path, runs):
    claim = bounds_stress(runs + [changed(run, bench="other") for run in runs], tmp_path)[1]
    assert claim.verdict == INCONCLUSIVE
    assert "bench=other was left out" in claim.reason


def test_a_cell_that_the_lab_cannot_do_matters_only_to_its_own_claims(tmp_path, runs):
    def with_cell(status):
        labels = {"cell": "other", "factors": {"load": "idle"}, "data": {}}
        other = changed(runs[0], status=status, reasons=["no such link"], **labels)
        return bounds_stress([*runs, other], tmp_path)[1].verdict

    assert with_cell("skipped") == HOLDS
    assert with_cell("invalid") == INCONCLUSIVE


def test_the_platforms_stalls_leave_a_claim_untold(repo):
    study = studies.load("gutierrez2018", repo / "data/raw/reference-gutierrez2018-stalled")
    claims = {judgement.claim.name: judgement for judgement in study.on_measured}
    assert claims["local-priority"].verdict == INCONCLUSIVE
    assert claims["local-priority"].reason.startswith("cannot tell")
    assert "every 100 ms" in study.account().as_markdown()
    assert claims["local-pinning"].verdict == HOLDS  # Its cells have no stress.
