"""The family sysfs.PATH, and misspelt names, on a real kernel."""

import pytest

from support.tuning import failure, states, write_profile

pytestmark = pytest.mark.vm

SETTINGS = {
    "sysfs.kernel/mm/transparent_hugepage/enabled": "never",
    "sysfs.kernel/mm/ksm/run": 1,
    "sysfs.module/printk/parameters/ignore_loglevel": True,
    "sysfs.devices/system/cpu/cpu[0-9]*/power/pm_qos_resume_latency_us": 20,
    "sysfs.class/net/lo/queues/rx-0/rps_cpus": 1,
}
SHOW = "cat " + " ".join(name.replace("sysfs.", "/sys/") for name in SETTINGS)
LACKING = "sysctl.net.ipv4.tcp_tw_recycle"


def test_files_are_set_verified_and_undone(start_lab, tmp_path):
    lab = start_lab()
    guest = lab["client"]
    first = guest.ssh(SHOW)

    for name, message in (
        ("sysctl.kernel.timer_migraton", "sysctl.kernel.timer_migration"),
        ("sysfs.bus/pci/rescan", "is a trigger"),
    ):
        profile = write_profile(tmp_path, SETTINGS | {name: 1})
        assert message in failure(lab.playbook("provision", profile=profile, check=False))
    assert guest.ssh(SHOW) == first

    lab.playbook("provision", profile=write_profile(tmp_path, SETTINGS | {LACKING: 0}))
    assert guest.ssh(SHOW).splitlines()[:4] == ["always madvise [never]", "1", "Y", "20"]
    expected = dict.fromkeys(SETTINGS, "applied") | {LACKING: "unsupported"}
    assert states(lab.playbook("verify")).items() >= expected.items()

    guest.ssh("echo madvise >/sys/kernel/mm/transparent_hugepage/enabled")
    drifted = states(lab.playbook("verify", check=False))
    assert drifted["sysfs.kernel/mm/transparent_hugepage/enabled"] == "drifted"

    lab.playbook("restore")
    assert guest.ssh(SHOW) == first
