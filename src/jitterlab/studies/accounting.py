"""The server's receive softirq, from the kernel accounting of a study's traced cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jitterlab.store.run import Run
from jitterlab.store.traces import read_accounting
from jitterlab.studies.measured import EMULATED, Measured
from jitterlab.studies.sheet import Entry


@dataclass(frozen=True)
class Work:
    count: int
    sum_ns: int
    min_ns: int
    max_ns: int

    @property
    def mean_ns(self) -> float:
        return self.sum_ns / self.count


def receive_work(runs: Sequence[Run], table: str, task: str = "") -> Work | None:
    """One table's ``NET_RX`` rows, pooled, for the tasks whose name starts with ``task``."""
    rows = [
        row
        for run in runs
        for row in read_accounting(run)["server"]["tables"][table]
        if row["name"] == "NET_RX" and row["task"].startswith(task)
    ]
    if not rows:
        return None
    counts, sums, least, most = (
        [row[name] for row in rows] for name in ("count", "sum_ns", "min_ns", "max_ns")
    )
    return Work(sum(counts), sum(sums), min(least), max(most))


def ksoftirqd_share(runs: Sequence[Run]) -> float | None:
    whole, deferred = (receive_work(runs, "softirq_run", task) for task in ("", "ksoftirqd/"))
    return (deferred.sum_ns if deferred else 0) / whole.sum_ns if whole else None


def receive_entries(measured: Measured) -> Iterator[Entry]:
    """For claims. They have the condition ``accounting``, so no test of timing meets them."""
    for group in measured.accounted():
        for place, run in enumerate(group.runs):
            yield Entry(
                {**group.conditions, "accounting": "server"},
                {"ksoftirqd_share": ksoftirqd_share([run])},
                place if run.record.repeat is None else run.record.repeat,
                emulated=group.source == EMULATED,
            )
