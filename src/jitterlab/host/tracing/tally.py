"""Exact counts of hard interrupts, from ftrace's histograms.

The kernel runs no BPF program for an interrupt that breaks into another, so bpftrace misses some.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_HANDLERS = "irq/irq_handler_entry"
_ENTRY = re.compile(
    r"^\{ common_cpu: +(\d+)(?:, irq: +(\d+), name: (.*?))? *\} hitcount: +(\d+)$", re.MULTILINE
)
_NAME_LENGTH = 31
"""What bpftrace keeps of a name."""

Counts = Counter[tuple[int, str, int]]
"""By CPU, name and interrupt number, which is -1 for a vector."""


class Tally:
    """Raises OSError if the kernel has no histogram triggers."""

    def __init__(self, instance: Path, vectors: Sequence[str]) -> None:
        self.events = {"": instance / "events" / _HANDLERS}
        self.events.update((v, instance / "events/irq_vectors" / f"{v}_entry") for v in vectors)
        (instance / "buffer_size_kb").write_text("4")  # Nothing is recorded in it.
        for vector, event in self.events.items():
            keys = "common_cpu" if vector else "common_cpu,irq,name:size=8192"
            (event / "trigger").write_text(f"hist:keys={keys}")

    def read(self) -> Counts:
        counts: Counts = Counter()
        for vector, event in self.events.items():
            counts += parse((event / "hist").read_text(), vector)
        return counts


def parse(histogram: str, vector: str = "") -> Counts:
    counts: Counts = Counter()
    for cpu, irq, name, hits in _ENTRY.findall(histogram):
        counts[int(cpu), vector or name[:_NAME_LENGTH], int(irq or -1)] += int(hits)
    return counts


def recount(rows: list[dict[str, Any]], exact: Counts) -> list[dict[str, Any]]:
    """The ``hardirq`` rows with exact counts. Their times are of the ``timed`` interrupts."""
    found = {(row["cpu"], row["name"], row.get("irq", -1)): dict(row) for row in rows}
    for (cpu, name, irq), count in exact.items():
        untimed = {"cpu": cpu, "name": name, **({"irq": irq} if irq >= 0 else {})}
        row = found.setdefault((cpu, name, irq), untimed)
        if "sum_ns" in row:
            row["timed"] = row["count"]
        row["count"] = count
    return [row for _, row in sorted(found.items())]
