"""Each tool's output. The figures here are the ones that the tool printed."""

import gzip
import json
import re
import subprocess

import pytest

from jitterlab.importers import read_file

# name: form, metric, count, lost, min_us, max_us
PRINTED = {
    "cyclictest-histogram.txt": ("histogram", "wakeup", 600, None, 39, 1603),
    "cyclictest-histogram.json": ("histogram", "wakeup", 600, None, 39, 1603),
    "cyclictest-histogram-ns.json": ("histogram", "wakeup", 300, None, 60.033, 665.437),
    "cyclictest-histofall.txt": ("histogram", "wakeup", 600, None, 18, 378),
    "cyclictest-summary.txt": ("summary", "wakeup", 341, None, 17, 116),
    "cyclictest-summary.json": ("summary", "wakeup", 341, None, 17, 116),
    "cyclictest-summary-ns.txt": ("summary", "wakeup", 200, None, 63.456, 117.871),
    "cyclictest-live.txt": ("summary", "wakeup", 100, None, 33, 141),
    "cyclictest-verbose-ns.txt": ("samples", "wakeup", 40, None, 61.987, 100.06),
    "rtla-hist.txt": ("histogram", "wakeup", 198, None, 131, 66907),
    "rtla-top.txt": ("summary", "wakeup", 198, None, 159, 31821),
    "oslat.txt": ("histogram", "latency", 23774341, None, 1, 157),
    "oslat.json": ("histogram", "latency", 23774341, None, 1, 157),
    "sockperf-summary.txt": ("summary", "rtt", 54, 0, 2 * 45.05, 2 * 92.361),
    "sockperf-full-log.csv": ("samples", "rtt", 54, 0, 2 * 45.05, 2 * 92.361),
    "sockperf-lossy.csv": ("samples", "rtt", 24, 3, 73.225, 3124.009),
    "irtt-lossy.json": ("samples", "rtt", 5, 1, 341.513, 441.53),
    "ping.txt": ("samples", "rtt", 5, 0, 41, 72),
    "ping-busybox.txt": ("samples", "rtt", 3, 0, 49, 62),
    "ping-quiet.txt": ("summary", "rtt", 5, 0, 22, 55),
    "ping-flood.txt": ("summary", "rtt", 5, 0, 5, 30),
    "fping.txt": ("samples", "rtt", 5, 0, 47, 81),
    "fping-list.txt": ("samples", "rtt", 5, 0, 44, 54),
    "fping-lossy.txt": ("samples", "rtt", 5, 3, 45, 68),
    "fping-quiet.txt": ("summary", "rtt", 5, 0, 41, 64),
    "fping-intervals.txt": ("summary", "rtt", 25, 0, 42, 72),
    "ddsperf.txt": ("summary", "rtt", 398, None, 2 * 72.601, 2 * 828.585),
    "ddsperf-sub.txt": ("summary", "latency", 300, 0, 120.245, 4068.738),
    "made-xenomai.txt": ("summary", "wakeup", None, None, -0.25, 219.5),
    "made-latmus.txt": ("summary", "wakeup", None, None, 1.1, 12.75),
    "made-latmus-plot.txt": ("histogram", "wakeup", 2000, None, 1.1, 12.75),
    "made-hwlatdetect.txt": ("summary", "latency", None, None, None, 312),
    "made-rtla-osnoise-top.txt": ("summary", "latency", None, None, None, 73),
    "made-rtla-osnoise-hist.txt": ("histogram", "latency", 2000, None, 5, 400),
    "made-rtla-hwnoise.txt": ("summary", "latency", None, None, None, 9),
}
SAVED_AS = {
    "as written": lambda raw: raw,
    "gzip": gzip.compress,
    "PowerShell": lambda raw: raw.decode().replace("\n", "\r\n").encode("utf-16"),
    "no last line end": lambda raw: raw.rstrip(b"\n"),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", PRINTED)
def test_figures_are_those_that_the_tool_printed(importing, fixtures, name, saved_as):
    file = importing.write(SAVED_AS[saved_as]((fixtures / name).read_bytes()))
    if (name, saved_as) == ("fping-list.txt", "no last line end"):  # Nothing marks the list's end.
        assert "add a line end" in importing.refuse(file)
        return
    summary = importing.summary(file)

    found = [summary[key] for key in ("metric", "count", "lost", "min_us", "max_us")]
    assert [importing.run.form, *found] == pytest.approx(list(PRINTED[name]), abs=0.003)
    assert importing.run.record.origin["kind"] == "imported"


@pytest.mark.parametrize("stem", ["cyclictest-histogram", "oslat", "oslat-z"])
def test_text_and_json_of_one_run_agree(fixtures, stem):
    def essence(path):
        data = read_file(path).data
        bins = {t: {ns: n for ns, n in row.items() if n} for t, row in data.counts.items()}
        return bins, [(f.count, f.overflows, f.max_ns) for f in data.figures]

    assert essence(fixtures / f"{stem}.txt") == essence(fixtures / f"{stem}.json")


def test_overflows_are_kept_apart_from_the_bins(fixtures):
    def overflows(name):
        return [entry.overflows for entry in read_file(fixtures / name).data.figures]

    assert overflows("cyclictest-histofall.txt") == [90, 2]
    assert overflows("oslat.txt") == [177]
    assert overflows("oslat-z.json") == [0]


def test_a_mean_cut_to_whole_microseconds_is_unknown(importing, fixtures):
    summary = importing.summary(fixtures / "cyclictest-summary.txt")
    assert summary["mean_us"] is summary["p50_us"] is None


def test_a_histogram_in_nanoseconds_needs_its_unit(importing, fixtures):
    file = fixtures / "cyclictest-histogram-ns.txt"
    assert "pass --unit ns or --unit us" in importing.refuse(file)
    assert "never ms" in importing.refuse(file, "--unit", "ms")
    assert importing.summary(file, "--unit", "ns")["max_us"] == 665.437


def test_a_sum_column_is_not_counted_when_the_comments_are_gone(importing, fixtures):
    lines = (fixtures / "cyclictest-histofall.txt").read_text().splitlines(keepends=True)
    file = importing.write("".join(line for line in lines if not line.startswith("#")))
    assert importing.summary(file)["count"] == 508
    assert importing.run.record.flags == ["no-footer"]


def test_a_histogram_that_lost_a_row_is_refused(importing, fixtures):
    text = (fixtures / "cyclictest-histogram.txt").read_text()
    file = importing.write(text.replace("000096 000006\t000000\n", ""))
    assert "adds up to 264, not 270" in importing.refuse(file)


def test_verbose_samples_keep_their_threads(importing, fixtures):
    importing.accept(fixtures / "cyclictest-verbose.txt")
    (block,) = importing.run.blocks("wakeup", also=["thread"])
    assert block.value_ns[block.thread == 1][:3].tolist() == [84_000, 41_000, 88_000]
    assert (block.thread == 0).sum() == 40


def test_rtla_gives_the_column_asked_for(importing, fixtures):
    file = fixtures / "rtla-hist.txt"
    assert "no 'usr' latencies" in importing.refuse(file, "--column", "usr")
    summary = importing.summary(file, "--column", "IRQ")
    assert (summary["min_us"], summary["max_us"], summary["overflows"]) == (4, 27892, 110)
    assert importing.run.histogram().bin_ns == 100_000


@pytest.mark.parametrize(
    "text",
    [
        "# RTLA timerlat histogram\n# Time unit is nanoseconds (ns)\n"
        "Index   IRQ-002   Thr-002   Usr-002\n1000 3 0 0\n2000 0 3 2\nover: 0 0 1\n"
        "count: 3 3 3\nmin: 1100 2100 2500\navg: 1200 2200 4700\nmax: 1300 2300 9000\n"
        "ALL: IRQ Thr Usr\ncount: 3 3 3\nmin: 1100 2100 2500\n",
        "0 00:00:01 | IRQ Timer Latency (ns) | Thread Timer Latency (ns)"
        " | Ret user Timer Latency (ns)\n"
        "  2 #3 | 1200 1100 1200 1300 | 2200 2100 2200 2300 | 2600 2500 4700 9000\n"
        "ALL #3 e0 | 1100 1200 1300 | 2100 2200 2300 | 2500 4700 9000\n",
    ],
    ids=["hist", "top"],
)
def test_the_layout_of_newer_rtla_with_user_threads(importing, text):
    """Not captured from the tool: these follow the print statements in its source."""
    summary = importing.summary(importing.write(text), "--column", "usr")
    assert (summary["count"], summary["min_us"], summary["max_us"]) == (3, 2.5, 9)


def test_oslat_cores_become_threads(importing, fixtures):
    text = re.sub(r"\t( [\d.]+)", r"\t\1\1", (fixtures / "oslat.txt").read_text())
    assert importing.summary(importing.write(text))["count"] == 2 * 23774341
    assert [entry.overflows for entry in importing.run.figures()] == [177, 177]


def test_only_half_round_trips_are_doubled_and_labelled(importing, fixtures):
    assert "Doubled" not in " ".join(read_file(fixtures / "sockperf-lossy.csv").notes)
    summary = importing.summary(fixtures / "sockperf-summary.txt")
    assert (summary["mean_us"], summary["p99_us"]) == pytest.approx((2 * 69.317, 2 * 89.645))
    assert "half the round trip" in importing.notes


def test_a_stated_unit_wins_and_says_so(importing, fixtures):
    assert importing.summary(fixtures / "ping.txt", "--unit", "ns")["max_us"] == 72
    assert "--unit is ignored" in importing.notes


def test_a_failed_cyclictest_gives_an_invalid_run(importing, fixtures):
    document = json.loads((fixtures / "cyclictest-summary.json").read_text()) | {"return_code": 1}
    assert importing.summary(importing.write(json.dumps(document)))["status"] == "invalid"


def test_ping_sequence_numbers_wrap(importing):
    sent, dropped = 70_000, {65_535, 65_536, 69_000}
    lines = [
        f"64 bytes from 127.0.0.1: icmp_seq={seq % 65536} ttl=64 time=0.050 ms\n"
        for seq in range(1, sent + 1)
        if seq not in dropped
    ]
    totals = f"{sent} packets transmitted, {sent - 3} received, 0% packet loss, time 1ms\n"
    importing.accept(importing.write("".join([*lines, totals])))

    blocks = importing.run.blocks("rtt", also=["seq", "outcome"])
    assert {seq for block in blocks for seq in block.seq[block.outcome == 3]} == dropped
    assert importing.run.record.counts["duplicates"] == 0


def test_ping_without_statistics_is_flagged(importing, fixtures):
    text = (fixtures / "ping.txt").read_text().partition("\n---")[0]
    assert importing.summary(importing.write(text))["count"] == 5
    assert importing.run.record.flags == ["no-footer"]


@pytest.fixture(scope="module")
def probe_file(probe, tmp_path_factory):
    path = tmp_path_factory.mktemp("probe") / "cycle.bin"
    command = [probe, "cycle", "--period", "1ms", "--count", "50", "--output", path, "--json"]
    return path, json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


@pytest.mark.parametrize("saved_as", ["as written", "gzip"])
def test_the_probes_own_file_keeps_every_metric(importing, probe_file, saved_as):
    path, printed = probe_file
    file = importing.write(SAVED_AS[saved_as](path.read_bytes()))

    assert importing.summary(file)["max_us"] == pytest.approx(printed["max_us"])
    assert {"wakeup", "period", "response"} <= set(importing.run.metrics)
    chunks = read_file(file).data.chunks
    assert sum(len(chunk.value_ns) for chunk in chunks) == 50


def test_an_unfinished_probe_file_is_refused(importing, probe_file):
    assert "truncated" in importing.refuse(importing.write(probe_file[0].read_bytes()[:-500]))
