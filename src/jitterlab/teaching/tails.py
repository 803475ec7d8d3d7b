"""The self-checks of "Time and tail statistics", in the order of its exercises."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from jitterlab.analysis.distribution import nearest_rank
from jitterlab.analysis.misses import count_marks
from jitterlab.common.units import SECOND_NS
from jitterlab.teaching.clocks import time_module
from jitterlab.teaching.dataset import Dataset
from jitterlab.teaching.grading import Answer, expect, pair, require


def stopwatch(data: Dataset, answer: Answer) -> None:
    elapsed_ns = round(data.runs["max_us"].max() * 1000)
    wall_ns, cpu_ns = elapsed_ns - SECOND_NS, elapsed_ns // 7
    steady = dict.fromkeys(("monotonic", "perf_counter"), elapsed_ns)
    module, action = time_module(
        {**steady, "time": wall_ns, "process_time": cpu_ns, "thread_time": cpu_ns}
    )
    got = answer(action, module)
    expect(
        "an action that mostly waits, while the date is set back",
        round(got) if isinstance(got, float) else got,
        elapsed_ns,
        "Call the action once, between two readings of a clock that counts nanoseconds.",
        {
            "The wall clock jumps when the date is set.": wall_ns,
            "That clock counts CPU time, and stands still during a wait.": cpu_ns,
        },
    )


def percentile(data: Dataset, answer: Answer) -> None:
    for case, values in _round_trips(data):
        ordered = np.sort(values)
        for share in (50, 75, 99, 100):
            rank = nearest_rank(share, len(values))
            expect(
                f"percentile {share} of {case}",
                answer(values.copy(), share),
                ordered[rank - 1],
                "Sort the values, then take the one at the rank.",
                {
                    "Ranks count from 1, indices from 0.": ordered[min(rank, len(values) - 1)],
                    "Round the rank up.": ordered[rank - 2],
                    "Do not interpolate between samples.": float(np.percentile(values, share)),
                },
            )


def trimmed_figures(data: Dataset, answer: Answer) -> None:
    for case, values in _round_trips(data):
        for share in (99, 75):
            kept = np.sort(values)[: nearest_rank(share, len(values))]
            mean, deviation = pair(answer(values.copy(), share), "mean, deviation")
            hint = "Keep as many of the lowest values as the percentile's rank."
            where = f"the lowest {share}% of {case}"
            whole = {"That is the mean of every value.": values.mean()}
            expect(f"the mean of {where}", mean, kept.mean(), hint, whole)
            biased = {"Divide by n - 1: ddof=1.": kept.std()}
            expect(f"the deviation of {where}", deviation, kept.std(ddof=1), hint, biased)


def miss_rate(data: Dataset, answer: Answer) -> None:
    measured = _slowest_run(data)
    typical_us = float(measured["response_us"].dropna().quantile(0.5, interpolation="lower"))
    for case, slots in (("a run with faults added", _with_faults(measured)), ("a run", measured)):
        for deadline_us in (data.setting("deadline_ns") / 1000, typical_us):
            late, absent = slots["response_us"] > deadline_us, slots["response_us"].isna()
            expect(
                f"{case} and a deadline of {deadline_us:g} us",
                answer(slots.copy(), deadline_us),
                (late | absent).mean(),
                "Count late, lost and skipped slots, and divide by all slots.",
                {
                    "Lost and skipped slots are misses too.": late.mean(),
                    "Slots without a reply count too.": late[~absent].mean(),
                    "The deadline runs from the scheduled time: use response_us.": (
                        (slots["rtt_us"] > deadline_us) | absent
                    ).mean(),
                    "A reply exactly at the deadline is in time.": (
                        (slots["response_us"] >= deadline_us) | absent
                    ).mean(),
                },
            )


def longest_burst(data: Dataset, answer: Answer) -> None:
    response = _slowest_run(data)["response_us"]
    slow = ~(response <= response.quantile(0.9)).to_numpy()
    every = np.ones(len(slow), bool)
    cases = {
        "the slowest tenth of a run": slow,
        "a run without a miss": ~every,
        "a run that ends in its longest burst": np.r_[slow, False, every],
    }
    for case, missed in cases.items():
        expect(
            case,
            answer(missed.copy()),
            count_marks([(missed, None)]).longest_run,
            "Count up at each miss, start again at each good slot, and keep the highest count.",
            {"That is the number of all misses.": int(missed.sum())},
        )


def slots_needed(data: Dataset, answer: Answer) -> None:
    for rate, confidence in ((1 / len(_slowest_run(data)), 0.95), (1e-5, 0.99), (0.01, 0.9)):
        exact = math.log(1 - confidence) / math.log(1 - rate)
        expect(
            f"a miss rate of {rate:.3g} at {confidence:.0%} confidence",
            answer(rate, confidence),
            math.ceil(exact),
            "Solve (1 - rate) ** n <= 1 - confidence for n, with logarithms.",
            {
                "Round up to whole slots.": exact,
                "Round up.": math.floor(exact),
                "That many slots would show no miss about one time in three.": round(1 / rate),
            },
        )


def interval(data: Dataset, answer: Answer) -> None:
    cell = data.runs[data.runs["cell"] == data.slowest["cell"]]
    repeats = cell["p99_us"].dropna().to_numpy()
    cases = {"the repeats of a cell": repeats, "made-up repeats": repeats.max() * np.r_[1, 2, 4]}
    for case, values in cases.items():
        count = len(values)
        if count < 2:
            continue
        error, factor = values.std(ddof=1) / math.sqrt(count), stdtrit(count - 1, 0.975)
        mistakes = {
            "With so few repeats, use Student's t in place of 1.96.": 1.96 * error,
            "Divide the variance by n - 1: ddof=1.": factor * values.std() / math.sqrt(count),
            "Divide the deviation by the root of n.": factor * values.std(ddof=1),
            "Leave 2.5% on each side.": stdtrit(count - 1, 0.95) * error,
            "There are n - 1 degrees of freedom.": stdtrit(count, 0.975) * error,
        }
        ends = pair(answer(values.copy()), "low, high")
        for name, sign, got in zip(("low", "high"), (-1, 1), ends, strict=True):
            expect(
                f"the {name} end for {case}",
                got,
                values.mean() + sign * factor * error,
                "Take the mean, and t standard errors to each side.",
                {hint: values.mean() + sign * half for hint, half in mistakes.items()},
            )


def stall_period(data: Dataset, answer: Answer) -> None:
    regular = np.arange(1000) % 80 < 9
    untidy = regular | (np.arange(1000) % 80 == 40)
    untidy[:80] = untidy[400:560] = False
    response = _slowest_run(data)["response_us"]
    cases = {
        "a stall of 9 slots in every 80": (regular, 5),
        "the same with single misses, and two stalls left out": (untidy, 5),
        "two stalls, of which one opens the run": (regular[:100], 9),
        "a single stall": (regular[:50], 5),
        "the slowest tenth of a run": (~(response <= response.quantile(0.9)).to_numpy(), 2),
    }
    for case, (missed, least) in cases.items():
        edges = np.flatnonzero(np.diff(np.r_[False, missed, False]))
        every, lengths = edges[::2], edges[1::2] - edges[::2]
        starts = every[lengths >= least]
        got = answer(missed.copy(), least)
        if len(starts) < 2:
            require(got is None, f"For {case}, return None: a period takes two stalls.")
            continue
        distances = np.diff(starts)
        require(got is not None, f"For {case}, got None. A stall has `least` misses or more.")
        expect(
            case,
            got,
            float(np.median(distances)),
            "Note where each stall starts, and take the median distance between neighbours.",
            {
                "Leave out the bursts that are shorter.": float(np.median(np.diff(every))),
                "A stall that is left out drags the mean: take the median.": distances.mean(),
                "Measure from start to start.": float(
                    np.median(distances - lengths[lengths >= least][:-1])
                ),
            },
        )


def _round_trips(data: Dataset) -> Iterator[tuple[str, NDArray[np.float64]]]:
    """A few values far apart, on which each slip gives another result; then the measured ones."""
    values = data.values("rtt_us", **data.slowest)
    yield "7 made-up values", values.min() * np.r_[3.0, 21, 1, 8, 2, 13, 5]
    yield f"{len(values):,} round trips", values


def _slowest_run(data: Dataset) -> pd.DataFrame:
    name: str = data.runs.nlargest(1, "max_us")["run"].item()
    return data.samples[data.samples["run"] == name].reset_index(drop=True)


def _with_faults(slots: pd.DataFrame) -> pd.DataFrame:
    """Every kind of miss, which a good run may lack: lost, skipped, and sent late."""
    slots = slots.copy()
    for first, outcome in enumerate(("lost", "skipped")):
        slots.loc[first::10, ["rtt_us", "response_us"]] = np.nan
        slots.loc[first::10, "outcome"] = outcome
    slots.loc[2::10, ["rtt_us", "response_us"]] = [slots["rtt_us"].min(), SECOND_NS / 1000]
    slots.loc[2::10, "outcome"] = "late"
    return slots


CHECKS = (
    stopwatch,
    percentile,
    trimmed_figures,
    miss_rate,
    longest_burst,
    slots_needed,
    interval,
    stall_period,
)
