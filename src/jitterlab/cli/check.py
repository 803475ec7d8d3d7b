"""``jitterlab check``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from jitterlab.cli import _options


@click.command("check")
@_options.paths
@_options.requirement
@_options.accept_discarded
@_options.metric("response, from the slot's scheduled time; else the run's own")
@click.option("--junit", type=_options.FILE, help="Also write the verdicts as JUnit XML.")
@_options.as_json
def command(
    paths: tuple[Path, ...], metric: str | None, junit: Path | None, as_json: bool, **options: Any
) -> None:
    """Say whether each cell meets a deadline: pass, fail or too few samples.

    Lost and skipped slots are misses. Invalid and emulated runs never pass, and neither does a
    campaign with runs that are missing, damaged, discarded or from different systems.

    Exit codes: 0 every cell passes, 1 one fails, 2 bad input, 3 undecided.
    """
    from jitterlab.analysis.cells import ledger_notes, load
    from jitterlab.analysis.verdict import check_runs, overall
    from jitterlab.report import formats, tables, wording
    from jitterlab.report.junit import as_junit
    from jitterlab.report.output import write_output

    runs = load(paths, metric)
    judgements = check_runs(runs, options, metric)
    notes = ledger_notes(runs, options["accept_discarded"])
    rows = [judgement.row() for judgement in judgements]
    word = overall(row["verdict"] for row in rows)
    if junit:
        write_output(junit, as_junit(judgements, notes))
    if as_json:
        _options.print_json(rows)
    else:
        click.echo(formats.as_text(tables.verdict_table(rows)))
        _options.print_lines([*wording.assumptions(judgements), *notes])
        _options.print_lines([f"{word.upper()}: {wording.headline(judgements)}"])
    click.get_current_context().exit(_options.EXIT_CODES[word])
