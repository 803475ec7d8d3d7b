"""The settings that a search may try: the process's own, and those that the audit advises."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from jitterlab.common.catalog.settings import SETTINGS
from jitterlab.common.units import format_duration
from jitterlab.errors import unknown_name
from jitterlab.plan.probe import ProbeOptions

Candidates = dict[str, Any]
"""Each setting that may be tried, with the value to try."""
_MOST_SPIN_NS = 100_000


def of_process(probe: ProbeOptions) -> Candidates:
    values: dict[str, Any] = {"priority": 80, "lock_memory": True, "cpu": "isolated"}
    if probe.mode == "command":
        del values["lock_memory"]
    if spin_ns := min(_MOST_SPIN_NS, probe.period // 4):
        values["spin"] = format_duration(spin_ns)
    return {f"probe.{name}": value for name, value in values.items() if probe.takes(name, "client")}


def of_audit(rows: Iterable[Mapping[str, Any]], with_card: bool) -> Candidates:
    """A setting is advised only where it was read, so the host has it."""
    found: Candidates = {}
    for row in rows:
        if row["severity"] != "unknown" and (with_card or not row["interface"]):
            found |= {k: v for k, v in row["settings"].items() if not k.startswith("probe.")}
    return found


def without(candidates: Candidates, patterns: Iterable[str]) -> Candidates:
    """A pattern that names no setting at all would bar nothing, unnoticed."""
    kept = dict(candidates)
    for pattern in patterns:
        known = {*SETTINGS, *candidates}
        families = tuple(name.partition(".")[0] + "." for name in known if name[-1].isupper())
        if not (any(fnmatchcase(name, pattern) for name in known) or pattern.startswith(families)):
            raise unknown_name("setting", pattern, known)
        kept = {name: own for name, own in kept.items() if not fnmatchcase(name, pattern)}
    return kept
