"""An installed TuneD profile as a setting. TuneD applies it, but stays off the boot loader."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jitterlab.common import files
from jitterlab.common.errors import InputError, LabError, unknown_name
from jitterlab.host import rivals
from jitterlab.host.tuning import cpus, system
from jitterlab.host.tuning.knob import Knob, Want
from jitterlab.host.tuning.target import Target

_OURS = "jitterlab-level"


def _folder() -> str:
    """From TuneD 2.23, profiles have a folder of their own."""
    has_own = system.path("/usr/lib/tuned/profiles").is_dir()
    return f"/etc/tuned{'/profiles' * has_own}/{_OURS}"


def _is_running() -> bool:
    with suppress(LabError):
        return bool(system.run("systemctl", "is-active", "tuned.service"))
    return False


class TunedProfile(Knob):
    """The subject is the profile, and the detail the isolated CPUs.

    TuneD keeps its choice through a reboot, which voids our journal. So what was there before is
    kept beside the profile that we wrap it in.
    """

    essential = True

    def read(self) -> Any:
        active = rivals.tuned_profiles() if _is_running() else []
        if active != [_OURS] or system.read(f"{_folder()}/tuned.conf") != self._wrapper():
            return " ".join(active) or "none"
        lacking = self._lacking()
        return (
            f"{self.subject}, but not booted with {' '.join(lacking)}" if lacking else self.subject
        )

    def write(self, value: Any) -> Any:
        folder = system.path(_folder())
        if not (folder / "before.json").exists():
            before = {"profiles": rivals.tuned_profiles(), "running": _is_running()}
            files.write_json(folder / "before.json", before)
        variables = f"isolated_cores={self.detail}\nisolate_managed_irq=Y\n"
        files.write_atomic(folder / "variables.conf", variables)
        files.write_atomic(folder / "tuned.conf", f"{self._wrapper()}\n")
        system.run("systemctl", "start", "tuned.service")
        system.run("tuned-adm", "profile", _OURS)
        if lacking := self._lacking():
            raise LabError(
                f"TuneD's {self.subject} needs the boot arguments {' '.join(lacking)}; "
                "add them to the profile as cmdline settings"
            )

    def undo(self, saved: Any) -> None:
        if not (before := files.read_json(system.path(f"{_folder()}/before.json"))):
            return
        system.run("systemctl", "start", "tuned.service")
        system.run(
            "tuned-adm", *(["profile", *before["profiles"]] if before["profiles"] else ["off"])
        )
        if not before["running"]:
            system.run("systemctl", "stop", "tuned.service")
        shutil.rmtree(system.path(_folder()))

    def _wrapper(self) -> str:
        return (
            f"[main]\ninclude={self.subject}\n[variables]\ninclude={_folder()}/variables.conf\n"
            f"[bootloader]\nskip_grub_config=true\n# CPUs: {self.detail}"
        )

    def _lacking(self) -> list[str]:
        text = system.read("/etc/tuned/bootcmdline") or ""
        wanted = re.search(r'^TUNED_BOOT_CMDLINE="(.*)"', text, re.M)
        booted = (system.read("/proc/cmdline") or "").split()
        return [word for word in (wanted[1].split() if wanted else ()) if word not in booted]


def wants(target: Target) -> Iterator[Want]:
    if not (name := target.get("tuned")):
        return
    installed = rivals.installed_tuned_profiles()
    if not target.stored and not installed:
        raise InputError("tuned: the host has no TuneD; install it")
    if not target.stored and name not in installed:
        raise unknown_name("TuneD profile", name, installed)
    if "services.tuned" in target.settings:
        raise InputError("tuned and services.tuned contradict each other; keep one")
    yield Want("tuned", TunedProfile(name, cpus.format_list(target.layout.isolated)), name)
