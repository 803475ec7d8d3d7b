"""The files that start a lab's guests and lead SSH to them."""

from __future__ import annotations

import shlex
from pathlib import Path

from jitterlab.vm import qemu
from jitterlab.vm.layout import Guest, controller_addresses


def script(guests: list[Guest], cpus: int, memory_mib: int, edu: bool = False) -> str:
    """A shell script for the lab's folder. It runs inside the lab's own network namespace."""
    lines = ["set -e", "ip link set lo up"]
    for bridge in dict.fromkeys(link.bridge for guest in guests for link in guest.links):
        lines.append(f"ip link add {bridge} up type bridge")
    for bridge, address in controller_addresses(guests).items():
        lines.append(f"ip address add {address} dev {bridge}")
    for number, guest in enumerate(guests):
        command = qemu.machine(f"{guest.name}.qcow2", f"{guest.name}.console", cpus, memory_mib)
        addresses = [f"eth{port}={link.address}" for port, link in enumerate(guest.links)]
        command += ["-smbios", f"type=1,serial={guest.name} {' '.join(addresses)}"]
        for port, link in enumerate(guest.links):
            tap = f"tap{number}p{port}"
            mode = "tap multi_queue" if link.queues > 1 else "tap"
            lines.append(f"ip tuntap add {tap} mode {mode}")
            lines.append(f"ip link set {tap} master {link.bridge} up")
            command += _card(tap, f"52:54:00:00:{number + 1:02x}:{port:02x}", link.queues)
        command += ["-device", "edu"] if edu else []
        relay = f"UNIX-LISTEN:{guest.name}.ssh,fork,unlink-early TCP:{guest.ssh_address}:22"
        lines.append(f"socat {relay},nodelay,connect-timeout=10 2>/dev/null &")
        lines.append(f"({shlex.join(command)} || :; touch {guest.name}.stopped) &")
    return "\n".join([*lines, "wait\n"])


def _card(tap: str, mac: str, queues: int) -> list[str]:
    backend = f"tap,id={tap},ifname={tap},script=no,downscript=no"
    device = f"virtio-net-pci,netdev={tap},mac={mac},romfile=,speed=1000,duplex=full"
    if queues > 1:
        backend += f",queues={queues}"
        device += f",mq=on,vectors={2 * queues + 2}"
    return ["-netdev", backend, "-device", device]


def ssh_config(folder: Path, image: Path) -> str:
    """SSH goes through a Unix socket per guest, so the controller needs no port or route."""
    # A relative name, since a socket's path may have only about 100 bytes.
    relay = f"cd {shlex.quote(str(folder))} && exec socat - UNIX-CONNECT:".replace("%", "%%")
    return f"""\
User root
ProxyCommand sh -c {shlex.quote(relay + "%h.ssh")}
IdentityFile "{str(image / "key").replace("%", "%%")}"
IdentitiesOnly yes
HostKeyAlias guest
UserKnownHostsFile "{str(folder / "known_hosts").replace("%", "%%")}"
StrictHostKeyChecking yes
BatchMode yes
ConnectTimeout 120
ServerAliveInterval 10
ServerAliveCountMax 9
LogLevel ERROR
"""
