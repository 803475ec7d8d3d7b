"""What defines a study, and the data that its tables and figures are made from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module

from matplotlib.figure import Figure

from jitterlab.analysis.distribution import Distribution
from jitterlab.store.record import RunRecord
from jitterlab.store.run import Run
from jitterlab.studies.claims import Claim
from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import Measured
from jitterlab.studies.published import Row
from jitterlab.studies.sheet import Conditions, Entry

Figures = Mapping[str, float | None]


@dataclass(frozen=True)
class Data:
    measured: Measured
    published: list[Row]  # The paper's tables.
    stated: list[Row]  # Figures from its prose.


@dataclass(frozen=True)
class Section:
    """A part of the paper's page. ``text`` says how to read it, whatever the data."""

    heading: str
    text: str
    figures: Sequence[str] = ()
    tables: Sequence[str] = ()
    experiments: Sequence[str] = ()  # That give its figures, if not the paper's main one.


@dataclass(frozen=True)
class Study:
    """A table or figure is None when the data has nothing for it."""

    name: str
    citation: str
    question: str
    method: str
    sections: Sequence[Section]
    columns: Sequence[str]  # The names of a cell's conditions, then of a run's figures.
    conditions_of: Callable[[RunRecord], Conditions | None]  # None: not a cell of this study.
    figures_of: Callable[[Sequence[Run], Distribution], Figures]
    published_entries: Callable[[Data], list[Entry]] | None  # None: the paper has no tables.
    claims: Sequence[Claim]
    tables: Mapping[str, Callable[[Data], Exhibit | None]]
    figures: Mapping[str, Callable[[Data], Figure | None]]
    setup: Mapping[str, str]  # The paper's lab, by the aspects in ``setup.py``.
    metric: str | None = None  # In place of each run's own.


def study_in(
    package: str, *, citation: str, setup: Mapping[str, str], metric: str | None = None
) -> Study:
    """The study made of a package's modules of the ``names`` below."""
    names = ("cells", "claims", "tables", "figures", "outline")
    cells, claims, tables, figures, outline = (import_module(f"{package}.{n}") for n in names)
    return Study(
        package.rpartition(".")[2],
        citation,
        outline.QUESTION,
        outline.METHOD,
        outline.SECTIONS,
        cells.COLUMNS,
        cells.conditions_of,
        cells.run_figures,
        getattr(cells, "published_entries", None),
        claims.CLAIMS,
        tables.TABLES,
        figures.FIGURES,
        setup,
        metric,
    )
