"""The count of a program's missing cycles, on planted logs."""

import numpy as np
import pytest

from jitterlab.common.remarks import Flag
from jitterlab.store import cycles
from jitterlab.store.measurements import Chunk, Figures, Outcome, Samples, Summary
from jitterlab.store.record import RunRecord

MS = 1_000_000
ALL = np.arange(10_000)
FROZEN = np.delete(ALL, range(4000, 4100))


def counted(data, *, stated=True, counts=(), rows_a_chunk=777):
    """The record and the rows of a run of 10 s. ``data`` is a summary, or a chunk's columns."""
    probe = {"mode": "command", "command": ["x"], "period_ns": MS, "duration_ns": 10**10}
    record = RunRecord("r", origin={"period_is_stated": stated}, requested={"probe": probe})
    record.proof = {"client": {"program": {"seconds": 10, "planned_s": 10}}}
    record.counts = dict(counts)
    chunks = []
    if isinstance(data, dict):
        length = len(next(iter(data.values())))
        data = {"value_ns": np.full(length, 5000), **data}
        for at in range(0, length, rows_a_chunk):
            chunks.append(Chunk(**{k: v[at : at + rows_a_chunk] for k, v in data.items()}))
        data = Samples(chunks)
    schedule = cycles.schedule_of(record)
    account = cycles.reckon(data, schedule, record)
    rows = list(cycles.with_gaps(chunks, account)) if chunks else []
    cycles.enter(account, schedule, record)
    return record, rows


def missing(data, **options):
    record, _ = counted(data, **options)
    return None if record.has_flag(Flag.UNCOUNTED) else record.counts["skipped"]


@pytest.mark.parametrize("rows_a_chunk", [7, 4000, 10**6])
def test_a_gap_becomes_skipped_rows_wherever_the_chunks_end(rows_a_chunk):
    _, rows = counted({"time_ns": FROZEN * MS, "seq": FROZEN}, rows_a_chunk=rows_a_chunk)
    seq, times, outcome = (
        np.concatenate([getattr(chunk, name) for chunk in rows])
        for name in ("seq", "time_ns", "outcome")
    )
    assert (seq.tolist(), times.tolist()) == (ALL.tolist(), (ALL * MS).tolist())
    assert np.flatnonzero(outcome == Outcome.SKIPPED).tolist() == list(range(4000, 4100))


@pytest.mark.parametrize(("kept", "expected"), [(ALL, 0), (FROZEN, 100)])
def test_jitter_and_a_coarse_clock_are_no_gaps(kept, expected):
    times = kept * MS + np.random.default_rng(1).integers(0, MS // 2, len(kept))
    assert missing({"time_ns": times}) == pytest.approx(expected, abs=expected / 100)
    assert missing({"time_ns": times // (5 * MS) * 5 * MS}) == pytest.approx(expected, rel=0.06)


def test_a_counter_of_rows_does_not_hide_a_gap_in_the_times():
    assert missing({"time_ns": FROZEN * MS, "seq": np.arange(len(FROZEN))}) == 100


def test_a_slow_loop_is_held_to_a_stated_period_only():
    slow = {"time_ns": np.arange(8000) * 1_250_000}
    assert missing(slow) == pytest.approx(2000, abs=2)
    assert missing(slow, stated=False) == 0


def test_a_fast_loop_is_held_to_its_own_period():
    kept = np.delete(np.arange(100_000), range(500, 600))
    assert missing({"time_ns": kept * MS // 10}) == 100
    assert missing({"seq": kept}) is None


def test_one_frozen_thread_is_not_covered_by_another():
    for other, expected in ((ALL, 0), (ALL[:5000], 5000)):
        threads = np.r_[np.zeros(len(ALL), int), np.ones(len(other), int)]
        order = np.argsort(np.r_[ALL, other], kind="stable")
        times = np.r_[ALL, other][order] * MS
        assert missing({"thread": threads[order]}) == expected
        assert missing({"thread": threads[order], "time_ns": times}) == expected
        assert missing({"time_ns": times}) != 0  # Threads that the log does not name.


def test_starting_is_not_missing_cycles_but_a_long_sample_shows_a_stall():
    values = np.full(9800, 5000)
    assert missing({"value_ns": values}) == 0
    assert missing({"value_ns": values[:9000]}) == 1000
    values[77] = 150 * MS
    assert missing({"value_ns": values}) == 150


def test_late_cycles_that_were_made_up_and_logged_count_once():
    times = ALL * MS
    times[4000:4005] = times[4005] - np.arange(5, 0, -1)
    assert missing({"time_ns": times, "value_ns": times - ALL * MS}) == 0
    assert missing({"time_ns": times}) == 5


def test_a_clock_that_was_set_is_not_a_freeze_of_years():
    assert missing({"time_ns": ALL * MS + (ALL > 50) * 10**18}) == 0


def test_cycles_that_the_tool_counted_itself_count_once():
    assert missing({"time_ns": FROZEN * MS}, counts={"skipped": 60}) == 100
    assert missing({"seq": FROZEN}, counts={"lost": 100}) == 0
    assert missing(Summary([Figures(count=5000)]), counts={"lost": 1000}) == 4000


def test_a_summary_is_counted_if_it_has_a_count():
    assert missing(Summary([Figures(count=10_000, max_ns=9)])) == 0
    assert missing(Summary([Figures(count=5000, max_ns=9)])) == 5000
    assert missing(Summary([Figures(max_ns=9)])) is None
