"""Running the host's own tools."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.common.quoting import harmless

NOT_RUN = "not-run"
"""The code of an error that is not the tool's own answer: it is absent, or hangs."""
_LAUNCH = (
    "import importlib, json, sys; sys.path.append(sys.argv[1]); "
    "importlib.import_module(sys.argv[2]).main(json.loads(sys.argv[3]))"
)


def tool_path() -> str:
    """``PATH`` with the administrator's folders, which SSH and sudo often leave out."""
    return os.environ.get("PATH", os.defpath) + ":/usr/local/sbin:/usr/sbin:/sbin"


def which(program: str) -> str | None:
    return shutil.which(program, path=tool_path())


def own_program(module: str, folder: Path, task: object) -> list[str]:
    """The command that gives ``task`` to a module's ``main``. ``folder`` holds our package."""
    return [sys.executable, "-I", "-S", "-B", "-c", _LAUNCH, str(folder), module, json.dumps(task)]


def run(*argv: object, stdin: str = "", timeout: float = 120) -> str:
    """Run a command and return its output. A failure is a LabError that quotes the tool."""
    words = [str(word) for word in argv]
    try:
        done = subprocess.run(
            words,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            env={**os.environ, "PATH": tool_path(), "LC_ALL": "C"},
        )
    except FileNotFoundError:
        raise LabError(f"{words[0]} is not installed", code=NOT_RUN) from None
    except subprocess.TimeoutExpired:
        overdue = f"`{shlex.join(words)}` did not end within {timeout:g} s"
        raise LabError(overdue, code=NOT_RUN) from None
    if done.returncode:
        said = harmless((done.stderr or done.stdout).strip()[-2000:])
        raise LabError(f"`{shlex.join(words)}` failed: {said or f'exit code {done.returncode}'}")
    return done.stdout
