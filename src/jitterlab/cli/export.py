"""``jitterlab export``"""

from __future__ import annotations

import re
from pathlib import Path

import click

from jitterlab.cli import _options
from jitterlab.errors import InputError


@click.command("export")
@click.argument("profile")
@click.option("--format", "form", type=click.Choice(["shell", "tuned"]), required=True)
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    required=True,
    help="It gets a folder for each host.",
)
@click.option("--interface", metavar="IF", help="The loop's card. [default: the bench's]")
@_options.hosts
def command(
    profile: str,
    form: str,
    out: Path,
    interface: str | None,
    inventories: tuple[Path, ...],
    extra_vars: tuple[str, ...],
    ask_become_pass: bool,
) -> None:
    """Write PROFILE, resolved for each host, as files that need no jitterlab.

    The hosts are only read. What an export cannot set is listed, here and in its README.txt.
    """
    hosts = _options.hosts_of(inventories, extra_vars, ask_become_pass)
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty; name another folder")

    from jitterlab.common.files import write_atomic
    from jitterlab.drive.reading import read_hosts
    from jitterlab.export.files import export, left_out
    from jitterlab.plan.profiles import load_profile

    loaded = load_profile(profile)
    name = "jitterlab-" + re.sub(r"[^A-Za-z0-9_-]+", "-", loaded.name)
    found = read_hosts("plays/export", hosts, {"profile": profile, "export_interface": interface})
    if found.failures:
        raise InputError("\n".join(f"{host}: {why}" for host, why in found.failures.items()))
    for host, result in found.results.items():
        folder = out / re.sub(r"^\.|[^\w.-]", "_", host)
        for path, text in export(form, name, host, loaded.settings, result["resolved"]).items():
            write_atomic(folder / path, text, 0o755 if path.endswith(".sh") else 0o644)
        lacking = left_out(loaded.settings, result["resolved"])
        lines = [f"  not exported: {setting}: {why}" for setting, why in lacking.items()]
        _options.print_lines([f"Wrote {folder}; its README.txt says how to install it.", *lines])
