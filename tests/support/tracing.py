"""Experiments with tracing on guests, and the faults that are planted in them."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
HOG = "planted-hog"
# For `seconds`, takes CPU 1 from everything else for 100 ms in each second.
_HOG_PROGRAM = f"""
import os, sys, time
open("/proc/self/comm", "w").write("{HOG}")
os.sched_setaffinity(0, {{1}})
os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(95))
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    time.sleep(0.9)
    until = time.monotonic() + 0.1
    while time.monotonic() < until:
        pass
"""


def hog(seconds=120):
    """A load for an experiment's ``loads``."""
    command = ["python3", "-S", "-c", _HOG_PROGRAM, str(seconds)]
    return {"jobs": [{"tool": "command", "user": "root", "command": command}]}


def static_probe(folder):
    """Compiling under emulation takes minutes."""
    subprocess.run(
        ["make", "-s", "-C", REPO / "responder", "STATIC=1", f"BUILD={folder}"], check=True
    )
    return folder / "jitterprobe"


def measure(lab, folder, experiment, binary, check=True):
    """Run an experiment, given as a dict, and return its campaign."""
    path = folder / "traced.yml"
    path.write_text(json.dumps(experiment))
    options = {"campaign": "c", "data_dir": folder, "responder_binary": binary}
    lab.playbook("experiment", experiment=path, allow_reboot=True, check=check, **options)
    return folder / "raw" / "c"


@contextmanager
def delayed_link(guest, delay):
    guest.ssh(f"tc qdisc replace dev {guest.interface} root netem delay {delay}")
    try:
        yield
    finally:
        guest.ssh(f"tc qdisc del dev {guest.interface} root")


def instances(guest):
    return guest.ssh("ls /sys/kernel/tracing/instances").split()
