"""What ``provision.yml``, ``verify.yml`` and ``restore.yml`` call on a host."""

from __future__ import annotations

import shutil
from contextlib import suppress
from typing import Any

from jitterlab.common import files, shell
from jitterlab.common.errors import InputError, LabError
from jitterlab.host import lock, toolchain
from jitterlab.host.api import Host, endpoint
from jitterlab.host.boot import status as boot
from jitterlab.host.tuning import cell, guards, journal, link, live, names, system, trial, unit
from jitterlab.host.tuning.journal import Profile
from jitterlab.host.tuning.target import Context, Target

Request = dict[str, Any]
"""``name``, ``settings`` and ``context``; ``part`` if only that part of the profile changes."""


@endpoint
def preflight(
    host: Host, request: Request, allow_reboot: bool, package_files: list[str]
) -> dict[str, Any]:
    """Fire every guard, and say what there is to do. Changes nothing."""
    target = Target(request["settings"], request["context"])
    _refuse(_interlocks(host, target))
    tools = _missing_tools(target)
    if tools:  # The link is examined once its tools are there.
        request = {**request, "context": {**request["context"], "interface": None}}
        target = Target(request["settings"], request["context"])
    _refuse(guards.obstacles(host, target))
    profile = _profile(host, request)
    if profile.settings:
        _refuse(guards.controller(host, target))
    kernel, cmdline = target.get("kernel"), target.cmdline()
    booting = _NO_BOOT
    if not request.get("part") and not guards.controller(host, target):
        booting = boot.status(host, kernel, cmdline, package_files)
    if not booting["reboot_needed"]:
        _refuse(guards.missing_modules(target))
    return {
        **_boot_plan(booting, allow_reboot),
        "tools": tools,
        "kernel": kernel,
        "cmdline": cmdline,
        "changes": _changes(host, profile),
    }


@endpoint
def restore_preflight(host: Host, context: Context, allow_reboot: bool) -> dict[str, Any]:
    booting = boot.restore_status(host)
    changes = _changes(host, journal.AS_FOUND)
    _refuse(_interlocks(host, Target({}, context)))
    if changes or booting["changes"]:
        _refuse(guards.controller(host, Target({}, context)))
    return {**_boot_plan(booting, allow_reboot), "changes": changes}


@endpoint
def apply(host: Host, request: Request, rollback_seconds: float) -> dict[str, Any]:
    """Bring the live settings to the request and keep them there, or start a trial of it."""
    profile = _profile(host, request)
    if host.check_mode:
        changes = _changes(host, profile)
        return {"changed": bool(changes), "changes": changes}
    target = Target(profile.settings, request["context"])
    _refuse(_interlocks(host, target) + guards.obstacles(host, target))
    _refuse(guards.missing_modules(target))
    with journal.locked(host):
        before = journal.load_profile(host)
        interfaces = [target.interface, before.target.interface]
        if trial.is_needed(live.pending(host, target), interfaces):
            trial.start(host, profile, rollback_seconds)
            return {"on_trial": True}
        try:
            changes = live.apply(host, target)
        except (LabError, OSError) as error:
            live.apply(host, before.target)
            raise LabError(f"{error}; the live settings are back as they were") from None
        journal.save_profile(host, profile)
    return _persist(host, changes, renewed=profile != before)


@endpoint
def trial_status(host: Host, confirm: bool) -> dict[str, Any]:
    if confirm:
        trial.confirm(host)
    status = trial.status(host)
    if status["state"] == "kept":
        return {"state": "kept", **_persist(host, status["changes"], renewed=True)}
    return {"state": status["state"], "error": status.get("error")}


@endpoint
def verify(host: Host, request: Request | None) -> dict[str, Any]:
    """Read the kernel against a profile, by default the one that the host was given."""
    _refuse(_measuring(host))
    profile = Profile(**request) if request else journal.load_profile(host)
    if not profile.name:
        raise InputError("the host is not provisioned; to compare it with a profile, name one")
    target = profile.target
    if target.interface and not link.exists(target.interface):
        raise InputError(f"the host has no interface '{target.interface}'")
    return {"profile": profile.name, "readings": cell.read(host, profile.settings, profile.context)}


@endpoint
def install_tools(host: Host, tools: list[str], permitted: bool) -> dict[str, Any]:
    """Install the link's tools, and note them for ``forget``."""
    done = toolchain.install(host, tools) if permitted else {"missing": tools}
    if done.get("packages") and not host.check_mode:
        path = journal.folder(host) / "packages.json"
        files.write_json(path, sorted({*done["packages"], *(files.read_json(path) or [])}))
    if done["missing"]:
        raise LabError(f"tuning the link needs {' and '.join(done['missing'])}; install it")
    return done


@endpoint
def forget(host: Host) -> dict[str, Any]:
    """Remove our tools, records and code. Results that wait to be collected stay."""
    packages = files.read_json(journal.folder(host) / "packages.json")
    if host.check_mode:
        return {"changed": bool(packages)}
    if packages:
        # Unlike apt and dnf, these refuse to take along what has come to depend on them.
        system.run(*(["dpkg", "--purge"] if shell.which("dpkg") else ["rpm", "-e"]), *packages)
    shutil.rmtree(journal.folder(host), ignore_errors=True)
    # On the controller, other hosts run from the same bundles.
    if not host.is_controller and not lock.read_claim(host.state):
        for name in ("bundles", "probes"):
            shutil.rmtree(host.home / name, ignore_errors=True)
        for folder in (host.state, host.home):
            with suppress(OSError):
                folder.rmdir()
    return {"changed": bool(packages)}


_NO_BOOT: dict[str, Any] = {"changes": [], "reboot_needed": False, "obstacles": []}
_NEEDS_REBOOT = (
    "the kernel or its command line changes, which takes a reboot; set allow_reboot=true"
)


def _refuse(reasons: list[str]) -> None:
    if reasons:
        raise InputError("; ".join(dict.fromkeys(reasons)))


def _measuring(host: Host) -> list[str]:
    campaign = lock.holder(host)
    return [f"campaign '{campaign}' holds this host; let it finish, or stop it"] if campaign else []


def _interlocks(host: Host, target: Target) -> list[str]:
    return _measuring(host) + (guards.controller(host, target) if target.settings else [])


def _boot_plan(status: dict[str, Any], allow_reboot: bool) -> dict[str, Any]:
    _refuse(status["obstacles"])
    if status["reboot_needed"] and not allow_reboot:
        _refuse([_NEEDS_REBOOT, *status["warnings"]])
    return {"boot": bool(status["changes"] or status["reboot_needed"])}


def _missing_tools(target: Target) -> list[str]:
    tuned = target.interface and (target.in_part("nic") or target.in_part("qdisc"))
    return toolchain.missing(["ethtool", "tc"]) if tuned else []


def _profile(host: Host, request: Request) -> Profile:
    """The profile that the host would have after a request."""
    before, part = journal.load_profile(host), request.get("part")
    settings = {k: v for k, v in before.settings.items() if part and names.part_of(k) != part}
    settings |= names.host_wide(request["settings"])
    context = {k: v for k, v in request["context"].items() if k != "allow_controller_tuning"}
    if part in (None, "nic") and (address := _address_to_add(before, context)):
        settings["address"] = address
    return Profile(request["name"], settings, context) if settings else journal.AS_FOUND


def _address_to_add(before: Profile, context: Context) -> str | None:
    """The test address, unless the host's own network configuration provides it."""
    interface, address = context.get("interface"), context.get("address")
    if not interface or not address:
        return None
    if not link.exists(interface):
        raise InputError(f"the host has no interface '{interface}'")
    with_prefix = f"{address}/{context.get('prefix') or (64 if ':' in address else 24)}"
    if before.settings.get("address", "").partition("/")[0] == address:
        return with_prefix
    holders = link.holders(address)
    if holders and interface not in holders:
        raise InputError(f"{address} is on {holders[0]}, but the bench puts it on {interface}")
    return None if holders and link.is_up(interface) else with_prefix


def _changes(host: Host, profile: Profile) -> list[str]:
    changes = live.pending(host, profile.target)
    if profile != journal.load_profile(host):
        changes.append("the stored profile")
    return changes + ([unit.NAME] if _unit_is_stale(host, profile) else [])


def _unit_is_stale(host: Host, profile: Profile) -> bool:
    if profile.settings:
        return system.has_systemd() and not unit.is_current(host)
    return unit.is_installed()


def _persist(host: Host, changes: list[str], renewed: bool) -> dict[str, Any]:
    """Make the stored profile outlast a reboot, and read it back."""
    profile, warnings = journal.load_profile(host), []
    stale = _unit_is_stale(host, profile)
    if not profile.settings:
        if stale:
            unit.remove()
    elif not system.has_systemd():
        warnings.append(f"{host.name} has no systemd: provision it again after each reboot")
    elif stale or renewed:
        unit.install(host)
    return {
        "changed": bool(changes or renewed or stale),
        "changes": changes,
        "readings": live.read(host, profile.target),
        "cautions": warnings,
    }
