"""The options and the output that the analysis commands share."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from jitterlab.common.units import parse_duration, parse_share
from jitterlab.errors import InputError
from jitterlab.store.record import METRICS

if TYPE_CHECKING:
    from jitterlab.drive.playbook import Hosts

EXIT_CODES = {"pass": 0, "fail": 1, "undecided": 3}
_Command = TypeVar("_Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)
FILE = click.Path(path_type=Path, dir_okay=False, readable=False)


def _duration(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    try:
        return None if text is None else parse_duration(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


class WithProgram(click.Command):
    """What follows ``--`` is the user's program, and never an argument of ours."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        if args[at:] == ["--"]:
            raise click.UsageError("give your program after --", ctx)
        rest = super().parse_args(ctx, args[:at])
        ctx.params["command"] = args[at + 1 :]
        return rest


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


max_miss_rate = click.option(
    "--max-miss-rate", type=_Proportion(), help="Misses per slot. [default: 1e-5]"
)


def duration(flag: str, meaning: str, required: bool = False) -> Callable[[_Command], _Command]:
    name = f"{flag.lstrip('-')}_ns"
    return click.option(
        flag, name, metavar="DURATION", callback=_duration, help=meaning, required=required
    )


def deadline(default: str) -> Callable[[_Command], _Command]:
    return duration("--deadline", f"As in 1ms. [default: {default}]")


def hosts(command: _Command) -> _Command:
    """Ansible's own flags, for the commands that run a playbook."""
    options = [
        click.option(
            "-i",
            "--inventory",
            "inventories",
            type=PATH,
            multiple=True,
            help="An Ansible inventory. [default: this machine]",
        ),
        click.option(
            "-e", "--extra-vars", metavar="KEY=VALUE", multiple=True, help="For the playbook."
        ),
        click.option(
            "-K", "--ask-become-pass", is_flag=True, help="Ask for the hosts' sudo password."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def hosts_of(
    inventories: Sequence[Path], extra_vars: Sequence[str], ask: bool, peer: str | None = None
) -> Hosts:
    if inventories and peer:
        raise InputError("--peer is for this machine; an inventory's bench names its own server")
    if sys.platform == "win32" or not (inventories or sys.platform == "linux"):
        raise InputError("only Linux is measured; from macOS, give an inventory of Linux hosts")
    if lacking := [path for path in inventories if not path.exists()]:
        raise InputError(f"{lacking[0]}: no such inventory")

    from jitterlab.drive.playbook import Hosts

    password = click.prompt("Password for sudo", hide_input=True, err=True) if ask else None
    return Hosts(inventories, extra_vars, password)


def metric(default: str) -> Callable[[_Command], _Command]:
    choices = f"{', '.join(METRICS)}, or a latency column of your program's log"
    return click.option("--metric", metavar="NAME", help=f"{choices}. [default: {default}]")


def requirement(command: _Command) -> _Command:
    """The parts of a requirement. Each overrides what the runs recorded."""
    options = [
        deadline("the experiment's requirement, or the probe's deadline"),
        max_miss_rate,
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
