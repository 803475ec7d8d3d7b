"""What the samples of some runs do not show: their deadline, missing slots and longest gap."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jitterlab.analysis.cells import unique
from jitterlab.analysis.distribution import Distribution, combine
from jitterlab.analysis.gaps import worst_gap_ns
from jitterlab.analysis.requirement import requirement_of
from jitterlab.store.run import Run


@dataclass(frozen=True)
class Timeliness:
    deadlines_ns: list[int]  # Each different one; none if the runs record none.
    period_ns: int | None
    missing: int | None  # Lost and skipped slots. None if the tool did not count them.
    slots: int
    longest_gap_ns: int | None

    @property
    def missing_share(self) -> float:
        return self.missing / self.slots if self.missing else 0.0


def timeliness(
    runs: Sequence[Run], found: Distribution, options: Mapping[str, Any] | None = None
) -> Timeliness:
    """``found`` describes the runs. A deadline in ``options`` replaces theirs, as in ``check``."""
    needs = (requirement_of(run, options or {}) for run in runs)
    periods = ((run.record.requested.get("probe") or {}).get("period_ns") for run in runs)
    counted = found.lost is not None or found.skipped is not None
    return Timeliness(
        unique(need.deadline_ns for need in needs if need),
        next(periods, None),
        found.absent if counted else None,
        found.scheduled or found.slots,
        worst_gap_ns(runs),
    )


def together(cells: Sequence[Timeliness]) -> Timeliness:
    """Several cells as one. The slots of a tool that counts no missing ones are left out."""
    counted = [cell for cell in cells if cell.missing is not None]
    return Timeliness(
        unique(deadline for cell in cells for deadline in cell.deadlines_ns),
        cells[0].period_ns if cells else None,
        combine(sum, (cell.missing for cell in counted)),
        sum(cell.slots for cell in counted),
        combine(max, (cell.longest_gap_ns for cell in cells)),
    )
