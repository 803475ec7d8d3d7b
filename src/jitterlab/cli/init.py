"""``jitterlab init``"""

from __future__ import annotations

from pathlib import Path

import click


@click.command("init")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default=".")
def command(folder: Path) -> None:
    """Write a new lab: inventory, experiments, notebooks, dvc.yaml.

    FOLDER defaults to the working directory. No existing file is changed. It becomes a git
    repository unless it is inside one, because DVC needs that.
    """
    from jitterlab.scaffold import write_lab

    written, kept = write_lab(folder)
    for name in kept:
        click.echo(f"Kept your {name}")
    click.echo(
        f"Wrote {len(written)} files in {folder.absolute()}. From there:\n"
        "  jitterlab doctor\n"
        "  ansible-playbook jitterlab.lab.experiment -e experiment=demo-diskless  # -K for sudo\n"
        "  dvc repro"
    )
