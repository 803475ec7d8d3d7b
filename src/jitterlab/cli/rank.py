"""``jitterlab rank``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from jitterlab.cli import _options
from jitterlab.errors import LabError


@click.command("rank")
@click.argument("campaign", type=_options.PATH)
@click.option("--out", type=_options.FILE, help="Write the smallest passing profile to this file.")
@_options.requirement
@_options.accept_discarded
@_options.metric("response, from the slot's scheduled time; else the runs' own")
@_options.tail
@_options.tolerance
@_options.as_json
def command(
    campaign: Path,
    out: Path | None,
    metric: str | None,
    tail: float | None,
    tolerance: float,
    as_json: bool,
    **options: Any,
) -> None:
    """Order an ablation campaign's settings by their effect on misses and the tail.

    Also prints the smallest measured profile that passes.

    Exit codes: 0 ranked, 1 no profile passes for --out, 2 bad input, 3 the campaign is not whole
    or tells nothing of any setting.
    """
    from jitterlab.analysis.cells import load
    from jitterlab.analysis.rank import rank_runs
    from jitterlab.report import formats, tables, wording
    from jitterlab.report.output import write_output

    runs = load(campaign, metric)
    ranking = rank_runs(runs, options, metric=metric, tail=tail, tolerance=tolerance)
    if as_json:
        _options.print_json(vars(ranking))
    else:
        click.echo(formats.as_text(tables.rank_table(ranking.rows)))
        _options.print_lines(wording.ranking(ranking))
        if ranking.profile:
            click.echo("\n" + formats.as_yaml(ranking.profile), nl=False)
    if out:
        if not ranking.profile:
            raise LabError(f"no measured profile passes, so {out} was not written")
        write_output(out, formats.as_yaml(ranking.profile))
    click.get_current_context().exit(3 if ranking.undecided else 0)
