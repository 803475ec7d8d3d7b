"""The tables, published beside measured."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from jitterlab.analysis.summary import figures_of, microseconds
from jitterlab.studies.accounting import ksoftirqd_share, receive_work
from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.gutierrez2018.cells import (
    AFFINITIES,
    ISOLATION,
    LOADS,
    NORMAL,
    PROFILES,
    STOCK,
    intervals_ms,
    measured_profiles,
)
from jitterlab.studies.measured import PUBLISHED, load_label
from jitterlab.studies.study import Data


def _row(
    load: str, source: str, figures: dict[str, Any], slots: int, length: str
) -> dict[str, Any]:
    times = {name: figures[f"{name}_us"] for name in ("min", "mean", "max")}
    return {
        "load": load,
        "source": source,
        **{f"{name} (us)": None if us is None else float(us) for name, us in times.items()},
        "longest gap (us)": figures.get("longest_gap_us"),
        "missed deadlines": figures["missed_deadlines"],
        "lost": figures["lost"],
        "of": slots,
        "length": length,
    }


def _profile_rows(data: Data, profile: str) -> Iterator[dict[str, Any]]:
    for load in dict.fromkeys([*LOADS, *data.measured.levels("load", profile=profile)]):
        for row in data.published:
            if (row["profile"], row["load"]) == (profile, load):
                yield _row(load, PUBLISHED, row, row["count"], f"1 x {row['count']:,} samples")
        if group := data.measured.find(profile=profile, load=load):
            found, label = group.pooled, load_label(group.runs[0].record)
            yield _row(
                label, group.source, figures_of(found, group.runs), found.slots, group.length
            )


_MISSES = (
    "Here a slot is missed if it is skipped, lost, or answered over 1 ms after it was due. "
    "The longest gap runs from a slot being due until it, or a later one, was answered."
)


def _paper_table(numeral: str, profile: str, data: Data) -> Exhibit:
    title = f"Table {numeral}. Round trips, {profile}"
    return Exhibit(title, list(_profile_rows(data, profile)), _MISSES)


def _other_profiles(data: Data) -> Exhibit | None:
    others = [name for name in measured_profiles(data) if name not in PROFILES]
    rows = [{"profile": name, **row} for name in others for row in _profile_rows(data, name)]
    title = "Round trips under profiles that the paper does not have"
    return Exhibit(title, rows, _MISSES) if rows else None


def _baseline(data: Data) -> Exhibit:
    stated = {row["case"]: float(row["value"]) for row in data.stated}
    rows: list[dict[str, Any]] = []
    for profile in PROFILES:
        sources: list[tuple[Any, ...]] = [(PUBLISHED, stated.get(profile), None, "1 x 3600 s")]
        for group in data.measured.select(profile=profile, baseline="idle"):
            top = microseconds(group.pooled.max_ns)
            sources.append((group.source, top, group.longest_gap_us, group.length))
        titles = ("source", "max (us)", "longest gap (us)", "length")
        rows += [{"profile": profile, **dict(zip(titles, row, strict=True))} for row in sources]
    return Exhibit("The cyclictest baseline", rows, decimals=0)


def _interference(data: Data) -> Exhibit | None:
    rows = [
        {"profile": name, "source": group.source, "repeat": run.record.repeat, "every (ms)": ms}
        for name in measured_profiles(data)
        for group in data.measured.select(profile=name, load="idle")
        for run, ms in zip(group.runs, intervals_ms(group), strict=False)
    ]
    note = (
        "The paper saw its 10 ms tick. 'too few': under 512 samples. "
        "A weak pattern may show as a half or a third of its interval, "
        "and one under two periods as a longer alias."
    )
    return Exhibit("Periodic interference when idle", rows, note) if rows else None


def _ksoftirqd(data: Data) -> Exhibit | None:
    rows = []
    for group in data.measured.accounted():
        work, share = receive_work(group.runs, "softirq_run"), ksoftirqd_share(group.runs)
        if work and share is not None:
            figures = {"softirqs": work.count, "time (ms)": work.sum_ns / 1e6}
            source = {"source": group.source, "length": group.length}
            rows.append({**group.conditions, **source, **figures, "ksoftirqd (%)": 100 * share})
    return Exhibit("Where the server does its receive work", rows) if rows else None


TABLES: dict[str, Callable[[Data], Exhibit | None]] = {
    "table-1": partial(_paper_table, "I", STOCK),
    "table-2": partial(_paper_table, "II", NORMAL),
    "table-3": partial(_paper_table, "III", AFFINITIES),
    "table-4": partial(_paper_table, "IV", ISOLATION),
    "other-profiles": _other_profiles,
    "baseline": _baseline,
    "interference": _interference,
    "ksoftirqd": _ksoftirqd,
}
