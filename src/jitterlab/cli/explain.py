"""``jitterlab explain``"""

from __future__ import annotations

from pathlib import Path

import click

from jitterlab.cli import _options


@click.command("explain")
@_options.paths
@click.option(
    "--export",
    type=click.Path(path_type=Path, file_okay=False),
    help="Write each spike into this folder, as a file for Perfetto.",
)
@_options.as_json
def command(paths: tuple[Path, ...], export: Path | None, as_json: bool) -> None:
    """Name the host, CPU and cause of each captured spike, and rank the causes."""
    from jitterlab.analysis.cells import load
    from jitterlab.report import formats, tracing
    from jitterlab.report.output import write_output
    from jitterlab.spikes import perfetto, ranking

    runs = load(paths)
    spikes = ranking.find_spikes(runs)
    rows, causes = list(map(ranking.spike_row, spikes)), ranking.cause_rows(spikes)
    if export:
        for spike in spikes:
            write_output(export / perfetto.file_name(spike), perfetto.as_trace_events(spike))
    if as_json:
        _options.print_json({"spikes": rows, "causes": causes})
        return
    if spikes:
        click.echo(formats.as_text(tracing.spike_table(rows)))
        click.echo(formats.as_text(tracing.cause_table(causes)))
    _options.print_lines([*tracing.advice(causes, spikes), *tracing.scope(runs, spikes)])
