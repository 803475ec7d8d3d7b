"""``jitterlab audit``"""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from jitterlab.cli import _options
from jitterlab.errors import InputError

_FILES = _PROFILE, _BOOTED, _EXPERIMENT = "advised.yml", "advised-boot.yml", "test-advice.yml"


@click.command("audit")
@_options.hosts
@click.option("--user", metavar="NAME", help="Who will run the loop. [default: you]")
@click.option("--interface", metavar="IF", help="[default: the bench's, or every wired card]")
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Write the advice as a profile, with the experiment that tests it.",
)
@_options.as_json
def command(
    inventories: tuple[Path, ...],
    extra_vars: tuple[str, ...],
    ask_become_pass: bool,
    user: str | None,
    interface: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """List what stands in the way of a real-time loop. It changes nothing, and needs no root.

    Exit codes: 0 every host was read, whatever was found; 2 bad input; 3 a host was not read.
    """
    hosts = _options.hosts_of(inventories, extra_vars, ask_become_pass)
    if taken := out and [out / name for name in _FILES if (out / name).exists()]:
        raise InputError(f"{taken[0]} exists; name another folder")

    from jitterlab.audit import advice
    from jitterlab.drive.reading import audit
    from jitterlab.report.formats import printable

    found = audit(hosts, user, interface)
    rows = [row for own in found.results.values() for row in own["findings"]]
    if as_json:
        _options.print_json(rows)
    else:
        for host, own in found.results.items():
            _options.print_lines(advice.lines(host, own["findings"]))
    notes = [f"{host} was not read: {why}" for host, why in found.failures.items()]
    if out:
        notes += _write_advice(out, rows, inventories, interface)
    elif not as_json:
        notes.append("These are hypotheses. --out DIR writes the experiment that tests them.")
    for note in notes:
        click.echo(printable(note), err=as_json)
    click.get_current_context().exit(3 if found.failures else 0)


def _write_advice(
    out: Path, rows: Sequence[Mapping[str, Any]], inventories: Sequence[Path], interface: str | None
) -> list[str]:
    from jitterlab.audit import advice
    from jitterlab.plan.profiles import needs_reboot
    from jitterlab.report.formats import as_yaml
    from jitterlab.report.output import write_output

    profile = advice.profile(rows, with_card=bool(interface))
    booted = {name: value for name, value in profile["settings"].items() if needs_reboot(name)}
    lines = []
    if booted and not inventories:  # A playbook cannot reboot its own machine, and go on.
        profile["settings"] = {k: v for k, v in profile["settings"].items() if k not in booted}
        rest = {"extends": _PROFILE, "settings": booted}
        write_output(out / _BOOTED, as_yaml(rest, sort=False))
        lines.append(f"What takes a reboot is in {out / _BOOTED}; see docs/this-machine.md.")
    write_output(out / _PROFILE, as_yaml(profile, sort=False))
    experiment = advice.experiment(_PROFILE, bool(interface))
    write_output(out / _EXPERIMENT, as_yaml(experiment, sort=False))
    words = ["jitterlab", "run", str(out / _EXPERIMENT), *(f"-i{path}" for path in inventories)]
    if not inventories:
        words += [*(["--peer", "ADDR"] if interface else []), "-e", "allow_controller_tuning=true"]
    elif booted:
        words += ["-e", "allow_reboot=true"]
    return [f"Wrote {out / _PROFILE}. To test it: {shlex.join(words)}", *lines]
