"""What stands beside any figures of a campaign: its lacks, its discards and its platform."""

from __future__ import annotations

from collections.abc import Sequence

from jitterlab.analysis.cells import ledger_notes, objections
from jitterlab.analysis.verdict import Judgement
from jitterlab.report.formats import Column, Table, table_of
from jitterlab.store.run import Run


def account_lines(runs: Sequence[Run], accept_discarded: bool = False) -> list[str]:
    """Each discarded attempt, and whatever is missing, unread or mixed.

    Invalid and skipped runs that nothing replaced are left to the table of runs.
    """
    lacks = [
        f"Not accounted for: {text}"
        for code, text in objections(runs, accept_discarded)
        if code not in ("discarded", "unanswered")
    ]
    return [*lacks, *ledger_notes(runs, accept_discarded)]


def platform_table(judgements: Sequence[Judgement]) -> Table | None:
    """A row for each cell in which the platform stalled, or whose stalls have a period."""
    stalled = [(j.cell.label, j.platform) for j in judgements if j.platform]
    if not stalled:
        return None
    blame = ["yes" if found.accounts_for_tail else "not shown" for _, found in stalled]
    return table_of(
        Column("cell", [label for label, _ in stalled]),
        Column("stalls", [found.sentence for _, found in stalled]),
        Column("the platform made the tail", blame),
    )
