"""The tables of spikes, their causes and the kernel's accounting. Times are in microseconds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jitterlab.analysis.accounting import TABLES
from jitterlab.analysis.cells import any_emulated, factor_label, group, unique
from jitterlab.report.formats import UNKNOWN, Column, Table, table_of
from jitterlab.report.tables import Rows
from jitterlab.report.wording import counted
from jitterlab.spikes.causes import CAUSES
from jitterlab.spikes.ranking import capturing, events_lacking, spikes_seen
from jitterlab.spikes.spike import Spike
from jitterlab.store.run import Run

_WORDS, _COUNT, _TIME, _SHARE = "{}", "{:,}", "{:,.1f}", "{:.0%}"
_LEAST_SHARE = 0.005
_PLACES = 3
_ACCOUNTING = {
    "cpu": ("CPU", _COUNT),
    "name": ("name", _WORDS),
    "irq": ("IRQ", _COUNT),
    "task": ("task", _WORDS),
    "target_cpu": ("to CPU", _COUNT),
    "count": ("count", _COUNT),
    "min_us": ("lowest", _TIME),
    "mean_us": ("mean", _TIME),
    "max_us": ("highest", _TIME),
}


def describe_cause(row: Mapping[str, Any]) -> str:
    return ": ".join(filter(None, [CAUSES[row["cause"]].title, row["culprit"]]))


def headline(row: Mapping[str, Any]) -> str:
    where = f" on {row['host']}" if row["host"] else ""
    if row["cpu"] is not None:
        where += f", CPU {row['cpu']}"
    return (
        f"{row['run']}, slot {row['seq']:,}: {row['delay_us']:,.0f} \N{MICRO SIGN}s. "
        f"{row['share']:.0%} was {describe_cause(row)}{where}"
    )


def spike_table(rows: Rows) -> Table:
    cells = [factor_label(row["factors"]) for row in rows]
    return table_of(
        _column("run", "run", _WORDS, rows),
        Column("cell", cells) if any(cells) else None,
        _column("seq", "seq", _COUNT, rows),
        _column("delay", "delay_us", _TIME, rows),
        _column("host", "host", _WORDS, rows),
        _column("CPU", "cpu", _COUNT, rows),
        Column("cause", list(map(describe_cause, rows))),
        _column("share", "share", _SHARE, rows),
    )


def cause_table(rows: Rows) -> Table:
    """Without the causes that are no spike's main one, and took next to nothing."""
    rows = [row for row in rows if row["spikes"] or row["share"] >= _LEAST_SHARE]
    return table_of(
        Column("cause", list(map(describe_cause, rows))),
        _column("host", "host", _WORDS, rows),
        Column("CPUs", [",".join(map(str, row["cpus"])) or UNKNOWN for row in rows]),
        _column("spikes", "spikes", _COUNT, rows),
        _column("time", "time_us", _TIME, rows),
        _column("share", "share", _SHARE, rows),
        Column("try", [", ".join(row["settings"]) or UNKNOWN for row in rows]),
    )


def advice(rows: Rows, spikes: Sequence[Spike]) -> list[str]:
    """For each cause that was a spike's main one: its remedy, and where the thread then was."""
    lines = []
    for cause, own in group((row for row in rows if row["spikes"]), lambda r: r["cause"]).items():
        if remedy := own[0]["remedy"]:
            title = CAUSES[cause].title
            lines.append(f"{title[0].upper()}{title[1:]}: {remedy}")
            stacks = (spike.stack for spike in spikes if spike.main.cause == cause)
            lines += [f"  at {where}" for where in unique(map(place_of, stacks)) if where][:_PLACES]
    return lines


def place_of(stack: Sequence[str]) -> str:
    return ", from ".join(stack)


def scope(runs: Sequence[Run], spikes: Sequence[Spike]) -> list[str]:
    """What the tables cover."""
    traced = capturing(runs)
    where = counted(len(traced), "traced run")
    if not spikes:
        return [f"No slot of {where} passed the threshold."]
    seen = counted(max(spikes_seen(runs), len(spikes)), "spike")
    lines = [f"The worst {len(spikes):,} of {seen} in {where}. Times are in microseconds."]
    if invalid := sum(run.record.status != "valid" for run in traced):
        lines.append(f"That includes {counted(invalid, 'invalid run')}.")
    if lacking := events_lacking(traced):
        lines.append(f"The kernel lacks {', '.join(lacking)}, so some causes cannot be told.")
    if any_emulated(traced):
        lines.append("The timing is emulated: an emulator's pause may be blamed on what it hit.")
    return lines


def accounting_tables(rows: Rows) -> Iterator[tuple[str, Table]]:
    """One run's tables, each with its title."""
    for (role, name), own in group(rows, lambda row: (row["role"], row["table"])).items():
        used = [key for key in _ACCOUNTING if any(row[key] is not None for row in own)]
        columns = [_column(_ACCOUNTING[key][0], key, _ACCOUNTING[key][1], own) for key in used]
        unit = "" if name == "ipi" else " (us)"
        yield f"{role}: {TABLES[name]}{unit}", Table(columns)


def _column(title: str, key: str, form: str, rows: Rows) -> Column:
    cells = [UNKNOWN if row[key] is None else form.format(row[key]) for row in rows]
    return Column(title, cells, numeric=form != _WORDS)
