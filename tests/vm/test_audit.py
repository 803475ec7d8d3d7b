"""Faults planted in a real kernel, and its noise."""

import json
import subprocess
import threading

import psutil
import pytest

from jitterlab.analysis.cells import load
from jitterlab.analysis.summary import summarise
from support.guests import running_lab
from support.lab import BIN
from support.tuning import whole_state

pytestmark = pytest.mark.vm

PIN = """for irq in $(grep eth1 /proc/interrupts | cut -d: -f1); do
    echo {cpus} >/proc/irq/$irq/smp_affinity_list
done"""
LIMITS = "/etc/security/limits.d/z.conf"
TIDY = f"""
set -e
usermod --shell /bin/sh nobody; cp /root/.ssh/authorized_keys /etc/ssh/keys
chmod 644 /etc/ssh/keys; echo 'AuthorizedKeysFile /etc/ssh/keys' >/etc/ssh/sshd_config.d/keys.conf
systemctl reload ssh
printf 'nobody - rtprio 98\\nnobody - memlock unlimited\\n' >/etc/security/limits.d/a.conf
sysctl -qw kernel.sched_rt_runtime_us=-1 kernel.timer_migration=0
ip link set eth1 up; ethtool -C eth1 rx-usecs 0
{PIN.format(cpus="1")}
cp /bin/sleep /tmp/irqbalance
"""
RUN = "systemd-run --quiet --unit planted"
FAULTS = {
    "rt-throttling": (
        "sysctl -w kernel.sched_rt_runtime_us=950000",
        "sysctl -w kernel.sched_rt_runtime_us=-1",
    ),
    "timer-migration": ("sysctl -w kernel.timer_migration=1", "sysctl -w kernel.timer_migration=0"),
    "irq-unpinned": (PIN.format(cpus="0-1"), PIN.format(cpus="1")),
    "rtprio": (f"echo 'nobody - rtprio 5' >{LIMITS}", f"rm {LIMITS}"),
    "memlock": (f"echo 'nobody - memlock 4096' >{LIMITS}", f"rm {LIMITS}"),
    "ksm": ("echo 1 >/sys/kernel/mm/ksm/run", "echo 0 >/sys/kernel/mm/ksm/run"),
    "swap": (
        "dd if=/dev/zero of=/swap bs=1M count=4; chmod 600 /swap; mkswap /swap; swapon /swap",
        "swapoff /swap; rm /swap",
    ),
    "coalescing": ("ethtool -C eth1 rx-usecs 100", "ethtool -C eth1 rx-usecs 0"),
    "rival": (f"{RUN} /tmp/irqbalance 600", "systemctl stop planted"),
    "irq-outranked": (f"{RUN} taskset -c 1 chrt -f 70 sleep 600", "systemctl stop planted"),
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), rt_installed=True, card="e1000e") as lab:
        lab.playbook("provision", profile="rt", allow_reboot=True)
        lab["client"].ssh(TIDY)
        yield lab


def audit(lab, login):
    # A login that is kept open would keep its old limits.
    ssh = {"ansible_user": login, "ansible_ssh_args": f"-F {lab.folder / 'ssh_config'}"}
    flags = ["-e", json.dumps(ssh), "--user", "nobody"]
    argv = [BIN / "jitterlab", "audit", "-i", lab.inventory, "--json", *flags]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return {(row["code"], row["severity"] == "unknown") for row in json.loads(done.stdout)}


def files(guest):
    return guest.ssh("find /etc /root /tmp /var/tmp /var/lib/jitterlab -xdev | sort | cksum")


@pytest.fixture(scope="module")
def tidy(lab):
    return {login: audit(lab, login) for login in ("root", "nobody")}


@pytest.mark.parametrize("code", FAULTS)
def test_a_planted_fault_gives_exactly_its_finding(lab, tidy, code):
    guest, (plant, mend) = lab["client"], FAULTS[code]
    guest.ssh(plant)
    try:
        before = whole_state(guest), files(guest)
        for login, without in tidy.items():
            assert code not in dict(without)
            assert audit(lab, login) == without | {(code, False)}
        assert (whole_state(guest), files(guest)) == before
    finally:
        guest.ssh(mend)


@pytest.mark.parametrize("tracer", ["nop", "function"], ids=["hwlat", "tracer-in-use"])
def test_noise_finds_the_time_that_the_hypervisor_took(lab, tmp_path, tracer):
    guest, tracing = lab["client"], "/sys/kernel/tracing"
    first = psutil.Process(int((lab.folder / "pid").read_text()))
    (qemu,) = [p.pid for p in first.children(recursive=True) if p.name().startswith("qemu-system")]
    guest.ssh(f"cd {tracing}; echo kfree >set_ftrace_filter; echo {tracer} >current_tracer")
    state = f"cd {tracing}; cat current_tracer tracing_on tracing_thresh hwlat_detector/w*"
    before, done = guest.ssh(state), threading.Event()

    def stall():
        while not done.wait(0.73):
            subprocess.run(f"kill -STOP {qemu}; sleep 0.3; kill -CONT {qemu}", shell=True)

    stalling = threading.Thread(target=stall)
    stalling.start()
    try:
        lab.playbook("experiment", experiment="noise", duration="20s", data_dir=tmp_path)
    finally:
        done.set()
        stalling.join()
    (run,) = load([tmp_path / "raw"])
    assert (run.record.status, run.record.reasons) == ("valid", [])
    assert (run.record.origin["log_format"] == "hwlatdetect") == (tracer == "nop")
    assert summarise(run)["max_us"] >= 290_000
    assert "SeaBIOS" in run.record.proof["client"]["versions"]["bios"]
    assert guest.ssh(state) == before
