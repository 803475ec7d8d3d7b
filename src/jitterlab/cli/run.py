"""``jitterlab run``"""

from __future__ import annotations

import gc
import importlib
import shlex
import tempfile
from pathlib import Path
from typing import Any

import click

from jitterlab.cli import _options
from jitterlab.common.catalog.presets import PRESETS
from jitterlab.errors import InputError, LabError

_RESTORE = (
    "ansible-playbook -i localhost, -c local -bK jitterlab.lab.restore "
    "-e allow_controller_tuning=true"
)


@click.command("run", cls=_options.WithProgram)
@click.argument("experiment", metavar="[EXPERIMENT] [-- COMMAND...]", required=False)
@_options.duration("--period", "From one cycle to the next. [default: 1ms]")
@_options.deadline("the period")
@_options.max_miss_rate
@_options.duration("--duration", "Of each run. [default: as long as a pass takes]")
@click.option("--load", "loads", metavar="NAME", multiple=True, help="[default: idle and busy]")
@click.option("--profile", metavar="NAME", help="[default: real-time priority, locked memory]")
@click.option("--peer", metavar="ADDR", help="Time the round trip of a ping to this device.")
@click.option("--preset", metavar="NAME", help=f"A device's requirement: {', '.join(PRESETS)}.")
@_options.hosts
@click.option("--campaign", metavar="NAME", help="Its name. An unfinished one is resumed.")
@click.option("--data-dir", type=_options.PATH, default="data", show_default=True)
def command(
    experiment: str | None,
    inventories: tuple[Path, ...],
    extra_vars: tuple[str, ...],
    ask_become_pass: bool,
    campaign: str | None,
    data_dir: Path,
    **flags: Any,
) -> None:
    """Measure, judge and write the report: by default, a 1 ms loop on this machine.

    EXPERIMENT is a name or a YAML file. COMMAND is your own program, which prints the latency of
    each cycle. Ctrl-C keeps what has been measured.

    Exit codes: 0 pass, 1 fail, 2 bad input, 3 undecided.
    """
    hosts = _options.hosts_of(inventories, extra_vars, ask_become_pass, flags["peer"])

    from jitterlab.drive.campaign import measure
    from jitterlab.drive.preparation import prepare
    from jitterlab.drive.request import Request
    from jitterlab.store.campaign import campaign_dir

    request = Request(**flags)
    terms = {"deadline_ns": request.deadline_ns, "max_miss_rate": request.max_miss_rate}
    with tempfile.TemporaryDirectory() as scratch:
        job = prepare(experiment, request, hosts, data_dir, campaign, Path(scratch), _say)
        _say(job.plan.experiment.description)
        planned_s = job.plan.experiment.repeats * sum(cell.expected_s for cell in job.plan.cells)
        raw = campaign_dir(data_dir, job.name)
        before = set(raw.glob("*/"))
        outcome = measure(
            job.hosts, data_dir, job.name, job.variables, planned_s, meanwhile=_load_the_report
        )
    if set(raw.glob("*/")) == before and not (before and outcome.complete):
        if outcome.interrupted:
            _say("UNDECIDED: Stopped before anything was measured.")
            click.get_current_context().exit(_options.EXIT_CODES["undecided"])
        why = outcome.failures[0] if outcome.failures else "nothing was measured; see above"
        raise LabError(why) if raw.exists() else InputError(why)
    word = _conclude(raw, terms, data_dir / "reports" / f"{job.name}.html")
    if job.tunes_this_machine:
        _say(f"The last profile is still in effect. To undo it: {_RESTORE}")
    if job.written:
        peer = ["--peer", request.peer] if request.peer else []
        again = ["jitterlab", "run", str(job.written), *peer, *(f"-i{i}" for i in inventories)]
        _say(f"To go further, edit the experiment and run: {shlex.join(again)}")
    click.get_current_context().exit(_options.EXIT_CODES[word])


def _say(line: str) -> None:
    _options.print_lines([line] if line else [])


def _load_the_report() -> None:
    """Collecting among the plotting libraries' objects would cost a second, mostly at exit."""
    gc.disable()
    importlib.import_module("jitterlab.report.page")
    gc.freeze()
    gc.enable()


def _conclude(raw: Path, terms: dict[str, Any], report: Path) -> str:
    from jitterlab.analysis.cells import load
    from jitterlab.analysis.verdict import judge_all, overall
    from jitterlab.report import cover
    from jitterlab.report.output import write_output
    from jitterlab.report.page import render
    from jitterlab.report.sentence import sentence

    runs = load([raw])
    judgements = judge_all(runs, terms)
    word = overall(judgement.verdict.word for judgement in judgements)
    click.echo()
    _options.print_lines([f"{word.upper()}: {sentence(judgements)}", *cover.cautions(runs)])
    _options.print_lines(f"Next: {step}" for step in cover.next_steps(judgements)[:1])
    write_output(report, render(runs, terms, judgements=judgements))
    _say(f"Report: {report}")
    return word
