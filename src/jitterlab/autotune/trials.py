"""Measures a search's trials as ordinary campaigns, within its budget, or reads stored ones."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from jitterlab.analysis.cells import group, plain
from jitterlab.analysis.cells import load as load_runs
from jitterlab.analysis.misses import pool
from jitterlab.analysis.requirement import Requirement
from jitterlab.analysis.verdict import PASS, Judgement, decide, judge_all, overall
from jitterlab.autotune.candidates import Candidates
from jitterlab.autotune.search import (
    Choice,
    OutOfTimeError,
    Seen,
    confirming_confidence,
    confirming_slots,
)
from jitterlab.common.files import write_atomic, write_json
from jitterlab.common.units import SECOND_NS, format_duration, format_span
from jitterlab.drive.campaign import measure
from jitterlab.drive.playbook import Hosts
from jitterlab.errors import LabError
from jitterlab.plan.planner import Plan
from jitterlab.plan.profiles import needs_reboot
from jitterlab.report.formats import as_yaml
from jitterlab.spikes import causes, ranking
from jitterlab.store.campaign import campaign_dir
from jitterlab.store.incoming import Incoming
from jitterlab.store.run import Run

_FIRST_OVERHEAD_S, _FIRST_REBOOT_S = 20.0, 300.0
_SPIKES = 10


class State(TypedDict):
    """``search.json``: all that a search cannot work out again from its campaigns."""

    format_version: int
    hash: str
    candidates: Candidates
    may_trace: bool
    finished: int
    """How many trials were measured to their end."""
    spent_s: float
    overhead_s: float
    reboot_s: float
    rebooted: bool
    """Whether the hosts may have been provisioned, and are not yet restored."""


class SearchStoppedError(LabError):
    """By Ctrl-C."""


@dataclass(frozen=True)
class Trial:
    campaign: str
    purpose: str
    choice: Choice
    loads: list[str]
    runs: list[Run]
    judgements: list[Judgement]

    @property
    def seen(self) -> Seen:
        """A run that is not valid, or that missed too often in a row, rules a trial out."""
        misses, slots = 0.0, 0
        for judged in self.judgements:
            found, need = judged.misses, judged.requirement
            if not (found and found.slots and need) or found.most is None:
                return Seen(math.inf, 0)
            too_long = need.max_consecutive is not None and found.longest_run > need.max_consecutive
            misses, slots = misses + (math.inf if too_long else found.most), slots + found.slots
        return Seen(misses, slots)


def new_state(plan: Plan, candidates: Candidates, may_trace: bool) -> State:
    return State(
        format_version=1,
        hash=plan.hash,
        candidates=candidates,
        may_trace=may_trace,
        finished=0,
        spent_s=0.0,
        overhead_s=_FIRST_OVERHEAD_S,
        reboot_s=_FIRST_REBOOT_S,
        rebooted=False,
    )


@dataclass
class Trials:
    """A ``search.Lab`` over the experiment playbook."""

    experiment: Mapping[str, Any]
    plan: Plan
    levels: Mapping[str, Any]
    """Each load as the experiment writes it, by its label."""
    need: Requirement
    hosts: Hosts
    data_dir: Path
    folder: Path
    state: State
    budget_s: float
    say: Callable[[str], None]

    def __post_init__(self) -> None:
        self.done: list[Trial] = []
        self._clock = time.monotonic()
        self._booted: Choice | None = None
        """What the hosts were last booted with. None until a trial has needed a reboot."""

    def screen(self, choice: Choice, load: str, slots: int) -> Seen:
        return self._trial("screening", choice, [load], slots, {}).seen

    def suggest(self, load: str, slots: int) -> Sequence[str]:
        if not self.state["may_trace"]:
            return []
        earlier = [trial for trial in self.done if trial.purpose == "tracing"]
        trace = {"trace": {"spikes": _SPIKES}}
        trial = earlier[0] if earlier else self._trial("tracing", frozenset(), [load], slots, trace)
        spikes = ranking.find_spikes(trial.runs) if ranking.capturing(trial.runs) else []
        mains = (spike.main for spike in spikes)
        return [
            name for main in mains for name in causes.settings_against(main.cause, main.culprit)
        ]

    def confirm(self, choice: Choice) -> tuple[bool, list[str]]:
        loads = list(self.levels)
        trial = self._trial("confirmation", choice, loads, confirming_slots(self.need), {})
        failing = [
            load
            for load in loads
            for j in trial.judgements
            if j.misses and j.misses.least and j.verdict.word != PASS and not j.cell.emulated
            if len(loads) == 1 or plain(j.cell.first.record.factors.get("load")) == load
        ]
        passes = overall(j.verdict.word for j in trial.judgements) == PASS
        return passes and hold_together(self.confirmations(choice)), failing

    def confirmations(self, choice: Choice) -> list[Trial]:
        return [t for t in self.done if t.purpose == "confirmation" and t.choice == choice]

    def save(self) -> None:
        now = time.monotonic()
        self.state["spent_s"] += now - self._clock
        self._clock = now
        write_json(self.folder / "search.json", self.state)

    def seconds(self, slots: int, loads: int) -> float:
        cells = self.plan.cells
        extra_s = max(
            cell.expected_s - cell.samples * cell.probe.period / SECOND_NS for cell in cells
        )
        return loads * (slots * cells[0].probe.period / SECOND_NS + extra_s)

    def _trial(
        self, purpose: str, choice: Choice, loads: list[str], slots: int, extra: Mapping[str, Any]
    ) -> Trial:
        number = len(self.done) + 1
        name, booted = f"{self.folder.name}-{number:03}", frozenset(filter(needs_reboot, choice))
        reboots = booted != (self._booted or frozenset())
        if number > self.state["finished"]:
            planned_s = self.seconds(slots, len(loads))
            self._check_budget(planned_s, reboots, booted, last=purpose == "confirmation")
        if booted or self._booted is not None:
            self._booted = booted
        is_new = number > self.state["finished"]
        if is_new:
            path = self._write(name, choice, loads, slots, extra)
            self._measure(name, path, planned_s, reboots)
        runs = load_runs([campaign_dir(self.data_dir, name)])
        trial = Trial(name, purpose, choice, loads, runs, judge_all(runs, {}))
        self.done.append(trial)
        if is_new:
            left = format_span(max(0, self.budget_s - self.state["spent_s"]))
            self.say(f"{number:3}. {describe(trial)} ({left} left)")
        return trial

    def _check_budget(self, planned_s: float, reboots: bool, booted: Choice, last: bool) -> None:
        """Room is kept for a confirmation, and for booting into it and back."""
        self.save()
        state = self.state
        needed_s = planned_s + state["overhead_s"] + reboots * state["reboot_s"]
        if not last:
            needed_s += self.seconds(confirming_slots(self.need), len(self.levels))
            needed_s += state["overhead_s"]
        if booted or state["rebooted"]:
            needed_s += state["reboot_s"] * (1 if last else 2)
        if state["spent_s"] + needed_s > self.budget_s:
            raise OutOfTimeError

    def _write(
        self, name: str, choice: Choice, loads: list[str], slots: int, extra: Mapping[str, Any]
    ) -> Path:
        """Until a reboot is needed, settings last for one cell, so there is nothing to restore."""
        chosen = {key: value for key, value in self.state["candidates"].items() if key in choice}
        dropped = ("duration", "count", "matrix", "load", "repeats", "seed")
        experiment = {key: value for key, value in self.experiment.items() if key not in dropped}
        experiment["settings"] = {**(experiment.get("settings") or {}), **chosen}
        if self._booted is not None:
            experiment["profile"] = "as-found"
        terms = {k: v for k, v in vars(self.need).items() if v is not None and k != "deadline_ns"}
        terms |= {"confidence": confirming_confidence(self.need)}
        experiment["requirement"] = {"deadline": format_duration(self.need.deadline_ns), **terms}
        experiment["duration"] = format_duration(slots * self.plan.cells[0].probe.period)
        if any(level is not None for level in self.levels.values()):
            experiment["matrix"] = {"load": [self.levels[load] for load in loads]}
        write_atomic(self.folder / f"{name}.yml", as_yaml({**experiment, **extra}, sort=False))
        return self.folder / f"{name}.yml"

    def _measure(self, name: str, path: Path, planned_s: float, reboots: bool) -> None:
        """The planned time is booked first, so that being killed cannot stretch the budget."""
        state, before_s = self.state, self.state["spent_s"]
        state["rebooted"] |= self._booted is not None
        write_json(self.folder / "search.json", {**state, "spent_s": before_s + planned_s})
        self._await_an_orphan(name)
        variables = {"experiment": path, "repeats": 1}  # The budget allows for no -e repeats=.
        outcome = measure(self.hosts, self.data_dir, name, variables, planned_s, True)
        self.save()
        if outcome.interrupted:
            raise SearchStoppedError("stopped")
        if not outcome.complete and (outcome.failures[:-1] or not any(self._runs_of(name))):
            raise LabError(f"trial {name}: {(outcome.failures or ['the playbook failed'])[0]}")
        state["reboot_s" if reboots else "overhead_s"] = state["spent_s"] - before_s - planned_s
        state["finished"] += 1
        self.save()

    def _await_an_orphan(self, name: str) -> None:
        """The playbook of a search that was killed finishes its trial by itself."""
        if pid := Incoming(self.data_dir, name).controller():
            self.say(f"Waiting for process {pid}, which is still measuring {name}")
            while Incoming(self.data_dir, name).controller():
                time.sleep(2)

    def _runs_of(self, name: str) -> list[Path]:
        return list(campaign_dir(self.data_dir, name).glob("*/"))


def hold_together(trials: Sequence[Trial]) -> bool:
    """A profile that is confirmed twice answers for both times, so luck cannot hide a stall."""
    cells = group((j for trial in trials for j in trial.judgements), lambda j: j.cell.label)
    return all(
        j.requirement
        and decide(pool([o.misses for o in own if o.misses]), j.requirement).word == PASS
        for own in cells.values()
        for j in own[-1:]
    )


def describe(trial: Trial) -> str:
    settings = ", ".join(sorted(trial.choice)) or "nothing"
    return f"{trial.purpose} {settings} under {', '.join(trial.loads)}: {outcome_of(trial)}"


def outcome_of(trial: Trial) -> str:
    counts = [j.misses for j in trial.judgements if j.misses and j.misses.slots]
    if len(counts) < len(trial.judgements):
        reasons = [reason for run in trial.runs for reason in run.record.reasons]
        return f"not measured ({(reasons or [trial.judgements[0].verdict.reason])[0]})"
    return f"{sum(c.least for c in counts):,} of {sum(c.slots or 0 for c in counts):,} missed"
