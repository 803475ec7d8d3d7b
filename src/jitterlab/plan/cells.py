"""A cell: one combination of conditions, with profiles and loads resolved."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jitterlab.common.catalog.network import TIMED_PRIORITY
from jitterlab.common.units import SECOND_NS
from jitterlab.kernel.recipe import recipe_of
from jitterlab.plan import launch, rules
from jitterlab.plan.experiment import Conditions, Side
from jitterlab.plan.loads import Load, LoadLibrary
from jitterlab.plan.probe import ProbeOptions
from jitterlab.plan.profiles import Profile, check_settings, host_wide
from jitterlab.plan.schema import validate
from jitterlab.yamlfile import meant

_RECORD_BYTES, _STAMPED_RECORD_BYTES, _LOG_RECORD_BYTES = 40, 64, 56
CLIENTS_OWN = ("probe.work", "probe.command", "probe.txtime", "probe.watch", "probe.thread")
"""What the server does not take from the keys for both ends."""


@dataclass(frozen=True)
class End:
    """What the client or the server does in a cell."""

    probe: ProbeOptions
    profile: Profile | None
    settings: dict[str, Any]
    """Host-wide settings: the profile's, with the cell's own on top."""
    loads: tuple[Load, ...]


@dataclass(frozen=True)
class Cell:
    factors: dict[str, Any]
    ends: dict[str, End]
    duration_ns: int | None
    count: int | None
    settle_ns: int
    link: str | None
    profile_settings: dict[str, Any]
    """The client's profile as this cell runs it: in an ablation, less what is left out."""
    trace: dict[str, Any]

    @property
    def probe(self) -> ProbeOptions:
        return self.ends["client"].probe

    @property
    def samples(self) -> int:
        return self.count or -(-(self.duration_ns or 0) // self.probe.slot_time())

    @property
    def logs_responder(self) -> bool:
        return self.probe.mode == "ping" and all(
            role in self.ends and self.ends[role].probe.timestamps for role in ("client", "server")
        )

    @property
    def file_bytes(self) -> dict[str, int]:
        """By role: the size of the probe's file and of the responder's log."""
        return {
            "client": self.samples
            * (_STAMPED_RECORD_BYTES if self.probe.timestamps else _RECORD_BYTES),
            "server": self.samples * _LOG_RECORD_BYTES * self.logs_responder,
        }

    @property
    def measuring_s(self) -> float:
        length = self.duration_ns or self.samples * self.probe.slot_time()
        return (length + (self.probe.warmup or 0)) / SECOND_NS

    @property
    def expected_s(self) -> float:
        return self.measuring_s + self.settle_ns / SECOND_NS

    @property
    def probing_roles(self) -> list[str]:
        """The ends that run a probe, and not only loads."""
        server = self.ends.get("server")
        answers = server and (server.probe.needs_responder or server.probe.command)
        return ["client", "server"] if answers else ["client"]

    @cached_property
    def requested(self) -> dict[str, Any]:
        """The cell as a run records it. Unset options are left out, so new ones keep old ids."""
        length = {"duration_ns": self.duration_ns} if self.duration_ns else {"count": self.count}
        profiles = {role: end.profile.name for role, end in self.ends.items() if end.profile}
        requested = {
            "probe": self.probe.recorded("client") | length,
            "settle_ns": self.settle_ns,
            "profile": profiles.get("client"),
            "profile_settings": self.profile_settings,
            "settings": {role: end.settings for role, end in self.ends.items()},
            "loads": [
                {"name": load.name, "host": role, **job.model_dump(mode="json", exclude_none=True)}
                for role, end in self.ends.items()
                for load in end.loads
                for job in load.jobs
            ],
        }
        if self.link:
            requested["link"] = self.link
        if self.trace:
            requested["trace"] = self.trace
        if "server" in self.ends:
            requested["responder"] = self.ends["server"].probe.recorded("server")
            requested["server_profile"] = profiles.get("server")
        return requested

    @cached_property
    def id(self) -> str:
        return digest([self.factors, self.requested])

    def has_word(self, word: str) -> bool:
        """Whether ``word`` stands in any of the cell's texts, such as a program's arguments."""
        return any(word in text for text in _texts(self.requested))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def resolve_cell(
    conditions: Conditions,
    profile_of: Callable[[str], Profile],
    library: LoadLibrary,
    without: frozenset[str] = frozenset(),
) -> Cell:
    """A cell, still unlabelled. ``without`` names the settings that an ablation leaves out."""
    sides = {"client": conditions.client, "server": conditions.server}
    names = {role: side.profile or conditions.profile for role, side in sides.items()}
    profiles = {role: profile_of(name) if name else None for role, name in names.items()}
    kept = {
        role: {k: v for k, v in (profile.settings if profile else {}).items() if k not in without}
        for role, profile in profiles.items()
    }
    tuned = {role: _layer(kept[role], conditions, side, role) for role, side in sides.items()}
    client, server = tuned["client"][0], tuned["server"][0]
    rules.check_probes(client, server)
    rules.check_length(client, conditions.duration, conditions.count)
    if client.mode == "ping" and client.txtime:
        launch.check_sender(*tuned["client"])
        launch.check_responder(*tuned["server"])
    if not (client.needs_responder or server.command or conditions.server.load):
        del sides["server"]
    loads = _place_loads(conditions, sides, library)
    declared = max((load.settle_ns for placed in loads.values() for load in placed), default=0)
    return Cell(
        factors={},
        ends={r: End(tuned[r][0], profiles[r], tuned[r][1], tuple(loads[r])) for r in sides},
        duration_ns=conditions.duration,
        count=conditions.count,
        settle_ns=declared if conditions.settle is None else conditions.settle,
        link=conditions.link,
        profile_settings=kept["client"],
        trace=conditions.trace.recorded(client, list(sides)),
    )


def stated_by(side: Side) -> dict[str, Any]:
    """A side's probe options and settings, under the names that a profile has for them."""
    options = {f"probe.{key}": value for key, value in side.probe.items()}
    return options | check_settings(side.settings)


def _layer(
    profile: Mapping[str, Any], both: Side, side: Side, role: str
) -> tuple[ProbeOptions, dict[str, Any]]:
    """Stack the profile, the keys for both ends and this end's own keys."""
    shared = {f"probe.{key}": value for key, value in both.probe.items()}
    if role == "server":
        shared = {k: v for k, v in shared.items() if k not in CLIENTS_OWN}
    given = {**shared, **check_settings(both.settings), **stated_by(side)}
    merged = {**profile, **given}
    if (
        meant(given.get("probe.txtime")) not in (None, "off")
        and "probe.socket_priority" not in given
    ):
        merged["probe.socket_priority"] = TIMED_PRIORITY
    options = {
        name.removeprefix("probe."): value
        for name, value in merged.items()
        if name.startswith("probe.") and value is not None
    }
    settings = {name: value for name, value in merged.items() if not name.startswith("probe.")}
    if profile:
        settings = host_wide(settings)
    recipe_of(settings)  # Refuses an incomplete build now, and not when its stage comes.
    return validate(ProbeOptions, options, "probe"), settings


def _place_loads(
    conditions: Conditions, sides: Mapping[str, Side], library: LoadLibrary
) -> dict[str, list[Load]]:
    """A load goes where its file says. In a cell without a server, the client stands in for it."""
    common = library.resolve(conditions.load) if conditions.load is not None else []
    return {
        role: library.resolve(side.load)
        if side.load is not None
        else [load for load in common if role in load.hosts or "server" not in sides]
        for role, side in sides.items()
    }
