"""An experiment's probe options, and the command lines that they stand for."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from jitterlab.errors import InputError
from jitterlab.plan import devices
from jitterlab.plan.schema import Duration, Words
from jitterlab.units import SECOND_NS, format_duration

_GUESSED_ROUND_TRIP_NS = 200_000
"""Sizes the time and space estimates of a run without a period."""
_HISTOGRAM_US = 20_000
_XDP_BYTES = 3826


def _check_cpu(cpu: object) -> object:
    if cpu in ("isolated", "housekeeping") or (type(cpu) is int and cpu >= 0):
        return cpu
    raise ValueError(f"expected a CPU number, 'isolated' or 'housekeeping', not {cpu!r}")


def _check_brief(nanoseconds: int) -> int:
    if not 1000 <= nanoseconds <= SECOND_NS:
        raise ValueError(f"expected 'off', or from 1us to 1s, not {format_duration(nanoseconds)}")
    return nanoseconds


_OFF = BeforeValidator(lambda value: None if value == "off" else value)
"""A level for a matrix that compares a path with its absence."""
_Brief = Annotated[Duration, AfterValidator(_check_brief)]


class ProbeOptions(devices.Wiring):
    mode: Literal["ping", "cycle", "cyclictest", "command"] = "ping"
    transport: Literal["udp", "tcp", "raw", "ethercat", "xdp", "gpio", "uio", "xdma"] = "udp"
    size: Annotated[int, Field(ge=46, le=65507)] = 64
    period: Duration = 1_000_000
    deadline: Annotated[Duration, Field(gt=0)] | None = None
    timeout: Annotated[Duration, Field(gt=0)] | None = None
    warmup: Duration | None = None
    work: Duration | None = None
    sleep: Literal["absolute", "relative"] | None = None
    spin: Duration | None = None
    wait: Literal["block", "spin"] | None = None
    cpu: Annotated[int | str, BeforeValidator(_check_cpu)] | None = None
    priority: Annotated[int, Field(ge=0, le=99)] | None = None
    lock_memory: bool | None = None
    socket_priority: Annotated[int, Field(ge=0)] | None = None
    cpu_dma_latency: Duration | None = None
    devices: Annotated[int, Field(ge=1, le=91)] | None = None
    readers: Annotated[int, Field(ge=0, le=16)] | None = None
    timestamps: Annotated[Literal["software", "hardware"] | None, _OFF] = None
    txtime: Annotated[_Brief | None, _OFF] = None
    busy_poll: Annotated[_Brief | None, _OFF] = None
    poll: Annotated[_Brief | None, _OFF] = None
    xdp_mode: Literal["native", "generic", "zero-copy"] | None = None
    xdp_queue: Annotated[int, Field(ge=0)] | None = None
    command: Words | None = None
    user: str | None = None
    unit: Literal["ns", "us", "ms", "s"] | None = None
    column: str | None = None

    @property
    def effective_deadline(self) -> int:
        return self.deadline or self.period or self.timeout or SECOND_NS

    @property
    def effective_timeout(self) -> int:
        return self.timeout or max(SECOND_NS, self.effective_deadline)

    @property
    def spins_in_real_time(self) -> bool:
        return bool(self.priority) and self.wait == "spin"

    @property
    def exchanges(self) -> bool:
        """Whether the transport is used at all."""
        return self.mode == "ping" or (self.mode == "cycle" and self.transport == "ethercat")

    @property
    def needs_responder(self) -> bool:
        return self.exchanges and self.transport not in devices.CARDS

    @property
    def uses_device(self) -> bool:
        return self.exchanges and self.transport in devices.KEYS

    @property
    def uses_addresses(self) -> bool:
        return self.exchanges and self.transport in ("udp", "tcp")

    @property
    def uses_frames(self) -> bool:
        return self.needs_responder and self.transport in ("raw", "ethercat", "xdp")

    def check(self) -> None:
        """Refuse combinations that the probe would refuse, before any host is touched."""
        if self.mode == "command" and not self.command:
            raise InputError("probe mode 'command' needs probe.command")
        if self.mode != "command" and self.command:
            raise InputError("probe.command needs 'mode: command'")
        if self.mode in ("cycle", "cyclictest") and self.period < 1000:
            raise InputError(f"probe mode '{self.mode}' needs a period of at least 1us")
        if self.mode == "ping" and self.transport == "ethercat":
            raise InputError("transport 'ethercat' needs 'mode: cycle'")
        if (self.spin or 0) > self.period:
            raise InputError("probe.spin cannot be longer than the period")
        if self.mode == "ping" and self.effective_deadline > self.effective_timeout:
            raise InputError(
                f"the deadline ({format_duration(self.effective_deadline)}, by default the period) "
                f"is longer than the timeout ({format_duration(self.effective_timeout)})"
            )

    def check_path(self, role: str) -> None:
        """Refuse what this end's transport cannot do, rather than measure under a false label."""
        for name, transports in _PATHS.items() if self.exchanges else ():
            if getattr(self, name) and self.transport not in transports:
                raise InputError(
                    f"probe.{name} works with {', '.join(transports)}, and the {role}'s "
                    f"transport is {self.transport}"
                )
        if self.mode != "ping":
            return
        if self.transport == "xdp" and self.size > _XDP_BYTES:
            raise InputError(f"transport 'xdp' carries at most {_XDP_BYTES} bytes")
        if self.txtime and role == "server":
            raise InputError("only the client's requests have a launch time; move probe.txtime")
        if self.txtime and not self.period:
            raise InputError("probe.txtime needs a period")
        if (self.txtime or 0) >= self.effective_deadline:
            raise InputError(
                f"probe.txtime must be shorter than the deadline "
                f"({format_duration(self.effective_deadline)}, by default the period)"
            )

    def slot_time(self) -> int:
        """Roughly how long one sample takes."""
        return self.period or _GUESSED_ROUND_TRIP_NS

    def used(self, role: str) -> dict[str, Any]:
        """The options that apply to this mode and role, with defaults filled in."""
        values = dict(self) | {
            "deadline": self.effective_deadline,
            "timeout": self.effective_timeout,
        }
        if self.mode == "command":
            values["deadline"] = self.deadline
        names = _USED["respond" if role == "server" and self.needs_responder else self.mode]
        if self.needs_responder and self.transport == "ethercat":
            names += ("transport", "socket_priority", "devices") + ("readers",) * (role == "client")
        if self.mode == "ping":
            names += (*_PATHS, *_OWN_KEYS.get(self.transport, ()))
        if self.uses_device:
            names = tuple(name for name in names if name not in ("size", "socket_priority"))
        return {name: values[name] for name in names if values[name] is not None}

    def recorded(self, role: str) -> dict[str, Any]:
        """``used``, as a run's record names it."""
        return {"mode": self.mode} | {
            f"{name}_ns" if name in _DURATIONS else name: value
            for name, value in self.used(role).items()
        }

    def cyclictest(self) -> list[str]:
        """One thread with a histogram. The host pins it, as it does a user's own command."""
        words = ["cyclictest", "--quiet", f"--histogram={_HISTOGRAM_US}"]
        words += ["--interval={period_us}", "--loops={count}"]
        words += [f"--priority={self.priority}" if self.priority else "--policy=other"]
        words += ["--mlockall"] if self.lock_memory else []
        words += ["--relative"] if self.sleep == "relative" else []
        held = self.cpu_dma_latency
        return [*words, "--default-system" if held is None else f"--latency={held // 1000}"]

    def flags(self, role: str) -> list[str]:
        """jitterprobe's flags, but for the addresses and the CPU, which the host fills in."""
        words: list[str] = []
        for name, value in self.used(role).items():
            flag = "--" + name.replace("_", "-")
            if name == "cpu" or value is False or (name == "priority" and not value):
                continue
            text = format_duration(value) if name in _DURATIONS else str(value)
            words += [flag] if value is True else [flag, text]
        return words


_DURATIONS = {"period", "deadline", "timeout", "warmup", "work", "spin", "cpu_dma_latency"}
_DURATIONS |= {"txtime", "busy_poll", "poll"}
_PATHS = {
    "timestamps": ("udp", "tcp", "raw"),
    "txtime": ("udp", "raw"),
    "busy_poll": ("udp", "tcp", "xdp"),
    "poll": tuple(devices.KEYS),
}
"""The options that change a round trip's path, with the transports that have them."""
_OWN_KEYS = {"xdp": ("xdp_mode", "xdp_queue"), **devices.KEYS}
_PROCESS = ("cpu", "priority", "lock_memory", "wait", "cpu_dma_latency")
_SCHEDULE = ("period", "deadline", "warmup", "work")
_USED: dict[str, tuple[str, ...]] = {
    "ping": ("transport", "size", "timeout", "spin", "socket_priority", *_SCHEDULE, *_PROCESS),
    "respond": ("transport", "socket_priority", "work", *_PROCESS),
    "cycle": ("sleep", "spin", *_SCHEDULE, *_PROCESS),
    "cyclictest": (
        "period",
        "deadline",
        "sleep",
        "cpu",
        "priority",
        "lock_memory",
        "cpu_dma_latency",
    ),
    "command": ("command", "user", "unit", "column", "period", "deadline", *_PROCESS),
}
