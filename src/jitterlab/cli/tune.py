"""``jitterlab tune``"""

from __future__ import annotations

import tempfile
from pathlib import Path

import click

from jitterlab.cli import _options
from jitterlab.common.units import SECOND_NS


@click.command("tune")
@click.argument("experiment")
@_options.duration("--budget", "How long the whole search may take, as in 8h.", required=True)
@click.option("--out", type=_options.FILE, help="Also write the profile here, if it is confirmed.")
@click.option(
    "--without", metavar="SETTING", multiple=True, help="Never try this, or these: 'power.*'."
)
@click.option("--peer", metavar="ADDR", help="The server or device, when measuring from here.")
@_options.hosts
@click.option("--campaign", metavar="NAME", help="The search's name. An unfinished one is resumed.")
@click.option("--data-dir", type=_options.PATH, default="data", show_default=True)
def command(
    experiment: str,
    budget_ns: int,
    out: Path | None,
    without: tuple[str, ...],
    peer: str | None,
    inventories: tuple[Path, ...],
    extra_vars: tuple[str, ...],
    ask_become_pass: bool,
    campaign: str | None,
    data_dir: Path,
) -> None:
    """Find the smallest profile that meets EXPERIMENT's requirement, and confirm it.

    Settings that take a reboot are tried only with -e allow_reboot=true.

    Exit codes: 0 confirmed, 1 nothing passes, 2 bad input, 3 undecided.
    """
    hosts = _options.hosts_of(inventories, extra_vars, ask_become_pass, peer)

    from jitterlab.autotune import story
    from jitterlab.autotune.job import Order, tune
    from jitterlab.autotune.trials import SearchStoppedError
    from jitterlab.report.formats import as_yaml
    from jitterlab.report.output import check_output, write_output

    if out:
        check_output(out)
    order = Order(experiment, hosts, budget_ns / SECOND_NS, data_dir, campaign, without, peer)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            result, trials = tune(order, Path(scratch), lambda line: _options.print_lines([line]))
    except SearchStoppedError as error:
        _options.print_lines([f"UNDECIDED: {error}"])
        click.get_current_context().exit(_options.EXIT_CODES["undecided"])
    word, (first, *rest) = story.verdict(result, trials)
    own = trials.folder / ("profile.yml" if result.confirmed else "best-found.yml")
    places = [own, *([out] if out and result.confirmed else [])]
    for place in places:
        write_output(place, as_yaml(story.profile(result, trials), sort=False))
    write_output(trials.folder / "report.html", story.page(result, trials))
    paths = [f"Profile: {places[-1]}", f"Report: {trials.folder / 'report.html'}"]
    _options.print_lines(["", f"{word.upper()}: {first}", *rest, *paths])
    click.get_current_context().exit(_options.EXIT_CODES[word])
