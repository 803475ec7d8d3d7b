"""``jitterlab results``"""

import click


@click.command("results")
def command() -> None:
    """Update data/results from data/raw. `dvc repro` runs this.

    Each campaign has DVC stages of its own, so only what changed is made again.
    """
    from jitterlab.pipeline.stages import update

    update()
