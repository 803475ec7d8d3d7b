"""The ``jitterlab`` command. Each subcommand is a module of this package with a ``command``."""

from __future__ import annotations

import importlib
import pkgutil
from typing import Any

import click

from jitterlab._version import __version__
from jitterlab.errors import InputError, LabError


class _Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message)
        self.exit_code = exit_code  # type: ignore[misc,unused-ignore]


class _Commands(click.Group):
    """Imports a subcommand only when it is used, and turns our errors into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.rstrip("_") for name in names if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"{__name__}.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LabError as error:
            raise _Failure(str(error), 2 if isinstance(error, InputError) else 1) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise _Failure(str(error), 1) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="jitterlab")
def main() -> None:
    """Measure, judge and report real-time latency.

    Start with `jitterlab audit` and `jitterlab run`. They need no file.

    Exit codes: 0 fine, 1 failed, 2 bad input, 3 too few samples to say.
    """
