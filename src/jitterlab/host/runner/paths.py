"""What a host has of the probe's special paths: timestamps, launch times, polling, XDP, devices."""

from __future__ import annotations

import array
import errno
import fcntl
import os
import re
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

from jitterlab.common.catalog.network import PRIORITY, TIMED_QDISCS
from jitterlab.common.catalog.transports import CARDS, TRANSPORTS
from jitterlab.common.messages.runner import OptionValues
from jitterlab.common.messages.tuning import Settings, TuningContext
from jitterlab.host import proof, toolchain
from jitterlab.host.api import Host
from jitterlab.host.tuning import interrupts, system

_AF_XDP = 44
_SO_BUSY_POLL = 46
_SIOCETHTOOL, _ETHTOOL_GET_TS_INFO = 0x8946, 0x41
_HARDWARE_STAMPS = 0b1000101  # SOF_TIMESTAMPING_TX_HARDWARE, RX_HARDWARE and RAW_HARDWARE


def obstacles(
    host: Host, options: OptionValues, settings: Settings, interface: str | None
) -> Iterator[str]:
    if options.get("timestamps") == "hardware" and not _stamps_in_hardware(str(interface)):
        yield f"{interface} has no hardware timestamps"
    if "txtime_ns" in options and not _holds_packets(settings, interface):
        yield "txtime needs an etf or taprio qdisc on the bench's interface; set qdisc"
    if "busy_poll_ns" in options and not _polls_busily():
        yield "its kernel has no SO_BUSY_POLL (CONFIG_NET_RX_BUSY_POLL)"
    if needs_xdp(options):
        if not _has_xdp_sockets():
            yield "its kernel has no AF_XDP (CONFIG_XDP_SOCKETS)"
        elif not toolchain.has_xdp(toolchain.probe_for(toolchain.probe_path(host), xdp=True)):
            yield "its probe has no XDP; install libxdp's and libbpf's headers, or build with XDP=1"
    if "device_file" in options and not Path(options["device_file"]).exists():
        yield f"it has no {options['device_file']}"


def needs_xdp(options: OptionValues) -> bool:
    return "transport" in options and TRANSPORTS[options["transport"]].feature == "xdp"


def card_context(options: OptionValues) -> TuningContext:
    """With a card, the probe's interrupts are the card's and not the network interface's."""
    if options.get("transport") not in CARDS:
        steered = options.get("transport") in ("udp", "tcp")
        in_first_queue = steered and options.get("socket_priority") == PRIORITY
        return {"any_queue": True} if "transport" in options and not in_first_queue else {}
    number = os.stat(options["device_file"]).st_rdev
    node = f"/sys/dev/char/{os.major(number)}:{os.minor(number)}"
    listed = [Path(entry).name for entry in system.glob(f"{node}/device/msi_irqs/*")]
    numbers = set(map(int, listed or (system.read(f"{node}/device/irq") or "").split()))
    name = system.read(f"{node}/name")  # A platform device shows only its handler's name.
    table = interrupts.table()
    found = table.keys() & numbers or {n for n, row in table.items() if name in row.words}
    return {"device_interrupts": sorted(found)}


def _stamps_in_hardware(interface: str) -> bool:
    info = array.array("I", [_ETHTOOL_GET_TS_INFO] + [0] * 10)
    request = struct.pack("16sP", interface.encode(), info.buffer_info()[0]).ljust(40, b"\0")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        try:
            fcntl.ioctl(handle, _SIOCETHTOOL, request)
        except OSError:
            return False
    return info[1] & _HARDWARE_STAMPS == _HARDWARE_STAMPS


def _holds_packets(settings: Settings, interface: str | None) -> bool:
    if not interface:
        return False
    if settings.get("qdisc"):
        return settings["qdisc"] in TIMED_QDISCS
    kinds = re.findall(r"^qdisc (\S+)", "\n".join(proof.qdiscs(interface)), re.M)
    return bool(set(kinds) & set(TIMED_QDISCS))


def _polls_busily() -> bool:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        try:
            handle.getsockopt(socket.SOL_SOCKET, _SO_BUSY_POLL)
        except OSError:
            return False
    return True


def _has_xdp_sockets() -> bool:
    try:
        socket.socket(_AF_XDP, socket.SOCK_RAW).close()
    except OSError as error:
        return error.errno != errno.EAFNOSUPPORT  # The probe explains any other refusal.
    return True
