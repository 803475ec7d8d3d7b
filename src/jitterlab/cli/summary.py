"""``jitterlab summary``"""

from __future__ import annotations

from pathlib import Path

import click

from jitterlab.cli import _options

_KEY = (
    "Times are in microseconds; - is unknown. "
    "A gap runs from a slot being due until it, or a later one, was answered."
)


@click.command("summary")
@_options.paths
@_options.metric("each run's own")
@_options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV in place of the table.")
def command(paths: tuple[Path, ...], metric: str | None, as_json: bool, as_csv: bool) -> None:
    """Print exact percentiles, loss, misses and the longest gap for each run.

    PATH is a run, a campaign, a folder of campaigns or a jitterprobe output file.
    """
    from jitterlab.analysis.cells import load
    from jitterlab.analysis.summary import summary_rows
    from jitterlab.report import formats, tables
    from jitterlab.report.account import account_lines

    if as_json and as_csv:
        raise click.UsageError("choose --json or --csv, not both")
    runs = load(paths, metric)
    rows = summary_rows(runs, metric)
    if as_json:
        _options.print_json(rows)
    elif as_csv:
        click.echo(formats.as_csv([formats.with_factor_columns(row) for row in rows]), nl=False)
    else:
        click.echo(formats.as_text(tables.run_table(rows)))
        _options.print_lines([_KEY, *tables.remarks(rows), *account_lines(runs)])
