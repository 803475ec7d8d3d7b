"""The versions that a result depends on, besides the kernel's. What is not shown is left out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from jitterlab.common.errors import LabError
from jitterlab.common.messages.proof import Versions
from jitterlab.host.tuning import system

_GUEST_MARKS = re.compile(
    r"QEMU|KVM|VMware|VirtualBox|Virtual Machine|Virtualization|Parallels|Bochs|\bXen\b"
    r"|Google Compute Engine|dummy-virt"
)
_SELF_DESCRIBING = ("stress-ng", "iperf3", "bpftrace")
_RT_TESTS = ("cyclictest", "hackbench", "hwlatdetect")


def is_virtual() -> bool:
    """An x86 guest's CPU says so. On other CPUs only the firmware's names do."""
    names = f"{_dmi('sys_vendor', 'product_name')} {system.read('/proc/device-tree/compatible')}"
    return (
        " hypervisor" in (system.read("/proc/cpuinfo") or "")
        or system.path("/proc/device-tree/hypervisor").exists()
        or bool(_GUEST_MARKS.search(names))
        or ("Amazon EC2" in names and ".metal" not in names)
    )


def of_machine() -> Versions:
    revisions = re.findall(r"^microcode\s*: (\S+)", system.read("/proc/cpuinfo") or "", re.M)
    release = system.read("/etc/os-release") or ""
    named = re.search(r"""^PRETTY_NAME=["']?(.*?)["']?$""", release, re.M)
    model = (system.read("/proc/device-tree/model") or "").strip("\0")
    found = {
        "board": _dmi("sys_vendor", "product_name") or model,
        "bios": _dmi("bios_vendor", "bios_version", "bios_date"),
        "microcode": " ".join(sorted(set(revisions))),
        "distribution": named[1] if named else "",
        "gpu_drivers": ", ".join(gpu_drivers()),
    }
    return _shown(found)


def gpu_drivers() -> list[str]:
    links = system.glob("/sys/class/drm/card[0-9]/device/driver")
    names = {system.path(link).resolve().name for link in links}
    names |= {"nvidia"} if system.path("/sys/module/nvidia").exists() else set()
    return [f"{n} {system.read(f'/sys/module/{n}/version') or ''}".strip() for n in sorted(names)]


def of_card(interface: str | None) -> Versions:
    shown = _output("ethtool", "-i", interface) if interface else ""
    fields = dict(re.findall(r"^([a-z-]+): *(.*)$", shown, re.M))
    driver = f"{fields.get('driver', '')} {fields.get('version', '')}".strip()
    return _shown({"card_driver": driver, "card_firmware": fields.get("firmware-version", "")})


def of_tools(programs: Iterable[str], probe: object) -> Versions:
    commands = {name: (name, "--version") for name in _SELF_DESCRIBING if name in programs}
    if any(name in programs for name in _RT_TESTS):
        commands["rt-tests"] = ("cyclictest", "--help")
    found = {name: _output(*argv) for name, argv in commands.items()}
    found["jitterprobe"] = _output(probe, "--version")
    numbers = {name: re.search(r"\d+(?:\.\d+)+", text) for name, text in found.items()}
    return {name: number[0] for name, number in numbers.items() if number}


def _dmi(*names: str) -> str:
    return " ".join(filter(None, (system.read(f"/sys/class/dmi/id/{name}") for name in names)))


def _output(*argv: object) -> str:
    with suppress(LabError):
        return system.run(*argv)
    return ""


def _shown(found: Mapping[str, str]) -> Versions:
    return {name: text for name, text in found.items() if text}
