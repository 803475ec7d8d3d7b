"""What a profile asks to have built, and the name that the build goes by."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jitterlab.common import built
from jitterlab.errors import InputError
from jitterlab.kernel import kconfig
from jitterlab.kernel.settings import DEFAULT_SOURCE

_OPTION = "kernel.config."


@dataclass(frozen=True)
class Recipe:
    name: str
    """Differs whenever the flavour, an option, a patch or the source does."""
    flavour: str
    source: str
    patches: tuple[str, ...]
    fragment: kconfig.Options

    @property
    def file_name(self) -> str:
        return f"{self.name}.deb"


def recipe_of(settings: Mapping[str, Any]) -> Recipe | None:
    """From checked settings. None if they leave the kernel to a package."""
    wanted, flavour = built.settings_of(settings), settings.get("kernel")
    if not wanted:
        return None
    if not flavour:
        raise InputError(f"{min(wanted)} needs `kernel: rt` or `kernel: stock` beside it")
    fragment = {k.removeprefix(_OPTION): v for k, v in wanted.items() if k.startswith(_OPTION)}
    base = hashlib.sha256(repr(sorted(kconfig.minimal().items())).encode()).hexdigest()[:4]
    return Recipe(
        name=f"jitterlab-{flavour}-{built.tag(settings)}-{base}",
        flavour=flavour,
        source=wanted.get("kernel.source", DEFAULT_SOURCE),
        patches=tuple(wanted.get("kernel.patches", ())),
        fragment={"PREEMPT_RT": "y" if flavour == "rt" else "n", **fragment},
    )
