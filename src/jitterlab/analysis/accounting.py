"""The kernel accounting of traced runs, as rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from jitterlab.common.shares import VECTORS
from jitterlab.errors import InputError
from jitterlab.store.run import Run
from jitterlab.store.traces import read_accounting

TABLES = {
    "ipi": "IPIs, by sender and target",
    "softirq_raise": "Softirqs: delay from raising to running, by who raised them",
    "softirq_run": "Softirqs: run time, by who ran them",
    "hardirq": "Hard interrupts: run time",
}
AGREEMENT = 0.02
"""How far a count may be from the kernel's own before that is pointed out."""


def accounted(runs: Sequence[Run]) -> list[Run]:
    found = [run for run in runs if any(f["kind"] == "accounting" for f in run.record.files)]
    if not found:
        raise InputError(
            "none of these runs has kernel accounting; measure with `trace: {accounting: true}` "
            "in the experiment (docs/tracing.md)"
        )
    return found


def accounting_rows(run: Run) -> list[dict[str, Any]]:
    """A row for each host, table and key. What a table does not have is None."""
    return [
        {
            "run": run.record.run,
            "status": run.record.status,
            "role": role,
            "table": table,
            **{key: row.get(key) for key in ("cpu", "task", "name", "irq", "target_cpu", "count")},
            "min_us": row["min_ns"] / 1000 if "min_ns" in row else None,
            "mean_us": row["sum_ns"] / _timed(row) / 1000 if "sum_ns" in row else None,
            "max_us": row["max_ns"] / 1000 if "max_ns" in row else None,
            "factors": run.record.factors,
        }
        for role, host in read_accounting(run).items()
        for table in TABLES
        for row in host["tables"][table]
    ]


def _timed(row: dict[str, Any]) -> int:
    return int(row.get("timed", row["count"]))


def against_proc(host: dict[str, Any]) -> dict[str, dict[str, tuple[int, int]]]:
    """Our count and the kernel's, for the lines of ``/proc/interrupts`` and ``/proc/softirqs``."""
    handlers: Counter[tuple[str, str]] = Counter()
    for row in host["tables"]["hardirq"]:
        line = str(row["irq"]) if "irq" in row else VECTORS[row["name"]]
        handlers[line, row["name"] if "irq" in row else ""] += row["count"]
    hard: Counter[str] = Counter()
    for (line, _), count in handlers.items():  # Each handler of a shared line sees all its calls.
        hard[line] = max(hard[line], count)
    soft: Counter[str] = Counter()
    for row in host["tables"]["softirq_run"]:
        soft[row["name"]] += row["count"]
    theirs = host["proc"]
    # Arm lists IPIs under other names than they are traced by, and x86 does not trace NMIs.
    lines = [name for name in theirs["interrupts"] if name.isdigit() or name in VECTORS.values()]
    return {
        "interrupts": {name: (hard[name], theirs["interrupts"][name]) for name in lines},
        "softirqs": {name: (soft[name], count) for name, count in theirs["softirqs"].items()},
    }


def accounting_notes(run: Run) -> list[str]:
    """What each host's kernel could not give, and how its counts compare with ``/proc``."""
    notes = []
    for role, host in read_accounting(run).items():
        notes += [f"{role}: no {table} table: {why}" for table, why in host["lacking"].items()]
        for name, lines in against_proc(host).items():
            ours, theirs = (sum(pair[side] for pair in lines.values()) for side in (0, 1))
            off = "; SOME ARE MISSING" if ours < theirs * (1 - AGREEMENT) else ""
            notes.append(f"{role}: {ours:,} counted, and /proc/{name} has {theirs:,}{off}")
    return notes
