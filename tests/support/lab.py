"""Runs the playbooks on a local lab of the test's own, as a user would."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from jitterlab.common.files import sha256
from jitterlab.store.record import read_records

REPO = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def kill_tree(pid):
    """SIGKILL a process and its descendants, as closing a laptop's terminal for good would."""
    root = psutil.Process(pid)
    root.suspend()
    for process in [root, *root.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


@contextlib.contextmanager
def small_disk(path, size="8m"):
    path.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={size},mode=755", "none", path], check=True
    )
    try:
        yield path
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


def fill_up(disk):
    with contextlib.suppress(OSError), open(disk / "filler", "wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    return disk / "filler"


class Playing:
    """A playbook that has been started."""

    def __init__(self, command, log, **popen):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT, **popen
            )

    @property
    def output(self):
        return self.log.read_text()

    def finish(self, succeeds=True):
        assert (self.process.wait(500) == 0) == succeeds, self.output[-6000:]
        return self.output

    def kill(self):
        if self.process.poll() is None:
            kill_tree(self.process.pid)
            self.process.wait()


class LocalLab:
    def __init__(self, folder, probe=None):
        self.folder = folder
        self.name = f"jl{secrets.token_hex(4)}"
        self.home = Path(f"/var/lib/{self.name}.local")
        self.data = folder / "data"
        self.inventory = REPO / "inventory/local"
        self.checkout = REPO
        self.vars = {"local_lab_name": self.name, "campaign": "c"}
        if probe:
            self.vars["responder_binary"] = str(probe)
        self.env = {}
        self._started = []
        self._seen = set()

    def use_benches(self, benches):
        """The shipped inventory with other benches."""
        hosts = [e["host"] for b in benches.values() for e in b.values() if "host" in e]
        text = (REPO / "inventory/local/hosts.yml").read_text()
        head, _, rest = text.partition("      hosts:\n")
        self.inventory = self.folder / "hosts.yml"
        listed = json.dumps(dict.fromkeys(hosts))
        self.inventory.write_text(
            f"{head}      hosts: {listed}\n{rest[rest.index('      vars:') :]}"
        )
        self.vars["benches"] = benches

    def experiment(self, text):
        path = self.folder / "experiment.yml"
        path.write_text(text)
        self.vars["experiment"] = str(path)

    def start(self, playbook="experiment", *options, **extra):
        values = {**self.vars, "data_dir": str(self.data), **extra}
        values = json.dumps({key: value for key, value in values.items() if value is not None})
        path = playbook if isinstance(playbook, Path) else f"playbooks/{playbook}.yml"
        command = [BIN / "ansible-playbook", "-i", self.inventory, path]
        log = self.folder / f"playbook-{len(self._started)}.log"
        source = {} if self.checkout == REPO else {"PYTHONPATH": str(self.checkout / "src")}
        env = {**os.environ, **source, **self.env}
        command += ["-e", values, *options]
        self._started.append(Playing(command, log, cwd=self.checkout, env=env))
        return self._started[-1]

    def run(self, playbook="experiment", *options, succeeds=True, **extra):
        return self.start(playbook, *options, **extra).finish(succeeds)

    def records(self, status=None, campaign="c"):
        records = read_records(self.data / "raw" / campaign)
        return [record for record in records if status in (None, record.status)]

    def checksums(self):
        return {path: sha256(path) for path in self.data.glob("raw/*/*/*")}

    def namespaces(self):
        return sorted(path.name for path in Path("/run/netns").glob(f"{self.name}.*"))

    def spool(self, host="client"):
        return self.home / "hosts" / host / "spool"

    def processes(self, host, word=""):
        """The processes in one of our namespaces whose command line has ``word``."""
        listed = subprocess.run(
            ["ip", "netns", "pids", f"{self.name}.{host}"], capture_output=True, text=True
        )
        found = []
        for pid in listed.stdout.split():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(int(pid))
                if word in " ".join(process.cmdline()):
                    found.append(process)
        self._seen.update(found)
        return sorted(found, key=lambda process: (process.create_time(), process.pid))

    def await_cell(self, number, host="client"):
        """Return once the ``number``-th cell is writing samples."""

        def measuring():
            files = [p for p in self.spool(host).glob("*/samples.bin") if p.stat().st_size > 2000]
            return len(files) >= number

        wait_for(measuring, f"cell {number}")
        for namespace in self.namespaces():
            self.processes(namespace.partition(".")[2])

    def leftovers(self):
        """Live processes that we have seen in the lab, or that name its folder."""
        found = {p for p in self._seen if p.is_running()}
        for process in psutil.process_iter(["cmdline"]):
            if str(self.home) in " ".join(process.info["cmdline"] or []):
                found.add(process)
        alive = []
        for process in found:
            with contextlib.suppress(psutil.Error):
                alive += [process] if process.status() != psutil.STATUS_ZOMBIE else []
        return alive

    def assert_gone(self):
        assert self.namespaces() == []
        assert [process.cmdline() for process in self.leftovers()] == []
        assert not self.home.exists() or any(map(os.path.ismount, self.home.glob("hosts/*")))

    def close(self):
        for playing in self._started:
            playing.kill()
        for namespace in self.namespaces():
            self.processes(namespace.partition(".")[2])
        for process in self.leftovers():
            with contextlib.suppress(psutil.Error):
                process.kill()
        for namespace in self.namespaces():
            subprocess.run(["ip", "netns", "delete", namespace], check=True)
        shutil.rmtree(self.home, ignore_errors=True)


def numbered_benches(count, roles=("client", "server")):
    return {
        f"b{number}": {
            role: {
                "host": f"{role}{number}",
                "address": f"10.203.{number}.{n}",
                "interface": "eth0",
            }
            for n, role in enumerate(roles, 1)
        }
        for number in range(1, count + 1)
    }
