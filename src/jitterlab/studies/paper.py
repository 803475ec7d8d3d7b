"""One paper over all its campaigns: what its notebook shows and its page holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from matplotlib.figure import Figure

from jitterlab.analysis import cells
from jitterlab.errors import unknown_name
from jitterlab.studies.campaigns import joined
from jitterlab.studies.claims import FAILS, HOLDS, INCONCLUSIVE, UNTESTABLE, Assessment, Claim
from jitterlab.studies.drawing import Picture, shows_runs
from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import MEASURED, PUBLISHED, caption
from jitterlab.studies.reproduction import (
    STALLED,
    STANDINGS,
    Absent,
    Reproduction,
    measured_text,
    short,
)
from jitterlab.studies.study import Study

_Made = TypeVar("_Made")


class Shown(list[Picture | Exhibit | Absent]):
    """Figures or tables, which a notebook shows one below the other."""

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(*self)  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class Tested:
    """A claim on the published tables, and on each set of campaigns that can decide it."""

    published: Assessment
    measured: list[tuple[Reproduction, Assessment]]

    @property
    def claim(self) -> Claim:
        return self.published.claim

    @property
    def verdict(self) -> str:
        """The worst of them, so that a second campaign never covers up the first."""
        verdicts = {assessment.verdict for _, assessment in self.measured}
        return next((w for w in (FAILS, INCONCLUSIVE, HOLDS) if w in verdicts), UNTESTABLE)


class Paper:
    """``sets`` has a ``Reproduction`` for each set of campaigns that is read as one."""

    def __init__(
        self, study: Study, campaigns: Sequence[Path], lab: Path, accept_discarded: bool = False
    ) -> None:
        self.study = study
        reproduce = partial(Reproduction, study, lab=lab, accept_discarded=accept_discarded)
        self.published = reproduce([])
        self._campaigns = [reproduce(cells.load(folder)) for folder in campaigns]
        self.sets = joined(self._campaigns)
        self.deciding = [each for each in self.sets if each.standing == MEASURED]
        self.tested = [self._tested(place) for place in range(len(study.claims))]

    def _tested(self, place: int) -> Tested:
        found = ((each, each.on_measured[place]) for each in self.deciding)
        decided = [(each, own) for each, own in found if own.verdict != UNTESTABLE]
        return Tested(self.published.on_published[place], decided)

    def findings(self) -> Exhibit | Absent:
        """Each test of the claims that could be tested, published beside measured."""
        reasons = cells.unique(own.reason for t in self.tested for _, own in t.measured)
        marks = {reason: f"({n})" for n, reason in enumerate(filter(None, reasons), 1)}
        rows = [row for tested in self.tested for row in self._finding_rows(tested, marks)]
        if not rows:
            return Absent("No campaign here can decide a claim.")
        notes = cells.unique(note for each in self.deciding for note in each.verdict_notes())
        confidence = self.published.parameters.claims.confidence
        notes.append(
            f"In brackets is the interval over the repeats, at {confidence * 100:g}% confidence "
            "for the whole claim. A published figure is one run; '-' means that the paper has none."
        )
        footnotes = [f"{mark} {reason}" for reason, mark in marks.items()]
        return Exhibit("Findings", rows, " ".join(notes), footnotes=footnotes)

    def _finding_rows(self, tested: Tested, marks: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        for each, own in tested.measured:
            lead = {"claim": tested.claim.text}
            if len(self.deciding) > 1:
                lead["campaign"] = each.name
            lead["verdict"] = f"{own.verdict} {marks[own.reason]}" if own.reason else own.verdict
            for stated, found in zip(tested.published.findings, own.findings, strict=True):
                test = {"test": found.check.text, "must be": found.check.wanted}
                figures = {"published": short(stated.value), "measured": measured_text(found)}
                yield lead | test | figures
                lead = dict.fromkeys(lead, "")

    def untested(self) -> Exhibit | Absent:
        """The claims that no campaign can decide, by the bench that would."""
        rows = []
        left = (tested for tested in self.tested if not tested.measured)
        for bench, own in cells.group(left, lambda tested: tested.claim.bench).items():
            lead = {"bench": bench.text, "experiment": bench.experiment} if bench else {}
            for tested in own:
                rows.append(lead | {"claim": tested.claim.text})
                if (verdict := tested.published.verdict) != UNTESTABLE:
                    rows[-1]["on the paper's tables"] = verdict
                lead = dict.fromkeys(lead, "")
        if not rows:
            return Absent("Every claim was tested.")
        note = "Give the experiment -e repeats=5, as one run decides nothing."
        return Exhibit("What another bench would test", rows, note)

    def campaigns(self) -> Exhibit | Absent:
        """A row for each campaign, which says whether it can decide a claim."""
        rows = [
            {
                "campaign": each.name,
                "cells": len(each.data.measured.select()),
                "runs": caption(each.data.measured.select()),
                "decides claims": each.why_undeciding or "yes",
            }
            for each in sorted(self._campaigns, key=lambda each: STANDINGS.index(each.standing))
        ]
        return Exhibit("The campaigns", rows) if rows else Absent("This paper has no campaign.")

    def runs(self) -> pd.DataFrame:
        """A row for each valid run, with the figures that the claims test, in microseconds.

        ``timing`` is ``measured``, ``stalled`` or ``emulated``. Tracing costs time, so a traced run
        is left out where untraced ones are read with it.
        """
        rows = [
            {"campaign": entry.campaign, "timing": each.standing, "repeat": entry.repeat}
            | {**entry.conditions, **entry.figures}
            for each in self.sets
            for entry in each.entries
        ]
        return pd.DataFrame(rows, columns=["campaign", "timing", "repeat", *self.study.columns])

    def figures(self, *names: str, timing: str | None = None) -> Shown:
        """Each from the best campaigns that have it, or from those of one ``timing``.

        Measured come before stalled, then emulated, and last the published figures alone.
        """
        found = self._best(names, timing, figure_of)
        return Shown(each if isinstance(each, Absent) else Picture(each) for each in found)

    def tables(self, *names: str, timing: str | None = None) -> Shown:
        """As ``figures``. Each has a ``.frame``."""
        return Shown(self._best(names, timing, table_of))

    def accounts(self) -> Shown:
        """For the campaigns with real timing: what is missing or stalled, and the set-up."""
        real = (each for each in self.sets if each.standing in (MEASURED, STALLED))
        return Shown(
            shown
            for each in real
            for shown in (Absent(f"{each.name}:"), each.account(), each.setup())
        )

    def _best(
        self,
        names: Sequence[str],
        timing: str | None,
        make: Callable[[Reproduction, str], _Made | None],
    ) -> Iterator[_Made | Absent]:
        if timing not in (None, *STANDINGS):
            raise unknown_name("timing", str(timing), STANDINGS)
        lacking = []
        for name in names:
            for standing in [timing] if timing else STANDINGS:
                sets = [each for each in (*self.sets, self.published) if each.standing == standing]
                if made := [found for each in sets if (found := make(each, name))]:
                    yield from made
                    break
            else:
                lacking.append(name)
        if lacking:
            kind = f"{timing} " if timing else ""
            yield Absent(f"No {kind}campaign has the runs for {', '.join(lacking)}.")


def figure_of(source: Reproduction, name: str) -> Figure | None:
    """None if it would show nothing of these campaigns."""
    figure = source.draw(name)
    return figure if figure and (source.standing == PUBLISHED or shows_runs(figure)) else None


def table_of(source: Reproduction, name: str) -> Exhibit | None:
    """None if it would show nothing of these campaigns."""
    table = source.table(name)
    if isinstance(table, Absent):
        return None
    own = any(row.get("source") != PUBLISHED for row in table.rows)
    return table if own or source.standing == PUBLISHED else None
