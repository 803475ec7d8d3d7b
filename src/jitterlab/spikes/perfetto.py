"""A spike in the Trace Event format, which Perfetto opens: both hosts on one time axis."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from jitterlab.spikes.causes import CAUSES
from jitterlab.spikes.spike import Spike
from jitterlab.spikes.trace import Context

_PATH_PROCESS = 1


def file_name(spike: Spike) -> str:
    return "-".join(filter(None, [spike.run.campaign, spike.run.record.run, f"{spike.seq}.json"]))


def as_trace_events(spike: Spike) -> str:
    """Each host is a process, and each of its CPUs a thread. One more process is the request."""
    # Perfetto drops negative times, so the axis starts with the earlier trace.
    starts = {role: c.whole_from_ns - spike.zero_ns[role] for role, c in spike.captures.items()}
    origin_ns = min(0, *starts.values())

    def slice_of(name: str, start_ns: int, end_ns: int, **track: Any) -> dict[str, Any]:
        start_us, length_us = (start_ns - origin_ns) / 1000, (end_ns - start_ns) / 1000
        return {"ph": "X", "name": name, "ts": start_us, "dur": length_us, **track}

    def events() -> Iterator[dict[str, Any]]:
        track = {"pid": _PATH_PROCESS, "tid": _PATH_PROCESS}
        yield _name("process_name", f"request {spike.seq}", **track)
        yield _name("thread_name", "delayed by", **track)
        for step in spike.steps:
            name = ": ".join(filter(None, [CAUSES[step.cause].title, step.culprit]))
            where = {"host": spike.host(step.role), "cpu": step.cpu}
            yield slice_of(name, step.start_ns, step.end_ns, args=where, **track)
        for number, (role, capture) in enumerate(sorted(spike.captures.items()), 1):
            trace, zero_ns, pid = spike.trace(role), spike.zero_ns[role], number * 100_000
            yield _name("process_name", f"{role} {spike.host(role)}", pid=pid, tid=pid)
            for cpu in trace.cpus:
                track = {"pid": pid, "tid": pid + 1 + cpu}
                yield _name("thread_name", f"CPU {cpu}", **track)
                for span in trace.spans(cpu, capture.whole_from_ns, capture.told_ns):
                    if name := _activity(span.context):
                        yield slice_of(
                            name, span.start_ns - zero_ns, span.end_ns - zero_ns, **track
                        )

    return json.dumps({"traceEvents": list(events()), "displayTimeUnit": "ns"})


def _name(kind: str, name: str, **track: int) -> dict[str, Any]:
    return {"ph": "M", "name": kind, "args": {"name": name}, **track}


def _activity(context: Context) -> str:
    if context.irq:
        return f"irq {context.irq.name}"
    if context.softirq:
        return f"softirq {context.softirq.name} in {context.task}"
    return f"{context.task}-{context.tid}" if context.tid else ""
