"""Spike capture and kernel accounting on guests, with causes that are planted."""

import json

import pytest
from click.testing import CliRunner

import jitterlab
from jitterlab.cli import main
from jitterlab.store.traces import read_accounting
from support.guests import running_lab
from support.tracing import (
    HOG,
    assert_agrees,
    delayed_link,
    hog,
    instances,
    measure,
    struck_by_the_hog,
    valid_runs,
)

pytestmark = pytest.mark.vm

PINNED = {"cpu": 1, "priority": 80, "period": "20ms", "timeout": "2s"}
PLANTING = {
    "probe": PINNED,
    "duration": "15s",
    "trace": {"spikes": 40, "threshold": "50ms"},
    "loads": {"hog": hog()},
}
PLANTED_AT_LEAST = 12
"""The hog strikes once a second, and a slow guest stretches the second."""


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    with running_lab(
        tmp_path_factory.mktemp("lab"), ("client", "server"), rt_installed=True
    ) as lab:
        yield lab


@pytest.fixture(scope="module", params=["stock", "rt"])
def kernel(request):
    return {"kernel": request.param}


def test_explain_names_a_task_on_either_host(pair, kernel, static_probe, tmp_path):
    matrix = [{"server.load": ["hog"]}, {"client.load": ["hog"]}, {"load": ["idle"]}]
    campaign = measure(
        pair, tmp_path, PLANTING | {"settings": kernel, "matrix": matrix}, static_probe
    )
    runs = valid_runs(campaign)
    assert len(runs) == 3
    spikes = jitterlab.explain(campaign)
    blamed = spikes[(spikes["cause"] == "task") & (spikes["culprit"] == HOG)]
    for host in ("server", "client"):
        # A busy emulator adds spikes of its own.
        (run,) = [run for run in runs if f"{host}.load" in run.record.factors]
        planted = spikes["seq"].isin(struck_by_the_hog(run, pair[host]))
        own = spikes[(spikes["run"] == run.record.run) & planted]
        right = own[own.index.isin(blamed.index) & (own["host"] == host) & (own["cpu"] == 1)]
        print(f"{kernel} {host}: {len(right)} of {len(own)}")
        assert len(right) >= max(PLANTED_AT_LEAST, 0.9 * len(own)), own.to_string()
    quiet = [spike for spike in spikes.to_dict("records") if spike.get("load") == "idle"]
    assert not [part for spike in quiet for part in spike["parts"] if part["culprit"] == HOG]
    assert spikes.attrs["causes"][0]["culprit"] == HOG
    assert instances(pair["client"]) == instances(pair["server"]) == []


def test_explain_finds_a_delay_on_the_link(pair, kernel, static_probe, tmp_path):
    (tmp_path / "idle").mkdir()
    # Any reboot comes first, as it would undo the delay.
    measure(pair, tmp_path / "idle", {"count": 1, "settings": kernel}, static_probe)
    experiment = PLANTING | {"duration": "5s", "trace": {"spikes": 20, "threshold": "50ms"}}
    with delayed_link(pair["server"], "100ms"):
        campaign = measure(pair, tmp_path, experiment, static_probe)
    (run,) = valid_runs(campaign)
    spikes = jitterlab.explain(campaign)
    right = spikes[(spikes["cause"] == "outside") & spikes["host"].isna()]
    print(f"{kernel} link: {len(right)} of {len(spikes)}")
    assert len(right) >= 0.9 * len(spikes), spikes.to_string()
    # Only the worst were kept, by both hosts, and the run went on.
    assert run.record.proof["client"]["trace"]["spikes"] > len(spikes) == 20
    assert len(run.attachments("trace")) == 40
    assert spikes["delay_us"].min() > 100_000
    assert run.record.counts["scheduled"] == 250

    out = tmp_path / "perfetto"
    assert CliRunner().invoke(main, ["explain", str(campaign), "--export", str(out)]).exit_code == 0
    assert len([json.loads(path.read_text()) for path in out.iterdir()]) == 20
    report = jitterlab.write_report(campaign, tmp_path / "report.html").read_text()
    assert report.count('alt="Timeline of') == 20


def test_accounting_agrees_with_proc(pair, kernel, static_probe, tmp_path):
    experiment = {
        "probe": PINNED,
        "duration": "20s",
        "settings": kernel,
        "trace": {"accounting": True},
    }
    (run,) = valid_runs(measure(pair, tmp_path, experiment, static_probe))
    hosts = read_accounting(run)
    assert set(hosts) == {"client", "server"}
    for role, host in hosts.items():
        assert_agrees(host, f"{kernel} {role}")
        assert list(host["lacking"]) == ["ipi"]
    rows = jitterlab.accounting(run.path)
    timed = rows.dropna(subset="mean_us")
    assert {"local_timer", "NET_RX"} <= set(timed["name"])
    assert instances(pair["client"]) == instances(pair["server"]) == []
    assert (timed["min_us"] <= timed["mean_us"]).all()
    assert (timed["mean_us"] <= timed["max_us"]).all()
    received = rows[(rows["role"] == "server") & (rows["name"] == "NET_RX")]
    counts = received.groupby("table")["count"].sum()
    assert set(counts.index) == {"softirq_raise", "softirq_run"}
    assert (counts >= run.record.counts["received"] / 2).all()
    if kernel["kernel"] == "rt":  # The interrupt's thread does the work.
        assert received.sort_values("count")["task"].iloc[-1].startswith("irq/")
