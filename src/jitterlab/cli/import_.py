"""``jitterlab import``."""

from __future__ import annotations

from pathlib import Path

import click


@click.command("import")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=Path)
@click.option("--out", required=True, metavar="CAMPAIGN_DIR", type=Path, help="Where the runs go.")
@click.option("--unit", metavar="ns|us|ms|s", help="The unit, for files that do not state it.")
@click.option(
    "--column",
    metavar="NAME",
    help="A table's column, by name or number; irq, thr or usr for rtla timerlat; one of the"
    " targets of fping or ddsperf.",
)
@click.option(
    "--decimal",
    type=click.Choice(["point", "comma"]),
    help="A table's decimal mark, where 1,234 could be read either way.",
)
def command(
    files: tuple[Path, ...], out: Path, unit: str | None, column: str | None, decimal: str | None
) -> None:
    """Turn other tools' latency files into runs.

    Reads cyclictest, rtla, oslat, hwlatdetect, Xenomai latency, latmus, sockperf, irtt, ping,
    fping, ddsperf, jitterprobe and tables, gzipped or not. If any file is refused, none is
    imported.
    """
    from jitterlab.importers.base import Options
    from jitterlab.importers.campaign import import_files

    for result in import_files(files, out, Options(unit, column, decimal)):
        record = result.record
        file, run = map(click.format_filename, (result.file, out / record.run))
        if not result.is_new:
            click.echo(f"{file}: already imported as {run}")
            continue
        click.echo(f"{file}: {record.origin['tool']}, {record.metric} -> {run}")
        for note in [*(f"Invalid: {why}." for why in record.reasons), *record.origin["notes"]]:
            click.echo(f"  {note}")
