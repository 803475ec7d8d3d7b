"""``jitterlab watch``"""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import sys
import time
from pathlib import Path

import click

from jitterlab.cli import _options
from jitterlab.common.files import read_text
from jitterlab.common.messages.watch import WatchTask
from jitterlab.common.units import HOUR_NS
from jitterlab.errors import InputError

_SHORTEST_PERIOD_NS = 10_000


@click.command("watch", cls=_options.WithProgram, options_metavar="[OPTIONS] [-- COMMAND...]")
@click.option("--pid", type=click.IntRange(1), help="A program that is running already.")
@click.option("--thread", metavar="NAME", help="Its name or number. [default: the periodic ones]")
@_options.duration("--period", "From one cycle to the next. [default: as found]")
@_options.duration("--threshold", "A longer cycle is a stall. [default: the period]")
@_options.duration("--duration", "[default: until Ctrl-C, or the program's end]")
@click.option(
    "--spikes",
    type=click.IntRange(0, 1000),
    default=20,
    show_default=True,
    help="How many of each loop's worst stalls keep their trace.",
)
@click.option(
    "--buffer-kb",
    type=click.IntRange(4, 1 << 20),
    default=2048,
    show_default=True,
    help="Of each trace buffer, for each CPU.",
)
@click.option("--campaign", metavar="NAME", help="Its name.")
@click.option("--data-dir", type=_options.PATH, default="data", show_default=True)
def command(
    pid: int | None,
    command: list[str],
    thread: str | None,
    period_ns: int | None,
    threshold_ns: int | None,
    duration_ns: int | None,
    spikes: int,
    buffer_kb: int,
    campaign: str | None,
    data_dir: Path,
) -> None:
    """Time every cycle of your own program, and name the cause of its stalls.

    It needs no change to the program, and root for the kernel's events. COMMAND runs as you.

    Exit codes: 0 pass, 1 fail, 2 bad input, 3 undecided.
    """
    _check_program(pid, command)
    _check_times(period=period_ns, threshold=threshold_ns, duration=duration_ns)

    from jitterlab.drive import sudo
    from jitterlab.drive.watch import watch

    name = _new_campaign(campaign, data_dir)
    password = sudo.password("Root is needed to trace the kernel.") if os.geteuid() else None
    folder = data_dir.absolute() / "watching" / name
    made = [parent for parent in folder.parents if not parent.exists()]
    folder.mkdir(mode=0o700, parents=True)
    task = WatchTask(
        pid=pid or os.getpid(),
        attached=bool(pid),
        folder=str(folder),
        listen=0,
        tell=1,
        spikes=spikes,
        buffer_kb=buffer_kb,
        thread=thread or "",
        period_ns=period_ns or 0,
        threshold_ns=threshold_ns or 0,
    )
    started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    try:
        watched = watch(task, command, duration_ns, password)
        if not watched["loops"]:
            raise InputError("; ".join(watched["problems"]))

        from jitterlab.store.watched import store_watch

        raw, trace = data_dir / "raw" / name, {"spikes": spikes, "buffer_kb": buffer_kb}
        store_watch(raw, watched["loops"], watched["problems"], started, trace)
        shutil.rmtree(folder)
    finally:
        for path in (folder, folder.parent, *made):  # What was measured and not stored stays.
            with contextlib.suppress(OSError):
                path.rmdir()
    click.get_current_context().exit(_options.EXIT_CODES[_conclude(raw)])


def _check_program(pid: int | None, command: list[str]) -> None:
    if sys.platform != "linux":
        raise InputError("only Linux can be watched")
    if bool(pid) == bool(command):
        raise InputError("give either --pid PID, or your program after --")
    if command and not shutil.which(command[0]):
        raise InputError(f"'{command[0]}' is no program that you can run")
    if pid and not read_text(f"/proc/{pid}/stat"):
        raise InputError(f"there is no process {pid}")


def _check_times(**times_ns: int | None) -> None:
    if name := next((name for name, time_ns in times_ns.items() if time_ns == 0), None):
        raise InputError(f"--{name} must be above zero")
    if not _SHORTEST_PERIOD_NS <= (times_ns["period"] or HOUR_NS) <= HOUR_NS:
        raise InputError("--period must be from 10us to 1h")


def _new_campaign(given: str | None, data_dir: Path) -> str:
    from jitterlab.plan.schema import check_name

    name = check_name("campaign", given or f"watch-{time.strftime('%Y%m%d-%H%M%S')}")
    for taken in (data_dir / "raw" / name, data_dir / "watching" / name):
        if taken.exists():
            raise InputError(f"{taken} exists already; choose another --campaign")
    return name


def _conclude(raw: Path) -> str:
    from jitterlab.analysis.cells import load
    from jitterlab.analysis.summary import summarise
    from jitterlab.analysis.verdict import judge_all, overall
    from jitterlab.report import cover, formats, tables, tracing
    from jitterlab.report.sentence import sentence
    from jitterlab.spikes import ranking

    runs = load([raw])
    judgements = judge_all(runs, {})
    word = overall(judgement.verdict.word for judgement in judgements)
    click.echo()
    if spikes := ranking.find_spikes(runs) if ranking.capturing(runs) else []:
        causes = ranking.cause_rows(spikes)
        click.echo(formats.as_text(tracing.cause_table(causes)))
        _options.print_lines([*tracing.advice(causes, spikes), *tracing.scope(runs, spikes), ""])
    remarks = tables.remarks([summarise(run, None) for run in runs])
    _options.print_lines(
        [f"{word.upper()}: {sentence(judgements)}", *remarks, *cover.cautions(runs)]
    )
    _options.print_lines(
        [f"For timelines: jitterlab report {shlex.quote(str(raw))} --out watch.html"]
    )
    return word
