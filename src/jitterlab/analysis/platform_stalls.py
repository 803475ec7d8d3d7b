"""Did the platform stop the system: a hypervisor, a cgroup's CPU quota, or the firmware?

    found = platform_stalls(cell.valid)    # Or (runs, deadline_ns, metric).
    if found:
        print(found.sentence)              # "stopped for 12 ms every 100 ms, and the hypervisor..."
    if found and found.accounts_for_tail:
        ...                                # These runs cannot tell one setting from another.

A record is not blame: a period alone may be the system's own. Only ``accounts_for_tail`` says
that the platform made the tail. It never turns a failure into a pass.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from jitterlab.analysis.periods import Stalls, find_period, find_stalls
from jitterlab.analysis.requirement import requirement_of
from jitterlab.store.run import Run

Cause = Literal["steal", "cgroup", "smi", "virtual", "rt-throttling"]

_LEAST_STEAL = 0.02  # Quiet guests lose up to 1% in slices too short to stall anything.
_STEAL_TICK_NS = 10_000_000
_LONGEST_SMI_NS = 10_000_000
_REAL_TIME = ("SCHED_FIFO", "SCHED_RR", "SCHED_DEADLINE")


@dataclass(frozen=True)
class PlatformStalls:
    """What is known of a cell's stalls. None is unknown."""

    sentence: str  # In lower case and without a full stop, to follow a colon or a semicolon.
    accounts_for_tail: bool
    cause: Cause | None = None  # ``virtual`` is inferred; ``rt-throttling`` is the system's own.
    period_ns: int | None = None
    stall_ns: int | None = None  # The median length of the periodic stalls.
    steal_share: float | None = None  # Of the time, on the probe's CPUs.
    throttled_share: float | None = None  # Of the quota's periods.
    smi_count: int | None = None

    def row(self) -> dict[str, Any]:
        """The object that ``--json`` prints."""
        return asdict(self)


def platform_stalls(
    runs: Sequence[Run], deadline_ns: int | None = None, metric: str | None = None
) -> PlatformStalls | None:
    """Explain the stalls in the repeats of one cell; None if there is nothing to say.

    Runs that are not valid are left out. A slot stalls if it is lost, skipped or later than
    ``deadline_ns``. Without one, that is the tail: ten times the median and at least 1 ms, or
    the runs' own deadline if it is shorter. ``metric`` defaults to ``response`` where a run has
    it. Each call streams the samples once.
    """
    runs = [run for run in runs if run.record.status == "valid"]
    stalls = {run: found for run in runs if (found := _stalls_of(run, deadline_ns, metric))}
    period = find_period(list(stalls.values()))
    if not period:
        return None
    sentence = f"stopped for {period.stall_ns / 1e6:.2g} ms every {period.period_ns / 1e6:.0f} ms"
    virtual = any(
        host.get("machine", {}).get("virtual") and host.get("probe", {}).get("policy") in _REAL_TIME
        for host in runs[0].record.proof.values()
    )
    accounts = virtual and period.share >= 0.5 and period.period_ns < 9e8
    cause: Cause | None = "virtual" if accounts else None
    return PlatformStalls(sentence, accounts, cause, period.period_ns, period.stall_ns)


def _stalls_of(run: Run, deadline_ns: int | None, metric: str | None) -> Stalls | None:
    metric = metric or ("response" if "response" in run.metrics else run.record.metric)
    if run.form != "samples" or metric not in run.metrics:
        return None
    return find_stalls(run, metric, deadline_ns or _tail_ns(run, metric))


def _tail_ns(run: Run, metric: str) -> int:
    first = next(run.blocks(metric), None)
    usual_ns = np.median(first.values[:10_000]) if first and len(first.values) else 0
    tail_ns = max(1_000_000, int(10 * usual_ns))
    need = requirement_of(run, {})
    return min(tail_ns, need.deadline_ns) if need else tail_ns
