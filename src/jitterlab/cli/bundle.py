"""``jitterlab bundle``"""

from __future__ import annotations

from pathlib import Path

import click

from jitterlab.cli import _options


@click.command("bundle")
@click.argument("campaigns", metavar="CAMPAIGN...", nargs=-1, required=True, type=_options.PATH)
@click.option("--out", required=True, type=_options.FILE, help="The .zip or .tar.gz to write.")
@click.option(
    "--experiment",
    "experiments",
    multiple=True,
    type=_options.FILE,
    help="A campaign's experiment, if it is not found by its name.",
)
@click.option(
    "--remove", "words", metavar="WORD", multiple=True, help="Also remove this word everywhere."
)
def command(
    campaigns: tuple[Path, ...], out: Path, experiments: tuple[Path, ...], words: tuple[str, ...]
) -> None:
    """Pack campaigns, their experiments and their results, without private values.

    CAMPAIGN is a campaign's folder, or a folder of them. None is changed. Host and user names,
    addresses, serial numbers and the boot arguments that do not bear on timing are left out.
    The other commands read the archive as PATH, and one of its campaigns as PATH/CAMPAIGN.
    """
    from jitterlab.sharing.bundle import write_bundle

    packed = write_bundle(campaigns, out, experiments, words)
    unseen = [f"Found '{word}' nowhere" for word in packed.unseen]
    wrote = f"Wrote {out} ({out.stat().st_size / 1e6:,.1f} MB). Read it before you publish it."
    _options.print_lines([*packed.campaigns, *packed.account, *unseen, wrote])
