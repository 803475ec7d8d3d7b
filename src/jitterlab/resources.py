"""Where the shipped playbooks, experiments and probe source are, installed or not."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from jitterlab.errors import LabError, unknown_name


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
    """Folders of named YAML data: beside a file, under ``./experiments``, then the shipped ones."""
    roots = [beside.parent] if beside else []
    roots += [Path.cwd() / "experiments", collection_root() / "experiments"]
    return list(dict.fromkeys(root / subfolder for root in roots))


def named_files(folders: Sequence[Path]) -> dict[str, Path]:
    """Map each YAML file's stem to its path. Earlier folders win."""
    return {
        path.stem: path
        for folder in reversed(folders)
        for path in sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])
    }


def find_named(kind: str, name: str, folders: Sequence[Path]) -> Path:
    """Find an experiment, load or profile by name, or take ``name`` as a path."""
    if "/" in name or name.endswith((".yml", ".yaml")):
        return Path(os.path.expanduser(name))
    known = named_files(folders)
    if name not in known:
        raise unknown_name(kind, name, known)
    return known[name]
