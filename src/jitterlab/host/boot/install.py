"""Keeps a new kernel from becoming the default, records its packages, and removes them again."""

from __future__ import annotations

import re
from collections.abc import Sequence

from jitterlab.common import built
from jitterlab.common.errors import InputError, LabError
from jitterlab.host.boot import kernels, packages, shared_files, switch
from jitterlab.host.boot.plan import BootPlan

# After an installation that was cut short, any other new package may be the user's.
_KERNEL_PACKAGES = ("linux-image", "linux-modules", "kernel")


def begin(plan: BootPlan) -> None:
    """Before the package manager runs."""
    switch.pin(plan)
    shared_files.set_aside(plan)
    _record_packages(plan, _KERNEL_PACKAGES)
    plan.journal.packages_before = packages.manager(plan.machine).installed()
    plan.journal.releases_before = plan.working_loader().releases()
    plan.journal.save()


def record(plan: BootPlan) -> list[str]:
    """After it has run, well or not. Returns the releases that it brought."""
    journal = plan.journal
    shared_files.put_back(plan)
    _record_packages(plan)
    new = [r for r in plan.working_loader().releases() if r not in journal.releases_before]
    if not plan.package_files:
        journal.releases += new
    # Some distributions make every new kernel the default.
    switch.pin(plan)
    return new


def finish(plan: BootPlan, files: Sequence[str]) -> None:
    """After it has succeeded. ``files`` are the user's packages, on this machine."""
    machine, journal, loader = plan.machine, plan.journal, plan.working_loader()
    new = record(plan)
    if files:
        listing = "".join(map(packages.manager(machine).contents, files))
        journal.own_release = _own_release(plan, listing)
        journal.own_files = plan.package_files
    elif not any(kernels.is_realtime(machine, release) for release in loader.releases()):
        raise LabError(f"the RT kernel is installed, but {loader.name} has no entry for it")
    elif not new:
        journal.own_release = None  # The user's files were the distribution's own packages.
    journal.save()


def uninstall(plan: BootPlan) -> None:
    """Remove the packages that we installed, and the kernels that their upgrades brought."""
    machine, journal, loader = plan.machine, plan.journal, plan.working_loader()
    variants = set(map(kernels.variant, journal.releases)) - {kernels.variant(machine.release)}
    ours = [release for release in loader.releases() if kernels.variant(release) in variants]
    _record_packages(plan, _KERNEL_PACKAGES)
    manager = packages.manager(machine)
    doomed = [
        name
        for name in manager.installed()
        if name in journal.packages or any(_belongs_to(name, release) for release in ours)
    ]
    if doomed:
        manager.remove(doomed)
    shared_files.put_back(plan)
    journal.packages, journal.releases, journal.own_files, journal.own_release = [], [], [], None
    journal.save()


def _belongs_to(package: str, release: str) -> bool:
    """Both families end a kernel package's name in the release, which RPM writes without +rt."""
    if package.startswith("linux-"):
        return package.removesuffix("-unsigned").endswith(f"-{release}")
    return package.startswith("kernel-rt") and package.endswith(f"-{release.removesuffix('+rt')}")


def _record_packages(plan: BootPlan, prefixes: tuple[str, ...] = ("",)) -> None:
    journal = plan.journal
    if journal.packages_before is not None:
        new = set(packages.manager(plan.machine).installed()) - set(journal.packages_before)
        journal.packages += sorted(name for name in new if name.startswith(prefixes))
        journal.packages_before = None
        journal.save()


def _own_release(plan: BootPlan, listing: str) -> str:
    found = re.findall(r"(?m)/boot/vmlinuz-(\S+)$|/modules/([^/\s]+)/vmlinuz$", listing)
    releases = {"".join(groups) for groups in found}
    release = kernels.newest(
        r for r in releases if built.is_built(r) or kernels.is_realtime(plan.machine, r)
    )
    names = ", ".join(plan.package_files)
    if release is None:
        raise InputError(f"{names}: no PREEMPT_RT kernel inside; the restore playbook removes it")
    if release not in plan.working_loader().releases():
        raise LabError(f"{names} is installed, but the boot loader has no entry for {release}")
    return release
