"""Builds the guests' disk image, in steps that are each cached."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from jitterlab.cache import cache_folder, tail
from jitterlab.common.shell import run, tool_path
from jitterlab.errors import LabError
from jitterlab.vm import mirror, qemu
from jitterlab.vm.kinds import SUITES, ImageRecipe, scripts_folder

_STEP_TIMEOUT_S = 3600


@dataclass(frozen=True)
class Image:
    folder: Path
    """Holds the disks, the SSH key that root accepts and the guests' public host key."""
    disk: Path
    firmware_variables: Path
    """Exists where the guests boot through UEFI."""


def ensure(
    recipe: ImageRecipe,
    *,
    preinstalled: bool,
    debian_mirror: str | None,
    say: Callable[[str], None],
) -> Image:
    """Build what is not cached yet. Callers that want the same image wait for one another."""
    folder = pack(recipe, debian_mirror, say)
    steps = {"second-stage.sh": "configured"} if recipe.scripts("second-stage.sh") else {}
    steps["first-boot.sh"] = "bootable"
    if preinstalled:
        steps["preinstall.sh"] = "preinstalled"
    disk = folder / "disk.raw"
    with FileLock(folder.with_suffix(".lock")):
        for script, result in steps.items():
            base, disk = disk, folder / f"{result}.qcow2"
            if not disk.exists():
                say(f"Running the image's {script} in a guest")
                overlay(base, folder / "draft.qcow2")
                _run_in_guest(recipe.kind.platform, folder, "draft.qcow2", script)
                (folder / "draft.qcow2").rename(disk)
    return Image(folder, disk, folder / "variables.fd")


def pack(recipe: ImageRecipe, debian_mirror: str | None, say: Callable[[str], None]) -> Path:
    """The steps that boot no guest. Returns the image's folder, which then has ``disk.raw``."""
    folder = cache_folder() / "images" / recipe.key
    root = folder.with_name("roots") / f"{recipe.root_key}.tar"
    root.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return folder
        say(f"Building the guests' image in {folder}; this takes a few minutes")
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(scripts_folder(), draft / "guest")
        if not root.exists():
            _bootstrap(recipe, draft, debian_mirror)
            (draft / "root.tar").rename(root)
        (draft / "root.tar").symlink_to(root)
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "jitterlab", "-f", draft / "key")
        # Of the scripts that run in a guest, the last layer's takes the place of the others.
        if (first_boot := recipe.scripts("first-boot.sh")[-1]) != "guest/first-boot.sh":
            shutil.copy(draft / first_boot, draft / "guest")
        for script in recipe.scripts("pack.sh"):
            _step(draft, *([] if os.geteuid() == 0 else ["fakeroot"]), "sh", script)
        if firmware := recipe.kind.platform.firmware:
            shutil.copy(firmware.variables, draft / "variables.fd")
        draft.rename(folder)
    return folder


def overlay(base: Path, path: Path) -> None:
    """A disk that starts as ``base`` and keeps its changes to itself."""
    run("qemu-img", "create", "-q", "-f", "qcow2", "-b", base, "-F", base.suffix[1:], path)


def _bootstrap(recipe: ImageRecipe, draft: Path, debian_mirror: str | None) -> None:
    suite = SUITES[recipe.release]
    foreign = recipe.scripts("first-stage.sh")
    _step(
        draft,
        # The mounts of a build that is killed must not outlive it.
        *(["unshare", "--mount"] if os.geteuid() == 0 else []),
        *("mmdebstrap", f"--architectures={recipe.kind.platform.architecture}"),
        *mirror.apt_options(),
        "--setup-hook=copy-in guest /",
        *(f'--setup-hook=sh "$1/{script}" "$1"' for script in recipe.scripts("configure.sh")),
        *(_extracting(recipe, foreign[-1]) if foreign else _installing(recipe)),
        *(suite, "root.tar", *mirror.sources(suite, debian_mirror)),
    )


def _installing(recipe: ImageRecipe) -> list[str]:
    offered = " ".join([*recipe.kind.offered, *recipe.packages])
    return [
        *("--variant=apt", f"--include={','.join(recipe.kind.installed)}"),
        "--skip=cleanup/apt/lists",
        *(
            f'--customize-hook=chroot "$1" env -u APT_CONFIG -u TMPDIR sh /{script} {offered}'
            for script in recipe.scripts("finish.sh")
        ),
        '--customize-hook=rm -r "$1/guest"',
    ]


def _extracting(recipe: ImageRecipe, script: str) -> list[str]:
    """The controller cannot run another architecture's programs, so it only lays them out."""
    lists = [" ".join(recipe.kind.installed), " ".join([*recipe.kind.offered, *recipe.packages])]
    return [
        *("--variant=extract", "--include=?essential", "--include=apt,mawk,mount,usr-is-merged"),
        f'--extract-hook=sh "$1/{script}" "$1" {shlex.join(lists)}',
        '--extract-hook=rm -r "$1/guest"',
    ]


def _run_in_guest(platform: qemu.Platform, folder: Path, disk: str, script: str) -> None:
    """Boot without the loader, run one script and power off."""
    console = folder / "console.log"
    arguments = (
        f"root=/dev/vda1 console={platform.console} quiet no_timer_check cryptomgr.notests "
        "norandmaps panic=-1 "
    )
    if script == "second-stage.sh":
        arguments += f"rw init=/root/{script}"  # It installs systemd.
    else:
        arguments += (
            f"systemd.run=\"/bin/sh -c 'sh /root/{script} && echo finished-$?'\" "
            "systemd.run_success_action=poweroff systemd.run_failure_action=poweroff"
        )
    _step(
        folder,
        *qemu.machine(platform, disk, "variables.fd", console.name, cpus=2, memory_mib=1024),
        *("-no-reboot", "-kernel", "vmlinuz", "-initrd", "initrd.img", "-append", arguments),
    )
    if "finished-0" not in console.read_text(errors="replace"):
        raise LabError(f"{script} failed in the guest image:\n{tail(console)}")


def _step(folder: Path, *argv: str) -> None:
    log = folder / "build.log"
    with log.open("a") as output:
        done = subprocess.run(
            ["timeout", str(_STEP_TIMEOUT_S), *argv],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={**os.environ, "PATH": tool_path()},
        )
    if done.returncode:
        raise LabError(f"building the guest image failed:\n{tail(log)}")
