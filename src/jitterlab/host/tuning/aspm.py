"""Active State Power Management: the states that a card's PCIe link sleeps in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jitterlab.host.tuning import interrupts, system
from jitterlab.host.tuning.knob import File, Knob, Unsupported, Want

# Turning L1 off takes its substates along, so they come first here and are put back last.
_STATES = ("l1_2_pcipm", "l1_1_pcipm", "l1_2_aspm", "l1_1_aspm", "l1_aspm", "l0s_aspm")
_FIRST_CAPABILITY, _MOST_CAPABILITIES = 0x34, 48
_EXPRESS, _LINK_CONTROL, _L0S_OR_L1 = 0x10, 0x10, 0b11


class LinkState(File):
    @property
    def label(self) -> str:
        return self.subject.rpartition("/")[2]

    def read(self) -> Any:
        return "off" if super().read() == "0" else "on"

    def write(self, value: Any) -> Any:
        super().write(int(value == "on"))


class LinkControl(Knob):
    """What the card's own register says. Where the firmware keeps ASPM, sysfs shows nothing."""

    def read(self) -> Any:
        try:
            config = (interrupts.bus_device(self.subject) / "config").read_bytes()
            at = config[_FIRST_CAPABILITY]
            for _ in range(_MOST_CAPABILITIES):
                if at and config[at] == _EXPRESS:
                    return "on" if config[at + _LINK_CONTROL] & _L0S_OR_L1 else "off"
                at = at and config[at + 1]
        except FileNotFoundError:
            pass
        except (OSError, IndexError):
            raise Unsupported(f"only root can read {self.subject}'s PCIe registers") from None
        raise Unsupported(f"{self.subject} is not on a PCIe link")

    def write(self, value: Any) -> Any:
        raise Unsupported(
            f"ASPM stays {self.read()}: the link lacks it, or the firmware or pcie_aspm=off keeps "
            "it from the kernel; see the firmware's setup"
        )

    def undo(self, saved: Any) -> None:
        """It follows the link's states."""


def wants(interface: str, enabled: bool) -> Iterator[Want]:
    value, device = "on" if enabled else "off", f"/sys/class/net/{interface}/device"
    for state in _STATES:
        if system.path(f"{device}/link/{state}").exists():
            # The kernel's policy may keep a state off. The register decides whether any is on.
            yield Want("nic.aspm", LinkState(f"{device}/link/{state}"), value, best_effort=enabled)
    yield Want("nic.aspm", LinkControl(interface), value)
