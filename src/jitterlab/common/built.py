"""Recognising the kernels that the controller builds.

A build's name, ``jitterlab-FLAVOUR-TAG-BASE``, ends its release and names its package file. TAG
stands for the profile's settings and BASE for the minimal configuration.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

from jitterlab.common.messages.tuning import Reading, State

ARCHITECTURE = "x86_64"
_NAME = re.compile(r"\bjitterlab-(rt|stock)-([0-9a-f]{8})-[0-9a-f]{4}\b")


def settings_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that ask for a build. Empty for a packaged kernel."""
    return {k: v for k, v in settings.items() if k.startswith("kernel.") and v is not None}


def tag(settings: Mapping[str, Any]) -> str | None:
    """Files, which are written PATH#DIGEST, count by their content and not by their place."""
    wanted = settings_of(settings)
    if not wanted:
        return None
    wanted["kernel.patches"] = [p.rpartition("#")[2] for p in wanted.get("kernel.patches", [])]
    wanted["kernel.source"] = wanted.get("kernel.source", "").rpartition("#")[2]
    text = json.dumps([settings.get("kernel"), wanted], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def is_built(release_or_file: str) -> bool:
    return bool(_NAME.search(release_or_file))


def flavour(file: str) -> str:
    """Which ``kernel`` a package file stands for. The user's own files stand for ``rt``."""
    name = _NAME.search(file)
    return name[1] if name else "rt"


def readings(settings: Mapping[str, Any], release: str) -> list[Reading]:
    """Whether the running ``release`` is the build that the settings ask for, or is none."""
    wanted, name = tag(settings), _NAME.search(release)
    found = name[2] if name else None
    if not wanted and not (found and settings.get("kernel")):
        return []
    state: State = "applied" if found == wanted else "reboot-needed"
    return [
        Reading(name="kernel.build", wanted=wanted or "none", found=found or "none", state=state)
    ]
