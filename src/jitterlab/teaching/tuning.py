"""The self-checks of "Tuning a loop under load", in the order of its exercises."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jitterlab.analysis.cells import group
from jitterlab.analysis.verdict import FAIL, PASS, UNDECIDED
from jitterlab.common.units import format_duration
from jitterlab.errors import InputError
from jitterlab.plan.planner import Plan, plan_experiment
from jitterlab.teaching.clocks import READ_NS, ReplayClock
from jitterlab.teaching.dataset import LETTERS, UNTUNED, Dataset, tuning_of
from jitterlab.teaching.grading import Answer, WrongAnswer, expect, pair, require

_SLACK_NS = 20 * READ_NS
_SLOTS = 500
_LEAST_REPEATS = 5
_LONGEST_S = 600


def periodic_loop(data: Dataset, answer: Answer) -> None:
    period = data.setting("period_ns")
    latencies = _latencies_ns(data, _SLOTS, least=period // 200, most=period // 4)
    clock = ReplayClock(latencies)
    origin, overrun = clock.time_ns, _SLOTS - 10
    starts: list[int] = []

    def work() -> None:
        starts.append(clock.time_ns - origin)
        require(len(starts) <= _SLOTS, f"You called work more than {_SLOTS} times.")
        clock.time_ns += period * 5 // 2 if len(starts) == overrun else period // 5

    answer(clock, period, _SLOTS, work)
    slots = [slot for slot in range(1, _SLOTS + 1) if slot not in (overrun + 1, overrun + 2)]
    for slot, start in zip(slots, starts, strict=False):
        late = start - slot * period
        require(
            late >= -_SLACK_NS,
            f"Work ran {-late / 1000:.0f} us before slot {slot}. "
            + (
                "After an overrun, skip the slots that have passed."
                if slot > overrun
                else "The first slot is one period after the start."
            ),
        )
        require(
            late <= max(latencies) + _SLACK_NS,
            f"Slot {slot} began {late / 1000:.0f} us late, more than any one wake-up explains: "
            "the delays add up. Work out each slot's time from the start.",
        )
    require(len(starts) == len(slots), f"Work ran {len(starts)} times, not {len(slots)}.")


def sleep_then_spin(data: Dataset, answer: Answer) -> None:
    period = data.setting("period_ns")
    margin = min(period // 10, 100_000)
    latencies = [margin // 2, *_latencies_ns(data, 20, least=0, most=period)]
    for latency, ahead in itertools.product(latencies, (period, margin // 2)):
        clock = ReplayClock([latency])
        due = clock.time_ns + ahead
        answer(clock, due, margin)
        late = clock.time_ns - due
        require(late >= 0, f"You returned {-late / 1000:g} us early. Spin until the time is due.")
        require(
            late <= (max(0, latency - margin) if ahead > margin else 0) + _SLACK_NS,
            f"You returned {late / 1000:g} us late. Sleep only until the margin is left, "
            "and not at all inside it.",
        )
        require(
            clock.reads * READ_NS <= margin + _SLACK_NS,
            "You spun for longer than the margin. Sleep first.",
        )


def spin_trade(data: Dataset, answer: Answer) -> None:
    period_us = data.setting("period_ns") / 1000
    wakeups = _wakeups_us(data)
    for margin in np.quantile(wakeups, [0.5, 0.9], method="lower").tolist():
        on_time, cpu = pair(answer(wakeups.copy(), margin, period_us), "on_time, cpu")
        case = f"a margin of {margin:g} us"
        expect(
            f"the share on time with {case}",
            on_time,
            float(np.mean(wakeups <= margin)),
            "A cycle is on time when its latency is at most the margin.",
        )
        expect(
            f"the share of a CPU with {case}",
            cpu,
            float(np.maximum(margin - wakeups, 0).mean()) / period_us,
            "Divide the mean time spent spinning by the period.",
            {
                "The latency uses up part of the margin.": margin / period_us,
                "A late cycle spins for no time, not for a negative time.": (
                    float((margin - wakeups).mean()) / period_us
                ),
            },
        )


def effect(data: Dataset, answer: Answer) -> None:
    for case, figures in _figures_by_tuning(data):
        for letter in LETTERS:
            ratios = [
                value / figures[base]
                for tuning, value in figures.items()
                if letter in tuning and (base := tuning.replace(letter, "") or UNTUNED) in figures
            ]
            if ratios:
                expect(
                    f"{letter} in {case}",
                    answer(dict(figures), letter),
                    geometric_mean(ratios),
                    f"Use every pair that differs only in {letter}; '{UNTUNED}' has no letters.",
                    {
                        "Divide the figure with the setting by the one without.": (
                            1 / geometric_mean(ratios)
                        ),
                        "Average ratios geometrically.": fmean(ratios),
                    },
                )


def least_tuning(data: Dataset, answer: Answer) -> None:
    deadline = format_duration(data.setting("deadline_ns"))
    measured = data.verdicts(deadline=deadline, max_miss_rate=0.01)
    for case, verdicts in {"the measured verdicts": measured, **_made_up(measured)}.items():
        passes = (verdicts["verdict"] == PASS).groupby(verdicts["tuning"]).all()
        passing = [str(tuning) for tuning in passes[passes].index]
        got = answer(verdicts.copy())
        if not passing:
            require(got is None, f"With {case} nothing passes under every load; return None.")
            continue
        require(
            isinstance(got, str) and got in passing,
            f"With {case} you chose {got!r}, but only {', '.join(passing)} can be chosen: a "
            "tuning must pass under every load, and undecided is not a pass.",
        )
        require(
            _settings(got) == min(map(_settings, passing)),
            f"With {case} you chose {got}, but fewer settings pass too. '{UNTUNED}' has 0.",
        )


def follow_up(data: Dataset, answer: object) -> None:
    if not isinstance(answer, str):
        raise WrongAnswer("Give the text of an experiment file.")
    if not answer.strip():
        raise NotImplementedError
    plan, period = _plan(answer), data.setting("period_ns")
    for cell in plan.cells:
        require(cell.probe.mode == "cycle", "A loop is the probe's mode 'cycle'.")
        require(cell.probe.period == period, f"Keep the period of {format_duration(period)}.")
        require(cell.probe.work, "Give each cycle some work: see the probe's key 'work'.")
        require(
            not any(end.settings for end in cell.ends.values()),
            "The local lab cannot tune the host. Use the probe's keys only.",
        )
    by_load = group(plan.cells, lambda cell: str(cell.requested["loads"]))
    require("[]" in by_load and len(by_load) > 1, "Measure both idle and under a load.")
    for cells in by_load.values():
        tunings = {tuning_of(cell.requested["probe"]) for cell in cells}
        require(UNTUNED in tunings, "Under each load, keep an untuned cell as the control.")
        require(len(tunings) > 1, "Under each load, try at least one tuning.")
    repeats, need = plan.experiment.repeats, plan.experiment.requirement
    require(repeats >= _LEAST_REPEATS, f"Repeat each cell at least {_LEAST_REPEATS} times.")
    if need is None or need.max_miss_rate is None:
        raise WrongAnswer("State the requirement, with a deadline and a max_miss_rate.")
    slots = repeats * min(cell.samples for cell in plan.cells)
    require(
        (1 - need.max_miss_rate) ** slots <= 1 - (need.confidence or 0.95),
        f"Even without a miss, {slots:,} slots a cell are too few to show that miss rate.",
    )
    seconds = repeats * sum(cell.expected_s for cell in plan.cells)
    require(seconds <= _LONGEST_S, f"It would measure for {seconds:.0f} s; you have {_LONGEST_S}.")


def _plan(text: str) -> Plan:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "experiment.yml"
        path.write_text(text, encoding="utf-8")
        try:
            return plan_experiment(str(path))
        except InputError as error:
            raise WrongAnswer(str(error).replace(str(path), "The experiment")) from None


def _wakeups_us(data: Dataset) -> NDArray[np.float64]:
    """The latencies of the least tuned cells, which do not hide them by spinning."""
    return data.values("wakeup_us", tuning=min(data.runs["tuning"], key=_settings))


def _latencies_ns(data: Dataset, count: int, *, least: int, most: int) -> list[int]:
    return [round(value) for value in np.clip(_wakeups_us(data)[:count] * 1000, least, most)]


def _figures_by_tuning(data: Dataset) -> Iterator[tuple[str, dict[str, float]]]:
    for load, runs in data.runs[data.runs["p99_us"] > 0].groupby("load"):
        medians = runs.groupby("tuning")["p99_us"].median()
        yield f"the load {load}", {str(tuning): value for tuning, value in medians.items()}
    yield "made-up figures", {UNTUNED: 900.0, "P": 90.0, "C": 600.0, "PC": 15.0, "PMC": 12.0}


def _made_up(measured: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Verdicts that a measurement may or may not produce, in the columns of the measured ones."""
    cells = list(itertools.product(("idle", "busy"), ("PMC", "PC", "P", "C", UNTUNED)))
    mixed = {("busy", UNTUNED): FAIL, ("busy", "C"): FAIL, ("busy", "P"): UNDECIDED}
    cases = {
        "made-up verdicts": [mixed.get(cell, PASS) for cell in cells],
        "verdicts that all pass": [PASS] * len(cells),
        "verdicts that are all undecided": [UNDECIDED] * len(cells),
    }
    frame = pd.DataFrame(cells, columns=["load", "tuning"]).reindex(columns=measured.columns)
    return {case: frame.assign(verdict=words) for case, words in cases.items()}


def _settings(tuning: str) -> int:
    return 0 if tuning == UNTUNED else len(tuning)


CHECKS = (periodic_loop, sleep_then_spin, spin_trade, effect, least_tuning, follow_up)
