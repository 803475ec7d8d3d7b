"""Seeded trials of how often `compare` and `rank` are wrong. Run with -s to see the rates.

Each trial draws its repeats from a pool of simulated runs, which are measured only once.
"""

from collections import Counter
from functools import lru_cache

import numpy as np
import pytest

from jitterlab.analysis.contrast import (
    BETTER,
    SAME,
    UNKNOWN,
    WORSE,
    contrast_repeats,
    resolved_tails,
)
from jitterlab.analysis.effects import HARMS, HELPS, effect_of
from jitterlab.analysis.intervals import DEFAULT_TAIL, DEFAULT_TOLERANCE
from jitterlab.analysis.repeats import measure
from support.systems import DEADLINE_NS, System

MOST_WRONG, LEAST_RIGHT = 0.065, 0.9
SHORT, LONG = 5000, 60_000
POOL, TRIALS = {SHORT: 200, LONG: 60}, {SHORT: 300, LONG: 100}

EQUAL = {
    "lone": System(slow=0.008, late=0.001, lost=0.001),
    "bursty": System(slow=0.008, late=0.002, lost=0.002, lengths=(1, 5, 10)),
    "a burst in every other run": System(late=0.003, lengths=(20,)),
    "unsteady": System(slow=0.004, late=0.004, lost=0.002, unsteady=1),
    "unsteady and bursty": System(late=0.01, lengths=(1, 30), unsteady=1),
}


def overall(findings):
    words = {finding.verdict for finding in findings}
    return next(word for word in (WORSE, UNKNOWN, BETTER, SAME) if word in words)


@pytest.fixture(autouse=True)
def no_platform(monkeypatch):
    """Simulated runs have no platform to blame, and looking for one would take most of the time."""
    monkeypatch.setattr("jitterlab.analysis.contrast.platform_stalls", lambda runs, metric: None)


@lru_cache(maxsize=3)
def pool(system, slots):
    rng = np.random.default_rng(list(repr(system).encode()))
    return [measure(system.run(rng, slots), "response", DEADLINE_NS) for _ in range(POOL[slots])]


def shares(name, trial, systems, counts, slots):
    """How often ``trial`` gives each answer. No run is on both sides of a trial."""
    rng, answers = np.random.default_rng(list(name.encode())), Counter()
    for _ in range(TRIALS[slots]):
        picks = np.split(rng.choice(POOL[slots], sum(counts), replace=False), [counts[0]])
        sides = ([pool(s, slots)[i] for i in own] for s, own in zip(systems, picks, strict=True))
        answers[trial(*sides)] += 1
    found = Counter({answer: count / TRIALS[slots] for answer, count in answers.items()})
    print(f"\n{name}: " + ", ".join(f"{word} {share:.1%}" for word, share in found.most_common()))
    return found


def compared(a, b, tolerance=DEFAULT_TOLERANCE):
    return contrast_repeats(a, b, tail=DEFAULT_TAIL, alpha=0.05, tolerance=tolerance)


def verdict(a, b):
    return overall(compared(a, b))


def any_difference(a, b):
    findings = compared(a, b, tolerance=0)
    return "differs" if {WORSE, BETTER} & {f.verdict for f in findings} else overall(findings)


def ranked(full, without, alpha=0.05, tolerance=DEFAULT_TOLERANCE):
    return effect_of(full, without, resolved_tails([*full, *without]), alpha, tolerance).word


@pytest.mark.parametrize("counts", [(2, 2), (4, 1), (5, 5)])
@pytest.mark.parametrize("shape", EQUAL)
def test_equal_systems_rarely_differ_even_with_no_tolerance(shape, counts):
    case = [EQUAL[shape]] * 2, counts, SHORT
    assert (
        shares(f"compare, equal, {shape}, {counts}", any_difference, *case)["differs"] < MOST_WRONG
    )
    found = shares(f"rank, equal, {shape}, {counts}", lambda a, b: ranked(a, b, tolerance=0), *case)
    assert found[HELPS] + found[HARMS] < MOST_WRONG


def test_a_doubled_median_is_found_with_three_repeats():
    systems = [System(m, slow=0.008, lost=0.002, lengths=(5, 10)) for m in (50_000, 100_000)]
    assert shares("doubled median", verdict, systems, (3, 3), SHORT)[WORSE] >= LEAST_RIGHT


def test_equal_clean_systems_show_no_regression():
    assert shares("equal and clean", verdict, [System()] * 2, (5, 5), LONG)[SAME] > 1 - MOST_WRONG


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (System(), System(late=5e-4)),
        (System(), System(lost=5e-4)),
        (System(), System(late=5e-4, lengths=(10,))),
        (System(late=1e-4), System(late=6e-4)),
    ],
    ids=["late", "lost", "bursty", "on top of some"],
)
def test_compare_finds_five_new_misses_in_ten_thousand(before, after, request):
    found = shares(request.node.name, verdict, [before, after], (5, 5), LONG)
    assert found[WORSE] >= LEAST_RIGHT
    assert found[SAME] + found[BETTER] < MOST_WRONG


def test_new_misses_in_a_few_long_bursts_rarely_pass():
    systems = [System(), System(late=5e-4, lengths=(30,))]
    found = shares("new misses in bursts of 30", verdict, systems, (5, 5), LONG)
    assert found[SAME] + found[BETTER] < MOST_WRONG


@pytest.mark.parametrize(
    "without", [System(slow=5e-4), System(slow=1e-3, lengths=(1, 2, 5))], ids=["lone", "bursty"]
)
def test_rank_finds_a_setting_that_only_cuts_the_tail(without, request):
    def one_of_five(full, rest):
        return ranked(full, rest, alpha=0.05 / 5)

    found = shares(request.node.name, one_of_five, [System(), without], (5, 5), LONG)
    assert found[HELPS] >= LEAST_RIGHT
