"""What every boot loader offers."""

from __future__ import annotations

from abc import ABC, abstractmethod

from jitterlab.host.boot.machine import Machine
from jitterlab.host.boot.selection import Selection

NOTICE = "# Written by jitterlab; its restore playbook removes this."


class Loader(ABC):
    name: str
    trial_arguments: tuple[str, ...] = ()
    """What else makes a failed boot end in a reboot."""
    trial_reboot_arguments: tuple[str, ...] = ()
    own_arguments: tuple[str, ...] = ()
    """What it may add to a selection, to go on working under that kernel."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    @abstractmethod
    def in_use(self) -> bool: ...

    @abstractmethod
    def releases(self) -> list[str]:
        """The kernels that can be selected."""

    @abstractmethod
    def kept(self) -> Selection | None:
        """The selection that our files record."""

    @abstractmethod
    def holds(self, selection: Selection) -> bool:
        """Whether an ordinary boot would run ``selection``, through our files."""

    @abstractmethod
    def keep(self, selection: Selection) -> None:
        """Make ``selection`` the default, in place of the one kept before."""

    @abstractmethod
    def release(self) -> None:
        """Remove all that is ours, and give the default back."""

    def obstacle(self) -> str | None:
        """Why this loader cannot be driven as it is set up."""
        return None

    def shared_files(self) -> list[str]:
        """What the fall-back boots with, though a new kernel's package writes over it."""
        return []

    def no_fall_back(self) -> str | None:
        """Why a selection cannot be booted just once. None if it can."""
        return f"{self.name} cannot boot an entry just once"

    def stage(self, selection: Selection) -> None:
        """Have only the next boot run ``selection``."""
        raise NotImplementedError(self.no_fall_back())

    def unstage(self) -> None:  # noqa: B027
        """Remove what ``stage`` wrote, if anything."""

    def _kept_arguments(self) -> tuple[str, ...]:
        kept = self.kept()
        return kept.arguments if kept else ()
