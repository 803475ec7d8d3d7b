"""Seeded trials of how often `check` is wrong. Run with -s to see the rates."""

import math

import numpy as np
import pytest

from jitterlab.analysis.misses import count_marks
from jitterlab.analysis.requirement import Requirement
from jitterlab.analysis.verdict import PASS, decide
from support.systems import bursts

TRIALS = 2000
MOST_WRONG, LEAST_RIGHT = 0.065, 0.9
LIMIT = 2e-3

# Each shape gives the lengths that a burst may have, and the step between its misses.
SHAPES = {
    "lone": ([1], 1),
    "fixed": ([10], 1),
    "mixed": (range(1, 11), 1),
    "rarely-long": ([1] * 30 + [10], 1),
    "gappy": ([10], 3),
}


def share(name, trial):
    rng = np.random.default_rng(list(name.encode()))
    found = sum(bool(trial(rng)) for _ in range(TRIALS)) / TRIALS
    print(f"\n{name}: {found:.2%}")
    return found


def pass_rate(name, shape, rate, times_least, stated=True):
    lengths, step = SHAPES[shape]
    need = Requirement(1, LIMIT, burst=max(lengths) if stated else None)
    least = math.ceil(-math.log(0.05) * max(lengths) / LIMIT)

    def passes(rng):
        marks = bursts(rng, least * times_least, rate, lengths, step)
        return decide(count_marks([(marks, None)]), need).word == PASS

    return share(f"{name}, {shape} bursts, {times_least} x least", passes)


@pytest.mark.parametrize(
    ("shape", "times_least"), [("lone", 1), ("fixed", 1), *((shape, 10) for shape in SHAPES)]
)
def test_a_system_just_over_the_limit_rarely_passes(shape, times_least):
    assert pass_rate("false passes", shape, LIMIT * 1.001, times_least) < MOST_WRONG


@pytest.mark.parametrize("shape", ["fixed", "gappy"])
def test_bursts_that_nobody_stated_are_read_from_the_data(shape):
    assert pass_rate("unstated false passes", shape, LIMIT * 1.001, 3, stated=False) < MOST_WRONG


@pytest.mark.parametrize("shape", ["lone", "fixed"])
def test_a_tenfold_better_system_passes_at_ten_times_the_least_length(shape):
    assert pass_rate("true passes", shape, LIMIT / 10, 10) >= LEAST_RIGHT
