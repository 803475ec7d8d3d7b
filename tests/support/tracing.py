"""Experiments with tracing on guests, and the faults that are planted in them."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from jitterlab.analysis.accounting import against_proc
from jitterlab.store.find import find_runs
from jitterlab.store.traces import read_captures

REPO = Path(__file__).resolve().parents[2]
HOG, HOG_LOG = "planted-hog", "/run/planted-hog"
# Spins on CPU 1 for 100 ms after each pause, logs when it began, and ends by itself.
_HOG_PROGRAM = f"""
import os, sys, time
open("/proc/self/comm", "w").write("{HOG}")
os.sched_setaffinity(0, {{1}})
os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(int(sys.argv[2])))
log = open("{HOG_LOG}", "wb", buffering=0)
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    time.sleep(float(sys.argv[3]))
    until = time.monotonic() + 0.1
    while time.monotonic() < until:
        pass
    log.write(b"%f\\n" % (until - 0.1))
"""


def hog(seconds=120, priority=95, pause_s=0.9):
    """A load for an experiment's ``loads``."""
    command = ["python3", "-S", "-c", _HOG_PROGRAM, *map(str, (seconds, priority, pause_s))]
    return {"jobs": [{"tool": "command", "user": "root", "args": command}]}


def struck_by_the_hog(run, guest):
    """The sequence numbers of the spikes that share 50 ms with a burst, by the hog's own log."""
    bursts_ns = [float(began) * 1e9 for began in guest.ssh(f"cat {HOG_LOG}").split()]
    return {
        capture.seq
        for capture in read_captures(run)
        for began_ns in bursts_ns
        if capture.role == guest.name
        and min(capture.told_ns, began_ns + 100e6)
        - max(capture.told_ns - capture.delay_ns, began_ns)
        > 50e6
    }


def build_static_probe(folder):
    """Compiling under emulation takes minutes."""
    subprocess.run(
        ["make", "-s", "-C", REPO / "responder", "STATIC=1", f"BUILD={folder}"], check=True
    )
    return folder / "jitterprobe"


def measure(lab, folder, experiment, binary, check=True, **variables):
    """Run an experiment, given as a dict, and return its campaign."""
    path = folder / "traced.yml"
    path.write_text(json.dumps(experiment))
    options = {"campaign": "c", "data_dir": folder, "responder_binary": binary, **variables}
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


def valid_runs(campaign):
    runs = find_runs([campaign])
    assert {run.record.status for run in runs} == {"valid"}, [run.record.reasons for run in runs]
    assert all("traced" in run.record.flags for run in runs)
    return runs


def assert_agrees(host, label):
    """Within 2%, in all and on each busy line."""
    for table, lines in against_proc(host).items():
        ours, theirs = (sum(pair[side] for pair in lines.values()) for side in (0, 1))
        print(f"{label} {table}: {ours} of {theirs}", lines)
        assert theirs > 1000
        assert ours == pytest.approx(theirs, rel=0.02)
        for name, (ours, theirs) in lines.items():
            assert theirs < 200 or ours == pytest.approx(theirs, rel=0.02), name
