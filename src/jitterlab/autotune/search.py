"""Which trial to measure next. It is pure, so replaying stored trials resumes a search.

Settings are screened in groups. One that holds is cut down with Junker's QuickXplain (AAAI 2004),
which needs about 2k log(n/k) trials for k of n settings, and finds those that work only together.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from scipy.special import gammaincinv

from jitterlab.analysis.requirement import Requirement

Choice = frozenset[str]
CONFIRMATIONS = 2
"""The most that a search makes. They share the requirement's chance of a wrong pass."""
_SCREEN_MISSES, _STRICTER = 2, 3
_FIRST_SHARE = 8
_CONFIRM_MISSES = 2


class Seen(NamedTuple):
    misses: float
    """Infinite for a trial that could not be measured, or that missed too often in a row."""
    slots: int

    @property
    def rate(self) -> float:
        return self.misses / self.slots if self.slots else math.inf


class OutOfTimeError(Exception):
    """The budget has no room for the trial."""


class TrialLab(Protocol):
    def screen(self, choice: Choice, load: str, slots: int) -> Seen:
        """Must leave enough of the budget for one confirmation."""

    def suggest(self, load: str, slots: int) -> Sequence[str]:
        """The candidates that address the causes of the untuned spikes."""

    def confirm(self, choice: Choice) -> tuple[bool, list[str]]:
        """Whether fresh runs pass, and the loads under which they do not."""


def confirming_confidence(need: Requirement) -> float:
    return 1 - (1 - need.confidence) / CONFIRMATIONS


def confirming_slots(need: Requirement) -> int:
    """For each load: enough to pass with two lone misses."""
    events = float(gammaincinv(_CONFIRM_MISSES + 1, confirming_confidence(need)))
    return math.ceil((need.burst or 1) * events / need.max_miss_rate)


def screening_slots(need: Requirement) -> int:
    return math.ceil(_SCREEN_MISSES / need.max_miss_rate)


@dataclass
class SearchResult:
    choice: Choice = frozenset()
    confirmed: bool = False
    out_of_time: bool = False
    hardest: str = ""
    without: dict[str, Seen] = field(default_factory=dict)
    """For each kept candidate, a screening that lacked it and had all the other kept ones."""


class Search:
    def __init__(
        self,
        lab: TrialLab,
        need: Requirement,
        loads: Sequence[str],
        live: Sequence[str],
        booted: Sequence[str] = (),
    ) -> None:
        """``live`` and ``booted`` are the candidates, the most welcome first."""
        self.lab, self.need, self.loads = lab, need, list(loads)
        self.live, self.booted = list(live), list(booted)
        self._slots = screening_slots(need)
        self._seen: dict[tuple[Choice, str], Seen] = {}
        self._against: list[str] = []
        """The loads that a choice is screened under: those that have broken one."""
        self._holding: Choice | None = None

    def run(self) -> SearchResult:
        result = SearchResult()
        for _ in range(CONFIRMATIONS):
            try:
                self._find()
            except OutOfTimeError:
                result.out_of_time = True
            result.hardest = self._against[0] if self._against else ""
            if self._holding is None:
                result.choice = self._best()
                break
            result.choice = self._holding
            try:
                result.confirmed, failing = self.lab.confirm(result.choice)
            except OutOfTimeError:
                result.out_of_time, failing = True, []
            if result.confirmed or result.out_of_time or not failing:
                break
            self._against = list(dict.fromkeys([*failing, *self._against]))
            self._slots, self._holding = self._slots * _STRICTER, None
        result.without = dict(self._evidence(result.choice))
        return result

    def _find(self) -> None:
        nothing: Choice = frozenset()
        if not self._against:
            rates = {load: self._screen(nothing, load).rate for load in self.loads}
            self._against = [max(rates, key=lambda load: rates[load])]
        while (choice := self._a_group_that_holds()) is not None:
            self._holding = choice
            choice = self._holding = self._cut_down(choice)
            broken = next((load for load in self.loads if not self._holds(choice, [load])), None)
            if broken is None:
                return
            self._holding = None
            if broken in self._against:
                return
            self._against.append(broken)

    def _a_group_that_holds(self) -> Choice | None:
        """Reboots come last. If even everything fails, some setting may do harm."""
        if self._holds(frozenset()):
            return frozenset()
        hints = self.lab.suggest(self._against[0], self._slots // _FIRST_SHARE)
        self.live.sort(key=lambda name: name not in hints)
        suggested = [name for name in self.live if name in hints]
        for group in map(frozenset, (suggested, self.live, [*self.live, *self.booted])):
            if self._holds(group):
                return group
        for name in reversed([*self.booted, *self.live]):
            if self._holds(rest := group - {name}):
                return rest
            if self._worst_rate(rest) < self._worst_rate(group) / 2:
                group = rest
        return None

    def _cut_down(self, choice: Choice) -> Choice:
        """What needs a reboot is settled first, so that the other trials share one boot."""
        booted, live = (
            [name for name in own if name in choice] for own in (self.booted, self.live)
        )
        kept = self._needed(frozenset(live), booted, changed=True)
        self._holding = kept | frozenset(live)
        return kept | self._needed(kept, live, changed=True)

    def _needed(self, given: Choice, names: Sequence[str], changed: bool) -> Choice:
        """The fewest of ``names`` with which ``given`` holds. With all of them it does."""
        if not names or (changed and self._holds(given)):
            return frozenset()
        if len(names) == 1:
            return frozenset(names)
        first, second = names[: len(names) // 2], names[len(names) // 2 :]
        of_second = self._needed(given | frozenset(first), second, changed=True)
        return of_second | self._needed(given | of_second, first, changed=bool(of_second))

    def _holds(self, choice: Choice, loads: Sequence[str] = ()) -> bool:
        limit = self.need.max_miss_rate
        holds = all(self._screen(choice, load).rate <= limit for load in loads or self._against)
        if holds and self._holding is not None and not loads and choice < self._holding:
            self._holding = choice
        return holds

    def _screen(self, choice: Choice, load: str) -> Seen:
        """A short first part drops a trial that already has more misses than the whole may."""
        seen = self._seen.get((choice, load), Seen(0, 0))
        for goal in (self._slots // _FIRST_SHARE, self._slots):
            if seen.slots < goal and seen.misses <= self.need.max_miss_rate * self._slots:
                more = self.lab.screen(choice, load, goal - seen.slots)
                seen = self._seen[choice, load] = Seen(seen.misses + more.misses, goal)
        return seen

    def _worst_rate(self, choice: Choice) -> float:
        seen = (self._seen.get((choice, load)) for load in self.loads)
        return max((each.rate for each in seen if each), default=math.inf)

    def _best(self) -> Choice:
        """Of those that met the hardest load."""
        tried = [choice for choice, load in self._seen if load in self._against[:1]]
        return min(tried, key=lambda each: (self._worst_rate(each), len(each)), default=frozenset())

    def _evidence(self, kept: Choice) -> Iterator[tuple[str, Seen]]:
        for name in kept:
            lacking = [
                (len(choice), -seen.rate, seen)
                for (choice, _), seen in self._seen.items()
                if name not in choice and kept - {name} <= choice
            ]
            if lacking:
                yield name, min(lacking)[2]
