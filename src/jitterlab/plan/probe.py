"""An experiment's probe options, and the command lines that they stand for.

Each option is one entry of ``ProbeOptions``: its type, its range and its ``Scope``. What options
ask of one another is in ``rules``.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from jitterlab.common.units import SECOND_NS, format_duration
from jitterlab.plan.devices import CARDS, KEYS, DeviceFile, Lines, Registers
from jitterlab.plan.schema import Duration, Model, Words, between

_GUESSED_ROUND_TRIP_NS = 200_000
"""Sizes the time and space estimates of a run without a period."""
_HISTOGRAM_US = 20_000
_CPUS = 1024


@dataclass(frozen=True)
class Scope:
    """Where an option has an effect. Anywhere else it is left out of the command and the record."""

    modes: tuple[str, ...]
    transports: tuple[str, ...] = ()
    """None at all means that the option has nothing to do with the transport."""
    responder: bool = False
    """Whether the responder takes it too."""
    needed_in: Literal["no cell", "some cell", "every cell"] = "no cell"
    """Where the transport must have the option, once an experiment sets it."""
    idle_in: tuple[str, ...] = ()
    """Modes that record the option, and leave acting on it to the user's program."""
    time: bool = False
    """Whether the value is a duration."""


def _check_cpu(cpu: object) -> object:
    if cpu in ("isolated", "housekeeping") or (type(cpu) is int and 0 <= cpu < _CPUS):
        return cpu
    raise ValueError(
        f"expected a CPU number below {_CPUS}, 'isolated' or 'housekeeping', not {cpu!r}"
    )


_OFF = BeforeValidator(lambda value: None if value == "off" else value)
"""A level for a matrix that compares a path with its absence."""
_PING, _CYCLE, _COMMAND = ("ping",), ("cycle",), ("command",)
_OURS = ("ping", "cycle")
_ALL = ("ping", "cycle", "cyclictest", "command")
_PACKETS = ("udp", "tcp", "raw", "xdp")
_DEVICES = tuple(KEYS)


class ProbeOptions(Model):
    mode: Annotated[
        Literal["ping", "cycle", "cyclictest", "command"], Scope(_ALL, responder=True)
    ] = "ping"
    transport: Annotated[
        Literal["udp", "tcp", "raw", "ethercat", "xdp", "gpio", "uio", "xdma"],
        Scope(_OURS, (*_PACKETS, "ethercat", *_DEVICES), responder=True),
    ] = "udp"
    size: Annotated[int, Field(ge=46, le=65507), Scope(_PING, _PACKETS)] = 64
    period: Annotated[Duration, between("0", "1h"), Scope(_ALL, time=True)] = 1_000_000
    deadline: Annotated[Duration | None, between("1ns", "1h"), Scope(_ALL, time=True)] = None
    timeout: Annotated[Duration | None, between("1us", "1h"), Scope(_PING, time=True)] = None
    warmup: Annotated[Duration | None, between("0", "1d"), Scope(_OURS, time=True)] = None
    work: Annotated[
        Duration | None, between("0", "10s"), Scope(_OURS, responder=True, time=True)
    ] = None
    sleep: Annotated[Literal["absolute", "relative"] | None, Scope(("cycle", "cyclictest"))] = None
    spin: Annotated[Duration | None, between("0", "1h"), Scope(_OURS, time=True)] = None
    wait: Annotated[
        Literal["block", "spin"] | None,
        Scope((*_OURS, "command"), responder=True, idle_in=_COMMAND),
    ] = None
    cpu: Annotated[int | str | None, BeforeValidator(_check_cpu), Scope(_ALL, responder=True)] = (
        None
    )
    priority: Annotated[int | None, Field(ge=0, le=99), Scope(_ALL, responder=True)] = None
    lock_memory: Annotated[bool | None, Scope(_ALL, responder=True, idle_in=_COMMAND)] = None
    socket_priority: Annotated[
        int | None, Field(ge=0, lt=2**31), Scope(_OURS, (*_PACKETS, "ethercat"), responder=True)
    ] = None
    cpu_dma_latency: Annotated[
        Duration | None,
        between("0", "1s"),
        Scope(_ALL, responder=True, idle_in=_COMMAND, time=True),
    ] = None
    devices: Annotated[
        int | None,
        Field(ge=1, le=91),
        Scope(_CYCLE, ("ethercat",), responder=True, needed_in="some cell"),
    ] = None
    readers: Annotated[
        int | None, Field(ge=0, le=16), Scope(_CYCLE, ("ethercat",), needed_in="some cell")
    ] = None
    timestamps: Annotated[
        Literal["software", "hardware"] | None,
        _OFF,
        Scope(_PING, ("udp", "tcp", "raw"), responder=True, needed_in="every cell"),
    ] = None
    txtime: Annotated[
        Duration | None,
        between("1us", "1s"),
        _OFF,
        Scope(_PING, ("udp", "raw"), needed_in="every cell", time=True),
    ] = None
    busy_poll: Annotated[
        Duration | None,
        between("1us", "1s"),
        _OFF,
        Scope(_PING, ("udp", "tcp", "xdp"), responder=True, needed_in="every cell", time=True),
    ] = None
    poll: Annotated[
        Duration | None,
        between("1us", "1s"),
        _OFF,
        Scope(_PING, _DEVICES, responder=True, needed_in="every cell", time=True),
    ] = None
    xdp_mode: Annotated[
        Literal["native", "generic", "zero-copy"] | None,
        Scope(_PING, ("xdp",), responder=True, needed_in="some cell"),
    ] = None
    xdp_queue: Annotated[
        int | None,
        Field(ge=0, le=4095),
        Scope(_PING, ("xdp",), responder=True, needed_in="some cell"),
    ] = None
    device_file: Annotated[
        DeviceFile | None, Scope(_PING, _DEVICES, responder=True, needed_in="some cell")
    ] = None
    lines: Annotated[
        Lines | None, Scope(_PING, ("gpio",), responder=True, needed_in="some cell")
    ] = None
    registers: Annotated[Registers | None, Scope(_PING, CARDS, needed_in="some cell")] = None
    command: Annotated[Words | None, Scope(_COMMAND)] = None
    user: Annotated[str | None, Scope(_COMMAND)] = None
    unit: Annotated[Literal["ns", "us", "ms", "s"] | None, Scope(_COMMAND)] = None
    column: Annotated[str | None, Scope(_COMMAND)] = None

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
        return self.exchanges and self.transport not in CARDS

    @property
    def uses_device(self) -> bool:
        return self.exchanges and self.transport in KEYS

    @property
    def uses_addresses(self) -> bool:
        return self.exchanges and self.transport in ("udp", "tcp")

    @property
    def uses_frames(self) -> bool:
        return self.needs_responder and self.transport in ("raw", "ethercat", "xdp")

    def slot_time(self) -> int:
        """Roughly how long one sample takes."""
        return self.period or _GUESSED_ROUND_TRIP_NS

    def takes(self, name: str, role: str) -> bool:
        """Whether an option applies to this mode, transport and role."""
        scope = SCOPES[name]
        if role == "server" and self.needs_responder and not scope.responder:
            return False
        if scope.transports and not (self.exchanges and self.transport in scope.transports):
            return False
        return self.mode in scope.modes

    def used(self, role: str) -> dict[str, Any]:
        """The options that apply, but for the mode, with defaults filled in."""
        values = vars(self) | {"mode": None, "timeout": self.effective_timeout}
        if self.mode != "command":
            values["deadline"] = self.effective_deadline
        return {k: v for k, v in values.items() if v is not None and self.takes(k, role)}

    def recorded(self, role: str) -> dict[str, Any]:
        """``used``, as a run's record names it."""
        return {"mode": self.mode} | {
            f"{name}_ns" if SCOPES[name].time else name: value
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
            text = format_duration(value) if SCOPES[name].time else str(value)
            words += [flag] if value is True else [flag, text]
        return words


SCOPES = {
    name: next(fact for fact in field.metadata if isinstance(fact, Scope))
    for name, field in ProbeOptions.model_fields.items()
}
