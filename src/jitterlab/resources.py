"""Where the shipped playbooks, experiments and probe source are, installed or not."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from jitterlab.errors import LabError, unknown_name

_SUBFOLDERS = ("profiles", "loads", "patches")


def package_root() -> Path:
    """The folder of the ``jitterlab`` Python package."""
    return Path(str(files("jitterlab")))


@cache
def collection_root() -> Path:
    """The root of the Ansible collection: inside the wheel, or the checkout."""
    site = package_root().parent
    for root in (site / "ansible_collections" / "jitterlab" / "lab", site.parent):
        if (root / "responder").is_dir() and (root / "playbooks").is_dir():
            return root
    raise LabError(f"the jitterlab collection is missing beside {package_root()}; reinstall it")


def search_path(subfolder: str = "", beside: Path | None = None) -> list[Path]:
    """Folders of named data: beside a file, under ``./experiments``, then the shipped ones."""
    roots = [beside.parent] if beside else []
    roots += [Path.cwd() / "experiments", collection_root() / "experiments"]
    return list(dict.fromkeys(f for root in roots for f in with_studies(root / subfolder)))


def with_studies(folder: Path) -> list[Path]:
    """The folders that count as one with ``folder``, the first of which wins.

    ``experiments`` and each ``experiments/studies/PAPER`` do, and so do their ``profiles``,
    ``loads`` and ``patches``. Any other folder stands alone.
    """
    root = Path(os.path.realpath(folder))
    subfolder = root.name if root.name in _SUBFOLDERS else ""
    if subfolder:
        root = root.parent
    if root.parent.name == "studies" and root.name in _papers():
        root = root.parent.parent
    if root.name != "experiments":
        return [folder]
    return [root / subfolder, *(root / "studies" / paper / subfolder for paper in _papers())]


@cache
def _papers() -> list[str]:
    return sorted(path.name for path in collection_root().glob("experiments/studies/*/"))


def actual_file(path: Path) -> Path:
    """``path``, or the paper's file that it stands for: release 0.1.0 had no ``studies`` folder."""
    candidates = (path, *(folder / path.name for folder in with_studies(path.parent)))
    return next(filter(os.path.exists, candidates), path)


def written_path(text: str, beside: Path | None = None) -> Path:
    """What a path that a user wrote means: it starts beside their file, or else where they are."""
    path = Path(os.path.expanduser(text))
    if beside and os.path.exists(actual_file(beside.parent / path)):
        return beside.parent / path
    return path


def named_files(folders: Sequence[Path]) -> dict[str, Path]:
    """Map each YAML file's stem to its path. Earlier folders win."""
    return {
        path.stem: path
        for folder in reversed(folders)
        for path in sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])
    }


def find_named(kind: str, name: str, folders: Sequence[Path], beside: Path | None = None) -> Path:
    """Find an experiment, load or profile by name, or take ``name`` as a path."""
    if "/" in name or name.endswith((".yml", ".yaml")):
        return actual_file(written_path(name, beside))
    known = named_files(folders)
    if name not in known:
        raise unknown_name(kind, name, known)
    return known[name]
