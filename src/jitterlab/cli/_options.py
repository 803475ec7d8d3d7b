"""The options and the output that the analysis commands share."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from jitterlab.common.units import parse_duration, parse_share
from jitterlab.errors import InputError
from jitterlab.store.record import METRICS

_Command = TypeVar("_Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
FILE = click.Path(path_type=Path, dir_okay=False, readable=False)


def _duration(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    try:
        return None if text is None else parse_duration(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


class _Proportion(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """A fraction, written as 0.95 or as 95%."""

    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return parse_share(value)
        except InputError as error:
            self.fail(str(error), param, ctx)


paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
accept_discarded = click.option(
    "--accept-discarded",
    is_flag=True,
    help="Accept attempts that were thrown away and measured again. They are still named.",
)
confidence = click.option("--confidence", type=_Proportion(), help="[default: 0.95]")
tail = click.option(
    "--tail",
    type=float,
    help="The percentile that stands for the tail. [default: as deep as the data resolves]",
)
tolerance = click.option(
    "--tolerance",
    type=_Proportion(),
    default=0.05,
    show_default=True,
    help="Ignore smaller changes.",
)


def deadline(default: str) -> Callable[[_Command], _Command]:
    return click.option(
        "--deadline",
        "deadline_ns",
        metavar="DURATION",
        callback=_duration,
        help=f"As in 1ms. [default: {default}]",
    )


def metric(default: str) -> Callable[[_Command], _Command]:
    choices = f"{', '.join(METRICS)}, or a latency column of your program's log"
    return click.option("--metric", metavar="NAME", help=f"{choices}. [default: {default}]")


def requirement(command: _Command) -> _Command:
    """The parts of a requirement. Each overrides what the runs recorded."""
    options = [
        deadline("the experiment's requirement, or the probe's deadline"),
        click.option(
            "--max-miss-rate", type=_Proportion(), help="Misses per slot. [default: 1e-5]"
        ),
        click.option("--max-consecutive", type=int, help="The most misses in a row."),
        confidence,
        click.option(
            "--burst",
            type=int,
            help="Allow for bursts of this many misses. [default: the longest in the data]",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, allow_nan=False))


def print_lines(lines: Iterable[str]) -> None:
    from jitterlab.report.formats import printable

    for line in lines:
        click.echo(printable(line))
