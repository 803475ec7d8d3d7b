"""The longest gap: stalls that no sample shows."""

import json

import numpy as np
import pytest

import jitterlab
from jitterlab.analysis.cells import load
from jitterlab.analysis.gaps import longest_gap_ns
from jitterlab.store import pieces
from jitterlab.store.measurements import Chunk, Figures, Outcome, Samples, Summary
from jitterlab.store.publish import publish_run
from jitterlab.store.record import RunRecord
from support.runs import cli, imported, measured

MS = 1_000_000
STEADY = [100_000] * 200


def gap_of(folder):
    return longest_gap_ns(load(folder)[0])


@pytest.mark.parametrize(
    ("absent", "expected"),
    [
        ({}, 105_000),
        ({"skipped": range(50, 74)}, 24 * MS + 105_000),
        ({"lost": [50], "skipped": [51]}, 2 * MS + 105_000),
        ({"skipped": range(10)}, 10 * MS + 105_000),
        ({"skipped": range(170, 200)}, 30 * MS),
        ({"lost": range(200)}, 200 * MS),
    ],
)
def test_a_stall_counts_wherever_it_falls(tmp_path, absent, expected):
    assert gap_of(measured(tmp_path / "c", "r", STEADY, **absent)) == expected


def test_a_later_answer_ends_the_gap_of_an_overtaken_slot(tmp_path):
    rtt = [*STEADY, 50 * MS, *STEADY]
    assert gap_of(measured(tmp_path / "c", "overtaken", rtt)) == MS + 105_000
    assert gap_of(measured(tmp_path / "c", "last", rtt[:201])) == 50 * MS + 5_000


@pytest.mark.parametrize("seed", range(12))
def test_the_gap_is_exact_across_pieces(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(pieces, "PIECE_ROWS", 7)
    rng = np.random.default_rng(seed)
    rtt = rng.integers(1, 30 * MS, 90)
    lost = np.flatnonzero(rng.random(90) < seed / 13)
    answers = np.arange(90) * MS + 5_000 + rtt
    later = [[answers[j] for j in range(i, 90) if j not in lost] for i in range(90)]
    expected = max(min(times, default=90 * MS) - i * MS for i, times in enumerate(later))
    run = measured(tmp_path / "c", "r", rtt, lost=lost)
    assert gap_of(run) == expected
    for metric in ("rtt", "wakeup", "period"):
        assert jitterlab.summary(run, metric=metric)["longest_gap_us"][0] == expected / 1000


def test_summary_gives_the_gap_the_start_and_the_kernel(tmp_path):
    proof = {"client": {"before": {"kernel": {"release": "6.1.0-rt"}}}}
    started = "2025-01-02T03:04:05Z"
    run = measured(tmp_path / "c", "r", STEADY, skipped=range(50, 74), proof=proof, started=started)
    (row,) = json.loads(cli("summary", run, "--json").output)
    assert (row["max_us"], row["longest_gap_us"]) == (100, 24_105)
    assert (row["started"], row["kernel"]) == (started, "6.1.0-rt")


def test_a_log_with_times_and_a_period_shows_its_stall(tmp_path):
    def log(name, slots, **fields):
        data = Samples([Chunk([100_000] * len(slots), np.array(slots) * MS)])
        return gap_of(imported(tmp_path / "c", name, data, metric="rtt", **fields))

    period = {"requested": {"probe": {"period_ns": MS}}}
    stalled = [*range(50), *range(74, 100)]
    assert log("steady", range(100), **period) == 100_000
    assert log("stalled", stalled, counts={"skipped": 24}, **period) == 24 * MS + 100_000
    assert log("no period", stalled) is None
    assert log("ended early", range(50), counts={"skipped": 50}, **period) is None


def test_data_that_could_hide_a_stall_has_no_gap(tmp_path):
    outcome = [Outcome.OK, Outcome.LOST, Outcome.OK]
    assert gap_of(imported(tmp_path / "c", "values", STEADY, metric="rtt")) is None
    lossy = Samples([Chunk([5, 0, 5], outcome=outcome)])
    assert gap_of(imported(tmp_path / "c", "lossy", lossy, metric="response")) is None


def test_cyclictests_maximum_is_its_gap_if_it_got_to_print_it(tmp_path):
    def gap(name, **fields):
        record = RunRecord(name, metric="wakeup", origin={"tool": "cyclictest"}, **fields)
        data = Summary([Figures(0, 1000, 2_000, 3_000, 24 * MS)])
        return gap_of(publish_run(tmp_path / "c", record, data=data))

    assert gap("whole") == 24 * MS
    assert gap("cut", flags=["no-footer"]) is None
