"""What probe options ask of one another.

The planner refuses whatever jitterprobe would, so that no host is touched for a cell that cannot
run. ``tests/plan/test_against_probe.py`` holds the two together.
"""

from __future__ import annotations

from collections.abc import Iterator

from jitterlab.common.catalog.probe import OPTIONS
from jitterlab.common.catalog.transports import CARDS, TRANSPORTS
from jitterlab.common.units import DAY_NS, SECOND_NS, format_duration
from jitterlab.errors import InputError
from jitterlab.plan.devices import card_problems
from jitterlab.plan.probe import ProbeOptions

_MAX_DAYS = 3650
_MAX_PENDING = 4_000_000
_MICROSECOND_NS = 1000


def check_probes(client: ProbeOptions, server: ProbeOptions) -> None:
    """Refuse a cell's options, for the first rule that they break."""
    rules = (
        _mode(client),
        _both_ends(client, server),
        _transport(client, "client"),
        _transport(server, "server"),
        _schedule(client),
        _round_trip(client, server),
    )
    for problems in rules:
        if problem := next(problems, None):
            raise InputError(problem)


def check_length(probe: ProbeOptions, duration_ns: int | None, count: int | None) -> None:
    if not (duration_ns or count):
        raise InputError("give 'duration' or 'count'")
    if duration_ns and duration_ns < _MICROSECOND_NS:
        raise InputError(f"duration: expected at least 1us, not {format_duration(duration_ns)}")
    if (duration_ns or (count or 0) * probe.slot_time()) > _MAX_DAYS * DAY_NS:
        key = "duration" if duration_ns else "count"
        raise InputError(f"{key}: a run would last longer than the limit of {_MAX_DAYS}d")


def _mode(client: ProbeOptions) -> Iterator[str]:
    if client.mode == "command" and not client.command:
        yield "probe mode 'command' needs probe.command"
    if client.mode != "command" and client.command:
        yield "probe.command needs 'mode: command'"
    if client.watch and client.mode != "command":
        yield "probe.watch needs 'mode: command'"
    if client.thread and not client.watch:
        yield "probe.thread needs 'watch: true'"
    if client.watch and client.period < 10 * _MICROSECOND_NS:
        yield "probe.watch needs the loop's period, of at least 10us"
    if client.watch and (client.column or client.unit):
        yield "probe.watch reads no log, so it takes neither probe.column nor probe.unit"
    needed = TRANSPORTS[client.transport].mode
    if client.mode == "ping" and needed != "ping":
        yield f"transport '{client.transport}' needs 'mode: {needed}'"


def _both_ends(client: ProbeOptions, server: ProbeOptions) -> Iterator[str]:
    same_frames = server.transport in TRANSPORTS[client.transport].faces
    for key in ("mode", "devices") if same_frames else ("mode", "transport", "devices"):
        if getattr(client, key) != getattr(server, key):
            yield f"both ends share probe.{key}; set it once, under 'probe'"
    if server.watch:
        yield "only the client's program can be watched; move probe.watch"
    if server.command and server.mode in ("ping", "cycle") and not server.needs_responder:
        yield "server.probe.command needs 'mode: command'"


def _transport(probe: ProbeOptions, role: str) -> Iterator[str]:
    if not probe.exchanges:
        return
    for name, option in OPTIONS.items():
        wanted = option.needed_in == "every cell" and getattr(probe, name)
        if wanted and probe.transport not in option.transports:
            yield (
                f"probe.{name} works with {', '.join(option.transports)}, and the {role}'s "
                f"transport is {probe.transport}"
            )
    if role == "client" and probe.transport in CARDS:
        for problem in card_problems(probe.transport, probe.device_file, probe.registers):
            yield f"probe.{problem}"


def _schedule(client: ProbeOptions) -> Iterator[str]:
    if client.mode in ("cycle", "cyclictest") and client.period < _MICROSECOND_NS:
        yield f"probe mode '{client.mode}' needs a period of at least 1us"
    if client.mode == "noise" and not 100 * _MICROSECOND_NS <= client.period <= SECOND_NS:
        yield "probe mode 'noise' needs a period from 100us to 1s"
    if (client.spin or 0) > client.period:
        yield "probe.spin cannot be longer than the period"
    in_microseconds = client.mode == "cyclictest" or "{period_us}" in str(client.command)
    if in_microseconds and client.period % _MICROSECOND_NS:
        yield f"probe.period is passed on in whole microseconds, so cannot be {client.period}ns"


def _round_trip(client: ProbeOptions, server: ProbeOptions) -> Iterator[str]:
    if client.mode != "ping":
        return
    yield from _ping_timing(client)
    for transport in (TRANSPORTS[client.transport], TRANSPORTS[server.transport]):
        if transport.max_bytes and client.size > transport.max_bytes:
            yield f"transport '{transport.name}' carries at most {transport.max_bytes} bytes"
    if server.txtime:
        yield "only the client's requests have a launch time; move probe.txtime"
    if server.timestamps and not client.timestamps:
        yield "the server's timestamps are of no use without the client's"
    if client.transport in CARDS and server.poll and not client.poll:
        yield f"with {client.transport} the card answers, so probe.poll is the client's"


def _ping_timing(client: ProbeOptions) -> Iterator[str]:
    period, deadline, timeout = client.period, client.effective_deadline, client.effective_timeout
    if 0 < period < _MICROSECOND_NS:
        yield f"probe.period must be 0 or at least 1us, not {format_duration(period)}"
    if deadline > timeout:
        yield (
            f"the deadline ({format_duration(deadline)}, by default the period) "
            f"is longer than the timeout ({format_duration(timeout)})"
        )
    for name in ("work", "poll"):
        if period and (getattr(client, name) or 0) >= period:
            yield f"probe.{name} must be shorter than the period ({format_duration(period)})"
    if period and timeout // period > _MAX_PENDING:
        yield f"probe.timeout ({format_duration(timeout)}) spans more than {_MAX_PENDING:,} periods"
    if client.txtime and not period:
        yield "probe.txtime needs a period"
    if (client.txtime or 0) >= deadline:
        yield (
            f"probe.txtime must be shorter than the deadline "
            f"({format_duration(deadline)}, by default the period)"
        )
