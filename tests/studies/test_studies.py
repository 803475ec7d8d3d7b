"""Each study on the published tables, and on its experiments' cells with planted effects."""

import csv
import re
import shutil
from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np
import pytest

from jitterlab import studies
from jitterlab.errors import InputError
from jitterlab.studies.claims import FAILS, HOLDS, INCONCLUSIVE, UNTESTABLE
from jitterlab.studies.export import write_paper
from jitterlab.studies.reproduction import Reproduction
from support.studies import planted, stored


@pytest.fixture
def study(tmp_path):
    def of(name, runs=()):
        return Reproduction(import_module(f"jitterlab.studies.{name}").STUDY, runs, tmp_path)

    return of


def verdicts(judgements):
    return {j.claim.name: j.verdict for j in judgements if j.verdict != UNTESTABLE}


def values(judgements, name):
    return [f.value for j in judgements if j.claim.name == name for f in j.findings]


def flat(us, repeat, count=1000):
    """A level that differs by 1% between repeats."""
    return np.full(count, us * (1 + repeat / 100))


def test_gutierrez_on_the_published_tables(study):
    found = study("gutierrez2018").on_published
    tabled = "rt-bounds-stress stock-faster-idle priority-misses affinity-mends"
    assert verdicts(found) == dict.fromkeys([*tabled.split(), "isolation-like-affinity"], HOLDS)
    assert values(found, "rt-bounds-stress") == pytest.approx([618 / 46742, 618])
    assert values(found, "priority-misses") == pytest.approx([29 / 1.2])


def test_yoon_on_the_published_tables(study):
    found = study("yoon2009").on_published
    assert list(verdicts(found).values()) == [HOLDS] * 6
    assert values(found, "shielding-cuts-tail") == pytest.approx([98 / 510, 100 / 464])
    assert values(found, "spinning-best") == pytest.approx([2.77 / 13.67, 2.11 / 6.12, 4 / 27])


def test_silvas_tenfold_stack_rests_on_the_papers_wire_model(study):
    found = study("silva2010").on_published
    assert list(verdicts(found).values()) == [HOLDS] * 5 + [FAILS]
    assert [f.verdict for f in found[-1].findings] == [FAILS] * 3 + [HOLDS] * 4
    ratios = [(101.0 / 2 - 0.672) / 0.672, (109.2 / 2 - 0.896) / 0.896, (113.8 / 2 - 1.088) / 1.088]
    assert values(found, "stack-real-wire")[0] == pytest.approx(np.prod(ratios) ** (1 / 3))


def gutierrez(factors, repeat):
    if factors["mode"] != "ping":
        return flat(50, repeat, 10)
    level = {"no-rt": 200, "rt-normal": 250}.get(factors["profile"], 280)
    times = flat(level, repeat)
    stalls = factors["load"] == "rx-overload" or (level, factors["load"]) == (200, "stress")
    times[500] *= 40 if stalls else 2
    return times


def test_gutierrez_on_planted_runs(study, tmp_path):
    found = study("gutierrez2018", planted(tmp_path, "gutierrez2018", gutierrez))
    assert verdicts(found.on_measured) == {
        "rt-bounds-stress": HOLDS,
        "stock-faster-idle": HOLDS,
        "priority-misses": INCONCLUSIVE,  # No miss in so short a run proves nothing.
        "affinity-mends": INCONCLUSIVE,
        "isolation-like-affinity": HOLDS,
        "overload-spikes": HOLDS,
    }
    paper, here = (row for row in found.table("table-1").rows if row["load"] == "stress")
    assert (paper["source"], paper["max (us)"], paper["missed deadlines"]) == (
        "published",
        46742,
        20979,
    )
    assert (here["source"], here["missed deadlines"], here["of"]) == ("measured", 3, 3000)
    assert here["max (us)"] == pytest.approx(8240, abs=0.01)
    assert [row["source"] for row in found.table("baseline").rows] == ["published", "measured"] * 4


@pytest.mark.parametrize(("late", "verdict"), [(30, HOLDS), (0, FAILS)])
def test_long_runs_decide_the_missed_deadlines(study, tmp_path, late, verdict):
    def times(factors, repeat):
        if (
            factors["profile"] not in ("rt-normal", "rt-affinities")
            or "-traffic" not in factors["load"]
        ):
            return None
        found = flat(300, repeat, 100_000)
        found[: (late + repeat) * bool(late) * (factors["profile"] == "rt-normal")] = 5000
        return found

    found = study("gutierrez2018", planted(tmp_path, "gutierrez2018", times))
    assert verdicts(found.on_measured) == {"priority-misses": verdict, "affinity-mends": verdict}


def test_a_lost_reply_counts_against_a_bound(study, tmp_path):
    runs = planted(tmp_path, "gutierrez2018", gutierrez, lost=[7])
    assert verdicts(study("gutierrez2018", runs).on_measured)["rt-bounds-stress"] == FAILS


def yoon(factors, repeat):
    tuning = factors["profile"].removeprefix("yoon-")
    tail = 40 if "P" in tuning else 900 if "C" in tuning else 50_000
    periods = 1000 + flat(2 if "S" in tuning else 15, repeat)
    periods[:20] = 1000 + flat(tail / (1 + ("C" in tuning) + ("S" in tuning)), repeat, 20)
    return periods


def test_yoon_on_planted_runs(study, tmp_path):
    counts = {f"reaction_{k}_cycles": v for k, v in [("min", 3), ("mean", 3.5), ("max", 4)]}
    found = study("yoon2009", planted(tmp_path, "yoon2009", yoon, counts=counts | {"reactions": 9}))
    assert list(verdicts(found.on_measured).values()) == [HOLDS] * 7
    rows = {(r["lowest"], r["figure"], r["source"]): r for r in found.table("figure-8").rows}
    assert rows["99.99%", "max", "published"]["MC"] == 19003
    assert rows["99.99%", "max", "measured"]["MC"] == "too few"
    assert rows["100%", "max", "measured"]["P"] == pytest.approx(1041.2, abs=0.01)
    assert found.table("reactions").rows[0]["mean"] == 3.5


def test_pinning_is_not_taken_for_shielding(study, tmp_path):
    runs = planted(tmp_path, "yoon2009-local", lambda factors, repeat: 1000 + flat(20, repeat))
    assert verdicts(study("yoon2009", runs).on_measured) == {
        "untuned-unusable": FAILS,
        "priority-helps": FAILS,
        "locking-little": HOLDS,
        "local-pinning": FAILS,
        "local-spinning": FAILS,
    }


def silva(factors, repeat):
    if factors.get("link") == "switched" or factors.get("profile") == "as-found":
        return None
    spread = 1 if factors.get("profile") == "rt" else 4
    level = {"raw": 100, "udp": 106, "tcp": 111}[factors["transport"]] + factors["size"] / 25
    return flat(level, repeat) + np.resize([-spread, spread], 1000)


def test_silva_on_planted_runs(study, tmp_path):
    found = study("silva2010", planted(tmp_path, "silva2010", silva))
    assert verdicts(found.on_measured) == {
        "order": HOLDS,
        "little-on-fast": HOLDS,
        "rt-steadier": HOLDS,
        "stack-paper-wire": HOLDS,
        "stack-real-wire": FAILS,
    }
    paper, here = found.table("table-2").rows[:2]
    assert (paper["raw mean"], here["system"]) == (98.8, "rt")
    assert here["raw mean"] == pytest.approx(101.84 * 1.02, abs=0.01)


@pytest.mark.parametrize(
    ("raw", "udp", "tcp", "verdict"),
    [
        (5, 9, 15, HOLDS),  # Threefold, but fewer microseconds than the paper's 13.
        (140, 145, 154, HOLDS),  # More microseconds, but a smaller share.
        (20, 30, 60, FAILS),
        (20, 60, 22, FAILS),
        (140, 150, 190, FAILS),
    ],
)
def test_no_gap_below_the_papers_fails_matters_little(study, tmp_path, raw, udp, tcp, verdict):
    levels = {"raw": raw, "udp": udp, "tcp": tcp}
    runs = planted(tmp_path, "silva2010-local", lambda f, r: flat(levels[f["transport"]], r))
    assert verdicts(study("silva2010", runs).on_measured)["little-on-fast"] == verdict


def test_a_veths_speed_gives_no_stack_time(study, tmp_path):
    found = study("silva2010", planted(tmp_path, "silva2010-local", silva, link={"speed": "10000"}))
    assert verdicts(found.on_measured) == {"order": HOLDS, "little-on-fast": HOLDS}
    assert "no real rate" in found.on_measured[-1].reason
    assert {row["source"] for row in found.table("stack").rows} == {"published"}


def onarheim(factors, repeat):
    stressor = factors.get("server.load.stressor")
    if stressor:
        return flat(900 if stressor == "access" else 300, repeat, 5) if stressor < "e" else None
    if "cpu" in factors:
        migrating = factors["settings.sysctl.kernel.timer_migration"]
        return flat(10 + 5 * (factors["cpu"] == "isolated") + 8 * migrating, repeat, 5)
    level = {"1ms": 100, "1s": 300}.get(factors.get("period"), 150)
    level += 20 * (factors["server.load"] != "idle")
    return flat(level + 30 * list(factors.values()).count("housekeeping"), repeat, 5)


def onarheim_runs(folder, **options):
    names = ("onarheim2024", "onarheim2024-cyclictest", "onarheim2024-stressors")
    return [run for name in names for run in planted(folder, name, onarheim, **options)]


def test_onarheim_on_planted_runs(study, tmp_path):
    found = study("onarheim2024", onarheim_runs(tmp_path))
    assert list(verdicts(found.on_measured).values()) == [HOLDS] * 8
    assert found.table("stressors").rows[0]["stressor"] == "access"


def devices(factors, repeat, sign=1):
    """The thesis's effects, or with a sign of -1 their opposites."""
    own = {name.removeprefix("server."): level for name, level in factors.items()}
    stressor, loaded = own.get("load.stressor"), own.get("load") != "idle"
    if own.get("transport") == "xdma" or own.get("period") == "1s" or (stressor or "") > "b":
        return None
    if stressor:
        return flat(25 if own["poll"] == "5us" and stressor != "alarm" else 90, repeat, 5)
    effect = 10 * (own["cpu"] == "isolated")
    if own["poll"] == "off" and loaded:
        effect += 25 if own.get("profile") == "onarheim-no-thread" else 40
    return flat(100 + sign * effect, repeat, 5)


@pytest.mark.parametrize(("sign", "verdict"), [(1, HOLDS), (-1, FAILS)])
def test_onarheims_gpio_and_pcie_claims_follow_the_data(study, tmp_path, sign, verdict):
    times = partial(devices, sign=sign)
    runs = [
        run for name in ("gpio", "pcie") for run in planted(tmp_path, f"onarheim2024-{name}", times)
    ]
    names = ["tickless-gpio-slower", "no-thread-helps", "polling-steadier", "pcie-polling-steadier"]
    assert verdicts(study("onarheim2024", runs).on_measured) == dict.fromkeys(names, verdict)


def test_a_sweep_stands_beside_the_prose_but_never_beside_xdmas_figures(study, tmp_path):
    names = ("onarheim2024-gpio-stressors", "onarheim2024-pcie-stressors")
    found = study(
        "onarheim2024", [r for n in names for r in planted(tmp_path, n, devices, repeats=1)]
    )
    here = {row["case"]: row["here"] for row in found.table("stated").rows}
    assert here["GPIO by interrupt"] == "91 us over 4 stressors (measured)"
    assert here["GPIO by polling"] == "3 of 4 are under 30 us (measured)"
    assert {text[:14] for case, text in here.items() if "XDMA" in case} == {"not reproduced"}
    for name in ("figure-4.10", "figure-4.35"):
        assert sum(bar.get_height() for bar in found.draw(name).axes[1].patches) == 4


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("gutierrez2018", gutierrez),
        ("yoon2009", yoon),
        ("silva2010", silva),
        ("onarheim2024", onarheim),
    ],
)
def test_emulated_runs_are_marked_and_get_no_verdict(study, tmp_path, name, times):
    found = study(name, planted(tmp_path, name, times, repeats=1, kind="emulated"))
    assert verdicts(found.on_measured) == {}
    assert "the timing is emulated" in [j.reason for j in found.on_measured]
    tables = filter(None, (make(found.data) for make in found.study.tables.values()))
    assert {row.get("source") for t in tables for row in t.rows} - {None, "published"} == {
        "emulated"
    }


@pytest.mark.parametrize("name", studies.NAMES)
def test_without_valid_runs_nothing_is_judged_and_no_histogram_is_drawn(study, tmp_path, name):
    runs = planted(tmp_path, "yoon2009", yoon, repeats=1)
    found = study(
        name, [replace(run, record=replace(run.record, status="invalid")) for run in runs]
    )
    assert verdicts(found.on_measured) == {}
    for figure in filter(None, map(found.draw, found.study.figures)):
        assert "published figures only" in figure.get_suptitle()
        assert all(ax.get_ylabel() != "samples" for ax in figure.axes)


def test_a_second_bench_is_left_out_and_never_pooled(study, tmp_path):
    runs = planted(tmp_path, "silva2010-local", silva, repeats=1)
    others = [replace(run, record=replace(run.record, bench="other")) for run in runs]
    found = study("silva2010", runs + others)
    assert {len(group.runs) for group in found.data.measured.select()} == {1}
    assert "bench=other" in found.setup().rows[-1]["here"]


def test_a_users_words_stay_text_in_every_format(study, tmp_path):
    runs = planted(tmp_path, "gutierrez2018-local", gutierrez, repeats=1)[:1]
    runs[0].record.requested["profile"] = r"=1|<b>$\input{x}$_%"
    found = study("gutierrez2018", runs)
    write_paper("gutierrez2018", [stored(tmp_path / "<i>[a] #1", runs)], tmp_path / "out")
    page = (tmp_path / "out/README.md").read_text()
    assert not re.search(r"(?<!\\)<[bi]", page)
    assert "(figures/%3Ci%3E%5Ba%5D%20%231/maxima.svg)" in page
    saved = {p.suffix: p.read_text() for p in tmp_path.glob("out/tables/*/other-profiles.*")}
    assert next(csv.DictReader(saved[".csv"].splitlines()))["profile"].startswith("'=1")
    assert r"=1\|\<b\>\$" in saved[".md"]
    assert r"\$\textbackslash{}input\{x\}\$\_\%" in saved[".tex"]
    assert "&lt;b&gt;" in found.table("other-profiles")._repr_html_()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("claims: {confidense: 0.9}", "confidence"),
        ("claims: {confidence: 95}", "less than 1"),
        ("claims: {least_repeats: 1}", "least_repeats"),
        ("figures: {format: jpg}", "jpg"),
    ],
)
def test_bad_parameters_are_named(study, tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        study("silva2010")


def test_a_damaged_published_table_is_refused(study, tmp_path, repo):
    shutil.copytree(repo / "data/published", tmp_path / "data/published")
    table = tmp_path / "data/published/silva2010.csv"
    table.write_text(table.read_text().replace("109.2", '"109,2"'))
    with pytest.raises(InputError, match="row 3: mean_us '109,2' is not a number"):
        study("silva2010")


def test_unknown_names_get_the_nearest(study):
    with pytest.raises(InputError, match="yoon2009"):
        studies.load("yoon", ".")
    with pytest.raises(InputError, match="table-1"):
        study("silva2010").table("table1")
