"""Tells one boot, and so one machine, from another."""

from __future__ import annotations

from jitterlab.common.files import read_text


def boot_id() -> str:
    """Identify the running kernel. Empty where the system has no such notion."""
    return read_text("/proc/sys/kernel/random/boot_id") or ""
