"""The systemd units that are kept stopped: those that a profile names, and rival tuners."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, TypedDict

from jitterlab.common.catalog.services import PREFIX, is_lifeline, unit_of
from jitterlab.common.errors import InputError
from jitterlab.host import rivals
from jitterlab.host.tuning import system
from jitterlab.host.tuning.knob import Knob, Missing, Unsupported, Want
from jitterlab.host.tuning.target import Target

_TIED = ("RequiredBy", "BoundBy", "ConsistsOf", "TriggeredBy")
"""What stops with a unit, and the timers and sockets that would fail without it."""


class _State(NamedTuple):
    installed: bool
    running: bool
    """Or waiting for its turn to start, as during a boot."""
    tied: list[str]


class _Saved(TypedDict):
    running: list[str]
    masked: bool


def _state(unit: str) -> _State:
    asked = ",".join(("LoadState", "ActiveState", "Job", *_TIED))
    lines = system.run("systemctl", "show", f"--property={asked}", unit).splitlines()
    shown = dict(line.split("=", 1) for line in lines)
    return _State(
        installed=shown["LoadState"] != "not-found",
        running=shown["ActiveState"] not in ("inactive", "failed") or bool(shown.get("Job")),
        tied=[other for tie in _TIED for other in shown.get(tie, "").split()],
    )


def _running_with(unit: str) -> list[str]:
    """The running units among this one and all that are tied to it."""
    units, running = [unit], []
    for each in units:
        state = _state(each)
        if state.running:
            running.append(each)
        if state.running or each == unit:
            units += [other for other in state.tied if other not in units]
    return running


def _to_stop_with(unit: str) -> list[str]:
    """The catalog refuses a lifeline by name. Only the host knows what stops along with a unit."""
    running = _running_with(unit)
    if vital := [other for other in running if is_lifeline(other)]:
        raise InputError(f"stopping {unit} would also stop {vital[0]}")
    return running


def _is_masked(unit: str) -> bool:
    return system.path(f"/run/systemd/system/{unit}").is_symlink()


class Stopped(Knob):
    """A unit that is stopped, and masked until the next boot so that D-Bus cannot start it."""

    essential = True

    def read(self) -> Any:
        state = _state(self.subject)
        if not state.installed:
            raise Unsupported(f"the host has no {self.subject}")
        if state.running:
            return "running"
        return "stopped" if _is_masked(self.subject) else "free to start"

    def save(self) -> Any:
        self.read()
        return _Saved(running=_running_with(self.subject), masked=_is_masked(self.subject))

    def write(self, value: Any) -> Any:
        # Masking first would make systemd forget the unit's ExecStop.
        system.run("systemctl", "stop", self.subject, *_to_stop_with(self.subject))
        system.run("systemctl", "mask", "--runtime", "--now", self.subject)

    def undo(self, saved: _Saved) -> None:
        if _is_masked(self.subject) and not saved["masked"]:
            system.run("systemctl", "unmask", "--runtime", self.subject)
        if free := [unit for unit in saved["running"] if not _is_masked(unit)]:
            system.run("systemctl", "start", *free)


def wants(target: Target) -> Iterator[Want]:
    """They come first: TuneD, for one, puts back all that it had set when it stops."""
    named = list(target.under(PREFIX))
    if not system.has_systemd():
        yield from (Want(PREFIX + name, Missing("the host has no systemd")) for name in named)
        return
    # Timers and sockets first, and so undone last: they cannot start while their service is masked.
    names = dict.fromkeys([*named, *_rivals(target)])
    for name in sorted(names, key=lambda name: unit_of(name).endswith(".service")):
        yield Want(PREFIX + name, Stopped(unit_of(name)), "stopped")


def _rivals(target: Target) -> list[str]:
    if target.stored or "rivals" in target.context:
        return target.context.get("rivals", [])
    return rivals.in_the_way(target.settings)


def refuse_lifelines(target: Target) -> None:
    """Before anything has changed."""
    for name in target.under(PREFIX) if system.has_systemd() else ():
        _to_stop_with(unit_of(name))
