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
class Study:
    """A table or figure is None when the data has nothing for it."""

    name: str
    citation: str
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
    """The study made of a package's modules ``cells``, ``claims``, ``tables`` and ``figures``."""
    cells, claims, tables, figures = (
        import_module(f"{package}.{name}") for name in ("cells", "claims", "tables", "figures")
    )
    return Study(
        package.rpartition(".")[2],
        citation,
        cells.conditions_of,
        cells.run_figures,
        getattr(cells, "published_entries", None),
        claims.CLAIMS,
        tables.TABLES,
        figures.FIGURES,
        setup,
        metric,
    )
