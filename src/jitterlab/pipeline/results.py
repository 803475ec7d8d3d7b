"""A campaign's tables, report and metrics."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from jitterlab.analysis.cells import discarded, load, objections
from jitterlab.analysis.distribution import combine
from jitterlab.analysis.summary import cell_row, summary_rows
from jitterlab.analysis.verdict import judge_all
from jitterlab.common.files import write_json
from jitterlab.pipeline.layout import METRICS, REPORT, TABLES
from jitterlab.report import formats, tables
from jitterlab.report.account import account_lines
from jitterlab.report.output import write_output
from jitterlab.report.page import render
from jitterlab.store.record import STATUSES


def write_tables_and_report(campaign: Path, results: Path) -> None:
    runs = load(campaign)
    rows = summary_rows(runs)
    judgements = judge_all(runs, {})
    verdicts = [judgement.row() for judgement in judgements]
    cells = [cell_row(judgement.cell, None) for judgement in judgements]
    for cell in cells:  # A plot shows only this column, and a mark must not get lost.
        missing = (cell["lost"] or 0) + (cell["skipped"] or 0)
        marks = [*cell["marks"], f"{missing} slots missing"] if missing else cell["marks"]
        if marks:
            cell["cell"] += f" ({', '.join(marks)})"
    lines = account_lines(runs)
    account = [formats.Table([formats.Column("The account", lines)])] if lines else []
    summary = [tables.run_table(rows), *account]
    texts = (
        formats.as_csv([formats.with_factor_columns(row) for row in rows]),
        "\n".join(map(formats.as_markdown, summary)),
        "\n".join(map(formats.as_latex, summary)),
        formats.as_csv([formats.with_factor_columns(row) for row in verdicts]),
        formats.as_csv(cells),
    )
    for name, text in zip(TABLES, texts, strict=True):
        write_output(results / name, text)
    write_output(results / REPORT, render(runs, {}))
    valid = [row for row in rows if row["status"] == "valid"]
    statuses = Counter(row["status"] for row in rows)
    metrics = {
        "timing": "+".join(sorted({str(row["origin"]) for row in valid})) or None,
        "runs": {status: statuses[status] for status in STATUSES},
        "samples": sum(row["count"] or 0 for row in valid),
        "missed_deadlines": combine(sum, (row["missed_deadlines"] for row in valid)),
        "max_us": combine(max, (row["max_us"] for row in valid if row["count"] != 0)),
        "longest_gap_us": combine(max, (row["longest_gap_us"] for row in valid)),
        "discarded_attempts": len(discarded(runs)),
        "objections": len(objections(runs)),
    }
    write_json(results / METRICS, metrics)
