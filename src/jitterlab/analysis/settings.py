"""The settings that runs recorded, as flat maps that can be set side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jitterlab.analysis.cells import plain, unique
from jitterlab.store.run import Run

# The keys of a host's proof that describe its set-up, and not the moment.
_STEADY = ("kernel", "cmdline", "cpus", "sysctls", "qdiscs")
_PER_RUN = ("port", "pid", "carrier_changes")


def recorded_settings(run: Run) -> dict[str, str]:
    """What was asked for, and under ``observed.`` what the hosts showed."""
    record = run.record
    requested = {k: v for k, v in record.requested.items() if k != "profile_settings"}
    observed = {role: _steady_facts(proof) for role, proof in record.proof.items()}
    tree = {
        "origin": record.origin.get("kind"),
        "tool": record.origin.get("tool"),
        **requested,
        "observed": observed,
    }
    return dict(_flatten(tree))


def differences(a: Sequence[Run], b: Sequence[Run]) -> list[dict[str, str | None]]:
    """The settings that no run of one side shares with a run of the other."""
    sides = [[recorded_settings(run) for run in side] for side in (a, b)]
    rows = []
    for name in unique(name for side in sides for settings in side for name in settings):
        in_a, in_b = (unique(settings.get(name) for settings in side) for side in sides)
        if not set(in_a) & set(in_b):
            rows.append({"setting": name, "a": _either(in_a), "b": _either(in_b)})
    return rows


def _either(values: Sequence[str | None]) -> str | None:
    return " / ".join(value for value in values if value is not None) or None


def _steady_facts(proof: Mapping[str, Any]) -> dict[str, Any]:
    before = proof.get("before") or {}
    return {
        "host": proof.get("host"),
        "machine": proof.get("machine"),
        "versions": proof.get("versions"),
        "link": {k: v for k, v in (before.get("link") or {}).items() if k not in _PER_RUN},
        **{name: before.get(name) for name in _STEADY},
        "settings": {r.get("name"): r.get("found") for r in before.get("settings") or []},
        "probe": {k: v for k, v in (proof.get("probe") or {}).items() if k not in _PER_RUN},
    }


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        elif value is not None and value != []:
            yield f"{prefix}{name}", plain(value)
