"""Telling a copy of a run from another measurement."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from jitterlab.store.record import DATA_KINDS, RunRecord

_Item = TypeVar("_Item", bound=Hashable)


def fingerprints(record: RunRecord) -> list[Hashable]:
    """Two runs that share one of these are one measurement, whatever they are called."""
    header = record.data.get("probe") or {}
    clocks = header.get("started_unix_ns"), header.get("started_clock_ns")
    digests = [e["sha256"] for e in record.files if e["kind"] in DATA_KINDS]
    content = json.dumps(digests or [record.data, record.reasons, record.counts], sort_keys=True)
    # Equal values alone prove nothing: a coarse clock can give them twice.
    events = {"name": record.cell and record.run, "file": record.origin.get("sha256")}
    if digests:
        events["start"] = clocks[0] or record.started
    found: list[Hashable] = [(content, kind, str(event)) for kind, event in events.items() if event]
    return [*found, str(clocks)] if all(clocks) else found


def originals_of(
    items: Iterable[_Item], marks_of: Callable[[_Item], list[Hashable]]
) -> dict[_Item, _Item]:
    """For each copy, the first item that shares a mark with it."""
    first: dict[Hashable, _Item] = {}
    originals = {}
    for item in items:
        marks = marks_of(item)
        original = next((first[mark] for mark in marks if mark in first), item)
        first |= dict.fromkeys(marks, original)
        if original is not item:
            originals[item] = original
    return originals
