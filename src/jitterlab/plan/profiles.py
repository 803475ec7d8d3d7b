"""Tuning profiles: ``extends`` plus a flat map of named settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from jitterlab import resources, yamlfile
from jitterlab.common.catalog.settings import Settings, host_wide, needs_reboot
from jitterlab.errors import InputError
from jitterlab.plan.schema import MAX_EXTENDS, SECTIONS, Model, validate
from jitterlab.plan.settings import check_settings

__all__ = ["Profile", "check_settings", "host_wide", "load_profile", "needs_reboot"]


class Profile(NamedTuple):
    name: str
    settings: Settings
    """With ``extends`` resolved. What is absent stays as first found."""


class _File(Model):
    description: str | None = None
    extends: str | None = None
    settings: dict[Any, Any] | None = None


def load_profile(name_or_path: str, beside: Path | None = None) -> Profile:
    """Read a profile. ``beside`` is the file that names it: an experiment, say."""
    folders = resources.search_path("profiles", beside)
    path = resources.find_named("profile", name_or_path, folders, beside)
    settings = _resolve(path, [])
    return Profile(path.stem, {name: v for name, v in settings.items() if v is not None})


def _resolve(path: Path, children: list[Path]) -> Settings:
    if path.resolve() in children:
        circle = " -> ".join(step.stem for step in [*children, path])
        raise InputError(f"profiles extend one another in a circle: {circle}")
    if len(children) > MAX_EXTENDS:
        raise InputError(f"{children[0]}: 'extends' is over the limit of {MAX_EXTENDS} steps")
    file = validate(_File, yamlfile.read_mapping(path, SECTIONS), path)
    try:
        own = check_settings(file.settings or {}, path)
        if not file.extends:
            return own
        folders = [*resources.with_studies(path.parent), *resources.search_path("profiles")]
        if file.extends == path.stem:  # It builds on the profile that it hides.
            folders = [folder for folder in folders if folder.resolve() != path.parent.resolve()]
        parent = resources.find_named("profile", file.extends, folders, path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return _resolve(parent, [*children, path.resolve()]) | own
