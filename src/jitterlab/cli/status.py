"""``jitterlab status``"""

from __future__ import annotations

from pathlib import Path

import click

from jitterlab.cli._options import print_lines
from jitterlab.control.progress import status_lines
from jitterlab.store.bundles import locate
from jitterlab.store.incoming import Incoming


@click.command("status")
@click.argument("campaign", required=False)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="data",
    show_default=True,
    help="The experiment playbook's data_dir.",
)
def command(campaign: str | None, data_dir: Path) -> None:
    """Show a campaign's progress and time left.

    CAMPAIGN is a name or a folder; without one, every unfinished campaign is shown.
    Only the controller's own files are read, so no measurement is disturbed.
    """
    if campaign and (folder := locate(Path(campaign)).absolute()).parent.name == "raw":
        data_dir, campaign = folder.parent.parent, folder.name
    names = [campaign] if campaign else Incoming.campaigns(data_dir)
    if not names:
        click.echo(f"No campaign is under way in {data_dir}.")
    for name in names:
        print_lines(status_lines(data_dir, name))
