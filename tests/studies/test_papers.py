"""A paper over several campaigns: which of them decide, and what its page and notebook show."""

import json
import re
from dataclasses import replace
from urllib.parse import unquote

import jupytext
import matplotlib.pyplot as plt
import numpy as np
import pytest
import seaborn as sns
from matplotlib.patches import StepPatch

from jitterlab import studies
from jitterlab.errors import InputError
from jitterlab.plan.planner import plan_experiment
from jitterlab.studies.claims import FAILS, HOLDS, INCONCLUSIVE, UNTESTABLE
from jitterlab.studies.export import write_paper
from jitterlab.studies.index import index_page
from jitterlab.studies.page import page as page_of
from support.studies import planted, stored

STALLED = "data/raw/reference-gutierrez2018-stalled"


@pytest.fixture
def campaign(tmp_path):
    """Of Gutiérrez's idle cells, with a level for each profile."""

    def make(name, stock=None, rt=None, bench="bench", **options):
        def times(factors, repeat):
            level = {"no-rt": stock, "rt-normal": rt}.get(factors["profile"])
            idle = (factors["mode"], factors["load"]) == ("ping", "idle")
            return np.full(20, level + repeat) if level and idle else None

        (scratch := tmp_path / "scratch" / name).mkdir(parents=True)
        runs = planted(scratch, "gutierrez2018", times, **options)
        runs = [replace(run, record=replace(run.record, bench=bench)) for run in runs]
        return stored(tmp_path / "raw" / name, runs)

    return make


def stock_faster(*campaigns):
    paper = studies.load_paper("gutierrez2018", campaigns)
    return next(t.verdict for t in paper.tested if t.claim.name == "stock-faster-idle")


def test_a_second_campaign_never_covers_up_the_first(campaign):
    good, bad = campaign("good", 200, 250), campaign("opposite", 260, 210)
    assert stock_faster(good) == HOLDS
    assert stock_faster(good, bad) == stock_faster(bad, good) == FAILS
    once = campaign("once", 201, 251, repeats=1)
    assert stock_faster(good, once) == INCONCLUSIVE
    text = studies.load_paper("gutierrez2018", once).findings().as_markdown()
    assert "| inconclusive (1) |" in text
    assert "\n(1) needs 3 repeats, has 1\n" in text
    rows = studies.load_paper("gutierrez2018", [good, bad]).findings().rows
    assert {row["campaign"]: row["verdict"] for row in rows} == {"good": HOLDS, "opposite": FAILS}


def test_campaigns_complete_each_other_only_on_one_bench(campaign):
    stock = campaign("stock", stock=200)
    assert stock_faster(stock, campaign("rt", rt=250)) == HOLDS
    assert stock_faster(stock, campaign("elsewhere", rt=251, bench="other")) == UNTESTABLE


def test_an_emulated_campaign_neither_decides_nor_hides_a_real_one(campaign):
    guests, real = campaign("a-guests", 260, 210, kind="emulated"), campaign("real", 200, 250)
    assert stock_faster(guests) == UNTESTABLE
    assert stock_faster(guests, real) == HOLDS
    paper = studies.load_paper("gutierrez2018", [guests, real])
    for timing, mark in [(None, "here: measured"), ("emulated", "here: EMULATED")]:
        (picture,) = paper.figures("maxima", timing=timing)
        assert mark in picture.figure.get_suptitle()
    assert paper.runs().groupby("timing").size().to_dict() == {"emulated": 6, "measured": 6}
    with pytest.raises(InputError, match="emulated"):
        paper.figures("maxima", timing="emulate")


def test_a_campaign_ruled_by_stalls_says_so_and_decides_nothing(repo):
    paper = studies.load_paper("gutierrez2018", repo / STALLED)
    assert HOLDS in {claim.verdict for claim in paper.sets[0].on_measured}
    assert {tested.verdict for tested in paper.tested} == {UNTESTABLE}
    assert paper.campaigns().rows[0]["decides claims"].startswith("no: the platform's stalls")
    for picture in paper.figures("maxima", "figure-4"):  # The second shows no stalled cell.
        assert picture.figure.get_suptitle().count("PLATFORM STALLS") == 1
    assert "PLATFORM STALLS" in paper.tables("other-profiles")[0].title


def test_traced_runs_stay_out_of_the_frame_of_untraced_ones(repo):
    untraced, traced = (
        repo / f"data/raw/reference-onarheim2024{n}-vm" for n in ("", "-accounting")
    )
    runs = studies.load_paper("onarheim2024", [untraced, traced]).runs()
    assert set(runs["campaign"]) == {untraced.name}
    assert len(studies.load_paper("onarheim2024", traced).runs()) == 4


def test_a_folder_gives_a_paper_its_own_campaigns_only(campaign, tmp_path):
    mine, other = campaign("mine", 200, 250), campaign("other", 260, 210)
    (other / "campaign.json").write_text('{"format_version": 1, "experiment": "demo"}')
    assert stock_faster(tmp_path / "raw", mine) == HOLDS
    assert studies.load_paper("gutierrez2018", [tmp_path / "raw", mine]).sets[0].name == "mine"


def test_the_page_leads_with_findings_and_shows_all_that_it_saves(campaign, tmp_path):
    campaigns = [campaign("guests", 260, 210, kind="emulated"), campaign("real", 200, 250)]
    folder = tmp_path / "results/studies/gutierrez2018"
    (folder / "figures").mkdir(parents=True)
    (folder / "figures/stale.svg").touch()
    write_paper("gutierrez2018", campaigns, folder)
    page = (folder / "README.md").read_text()
    assert re.findall(r"^## (.*)", page, re.MULTILINE) == [
        "Findings",
        "Measured: real",
        "Emulated: guests",
        "Published only",
        "What another bench would test",
        "The campaigns",
    ]
    assert "**Of the paper's 7 claims, 1 holds and 6 need another bench.**" in page
    assert "| holds | idle mean, no-rt / rt-normal | below 1 | 0.816 | 0.802 (" in page
    linked = {folder / unquote(path) for path in re.findall(r"\]\((figures/.*)\)", page)}
    assert linked == set(folder.glob("figures/**/*.svg")) != set()
    metrics = json.loads((folder / "metrics.json").read_text())
    assert (metrics["claims"]["holds"], metrics["verdicts"]["stock-faster-idle"]) == (1, HOLDS)
    index = index_page([folder])
    assert "\n- **Holds.** The stock kernel is faster on average when idle\n" in index
    assert "(studies/gutierrez2018/figures/real/maxima.svg)" in index


def test_spoilt_runs_are_not_passed_off_as_the_lack_of_a_bench(campaign):
    def summary(folder):
        paper = studies.load_paper("gutierrez2018", folder)
        return page_of(paper, []).split("\n\n")[1]

    folder = campaign("spoilt", 200, 250)
    assert "invalid" not in summary(folder)
    for record in folder.glob("*/run.json"):
        record.write_text(json.dumps(json.loads(record.read_text()) | {"status": "invalid"}))
    assert "Some runs are missing, invalid" in summary(folder)


@pytest.mark.parametrize("name", studies.NAMES)
def test_each_exhibit_has_a_place_and_each_claim_a_bench(name, repo):
    paper = studies.load_paper(name, None)
    study, notebook = paper.study, (repo / f"notebooks/studies/{name}.py").read_text()
    for kind in ("figures", "tables"):
        placed = [each for section in study.sections for each in getattr(section, kind)]
        assert sorted(placed) == sorted(getattr(study, kind))
        calls = "".join(re.findall(rf"paper\.{kind}\([^)]*\)", notebook))
        assert {each for each in placed if f'"{each}"' not in calls} == set()
    assert len(paper.untested().rows) == len(study.claims)
    named = {claim.bench.experiment.split(", ")[0] for claim in study.claims}
    for experiment in named.union(*(section.experiments for section in study.sections)):
        assert plan_experiment(experiment).cells


@pytest.mark.parametrize(
    ("name", "figure", "offset"), [("gutierrez2018", "figure-3", 0), ("yoon2009", "figure-7", 1000)]
)
def test_the_panels_of_a_figure_share_their_bins(tmp_path, name, figure, offset):
    def times(factors, _repeat):
        wide = (factors["profile"], factors["load"]) == ("as-found", "idle")
        return offset + np.geomspace(20, 9000 if wide else 30, 50)

    runs = planted(tmp_path, f"{name}-local", times, repeats=1)
    axes = studies.load(name, stored(tmp_path / "campaign", runs)).draw(figure).axes
    steps = [p.get_data() for ax in axes for p in ax.patches if isinstance(p, StepPatch)]
    assert len(steps) >= 6
    assert len({tuple(step.edges) for step in steps}) == 1
    assert {step.values.sum() for step in steps} == {50}


@pytest.mark.parametrize("kind", ["measured", "emulated"])
@pytest.mark.parametrize("name", studies.NAMES)
def test_a_notebooks_own_cell_runs_on_a_campaign_of_one_run(name, kind, repo, tmp_path):
    first = plan_experiment(name).cells[0].factors
    runs = planted(
        tmp_path, name, lambda f, _: [1100] * 9 if f == first else None, repeats=1, kind=kind
    )
    paper = studies.load_paper(name, stored(tmp_path / "campaign", runs))
    cells = jupytext.read(repo / f"notebooks/studies/{name}.py").cells
    (cell,) = (cell.source for cell in cells if "sns." in cell.source)
    exec(cell, {"paper": paper, "sns": sns})
    plt.close("all")
    assert list(paper.runs()["timing"]) == [kind]
