import json

import numpy as np
import pytest
from scipy import stats

import jitterlab
from jitterlab.analysis.intervals import Observation, ratio
from jitterlab.plan.profiles import load_profile
from jitterlab.store.measurements import Figures, Histogram, Summary
from support.runs import cli, imported, latencies, measured

PROFILE = {"probe.priority": 80, "probe.lock_memory": True, "probe.wait": "spin"}


def repeats(campaign, factors, seed, shape=lambda rtt: rtt, **fields):
    for repeat in range(4):
        rtt = shape(latencies([seed, repeat], 2000, 50_000 + 500 * repeat))
        name = f"{seed}-{repeat}"
        measured(campaign, name, rtt, factors=factors, repeat=repeat, **fields)
    return campaign


def compare(a, b, *options, code):
    result = json.loads(cli("compare", a, b, "--json", *options, code=code).stdout)
    return {(row["cell"], row["figure"]): row["verdict"] for row in result["rows"]}, result


def test_the_interval_is_welchs_on_logarithms():
    a, b = [48.0, 52, 50, 55], [70.0, 95, 81]
    found = ratio([Observation(v) for v in a], [Observation(v) for v in b], 0.05)
    expected = stats.ttest_ind(np.log(b), np.log(a), equal_var=False).confidence_interval()
    assert [found.low, found.high] == pytest.approx(np.exp(expected))


def test_only_the_cell_and_figure_that_changed_are_a_regression(tmp_path):
    def heavier_tail(rtt):
        return np.where(np.arange(len(rtt)) % 30, rtt, rtt * 4)

    for name, seed, shape in (("a", 0, np.copy), ("b", 2, heavier_tail)):
        proof = {"client": {"before": {"kernel": {"release": f"6.{seed}"}}}}
        repeats(tmp_path / name, {"load": "idle", "profile": name}, seed, proof=proof)
        repeats(tmp_path / name, {"load": "stress", "profile": name}, seed + 1, shape, proof=proof)

    verdicts, result = compare(tmp_path / "a", tmp_path / "b", code=1)
    assert verdicts.pop(("load=stress", "p99")) == "worse"
    assert list(verdicts.values()) == ["no difference shown"] * 5
    kernel = {"setting": "observed.client.kernel.release", "a": "6.0", "b": "6.2"}
    assert result["settings"] == [kernel]
    assert compare(tmp_path / "b", tmp_path / "a", code=0)[0]["load=stress", "p99"] == "better"
    assert "REGRESSION" in cli("compare", tmp_path / "a", tmp_path / "b", code=1).stdout
    assert jitterlab.compare(tmp_path / "a", tmp_path / "b").attrs["settings"] == [kernel]


def test_loss_is_a_regression_although_the_replies_are_as_fast(tmp_path):
    a, b = repeats(tmp_path / "a", {}, 1), repeats(tmp_path / "b", {}, 2, lost=range(0, 2000, 10))
    verdicts, result = compare(a, b, code=1)
    worse = [figure for (_, figure), word in verdicts.items() if word == "worse"]
    assert worse == ["p99", "misses", "loss"]
    assert (result["rows"][-1]["a"], result["rows"][-1]["b"]) == (0, 0.1)
    compare(a, repeats(tmp_path / "one-each", {}, 3, lost=[7]), code=0)


def test_two_lone_runs_are_compared_by_stretches_and_say_so(tmp_path):
    a, same, double = (
        measured(tmp_path / "c", str(seed), latencies(seed, 8000, median))
        for seed, median in enumerate([50_000, 50_000, 100_000])
    )
    assert set(compare(a, same, code=0)[0].values()) == {"no difference shown"}
    _, result = compare(a, double, "--metric", "rtt", code=1)
    assert result["rows"][0]["low"] < 2 < result["rows"][0]["high"]
    assert "one run a side" in result["notes"][0]
    compare(repeats(tmp_path / "many", {}, 5), double, code=1)


def test_one_bin_of_a_histogram_is_no_difference(tmp_path):
    for name, value_ns in (("a", 2000), ("b", 3000), ("c", 9000)):
        for repeat in "123":
            imported(tmp_path / name, repeat, Histogram(1000, {0: {value_ns: 5000}}))
    compare(tmp_path / "a", tmp_path / "b", code=0)
    compare(tmp_path / "a", tmp_path / "c", code=1)


def test_emulated_runs_and_bare_summaries_get_no_verdict(tmp_path):
    real = repeats(tmp_path / "a", {}, 1)
    slow = repeats(tmp_path / "b", {}, 2, lambda rtt: rtt * 9, origin={"kind": "emulated"})
    bare = imported(tmp_path / "c", "r", Summary([Figures(count=9, max_ns=5)]))
    for other in (slow, bare):
        verdicts, _ = compare(real, other, code=3)
        assert verdicts["all", "p50"] == verdicts["all", "p99"] == "cannot tell"
        assert "CANNOT TELL: " in cli("compare", real, other, code=3).stdout


def test_what_cannot_be_compared_is_refused(tmp_path):
    a = repeats(repeats(tmp_path / "a", {"size": 1}, 1), {"size": 2}, 2)
    others = {
        "no cell in common": measured(tmp_path / "b", "r", [1], factors={"size": 3}),
        "no valid run: died": measured(
            tmp_path / "c", "r", [1], status="invalid", reasons=["died"]
        ),
        "rtt and wakeup": imported(tmp_path / "d", "r", [1], metric="wakeup", factors={"size": 1}),
    }
    for message, other in others.items():
        assert message in cli("compare", a, other, code=2).stderr


@pytest.fixture(scope="module")
def ablation(tmp_path_factory):
    """Priority helps thirtyfold, locking does nothing, and spinning doubles the latency."""
    campaign = tmp_path_factory.mktemp("rank") / "ablation"
    scales = {
        "nothing": 2,
        "probe.priority": 60,
        "probe.lock_memory": 2,
        "probe.wait": 1,
        "everything": 30,
    }
    for seed, (without, scale) in enumerate(scales.items()):
        kept = {k: v for k, v in PROFILE.items() if without not in (k, "everything")}
        requested = {"profile_settings": kept}
        repeats(campaign, {"without": without}, seed, lambda r, s=scale: r * s, requested=requested)
    return campaign


def test_rank_orders_and_marks_the_planted_effects(ablation):
    table = jitterlab.rank(ablation)
    assert table[["without", "effect"]][:3].values.tolist() == [
        ["probe.priority", "helps"],
        ["probe.lock_memory", "no effect shown"],
        ["probe.wait", "harms"],
    ]
    assert table["low"][0] < 29.5 < table["high"][0]


def test_rank_writes_the_smallest_profile_that_passes(ablation, tmp_path):
    out = tmp_path / "smallest.yml"
    cli("rank", ablation, "--max-miss-rate", "1e-3", "--out", out)
    assert set(load_profile(str(out)).settings) == {"probe.priority", "probe.lock_memory"}
    cli("rank", ablation, "--max-miss-rate", "1e-3", "--deadline", "1s", "--out", out)
    assert load_profile(str(out)).settings == {}
    assert "no measured profile" in cli("rank", ablation, "--out", tmp_path / "no", code=1).stderr
    assert not (tmp_path / "no").exists()


@pytest.mark.parametrize(
    "absent", [{"lost": range(0, 2000, 20)}, {"skipped": range(1900)}, {"lost": range(2000)}]
)
def test_a_setting_that_prevents_loss_helps(tmp_path, absent):
    repeats(tmp_path / "c", {"without": "nothing"}, 1)
    repeats(tmp_path / "c", {"without": "qdisc"}, 2, **absent)
    assert jitterlab.rank(tmp_path / "c")["effect"][0] == "helps"
    repeats(tmp_path / "a", {}, 1)
    compare(tmp_path / "a", repeats(tmp_path / "b", {}, 2, **absent), code=1)


def test_a_profile_must_pass_under_every_load(tmp_path):
    for seed, (without, load) in enumerate([(w, x) for w in ("nothing", "a") for x in "12"]):
        lost = range(500) if (without, load) == ("a", "2") else ()
        requested = {"profile_settings": {} if without == "a" else {"a": 1}}
        factors = {"without": without, "load": load}
        repeats(tmp_path / "c", factors, seed, lost=lost, requested=requested)
    assert jitterlab.rank(tmp_path / "c", max_miss_rate=1e-3).attrs["profile"]["settings"] == {
        "a": 1
    }


def test_rank_needs_an_ablation(tmp_path):
    assert "not an ablation" in cli("rank", measured(tmp_path / "c", "r", [1]), code=2).stderr
