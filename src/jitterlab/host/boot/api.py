"""The calls behind the rt_kernel and kernel_cmdline roles."""

from __future__ import annotations

import contextlib
import shutil
from typing import Any

from jitterlab.common import built
from jitterlab.common.errors import LabError
from jitterlab.host import lock
from jitterlab.host.api import Host, endpoint
from jitterlab.host.boot import install, readings, status, switch
from jitterlab.host.boot.machine import Machine
from jitterlab.host.boot.plan import Plan

Reply = dict[str, Any]


@endpoint
def install_kernel(
    host: Host,
    kernel: str | None,
    package_files: list[str],
    allow_controller: bool,
    allow_install: bool,
    uploads: str | None = None,
) -> Reply:
    """With package files, the first call only asks for them; the next finds them in ``uploads``."""
    plan = Plan(Machine(), host.state, kernel, (), package_files)
    wanted = plan.to_install()
    if not wanted:
        return {"changed": _forget_own_files(host, plan)}
    _guard(host, allow_controller)
    plan.working_loader()
    if not allow_install:
        raise LabError(f"{', '.join(wanted)} is needed, but jitterlab_install_packages is false")
    reply = {"changed": True, "packages": wanted}
    if host.check_mode:
        return reply
    if not plan.package_files:
        install.install(plan)
        _forget_own_files(host, plan)
    elif uploads is None:
        return {**reply, "upload": True}
    else:
        # A private copy, since the account that uploaded them need not be root.
        folder = host.state / "kernel-packages"
        folder.mkdir(parents=True, exist_ok=True)
        try:
            files = [str(shutil.copy(f"{uploads}/{name}", folder)) for name in wanted]
            install.install(plan, files)
        finally:
            shutil.rmtree(folder)
    return reply


@endpoint
def remove_kernels(host: Host, allow_controller: bool) -> Reply:
    """The second half of restoring: the packages, and then our hold on the default."""
    plan = Plan(Machine(), host.state, None)
    if not plan.journal.exists:
        return {"changed": False}
    _guard(host, allow_controller)
    removed = plan.journal.packages
    if not host.check_mode:
        if not plan.running:
            raise LabError("the first kernel is not running yet; restore kernel_cmdline first")
        if _has_packages(plan):
            install.uninstall(plan)
        switch.release(plan)
    return {"changed": True, "packages": removed}


@endpoint
def select(
    host: Host,
    kernel: str | None,
    arguments: list[str],
    restore: bool,
    allow_controller: bool,
    allow_reboot: bool,
) -> Reply:
    """Keep a selection that is already running, or say that it needs a trial boot."""
    plan = Plan(Machine(), host.state, kernel, arguments)
    described = status.describe(plan)
    releasing = restore and plan.journal.exists and not _has_packages(plan)
    changed = bool(described["changes"] or described["reboot_needed"] or releasing)
    if changed:
        _guard(host, allow_controller)
    if described["obstacles"]:
        raise LabError("; ".join(described["obstacles"]))
    if described["reboot_needed"] and not (allow_reboot or host.check_mode):
        needs = f"booting {plan.selection or 'the RT kernel'} needs a reboot; set allow_reboot=true"
        raise LabError("; ".join([needs, *described["warnings"]]))
    if changed and not described["reboot_needed"] and not host.check_mode:
        _conclude(plan, restore)
    return {**described, "changed": changed, "boot_id": plan.machine.boot_id}


@endpoint
def start_trial(host: Host, kernel: str | None, arguments: list[str], timeout_s: int) -> Reply:
    plan = Plan(Machine(), host.state, kernel, arguments)
    if host.is_controller:
        command = "".join(f" '{word}'" for word in switch.stage(plan, None))
        raise LabError(
            f"the trial is ready, but the controller cannot wait for its own reboot: run "
            f"`sudo reboot{command}`, then this playbook again to keep it"
        )
    plan.machine.reboot(*switch.stage(plan, timeout_s))
    return {}


@endpoint
def end_trial(host: Host, kernel: str | None, arguments: list[str], restore: bool) -> Reply:
    plan = Plan(Machine(), host.state, kernel, arguments)
    _conclude(plan, restore)
    if plan.machine.has_systemd:
        # SSH answers before the boot has ended. A unit that failed is not for us to judge.
        with contextlib.suppress(LabError):
            plan.machine.run("systemctl", "is-system-running", "--wait", timeout=120)
    return {"release": plan.machine.release, "readings": readings.read(plan)}


def _conclude(plan: Plan, restore: bool) -> None:
    # While a kernel of ours is installed, the loader's own default might be that one.
    if restore and plan.running and not _has_packages(plan):
        switch.release(plan)
    else:
        switch.conclude(plan)


def _has_packages(plan: Plan) -> bool:
    return bool(plan.journal.packages or plan.journal.packages_before)


def _forget_own_files(host: Host, plan: Plan) -> bool:
    """Once the user names no package files, ``kernel`` means the distribution's again."""
    changed = not plan.package_files and plan.kernel in set(
        map(built.flavour, plan.journal.own_files)
    )
    if changed and not host.check_mode:
        plan.journal.own_files = []
        plan.journal.save()
    return changed


def _guard(host: Host, allow_controller: bool) -> None:
    if host.is_controller and not allow_controller:
        raise LabError(
            f"{host.name} is the controller, whose boot files stay as they are unless "
            "allow_controller_tuning is true"
        )
    if campaign := lock.holder(host):
        raise LabError(f"campaign '{campaign}' is measuring on {host.name}; wait for it or stop it")
