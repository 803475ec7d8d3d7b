"""A campaign as the flat tables that students work on. Times are floats, in microseconds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

from jitterlab import api
from jitterlab.analysis.cells import MeasuredCell, group, into_cells, load, unique
from jitterlab.analysis.summary import cell_timeliness
from jitterlab.analysis.timeliness import together
from jitterlab.errors import InputError
from jitterlab.report import plots
from jitterlab.store.measurements import Outcome
from jitterlab.store.run import Run

UNTUNED = "none"
LETTERS = {"P": "priority", "M": "lock_memory", "C": "cpu", "S": "spin_ns"}
_METRICS = {"ping": ("rtt", "response"), "cycle": ("wakeup", "period")}


def tuning_of(probe: Mapping[str, Any]) -> str:
    """The letters of the per-process settings in a run's recorded probe options."""
    used = {name for name, value in probe.items() if value or (name == "cpu" and value is not None)}
    return "".join(letter for letter, name in LETTERS.items() if name in used) or UNTUNED


class Dataset:
    """The valid runs of one probe mode, with one cell for each combination of ``factors``."""

    def __init__(self, campaign: Path, mode: str, factors: Sequence[str]) -> None:
        self.campaign, self.mode, self.factors = campaign, mode, list(factors)
        runs = load(campaign)
        usable = [run for run in runs if _usable(run, mode)]
        if not usable:
            raise InputError(f"{campaign} has no valid run with samples of `jitterprobe {mode}`")
        cells = sorted(into_cells(usable), key=lambda cell: _levels(cell)["load"] != "idle")
        alike = group(cells, lambda cell: tuple(_levels(cell)[name] for name in factors))
        self._cells = [members[0] for members in alike.values()]
        self._runs = [(run, _levels(cell)) for cell in self._cells for run in cell.runs]
        self._left_out = len(runs) - len(self._runs)

    def __str__(self) -> str:
        marks = unique(mark for cell in self._cells for mark in cell.marks) or ["measured"]
        text = (
            f"{self.campaign.name} ({', '.join(marks)}): {len(self._cells)} cells, "
            f"{len(self._runs)} runs, {len(self.samples):,} slots"
        )
        if self._left_out:
            text += f"\nLeft out: {self._left_out} runs that are not valid or not for this lab"
        return text

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A row for each slot, in order. A time that a slot does not have is NaN."""
        tables = [_slots(run, _METRICS[self.mode]) for run, _ in self._runs]
        labels = self._labels.loc[self._labels.index.repeat([len(table) for table in tables])]
        slots = pd.concat(tables, ignore_index=True)
        names = pd.Index([outcome.name.lower() for outcome in Outcome])
        slots["outcome"] = pd.Categorical.from_codes(slots["outcome"].to_numpy() - 1, names)
        return labels.reset_index(drop=True).join(slots)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with the figures of its round trips or wake-up latencies."""
        figures = api.summary(self.paths(), metric=_METRICS[self.mode][0])
        columns = ["run", "count", *(name for name in figures if str(name).endswith("_us"))]
        return self._labels.merge(figures[columns], on="run")

    def paths(self, **levels: Any) -> list[Path]:
        """The folders of the runs with these levels, for the functions of ``jitterlab``."""
        for name in levels.keys() - set(self.factors):
            raise InputError(f"'{name}' is not a factor; this lab has {', '.join(self.factors)}")
        paths = [run.path for run, own in self._runs if levels.items() <= own.items()]
        if not paths:
            known = {name: unique(own[name] for _, own in self._runs) for name in levels}
            raise InputError(f"no run has {levels}; the levels are {known}")
        return paths

    def values(self, column: str, **levels: Any) -> NDArray[np.float64]:
        """One column of ``samples`` for the runs with these levels, without the NaNs."""
        names = [path.name for path in self.paths(**levels)]
        chosen = self.samples.loc[self.samples["run"].isin(names), column]
        return np.array(chosen.dropna(), float)

    @cached_property
    def slowest(self) -> dict[str, Any]:
        """The levels of the cell with the highest maximum."""
        row = self.runs.nlargest(1, "max_us")[self.factors].to_dict("records")[0]
        return {str(name): level for name, level in row.items()}

    def mark(self, ax: Axes) -> None:
        """Add the deadline and the missing slots to a plot that has microseconds on its y axis."""
        timeliness = [cell_timeliness(cell) for cell in self._cells]
        plots.mark_linear(ax, "y", timeliness)
        plots.note_missing(ax, together(timeliness))

    def setting(self, name: str) -> Any:
        """A recorded probe option of the first run, such as ``period_ns``."""
        return self._runs[0][0].record.requested["probe"][name]

    def verdicts(self, **requirement: Any) -> pd.DataFrame:
        """``jitterlab.check`` for each cell, under this lab's factors."""
        rows = [
            {name: _levels(cell)[name] for name in self.factors}
            | api.check([run.path for run in cell.runs], **requirement)
            .loc[0, ["verdict", "slots", "misses", "reason"]]
            .to_dict()
            for cell in self._cells
        ]
        return pd.DataFrame(rows)

    @cached_property
    def _labels(self) -> pd.DataFrame:
        return pd.DataFrame(
            {**{name: own[name] for name in self.factors}, "run": run.record.run}
            for run, own in self._runs
        )


def _slots(run: Run, metrics: Sequence[str]) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for metric in metrics:
        blocks = list(run.blocks(metric, ["outcome"]))
        columns["outcome"] = np.concatenate([np.asarray(block.outcome) for block in blocks])
        columns[f"{metric}_us"] = np.concatenate(
            [
                np.where(0 if b.absent is None else b.absent, np.nan, b.value_ns / 1000)
                for b in blocks
            ]
        )
    return pd.DataFrame(columns)


def _usable(run: Run, mode: str) -> bool:
    record = run.record
    return (
        record.status == "valid"
        and run.from_probe
        and record.requested.get("probe", {}).get("mode") == mode
    )


def _levels(cell: MeasuredCell) -> dict[str, Any]:
    """Read from what was requested, so that the names of an experiment's axes do not matter."""
    requested = cell.first.record.requested
    probe = requested["probe"]
    loads = unique(job["name"] for job in requested.get("loads", []))
    return {
        "cell": cell.label,
        "transport": probe.get("transport"),
        "size": probe.get("size"),
        "tuning": tuning_of(probe),
        "load": cell.first.record.factors.get("load") or "+".join(loads) or "idle",
    }
