"""Sleeping until one network interface changes, or one address is deleted."""

from __future__ import annotations

import ctypes
import errno
import ipaddress
import socket
import struct
from collections.abc import Iterator

_RTMGRP_LINK, _RTMGRP_ADDRESSES = 1, 0x10 | 0x100
_RTM_DELADDR = struct.pack("H", 21)
_SO_ATTACH_FILTER = 26
_NAME_OFFSET = 36  # nlmsghdr, ifinfomsg, and the header of the first attribute: IFLA_IFNAME.
_TYPE_OFFSET = 4
_ADDRESS_OFFSET = 28  # nlmsghdr, ifaddrmsg, and the header of the first attribute: IFA_ADDRESS.
_LOAD_BYTE, _JUMP_IF_EQUAL, _RETURN = 0x30, 0x15, 0x06


def _accepting(fields: dict[int, bytes]) -> list[tuple[int, int, int, int]]:
    """A filter's steps that accept a message with these bytes at these offsets, or else go on."""
    wanted = [pair for start, field in fields.items() for pair in enumerate(field, start)]
    steps = []
    for index, (offset, byte) in enumerate(wanted):
        to_the_end = 2 * (len(wanted) - index) - 1
        steps += [(_LOAD_BYTE, 0, 0, offset), (_JUMP_IF_EQUAL, 0, to_the_end, byte)]
    return [*steps, (_RETURN, 0, 0, 0xFFFF)]


def subscribe(interface: str, address: str | None = None) -> socket.socket:
    """The kernel drops the events of other links and addresses, so they wake nobody."""
    program, groups = [], _RTMGRP_LINK
    if address:
        packed = ipaddress.ip_interface(address).packed
        program += _accepting({_TYPE_OFFSET: _RTM_DELADDR, _ADDRESS_OFFSET: packed})
        groups |= _RTMGRP_ADDRESSES
    program += [*_accepting({_NAME_OFFSET: interface.encode() + b"\0"}), (_RETURN, 0, 0, 0)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    listener = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
    where = struct.pack("HP", len(program), ctypes.addressof(code))
    listener.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, where)
    listener.bind((0, groups))
    return listener


def changes(listener: socket.socket) -> Iterator[None]:
    """Yield once for each burst of events."""
    while True:
        try:
            listener.recv(1)
            while True:
                listener.recv(1, socket.MSG_DONTWAIT)
        except OSError as error:
            if error.errno not in (errno.EAGAIN, errno.ENOBUFS):
                raise
        yield
