"""A run's proof in a few lines. All of it is in the run's record."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jitterlab.analysis.cells import group, plain
from jitterlab.common.units import format_duration
from jitterlab.store.run import Run

_PROBE_FACTS = ("policy", "priority", "cpus", "memory_locked")


def brief_proof(run: Run) -> list[tuple[str, str]]:
    record = run.record
    origin = [record.origin.get(key) for key in ("kind", "tool", "lab", "file")]
    lines = [
        ("origin", ", ".join(str(fact) for fact in [*origin, record.started] if fact)),
        ("probe", _pairs(record.requested.get("probe") or {})),
        ("flags", "; ".join(record.flags)),
        ("profile", str(record.requested.get("profile") or "")),
    ]
    lines += [(role, "; ".join(filter(None, _host(seen)))) for role, seen in record.proof.items()]
    return [(name, text) for name, text in lines if text]


def kernels(runs: Sequence[Run]) -> list[tuple[str, str]]:
    """For each role that ran on more than one kernel, all of them, with their runs."""
    seen = [
        (role, kernel, run.record.run)
        for run in runs
        for role, proof in run.record.proof.items()
        if (kernel := _kernel(proof))
    ]
    lines = []
    for role, own in group(seen, lambda each: each[0]).items():
        by_kernel = group(own, lambda each: each[1])
        if len(by_kernel) > 1:
            named = (f"{k} in {', '.join(run for *_, run in v)}" for k, v in by_kernel.items())
            lines.append((f"{role}'s kernels", "; ".join(named)))
    return lines


def _kernel(seen: Mapping[str, Any]) -> str | None:
    kernel = (seen.get("before") or {}).get("kernel")
    if not kernel:
        return None
    return str(kernel.get("release")) + (" PREEMPT_RT" if kernel.get("preempt_rt") else "")


def _host(seen: Mapping[str, Any]) -> Iterator[str]:
    before = seen.get("before") or {}
    yield str(seen.get("host") or "")
    yield str((seen.get("machine") or {}).get("cpu_model") or "")
    if kernel := _kernel(seen):
        yield f"kernel {kernel}"
    if probe := seen.get("probe"):
        yield "probe ran with " + _pairs({name: probe.get(name) for name in _PROBE_FACTS})
    states = Counter(reading.get("state") for reading in before.get("settings") or [])
    if states:
        yield "settings: " + ", ".join(f"{count} {state}" for state, count in states.items())
    for load in seen.get("loads") or []:
        achieved = _pairs(load.get("achieved") or {})
        yield f"load {load.get('name')}" + (f" achieved {achieved}" if achieved else "")


def _pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(
        _pair(name, value) for name, value in values.items() if value or name == "period_ns"
    )


def _pair(name: str, value: Any) -> str:
    if name.endswith("_ns") and isinstance(value, int):
        return f"{name.removesuffix('_ns')}={format_duration(value)}"
    return f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={plain(value)}"
