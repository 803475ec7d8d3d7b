"""An experiment's probe options, and the command lines that they stand for.

The options are the catalog's. What they ask of one another is in ``rules``.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, create_model

from jitterlab.common.catalog import probe, values
from jitterlab.common.catalog.probe import OPTIONS, Option
from jitterlab.common.catalog.transports import DEVICES, TRANSPORTS, over
from jitterlab.common.units import SECOND_NS, format_duration, parse_duration
from jitterlab.plan.devices import DeviceFile, Lines, Registers
from jitterlab.plan.schema import Duration, Model, Words, between

_GUESSED_ROUND_TRIP_NS = 200_000
"""Sizes the time and space estimates of a run without a period."""
_HISTOGRAM_US = 20_000
_CPUS = 1024


def _check_cpu(cpu: object) -> object:
    if cpu in ("isolated", "housekeeping") or (type(cpu) is int and 0 <= cpu < _CPUS):
        return cpu
    raise ValueError(
        f"expected a CPU number below {_CPUS}, 'isolated' or 'housekeeping', not {cpu!r}"
    )


_OFF = BeforeValidator(lambda value: None if value == "off" else value)
_TYPES: dict[values.Value, Any] = {
    probe.TEXT: str,
    probe.WORDS: Words,
    probe.DEVICE_FILE: DeviceFile,
    probe.LINES: Lines,
    probe.REGISTERS: Registers,
}


def _field(option: Option) -> Any:
    """The type and the default that pydantic needs for an entry."""
    value, default = option.value, option.default
    kind: Any
    checks: list[object] = []
    if isinstance(value, values.Time):
        kind, checks = Duration, [between(value.least, value.most)]
        default = default and parse_duration(default)
    elif isinstance(value, values.Whole):
        kind, checks = int, [Field(ge=value.least, le=value.most)]
    elif isinstance(value, values.Choice):
        kind = Literal[value.words]
    elif isinstance(value, values.OnOff):
        kind = bool
    elif value is values.CPU:
        kind, checks = int | str, [BeforeValidator(_check_cpu)]
    elif value in _TYPES:
        kind = _TYPES[value]
    else:
        kind, checks = int | str, [BeforeValidator(value.check)]
    if default is None:
        kind = kind | None
    if option.needed_in == "every cell":
        checks.append(_OFF)
    return (Annotated[(kind, *checks)] if checks else kind), default


if TYPE_CHECKING:

    class _Fields(Model):
        mode: str
        transport: str
        period: int
        deadline: int | None
        timeout: int | None
        warmup: int | None

        def __getattr__(self, option: str) -> Any: ...

else:
    _Fields = create_model(
        "_Fields", __base__=Model, **{name: _field(option) for name, option in OPTIONS.items()}
    )


class ProbeOptions(_Fields):
    """One attribute for each option of the catalog, with durations in nanoseconds."""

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
    def watches(self) -> bool:
        return self.mode == "command" and bool(self.watch)

    @property
    def exchanges(self) -> bool:
        """Whether the transport is used at all."""
        return self.mode in ("ping", TRANSPORTS[self.transport].mode)

    @property
    def needs_responder(self) -> bool:
        return self.exchanges and TRANSPORTS[self.transport].responder

    @property
    def uses_device(self) -> bool:
        return self.exchanges and self.transport in DEVICES

    @property
    def uses_addresses(self) -> bool:
        return self.exchanges and self.transport in over("ip")

    @property
    def uses_frames(self) -> bool:
        return self.needs_responder and self.transport in over("frames")

    def slot_time(self) -> int:
        """Roughly how long one sample takes."""
        return self.period or _GUESSED_ROUND_TRIP_NS

    def takes(self, name: str, role: str) -> bool:
        """Whether an option applies to this mode, transport and role."""
        option = OPTIONS[name]
        if role == "server" and self.needs_responder and not option.responder:
            return False
        if option.transports and not (self.exchanges and self.transport in option.transports):
            return False
        return self.mode in option.modes

    def used(self, role: str) -> dict[str, Any]:
        """The options that apply, but for the mode, with defaults filled in."""
        values = vars(self) | {"mode": None, "timeout": self.effective_timeout}
        if self.mode != "command" or self.watches:
            values["deadline"] = self.effective_deadline
        return {k: v for k, v in values.items() if v is not None and self.takes(k, role)}

    def recorded(self, role: str) -> dict[str, Any]:
        """``used``, as a run's record names it."""
        return {"mode": self.mode} | {
            OPTIONS[name].recorded_as: value for name, value in self.used(role).items()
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
            flag = OPTIONS[name].flag
            if name == "cpu" or value is False or (name == "priority" and not value):
                continue
            text = format_duration(value) if OPTIONS[name].time else str(value)
            words += [flag] if value is True else [flag, text]
        return words
