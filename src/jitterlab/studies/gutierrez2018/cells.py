"""The study's cells and their figures, published and measured."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from jitterlab.analysis.distribution import Distribution, nearest_rank
from jitterlab.analysis.summary import figures_of
from jitterlab.store.record import RunRecord
from jitterlab.store.run import Run
from jitterlab.studies.measured import Group, highest_us, load_name
from jitterlab.studies.periodic import enough, recurrence, slot_values
from jitterlab.studies.sheet import Conditions, Entry
from jitterlab.studies.study import Data, Figures

STOCK, NORMAL, AFFINITIES, ISOLATION = PROFILES = (
    "no-rt",
    "rt-normal",
    "rt-affinities",
    "rt-isolation",
)
UNTUNED, FIFO, PINNED = LOCAL_PROFILES = ("as-found", "fifo-locked", "fifo-locked-pinned")
LOADS = {
    "idle": "a) idle",
    "stress": "b) stress",
    "tx-traffic": "c) traffic from the client",
    "rx-traffic": "d) traffic to the server",
}
DEADLINE_US = 1000
COLUMNS = ("profile", "load", "baseline", "mean", "p99", "max", "misses")


def conditions_of(record: RunRecord) -> Conditions | None:
    profile = record.requested.get("profile") or UNTUNED
    mode = record.requested.get("probe", {}).get("mode")
    if mode not in ("ping", "cyclictest"):
        return None
    load = load_name(record).removesuffix("-diskless")
    return {"profile": profile, "load" if mode == "ping" else "baseline": load}


def run_figures(runs: Sequence[Run], found: Distribution) -> Figures:
    figures = figures_of(found, runs)
    missed = figures["missed_deadlines"]
    rate = None if missed is None or not found.slots else missed / found.slots * 1e6
    return {
        "mean": figures["mean_us"],
        "max": highest_us(runs, found),
        "p99": _p99_us(runs, found),
        "misses": rate,
    }


def _p99_us(runs: Sequence[Run], found: Distribution) -> float | None:
    """Over all slots, with the missing ones as the slowest: they take the run's maximum."""
    rank = nearest_rank(99, found.slots)
    if rank > (found.count or 0):
        return highest_us(runs, found)
    if rank == found.slots or rank > found.counts.sum():
        return None  # Too few samples to leave one out, or beyond a histogram's last bin.
    return float(found.values[np.searchsorted(np.cumsum(found.counts), rank)] / 1000)


def published_entries(data: Data) -> list[Entry]:
    return [
        Entry(
            {"profile": row["profile"], "load": row["load"]},
            {
                "mean": row["mean_us"],
                "max": row["max_us"],
                "misses": row["missed_deadlines"] / row["count"] * 1e6,
            },
        )
        for row in data.published
    ]


def measured_profiles(data: Data) -> list[str]:
    """The profiles with round trips, the paper's first."""
    found = [g.conditions["profile"] for g in data.measured.select() if "load" in g.conditions]
    return [name for name in dict.fromkeys([*PROFILES, *LOCAL_PROFILES, *found]) if name in found]


def intervals_ms(group: Group) -> list[float | str]:
    """For each run, how often its interference recurs, or why that has no figure."""
    period_ns = group.runs[0].record.requested.get("probe", {}).get("period_ns")
    timed = [run for run in group.runs if period_ns and run.form == "samples"]
    found: list[float | str] = []
    for run in timed:
        values = slot_values(run, group.metric)
        slots = recurrence(values)
        found.append(slots * period_ns / 1e6 if slots else "none" if enough(values) else "too few")
    return found
