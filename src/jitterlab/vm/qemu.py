"""The QEMU command line that all guests share."""

from __future__ import annotations

import os
import re
from pathlib import Path

from jitterlab.common.files import read_text
from jitterlab.common.shell import run

PROGRAM = "qemu-system-x86_64"


def accelerator(cpuinfo: Path = Path("/proc/cpuinfo"), device: Path = Path("/dev/kvm")) -> str:
    """``kvm`` or ``tcg``. Some cloud machines have the device but not the CPU flag."""
    flags = set((read_text(cpuinfo) or "").split())
    return "kvm" if flags & {"vmx", "svm"} and os.access(device, os.R_OK | os.W_OK) else "tcg"


def tcg_threads(version: str) -> str:
    """Before QEMU 8.1, one CPU could run stale code that another had patched: Linux panicked."""
    numbers = [int(number) for number in re.findall(r"\d+", version)[:2]]
    return "multi" if numbers >= [8, 1] else "single"


def machine(disk: str, console: str, cpus: int, memory_mib: int) -> list[str]:
    """A headless machine. ``disk`` and ``console`` are file names in the working directory."""
    threads = tcg_threads(run(PROGRAM, "--version"))
    emulation = ["-accel", f"tcg,thread={threads}", "-cpu", "qemu64,+rdrand"]
    return [
        *(PROGRAM, "-nodefaults", "-display", "none", "-machine", "q35,sata=off,smbus=off"),
        *(["-accel", "kvm", "-cpu", "host"] if accelerator() == "kvm" else emulation),
        *("-smp", str(cpus), "-m", str(memory_mib)),
        *("-drive", f"file={disk},format={Path(disk).suffix[1:]},if=none,id=disk,cache=unsafe"),
        *("-device", "virtio-blk-pci,drive=disk,bootindex=1"),
        *("-serial", f"file:{console}"),
    ]
