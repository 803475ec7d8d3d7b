"""What the runner needs between cells: guards, overrides, readings and placement."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from jitterlab.common.catalog.settings import in_section
from jitterlab.common.messages.tuning import Reading, Settings, TuningContext
from jitterlab.host.api import Host
from jitterlab.host.tuning import cpuset, guards, journal, live, nic, system
from jitterlab.host.tuning.target import Target


class Placement(NamedTuple):
    isolated: list[int]
    housekeeping: list[int]
    probe_cgroup: Path | None
    """Outside the shield's limits: it has every CPU. None without a shield."""
    load_cgroup: Path | None
    link_interface: str | None
    """The device that the probe's packets leave by."""


def is_provisioned(host: Host) -> bool:
    return journal.load_profile(host) != journal.AS_FOUND


def provisioned_settings(host: Host) -> Settings:
    """The host-wide settings of the profile that the host was given."""
    return {k: v for k, v in journal.load_profile(host).settings.items() if k != "address"}


def obstacles(host: Host, settings: Settings, context: TuningContext) -> list[str]:
    """Why this host cannot run a cell with these settings. Changes nothing."""
    target = Target(settings, context)
    if found := guards.obstacles(host, target):
        return found
    if in_section(target.settings, "boot") and any(
        r["state"] != "applied" for r in _boot_readings(host, target)
    ):
        from jitterlab.host.boot.status import status

        boot = status(host, target.get("kernel"), target.cmdline())
        if boot["obstacles"] or boot["reboot_needed"]:
            return list(boot["obstacles"])
    return guards.missing_modules(target)


@contextmanager
def overridden(host: Host, settings: Settings, context: TuningContext) -> Iterator[None]:
    """Hold the live settings at exactly ``settings``, then return to the provisioned profile."""
    target = _target(host, settings, context)
    try:
        _apply(host, target)
        yield
    finally:
        recover(host)


def recover(host: Host) -> None:
    """Return to the provisioned profile, whatever a dead runner has left."""
    _apply(host, journal.load_profile(host).target)


def renew_threads(host: Host) -> None:
    """After XDP is attached or detached, for which igb and igc reopen the card."""
    if journal.Journal(host).entries:
        with journal.locked(host):
            live.renew_threads(host)


def read(
    host: Host, settings: Settings, context: TuningContext, with_burst: bool = False
) -> list[Reading]:
    """Each host-wide setting as the live kernel has it. No cell may be measuring ``with_burst``."""
    target = _target(host, settings, context)
    booted = _boot_readings(host, target) if target.settings else []
    return booted + live.read(host, target, with_burst)


def placement(host: Host, settings: Settings, context: TuningContext) -> Placement:
    target = Target(settings, context)
    shielded = target.get("shield")
    return Placement(
        isolated=target.layout.isolated,
        housekeeping=target.layout.housekeeping,
        probe_cgroup=system.path(cpuset.PROBE_CGROUP) if shielded else None,
        load_cgroup=system.path(cpuset.LOAD_CGROUP) if shielded else None,
        link_interface=nic.link_interface(target),
    )


def _boot_readings(host: Host, target: Target) -> list[Reading]:
    from jitterlab.common import built
    from jitterlab.host.boot import status  # Slow to import, and often not needed.

    found = status.readings(host, target.get("kernel"), target.cmdline())
    return found + built.readings(target.settings, system.read("/proc/sys/kernel/osrelease") or "")


def _target(host: Host, settings: Settings, context: TuningContext) -> Target:
    """No profile names the test address; one that provisioning added stays."""
    stored = journal.load_profile(host)
    context = {**context, "taken_from": stored.context.get("taken_from", [])}
    return Target({**settings, "address": stored.settings.get("address")}, context)


def _apply(host: Host, target: Target) -> None:
    if target.settings or journal.Journal(host).entries:
        with journal.locked(host):
            live.apply(host, target)
