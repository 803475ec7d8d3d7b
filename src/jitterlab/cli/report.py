"""``jitterlab report``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from jitterlab.cli import _options


@click.command("report")
@_options.paths
@click.option("--out", required=True, type=_options.FILE, help="The HTML file to write.")
@_options.metric("each run's own")
@_options.requirement
@_options.accept_discarded
def command(paths: tuple[Path, ...], out: Path, metric: str | None, **options: Any) -> None:
    """Write the verdict, figures, plots and proof as one self-contained HTML file.

    PATH is a run, a campaign, a folder of campaigns or a jitterprobe output file.
    """
    from jitterlab.analysis.cells import load
    from jitterlab.report.output import check_output, write_output
    from jitterlab.report.page import render

    check_output(out)
    write_output(out, render(load(paths, metric), options, metric))
    _options.print_lines([f"Wrote {out}"])
