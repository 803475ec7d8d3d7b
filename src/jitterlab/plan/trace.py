"""An experiment's ``trace`` key, and what it asks of each host."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from jitterlab.common.messages.runner import LoopTask, RunTask, TraceTask
from jitterlab.common.units import format_duration
from jitterlab.errors import InputError
from jitterlab.plan.probe import ProbeOptions
from jitterlab.plan.schema import Duration, Model, between

_SPIKE_BYTES = 2 << 20
"""The most that one spike's file takes on one host."""
_OF_A_WATCH = 20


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
        stated = "spikes" in self.model_fields_set
        spikes = _OF_A_WATCH if probe.watches and not stated else self.spikes
        if spikes and probe.mode not in ("ping", "cycle") and not probe.watches:
            hint = "; or add probe.watch" if probe.mode == "command" else ""
            raise InputError(f"trace.spikes needs mode 'ping' or 'cycle', not '{probe.mode}'{hint}")
        if self.threshold and not (stated or spikes):
            raise InputError("trace.threshold needs trace.spikes, the number of spikes to keep")
        if isinstance(self.accounting, str) and self.accounting not in roles:
            raise InputError("trace.accounting names the server, which has no part in this cell")
        recorded: dict[str, Any] = {}
        if self.accounting:
            recorded["accounting"] = roles if self.accounting is True else [self.accounting]
        if spikes or probe.watches:
            recorded["spikes"], recorded["buffer_kb"] = spikes, self.buffer_kb
            recorded["threshold_ns"] = self.threshold or probe.effective_deadline
        return recorded


def add_tracing(task: RunTask, role: str, trace: dict[str, Any], length_ns: int) -> None:
    """Complete a host's task. Only a responder that echoes hears of the client's spikes."""
    probe = task["probe"]
    accounting = role in trace.get("accounting", [])
    catches = probe and (role == "client" or probe["options"]["mode"] == "ping")
    spikes = trace.get("spikes", 0) if catches else 0
    options = probe["options"] if probe else {}
    if not (accounting or spikes or options.get("watch")):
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
    if options.get("watch"):
        task["trace"]["watch"] = LoopTask(
            thread=options.get("thread", ""),
            period_ns=options["period_ns"],
            deadline_ns=options["deadline_ns"],
            threshold_ns=trace["threshold_ns"],
            length_ns=length_ns,
        )
    elif probe and spikes and role == "client":
        probe["argv"] += ["--spike-threshold", format_duration(trace["threshold_ns"])]
