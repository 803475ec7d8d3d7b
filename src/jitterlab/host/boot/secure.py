"""Secure Boot, and the lock-down that distributions' kernels take from it. Neither needs root."""

from __future__ import annotations

import re

from jitterlab.common.files import read_text
from jitterlab.host.boot import efi
from jitterlab.host.boot.machine import Machine


def secure_boot(machine: Machine) -> bool | None:
    """Whether only signed kernels boot. None if the running kernel does not show it."""
    if efi.is_hidden(machine):
        return None
    shim_lets_all_pass = efi.variable(machine, "MokSBStateRT", efi.SHIM) == b"\1"
    return efi.variable(machine, "SecureBoot", efi.GLOBAL) == b"\1" and not shim_lets_all_pass


def lockdown(machine: Machine) -> str | None:
    """``integrity``, which closes debugfs and MSRs, or ``confidentiality``, also tracing."""
    shown = read_text(machine.path("/sys/kernel/security/lockdown")) or ""
    found = re.search(r"\[(integrity|confidentiality)\]", shown)
    return found[1] if found else None
