"""Did the platform stop the system: a hypervisor, a cgroup's CPU quota, or the firmware?

A record is not blame: a period alone may be the system's own. Only ``accounts_for_tail`` says
that the platform made the tail. It never turns a failure into a pass.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from jitterlab.analysis.cells import group
from jitterlab.analysis.distribution import tool_figures
from jitterlab.analysis.misses import count_misses
from jitterlab.analysis.periods import Period, Stalls, find_period, find_stalls
from jitterlab.analysis.platform_evidence import (
    TakenTime,
    only_a_hypervisor_outranks,
    rt_throttling_ns,
    taken_from,
    unwatched_guest,
)
from jitterlab.analysis.requirement import requirement_of
from jitterlab.errors import InputError
from jitterlab.store.find import find_runs
from jitterlab.store.run import Run

Cause = Literal["steal", "cgroup", "smi", "virtual", "rt-throttling"]

_LEAST_STEAL = 0.02  # A quiet guest loses up to 1%, in slices too short to stall anything.
_LEAST_STEAL_NS = 30_000_000  # Three ticks of the counter.
_LONGEST_SMI_NS = 10_000_000
_LONGEST_TICK_NS = 11_000_000  # A shorter period may be that of the guest's own timer.
_MANY = 10  # Fewer stalls than this may meet a counter by chance.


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
    if not stalls:
        return None
    period = find_period(list(stalls.values()))
    taken = {run: taken_from(run) for run in stalls}
    cause = _counted_cause(stalls, taken, period)
    if period and _is_rt_throttling(runs[0], period):
        cause = "rt-throttling"
    elif period and not cause and not _mostly_lost(stalls):
        cause = "virtual" if _points_to_a_hypervisor(runs, period, deadline_ns, metric) else None
    total = TakenTime.pooled(list(taken.values()))
    clauses = _clauses(period, total, cause)
    if not clauses:
        return None
    longest_ns = max(found.longest_ns for found in stalls.values())
    others_lead = period and (period.share < 0.5 or longest_ns > period.period_ns)
    but = f", but other stalls, of up to {_rounded(longest_ns)}, make the tail"
    return PlatformStalls(
        sentence=", and ".join(clauses) + (but if others_lead else ""),
        accounts_for_tail=cause not in (None, "rt-throttling") and not others_lead,
        cause=cause,
        period_ns=period.period_ns if period else None,
        stall_ns=period.stall_ns if period else None,
        steal_share=total.steal_share,
        throttled_share=total.throttled_share,
        smi_count=total.smi_count,
    )


def _stalls_of(run: Run, deadline_ns: int | None, metric: str | None) -> Stalls | None:
    """None if the run has none."""
    if metric is None or (metric == "period" and not deadline_ns):  # An interval is not a wait.
        metric = run.deadline_metric
    if not run.form or metric not in run.metrics:
        return None
    deadline_ns = deadline_ns or _tail_ns(run, metric)
    found = find_stalls(run, metric, deadline_ns) if run.form == "samples" else None
    if not found:  # The data has no times, so each miss is a stall of unknown place.
        count = count_misses(run, metric, deadline_ns).least
        longest_ns = max([deadline_ns, *(part.max_ns or 0 for part in tool_figures(run))])
        nowhere = np.empty(0, np.int64)
        found = Stalls(
            nowhere, nowhere, count, longest_ns + (count - 1) * deadline_ns, longest_ns, 0
        )
    return found if found.count else None


def _tail_ns(run: Run, metric: str) -> int:
    first = next(run.blocks(metric), None) if run.form == "samples" else None
    usual_ns = np.median(first.values[:10_000]) if first and len(first.values) else 0
    tail_ns = max(1_000_000, int(10 * usual_ns))
    need = requirement_of(run, {})
    return min(tail_ns, need.deadline_ns) if need else tail_ns


def _counted_cause(
    stalls: Mapping[Run, Stalls], taken: Mapping[Run, TakenTime], period: Period | None
) -> Cause | None:
    """What the counters blame in most of the stalled time, if they cover the longest stall."""
    causes = {run: _cause_in_run(stalls[run], taken[run], period) for run in stalls}
    cause = causes[max(stalls, key=lambda run: stalls[run].longest_ns)]
    covered_ns = sum(stalls[run].total_ns for run in stalls if causes[run])
    return cause if 2 * covered_ns >= sum(found.total_ns for found in stalls.values()) else None


def _cause_in_run(stalls: Stalls, taken: TakenTime, period: Period | None) -> Cause | None:
    """A counter explains the stalls if it holds at least half of their time, or of their number."""
    stalled_ns, count = stalls.total_ns, stalls.count
    if period:
        count = min(count, round(taken.window_ns / period.period_ns))
        stalled_ns = min(stalled_ns, count * period.stall_ns)
    if taken.throttled_ns and 2 * taken.throttled_ns >= stalled_ns:
        return "cgroup"
    steal_ns = taken.steal_ns or 0
    telling = steal_ns >= max(_LEAST_STEAL * taken.window_ns, _LEAST_STEAL_NS, stalled_ns / 2)
    if telling and (count >= _MANY or steal_ns <= 2 * stalled_ns):
        return "steal"
    as_many = count >= _MANY and count / 2 <= (taken.smi_count or 0) <= 2 * count
    return "smi" if as_many and stalls.longest_ns <= _LONGEST_SMI_NS else None


def _is_rt_throttling(run: Run, period: Period) -> bool:
    return any(
        _near(period.period_ns, every_ns, 0.05) and _near(period.stall_ns, pause_ns, 0.3)
        for pause_ns, every_ns in rt_throttling_ns(run)
    )


def _mostly_lost(stalls: Mapping[Run, Stalls]) -> bool:
    """A paused guest delays its packets. It takes a network to drop them."""
    lost_ns = sum((run.record.counts.get("lost") or 0) * s.slot_ns for run, s in stalls.items())
    return 2 * lost_ns > sum(found.total_ns for found in stalls.values())


def _points_to_a_hypervisor(
    runs: Sequence[Run], period: Period, deadline_ns: int | None, metric: str | None
) -> bool:
    """Without steal time, a guest's period is the platform's if priority does not beat it.

    For a probe of ordinary priority, the campaign's real-time cells under the same load tell.
    """
    if period.period_ns <= _LONGEST_TICK_NS or not all(map(unwatched_guest, runs)):
        return False
    if all(map(only_a_hypervisor_outranks, runs)):
        return True
    try:
        for witnesses in group(_real_time_runs_beside(runs[0]), lambda r: r.record.cell).values():
            theirs = find_period(
                [s for r in witnesses if (s := _stalls_of(r, deadline_ns, metric))]
            )
            if (
                theirs
                and _near(theirs.period_ns, period.period_ns, 0.05)
                and _near(theirs.stall_ns, period.stall_ns, 0.5)
            ):
                return True
    except InputError:
        pass  # A damaged run that nobody asked for is no witness.
    return False


def _real_time_runs_beside(run: Run) -> list[Run]:
    own = run.record
    return [
        other
        for other in find_runs([run.path.resolve().parent])
        if other.record.status == "valid"
        and other.record.bench == own.bench
        and other.record.requested.get("loads") == own.requested.get("loads")
        and only_a_hypervisor_outranks(other)
    ]


def _near(value: int, wanted: int, share: float) -> bool:
    return abs(value - wanted) <= share * wanted


def _clauses(period: Period | None, taken: TakenTime, cause: Cause | None) -> list[str]:
    clauses = []
    if period:
        clauses.append(
            f"stopped for {_rounded(period.stall_ns)} every {_rounded(period.period_ns)}"
        )
    if cause == "rt-throttling":
        clauses[0] += ", as the kernel's real-time throttling does"
    elif cause == "virtual":
        clauses[0] += (
            ", even at real-time priority, which points to the hypervisor (steal time is unknown)"
        )
    if taken.steal_share is not None and (cause == "steal" or taken.steal_share >= _LEAST_STEAL):
        clauses.append(f"the hypervisor took {_percent(taken.steal_share)} of the time")
    if taken.throttled_share:
        share = _percent(taken.throttled_share)
        clauses.append(f"a cgroup's CPU quota ran out in {share} of its periods")
    if taken.smi_count:
        clauses.append(
            f"the firmware took {taken.smi_count:,} SMI{'s' if taken.smi_count > 1 else ''}"
        )
    return clauses


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def _rounded(nanoseconds: int) -> str:
    """To two digits, which is as well as a few dozen stalls tell."""
    value = float(f"{nanoseconds:.2g}")
    unit, size = ("s", 1e9) if value >= 1e9 else ("ms", 1e6) if value >= 1e6 else ("us", 1e3)
    return f"{value / size:g} {unit}"
