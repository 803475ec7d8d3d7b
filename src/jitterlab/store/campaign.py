"""``campaign.json``: the parameters that a campaign was started with, and must keep."""

from __future__ import annotations

import json
import os
import secrets
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jitterlab.common.files import write_json
from jitterlab.errors import InputError
from jitterlab.store.record import FORMAT_VERSION, read_versioned

if TYPE_CHECKING:
    from jitterlab.plan.planner import Plan

CAMPAIGN_NAME = "campaign.json"


def campaign_dir(data_dir: Path, name: str) -> Path:
    return data_dir / "raw" / name


def read_campaign(folder: Path) -> dict[str, Any] | None:
    path = folder / CAMPAIGN_NAME
    if not os.path.lexists(path):
        return None
    plan = read_versioned(path)
    cells, benches = plan.get("cells", []), plan.get("bench_names", [])
    well_formed = {
        "cells": isinstance(cells, list) and all(map(_is_cell, cells)),
        "repeats": isinstance(plan.get("repeats", 1), int) and plan.get("repeats", 1) > 0,
        "bench_names": isinstance(benches, list) and all(isinstance(b, str) for b in benches),
    }
    if wrong := [name for name, is_right in well_formed.items() if not is_right]:
        raise InputError(f"{path} is damaged: '{wrong[0]}' has the wrong form")
    return plan


def _is_cell(cell: object) -> bool:
    return (
        isinstance(cell, dict)
        and isinstance(cell.get("cell"), str)
        and all(isinstance(cell.get(name, {}), dict) for name in ("factors", "requested"))
    )


def describe_campaign(folder: Path, plan: Plan, benches: list[str]) -> dict[str, Any]:
    """The stored description if ``plan`` continues it, else a new one. Writes nothing."""
    stored, seed = read_campaign(folder), plan.experiment.seed
    if stored is None:
        ablated = plan.ablated
        return {
            "format_version": FORMAT_VERSION,
            "name": folder.name,
            "id": secrets.token_hex(8),
            "experiment": plan.name,
            "description": plan.experiment.description,
            "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "seed": secrets.randbits(32) if seed is None else seed,
            "hash": plan.hash,
            "bench_names": benches,
            "ablation": ablated and {"profile": ablated.name, "settings": ablated.settings},
            **plan.parameters,
        }
    if stored["hash"] != plan.hash or seed not in (None, stored["seed"]):
        wanted = plan.parameters | {"seed": stored["seed"] if seed is None else seed}
        change = next(
            _differences({key: stored[key] for key in wanted}, wanted), "the cells differ"
        )
        raise InputError(
            f"campaign '{folder.name}' was started with other parameters ({change}); "
            "restore them, or choose another campaign name"
        )
    return stored


def write_campaign(folder: Path, description: dict[str, Any], benches: Iterable[str] = ()) -> None:
    """A stored description changes in one way only: ``benches`` join those that it plans for."""
    planned = description.get("bench_names", [])
    joining = [bench for bench in benches if bench not in planned]
    if joining or not (folder / CAMPAIGN_NAME).exists():
        write_json(folder / CAMPAIGN_NAME, description | {"bench_names": planned + joining})


def _differences(was: Any, now: Any, name: str = "") -> Iterator[str]:
    if isinstance(was, dict) and isinstance(now, dict):
        for key in dict.fromkeys([*was, *now]):
            if key != "cell":
                yield from _differences(was.get(key), now.get(key), key)
    elif isinstance(was, list) and isinstance(now, list):
        if len(was) != len(now):
            yield f"{len(was)} {name} then, {len(now)} now"
        for old, new in zip(was, now, strict=False):
            yield from _differences(old, new, name)
    elif was != now:
        yield f"{name} was {json.dumps(was)}, and is now {json.dumps(now)}"
