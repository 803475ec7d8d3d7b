"""``jitterlab compare``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from jitterlab.cli import _options


@click.command("compare")
@click.argument("a", type=_options.PATH)
@click.argument("b", type=_options.PATH)
@_options.metric("response, from the slot's scheduled time; else the runs' own")
@_options.deadline("the tightest that the runs record")
@_options.tail
@_options.confidence
@_options.tolerance
@_options.accept_discarded
@_options.as_json
def command(a: Path, b: Path, confidence: float | None, as_json: bool, **options: Any) -> None:
    """Say whether B is worse than A in its misses, its tail, its median or its loss.

    A and B are runs, campaigns or jitterprobe output files. Cells are matched by their factors,
    and the intervals are taken across repeats.

    Exit codes: 0 no regression shown, 1 B is worse, 2 bad input, 3 cannot tell.
    """
    from jitterlab.analysis.cells import load
    from jitterlab.analysis.compare import NO_REGRESSION, compare_runs
    from jitterlab.analysis.contrast import UNKNOWN, WORSE
    from jitterlab.analysis.requirement import DEFAULT_CONFIDENCE
    from jitterlab.report import formats, tables, wording

    confidence = DEFAULT_CONFIDENCE if confidence is None else confidence
    sides = (load(path, options["metric"]) for path in (a, b))
    result = compare_runs(*sides, confidence=confidence, **options)
    if as_json:
        verdicts = {"regression": result.regression, "verdict": result.verdict}
        _options.print_json({**verdicts, **vars(result)})
    else:
        _options.print_lines([f"A: {a}", f"B: {b}", ""])
        click.echo(formats.as_text(tables.comparison_table(result.rows)))
        if gaps := tables.gap_table(result.rows):
            click.echo(formats.as_text(gaps))
        if result.settings:
            click.echo(formats.as_text(tables.settings_table(result.settings)))
        _options.print_lines(wording.comparison(result, confidence, options["tolerance"]))
    click.get_current_context().exit({NO_REGRESSION: 0, WORSE: 1, UNKNOWN: 3}[result.verdict])
