"""What a run's proof says of the platform, on the hosts whose stalls reach the measurement."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jitterlab.common.messages.proof import PlatformProof, Throttling
from jitterlab.store.run import Run

_REAL_TIME = ("SCHED_FIFO", "SCHED_RR", "SCHED_DEADLINE")
_IRQ_THREAD_PRIORITY = 50
_RAISES_PRIORITY = {"chrt", "--sched", "--cyclic"}


@dataclass(frozen=True)
class TakenTime:
    """Each counter is that of the host, CPU or cgroup that it hit hardest. None is unknown."""

    window_ns: int = 0
    steal_ns: int | None = None
    steal_share: float | None = None
    throttled_ns: int | None = None  # Only of quotas that bind the probe.
    throttled_share: float | None = None
    smi_count: int | None = None

    @staticmethod
    def pooled(runs: Sequence[TakenTime]) -> TakenTime:
        """The shares and the count over those repeats that know them."""
        steal = [run.steal_share for run in runs if run.steal_share is not None]
        throttled = [run.throttled_share for run in runs if run.throttled_share is not None]
        smis = [run.smi_count for run in runs if run.smi_count is not None]
        return TakenTime(
            steal_share=sum(steal) / len(steal) if steal else None,
            throttled_share=sum(throttled) / len(throttled) if throttled else None,
            smi_count=sum(smis) if smis else None,
        )


def taken_from(run: Run) -> TakenTime:
    windows, smis = [], []
    steals: list[tuple[int | None, float | None]] = []
    quotas: list[tuple[int | None, float | None]] = []
    for host in _measuring_hosts(run):
        counted: PlatformProof | None = host.get("platform")
        if not counted:
            continue
        probe = host.get("probe") or {}
        windows.append(counted["window_ns"])
        for cpu, steal_ns in (counted["steal_ns"] or {}).items():
            if int(cpu) in (probe.get("cpus") or [int(cpu)]):
                steals.append((steal_ns, min(1.0, steal_ns / counted["window_ns"])))
        # A quota throttles only the ordinary scheduling class.
        if counted["probe_in_cgroups"] and probe.get("policy") not in _REAL_TIME:
            quotas += map(_throttled, (counted["cgroups"] or {}).values())
        if counted["smi_count"] is not None:
            smis.append(counted["smi_count"])
    return TakenTime(
        min(windows, default=0),
        *max(steals, default=(None, None)),
        *max(quotas, default=(None, None)),
        smi_count=max(smis, default=None),
    )


def _throttled(cgroup: Throttling) -> tuple[int, float]:
    return cgroup["throttled_ns"], cgroup["throttled_periods"] / max(1, cgroup["periods"])


def unwatched_guest(run: Run) -> bool:
    """Whether a virtual machine took part whose steal time is unknown."""
    return any(
        (host.get("machine") or {}).get("virtual")
        and not (host.get("platform") or {}).get("steal_ns")
        for host in _measuring_hosts(run)
    )


def only_a_hypervisor_outranks(run: Run) -> bool:
    """Whether every probe ran above the interrupt threads, and no load asked for priority."""
    if run.record.requested.get("probe", {}).get("mode") == "command":
        return False  # A user's program can stall itself, at any priority.
    probes = [host.get("probe") or {} for host in _measuring_hosts(run)]
    words = {
        word.partition("=")[0].rpartition("/")[2]
        for load in run.record.requested.get("loads") or []
        for argument in load.get("args") or []
        for word in str(argument).split()
    }
    above = [
        probe.get("policy") == "SCHED_DEADLINE"
        or (probe.get("priority") or 0) > _IRQ_THREAD_PRIORITY
        for probe in probes
    ]
    return bool(above) and all(above) and not words & _RAISES_PRIORITY


def rt_throttling_ns(run: Run) -> Iterator[tuple[int, int]]:
    """The pauses that a kernel may force on a real-time probe, each with its period."""
    for host in _measuring_hosts(run) or [{}]:
        if (host.get("probe") or {}).get("policy", "SCHED_FIFO") not in _REAL_TIME:
            continue
        yield 50_000_000, 1_000_000_000  # The default, and from Linux 6.12 the fair server's.
        sysctls = (host.get("before") or {}).get("sysctls") or {}
        period_us = int(sysctls.get("kernel.sched_rt_period_us", 0))
        runtime_us = int(sysctls.get("kernel.sched_rt_runtime_us", -1))
        if 0 <= runtime_us < period_us:
            yield 1000 * (period_us - runtime_us), 1000 * period_us


def _measuring_hosts(run: Run) -> list[Mapping[str, Any]]:
    """A host that only makes load may stall as it likes."""
    return [host for role, host in run.record.proof.items() if role == "client" or "probe" in host]
