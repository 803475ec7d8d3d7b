"""Simulated clocks, so that a check of timing code does not depend on the machine's own timing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace

from jitterlab.common.units import SECOND_NS
from jitterlab.teaching.grading import require

READ_NS = 100
_MOST_READS = 500_000
_BOOTED_AGO_NS = 1000 * SECOND_NS


class ReplayClock:
    """Each reading takes ``READ_NS``, and each sleep ends late by the next of the latencies."""

    def __init__(self, latencies_ns: Sequence[int]) -> None:
        self._latencies_ns = latencies_ns
        self.time_ns = _BOOTED_AGO_NS
        self.sleeps = self.reads = 0

    def now(self) -> int:
        self.reads += 1
        require(self.reads < _MOST_READS, "You read the clock without end. Sleep while you wait.")
        self.time_ns += READ_NS
        return self.time_ns

    def sleep(self, nanoseconds: float) -> None:
        require(nanoseconds >= 0, "You slept for a negative time: that moment had already passed.")
        require(self.sleeps < _MOST_READS, "Your loop does not end.")
        latency_ns = self._latencies_ns[self.sleeps % len(self._latencies_ns)]
        self.time_ns += round(nanoseconds) + latency_ns
        self.sleeps += 1


def time_module(advances_ns: dict[str, int]) -> tuple[SimpleNamespace, Callable[[], None]]:
    """A stand-in for ``time`` with these clocks, and an action that advances each of them."""
    readings = dict.fromkeys(advances_ns, _BOOTED_AGO_NS)

    def action() -> None:
        for name, step in advances_ns.items():
            readings[name] += step

    module = SimpleNamespace()
    for name in readings:
        setattr(module, name, lambda name=name: readings[name] / SECOND_NS)
        setattr(module, f"{name}_ns", lambda name=name: readings[name])
    return module, action
