"""The values of ``kernel.config.NAME``, ``kernel.patches`` and ``kernel.source``.

A file is spelt ``NAME_OR_PATH#DIGEST``, so that its content is part of a plan's hash and of a run's
record.
"""

from __future__ import annotations

import hashlib
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from jitterlab import resources
from jitterlab.errors import InputError, unknown_name

DEFAULT_SOURCE = "linux-source-6.12"
_DEBIAN_SOURCE = r"linux-source-\d+\.\d+"
_PINNED = re.compile(r"(.+)#([0-9a-f]{12})")
_SWITCHES = {"y": "y", "yes": "y", "true": "y", "on": "y"}
_SWITCHES |= {"n": "n", "no": "n", "false": "n", "off": "n"}
_SET_BY_US = {
    "PREEMPT_RT": "follows from `kernel: rt` or `kernel: stock`",
    "LOCALVERSION": "is the build's name, which jitterlab chooses",
    "LOCALVERSION_AUTO": "would change the build's name, which jitterlab chooses",
}


def check_option(name: str, value: Any) -> str | int:
    """One spelling for the value of the option ``name``: y, n, a number or a text."""
    if name.startswith("CONFIG_"):
        raise InputError(f"leave CONFIG_ out, as in kernel.config.{name.removeprefix('CONFIG_')}")
    if name != name.upper() and not re.search("[A-Z]", name):
        raise InputError(f"options are in capitals, as in kernel.config.{name.upper()}")
    if name in _SET_BY_US:
        raise InputError(f"this option {_SET_BY_US[name]}")
    text = str(value)
    if type(value) not in (bool, int, str) or not re.fullmatch(r"[ !#-\[\]-~]*", text):
        raise InputError(f"expected y, n, a number or a text without quotes, not '{value}'")
    if text.lower() == "m":
        raise InputError("a built kernel has no modules; write y")
    if re.fullmatch(r"-?[0-9]{1,64}|0x[0-9a-fA-F]{1,64}", text):
        return int(text, 16 if "x" in text else 10)
    return _SWITCHES.get(text.lower(), text)


def check_patches(value: Any, beside: Path | None = None) -> list[str] | None:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(name, str) and name for name in names):
        raise InputError(f"expected a list of patches' names or paths, not '{value}'")
    pinned = [_pin(name, beside) for name in names]
    if len({name.rpartition("#")[2] for name in pinned}) < len(pinned):
        raise InputError("the same patch is there twice")
    return pinned or None


def check_source(value: Any, beside: Path | None = None) -> str:
    if is_debian_source(str(value)):
        return str(value)
    if not isinstance(value, str) or not re.search(r"\.(tar(\.\w+)?|tgz)(#\w+)?$", value):
        expected = f"a Debian package such as {DEFAULT_SOURCE}, or the path of a tar archive"
        raise InputError(f"expected {expected}, not '{value}'")
    if "://" in value:
        raise InputError(f"download {value} and give its path")
    return _pin(value, beside)


def is_debian_source(source: str) -> bool:
    return bool(re.fullmatch(_DEBIAN_SOURCE, source))


def path_of(pinned: str) -> Path:
    return resources.actual_file(_find(pinned.rpartition("#")[0], None))


def _pin(written: str, beside: Path | None) -> str:
    earlier = _PINNED.fullmatch(written)
    name = earlier[1] if earlier else written
    path = _find(name, beside)
    file = resources.actual_file(path)  # The plan keeps the path as written.
    if not os.path.isfile(file):
        raise InputError(f"there is no file {path}")
    status = file.stat()
    digest = _digest(file, status.st_mtime_ns, status.st_size)
    if earlier and earlier[2] != digest:
        raise InputError(f"{path} has changed: its digest is {digest}, not {earlier[2]}")
    if _is_path(name):
        inside = path.is_relative_to(Path.cwd())
        name = f"./{path.relative_to(Path.cwd())}" if inside else str(path)
    return f"{name}#{digest}"


def _is_path(name: str) -> bool:
    return "/" in name or "." in name


def _find(name: str, beside: Path | None) -> Path:
    if _is_path(name):
        return Path(os.path.abspath(resources.written_path(name, beside)))
    folders = reversed(resources.search_path("patches"))
    known = {path.stem: path for folder in folders for path in folder.glob("*.patch")}
    if name not in known:
        raise unknown_name("patch", name, known)
    return known[name]


@cache
def _digest(path: Path, *_version: int) -> str:
    """Cached, since settings are checked for every cell and an archive is large."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()[:12]
