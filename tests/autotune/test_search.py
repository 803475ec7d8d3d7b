"""The search on simulated hosts, whose true miss rates are known."""

import math
from itertools import pairwise

import numpy as np
import pytest

from jitterlab.analysis.misses import Misses
from jitterlab.analysis.requirement import Requirement
from jitterlab.analysis.verdict import PASS, decide
from jitterlab.autotune.search import (
    OutOfTimeError,
    Search,
    Seen,
    confirming_confidence,
    confirming_slots,
)

LIMIT = 1e-5
NEED = Requirement(1_000_000, LIMIT)
NAMES = [f"s{number}" for number in range(16)]
LOADS = ["idle", "busy"]


class Simulated:
    def __init__(self, seed, rate_of, budget=math.inf, hints=()):
        self.random, self.rate_of, self.hints = np.random.default_rng(seed), rate_of, hints
        self.budget, self.slots, self.tried = budget, 0, []

    def misses(self, choice, load, slots):
        self.slots += slots
        self.tried.append(choice)
        return int(self.random.poisson(self.rate_of(choice, load) * slots))

    def screen(self, choice, load, slots):
        if self.slots + slots + len(LOADS) * confirming_slots(NEED) > self.budget:
            raise OutOfTimeError
        return Seen(self.misses(choice, load, slots), slots)

    def suggest(self, load, slots):
        return self.hints

    def confirm(self, choice):
        need, slots = (
            Requirement(1, LIMIT, confidence=confirming_confidence(NEED)),
            confirming_slots(NEED),
        )
        if self.slots + len(LOADS) * slots > self.budget:
            raise OutOfTimeError
        counts = {load: self.misses(choice, load, slots) for load in LOADS}
        failing = [
            load
            for load, n in counts.items()
            if decide(Misses(slots, n, n, min(n, 1), min(n, 1)), need).word != PASS
        ]
        return not failing, failing


def planted(seed, floor=LIMIT / 10):
    """One setting helps alone. Two others help only together."""
    random = np.random.default_rng([seed, 1])
    alone, *pair = map(str, random.choice(NAMES, 3, replace=False))
    harms = LIMIT * 10 ** random.uniform(1, 3, 2)

    def rate_of(choice, load):
        extra = harms[0] * (alone not in choice) + harms[1] * (not set(pair) <= choice)
        return floor + extra * (1 if load == "busy" else 0.1)

    return frozenset([alone, *pair]), rate_of


def search(lab, booted=()):
    return Search(lab, NEED, LOADS, [name for name in NAMES if name not in booted], booted).run()


def test_it_finds_exactly_the_three_in_half_the_time_of_an_ablation():
    exact, slots = [], []
    for seed in range(200):
        wanted, rate_of = planted(seed)
        lab = Simulated(seed, rate_of)
        result = search(lab)
        exact.append(result.confirmed and result.choice == wanted)
        slots.append(lab.slots)
    # The full profile, each setting left out and no profile, each just long enough to pass.
    ablation = len(LOADS) * ((len(NAMES) + 2) * 3 / LIMIT + confirming_slots(NEED))
    assert np.mean(exact) >= 0.9
    assert np.mean(slots) <= ablation / 2


@pytest.mark.parametrize("times_the_limit", [1.01, 1.5, 3])
def test_it_seldom_confirms_a_profile_that_fails(times_the_limit):
    def rate_of(choice, load):
        return LIMIT * times_the_limit * (load == "busy") * (1 if "s3" in choice else 100)

    confirmed = [search(Simulated(seed, rate_of)).confirmed for seed in range(2000)]
    assert np.mean(confirmed) < 0.065


def test_a_setting_that_only_another_load_needs_is_kept():
    def rate_of(choice, load):
        return {"busy": 1e-2 * ("s1" not in choice), "idle": 1e-3 * ("s9" not in choice)}[load]

    result = search(Simulated(1, rate_of))
    assert (result.confirmed, result.choice, result.hardest) == (True, {"s1", "s9"}, "busy")
    assert all(seen.rate > LIMIT for seen in result.without.values())


@pytest.mark.parametrize("harm", [1e-2, math.inf])
def test_a_setting_that_harms_or_cannot_be_applied_is_left_out(harm):
    class Harmed(Simulated):
        def screen(self, choice, load, slots):
            return (
                Seen(harm * slots, slots) if "s4" in choice else super().screen(choice, load, slots)
            )

    result = search(Harmed(1, lambda choice, load: 1e-3 * ("s7" not in choice)))
    assert (result.confirmed, result.choice) == (True, {"s7"})


def test_if_nothing_passes_the_best_is_named_and_not_confirmed():
    result = search(Simulated(1, lambda choice, load: 1e-3 if "s2" in choice else 1e-1))
    assert not result.confirmed
    assert "s2" in result.choice


@pytest.mark.parametrize(("needed", "most_reboots"), [({"s5"}, 0), ({"s5", "s1"}, 5)])
def test_reboots_are_few(needed, most_reboots):
    booted = NAMES[:3]
    lab = Simulated(1, lambda choice, load: 1e-2 * (not needed <= choice))
    assert search(lab, booted).choice == needed
    boots = [choice & set(booted) for choice in lab.tried]
    assert sum(a != b for a, b in pairwise(boots)) <= most_reboots


def test_a_good_suggestion_saves_time():
    labs = [
        Simulated(1, lambda choice, load: 1e-2 * ("s12" not in choice), hints=hints)
        for hints in ((), ("s12", "s3"))
    ]
    assert [search(lab).choice for lab in labs] == [{"s12"}] * 2
    assert labs[1].slots < labs[0].slots


@pytest.mark.parametrize("budget", [1.5e6, 2e6, 2.5e6])
def test_the_budget_is_kept_and_what_holds_so_far_is_confirmed(budget):
    wanted, rate_of = planted(3, floor=0)
    lab = Simulated(3, rate_of, budget)
    result = search(lab)
    assert result.out_of_time
    assert lab.slots <= budget
    assert result.confirmed == (budget > 1.5e6) == (wanted <= result.choice)
