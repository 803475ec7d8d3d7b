"""``jitterlab accounting``"""

from __future__ import annotations

from pathlib import Path

import click

from jitterlab.cli import _options


@click.command("accounting")
@_options.paths
@_options.as_json
def command(paths: tuple[Path, ...], as_json: bool) -> None:
    """List the IPIs, softirqs and interrupts of runs that were measured with accounting."""
    from jitterlab.analysis.accounting import accounted, accounting_notes, accounting_rows
    from jitterlab.analysis.cells import factor_label, load, marks_of
    from jitterlab.report import formats, tracing

    runs = accounted(load(paths))
    if as_json:
        _options.print_json([row for run in runs for row in accounting_rows(run)])
        return
    for run in runs:
        marks = ", ".join([run.record.status, *marks_of(run)])
        _options.print_lines([f"== {run.record.run} {factor_label(run.record.factors)} ({marks})"])
        for title, table in tracing.accounting_tables(accounting_rows(run)):
            click.echo(f"\n{title}\n{formats.as_text(table)}", nl=False)
        _options.print_lines(["", *accounting_notes(run), ""])
