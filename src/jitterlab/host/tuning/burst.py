"""A burst of packets on the test link, and the interrupts that it raises."""

from __future__ import annotations

import errno
import socket
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from jitterlab.common.catalog.network import PRIORITY
from jitterlab.host.tuning import interrupts, system

_ROUNDS = 3
_PACKETS = 16
"""In each round."""
_GAP_S = 0.002
"""Longer than cards coalesce for, so that each packet has its own interrupt."""
_PATIENCE_S = 0.5
_PORT = 7471
"""The responder's, which a firewall on the test link is the most likely to let through."""
_ETHERTYPE = 0x88B6
"""Local experimental, and not the probe's."""


class Burst(NamedTuple):
    answered: bool
    """Whether the peer answered every packet. If not, only sending raised interrupts."""
    carriers: list[int]
    """The interrupts, whatever their names, that followed the packets in every round."""
    stirred: list[int]
    """The card's that rose at all."""
    scattered: bool
    """Whether the card's other interrupts had more of a share than chance gives them."""


UNSENT = Burst(answered=False, carriers=[], stirred=[], scattered=False)


def send(interface: str, peer: str | None, named: list[int]) -> Burst:
    """``named`` are the interrupts that are taken for the card's."""
    if system.read(f"/sys/class/net/{interface}/operstate") not in ("up", "unknown"):
        return UNSENT
    try:
        frames = frame_socket()
    except OSError:  # A kernel without packet sockets, or a user who may not have one.
        return UNSENT
    with frames:
        return _rounds(frames, interface, peer, named)


def _rounds(frames: socket.socket, interface: str, peer: str | None, named: list[int]) -> Burst:
    answered = bool(peer and knock(interface, peer))  # This one also resolves its address.
    carriers, total = set(interrupts.table()), Counter[int]()
    for _ in range(_ROUNDS):
        first, started = _counts(), time.monotonic()
        for _ in range(_PACKETS):
            answered = answered and knock(interface, str(peer))
            if not answered:
                _send_to_nobody(frames, interface)
            time.sleep(_GAP_S)
        seconds, second = time.monotonic() - started, _counts()
        for _ in range(_PACKETS):  # As many wake-ups without packets, which gives timers away.
            time.sleep(seconds / _PACKETS)
        risen, idle = second - first, _counts() - second
        carriers &= {n for n in risen if risen[n] >= _PACKETS / 2 and idle[n] <= _PACKETS / 4}
        total += risen
    elsewhere = sum(total[number] for number in named if number not in carriers)
    stirred = [number for number in named if total[number]]
    return Burst(answered, sorted(carriers), stirred, elsewhere > _ROUNDS * _PACKETS / 8)


def _counts() -> Counter[int]:
    return Counter({n: sum(row.counts.values()) for n, row in interrupts.table().items()})


def knock(interface: str, peer: str) -> bool:
    """Whether the peer accepts or refuses a connection.

    Any host does, with no program of ours and no limit on the rate. Each connection has another
    port, so a card that goes by a hash scatters the answers.
    """
    family = socket.AF_INET6 if ":" in peer else socket.AF_INET
    with suppress(OSError), socket.socket(family, socket.SOCK_STREAM) as handle:
        handle.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, interface.encode())
        handle.setsockopt(socket.SOL_SOCKET, socket.SO_PRIORITY, PRIORITY)
        handle.settimeout(_PATIENCE_S)
        return handle.connect_ex((peer, _PORT)) in (0, errno.ECONNREFUSED)
    return False


def frame_socket() -> socket.socket:
    """One for a whole burst, as closing it waits for an RCU grace period. It receives nothing."""
    handle = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK, 0)
    handle.setsockopt(socket.SOL_SOCKET, socket.SO_PRIORITY, PRIORITY)
    return handle


def _send_to_nobody(frames: socket.socket, interface: str) -> None:
    """A frame to the card's own address, which no other host takes and no switch passes on."""
    own = bytes.fromhex((system.read(f"/sys/class/net/{interface}/address") or "").replace(":", ""))
    with suppress(OSError):
        frames.sendto(bytes(46), (interface, _ETHERTYPE, 0, 0, own))
