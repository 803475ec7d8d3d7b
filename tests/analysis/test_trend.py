import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from jitterlab.analysis.intervals import Observation
from jitterlab.analysis.nights import Night, NightFigures
from jitterlab.analysis.rates import Count
from jitterlab.analysis.trend import LEAST_NIGHTS, judge_nights
from support.runs import Campaign, cli, proof_of

SLOTS = 300_000


def simulated_night(random, rate, burst, new_share=0.0):
    """Each night has its own level, of misses and of the tails."""
    cells = {}
    for cell in ("idle", "busy"):
        expected = SLOTS * rate * random.lognormal(0, 0.3) / burst
        added = SLOTS * new_share / burst if cell == "busy" else 0
        lengths = random.geometric(1 / burst, random.poisson(expected + added))
        count = Count(int(lengths.sum()), SLOTS, float(lengths @ lengths))
        level = random.lognormal(0, 0.1)
        tails = {
            percentile: Observation(ns * level * random.lognormal(0, spread))
            for percentile, ns, spread in ((99.0, 5e4, 0.02), (99.9, 9e4, 0.08))
        }
        cells[cell] = NightFigures(count, tails)
    return Night("night", "", cells)


@pytest.mark.parametrize(("rate", "burst"), [(0, 1), (1e-5, 1), (1e-5, 3), (5e-5, 1)])
def test_quiet_nights_seldom_alarm_and_new_misses_are_caught_at_once(rate, burst):
    random, quiet, caught = np.random.default_rng(1), [], []
    for _ in range(60):
        nights = [simulated_night(random, rate, burst) for _ in range(29)]
        *before, last = judge_nights(
            [*nights, simulated_night(random, rate, burst, 5e-4)], 0.95, 0.05
        )
        quiet += [judged.verdict for judged in before[LEAST_NIGHTS:]]
        caught.append(last.worse("busy")[:1] == ["misses"])
    assert np.mean([word != "no regression shown" for word in quiet]) < 0.065
    assert np.mean(caught) >= 0.9


def night(folder, day, name=None, fill=True, **fields):
    """The names sort against the dates."""
    campaign = Campaign(folder / (name or f"n{99 - day}"), ["idle"])
    plan = json.loads((campaign.folder / "campaign.json").read_text())
    plan |= {"created": f"2026-03-{day:02}T02:00:00Z", "experiment": fields.pop("of", "nightly")}
    (campaign.folder / "campaign.json").write_text(json.dumps(plan))
    for repeat in (1, 2) if fill else ():
        campaign.add("idle", repeat, **fields)
    return campaign


def bad_night(folder, day):
    proof = proof_of("one")
    proof["client"]["versions"] = {"bios": "<b>F2"}
    return night(folder, day, lost=range(3, 2000, 41), proof=proof)


@pytest.fixture
def quiet(tmp_path):
    for day in range(1, 7):
        night(tmp_path / "raw", day)
    return tmp_path / "raw"


def test_a_quiet_history_shows_no_regression(quiet):
    assert "NO REGRESSION SHOWN: n93 (2026-03-06)" in cli("trend", quiet.parent).output


def test_a_regression_is_dated_and_stays_until_it_is_accepted(quiet, tmp_path):
    for day in range(7, 20):
        bad_night(quiet, day)
    files = ["--out", tmp_path / "t.html", "--junit", tmp_path / "t.xml"]
    output = cli("trend", quiet, *files, code=1).output
    assert "worse in misses, p99 on n92 (2026-03-07), and has not been sound since" in output
    assert "observed.client.versions.bios: - became <b>F2" in output
    assert "&lt;b&gt;F2" in (tmp_path / "t.html").read_text()
    assert ElementTree.parse(tmp_path / "t.xml").getroot().get("failures") == "2"
    cli("trend", quiet, "--since", "n92")


def test_a_mended_regression_is_history(quiet):
    bad_night(quiet, 7)
    night(quiet, 8)
    (change,) = json.loads(cli("trend", quiet, "--json").output)["changes"]
    assert (change["night"], change["after"], change["lasts"]) == ("n92", "n93", False)


@pytest.mark.parametrize("fault", ["empty", "half", "emulated", "damaged"])
def test_a_night_that_is_not_whole_is_never_green(quiet, tmp_path, fault):
    if fault == "emulated":
        night(quiet, 7, origin={"kind": "emulated"})
    elif fault == "damaged":
        next(night(quiet, 7).folder.glob("*/run.json")).write_text("{")
    elif fault == "half":
        shutil.rmtree(next(night(quiet, 7).folder.glob("*/")))
    else:
        night(quiet, 7, fill=False)
    assert "CANNOT TELL: n92" in cli("trend", quiet, "--junit", tmp_path / "t.xml", code=3).output
    assert ElementTree.parse(tmp_path / "t.xml").getroot().get("errors") != "0"


def test_two_nights_are_no_baseline(quiet):
    assert "takes 3 sound nights" in cli("trend", quiet, "--since", "n95", code=3).output


def test_bad_input(quiet):
    assert "holds no campaigns" in cli("trend", quiet / "n93", code=2).output
    assert "unknown campaign" in cli("trend", quiet, "--since", "n9", code=2).output
    assert "deadline" in cli("trend", quiet, "--deadline", "0", code=2).output
    night(quiet, 7, of="other")
    assert "several experiments" in cli("trend", quiet, code=2).output
