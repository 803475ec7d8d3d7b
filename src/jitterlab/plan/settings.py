"""Checks settings against the catalog, and adds the checks that only the controller can make."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jitterlab.common.bare import meant
from jitterlab.common.catalog.settings import Settings, entry, spelt
from jitterlab.common.catalog.values import CPU
from jitterlab.errors import InputError
from jitterlab.kernel.settings import check_option, check_patches, check_source
from jitterlab.plan.probe import ProbeOptions
from jitterlab.plan.schema import validate


def check_settings(settings: Mapping[str, Any], beside: Path | None = None) -> Settings:
    """Validate settings, and give each name and value one spelling. ``None`` means as first found.

    ``beside`` is the file that holds them, where paths start.
    """
    if not isinstance(settings, Mapping):
        raise InputError(f"settings are 'name: value' lines, not '{settings}'")
    checked: Settings = {}
    for typed, value in _flatten(settings):
        name = spelt(typed)
        if name in checked:
            raise InputError(f"{name} is set twice")
        try:
            checked[name] = None if meant(value) is None else _check(name, value, beside)
        except InputError as error:
            problem = str(error).removeprefix(f"probe: {name.removeprefix('probe.')}: ")
            raise InputError(f"{name}: {problem}") from None
    return checked


def _flatten(settings: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """``probe: {cpu: 1}`` means ``probe.cpu: 1``."""
    for key, value in settings.items():
        name = f"{prefix}{key}"
        if value and isinstance(value, Mapping) and name.count(".") < 8:  # Aliases can loop.
            yield from _flatten(value, f"{name}.")
        else:
            yield name, value


def _check(name: str, value: Any, beside: Path | None) -> Any:
    setting = entry(name)
    if setting.section == "probe" and setting.value is not CPU:
        validate(ProbeOptions, {setting.member(name): meant(value)}, "probe")
        return meant(value)  # As typed: the cell's probe options give it its spelling.
    value = setting.check(name, value)
    if setting.name == "kernel.config.NAME":
        return check_option(setting.member(name), value)
    if name == "kernel.source":
        return check_source(value, beside)
    return check_patches(value, beside) if name == "kernel.patches" else value
