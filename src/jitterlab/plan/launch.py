"""Launch times: what ``txtime`` asks of a cell's qdisc and socket priorities."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from jitterlab.common.catalog.network import QDISCS, TIMED_PRIORITY, TIMED_QDISCS
from jitterlab.common.catalog.settings import value_of
from jitterlab.common.units import format_duration, parse_duration
from jitterlab.errors import InputError
from jitterlab.plan.probe import ProbeOptions


def check_sender(probe: ProbeOptions, settings: Mapping[str, Any]) -> None:
    """A cell that names no qdisc may have one of the host's own, so the host decides."""
    kind = settings.get("qdisc")
    if not (probe.txtime and kind):
        return
    if kind not in TIMED_QDISCS:
        raise InputError(f"probe.txtime needs the setting qdisc: etf or taprio, not {kind}")
    if probe.socket_priority != TIMED_PRIORITY:
        raise InputError(
            f"probe.txtime needs socket_priority {TIMED_PRIORITY}, {kind}'s timed class; "
            "leave it out, or give another to the server alone"
        )
    if kind == "taprio":
        cycle, window = (parse_duration(value_of(settings, name)) for name in QDISCS[kind])
        if probe.period % cycle:
            raise InputError(
                f"with probe.txtime, the period ({format_duration(probe.period)}) must be a "
                f"multiple of qdisc.cycle ({format_duration(cycle)})"
            )
        if window < cycle <= probe.txtime + window:
            raise InputError(
                f"probe.txtime must be under qdisc.cycle less qdisc.window "
                f"({format_duration(cycle - window)}), or requests leave in an earlier window"
            )


def check_responder(probe: ProbeOptions, settings: Mapping[str, Any]) -> None:
    if settings.get("qdisc") == "etf" and probe.socket_priority == TIMED_PRIORITY:
        raise InputError(
            f"etf would drop the replies: they have no launch time, and the server's "
            f"socket_priority is {TIMED_PRIORITY}"
        )
