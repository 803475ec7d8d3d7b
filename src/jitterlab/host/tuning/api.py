"""What the tuning modules call on a host."""

from __future__ import annotations

from jitterlab.common.catalog.settings import host_wide, section_of
from jitterlab.common.errors import InputError, LabError
from jitterlab.common.messages.tuning import (
    Diff,
    Preflight,
    TuningRequest,
    TuningResult,
    Verification,
)
from jitterlab.common.units import SECOND_NS, parse_duration
from jitterlab.host import rivals, toolchain
from jitterlab.host.api import Host
from jitterlab.host.boot import status as boot
from jitterlab.host.tuning import (
    cell,
    exported,
    guards,
    journal,
    link,
    live,
    merge,
    services,
    system,
    trial,
    unit,
)
from jitterlab.host.tuning.guards import refuse
from jitterlab.host.tuning.journal import StoredProfile
from jitterlab.host.tuning.target import Target

_STORED = "the stored profile"
_NEEDS_REBOOT = (
    "the kernel or its command line changes, which takes a reboot; set allow_reboot=true"
)


def preflight(
    host: Host, request: TuningRequest, allow_reboot: bool, package_files: list[str]
) -> Preflight:
    """Fire every guard, and say what there is to do. Changes nothing."""
    tools = _missing_tools(request)
    profile, target = _examine(host, request, with_link=not tools)
    found: Preflight = {
        "tools": tools,
        "modules": [],
        "kernel": target.get("kernel"),
        "cmdline": target.cmdline(),
        "boot": False,
        "boot_changes": [],
        "reboot": False,
        "changes": list(_diff(host, profile)["after"]),
    }
    restoring = not request["name"]
    if restoring or not (request["section"] or guards.controller(host, target)):
        booting = (
            boot.restore_status(host)
            if restoring
            else boot.status(host, found["kernel"], found["cmdline"], package_files)
        )
        if restoring and (found["changes"] or booting["changes"]):
            refuse(guards.controller(host, target))
        refuse(booting["obstacles"])
        if booting["reboot_needed"] and not (allow_reboot or host.check_mode):
            refuse([_NEEDS_REBOOT, *booting["warnings"]])
        found["boot_changes"], found["reboot"] = booting["changes"], booting["reboot_needed"]
        found["boot"] = bool(booting["changes"] or booting["reboot_needed"])
    if not found["reboot"]:
        refuse(guards.missing_modules(target))
        found["modules"] = [name for name in guards.modules(target) if _can_be_loaded(name)]
    return found


def apply(host: Host, request: TuningRequest, rollback_after: str) -> TuningResult:
    """Bring the live settings to the request and keep them there, or start a trial of it."""
    tools = _missing_tools(request)
    if tools and not host.check_mode:
        raise InputError(f"tuning the link needs {' and '.join(tools)}; install it")
    profile, target = _examine(host, request, with_link=not tools)
    diff = _diff(host, profile)
    if diff["after"] and not request["name"]:
        refuse(guards.controller(host, target))
    if host.check_mode:  # The kernel that would run by now may have other modules.
        return {"changed": bool(diff["after"]), "changes": list(diff["after"]), "diff": diff}
    refuse(guards.missing_modules(target))
    required = merge.required(request)
    with journal.locked(host):
        before = journal.load_profile(host)
        turned = [name for name in diff["after"] if name not in (_STORED, unit.NAME)]
        if trial.is_needed(turned, [target.interface, before.target.interface]):
            trial.start(host, profile, parse_duration(rollback_after) / SECOND_NS, required)
            return {"trial": "starting", "diff": diff}
        try:
            changes = live.apply(host, target)
            refuse(guards.futile(host, target, required))
        except (LabError, OSError) as error:
            live.apply(host, before.target)
            raise LabError(f"{error}; the live settings are back as they were") from None
        journal.save_profile(host, profile)
    outcome = _persist(host, changes, renewed=profile != before)
    outcome["diff"] = diff
    return outcome


def trial_status(host: Host, confirm: bool) -> TuningResult:
    confirm = confirm and not host.check_mode
    if confirm:
        trial.confirm(host)
    note = trial.status(host)
    outcome: TuningResult = {}
    if note["state"] == "kept" and confirm:
        outcome = _persist(host, note["changes"], renewed=True)
    if note["state"] == "failed":
        outcome["error"] = note["error"]
    outcome["trial"] = note["state"]
    return outcome


def verify(host: Host, request: TuningRequest) -> Verification:
    """Read the kernel against a profile, by default the one that the host was given."""
    refuse(guards.measuring(host))
    named = StoredProfile(request["name"], request["settings"], request["context"])
    profile = named if named.name else journal.load_profile(host)
    if not profile.name:
        raise InputError("the host is not provisioned; to compare it with a profile, name one")
    target = profile.target
    if target.interface and not link.exists(target.interface):
        raise InputError(f"the host has no interface '{target.interface}'")
    context = profile.context.copy()
    if not named.name:  # An older release has stopped none.
        context.setdefault("rivals", [])
    elif exported.is_by_tuned():
        context["rivals"] = [r for r in rivals.in_the_way(target.settings) if r != "tuned"]
    readings = cell.read(host, profile.settings, context, with_burst=True)
    return {"profile": profile.name, "readings": readings}


def _examine(host: Host, request: TuningRequest, with_link: bool) -> tuple[StoredProfile, Target]:
    """The profile that the host would have after a request, if no guard refuses it."""
    refuse(guards.measuring(host))
    before = journal.load_profile(host)
    settings, context = merge.after(before, request)
    if not with_link:  # It is examined once its tools are there.
        context["interface"] = None
    refuse(guards.obstacles(host, Target({**request["settings"], **settings}, context)))
    profile = merge.to_store(before, request, settings, context)
    target = Target(profile.settings, {**context, **profile.context})
    services.refuse_lifelines(target)
    if profile.settings:
        refuse(guards.controller(host, target))
    if with_link:
        refuse(guards.futile(host, target, merge.required(request)))
    return profile, target


def _missing_tools(request: TuningRequest) -> list[str]:
    sections = set(map(section_of, host_wide(request["settings"])))
    tuned = request["context"].get("interface") and sections & {"nic", "qdisc"}
    return toolchain.missing(["ethtool", "tc"]) if tuned else []


def _can_be_loaded(module: str) -> bool:
    """Neither built in nor loaded already."""
    listed = system.read(f"/lib/modules/{system.read('/proc/sys/kernel/osrelease')}/modules.dep")
    return f"/{module}.ko" in (listed or "") and not system.path(f"/sys/module/{module}").exists()


def _diff(host: Host, profile: StoredProfile) -> Diff:
    diff, before = live.diff(host, profile.target), journal.load_profile(host)
    if profile != before:
        diff["before"][_STORED] = before.name or "none"
        diff["after"][_STORED] = profile.name or "none"
    if _unit_is_stale(host, profile):
        diff["before"][unit.NAME] = "installed" if unit.is_installed() else "none"
        diff["after"][unit.NAME] = "started anew" if profile.settings else "none"
    return diff


def _unit_is_stale(host: Host, profile: StoredProfile) -> bool:
    if profile.settings:
        return system.has_systemd() and not unit.is_current(host)
    return unit.is_installed()


def _persist(host: Host, changes: list[str], renewed: bool) -> TuningResult:
    """Make the stored profile outlast a reboot, and read it back."""
    profile, cautions = journal.load_profile(host), []
    stale = _unit_is_stale(host, profile)
    if not profile.settings:
        if stale:
            unit.remove()
    elif not system.has_systemd():
        cautions.append(f"{host.name} has no systemd: provision it again after each reboot")
    elif stale or renewed:
        unit.install(host)
    return {
        "changed": bool(changes or renewed or stale),
        "changes": changes,
        "readings": live.read(host, profile.target),
        "cautions": cautions,
    }
