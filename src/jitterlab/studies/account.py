"""What a study must say of its campaign, and what keeps a claim from holding."""

from __future__ import annotations

from collections.abc import Sequence

from jitterlab.analysis.cells import MeasuredCell, into_cells, objections
from jitterlab.store.record import is_fault
from jitterlab.store.run import Run


def never_tried(cell: MeasuredCell) -> bool:
    """Whether the lab could not do the cell, as a bench with one link cannot do the other's."""
    return all(run.record.status == "skipped" and not is_fault(run.record) for run in cell.runs)


def doubts_about(runs: Sequence[Run], accept_discarded: bool) -> list[str]:
    """The ledger's objections. A cell that was never tried matters only to claims that need it."""
    untried = {
        f"{cell.label}: {text}"
        for cell in into_cells(runs)
        if never_tried(cell)
        for code, text in cell.objections(accept_discarded)
        if code == "unanswered"
    }
    return [text for _, text in objections(runs, accept_discarded) if text not in untried]
