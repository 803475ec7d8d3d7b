"""What the catalog says of one setting."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from jitterlab.common.bare import meant
from jitterlab.common.catalog import values
from jitterlab.common.catalog.values import Value

Section = Literal["probe", "boot", "nic", "qdisc", "sysctl", "cpuset", "irq"]
"""The probe's own process, what takes a reboot, or the role that owns a live setting."""


class KernelFile(NamedTuple):
    """Where a setting's value is written, and read back."""

    path: str
    """A glob. ``{member}`` is a family's member as a path, and ``{isolated}`` each isolated CPU."""
    form: Literal["text", "nanoseconds", "cpu list", "cpu mask"] = "text"
    switch: tuple[str, str] = ("0", "1")
    """What false and true are written as."""
    absent: str | None = None
    """What it means that the host has no such file."""
    implies: tuple[tuple[str, int | str], ...] = ()
    """Other settings with their values, without which the kernel refuses this one."""


class Family(NamedTuple):
    pattern: str
    """What a member's name matches."""
    example: str
    spell: Callable[[str], str] = str
    """Gives a member its one spelling."""


class Setting(NamedTuple):
    name: str
    """A family's ends in a word in capitals, which stands for the member."""
    section: Section
    value: Value
    meaning: str
    file: KernelFile | None = None
    """With it, the host needs no code for the setting."""
    family: Family | None = None
    default: str | None = None

    def member(self, name: str) -> str:
        """What follows the family's prefix in ``name``."""
        return name.removeprefix(self.name.rpartition(".")[0] + ".")

    def check(self, name: str, value: Any) -> Any:
        if isinstance(self.value, values.AsTyped):
            return self.value.check_member(self.member(name), value)
        return self.value.check([*map(meant, value)] if isinstance(value, list) else meant(value))
