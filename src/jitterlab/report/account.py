"""What stands beside any figures of a campaign: its lacks, its discards and its platform."""

from __future__ import annotations

from collections.abc import Sequence

from jitterlab.analysis.cells import ledger_notes, objections
from jitterlab.analysis.verdict import Judgement
from jitterlab.report.formats import Column, Table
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
    rows = []
    for judgement in judgements:
        if found := judgement.platform:
            blame = "yes" if found.accounts_for_tail else "not shown"
            rows.append((judgement.cell.label, found.sentence, blame))
    if not rows:
        return None
    columns = zip(
        ("cell", "stalls", "the platform made the tail"), zip(*rows, strict=True), strict=True
    )
    return Table([Column(title, list(cells)) for title, cells in columns])
