"""From the flags of ``jitterlab run`` to the experiment that they stand for."""

from __future__ import annotations

import getpass
import math
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jitterlab.common.catalog.presets import PRESETS, Preset
from jitterlab.common.units import SECOND_NS, format_duration, parse_duration
from jitterlab.errors import InputError, unknown_name

_LOADS = ("idle", "busy")
_PRIORITY = 80
_MISS_RATE, _CONFIDENCE = 1e-5, 0.95
_PROGRAMS_MARGIN = 1.02
"""A program takes time to start, in which it logs no cycle."""


@dataclass(frozen=True)
class Request:
    period_ns: int | None = None
    deadline_ns: int | None = None
    max_miss_rate: float | None = None
    duration_ns: int | None = None
    loads: Sequence[str] = ()
    profile: str | None = None
    peer: str | None = None
    preset: str | None = None
    command: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("period", "deadline", "duration"):
            if getattr(self, f"{name}_ns") == 0:
                raise InputError(f"--{name} must be above zero")
        if self.max_miss_rate is not None and not 0 < self.max_miss_rate < 1:
            rate = self.max_miss_rate
            raise InputError(f"--max-miss-rate must be above 0 and below 1, not {rate:g}")

    def refuse_beside_a_file(self) -> None:
        """An experiment file says what is measured. Only its length and verdict can be changed."""
        given = {
            "--period": self.period_ns is not None,
            "--load": self.loads,
            "--profile": self.profile,
            "--preset": self.preset,
            "a command": self.command,
        }
        if flag := next((flag for flag, value in given.items() if value), None):
            raise InputError(f"{flag} cannot go with an experiment; put it into the file")


def experiment_of(request: Request, here: bool) -> dict[str, Any]:
    """``here`` says that the client is this machine, and not a host of an inventory."""
    preset = _preset(request, here)
    period_ns = request.period_ns or parse_duration(preset.period if preset else "1ms")
    share = parse_duration(preset.deadline) / parse_duration(preset.period) if preset else 1
    deadline_ns = request.deadline_ns or round(period_ns * share)
    rate = request.max_miss_rate or _MISS_RATE
    duration_ns = request.duration_ns or time_for_a_pass(period_ns, rate, bool(request.command))
    period, deadline = format_duration(period_ns), format_duration(deadline_ns)
    what, probe = _probe(request, here)
    requirement: dict[str, Any] = {"deadline": deadline, "max_miss_rate": rate}
    if preset and preset.max_consecutive is not None:
        requirement["max_consecutive"] = preset.max_consecutive
    source = f" {preset.meaning} (source: {preset.source})." if preset else ""
    return {
        "description": f"{what} every {period}.{source}",
        "probe": {**probe, "period": period, "deadline": deadline},
        **({"profile": request.profile} if request.profile else {}),
        "duration": format_duration(duration_ns),
        "requirement": requirement,
        "matrix": {"load": list(dict.fromkeys(request.loads or _LOADS))},
    }


def time_for_a_pass(period_ns: int, rate: float, of_a_program: bool = False) -> int:
    """The whole seconds, in nanoseconds, after which a run without a miss passes."""
    slots = math.ceil(-math.log(1 - _CONFIDENCE) / rate)
    seconds = slots * period_ns / SECOND_NS
    return math.ceil(seconds * _PROGRAMS_MARGIN + 1 if of_a_program else seconds) * SECOND_NS


def _preset(request: Request, here: bool) -> Preset | None:
    if request.preset is None:
        return None
    if not (preset := PRESETS.get(request.preset.lower())):
        raise unknown_name("preset", request.preset, PRESETS)
    if here and not (request.peer or request.command):
        raise InputError(
            f"the preset {preset.name} is about the round trip to the device; "
            "give its address with --peer"
        )
    return preset


def _probe(request: Request, here: bool) -> tuple[str, dict[str, Any]]:
    if request.command:
        own: dict[str, Any] = {"command": list(request.command)}
        if here:
            own = {"command": _from_anywhere(request.command), "user": getpass.getuser()}
        return "A cycle of your own program", {"mode": "command", **own}
    real_time = {} if request.profile else {"priority": _PRIORITY, "lock_memory": True}
    if request.peer or request.preset:
        target = request.peer or "the bench's server"
        return f"A ping to {target}", {"mode": "ping", "transport": "icmp", **real_time}
    return "A loop that wakes", {"mode": "cycle", **real_time}


def _from_anywhere(command: Sequence[str]) -> list[str]:
    """The program runs in a scratch folder, so it and the files that it names get full paths."""
    if not (program := shutil.which(command[0])):
        raise InputError(f"'{command[0]}' is no program that you can run")
    return [
        os.path.abspath(program),
        *(
            os.path.abspath(word)
            if os.path.isfile(word) or (os.sep in word and os.path.isdir(word))
            else word
            for word in command[1:]
        ),
    ]
