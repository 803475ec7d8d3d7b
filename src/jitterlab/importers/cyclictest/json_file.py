"""``cyclictest --json``."""

from __future__ import annotations

from jitterlab.common.units import NS_PER_UNIT
from jitterlab.importers import rt_tests
from jitterlab.importers.base import Imported, count_of, nanoseconds
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Figures, Histogram, Measurements, Summary


def read(text: Transcript) -> Imported:
    document = text.json()
    unit = "ns" if document["resolution_in_ns"] else "us"
    started = rt_tests.threads_of(text, document)
    threads = {number: thread for number, thread in started.items() if thread["cycles"]}
    if not threads:
        raise text.error("cyclictest completed no cycle")
    counts = {
        number: {nanoseconds(k, unit): count_of(n) for k, n in thread.get("histogram", {}).items()}
        for number, thread in threads.items()
    }
    figures = [
        Figures(
            thread=number,
            count=count_of(thread["cycles"]),
            min_ns=nanoseconds(thread["min"], unit),
            mean_ns=nanoseconds(thread["avg"], unit),
            max_ns=nanoseconds(thread["max"], unit),
        )
        for number, thread in threads.items()
    ]
    data: Measurements = Summary(figures)
    if any(counts.values()):
        for entry, (number, thread) in zip(figures, threads.items(), strict=True):
            entry.overflows = thread["cycles"] - sum(counts[number].values())
            if entry.overflows < 0:
                raise text.truncated(f"thread {number} has more samples than cycles")
        last_bin = max(value for bins in counts.values() for value in bins)
        data = Histogram(NS_PER_UNIT[unit], counts, figures, last_bin + NS_PER_UNIT[unit])
    imported = Imported("cyclictest", "wakeup", data)
    if len(threads) < len(started):
        imported.mark_incomplete("A thread has completed no cycle.")
    return rt_tests.describe(imported, document)
