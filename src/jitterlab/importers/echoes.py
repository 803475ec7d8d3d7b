"""What ping and fping have in common: numbered replies, reconciled with the tool's totals."""

from __future__ import annotations

from array import array
from dataclasses import dataclass, field

import numpy as np

from jitterlab.importers.base import Imported, count_of, nanoseconds
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Chunk, Figures, Outcome, Samples, Summary

MAX_REQUESTS = 50_000_000
# Replies are printed with three digits, and none finer than a microsecond.
_ROUNDING, _RESOLUTION_NS = 1.011, 1000


@dataclass
class Echoes:
    """One target's replies as listed, duplicates included, and the totals if there are any."""

    seq: array[int] = field(default_factory=lambda: array("q"))
    rtt_ns: array[int] = field(default_factory=lambda: array("q"))
    numbers: range = range(0)  # From the first request to the last that any line mentions.
    sent: int | None = None
    received: int | None = None
    figures: Figures | None = None

    def add_reply(self, seq: int, time_ms: str) -> None:
        self.seq.append(seq)
        self.rtt_ns.append(milliseconds(time_ms))

    def add_figures(self, low: str, mean: str, high: str) -> None:
        low_ns, mean_ns, high_ns = map(milliseconds, (low, mean, high))
        self.figures = Figures(None, self.received, low_ns, mean_ns, high_ns)


def milliseconds(text: str) -> int:
    return nanoseconds(text.replace(",", "."), "ms")


def reconcile(text: Transcript, tool: str, echoes: Echoes) -> Imported:
    """Samples if the replies bear out the totals, or else the totals as a summary."""
    listed, slowest = len(np.unique(echoes.seq)), max(echoes.rtt_ns, default=0)
    stated = (echoes.figures.max_ns or 0) if echoes.figures else slowest
    received = listed if echoes.received is None else echoes.received
    if listed > received or _exceeds(slowest, stated):
        raise text.error(
            f"{tool}'s totals do not cover the replies above them, so the file holds two runs;"
            " import one run a file"
        )
    if listed == received and not _exceeds(stated, slowest):
        return _samples(text, tool, echoes)
    if not echoes.figures:
        raise text.truncated(
            f"it lists {listed} of {received} replies, and {tool}'s line of round-trip times is"
            " missing (ping prints none with -s below 16)"
        )
    imported = Imported(tool, "rtt", Summary([echoes.figures]))
    if echoes.sent is None:
        imported.mark_incomplete("The line of totals is missing, so losses are unknown.")
    else:
        imported.counts = {"sent": echoes.sent, "lost": count_of(echoes.sent - received)}
    if listed:
        imported.notes.append(f"Not every reply is listed, so {tool}'s own totals are used.")
    return imported


def _exceeds(value_ns: int, other_ns: int) -> bool:
    return value_ns > other_ns * _ROUNDING + _RESOLUTION_NS


def _samples(text: Transcript, tool: str, echoes: Echoes) -> Imported:
    first = echoes.numbers.start
    sent = len(echoes.numbers) if echoes.sent is None else echoes.sent
    if not 0 < sent <= MAX_REQUESTS:
        raise text.error(f"{tool} sent {sent} requests; 1 to {MAX_REQUESTS} can be imported")
    slots, earliest = np.unique(np.asarray(echoes.seq) - first, return_index=True)
    if len(slots) and not 0 <= slots[0] <= slots[-1] < sent:
        raise text.truncated("a reply's sequence number was never sent")
    rtt, outcome = np.zeros(sent, np.int64), np.full(sent, Outcome.LOST, np.int8)
    rtt[slots], outcome[slots] = np.asarray(echoes.rtt_ns)[earliest], Outcome.OK
    data = Samples([Chunk(rtt, seq=np.arange(first, first + sent), outcome=outcome)])
    duplicates = len(echoes.seq) - len(slots)
    counts = {"sent": sent, "lost": sent - len(slots), "duplicates": duplicates}
    imported = Imported(tool, "rtt", data, counts)
    if echoes.sent is None:
        imported.mark_incomplete("No statistics: losses after the last line are unknown.")
    if duplicates:
        imported.notes.append(f"{duplicates} duplicate replies are left out.")
    return imported
