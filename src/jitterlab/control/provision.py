"""The controller's half of the tuning modules: from the inventory and a profile to a request."""

from __future__ import annotations

import difflib
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.parsing.convert_bool import boolean

from jitterlab import resources, yamlfile
from jitterlab.common import built
from jitterlab.common.catalog.settings import host_wide, in_section, section_of
from jitterlab.common.messages.tuning import (
    CONTROLLER_REFUSAL,
    Preflight,
    Reading,
    Settings,
    TuningContext,
    TuningRequest,
    TuningResult,
    Verification,
)
from jitterlab.common.units import SECOND_NS, parse_duration
from jitterlab.control.action import LabAction
from jitterlab.errors import InputError, LabError, unknown_name
from jitterlab.kernel.recipe import recipe_of
from jitterlab.plan import profiles
from jitterlab.plan.benches import PEERS, Bench, endpoint_of, read_benches

_SHORTEST_TRIAL_S = 10
_TRIAL_MARGIN_S = 180
"""For making the change and for undoing it, either of which may wait for the link."""
_Args = Mapping[str, Any]
"""A task's arguments. The module checks them against its specification."""


class _RequestAction(LabAction):
    def benches(self) -> dict[str, Bench]:
        return read_benches(self.var("benches")) if self.var("benches") else {}

    def bench_role(self) -> str | None:
        """Without any benches, every host is a client."""
        if not (benches := self.benches()):
            return "client"
        place = endpoint_of(benches, self.host_name)
        return place[1] if place else None

    def request(self, args: _Args) -> TuningRequest:
        section, name = args.get("section"), str(args.get("profile") or "")
        if args.get("state") == "absent":
            if name or section or args.get("settings"):
                raise InputError("state: absent undoes everything, and takes no settings")
            allowed: TuningContext = {
                "allow_controller_tuning": self.flag("allow_controller_tuning")
            }
            return {"name": "", "settings": {}, "section": None, "context": allowed}
        if args.get("settings") is not None:
            name, settings = name or "custom", profiles.check_settings(args["settings"])
            check_section(settings, section)
        elif name:
            name, settings = profiles.load_profile(name)
            settings = settings if self.bench_role() in PEERS else {}
            settings = in_section(settings, section) if section else settings
        else:
            raise InputError("name a profile, as in -e profile=rt-isolation")
        context = on_interface(self.host_context(self.benches()), args.get("interface"))
        return {"name": name, "settings": settings, "section": section, "context": context}

    def send(self, request: TuningRequest, args: _Args) -> Any:
        """Run the task's module on the request."""
        resolved = {
            "profile": request["name"],
            "settings": request["settings"],
            "context": request["context"],
        }
        return self.module(self._task.resolved_action, {**args, **resolved})

    def refuse_the_controller(self, request: TuningRequest) -> None:
        """The host checks this too, but the local lab's hosts may not exist to be asked."""
        tunes = host_wide(request["settings"])
        local = self._connection.transport == "local"
        if tunes and local and not request["context"]["allow_controller_tuning"]:
            raise InputError(CONTROLLER_REFUSAL)

    def rollback_ns(self, args: _Args) -> int:
        given = args.get("rollback_after") or self.var("provision_rollback_after", "60s")
        if parse_duration(given) < _SHORTEST_TRIAL_S * SECOND_NS:
            raise InputError(f"provision_rollback_after must be at least {_SHORTEST_TRIAL_S}s")
        return parse_duration(given)


class PreflightAction(_RequestAction):
    def act(self, **args: Any) -> Mapping[str, Any]:
        self.rollback_ns(args)
        self._check_role_variables(args.get("section"))
        if (more := args.pop("more_settings", None)) is not None:
            args["settings"] = joined(args.get("settings") or {}, more)
        elif args.get("section") and args.get("settings") == {} and self._in_role(args["section"]):
            raise InputError(
                f"the {args['section']} role was given no setting; to undo its settings, "
                f"set {args['section']}_settings: {{}}"
            )
        request = self.request(args)
        if request["name"] and args.get("settings") is None and self.bench_role() is None:
            self.say(f"{self.host_name}: in no bench, so left as it is")
            return {"boot": False, "tools": [], "modules": [], "changes": []}
        self.refuse_the_controller(request)
        settings, allowed = request["settings"], self.flag("allow_reboot")
        recipe = recipe_of(settings)
        files = [recipe.file_name] if recipe else self.var("rt_kernel_package_files", [])
        found: Preflight = self.send(
            request, {**args, "allow_reboot": allowed, "package_files": files}
        )
        if self._task.check_mode and found["boot"]:
            steps = found["boot_changes"] + (["reboot"] if found["reboot"] else [])
            self.say(f"{self.host_name}: would {'; would '.join(steps)}")
        if found["reboot"] and not allowed:  # Outside check mode the host has refused.
            self._display.warning(f"{self.host_name}: a real run needs allow_reboot=true")
        build = built.settings_of(settings)
        return {**found, "profile": request["name"], "settings": settings, "build": build}

    def _in_role(self, section: str | None) -> bool:
        """Whether the task is one of our role for that section."""
        folder = resources.collection_root() / "roles" / str(section)
        return Path(self.task_vars.get("role_path", "/")).resolve() == folder.resolve()

    def _check_role_variables(self, section: str | None) -> None:
        if self._in_role(section):
            specs = yamlfile.read_mapping(
                Path(self.task_vars["role_path"], "meta", "argument_specs.yml")
            )
            known = specs["argument_specs"]["main"]["options"]
            check_variables(f"{section}_", known, self.task_vars)


class TuningAction(_RequestAction):
    def act(self, **args: Any) -> Mapping[str, Any]:
        request, wait_ns = self.request(args), self.rollback_ns(args)
        if request["name"] and args.get("settings") is None and self.bench_role() is None:
            raise InputError(f"{self.host_name} is in no bench, so it takes no profile")
        self.refuse_the_controller(request)
        done: TuningResult = self.send(request, {**args, "rollback_after": f"{wait_ns}ns"})
        if "trial" in done:
            seconds = wait_ns / SECOND_NS
            self.say(
                f"{self.host_name}: changing the link in use; it rolls back after {seconds:g} s"
            )
            done.update(self._see_trial_through(seconds))
        lacking = {r["name"] for r in done.get("readings", []) if r["state"] == "unsupported"}
        if changes := [name for name in done["changes"] if name not in lacking]:
            verb = "would change" if self._task.check_mode else "changed"
            self.say(f"{self.host_name}: {verb} {', '.join(changes)}")
        for caution in done.pop("cautions", []):
            self._display.warning(caution)
        for reading in done.get("readings", []):
            if reading["state"] != "applied":
                self.say(f"{self.host_name}: {describe(reading)}")
            if reading["state"] == "unsupported" and reading["name"] in done["diff"]["after"]:
                done["diff"]["after"][reading["name"]] = f"unsupported: {reading.get('note')}"
        if wrong := failures(done.get("readings", [])):
            raise LabError(f"something else on the host changes {wrong}", code="drifted")
        return done

    def _see_trial_through(self, seconds: float) -> TuningResult:
        """Confirm a change to our own link, each time by a new connection, or report its end."""
        deadline, state = time.monotonic() + seconds + _TRIAL_MARGIN_S, "starting"
        while time.monotonic() < deadline:
            try:
                self._connection.reset()
                asked = {"confirm": state == "waiting"}
                reply = cast(TuningResult, self.module("jitterlab.lab.tuning_trial", asked))
            except AnsibleConnectionFailure:
                time.sleep(2)
                continue
            state = reply["trial"]
            if state == "kept":
                return reply
            if state == "failed":
                raise LabError(f"{reply['error']}; the live settings are back as they were")
            if state == "rolled-back":
                raise LabError(
                    f"the change cut the link that Ansible came in by, and was rolled back after "
                    f"{seconds:g} s",
                    code="rolled-back",
                )
            if state == "starting":
                time.sleep(1)
        raise LabError(
            "the host does not answer after a change to its link; the change was not stored, "
            "so a power cycle undoes it"
        )


class InfoAction(_RequestAction):
    def act(self, **args: Any) -> Mapping[str, Any]:
        named = args.get("profile") or args.get("settings") is not None
        stored = TuningRequest(name="", settings={}, section=None, context={})
        request = self.request(args) if named else stored
        if args.get("settings") is None and self.bench_role() not in PEERS:
            return {"skipped": True, "msg": "the host is no bench's client or server"}
        found: Verification = self.send(request, args)
        title = f"{self.host_name}: {found['profile']}"
        self.say("\n  ".join([title, *map(describe, found["readings"])]))
        wrong = failures(found["readings"])
        if wrong and boolean(args.get("strict", False)):
            message = f"not at {found['profile']}: {wrong}"
            return {**found, "failed": True, "code": "drifted", "msg": message}
        return found


class ExportAction(_RequestAction):
    def act(self, **args: Any) -> Mapping[str, Any]:
        if self.bench_role() not in PEERS:
            return {"skipped": True, "msg": "the host is no bench's client or server"}
        found: Mapping[str, Any] = self.send(self.request(args), args)
        return found


def on_interface(context: TuningContext, interface: str | None) -> TuningContext:
    """The bench's addresses belong to the bench's interface, and to no other."""
    if not interface:
        return context
    if context.get("interface") not in (None, interface):
        context = {**context, "address": None, "prefix": None, "peer_address": None}
    return {**context, "interface": interface}


def joined(first: Settings, second: Settings) -> Settings:
    ours, theirs = profiles.check_settings(first), profiles.check_settings(second)
    for name in ours.keys() & theirs.keys():
        if ours[name] != theirs[name]:
            raise InputError(f"{name} is set twice, to {ours[name]} and to {theirs[name]}")
    return ours | theirs


def check_section(settings: Settings, section: str | None) -> None:
    for name in settings:
        if section and section_of(name) != section:
            raise InputError(f"{name} is not a setting of the {section} role")


def check_variables(prefix: str, known: Collection[str], given: Iterable[str]) -> None:
    """Ansible ignores a misspelt variable. One that is far from ours is the user's own."""
    ours = {name.removeprefix(prefix) for name in known}
    theirs = {name.removeprefix(prefix) for name in given if name.startswith(prefix)}
    for name in sorted(theirs - ours):
        if meant := difflib.get_close_matches(name.lower(), ours - theirs, n=1, cutoff=0.8):
            raise unknown_name("variable", prefix + name, [prefix + meant[0]])


def describe(reading: Reading) -> str:
    """One line of ``verify.yml``'s table."""
    wanted = "as first found" if reading["wanted"] is None else _word(reading["wanted"])
    details = [f"found {_word(reading['found'])}"] if reading["found"] is not None else []
    details += [reading["note"]] if reading.get("note") else []
    line = f"{reading['state']:<13} {reading['name']} = {wanted}"
    return f"{line}  ({'; '.join(details)})" if details else line


def failures(readings: list[Reading]) -> str:
    wrong = (r for r in readings if r["state"] in ("drifted", "reboot-needed"))
    return ", ".join(f"{reading['name']} ({reading['state']})" for reading in wrong)


def _word(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
