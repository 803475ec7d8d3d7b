"""Keeps our arguments out of the entries that systemd's ``kernel-install`` writes.

Without a file that holds the command line, it copies the running kernel's. Our kept entry records
that the file is ours.
"""

from __future__ import annotations

from jitterlab.host.boot.machine import Machine

CMDLINE = "/etc/kernel/cmdline"
_RECORD = f"# jitterlab writes {CMDLINE}"


def has_cmdline(machine: Machine) -> bool:
    return any(machine.path(name).exists() for name in (CMDLINE, "/usr/lib/kernel/cmdline"))


def record(machine: Machine, kept_entry: str) -> list[str]:
    """The lines for our entry, which is written before the file."""
    return [_RECORD] if _RECORD in kept_entry or not has_cmdline(machine) else []


def write_cmdline(machine: Machine, options: str) -> None:
    if not has_cmdline(machine):
        words = (word for word in options.split() if not word.startswith("$"))  # GRUB's variables.
        machine.write(CMDLINE, " ".join(words) + "\n")


def remove_cmdline(machine: Machine, kept_entry: str) -> None:
    if _RECORD in kept_entry:
        machine.remove(CMDLINE)
