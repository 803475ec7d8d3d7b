"""A folder that stands in for /proc and /sys, so that tuning code runs and nothing is tuned."""

import errno
import os
from pathlib import Path

from jitterlab.common.errors import LabError
from jitterlab.host.api import Host
from jitterlab.host.tuning import burst, system, threads

CPU = "/sys/devices/system/cpu"


def _burst_to_a_silent_peer(interface, peer, named):
    return burst.Burst(answered=False, carriers=[], stirred=named[:1], scattered=False)


class FakeHost:
    """Four CPUs and a three-queue card, ``eth1``. No tool runs: ``replies`` answers for them."""

    def __init__(self, folder, monkeypatch):
        self.root = Path(folder) / "root"
        home = Path(folder) / "home"
        self.host = Host("board", home, home / "state", home / "bundles" / "x", False, False)
        self.replies = {"tc qdisc show dev eth1": "qdisc mq 0: root"}
        self.commands = []
        self.refusals = {}
        self._write = system.write
        monkeypatch.setattr(system, "ROOT", self.root)
        monkeypatch.setattr(system, "run", self._run)
        monkeypatch.setattr(system, "write", self._write_or_refuse)
        monkeypatch.setattr(burst, "send", _burst_to_a_silent_peer)
        monkeypatch.setattr(threads, "set_priority", lambda pid, n: self._move(pid, priority=n))
        monkeypatch.setattr(threads, "set_cpus", lambda pid, cpus: self._move(pid, allowed=cpus))
        self.threads = {}
        self.put(f"{CPU}/online", "0-3")
        self.put("/proc/sys/kernel/timer_migration", 1)
        self.put("/sys/devices/virtual/workqueue/cpumask", "f")
        self.put("/proc/irq/default_smp_affinity", "f")
        self.add_card("eth1", queues=3)
        self.set_interrupts({9: "acpi", 30: "eth1", **{31 + n: f"eth1-TxRx-{n}" for n in range(3)}})

    def put(self, name, value):
        system.path(name).parent.mkdir(parents=True, exist_ok=True)
        system.path(name).write_text(f"{value}\n")

    def add_card(self, name, queues=1, device=None, msi=()):
        self.put(f"/sys/class/net/{name}/flags", "0x1003")
        self.put(f"/sys/class/net/{name}/carrier", 1)
        for queue in range(queues):
            self.put(f"/sys/class/net/{name}/queues/tx-{queue}/xps_cpus", 0)
        if device:
            self.put(f"/sys/devices/{device}/net/{name}/ifindex", 2)
            link = system.path(f"/sys/class/net/{name}/device")
            link.symlink_to(system.path(f"/sys/devices/{device}"))
        for number in msi:
            self.put(f"/sys/devices/{device.split('/')[0]}/msi_irqs/{number}", "msix")

    def set_interrupts(self, handlers, fired_on_cpu0=0):
        rows = [f"{n}: {fired_on_cpu0} 0 0 0 PCI-MSI 1-edge {name}" for n, name in handlers.items()]
        self.put("/proc/interrupts", "\n".join(["CPU0 CPU1 CPU2 CPU3", *rows]))
        for number in handlers:
            if system.read(f"/proc/irq/{number}/smp_affinity_list") is None:
                self.put(f"/proc/irq/{number}/smp_affinity_list", "0-3")

    def put_thread(self, pid, name, allowed=(0, 1, 2, 3), priority=0, ran_on=0):
        self.threads[pid] = {"name": name, "allowed": list(allowed), "priority": priority}
        self.put(f"/proc/{pid}/comm", name)
        self.put(f"/proc/{pid}/status", f"Cpus_allowed_list:\t{','.join(map(str, allowed))}")
        scheduling = f"{ran_on} {priority} {int(priority > 0)}"
        self.put(f"/proc/{pid}/stat", f"{pid} ({name}) S {'0 ' * 35}{scheduling} 0")

    def _move(self, pid, **changes):
        if "allowed" in changes and pid in self.refusals:
            raise OSError(self.refusals[pid], os.strerror(self.refusals[pid]))
        self.put_thread(pid, **self.threads[pid] | changes)

    def refuse(self, name, code=errno.EIO):
        self.refusals[name] = code

    def affinity(self, number):
        return system.read(f"/proc/irq/{number}/smp_affinity_list")

    def snapshot(self):
        """Every file's text. The kernel drops a mask's leading zeros, which a folder does not."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path: path.read_text().strip().lstrip("0") for path in files}

    def _write_or_refuse(self, name, value):
        if name in self.refusals:
            raise OSError(self.refusals[name], os.strerror(self.refusals[name]))
        self._write(name, value)

    def _run(self, *argv):
        command = " ".join(map(str, argv))
        self.commands.append(command)
        if command not in self.replies:
            raise LabError(f"`{command}` failed: Operation not supported")
        reply = self.replies[command]
        return (reply() if callable(reply) else reply) or ""
