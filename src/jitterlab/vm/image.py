"""Builds and caches the guests' disk image."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from jitterlab.cache import cache_folder, tail
from jitterlab.common.shell import run, tool_path
from jitterlab.errors import LabError
from jitterlab.resources import package_root
from jitterlab.vm import mirror, qemu

SUITES = {12: "bookworm", 13: "trixie"}
TOOLS = ("python3", "gcc", "libc6-dev", "make", "ethtool", "iproute2", "iputils-ping", "procps")
LOADS = ("rt-tests", "stress-ng", "stress", "iperf3")
INSTALLED = (
    *("linux-image-amd64", "tiny-initramfs", "xz-utils", "grub-pc"),
    *("systemd-sysv", "udev", "dbus", "libpam-systemd", "openssh-server", "apt-utils"),
    *TOOLS,
)
OFFERED = (
    *("linux-image-rt-amd64", *LOADS),
    *("irqbalance", "tcpdump", "bpftrace", "sudo", "u-boot-menu"),
)
_STEP_TIMEOUT_S = 3600


@dataclass(frozen=True)
class Image:
    folder: Path
    """Holds the disks, the SSH key that root accepts and the guests' public host key."""
    disk: Path


def recipe_key(release: int, packages: Sequence[str]) -> str:
    """Changes whenever the image would."""
    digest = hashlib.sha256(repr((INSTALLED, OFFERED, sorted(set(packages)))).encode())
    for script in sorted(_scripts().glob("*.sh")):
        digest.update(script.read_bytes())
    return f"debian{release}-{digest.hexdigest()[:12]}"


def ensure(
    release: int,
    packages: Sequence[str],
    *,
    preinstalled: bool,
    debian_mirror: str | None,
    say: Callable[[str], None],
) -> Image:
    """Build what is not cached yet. Callers that want the same image wait for one another."""
    folder = cache_folder() / "images" / recipe_key(release, packages)
    disk = folder / ("preinstalled.qcow2" if preinstalled else "disk.raw")
    if not disk.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                say(f"Building the Debian {release} image in {folder}; this takes a few minutes")
                _build(folder, SUITES[release], packages, debian_mirror)
            if not disk.exists():
                say("Installing the RT kernel and the load tools into a cached overlay")
                overlay(folder / "disk.raw", folder / "draft.qcow2")
                _run_in_guest(folder, "draft.qcow2", "preinstall.sh")
                (folder / "draft.qcow2").rename(disk)
    return Image(folder, disk)


def overlay(base: Path, path: Path) -> None:
    """A disk that starts as ``base`` and keeps its changes to itself."""
    run("qemu-img", "create", "-q", "-f", "qcow2", "-b", base, "-F", base.suffix[1:], path)


def _scripts() -> Path:
    return package_root() / "vm" / "guest"


def _build(folder: Path, suite: str, packages: Sequence[str], debian_mirror: str | None) -> None:
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(_scripts(), draft / "guest")
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "jitterlab", "-f", draft / "key")
    offered = " ".join([*OFFERED, *packages])
    _step(
        draft,
        # The mounts of a build that is killed must not outlive it.
        *(["unshare", "--mount"] if os.geteuid() == 0 else []),
        *("mmdebstrap", "--variant=apt", f"--include={','.join(INSTALLED)}"),
        "--skip=cleanup/apt/lists",
        *mirror.apt_options(),
        "--setup-hook=copy-in guest /",
        '--setup-hook=sh "$1/guest/configure.sh" "$1"',
        f'--customize-hook=chroot "$1" env -u APT_CONFIG -u TMPDIR sh /guest/finish.sh {offered}',
        '--customize-hook=rm -r "$1/guest"',
        *(suite, "root.tar", *mirror.sources(suite, debian_mirror)),
    )
    _step(draft, *([] if os.geteuid() == 0 else ["fakeroot"]), "sh", "guest/pack.sh")
    _run_in_guest(draft, "disk.raw", "first-boot.sh")
    draft.rename(folder)


def _run_in_guest(folder: Path, disk: str, script: str) -> None:
    """Boot without GRUB, run one script as the only service and power off."""
    console = folder / "console.log"
    arguments = (
        "root=/dev/vda1 console=ttyS0 quiet no_timer_check cryptomgr.notests norandmaps panic=-1 "
        f"systemd.run=\"/bin/sh -c 'sh /root/{script} && echo finished-$?'\" "
        "systemd.run_success_action=poweroff systemd.run_failure_action=poweroff"
    )
    _step(
        folder,
        *qemu.machine(disk, console.name, cpus=2, memory_mib=1024),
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
