"""Where the time goes: the parts of a cell's timestamped responses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jitterlab.analysis.cells import MeasuredCell
from jitterlab.analysis.distribution import nearest_rank
from jitterlab.analysis.summary import microseconds, shown_marks, shown_runs
from jitterlab.analysis.tally import Ints, Tally
from jitterlab.errors import InputError
from jitterlab.store.record import PARTS, PARTS_WITHOUT_LOG

SELECTIONS = {"all": 0.0, "slowest 1%": 99.0, "slowest": 100.0}
"""Which slots a row is about: those from this percentile of the response time up."""
ALL_PARTS = (*PARTS[:-1], "remote", PARTS[-1])


def part_rows(cell: MeasuredCell) -> list[dict[str, Any]]:
    """A row for each selection, or none without timestamps.

    Percentiles of parts do not add up, but their means over the same slots do.
    """
    runs = shown_runs(cell)
    if not runs or not all(run.parts for run in runs):
        return []
    names = PARTS if all(run.parts == PARTS for run in runs) else PARTS_WITHOUT_LOG

    def read() -> Iterator[Ints]:
        return (block for run in runs for block in run.side_by_side(names))

    totals = Tally(lambda: (block.sum(axis=0) for block in read()))
    if not totals.count:
        return []
    bounds = totals.at_ranks([nearest_rank(p, totals.count) for p in SELECTIONS.values()])
    sums, counts = np.zeros((len(bounds), len(names))), [0] * len(bounds)
    for block in read():
        total = block.sum(axis=0)
        for place, bound in enumerate(bounds):
            chosen = block[:, total >= bound]
            sums[place] += chosen.sum(axis=1, dtype=np.float64)
            counts[place] += chosen.shape[1]
    rows = []
    for selection, summed, count in zip(SELECTIONS, sums, counts, strict=True):
        means = dict(zip(names, (summed / count).tolist(), strict=True))
        rows.append(
            {
                "cell": cell.label,
                "marks": shown_marks(cell),
                "of": selection,
                "slots": count,
                **{f"{name}_us": microseconds(means.get(name)) for name in ALL_PARTS},
                "response_us": microseconds(sum(means.values())),
                "factors": cell.first.record.factors,
            }
        )
    return rows


def required_part_rows(cells: Sequence[MeasuredCell]) -> list[dict[str, Any]]:
    if rows := [row for cell in cells for row in part_rows(cell)]:
        return rows
    raise InputError("these runs have no timestamped round trip; measure with `timestamps` set")
