"""An experiment's ``trace`` key, and what it asks of each host."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from jitterlab.common.messages.runner import Task, TraceTask
from jitterlab.common.units import format_duration
from jitterlab.errors import InputError
from jitterlab.plan.probe import ProbeOptions
from jitterlab.plan.schema import Duration, Model, between

_SPIKE_BYTES = 2 << 20
"""The most that one spike's file takes on one host."""


def _check_hosts(hosts: object) -> object:
    if isinstance(hosts, bool) or hosts in ("client", "server"):
        return hosts
    raise ValueError(f"expected true, false, 'client' or 'server', not {hosts!r}")


class Trace(Model):
    accounting: Annotated[bool | str, BeforeValidator(_check_hosts)] = False
    spikes: Annotated[int, Field(ge=0, le=1000)] = 0
    threshold: Annotated[Duration, between("1ns", "1h")] | None = None
    buffer_kb: Annotated[int, Field(ge=64, le=1 << 20)] = 2048

    def recorded(self, probe: ProbeOptions, roles: list[str]) -> dict[str, Any]:
        """As a run's record has it: empty for a cell that is not traced."""
        if self.spikes and probe.mode not in ("ping", "cycle"):
            raise InputError(f"trace.spikes needs mode 'ping' or 'cycle', not '{probe.mode}'")
        if self.threshold and "spikes" not in self.model_fields_set:
            raise InputError("trace.threshold needs trace.spikes, the number of spikes to keep")
        if isinstance(self.accounting, str) and self.accounting not in roles:
            raise InputError("trace.accounting names the server, which has no part in this cell")
        recorded: dict[str, Any] = {}
        if self.accounting:
            recorded["accounting"] = roles if self.accounting is True else [self.accounting]
        if self.spikes:
            recorded["spikes"], recorded["buffer_kb"] = self.spikes, self.buffer_kb
            recorded["threshold_ns"] = self.threshold or probe.effective_deadline
        return recorded


def add_tracing(task: Task, role: str, trace: dict[str, Any]) -> None:
    """Complete a host's task. Only a responder that echoes hears of the client's spikes."""
    probe = task["probe"]
    accounting = role in trace.get("accounting", [])
    catches = probe and (role == "client" or probe["options"]["mode"] == "ping")
    spikes = trace.get("spikes", 0) if catches else 0
    if not (accounting or spikes):
        return
    task["trace"] = TraceTask(
        role=role,
        accounting=accounting,
        spikes=spikes,
        buffer_kb=trace.get("buffer_kb", 0),
        spinning=probe is not None and probe["options"].get("wait") == "spin",
    )
    task["bytes"] += spikes * _SPIKE_BYTES
    if accounting:
        task["programs"] = sorted({*task["programs"], "bpftrace"})
    if probe and spikes and role == "client":
        probe["argv"] += ["--spike-threshold", format_duration(trace["threshold_ns"])]
