"""The study's cells and their figures, published and measured."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jitterlab.analysis.distribution import Distribution
from jitterlab.analysis.gaps import worst_gap_ns
from jitterlab.analysis.summary import microseconds
from jitterlab.store.record import RunRecord
from jitterlab.store.run import Run
from jitterlab.studies.measured import Group, load_name
from jitterlab.studies.sheet import Conditions, Entry
from jitterlab.studies.statistics import lowest
from jitterlab.studies.study import Data, Figures

TUNINGS = ("none", "M", "C", "MC", "P", "PM", "PC", "PMC", "PMCS")
PINNED, PINNED_SPIN = "PM+pin", "PMS+pin"  # On a CPU that is not shielded.
_TUNING_OF = {f"yoon-{tuning}": tuning for tuning in TUNINGS} | {
    "as-found": "none",
    "locked": "M",
    "fifo": "P",
    "fifo-locked": "PM",
    "fifo-locked-pinned": PINNED,
    "fifo-locked-pinned-spin": PINNED_SPIN,
}
IDLE, LOADED = "idle", "loaded"
_TAILS = (99, 99.9)
COLUMNS = ("tuning", "load", "mean", "p99", "p99.9", "max", "reaction")
PERIOD_NS = 1_000_000
_LEAST_EXCESS_US = 0.01  # The last digit of the paper's tables. A ratio needs more than zero.


def conditions_of(record: RunRecord) -> Conditions | None:
    probe = record.requested.get("probe", {})
    tuning = _TUNING_OF.get(record.requested.get("profile") or "as-found")
    if not tuning or (probe.get("mode"), probe.get("period_ns")) != ("cycle", PERIOD_NS):
        return None
    return {"tuning": tuning, "load": IDLE if load_name(record) == IDLE else LOADED}


def _excesses(periods_us: dict[str, float | None]) -> dict[str, float | None]:
    """By how much each figure overshoots the period."""
    return {
        name: None if us is None else max(us - PERIOD_NS / 1000, _LEAST_EXCESS_US)
        for name, us in periods_us.items()
    }


def run_figures(runs: Sequence[Run], found: Distribution) -> Figures:
    record, longest_ns = runs[0].record, found.max_ns
    if found.absent:  # No period shows a stall at either end of a run, or a frame that was lost.
        longest_ns = max(longest_ns or 0, PERIOD_NS + (worst_gap_ns(runs) or 0))
    periods = {"mean": microseconds(found.mean_ns), "max": microseconds(longest_ns)}
    tails = {f"p{p}": getattr(lowest(found, p), "max_us", None) for p in _TAILS}
    figures = _excesses(periods | tails)
    if "reaction_mean_cycles" in record.counts:
        figures["reaction"] = record.counts["reaction_mean_cycles"]
    return figures


def published_rows(data: Data, load: str) -> dict[str, dict[float, dict[str, Any]]]:
    """By tuning and range."""
    found: dict[str, dict[float, dict[str, Any]]] = {}
    for row in data.published:
        if (row["load"] == IDLE) == (load == IDLE):
            found.setdefault(row["tuning"], {})[row["lowest_percent"]] = row
    return found


def published_entries(data: Data) -> list[Entry]:
    def entry(load: str, tuning: str, rows: dict[float, dict[str, Any]]) -> Entry:
        whole = rows.get(100, {})
        periods = {"mean": whole.get("mean_us"), "max": whole.get("max_us")}
        figures = _excesses(periods | {f"p{p}": rows.get(p, {}).get("max_us") for p in _TAILS})
        return Entry({"tuning": tuning, "load": load}, figures)

    return [
        entry(load, tuning, rows)
        for load in (IDLE, LOADED)
        for tuning, rows in published_rows(data, load).items()
    ]


def by_tuning(data: Data, load: str) -> dict[str, Group]:
    found = {t: data.measured.find(tuning=t, load=load) for t in (*TUNINGS, PINNED, PINNED_SPIN)}
    return {tuning: group for tuning, group in found.items() if group}
