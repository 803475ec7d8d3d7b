"""From what the user wants to what has to be done on this machine. Changes nothing."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from jitterlab.common import built
from jitterlab.common.errors import InputError, LabError, unknown_name
from jitterlab.host.boot import hazards, kernels, loaders, packages
from jitterlab.host.boot.journal import Journal
from jitterlab.host.boot.loaders.base import Loader
from jitterlab.host.boot.machine import Machine
from jitterlab.host.boot.selection import Selection, check_arguments

FLAVOURS = ("stock", "rt")
_NO_LOADER = (
    "the boot loader is none of GRUB, systemd-boot, the Raspberry Pi's firmware and extlinux; "
    "boot the kernel and arguments that the profile needs by hand"
)


class BootPlan:
    """``kernel`` None means as first found. ``package_files`` None means as last installed."""

    def __init__(
        self,
        machine: Machine,
        state: Path,
        kernel: str | None,
        arguments: Sequence[object] = (),
        package_files: Sequence[str] | None = None,
    ) -> None:
        if kernel not in (None, *FLAVOURS):
            raise unknown_name("kernel", kernel, FLAVOURS)
        self.machine = machine
        self.state = state
        self.kernel = kernel
        self.arguments = check_arguments(arguments)
        self.journal = Journal(state, machine)
        files = self.journal.own_files if package_files is None else package_files
        files = [files] if isinstance(files, str) else files
        self.package_files = sorted(
            name for name in map(os.path.basename, files) if built.flavour(name) == kernel
        )

    @cached_property
    def loader(self) -> Loader | None:
        return loaders.detect(self.machine)

    @property
    def untouched(self) -> bool:
        """Nothing is asked for, and nothing ever was."""
        return not (self.kernel or self.arguments or self.journal.exists)

    @cached_property
    def selection(self) -> Selection | None:
        """None while the kernel is still to be installed."""
        journal = self.journal
        releases = (self.loader.releases() if self.loader else []) or [self.machine.release]
        if self.package_files:
            installed = self.package_files == journal.own_files and journal.own_release in releases
            release = journal.own_release if installed else None
        else:
            kept = self.loader.kept() if self.loader and self.kernel else None
            liked = [kept.release] if kept else []
            liked += [journal.first_release, self.machine.release]
            release = kernels.closest([r for r in releases if self._fits(r)], *liked)
        return Selection(release, self.arguments) if release else None

    def _fits(self, release: str) -> bool:
        journal = self.journal
        realtime = self.kernel == "rt" if self.kernel else journal.first_realtime
        if release == journal.first_release:
            return realtime == journal.first_realtime
        distributed = release != journal.own_release and not built.is_built(release)
        return distributed and realtime == kernels.is_realtime(self.machine, release)

    @property
    def running(self) -> bool:
        """Whether the machine runs the selection now, with no argument of an earlier one."""
        cmdline = self.machine.cmdline
        return (
            self.selection is not None
            and self.selection.release == self.machine.release
            and set(self.arguments) <= set(cmdline)
            and not self.journal.stale_words(cmdline, self.arguments)
        )

    @property
    def settled(self) -> bool:
        """Whether the boot files need no change."""
        if self.untouched or (self.running and self._loader_obstacle()):
            return True
        if self.journal.trial or not self.loader or not self.selection:
            return False
        return self.loader.holds(self.selection)

    def to_install(self) -> list[str]:
        """Package names, or the names of the user's files."""
        if self.selection:
            return []
        if self.kernel != "rt" and not self.package_files:
            raise LabError(f"no {self.kernel or 'first-found'} kernel is installed any more")
        suffix = packages.manager(self.machine).suffix
        for name in self.package_files:
            if not name.endswith(suffix):
                raise InputError(f"this host installs {suffix} files, which {name} is not")
            if built.is_built(name) and self.machine.architecture != built.ARCHITECTURE:
                raise LabError(
                    f"kernels are built for x86-64 only, and this host is "
                    f"{self.machine.architecture}; use rt_kernel_package_files"
                )
        if refusal := hazards.refusal_of_files(self.machine, self.package_files):
            raise LabError(refusal)
        return self.package_files or list(packages.rt_source(self.machine).packages)

    def working_loader(self) -> Loader:
        obstacle = self._loader_obstacle()
        if obstacle or not self.loader:
            raise LabError(obstacle)
        return self.loader

    def warnings(self) -> list[str]:
        """What the user should know before anything is installed or booted."""
        machine, release = self.machine, self.selection.release if self.selection else None
        stale = self.journal.stale_words(machine.cmdline, self.arguments)
        words = [*(word for word in machine.cmdline if word not in stale), *self.arguments]
        found = [hazards.of_argument(machine, word, words) for word in self.arguments]
        if release not in (machine.release, self.journal.first_release):
            found += hazards.of_files(machine, self.package_files)
            found += hazards.of_kernel(machine, release)
        return [*filter(None, found), *self._fall_back_warnings()]

    def _fall_back_warnings(self) -> list[str]:
        if self.running or not self.loader:
            return []
        if reason := self.loader.no_fall_back():
            return [f"no fall-back, since {reason}: a failed boot needs the host's console"]
        if not self.machine.has_systemd:
            return ["without systemd, a trial boot that loses the network needs a power cycle"]
        return []

    def _loader_obstacle(self) -> str | None:
        if not self.loader:
            return _NO_LOADER
        listed = set(map(kernels.variant, self.loader.releases()))
        if kernels.variant(self.machine.release) not in listed:
            return (
                f"{self.loader.name} has no entry for the running kernel, {self.machine.release}, "
                "so there is nothing known to work to fall back to"
            )
        return self.loader.obstacle()
