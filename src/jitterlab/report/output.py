"""Writing a result to the file that the user named."""

from __future__ import annotations

from pathlib import Path

from jitterlab.common.files import write_atomic
from jitterlab.errors import InputError
from jitterlab.store.find import is_measurement


def check_output(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if is_measurement(path):
        raise InputError(f"{path} belongs to a measurement, which is never changed; name another")


def write_output(path: Path, text: str) -> None:
    """Replace a file whole. A link is followed, and a pipe or a device is written to."""
    check_output(path)
    if path.exists() and not path.is_file():
        path.write_text(text, encoding="utf-8")
    else:
        write_atomic(path.resolve(), text)
