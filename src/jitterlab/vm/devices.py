"""Gives running guests a PCI card to ring and GPIO lines with wires between them."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence

from jitterlab.plan.benches import Bench
from jitterlab.resources import package_root
from jitterlab.vm.layout import Guest

CHIP, CARD = "/dev/gpiochip0", "/dev/uio0"
_PLAYER = "/usr/local/lib/lab-wire.py"
_ALONE = ("0:127.0.0.1:3", "2:127.0.0.1:1", "4:127.0.0.1:5")
_BIND = "modprobe uio_pci_generic; echo 1234 11e8 >/sys/bus/pci/drivers/uio_pci_generic/new_id"


def wires_of(benches: Mapping[str, Bench], guests: Sequence[Guest]) -> dict[str, Sequence[str]]:
    """Each client's and server's wires, as ``wire.py`` takes them.

    Line 0 leads to the other's line 1. A client without a server has lines 0 and 1 cross-wired
    with its own 2 and 3, and a jumper from 4 to 5.
    """
    address = {guest.name: guest.ssh_address for guest in guests}
    wires: dict[str, Sequence[str]] = {}
    for bench in benches.values():
        client, server = bench.hosts["client"], bench.hosts.get("server")
        if server:
            wires[client], wires[server] = [f"0:{address[server]}:1"], [f"0:{address[client]}:1"]
        else:
            wires[client] = _ALONE
    return wires


def script(wires: Sequence[str]) -> str:
    """A shell script that makes CARD and CHIP in a guest, now and at every boot."""
    player = (package_root() / "vm" / "wire.py").read_text(encoding="utf-8")
    card = _unit("", "Type=oneshot", "RemainAfterExit=yes", f"ExecStart=/bin/sh -c '{_BIND}'")
    lines = _unit(
        "ConditionPathExists=/sys/bus/platform/drivers/gpio-sim",
        f"ExecStart=/usr/bin/python3 -IS {_PLAYER} {' '.join(wires)}",
        f"ExecStartPost=/bin/sh -c 'until [ -e {CHIP} ]; do sleep 0.2; done'",
        # Above the probe, which may be polling.
        "CPUSchedulingPolicy=fifo",
        "CPUSchedulingPriority=90",
    )
    files = {
        _PLAYER: player,
        "/etc/systemd/system/lab-edu.service": card,
        "/etc/systemd/system/lab-wire.service": lines,
    }
    writes = [f"printf %s {shlex.quote(text)} >{path}" for path, text in files.items()]
    return "\n".join(["set -e", *writes, "systemctl enable --quiet --now lab-edu lab-wire\n"])


def _unit(condition: str, *service: str) -> str:
    # Before SSH, so that a guest that answers has its devices.
    unit = ["[Unit]", "After=lab-guest-identity.service", "Before=ssh.service", condition]
    return "\n".join([*unit, "[Service]", *service, "[Install]", "WantedBy=multi-user.target\n"])
