"""The shield: every process but the probe is confined to the housekeeping CPUs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jitterlab.common.errors import InputError
from jitterlab.host.tuning import cpus, sysctl, system
from jitterlab.host.tuning.knob import Knob, Want
from jitterlab.host.tuning.target import Target

PROBE_CGROUP = "/sys/fs/cgroup"
"""The root: it has every CPU, and real-time budget on kernels that ration it by cgroup."""
LOAD_CGROUP = "/sys/fs/cgroup/jitterlab-loads"

_UNITS = ("init.scope", "system.slice", "user.slice")


class UnitCpus(Knob):
    """One of systemd's top-level cgroups. Set through systemd, which undoes direct writes."""

    essential = True

    def read(self) -> Any:
        return system.read(f"/sys/fs/cgroup/{self.subject}/cpuset.cpus") or ""

    def write(self, value: Any) -> Any:
        system.run("systemctl", "set-property", "--runtime", self.subject, f"AllowedCPUs={value}")

    def holds(self, value: Any, receipt: Any) -> bool:
        cgroup = f"/sys/fs/cgroup/{self.subject}"
        if not system.path(cgroup).exists():  # The slice starts with its first member.
            return any(
                f"AllowedCPUs={value}" in str(system.read(name)) for name in self._drop_ins()
            )
        return bool(system.read(f"{cgroup}/cpuset.cpus.effective") == value)

    def undo(self, saved: Any) -> None:
        self.write(saved)
        for drop_in in [] if saved else self._drop_ins():
            system.path(drop_in).unlink()
            with suppress(OSError):
                system.path(drop_in).parent.rmdir()

    def _drop_ins(self) -> list[str]:
        return system.glob(f"/run/systemd/*/{self.subject}.d/50-AllowedCPUs.conf")


class LoadCgroup(Knob):
    """Where loads run. A cpuset holds even the stressors that reset their own affinity."""

    essential = True

    def read(self) -> Any:
        return system.read(f"{self.subject}/cpuset.cpus.effective")

    def write(self, value: Any) -> Any:
        system.path(self.subject).mkdir(exist_ok=True)
        system.write(f"{self.subject}/cpuset.cpus", value)

    def undo(self, saved: Any) -> None:
        for pid in (system.read(f"{self.subject}/cgroup.procs") or "").split():
            with suppress(ProcessLookupError):
                system.write("/sys/fs/cgroup/cgroup.procs", pid)
        with suppress(FileNotFoundError):
            system.path(self.subject).rmdir()


def wants(target: Target) -> Iterator[Want]:
    yield from sysctl.file_wants(target, "cpuset")
    if not target.get("shield"):
        return
    target.layout.resolve("shield", "isolated")
    controllers = (system.read("/sys/fs/cgroup/cgroup.controllers") or "").split()
    if "cpuset" not in controllers or not system.has_systemd():
        raise InputError("shield: needs systemd and cgroup v2 with the cpuset controller")
    housekeeping = cpus.format_list(target.layout.housekeeping)
    others = (name.rpartition("/")[2] for name in system.glob("/sys/fs/cgroup/*.slice"))
    for unit in dict.fromkeys([*_UNITS, *others]):
        yield Want("shield", UnitCpus(unit), housekeeping)
    yield Want("shield", LoadCgroup(LOAD_CGROUP), housekeeping)
