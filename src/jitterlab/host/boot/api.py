"""What the modules of the rt_kernel and kernel_cmdline roles do."""

from __future__ import annotations

import contextlib
import shutil
from pathlib import Path
from typing import Literal

from jitterlab.common import built
from jitterlab.common.errors import LabError
from jitterlab.common.messages.boot import (
    BootDiff,
    Booted,
    KernelOrder,
    PackageChange,
    Selected,
    package_diff,
)
from jitterlab.host import lock, toolchain
from jitterlab.host.api import Host
from jitterlab.host.boot import install, packages, readings, status, switch
from jitterlab.host.boot.machine import Machine
from jitterlab.host.boot.plan import BootPlan
from jitterlab.host.boot.selection import Selection, replace_arguments


def order_kernel(
    host: Host,
    kernel: str | None,
    package_files: list[str],
    allow_controller: bool,
    allow_install: bool,
) -> KernelOrder:
    """What has to be installed, once the guards have let it pass."""
    plan = BootPlan(Machine(), host.state, kernel, (), package_files)
    wanted = plan.to_install()
    order = KernelOrder(
        changed=bool(wanted) or _forget_own_files(host, plan),
        installer=None,
        packages=wanted,
        repository=None,
        diff=package_diff([], wanted),
        package_files=plan.package_files,
        upload_dir=str(_upload_dir(host)),
        cautions=plan.warnings() if wanted else [],
    )
    if not wanted:
        return order
    _guard(host, allow_controller)
    plan.working_loader()
    if not allow_install:
        raise LabError(f"{', '.join(wanted)} is needed, but jitterlab_install_packages is false")
    if plan.package_files:
        order["packages"] = _uploads(host, plan)
    else:
        order["repository"] = packages.rt_source(plan.machine).repository
    if not host.check_mode:
        family = packages.manager(plan.machine).family
        order["installer"] = toolchain.installer(family, files=bool(plan.package_files))
    return order


def journal_installation(
    host: Host,
    state: Literal["open", "installed", "closed"],
    kernel: str | None,
    package_files: list[str],
    allow_controller: bool,
) -> PackageChange:
    plan = BootPlan(Machine(), host.state, kernel, (), package_files)
    before = list(plan.journal.packages)
    changed = state == "open" or plan.journal.packages_before is not None
    if changed:
        _guard(host, allow_controller)
    if not host.check_mode:
        if state == "open":
            install.begin(plan)
        elif changed and state == "installed":
            install.finish(plan, _uploads(host, plan))
            _forget_own_files(host, plan)
        elif changed:
            install.record(plan)
        if _upload_dir(host).exists():
            shutil.rmtree(_upload_dir(host))
    after = plan.journal.packages
    return PackageChange(changed=changed, packages=after, diff=package_diff(before, after))


def remove_kernels(host: Host, allow_controller: bool) -> PackageChange:
    """The second half of restoring: the packages, and then our hold on the default."""
    plan = BootPlan(Machine(), host.state, None)
    changed, removed = plan.journal.exists, plan.journal.packages
    if changed:
        _guard(host, allow_controller)
    if changed and not host.check_mode:
        if not plan.running:
            raise LabError("the first kernel is not running yet; restore kernel_cmdline first")
        if _has_packages(plan):
            install.uninstall(plan)
        switch.release(plan)
    return PackageChange(changed=changed, packages=removed, diff=package_diff(removed, []))


def select(
    host: Host,
    kernel: str | None,
    arguments: list[str],
    restore: bool,
    allow_controller: bool,
    allow_reboot: bool,
    package_files: list[str] | None = None,
) -> Selected:
    """Keep a selection that is already running, or say that it needs a trial boot."""
    plan = BootPlan(Machine(), host.state, kernel, arguments, package_files)
    described = status.describe(plan)
    releasing = restore and plan.journal.exists and not _has_packages(plan)
    changed = bool(described["changes"] or described["reboot_needed"] or releasing)
    if changed:
        _guard(host, allow_controller)
    if described["obstacles"]:
        raise LabError("; ".join(described["obstacles"]))
    selection, diff = str(plan.selection or "the new kernel"), _selection_diff(plan)
    if described["reboot_needed"] and not (allow_reboot or host.check_mode):
        needs = f"booting {selection} needs a reboot; set allow_reboot=true"
        raise LabError("; ".join([needs, *described["warnings"]]), code="reboot-needed")
    if changed and not described["reboot_needed"] and not host.check_mode:
        _conclude(plan, restore)
    return Selected(
        changed=changed,
        changes=described["changes"],
        reboot_needed=described["reboot_needed"],
        loader=described["loader"],
        can_fall_back=described["can_fall_back"],
        cautions=described["warnings"],
        readings=described["readings"],
        selection=selection,
        boot_id=plan.machine.boot_id,
        diff=diff,
    )


def start_trial(host: Host, kernel: str | None, arguments: list[str], timeout_s: int) -> None:
    """Only after ``select``, which has the guards."""
    plan = BootPlan(Machine(), host.state, kernel, arguments)
    if host.is_controller:
        command = "".join(f" '{word}'" for word in switch.stage(plan, None))
        raise LabError(
            f"the trial is ready, but the controller cannot wait for its own reboot: run "
            f"`sudo reboot{command}`, then this playbook again to keep it"
        )
    plan.machine.reboot(*switch.stage(plan, timeout_s))


def end_trial(host: Host, kernel: str | None, arguments: list[str], restore: bool) -> Booted:
    plan = BootPlan(Machine(), host.state, kernel, arguments)
    _conclude(plan, restore)
    if plan.machine.has_systemd:
        # SSH answers before the boot has ended. A unit that failed is not for us to judge.
        with contextlib.suppress(LabError):
            plan.machine.run("systemctl", "is-system-running", "--wait", timeout=120)
    return {"release": plan.machine.release, "readings": readings.read(plan)}


def _selection_diff(plan: BootPlan) -> BootDiff:
    machine = plan.machine
    kept = plan.loader.kept() if plan.loader and not plan.untouched else None
    before: dict[str, object] = {
        "kernel": machine.release,
        "cmdline": " ".join(machine.cmdline),
        "default": str(kept or "the boot loader's own"),
    }
    if plan.untouched:
        return BootDiff(before=before, after=before)
    stale = plan.journal.stale_words(machine.cmdline, plan.arguments)
    added = [word for word in plan.arguments if word not in machine.cmdline]
    release = plan.selection.release if plan.selection else "the new kernel"
    after: dict[str, object] = {
        "kernel": release,
        "cmdline": replace_arguments(" ".join(machine.cmdline), stale, added),
        "default": before["default"] if plan.settled else str(Selection(release, plan.arguments)),
    }
    return BootDiff(before=before, after=after)


def _upload_dir(host: Host) -> Path:
    return host.state / "kernel-packages"


def _uploads(host: Host, plan: BootPlan) -> list[str]:
    return [str(_upload_dir(host) / name) for name in plan.package_files]


def _conclude(plan: BootPlan, restore: bool) -> None:
    # While a kernel of ours is installed, the loader's own default might be that one.
    if restore and plan.running and not _has_packages(plan):
        switch.release(plan)
    else:
        switch.conclude(plan)


def _has_packages(plan: BootPlan) -> bool:
    return bool(plan.journal.packages or plan.journal.packages_before)


def _forget_own_files(host: Host, plan: BootPlan) -> bool:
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
