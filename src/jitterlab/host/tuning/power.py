"""The CPUs' clocks and idle states."""

from __future__ import annotations

import errno
import time
from collections.abc import Iterator
from typing import Any

from jitterlab.common.catalog.values import format_frequency, parse_frequency
from jitterlab.common.cpulists import format_list, parse_list
from jitterlab.common.errors import InputError, unknown_name
from jitterlab.common.units import parse_duration
from jitterlab.host.tuning import system
from jitterlab.host.tuning.knob import File, Knob, Missing, Unsupported, Want
from jitterlab.host.tuning.target import Target

_CPU = "/sys/devices/system/cpu"
_IDLE = "power.max_idle_latency"
_NO_CPUFREQ, _NO_CPUIDLE = "no CPU frequency driver", "no CPU idle driver"
_OWN_GOVERNORS = ("intel_pstate", "amd-pstate-epp")
"""Under these drivers, the governor ``performance`` fixes the energy preference."""
_NO_BOUND = {"lowest": 0, "highest": 2**31 - 1}
_SETTLING_S = 0.5


class Bound(File):
    """A policy's lower or upper clock, in kHz, or ``lowest`` or ``highest``.

    The file takes a request, but shows what is left of it after every other limit.
    """

    def holds(self, value: Any, receipt: Any) -> bool:
        policy, found = self.subject.rpartition("/")[0], int(self.read())
        lowest, highest = _range(policy)
        if value == "lowest":
            return found <= lowest
        if value == "highest":
            return found >= (highest if self._is_upper else _khz(policy, "scaling_max_freq"))
        return found == int(value)

    def write(self, value: Any) -> Any:
        super().write(_NO_BOUND.get(value, value))
        deadline = time.monotonic() + _SETTLING_S  # A kernel worker passes the request on.
        while not self.holds(value, None) and time.monotonic() < deadline:
            time.sleep(0.005)

    def save(self) -> Any:
        """As a number, the top with turbo off would stay a limit when turbo is back."""
        unbounded = "highest" if self._is_upper else "lowest"
        return unbounded if self.holds(unbounded, None) else self.read()

    def undo(self, saved: Any) -> None:
        self.read()  # Fails as unsupported if the CPU has gone offline.
        self.write(saved)  # Even if it reads so: another limit may be hiding our request.

    @property
    def _is_upper(self) -> bool:
        return self.subject.endswith("max_freq")


class EnergyPreference(File):
    """Its detail is the governor that is wanted beside it, with which the preference changes."""

    _REFUSALS = (*File._REFUSALS, errno.EBUSY)

    def write(self, value: Any) -> Any:
        try:
            super().write(value)
        except Unsupported as error:
            governor = system.read(f"{self.subject.rpartition('/')[0]}/scaling_governor")
            hint = "; it needs the governor powersave" if governor == "performance" else ""
            raise Unsupported(f"{error}{hint}") from None


def wants(target: Target) -> Iterator[Want]:
    """Turbo goes first as it moves the range, and the upper bound as it limits the lower."""
    if "power.turbo" in target.settings:
        yield _turbo(target.settings["power.turbo"])
    for aspect in ("governor", "max_frequency", "min_frequency", "energy_preference"):
        yield from _clocks(target, aspect)
    yield from _resume_latency(target)
    yield from _idle_states(target)


def _turbo(wanted: bool) -> Want:
    for path, value in (("intel_pstate/no_turbo", not wanted), ("cpufreq/boost", wanted)):
        if system.read(f"{_CPU}/{path}") is not None:
            return Want("power.turbo", File(f"{_CPU}/{path}"), str(int(value)))
    return Want("power.turbo", Missing("no CPU frequency driver with a turbo switch"))


def _names(target: Target, aspect: str) -> list[str]:
    return [n for n in (f"power.{aspect}", f"power.isolated.{aspect}") if n in target.settings]


def _rule(target: Target, aspect: str, cpus: list[int]) -> list[str]:
    """The settings that hold for CPUs that can have only one value between them."""
    names, own = _names(target, aspect), f"power.isolated.{aspect}"
    if own not in names:
        return names
    isolated = set(target.layout.resolve(own, "isolated"))
    if isolated.issuperset(cpus):
        return [own]
    if isolated.isdisjoint(cpus):
        return names[:-1]
    if target.settings[names[0]] != target.settings[own]:
        raise InputError(f"{names[0]} and {own} differ, but CPUs {format_list(cpus)} share a clock")
    return names


def _clocks(target: Target, aspect: str) -> Iterator[Want]:
    unserved = _names(target, aspect)
    for policy in system.glob(f"{_CPU}/cpufreq/policy*") if unserved else []:
        # The policy of an offline CPU stays listed, but cannot be read.
        cpus = parse_list(system.read(f"{policy}/affected_cpus") or "")
        for name in _rule(target, aspect, cpus) if cpus else []:
            unserved = [other for other in unserved if other != name]
            yield Want(name, *_clock(target, name, policy, cpus))
    yield from (Want(name, Missing(_NO_CPUFREQ)) for name in unserved)


def _clock(target: Target, name: str, policy: str, cpus: list[int]) -> tuple[Knob, Any]:
    def beside(aspect: str) -> Any:
        return next((target.settings[other] for other in _rule(target, aspect, cpus)), None)

    value = target.settings[name]
    if name.endswith("governor"):
        offered = (system.read(f"{policy}/scaling_available_governors") or value).split()
        if value not in offered and not target.stored:
            raise InputError(f"{name}: {unknown_name('governor', value, offered)}")
        return File(f"{policy}/scaling_governor"), value
    if name.endswith("energy_preference"):
        governor, driver = beside("governor"), system.read(f"{policy}/scaling_driver")
        if driver in _OWN_GOVERNORS and governor == "performance" != value:
            raise InputError(f"{name}: {driver} allows {value} only with the governor powersave")
        if system.read(f"{policy}/energy_performance_preference") is None:
            return Missing(f"the CPU frequency driver, {driver}, takes no such hint here"), None
        return EnergyPreference(f"{policy}/energy_performance_preference", governor or ""), value
    if value not in _NO_BOUND and not target.stored:
        _check_offered(name, value, policy, cpus)
    written = value if value in _NO_BOUND else str(parse_frequency(value))
    if name.endswith("max_frequency"):
        return Bound(f"{policy}/scaling_max_freq"), written
    upper, lowest = beside("max_frequency") or "highest", _range(policy)[0]
    ends = {"lowest": lowest, "highest": _NO_BOUND["highest"]}
    low, high = (ends[end] if end in ends else parse_frequency(end) for end in (value, upper))
    if value != "highest" and low > high:
        raise InputError(f"{name}: {value} is above the upper bound, {upper}")
    return Bound(f"{policy}/scaling_min_freq"), written


def _check_offered(name: str, value: str, policy: str, cpus: list[int]) -> None:
    """The kernel would take the nearest clock without a word.

    The top of a range depends on turbo, so a clock above it shows only when it is read back.
    """
    khz, steps, lowest = parse_frequency(value), _steps(policy), _range(policy)[0]
    steps += _steps(policy, "boost") if steps else []
    if khz < lowest or (steps and khz not in steps):
        offers = ", ".join(map(format_frequency, steps)) or f"{format_frequency(lowest)} or more"
        raise InputError(f"{name}: CPU {format_list(cpus)} cannot run at {value}, only at {offers}")


def _khz(policy: str, file: str) -> int:
    return int(system.read(f"{policy}/{file}") or 0)


def _steps(policy: str, kind: str = "available") -> list[int]:
    return sorted(map(int, (system.read(f"{policy}/scaling_{kind}_frequencies") or "").split()))


def _range(policy: str) -> tuple[int, int]:
    """acpi-cpufreq counts turbo into the CPU's top clock, though no bound can reach it."""
    highest = min([_khz(policy, "cpuinfo_max_freq"), *_steps(policy)[-1:]])
    return _khz(policy, "cpuinfo_min_freq"), highest


def _resume_latency(target: Target) -> Iterator[Want]:
    aspect = "resume_latency"
    for cpu in target.layout.online if _names(target, aspect) else []:
        for name in _rule(target, aspect, [cpu]):
            # To the kernel, 0 is no limit, and n/a is no latency at all.
            most_us = parse_duration(target.settings[name]) // 1000 or "n/a"
            if system.glob(f"{_CPU}/cpu{cpu}/cpuidle/state*"):
                file = File(f"{_CPU}/cpu{cpu}/power/pm_qos_resume_latency_us")
                yield Want(name, file, str(most_us))
            else:
                yield Want(name, Missing(_NO_CPUIDLE))


def _idle_states(target: Target) -> Iterator[Want]:
    if _IDLE not in target.settings:
        return
    states = system.glob(f"{_CPU}/cpu[0-9]*/cpuidle/state*")
    if not states:
        yield Want(_IDLE, Missing(_NO_CPUIDLE))
    most_ns = parse_duration(target.settings[_IDLE])
    for state in states:
        too_deep = int(system.read(f"{state}/latency") or 0) * 1000 > most_ns
        yield Want(_IDLE, File(f"{state}/disable"), str(int(too_deep)))
