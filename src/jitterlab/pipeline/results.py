"""What each DVC stage derives from one campaign. Run as ``python -m`` by ``stages``."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jitterlab.common.files import write_json
from jitterlab.errors import LabError
from jitterlab.report.output import write_output
from jitterlab.store.record import STATUSES

REPORT, METRICS, CELLS, STUDY = "report.html", "metrics.json", "cells.csv", "study"
TABLES = ("summary.csv", "summary.md", "summary.tex", "verdicts.csv", CELLS)
STUDY_FILES = ("README.md", "tables", "figures")


def write_tables_and_report(campaign: Path, results: Path) -> None:
    from jitterlab.analysis.cells import discarded, load, objections
    from jitterlab.analysis.distribution import combine
    from jitterlab.analysis.summary import cell_row, summary_rows
    from jitterlab.analysis.verdict import judge_all
    from jitterlab.report import formats, tables
    from jitterlab.report.account import account_lines
    from jitterlab.report.page import render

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


def write_study(study: str, campaign: Path, results: Path) -> None:
    from jitterlab.studies import load
    from jitterlab.studies.export import export

    export(load(study, campaign), results)


def execute_notebook(source: Path, campaign: Path, out: Path) -> None:
    """Run a notebook from its own folder, with ``campaign`` set after its parameters cell."""
    import jupytext
    import nbformat
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError

    notebook = jupytext.read(source)
    tagged = [i for i, c in enumerate(notebook.cells) if "parameters" in c.metadata.get("tags", [])]
    if not tagged:
        raise LabError(f"{source} has no cell tagged 'parameters' that sets campaign")
    place = Path(os.path.relpath(campaign, source.parent)).as_posix()
    injected = nbformat.v4.new_code_cell(f"campaign = {place!r}")
    injected.metadata.tags = ["injected-parameters"]
    notebook.cells.insert(tagged[0] + 1, injected)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"  # In place of random ones, so that a rerun gives the same file.
    notebook.metadata.pop("jupytext", None)
    with tempfile.TemporaryDirectory() as private:
        # With no kernel folders the kernel is this Python, whatever the user has registered.
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        if os.name == "posix":
            manager.transport, manager.ip = "ipc", os.path.join(private, "kernel")
        client = NotebookClient(notebook, manager, timeout=None, record_timing=False)
        try:
            client.execute(cwd=source.parent, cleanup_kc=True)
        except CellExecutionError as error:
            raise LabError(f"{source}: {error.ename}: {error.evalue}") from None
    write_output(out, nbformat.writes(notebook) + "\n")


def run_stage(job: str, campaign: Path, results: Path, notebooks: Sequence[Path]) -> bool:
    """Do ``job`` (``report`` or a study) while another process runs the notebooks."""
    words = [sys.executable, "-m", __spec__.name, "notebooks"]
    with subprocess.Popen([*words, campaign, results, *notebooks]) as beside:
        if job == "report":
            write_tables_and_report(campaign, results)
        else:
            write_study(job, campaign, results)
    return beside.returncode == 0


def main(job: str, *arguments: str) -> None:
    campaign, results, *notebooks = map(Path, arguments)
    if job == "notebooks":
        for source in notebooks:
            execute_notebook(source, campaign, results / f"{source.stem}.ipynb")
    elif not run_stage(job, campaign, results, notebooks):
        raise LabError(f"a notebook failed on {campaign}")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except LabError as error:
        sys.exit(f"Error: {error}")
