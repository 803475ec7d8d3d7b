"""What well-known devices ask of the PC that drives them, for ``jitterlab run --preset``."""

from __future__ import annotations

from typing import NamedTuple


class Preset(NamedTuple):
    name: str
    period: str
    deadline: str
    max_consecutive: int | None
    meaning: str
    source: str


_ENTRIES = (
    Preset(
        "franka",
        "1ms",
        "1ms",
        19,
        "A Franka arm runs at 1 kHz, and stops at 20 misses in a row",
        "Polymetis, the troubleshooting page",
    ),
    Preset(
        "mesa",
        "1ms",
        "800us",
        None,
        "The read from a Mesa Ethernet card ends within 0.8 of the servo period",
        "LinuxCNC, latency-tuning.adoc",
    ),
    Preset(
        "universal-robots",
        "2ms",
        "2ms",
        None,
        "A Universal Robots arm is driven at 500 Hz",
        "Universal_Robots_ROS_Driver, issue 526",
    ),
)
PRESETS = {preset.name: preset for preset in _ENTRIES}
