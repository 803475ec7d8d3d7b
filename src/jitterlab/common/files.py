"""Small files that must survive a power cut whole, or not at all."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any


def read_text(path: Path | str) -> str | None:
    """A file's stripped text, or None where the host does not show it."""
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return None


def read_json(path: Path) -> Any:
    """A JSON file's value, or None if it does not exist."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_atomic(path: Path, text: str | bytes, mode: int = 0o644) -> None:
    """Replace a file durably, making its folder if needed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with open(draft, "wb", opener=lambda p, f: os.open(p, f, mode)) as file:
            file.write(text.encode() if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def write_json(path: Path, value: Any, mode: int = 0o644) -> None:
    write_atomic(path, json.dumps(value, indent=1) + "\n", mode)


def sync_folder(folder: Path) -> None:
    """Make a rename or a new entry in ``folder`` durable."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
