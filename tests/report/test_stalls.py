"""A stall, a discarded attempt or a change of kernel shows in every output, and only then."""

import base64
import csv
import json
import re
import shutil

import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import jitterlab
from jitterlab.pipeline.results import write_tables_and_report
from support.runs import Campaign, cli, imported, latencies, measured, proof_of

STEADY = [100_000] * 200
PLOTS = ["plot_overview", "plot_histogram", "plot_tail", "plot_time"]


def drawn(plot, path, **options):
    ax = getattr(jitterlab, plot)(path, ax=Figure().subplots(), **options)
    ends = [line.get_xydata()[0].max() for line in ax.lines if line.get_gid() == "deadline"]
    return ax, ends, " ".join(text.get_text() for text in ax.findobj(Text))


def report(folder, *options):
    """The page, with the text of its images."""
    out = folder.parent / "report.html"
    cli("report", folder, "--out", out, *options)
    page = out.read_text()
    images = re.findall(r"base64,([^\"]+)", page)
    return page + "".join(base64.b64decode(image).decode() for image in images)


@pytest.mark.parametrize("plot", PLOTS)
def test_a_plot_draws_the_deadline_and_counts_the_missing_slots(tmp_path, plot):
    stalled = measured(tmp_path / "a", "r", STEADY, skipped=range(50, 73), lost=[73])
    ax, deadlines, text = drawn(plot, stalled)
    assert deadlines == [1000]
    assert "24 of 200 slots missing (12.0%)" in text
    low, high = ax.get_ylim() if plot == "plot_time" else ax.get_xlim()
    assert low < 100
    assert high > 24_105  # The gap is in view.
    _, deadlines, text = drawn(plot, measured(tmp_path / "b", "r", STEADY), deadline="300us")
    assert deadlines == [300]
    assert "0 of 200 slots missing" in text


def test_a_lost_slot_counts_once_though_it_has_a_wake_up(tmp_path):
    run = measured(tmp_path / "a", "r", STEADY, lost=range(20))
    assert "20 of 200 slots missing" in drawn("plot_tail", run, metric="wakeup")[2]


@pytest.mark.parametrize("plot", ["plot_histogram", "plot_tail"])
def test_a_cell_without_any_answer_stays_in_the_legend(tmp_path, plot):
    measured(tmp_path / "c", "fine", STEADY)
    measured(tmp_path / "c", "dead", STEADY, lost=range(200))
    assert "200 of 200 slots missing" in drawn(plot, tmp_path / "c")[2]


def test_what_a_file_does_not_tell_is_not_drawn_as_nothing(tmp_path):
    _, deadlines, text = drawn("plot_histogram", imported(tmp_path, "a", STEADY))
    assert deadlines == []
    assert "missing slots unknown, longest gap unknown, no deadline recorded" in text


def test_a_far_deadline_is_named_at_the_edge(tmp_path):
    _, deadlines, text = drawn("plot_tail", measured(tmp_path / "a", "r", STEADY), deadline="1s")
    assert deadlines == []
    assert "deadline 1 s \N{RIGHTWARDS ARROW}" in text


def test_the_slowest_cell_may_be_the_one_that_stalled(tmp_path):
    measured(tmp_path / "c", "slow", [900_000] * 200)
    measured(tmp_path / "c", "stalled", STEADY, skipped=range(50, 74))
    assert drawn("plot_time", tmp_path / "c")[0].get_title("left").startswith("stalled")


def test_the_report_and_the_results_give_the_gap(tmp_path):
    measured(tmp_path / "c", "r", STEADY, skipped=range(50, 74))
    page = report(tmp_path / "c", "--deadline", "500us")
    assert "24,105.0" in page
    assert page.count("deadline 500 \N{MICRO SIGN}s</text>") == 5
    write_tables_and_report(tmp_path / "c", tmp_path / "out")
    assert json.loads((tmp_path / "out/metrics.json").read_text())["longest_gap_us"] == 24_105
    for name in ("summary.csv", "cells.csv"):
        (row,) = csv.DictReader((tmp_path / "out" / name).read_text().splitlines())
        assert (row["max_us"], row["longest_gap_us"]) == ("100.0", "24105.0")


def test_every_output_names_a_discarded_attempt(tmp_path):
    campaign = Campaign(tmp_path / "c", cells=["idle"]).fill()
    assert 'id="account"' not in report(campaign.folder)
    assert "Discarded" not in cli("summary", campaign.folder).output
    campaign.spoil("idle", 1)
    named = "spoilt-idle-1 (client: the link went down)"
    write_tables_and_report(campaign.folder, tmp_path / "out")
    for name in ("summary.csv", "summary.md", "summary.tex", "verdicts.csv", "report.html"):
        assert named in (tmp_path / "out" / name).read_text()
    assert "UNDECIDED" in (tmp_path / "out/report.html").read_text()
    assert json.loads((tmp_path / "out/metrics.json").read_text())["discarded_attempts"] == 1
    for options in ([], ["--json"], ["--csv"]):
        assert named in cli("summary", campaign.folder, *options).output
    assert named in jitterlab.summary(campaign.folder).attrs["notes"][0]
    accepted = report(campaign.folder, "--accept-discarded")
    assert "<strong>PASS" in accepted
    assert named in accepted
    assert "--accept-discarded was given" in accepted


def test_the_summary_names_missing_runs(tmp_path):
    campaign = Campaign(tmp_path / "c").fill()
    assert jitterlab.summary(campaign.folder)["objections"].tolist() == [[]] * 4
    shutil.rmtree(campaign.folder / "busy-2-one")
    assert "1 of 4 planned runs are missing" in cli("summary", campaign.folder).output
    assert jitterlab.summary(campaign.folder)["objections"].tolist() == [["missing"]] * 3


def test_the_report_names_every_kernel_of_a_cell(tmp_path):
    campaign = Campaign(tmp_path / "c", cells=["idle"])
    campaign.add("idle", 2, proof=proof_of("one", release="6.12.0-rt"))
    page = report(campaign.fill().folder)
    assert "6.1.0-rt in idle-1-one; 6.12.0-rt in idle-2-one" in page
    assert "<strong>UNDECIDED" in page


def test_the_report_shows_the_platforms_stalls(tmp_path):
    def page(name, stalls):
        platform = {"window_ns": 4 * 10**9, "steal_ns": {"1": 120_000 * len(stalls) * 8}}
        platform |= {"cgroups": None, "smi_count": None, "probe_in_cgroups": True}
        proof = {"client": {"probe": {"cpus": [1]}, "platform": platform}}
        measured(tmp_path / name, "r", latencies(1, 4000), skipped=stalls, proof=proof)
        return report(tmp_path / name)

    stalled = page("stalled", [slot for slot in range(4000) if 30 <= slot % 100 < 42])
    section = stalled.partition('id="platform"')[2].partition("</section>")[0]
    assert "stopped for 12 ms every 100 ms, and the hypervisor took 12% of the time" in section
    assert 'id="platform"' not in page("quiet", [])
