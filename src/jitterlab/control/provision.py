"""The controller's half of provisioning, verifying and restoring."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from jitterlab.common.units import SECOND_NS, parse_duration
from jitterlab.control.action import LabAction
from jitterlab.errors import InputError, LabError
from jitterlab.host.tuning.guards import CONTROLLER_REFUSAL
from jitterlab.host.tuning.names import part_of
from jitterlab.kernel.recipe import recipe_of
from jitterlab.plan import profiles
from jitterlab.plan.benches import PEERS, Bench, endpoint_of, read_benches

_SHORTEST_TRIAL_S = 10
_TRIAL_MARGIN_S = 180
"""For making the change and for undoing it, either of which may wait for the link."""


class TuningAction(LabAction):
    """What our tuning actions share: the request, as the inventory and the profile give it."""

    def benches(self) -> dict[str, Bench]:
        return read_benches(self.var("benches")) if self.var("benches") else {}

    def context(self) -> dict[str, Any]:
        return self.host_context(self.benches())

    def role(self) -> str | None:
        """This host's part in its bench. Without any benches, every host is a client."""
        benches = self.benches()
        place = endpoint_of(benches, self.var("inventory_hostname"))
        return place[1] if place else None if benches else "client"

    def takes_profiles(self) -> bool:
        return self.role() in PEERS

    def refuse_the_controller(self, request: Mapping[str, Any]) -> None:
        """The host checks this too, but the local lab's hosts may not exist to be asked."""
        tunes = profiles.host_wide(request["settings"])
        local = self._connection.transport == "local"
        if tunes and local and not request["context"]["allow_controller_tuning"]:
            raise InputError(CONTROLLER_REFUSAL)

    def request(self, profile: Any, settings: Any = None, part: Any = None) -> dict[str, Any]:
        if settings is not None:
            name, settings = profile or "custom", checked_settings(settings, part)
        elif profile:
            name, settings = profiles.load_profile(str(profile))
            settings = settings if self.takes_profiles() else {}
        else:
            raise InputError("name a profile, as in -e profile=rt-isolation")
        request = {"name": name, "settings": settings, "context": self.context()}
        return request | {"part": part} if part else request

    def package_files(self, request: Mapping[str, Any]) -> Any:
        """The files that the request's kernel comes in, unless it is the distribution's."""
        recipe = recipe_of(request["settings"])
        return [recipe.file_name] if recipe else self.var("rt_kernel_package_files", [])

    def rollback_seconds(self) -> float:
        seconds = parse_duration(self.var("provision_rollback_after")) / SECOND_NS
        if seconds < _SHORTEST_TRIAL_S:
            raise InputError(f"provision_rollback_after must be at least {_SHORTEST_TRIAL_S}s")
        return seconds

    def see_trial_through(self, seconds: float) -> dict[str, Any]:
        """Confirm a change to our own link, each time by a new connection, or report its end."""
        deadline, state = time.monotonic() + seconds + _TRIAL_MARGIN_S, "starting"
        while time.monotonic() < deadline:
            try:
                self._connection.reset()
                reply = self.call("tuning.api.trial_status", confirm=state == "waiting")
            except AnsibleConnectionFailure:
                time.sleep(2)
                continue
            state = reply.pop("state")
            if state == "kept":
                return reply
            if state == "failed":
                raise LabError(f"{reply['error']}; the live settings are back as they were")
            if state == "rolled-back":
                raise LabError(
                    f"the change cut the link that Ansible came in by, and was rolled back after "
                    f"{seconds:g} s"
                )
            if state == "starting":
                time.sleep(1)
        raise LabError(
            "the host does not answer after a change to its link; the change was not stored, "
            "so a power cycle undoes it"
        )


def checked_settings(settings: Any, part: str | None) -> dict[str, Any]:
    checked = profiles.check_settings(settings)
    for name in checked:
        if part and part_of(name) != part:
            raise InputError(f"{name} is not a setting of the {part} role")
    return checked


def describe(reading: Mapping[str, Any]) -> str:
    """One line of ``verify.yml``'s table."""
    wanted = "as first found" if reading["wanted"] is None else _word(reading["wanted"])
    details = [f"found {_word(reading['found'])}"] if reading["found"] is not None else []
    details += [reading["note"]] if reading.get("note") else []
    line = f"{reading['state']:<13} {reading['name']} = {wanted}"
    return f"{line}  ({'; '.join(details)})" if details else line


def failures(readings: list[dict[str, Any]]) -> list[str]:
    wrong = (r for r in readings if r["state"] in ("drifted", "reboot-needed"))
    return [f"{reading['name']} ({reading['state']})" for reading in wrong]


def _word(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
