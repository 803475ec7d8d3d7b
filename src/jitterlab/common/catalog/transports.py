"""The ways by which the probe reaches what answers it."""

from __future__ import annotations

from typing import Literal, NamedTuple

Medium = Literal["ip", "frames", "lines", "card"]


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
    responder: bool = True
    """False where the far end answers by itself."""


def _card(name: str, meaning: str) -> Transport:
    return Transport(name, "card", meaning, wiring=("device_file", "registers"), responder=False)


_ENTRIES = (
    Transport("udp", "ip", "Datagrams. The bench's addresses decide between IPv4 and IPv6"),
    Transport("tcp", "ip", "One connection"),
    Transport("icmp", "ip", "Echo requests, to a device that answers ping", responder=False),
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
    _card("uio", "A PCIe card's doorbell and interrupt, through UIO"),
    _card("xdma", "A PCIe card, through Xilinx's XDMA driver"),
)
TRANSPORTS = {transport.name: transport for transport in _ENTRIES}


def over(*media: Medium) -> tuple[str, ...]:
    """The names of the transports that use one of ``media``."""
    return tuple(name for name, transport in TRANSPORTS.items() if transport.medium in media)


CARDS = over("card")
DEVICES = over("lines", "card")
