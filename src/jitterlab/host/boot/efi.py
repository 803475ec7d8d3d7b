"""UEFI variables, which anyone may read."""

from __future__ import annotations

from jitterlab.host.boot.machine import Machine

FOLDER = "/sys/firmware/efi"
VARIABLES = f"{FOLDER}/efivars"
GLOBAL = "8be4df61-93ca-11d2-aa0d-00e098032b8c"
SHIM = "605dab50-e046-4300-abb6-3dd810dd8b23"
LOADER = "4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
_ATTRIBUTE_BYTES = 4


def variable(machine: Machine, name: str, vendor: str) -> bytes | None:
    try:
        return machine.path(f"{VARIABLES}/{name}-{vendor}").read_bytes()[_ATTRIBUTE_BYTES:]
    except OSError:
        return None


def loader_text(machine: Machine, name: str) -> str:
    """A variable of systemd's Boot Loader Interface. Empty if it is not set."""
    return (variable(machine, name, LOADER) or b"").decode("utf-16-le", "replace").rstrip("\0")


def is_hidden(machine: Machine) -> bool:
    """RT kernels switch UEFI's run-time services off, unless they boot with ``efi=runtime``."""
    return machine.path(FOLDER).is_dir() and not any(machine.path(VARIABLES).glob("*"))
