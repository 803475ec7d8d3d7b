"""``jitterlab results``"""

from pathlib import Path

import click

from jitterlab.errors import InputError


@click.group("results", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Update data/results from data/raw. Only what changed is made again.

    The commands are the stages of dvc.yaml, which `dvc repro` runs in order.
    """
    if not context.invoked_subcommand:
        _enter_the_lab()
        from jitterlab.pipeline.whole import update

        update()


@command.command()
def link() -> None:
    """Link the installed code into a lab, where the other stages depend on it."""
    _enter_the_lab()


@command.command()
def campaigns() -> None:
    """List the campaigns in data/raw, and those of each paper."""
    from jitterlab.pipeline.campaigns import write_lists

    _enter_the_lab()
    write_lists()


@command.command()
def reports() -> None:
    """Write each campaign's report, tables and notebooks."""
    from jitterlab.pipeline.reports import write_reports

    _enter_the_lab()
    write_reports()


@command.command()
@click.argument("paper")
def study(paper: str) -> None:
    """Write a paper's page, over all its campaigns."""
    from jitterlab.pipeline.papers import write_study

    _enter_the_lab()
    write_study(paper)


@command.command()
def notebooks() -> None:
    """Run each paper's notebook."""
    from jitterlab.pipeline.papers import execute_notebooks

    _enter_the_lab()
    execute_notebooks()


@command.command()
def index() -> None:
    """Write the page that links the papers' pages."""
    from jitterlab.pipeline.papers import write_index

    _enter_the_lab()
    write_index()


def _enter_the_lab() -> None:
    from jitterlab.pipeline.code import link_the_package

    if not Path(".dvc").is_dir():
        raise InputError("no .dvc folder here; run this in a lab, which `jitterlab init` writes")
    link_the_package()
