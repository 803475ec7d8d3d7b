"""Starts and stops a lab of guests.

A lab is one folder and one process tree, in network and PID namespaces without a name. When its
first process ends, on request or on its timer, the kernel removes guests, taps and bridges.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import platform
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from jitterlab.cache import tail
from jitterlab.common.files import read_json, read_text, write_json
from jitterlab.common.shell import run, tool_path, which
from jitterlab.common.units import SECOND_NS
from jitterlab.errors import InputError, LabError
from jitterlab.plan.benches import Bench
from jitterlab.plan.schema import Duration, Model
from jitterlab.vm import devices, image, kinds, launch, qemu
from jitterlab.vm.layout import guests_of

_TOOLS = ("qemu-img", "mmdebstrap", "sfdisk", "mke2fs", "socat", "ssh", "ip", "depmod", "cpio")
_BOOT_TIMEOUT_S = 600
_MARKER = "lab.json"


class Options(Model):
    release: int = 12
    cpus: Annotated[int, Field(ge=1, le=64)] = 2
    memory_mib: Annotated[int, Field(ge=256)] = 1024
    lifetime: Annotated[Duration, Field(ge=SECOND_NS)] = 24 * 3600 * SECOND_NS
    packages: list[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.+-]+$")]] = Field([])
    preinstalled: bool = False
    mirror: str | None = None
    edu: bool = False
    devices: bool = False
    kind: str = "minimal"
    card: kinds.Card | None = None

    @field_validator("release")
    @classmethod
    def _known_release(cls, release: int) -> int:
        if release not in kinds.SUITES:
            raise ValueError(f"guests run Debian {' or '.join(map(str, kinds.SUITES))}")
        return release

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, kind: str) -> str:
        if kind not in kinds.KINDS:
            raise ValueError(f"a guest's kind is one of {', '.join(kinds.KINDS)}")
        return kind

    @field_validator("card", mode="before")
    @classmethod
    def _empty_means_the_kinds_own(cls, card: object) -> object:
        return card or None

    @model_validator(mode="after")
    def _fits_the_kind(self) -> Options:
        if self.kind == "minimal":
            return self
        if self.release != 12:
            raise ValueError(f"the kind {self.kind} has only release 12")
        if self.preinstalled:
            raise ValueError(f"the kind {self.kind} cannot be preinstalled")
        if self.devices:
            raise ValueError(f"the kind {self.kind} cannot have devices")
        if self.card not in (None, card := kinds.KINDS[self.kind].card):
            raise ValueError(f"the kind {self.kind} has only the card {card}")
        return self

    @property
    def recipe(self) -> kinds.ImageRecipe:
        return kinds.ImageRecipe(kinds.KINDS[self.kind], self.release, self.packages)


def up(
    folder: Path,
    benches: Mapping[str, Bench],
    options: Options,
    *,
    say: Callable[[str], None] = print,
    check_mode: bool = False,
) -> bool:
    """Bring the guests to where they answer SSH. Returns whether they had to be started."""
    recipe = options.recipe
    kind = recipe.kind
    guests = guests_of(benches, options.card or kind.card)
    _check_controller(kind.platform)
    edu = options.edu or options.devices
    script = launch.script(guests, kind.platform, options.cpus, options.memory_mib, edu)
    definition: dict[str, Any] = {
        "script": script,
        "image": recipe.key,
        "preinstalled": options.preinstalled,
    }
    if options.devices:
        definition["devices"] = True
    if _definition(folder) not in (None, definition):
        raise InputError(f"the guests in {folder} have other settings; run lab_down.yml first")
    start = not is_running(folder)
    if check_mode:
        return start
    if start:
        built = image.ensure(
            recipe, preinstalled=options.preinstalled, debian_mirror=options.mirror, say=say
        )
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_json(folder / _MARKER, definition)
        (folder / "run.sh").write_text(script)
        (folder / "power").write_text(launch.POWER_SCRIPT)
        (folder / "power").chmod(0o755)
        (folder / "ssh_config").write_text(launch.ssh_config(folder, built.folder))
        (folder / "known_hosts").write_text(f"guest {(built.folder / 'host_key.pub').read_text()}")
        for guest in guests:
            for leftover in ("stopped", "console"):
                (folder / f"{guest.name}.{leftover}").unlink(missing_ok=True)
            if not (disk := folder / f"{guest.name}.qcow2").exists():
                if kind.platform.firmware:
                    shutil.copy(built.firmware_variables, folder / f"{guest.name}.fd")
                image.overlay(built.disk, disk)
        _start(folder, options.lifetime // SECOND_NS)
    for guest in guests:
        wait_for_ssh(folder, guest.name)
    if options.devices:
        for name, wires in devices.wires_of(benches, guests).items():
            run(*ssh_command(folder, name), "sh", stdin=devices.script(wires))
    return start


def down(folder: Path, *, check_mode: bool = False) -> bool:
    """End the guests and delete their disks. Returns whether there was a lab."""
    if _definition(folder) is None:
        return False
    if not check_mode:
        if is_running(folder):
            with contextlib.suppress(ProcessLookupError):
                os.kill(int((folder / "pid").read_text()), signal.SIGKILL)
        with (folder / "running").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(folder)
    return True


def is_running(folder: Path) -> bool:
    """Every process of the lab shares one lock, so this holds until the last has ended."""
    try:
        with (folder / "running").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def ssh_command(folder: Path, guest: str) -> list[str]:
    return ["ssh", "-F", str(folder / "ssh_config"), guest]


def wait_for_ssh(folder: Path, guest: str) -> None:
    deadline = time.monotonic() + _BOOT_TIMEOUT_S
    console = folder / f"{guest}.console"
    probe = [*ssh_command(folder, guest), "-n", "-o", "ConnectTimeout=60", "true"]
    while subprocess.run(probe, capture_output=True).returncode:
        if not is_running(folder) or (folder / f"{guest}.stopped").exists():
            raise LabError(f"guest {guest} has stopped:\n{tail(folder / 'lab.log')}")
        if "end Kernel panic" in (read_text(console) or ""):
            raise LabError(f"guest {guest} has panicked:\n{tail(console)}")
        if time.monotonic() > deadline:
            waited = f"guest {guest} did not answer within {_BOOT_TIMEOUT_S} s"
            raise LabError(f"{waited}:\n{tail(console)}")
        time.sleep(0.5)


def _definition(folder: Path) -> Any:
    """What the lab was made from. Refuses a folder that is not ours, since `down` deletes it."""
    definition = read_json(folder / _MARKER)
    if definition is None and folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; give vm_lab_dir a folder of its own")
    return definition


def _check_controller(emulated: qemu.Platform) -> None:
    if platform.machine() != "x86_64":
        raise LabError("the VM lab needs an x86-64 Linux controller")
    needed = _TOOLS if os.geteuid() == 0 else (*_TOOLS, "fakeroot", "newuidmap")
    missing = [tool for tool in (emulated.program, *needed) if not which(tool)]
    if emulated.firmware and not emulated.firmware.code.exists():
        missing.append(str(emulated.firmware.code))
    if missing:
        raise LabError(f"the VM lab needs {', '.join(missing)}; docs/vm-lab.md lists the packages")
    if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        raise LabError("the VM lab needs to read and write /dev/net/tun")


def _start(folder: Path, lifetime_s: int) -> None:
    unshare = ["unshare", "--net", "--pid", "--fork", "--kill-child"]
    if os.geteuid():
        unshare.append("--map-root-user")
    with (folder / "running").open("a") as lock, (folder / "lab.log").open("w") as log:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        first = subprocess.Popen(
            [*unshare, "timeout", str(lifetime_s), "sh", "run.sh"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,
            env={"PATH": tool_path()},
        )
        (folder / "pid").write_text(str(first.pid))
