"""The QEMU command line that all guests share."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from jitterlab.common.files import read_text
from jitterlab.common.shell import run


@dataclass(frozen=True)
class Firmware:
    """UEFI, where the controller's packages put it."""

    code: Path
    variables: Path
    """An empty store, to be copied."""


@dataclass(frozen=True)
class Platform:
    architecture: str
    """As Debian names it."""
    program: str
    board: str
    emulated_cpu: str
    console: str
    firmware: Firmware | None = None


BIOS = Platform("amd64", "qemu-system-x86_64", "q35,sata=off,smbus=off", "qemu64,+rdrand", "ttyS0")
UEFI = replace(
    BIOS,
    firmware=Firmware(
        Path("/usr/share/OVMF/OVMF_CODE_4M.fd"), Path("/usr/share/OVMF/OVMF_VARS_4M.fd")
    ),
)
ARM64 = Platform(
    "arm64",
    "qemu-system-aarch64",
    "virt,gic-version=3",
    "cortex-a72",
    "ttyAMA0",
    Firmware(Path("/usr/share/AAVMF/AAVMF_CODE.fd"), Path("/usr/share/AAVMF/AAVMF_VARS.fd")),
)


def accelerator(cpuinfo: Path = Path("/proc/cpuinfo"), device: Path = Path("/dev/kvm")) -> str:
    """``kvm`` or ``tcg``. Some cloud machines have the device but not the CPU flag."""
    flags = set((read_text(cpuinfo) or "").split())
    return "kvm" if flags & {"vmx", "svm"} and os.access(device, os.R_OK | os.W_OK) else "tcg"


def accelerator_for(platform: Platform) -> str:
    return accelerator() if platform.architecture == "amd64" else "tcg"


def tcg_threads(version: str) -> str:
    """Before QEMU 8.1, one CPU could run stale code that another had patched: Linux panicked."""
    numbers = [int(number) for number in re.findall(r"\d+", version)[:2]]
    return "multi" if numbers >= [8, 1] else "single"


def machine(
    platform: Platform, disk: str, variables: str, console: str, cpus: int, memory_mib: int
) -> list[str]:
    """A headless machine. The disk, UEFI's variables and the console are files' names."""
    command = [platform.program, "-nodefaults", "-display", "none", "-machine", platform.board]
    if accelerator_for(platform) == "kvm":
        command += ["-accel", "kvm", "-cpu", "host"]
    else:
        threads = tcg_threads(run(platform.program, "--version"))
        command += ["-accel", f"tcg,thread={threads}", "-cpu", platform.emulated_cpu]
    if platform.firmware:
        command += ["-drive", f"if=pflash,format=raw,readonly=on,file={platform.firmware.code}"]
        command += ["-drive", f"if=pflash,format=raw,file={variables}"]
        command += ["-boot", "menu=on,splash-time=0"]
    return [
        *command,
        *("-smp", str(cpus), "-m", str(memory_mib)),
        *("-drive", f"file={disk},format={Path(disk).suffix[1:]},if=none,id=disk,cache=unsafe"),
        *("-device", "virtio-blk-pci,drive=disk,bootindex=1"),
        *("-serial", f"file:{console}"),
    ]
