"""From a stock guest to rt-isolation and back, through real reboots."""

import re

import pytest

from support.tuning import affinities, queue_irqs, states, whole_state

pytestmark = pytest.mark.vm


def test_stock_guest_to_rt_isolation_and_back(start_lab):
    lab = start_lab()
    guest = lab["client"]
    first = whole_state(guest)
    assert "PREEMPT_RT" not in first["kernel"]
    assert "-rt-" not in first["kernels"]

    lab.playbook("provision", profile="rt-isolation", allow_reboot=True)
    assert "PREEMPT_RT" in guest.ssh("uname -v")
    irqs = queue_irqs(guest)
    confirm_interrupts(guest, irqs)
    confirm_shield(guest)
    confirm_qdisc(guest)

    tuned, boot = whole_state(guest), guest.boot_id()
    assert lab.playbook("provision", profile="rt-isolation").changed == {"client": 0}
    assert (whole_state(guest), guest.boot_id()) == (tuned, boot)

    found = states(lab.playbook("verify"))
    assert found.pop("nic.steering") == "unsupported"  # virtio has no receive filters.
    assert {"kernel", "irq_cpu", "shield", "qdisc"} <= found.keys()
    assert set(found.values()) == {"applied"}

    guest.ssh(f"echo 0 >/proc/irq/{irqs['input.0']}/smp_affinity_list")
    caught = lab.playbook("verify", check=False)
    assert caught.returncode != 0
    assert [name for name, state in states(caught).items() if state == "drifted"] == ["irq_cpu"]
    assert re.search(rf"IRQ {irqs['input.0']}\b[^:]*: 0", caught.output)

    lab.playbook("restore", allow_reboot=True)
    assert whole_state(guest) == first


def confirm_interrupts(guest, irqs):
    placed = affinities(guest)
    priority = [irq for name, irq in irqs.items() if name != "config"]  # virtio cannot steer.
    assert {placed[irq] for irq in priority} == {"1"}
    assert placed[irqs["config"]] == "0"
    assert int(guest.ssh("cat /proc/irq/default_smp_affinity"), 16) == 1
    threads = guest.ssh("ps -eo comm,cls,rtprio").splitlines()
    for irq in priority:
        assert [t.split()[1:] for t in threads if t.startswith(f"irq/{irq}-")] == [["FF", "90"]]


def confirm_shield(guest):
    allowed = (
        "grep -h Cpus_allowed_list /proc/1/status /proc/$(pgrep -o sshd)/status /proc/$$/status"
    )
    assert guest.ssh(allowed).split()[1::2] == ["0", "0", "0"]
    escape = "taskset -c 1 echo escaped || echo held"
    assert guest.ssh(escape) == "held\n"
    assert (
        guest.ssh(f"echo $$ >/sys/fs/cgroup/jitterlab-loads/cgroup.procs && ({escape})") == "held\n"
    )
    assert guest.ssh(f"echo $$ >/sys/fs/cgroup/cgroup.procs && ({escape})") == "escaped\n"


def confirm_qdisc(guest):
    shown = " ".join(guest.ssh(f"tc qdisc show dev {guest.interface}").split())
    assert "qdisc mqprio 100: root tc 3 map 2 2 1 1 0 2" in shown
    assert "queues:(0:0) (1:1) (2:2)" in shown
