"""Throw-away QEMU guests, wired as inventory/vm wires them."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from jitterlab.plan.benches import read_benches
from jitterlab.vm import lab as vm_lab

REPO = Path(__file__).resolve().parents[2]


@dataclass
class Play:
    """One finished run of ansible-playbook."""

    returncode: int
    output: str
    seconds: float

    @property
    def changed(self):
        """The number of changed tasks on each host."""
        recap = re.findall(r"^(\S+)\s+: ok=\d+\s+changed=(\d+)", self.output, re.MULTILINE)
        return {host: int(count) for host, count in recap}


@dataclass
class Guest:
    folder: Path
    name: str
    address: str
    interface: str

    def _ssh(self, command, stdin=b""):
        argv = [*vm_lab.ssh_command(self.folder, self.name), command]
        return subprocess.run(argv, input=stdin, capture_output=True, timeout=900)

    def ssh(self, command, check=True, stdin=""):
        """Run a shell command as root and return what it prints."""
        done = self._ssh(command, stdin.encode())
        assert not (check and done.returncode), f"{command}: {done.stderr.decode()}"
        return done.stdout.decode()

    def put(self, local, remote):
        done = self._ssh(f"cat >{shlex.quote(str(remote))}", Path(local).read_bytes())
        assert done.returncode == 0, done.stderr.decode()

    def get(self, pattern, local):
        done = self._ssh(f"cat {pattern}")
        assert done.returncode == 0, done.stderr.decode()
        Path(local).write_bytes(done.stdout)

    def boot_id(self):
        """Empty while the guest does not answer."""
        return self.ssh("cat /proc/sys/kernel/random/boot_id", check=False).strip()

    def reboot(self):
        before = self.boot_id()
        self.ssh("systemctl reboot", check=False)
        self.wait_for_reboot(before)

    def wait_for_reboot(self, old_boot_id):
        deadline = time.monotonic() + 600
        while self.boot_id() in ("", old_boot_id):
            assert time.monotonic() < deadline, f"no reboot:\n{self.console()[-2000:]}"
            time.sleep(1)

    def power_command(self, action="reset"):
        """A shell command that has QEMU ``reset``, ``pause`` or ``resume`` the guest."""
        return shlex.join([str(self.folder / "power"), action, self.name])

    def power(self, action):
        subprocess.run(self.power_command(action), shell=True, check=True, timeout=90)

    def console(self):
        """Everything that the guest has written to its serial port, over all its boots."""
        return (self.folder / f"{self.name}.console").read_text(errors="replace")


class Lab:
    """An inventory of guests in ``folder``. Making one starts nothing."""

    def __init__(self, folder, roles=("client",), single_port=False):
        self.folder = Path(folder) / "guests"
        self.inventory = Path(folder) / "inventory.yml"
        inventory = YAML(typ="safe").load(REPO / "inventory" / "vm" / "hosts.yml")
        shared = inventory["all"]["vars"]
        bench = {role: shared["benches"]["vm"][role] for role in roles}
        for end in bench.values():
            end["interface"] = "eth0" if single_port else "eth1"
        self.benches = {"vm": bench}
        # An emulated boot on a busy machine must not be taken for a failed trial.
        shared["kernel_cmdline_timeout"] = "20m"
        shared.update(vm_lab_dir=str(self.folder), benches=self.benches)
        inventory["all"]["children"]["guests"]["hosts"] = dict.fromkeys(roles)
        YAML(typ="safe").dump(inventory, self.inventory)

    def __getitem__(self, role):
        end = self.benches["vm"][role]
        return Guest(self.folder, end["host"], end["address"], end["interface"])

    def playbook(self, name, *arguments, check=True, **extra_vars):
        """Run one of playbooks/ by name, or any playbook by path."""
        path = name if "/" in str(name) else f"playbooks/{name.removesuffix('.yml')}.yml"
        program = Path(sys.executable).with_name("ansible-playbook")
        variables = json.dumps(extra_vars, default=str)
        started = time.monotonic()
        done = subprocess.run(
            [program, "-i", self.inventory, path, "-e", variables, *arguments],
            cwd=REPO,
            env={**os.environ, "ANSIBLE_NOCOLOR": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert not (check and done.returncode), done.stdout[-6000:]
        return Play(done.returncode, done.stdout, time.monotonic() - started)


@contextmanager
def running_lab(folder, roles=("client",), *, single_port=False, rt_installed=False, **options):
    """Fresh guests. ``options`` are the vm_lab role's: ``release``, ``cpus``, ``lifetime``..."""
    lab = Lab(folder, roles, single_port)
    checked = vm_lab.Options(**{"lifetime": "1h", "preinstalled": rt_installed, **options})
    try:
        vm_lab.up(lab.folder, read_benches(lab.benches), checked)
        yield lab
    finally:
        vm_lab.down(lab.folder)
