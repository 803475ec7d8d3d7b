"""The files that start a lab's guests and lead SSH to them."""

from __future__ import annotations

import shlex
from pathlib import Path

from jitterlab.vm import qemu
from jitterlab.vm.layout import Guest, Link, controller_addresses

# It works in its own folder, since a socket's path may have only about 100 bytes.
POWER_SCRIPT = """\
#!/bin/sh
set -eu
cd "$(dirname "$0")"
case $#:${1-} in
2:reset) commands='system_reset\\ncont\\n' ;;
2:pause) commands='stop\\n' ;;
2:resume) commands='cont\\n' ;;
*) echo "usage: $0 reset|pause|resume GUEST" >&2; exit 2 ;;
esac
printf "$commands" | socat -t 60 - "UNIX-CONNECT:$2.monitor" >/dev/null
"""


def script(
    guests: list[Guest], platform: qemu.Platform, cpus: int, memory_mib: int, edu: bool = False
) -> str:
    """A shell script for the lab's folder. It runs inside the lab's own network namespace."""
    lines = ["set -e", "ip link set lo up"]
    for bridge in dict.fromkeys(link.bridge for guest in guests for link in guest.links):
        lines.append(f"ip link add {bridge} up type bridge")
    for bridge, address in controller_addresses(guests).items():
        lines.append(f"ip address add {address} dev {bridge}")
    for number, guest in enumerate(guests):
        disk, variables, console = (f"{guest.name}.{end}" for end in ("qcow2", "fd", "console"))
        command = qemu.machine(platform, disk, variables, console, cpus, memory_mib)
        command += ["-monitor", f"unix:{guest.name}.monitor,server=on,wait=off"]
        addresses = [f"eth{port}={link.address}" for port, link in enumerate(guest.links)]
        command += ["-smbios", f"type=1,serial={guest.name} {' '.join(addresses)}"]
        for port, link in enumerate(guest.links):
            tap = f"tap{number}p{port}"
            mode = "tap multi_queue" if link.queues > 1 else "tap"
            lines.append(f"ip tuntap add {tap} mode {mode}")
            lines.append(f"ip link set {tap} master {link.bridge} up")
            command += _card(tap, f"52:54:00:00:{number + 1:02x}:{port:02x}", link)
        command += ["-device", "edu"] if edu else []
        relay = f"UNIX-LISTEN:{guest.name}.ssh,fork,unlink-early TCP:{guest.ssh_address}:22"
        lines.append(f"socat {relay},nodelay,connect-timeout=10 2>/dev/null &")
        lines.append(f"({shlex.join(command)} || :; touch {guest.name}.stopped) &")
    return "\n".join([*lines, "wait\n"])


def _card(tap: str, mac: str, link: Link) -> list[str]:
    backend = f"tap,id={tap},ifname={tap},script=no,downscript=no"
    device = "e1000e" if link.card == "e1000e" else "virtio-net-pci,speed=1000,duplex=full"
    if link.queues > 1:
        backend += f",queues={link.queues}"
        device += f",mq=on,vectors={2 * link.queues + 2}"
    return ["-netdev", backend, "-device", f"{device},netdev={tap},mac={mac},romfile="]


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
