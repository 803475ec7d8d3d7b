"""Digests of what results are made from. They are the same in every clone."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from jitterlab.common.files import read_json, sha256, write_json
from jitterlab.pipeline.layout import SCRATCH


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()


def of_files(paths: Iterable[Path]) -> str:
    """Of files and folders: their contents, and the names within each folder."""
    return digest(
        *([file.relative_to(path).as_posix(), sha256(file)] for path in paths for file in _in(path))
    )


def of_campaign(folder: Path) -> str:
    """The same, but gigabytes are read again only if a file was touched."""
    stats = ((str(file), file.stat()) for file in _in(folder))
    state = digest(
        *((name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats)
    )
    memo = SCRATCH / "campaigns" / digest(folder.name)
    known: dict[str, str] = read_json(memo) or {}
    if state not in known:
        known = {state: of_files([folder])}
        write_json(memo, known)
    return known[state]


def _in(path: Path) -> Iterator[Path]:
    """Without what ``.dvcignore`` hides, in an order that no file system changes."""
    if path.is_file():
        yield path
    elif path.is_dir():
        for name in sorted(os.listdir(path)):
            if not name.startswith(".") and name != "__pycache__":
                yield from _in(path / name)
