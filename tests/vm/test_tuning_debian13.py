"""Linux 6.12, with its fair server and newer tools."""

import pytest

from support.tuning import live_state, states, write_profile

pytestmark = pytest.mark.vm

RUNTIME = "/sys/kernel/debug/sched/fair_server/cpu{}/runtime"


def test_fair_server_is_set_verified_and_undone(start_lab, tmp_path):
    lab = start_lab(release=13)
    guest = lab["client"]
    runtimes = f"cat {RUNTIME.format(0)} {RUNTIME.format(1)}"
    first = live_state(guest)
    assert guest.ssh(runtimes).split() == ["50000000", "50000000"]

    # Any write to this makes the kernel lose count of the servers' bandwidth.
    guest.ssh("sysctl kernel.sched_rt_runtime_us=950000")

    settings = {"kernel": None, "fair_server_runtime": "10ms", "qdisc": "taprio"}
    profile = write_profile(tmp_path, settings, extends="rt-isolation")
    lab.playbook("provision", profile=profile)
    assert guest.ssh(runtimes).split() == ["50000000", "10000000"]
    found = states(lab.playbook("verify"))
    assert {name for name in found if found[name] != "applied"} == {"nic.steering", "irq_priority"}
    assert "fair_server_runtime" in found

    guest.ssh(f"echo 20000000 >{RUNTIME.format(1)}")
    assert states(lab.playbook("verify", check=False))["fair_server_runtime"] == "drifted"

    lab.playbook("restore")
    assert guest.ssh(runtimes).split() == ["50000000", "50000000"]
    assert live_state(guest) == first
