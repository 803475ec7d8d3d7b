"""The ways by which the probe reaches what answers it."""

from __future__ import annotations

from typing import Literal, NamedTuple

Medium = Literal["ip", "frames", "lines", "card"]
"""A ``card`` answers by itself, so there is no server."""


class Transport(NamedTuple):
    name: str
    medium: Medium
    meaning: str
    mode: str = "ping"
    wiring: tuple[str, ...] = ()
    """The options that it cannot do without. The inventory may give them."""
    max_bytes: int | None = None
    """Its own limit on ``size``."""
    faces: tuple[str, ...] = ()
    """Other transports that the far end may use."""
    feature: str | None = None
    """What the probe must be built with, as ``jitterprobe --version`` lists it."""


_CARD = ("device_file", "registers")
_ENTRIES = (
    Transport("udp", "ip", "Datagrams. The bench's addresses decide between IPv4 and IPv6"),
    Transport("tcp", "ip", "One connection"),
    Transport("raw", "frames", "Ethernet frames through a packet socket", faces=("xdp",)),
    Transport("ethercat", "frames", "An EtherCAT frame in each cycle", mode="cycle"),
    Transport(
        "xdp",
        "frames",
        "Ethernet frames through AF_XDP",
        max_bytes=3826,
        faces=("raw",),
        feature="xdp",
    ),
    Transport("gpio", "lines", "An edge out, and one back", wiring=("device_file", "lines")),
    Transport("uio", "card", "A PCIe card's doorbell and interrupt, through UIO", wiring=_CARD),
    Transport("xdma", "card", "A PCIe card, through Xilinx's XDMA driver", wiring=_CARD),
)
TRANSPORTS = {transport.name: transport for transport in _ENTRIES}


def over(*media: Medium) -> tuple[str, ...]:
    """The names of the transports that use one of ``media``."""
    return tuple(name for name, transport in TRANSPORTS.items() if transport.medium in media)


CARDS = over("card")
DEVICES = over("lines", "card")
