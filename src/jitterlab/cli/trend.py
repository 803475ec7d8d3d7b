"""``jitterlab trend``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from jitterlab.cli import _options


@click.command("trend")
@click.argument("folder", type=_options.PATH)
@click.option("--since", metavar="CAMPAIGN", help="Accept a change: start the history here.")
@_options.deadline("the tightest that any night records")
@_options.confidence
@_options.tolerance
@_options.accept_discarded
@click.option("--out", type=_options.FILE, help="Also draw the history, as an HTML file.")
@click.option("--junit", type=_options.FILE, help="Also write the newest's verdicts as JUnit XML.")
@_options.as_json
def command(
    folder: Path,
    since: str | None,
    confidence: float | None,
    tolerance: float,
    out: Path | None,
    junit: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Say whether the newest campaign in FOLDER is worse than those before it, and since when.

    Exit codes: 0 no regression shown, 1 it is worse, 2 bad input, 3 cannot tell.
    """
    from jitterlab.analysis import trend
    from jitterlab.analysis.compare import NO_REGRESSION
    from jitterlab.analysis.contrast import UNKNOWN, WORSE
    from jitterlab.analysis.intervals import check_options
    from jitterlab.analysis.nights import read_nights
    from jitterlab.analysis.requirement import DEFAULT_CONFIDENCE, Requirement
    from jitterlab.report import formats, history
    from jitterlab.report.junit import trend_as_junit
    from jitterlab.report.output import check_output, write_output

    confidence = DEFAULT_CONFIDENCE if confidence is None else confidence
    check_options(None, tolerance)
    deadline_ns = options["deadline_ns"]
    Requirement(1 if deadline_ns is None else deadline_ns, confidence=confidence)  # Checks both.
    for path in filter(None, (out, junit)):
        check_output(path)
    judged = trend.judge_nights(read_nights(folder, since, options), confidence, tolerance)
    newest, changes = judged[-1], trend.changes(judged)
    lines = [line for change in changes if change.lasts for line in history.change_lines(change)]
    lines += [f"Not accounted for: {text}." for text in newest.night.objections]
    if out:
        write_output(out, history.page(judged, changes))
    if junit:
        write_output(junit, trend_as_junit(newest, lines))
    if as_json:
        nights = [
            {"campaign": j.night.name, "date": j.night.date, "verdict": j.verdict} for j in judged
        ]
        whole = {"verdict": newest.verdict, "objections": newest.night.objections}
        found = {"rows": list(newest.rows()), "changes": list(map(vars, changes))}
        _options.print_json({**whole, **found, "nights": nights})
    else:
        click.echo(formats.as_text(history.table(newest)))
        _options.print_lines([*lines, ": ".join(history.headline(judged))])
    click.get_current_context().exit({NO_REGRESSION: 0, WORSE: 1, UNKNOWN: 3}[newest.verdict])
