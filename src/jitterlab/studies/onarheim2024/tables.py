"""The tables, published beside measured."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import Group, load_label
from jitterlab.studies.onarheim2024.cells import (
    INTERRUPT,
    NAMES,
    POLLING,
    groups_with,
    of_one_driver,
    stalled_max_us,
    time_us,
    worst_first,
)
from jitterlab.studies.published import Row
from jitterlab.studies.study import Data

_SWEEPS = {
    "UDP": {"transport": "udp"},
    "GPIO by interrupt": {"transport": "gpio", "wait": INTERRUPT},
    "GPIO by polling": {"transport": "gpio", "wait": POLLING},
}


def _table(title: str, groups: list[Group]) -> Exhibit | None:
    def row(group: Group) -> dict[str, Any]:
        load = {"load": load_label(group.runs[0].record)} if "load" in group.conditions else {}
        times = {f"{name} (us)": time_us(group, name) for name in ("mean", "max")}
        times["longest gap (us)"] = group.longest_gap_us
        found = group.pooled
        counts = {"samples": found.count, "lost": found.lost, "skipped": found.skipped}
        source = {"source": group.source}
        return {**group.conditions, **load, **source, **times, **counts, "length": group.length}

    return Exhibit(title, [row(group) for group in groups]) if groups else None


def _matrix(transport: str, data: Data) -> Exhibit | None:
    return _table(f"{NAMES[transport]} round trips", groups_with(data, "load", transport=transport))


def _sweep(transports: tuple[str, ...], data: Data) -> Exhibit | None:
    groups = [group for group in worst_first(data) if group.conditions["transport"] in transports]
    names = " and ".join(NAMES[transport] for transport in transports)
    return _table(f"{names} round trips by stressor", groups)


def _beside(stated: Row, data: Data) -> str:
    """What this campaign's sweep shows of a figure from the thesis's prose."""
    where = next((v for start, v in _SWEEPS.items() if stated["case"].startswith(start)), None)
    if where is None:
        return "not reproduced: it needs the thesis's card and driver"
    groups = of_one_driver(groups_with(data, "stressor", **where))
    if not groups:
        return "not measured in this campaign"
    maxima = [stalled_max_us(group) or np.inf for group in groups]
    if stated["relation"] == "exactly":
        return f"{max(maxima):,.0f} us over {len(groups)} stressors ({groups[0].source})"
    under = sum(highest < stated["value"] for highest in maxima)
    return f"{under} of {len(groups)} are under {stated['value']} us ({groups[0].source})"


def _stated(data: Data) -> Exhibit:
    rows = [
        {
            "section": str(row["section"]),
            "case": row["case"],
            "quantity": row["quantity"],
            "published": f"{row['relation']} {row['value']:,} {row['unit']}".removeprefix(
                "exactly "
            ),
            "here": _beside(row, data),
        }
        for row in data.stated
    ]
    return Exhibit("Figures that the thesis states in prose", rows, "Maxima here include stalls.")


TABLES: dict[str, Callable[[Data], Exhibit | None]] = {
    "wake-ups": lambda data: _table("Wake-up latency", groups_with(data, "migration")),
    **{name: partial(_matrix, name) for name in ("udp", "tcp", "gpio", "pcie")},
    "stressors": partial(_sweep, ("udp", "tcp")),
    "gpio-stressors": partial(_sweep, ("gpio",)),
    "pcie-stressors": partial(_sweep, ("pcie",)),
    "stated": _stated,
}
