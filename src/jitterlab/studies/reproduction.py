"""One study on one campaign: what a notebook shows and the pipeline saves."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import TypeVar

from matplotlib.figure import Figure

from jitterlab.analysis.cells import any_emulated, discarded, factor_label, ledger_notes, unique
from jitterlab.analysis.distribution import describe
from jitterlab.errors import unknown_name
from jitterlab.report.wording import counted
from jitterlab.store.run import Run
from jitterlab.studies.account import doubts_about
from jitterlab.studies.accounting import receive_entries
from jitterlab.studies.claims import UNTESTABLE, Assessment, Finding, judge
from jitterlab.studies.drawing import Picture, styled
from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import EMULATED, MEASURED, PUBLISHED, STALLS, Measured
from jitterlab.studies.parameters import read_parameters
from jitterlab.studies.published import read_published
from jitterlab.studies.setup import setup_table
from jitterlab.studies.sheet import Entry, Sheet
from jitterlab.studies.study import Data, Study

STALLED = "stalled"
STANDINGS = (MEASURED, STALLED, EMULATED, PUBLISHED)
"""What a campaign's timing is worth, the best first. Only the first decides a paper's claims."""
_STALLED_SHARE = 0.1  # Of a campaign's cells. With fewer, only the tests of those cannot tell.
_RULED = f"({STALLS} rule this campaign)"
_Made = TypeVar("_Made")


class Absent(str):
    """Stands in a notebook for a table or figure that the campaign has no runs for."""

    def __repr__(self) -> str:
        return str(self)


class Reproduction:
    def __init__(
        self, study: Study, runs: Sequence[Run], lab: Path, accept_discarded: bool = False
    ) -> None:
        self.study, self._lab = study, lab
        self.parameters = read_parameters(lab)
        self.accept_discarded = accept_discarded or self.parameters.claims.accept_discarded
        self.data = Data(
            Measured(runs, study.conditions_of, study.metric),
            read_published(lab, study.name) if study.published_entries else [],
            [row for row in read_published(lab, "stated") if row["study"] == study.name],
        )

    def joined_with(self, others: Sequence[Reproduction]) -> Reproduction:
        runs = [run for each in (self, *others) for run in each.data.measured.runs]
        return Reproduction(self.study, runs, self._lab, self.accept_discarded)

    @cached_property
    def campaign_names(self) -> list[str]:
        return unique(map(_campaign_of, self.data.measured.runs))

    @property
    def name(self) -> str:
        return ", ".join(self.campaign_names)

    @cached_property
    def standing(self) -> str:
        """One of ``STANDINGS``."""
        measured = self.data.measured
        if not measured.runs:
            return PUBLISHED
        if any_emulated(measured.runs):
            return EMULATED
        stalled = [group.stalled for group in measured.select()]
        return STALLED if any(stalled) and fmean(stalled) >= _STALLED_SHARE else MEASURED

    @property
    def why_undeciding(self) -> str | None:
        if self.standing == EMULATED:
            return "no: the timing is emulated"
        if self.standing == STALLED:
            return "no: the platform's stalls rule it"
        return None if self.data.measured.select() else "no: it has no valid run of this study"

    def table(self, name: str) -> Exhibit | Absent:
        """One of the paper's tables, published beside measured. ``.frame`` is a DataFrame."""
        table = _named("table", name, self.study.tables)(self.data)
        if table and self.standing == STALLED:
            return replace(table, title=f"{table.title} {_RULED}")
        return table or _absent(name)

    def figure(self, name: str) -> Picture | Absent:
        """One of the paper's figures. ``.figure`` is matplotlib's."""
        figure = self.draw(name)
        return Picture(figure) if figure else _absent(name)

    def draw(self, name: str) -> Figure | None:
        with styled():
            figure = _named("figure", name, self.study.figures)(self.data)
        if figure and self.standing == STALLED and STALLS not in (title := figure.get_suptitle()):
            figure.texts[0].set_text(f"{title} {_RULED}")
        return figure

    def verdicts(self) -> Exhibit:
        """A row for each claim."""
        rows = [
            {
                "claim": here.claim.name,
                "statement": here.claim.text,
                "published tables": "no figures" if paper.verdict == UNTESTABLE else paper.verdict,
                "verdict": here.verdict,
                "why": here.reason or None,
            }
            for paper, here in zip(self.on_published, self.on_measured, strict=True)
        ]
        return Exhibit("Verdicts", rows, " ".join(self.verdict_notes()))

    def verdict_notes(self) -> list[str]:
        notes = []
        if self.data.measured.source == EMULATED:
            notes.append("The timing is emulated, so no claim gets a verdict.")
        if attempts := discarded(self.data.measured.runs):
            notes.append(f"The account names {counted(len(attempts), 'discarded attempt')}.")
        if self.accept_discarded:
            notes.append("accept_discarded is set.")
        return notes

    def account(self) -> Exhibit | Absent:
        """What the campaign lacks or threw away, and where the platform stalled it."""
        runs = self.data.measured.runs
        found = [("not accounted for", text) for text in self.doubts]
        found += [("note", text) for text in ledger_notes(runs, self.accept_discarded)]
        for group in self.data.measured.select():
            if stalls := group.platform:
                kind = "the platform makes the tail" if stalls.accounts_for_tail else "stalls"
                found.append((kind, f"{factor_label(group.conditions)}: {stalls.sentence}"))
        if not found:
            return Absent("No run is missing, mixed or discarded, and no platform stall was found.")
        return Exhibit("The account", [{"kind": kind, "what": text} for kind, text in found])

    def evidence(self) -> Exhibit:
        """A row for each numeric test behind the verdicts."""
        rows = [
            {
                "claim": here.claim.name,
                "quantity": found.check.text,
                "must be": found.check.wanted,
                "published": short(stated.value),
                "measured": short(found.value),
                "taken from": _basis(found),
                "interval": _span(found),
                "repeats": found.repeats,
                "result": found.verdict,
                "why": found.reason or None,
            }
            for paper, here in zip(self.on_published, self.on_measured, strict=True)
            for stated, found in zip(paper.findings, here.findings, strict=True)
        ]
        options = self.parameters.claims
        note = (
            f"A claim's intervals hold together at {options.confidence * 100:g}% confidence, and "
            f"need {options.least_repeats} repeats. A published figure is one run, so it has none. "
            "A maximum includes stalls, and is that of a cell's worst repeat."
        )
        return Exhibit("Evidence", rows, note)

    def setup(self) -> Exhibit:
        """How this lab differs from the paper's."""
        return setup_table(self.study.setup, self.data.measured)

    @cached_property
    def on_published(self) -> list[Assessment]:
        entries_of = self.study.published_entries
        return self._judged(Sheet(entries_of(self.data) if entries_of else [], published=True))

    @cached_property
    def on_measured(self) -> list[Assessment]:
        untried = self.data.measured.untried
        entries = [*self.entries, *receive_entries(self.data.measured)]
        return self._judged(Sheet(entries, doubts=self.doubts, untried=untried))

    @cached_property
    def entries(self) -> list[Entry]:
        """The timing of each valid run."""
        return list(self._entries())

    @cached_property
    def doubts(self) -> list[str]:
        return doubts_about(self.data.measured.runs, self.accept_discarded)

    def _judged(self, sheet: Sheet) -> list[Assessment]:
        return [judge(claim, sheet, self.parameters.claims) for claim in self.study.claims]

    def _entries(self) -> Iterator[Entry]:
        for group in self.data.measured.select():
            stalls = group.platform
            platform = stalls.sentence if stalls and stalls.accounts_for_tail else None
            for place, run in enumerate(group.runs):
                found = describe([run], group.metric)
                repeat = place if run.record.repeat is None else run.record.repeat
                figures = self.study.figures_of([run], found)
                yield Entry(
                    group.conditions,
                    figures,
                    repeat,
                    found.slots,
                    emulated=group.source == EMULATED,
                    platform=platform,
                    doubt=self.data.measured.doubt(group),
                    campaign=_campaign_of(run),
                )


def _campaign_of(run: Run) -> str:
    return run.ledger.name if run.ledger else run.path.name


def _named(kind: str, name: str, makers: Mapping[str, _Made]) -> _Made:
    if name not in makers:
        raise unknown_name(kind, name, makers)
    return makers[name]


def _absent(name: str) -> Absent:
    return Absent(f"This campaign has no valid runs that {name} could show.")


def short(value: float | None) -> str | None:
    """Three significant digits, and all of a whole number's."""
    if value is None:
        return None
    if abs(value) >= 1e9 or 0 < abs(value) < 1e-4:
        return f"{value:.1e}"
    decimals = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:.{max(0, decimals)}f}"


def measured_text(found: Finding) -> str | None:
    """The value with its interval, which is always that over all repeats."""
    if found.value is None:
        return None
    span = _span(found)
    if found.on_worst:
        return f"{short(found.value)} in the worst repeats" + (f" (all: {span})" if span else "")
    return f"{short(found.value)} ({span})" if span else short(found.value)


def _basis(found: Finding) -> str | None:
    if found.value is None:
        return None
    return "worst repeats" if found.on_worst else "all repeats"


def _span(found: Finding) -> str | None:
    """No quantity is negative, whatever a linear interval says."""
    return found.interval and " to ".join(str(short(max(0, end))) for end in found.interval)
