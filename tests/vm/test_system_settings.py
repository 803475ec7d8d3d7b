"""Kernel threads and memory on a real RT kernel. A guest has no frequency or idle driver."""

import re

import pytest

from support.tuning import states, write_profile

pytestmark = pytest.mark.vm

THREADS = {"ksoftirqd_priority": 2, "ktimers_priority": 3, "rcu_priority": 4}
MEMORY = {"memory.transparent_huge_pages": "never", "memory.ksm": True}
POWER = {"power.turbo": False, "power.min_frequency": "highest", "power.resume_latency": 0}
SHOW = (
    "ps -eo comm,cls,rtprio | grep -E '^(ksoftirqd|ktimers|rcu[cb]/|rcu_preempt)' | tr -s ' ';"
    "cat /sys/kernel/mm/ksm/run"
)


def test_threads_and_memory_are_set_verified_and_undone(start_lab, tmp_path):
    lab = start_lab(rt_installed=True)
    guest = lab["client"]
    menu = guest.ssh("cat /boot/grub/grub.cfg")
    entry, disk = re.search(r"'(gnulinux-\S+-rt-\S+-advanced-(\S+))'", menu).groups()
    guest.ssh(f"grub-reboot 'gnulinux-advanced-{disk}>{entry}'")
    guest.reboot()
    first = guest.ssh(SHOW)

    lab.playbook("provision", profile=write_profile(tmp_path, THREADS | MEMORY | POWER))
    shown = set(guest.ssh(SHOW).splitlines())
    assert shown >= {"ksoftirqd/0 FF 2", "ksoftirqd/1 FF 2", "rcu_preempt FF 4", "1"}
    assert shown >= {"ktimers/1 FF 3", "rcuc/1 FF 4", "rcub/0 FF 4"}

    guest.ssh("chrt --other --pid 0 $(pgrep -x ksoftirqd/1)")
    expected = dict.fromkeys(THREADS | MEMORY, "applied") | dict.fromkeys(POWER, "unsupported")
    expected["ksoftirqd_priority"] = "drifted"
    assert states(lab.playbook("verify", check=False)).items() >= expected.items()

    lab.playbook("restore")
    assert guest.ssh(SHOW) == first
