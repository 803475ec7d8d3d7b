"""A search that crosses a reboot, is killed, and leaves the guest as it was."""

import json
import subprocess

import pytest

from jitterlab.store.record import read_records
from support.guests import running_lab
from support.lab import BIN, wait_for
from support.tuning import whole_state

pytestmark = [pytest.mark.vm, pytest.mark.timeout(2400)]

# It keeps its deadline only on a real-time kernel, whatever the emulator's timing.
LOOP = """#!/bin/sh
latency=900000; uname -v | grep -q PREEMPT_RT && latency=10
echo latency_us
for _ in $(seq "$1"); do echo $latency; done
"""
EXPERIMENT = """
probe: {mode: command, command: "/usr/local/bin/loop {count}", period: 100ms, priority: 1, cpu: 0}
requirement: {deadline: 100ms, max_miss_rate: 0.2}
"""
BARRED = ("sysctl.*", "sysfs.*", "memory.*", "shield", "other_irq_cpus")


def test_autotune_crosses_a_reboot_survives_a_kill_and_restores(tmp_path):
    (tmp_path / "e.yml").write_text(EXPERIMENT)
    with running_lab(tmp_path, rt_installed=True) as lab:
        guest = lab["client"]
        guest.ssh("cat >/usr/local/bin/loop; chmod 755 /usr/local/bin/loop", stdin=LOOP)
        first = whole_state(guest)
        argv = [BIN / "jitterlab", "tune", "e.yml", "-i", lab.inventory, "--budget", "1h"]
        argv += ["--campaign", "t", "--out", "found.yml", "-e", "allow_reboot=true"]
        argv += [f"--without={pattern}" for pattern in BARRED]
        with subprocess.Popen(argv, cwd=tmp_path) as killed:
            wait_for(lambda: "PREEMPT_RT" in guest.ssh("sleep 2; uname -v", check=False), "RT", 900)
            killed.kill()
        done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 3, done.stdout + done.stderr
        assert "emulated timing" in done.stdout
        assert whole_state(guest) == first
    folder = tmp_path / "data/tuning/t"
    assert "kernel: rt" in (folder / "best-found.yml").read_text()
    assert not json.loads((folder / "search.json").read_text())["rebooted"]
    assert not (tmp_path / "found.yml").exists()
    (last,) = read_records(max(tmp_path.glob("data/raw/t-*")))
    assert last.proof["client"]["before"]["kernel"]["preempt_rt"]
