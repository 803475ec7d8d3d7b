"""A profile resolved for one host, as steps that a shell can take."""

from __future__ import annotations

from typing import TypedDict

RECEIPTS = "/run/jitterlab-export"
"""Where an export's script notes what the kernel made of its writes."""


class ExportStep(TypedDict):
    setting: str
    words: list[str]
    """A function of the script's, and its arguments."""


class Resolved(TypedDict):
    steps: list[ExportStep]
    cmdline: list[str]
    probe_cpu: int | None
    left_out: dict[str, str]
    """Why a setting has no step."""
