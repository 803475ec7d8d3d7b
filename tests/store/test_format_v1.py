"""Stored data stays readable, and agrees with what the probe counted."""

import json
import subprocess

import pytest

import jitterlab
from jitterlab.store.find import find_runs
from support.runs import cli

COUNTS = ("lost", "late", "skipped", "missed_deadlines")


def agrees_with_the_probe(path, said):
    (row,) = json.loads(cli("summary", path, "--json").stdout)
    assert (row["status"], row["count"]) == ("valid", said["received"])
    for name in (*COUNTS, "min_us", "mean_us", "max_us"):
        assert row[name] == pytest.approx(said[name], abs=1e-3), name
    for name in ("p50_us", "p99_us"):
        assert row[name] == pytest.approx(said[name], rel=0.01), name
    (verdict,) = jitterlab.check(path).itertuples()
    assert (verdict.slots, verdict.misses) == (said["scheduled"], said["missed_deadlines"])


@pytest.mark.parametrize(("name", "slots"), [("measured", 200), ("cycle.bin", 100)])
def test_measured_data_of_format_1(repo, name, slots):
    path = repo / "tests/fixtures/format-v1" / name
    (run,) = find_runs([path])
    assert run.record.counts["scheduled"] == slots
    agrees_with_the_probe(path, run.record.counts)


def test_imported_data_of_format_1(repo):
    rows = json.loads(cli("summary", repo / "tests/fixtures/format-v1/imported", "--json").stdout)
    names = ("run", "count", "min_us", "p99_us", "max_us")
    assert [[row[name] for name in names] for row in rows] == [
        ["cyclictest-histogram", 600, 39.0, None, 1603.0],
        ["ping", 5, 41.0, 72.0, 72.0],
        ["sockperf-summary", 54, 90.1, 179.29, 184.722],
    ]


def test_todays_probe_writes_what_is_read(probe, tmp_path):
    options = ["--period", "1ms", "--count", "50", "--work", "100us", "--json"]
    said = subprocess.check_output([probe, "cycle", *options, "--output", tmp_path / "p"])
    agrees_with_the_probe(tmp_path / "p", json.loads(said))


@pytest.mark.parametrize("names", [["joined"], ["ping.bin", "respond.bin"]])
def test_timestamped_data_of_format_1(repo, names):
    paths = [repo / "tests/fixtures/format-v1/timestamps" / name for name in names]
    turnaround = jitterlab.summary(paths, metric="turnaround").iloc[0]
    assert (turnaround["count"], round(turnaround.min_us, 1)) == (40, 334.9)
    means = jitterlab.parts(paths).iloc[0]
    round_trip = means[["send_path_us", "network_us", "turnaround_us", "receive_path_us"]].sum()
    assert round_trip == pytest.approx(596.279, abs=1e-3)  # The mean that the probe printed.


def test_spike_captures_of_format_1(repo, tmp_path):
    path = repo / "tests/fixtures/format-v1/traced"
    spikes = jitterlab.explain(path)[["seq", "host", "cpu", "cause", "culprit"]]
    assert spikes.values.tolist() == [
        [seq, "server", 1, "task", "planted-hog"] for seq in (130, 80)
    ]
    said = cli("explain", path, "--export", tmp_path / "perfetto").stdout
    assert "The worst 2 of 8 spikes" in said
    exported = [json.loads(file.read_text()) for file in (tmp_path / "perfetto").iterdir()]
    assert len(exported) == 2
    for trace in exported:
        names = {event["name"] for event in trace["traceEvents"]}
        assert "preempted by a task: planted-hog" in names
    cli("report", path, "--out", tmp_path / "report.html")
    assert "planted-hog" in (tmp_path / "report.html").read_text()


def test_accounting_of_format_1(repo):
    said = cli("accounting", repo / "tests/fixtures/format-v1/traced").stdout
    assert "server: 1,515 counted, and /proc/interrupts has 1,542" in said
    assert "client: no ipi table" in said
