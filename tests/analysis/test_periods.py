"""The search for a period in a run's stalls. ``pytest -s`` prints the trials' rates."""

import numpy as np
import pytest

from jitterlab.analysis.cells import load
from jitterlab.analysis.periods import Stalls, find_period, find_stalls
from jitterlab.store.measurements import Chunk, Samples
from support.runs import imported

MS = 1_000_000
TRIALS = 100


def stalls_at(starts_ms, lengths_ms):
    """Stalls as a probe with slots of 1 ms sees them."""
    starts, firsts = np.unique(np.round(starts_ms).astype(np.int64) * MS, return_index=True)
    lengths = np.ceil(np.broadcast_to(lengths_ms, len(starts_ms))).astype(np.int64)[firsts] * MS
    return Stalls(starts, lengths, len(starts), lengths.sum(), lengths.max(initial=0), MS)


def sparse(rng):
    return stalls_at(rng.uniform(0, 10_000, 40), rng.exponential(5, 40))


def dense_and_alike(rng):
    return stalls_at(np.cumsum(1 + rng.geometric(0.15, 500)), 1)


def bursty(rng):
    starts = rng.uniform(0, 10_000, (20, 1)) + rng.uniform(0, 60, (20, 10))
    return stalls_at(starts.ravel(), rng.exponential(2, 200))


def fading_bursts(rng):
    offsets = rng.exponential(100, (8, 30))
    starts = rng.uniform(0, 10_000, (8, 1)) + offsets
    return stalls_at(starts.ravel(), 10 * np.exp(-offsets.ravel() / 100))


def heavy_tailed(rng):
    return stalls_at(np.cumsum(10 * rng.pareto(1.2, 150) + 2), rng.pareto(2, 150) + 1)


def periodic(rng):
    """Two seconds like the loaded reference runs: an unsteady period amid shorter stalls."""
    starts = [*(100 * np.arange(20) + rng.normal(0, 2, 20)), *rng.uniform(0, 2000, 60)]
    return stalls_at(starts, [*rng.uniform(8, 16, 20), *rng.exponential(2, 60)])


def finds(kind, repeats):
    rng = np.random.default_rng(12)
    found = [find_period([kind(rng) for _ in range(repeats)]) for _ in range(TRIALS)]
    periods = [period for period in found if period]
    print(f"{kind.__name__}, {repeats} repeats: {len(periods)} of {TRIALS}")
    return periods


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("kind", [sparse, dense_and_alike, bursty, fading_bursts, heavy_tailed])
def test_stalls_without_a_period_are_rarely_given_one(kind, repeats):
    assert len(finds(kind, repeats)) <= 0.01 * TRIALS


@pytest.mark.parametrize(("repeats", "least"), [(1, 0.9), (3, 1)])
def test_a_planted_period_is_found(repeats, least):
    periods = finds(periodic, repeats)
    assert len(periods) >= least * TRIALS
    assert all(period.period_ns == pytest.approx(100 * MS, rel=0.02) for period in periods)
    assert all(period.stall_ns == pytest.approx(12 * MS, rel=0.3) for period in periods)


def test_a_period_in_one_repeat_of_five_is_found():
    rng = np.random.default_rng(1)
    others = [dense_and_alike(rng) for _ in range(4)]
    assert find_period(others) is None
    assert find_period([*others, stalls_at(250 * np.arange(20), 9)]).period_ns == 250 * MS


def test_a_long_run_is_thinned_and_stalls_that_span_pieces_stay_whole(tmp_path):
    slots = np.arange(1_100_000)
    values = np.where((slots + 26) % 50 < 4, 2 * MS, 1000)  # One stall spans row 2**20.
    imported(tmp_path / "c", "long", Samples([Chunk(values, time_ns=slots * MS)]))
    stalls = find_stalls(load(tmp_path / "c")[0], "latency", MS)
    assert (stalls.count, stalls.total_ns) == (22_000, 22_000 * 5 * MS)
    assert len(stalls.start_ns) <= 4096
    assert stalls.start_ns[-1] > 0.8 * len(slots) * MS
    assert find_period([stalls]).period_ns == 50 * MS


def test_threads_are_kept_apart(tmp_path):
    slot, thread = np.divmod(np.arange(6000), 2)
    values = np.where((thread == 1) & (slot % 200 < 3), 2 * MS, 1000)
    imported(tmp_path / "c", "two", Samples([Chunk(values, time_ns=slot * MS, thread=thread)]))
    period = find_period([find_stalls(load(tmp_path / "c")[0], "latency", MS)])
    assert (period.period_ns, period.stall_ns) == (200 * MS, 4 * MS)
