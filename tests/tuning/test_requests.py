"""Sections, diffs, and a host that release 0.1.0 provisioned, on a stand-in for the kernel."""

import errno
import shutil

import pytest

from jitterlab.errors import InputError, LabError
from jitterlab.host.tuning import api, journal, system

MIGRATION = "sysctl.kernel.timer_migration"
MIGRATION_FILE = "/proc/sys/kernel/timer_migration"
UNNAMED = {"name": "", "settings": {}, "section": None, "context": {}}


def apply(host, section, settings, **context):
    request = {"name": "custom", "settings": settings, "section": section, "context": context}
    return api.apply(host, request, "60s")


def test_diff_shows_each_value_and_check_mode_changes_nothing(fake):
    first, checking = fake.snapshot(), fake.host._replace(check_mode=True)
    settings = {MIGRATION: 0, "workqueue_cpus": "housekeeping", "irq_cpu": "isolated"}
    found = {MIGRATION: "1", "workqueue_cpus": "0-3", "irq_cpu": "0-3"}
    tuned = {MIGRATION: "0", "workqueue_cpus": "0-2", "irq_cpu": "3"}
    found["the stored profile"], tuned["the stored profile"] = "none", "custom"
    for host in (checking, fake.host):
        assert (fake.snapshot(), fake.host.state.exists()) == (first, False)
        diff = apply(host, None, settings, interface="eth1")["diff"]
        assert diff == {"before": found, "after": tuned}
    again = apply(fake.host, None, settings, interface="eth1")
    assert (again["changed"], again["diff"]) == (False, {"before": {}, "after": {}})
    undone, implied = api.apply(checking, UNNAMED, "60s")["diff"], {"irqbalance": "stopped"}
    assert undone == {"before": tuned | implied, "after": found | implied}
    changed = apply(checking, "sysctl", {MIGRATION: 0, "workqueue_cpus": "0"})["diff"]
    assert (changed["before"]["workqueue_cpus"], changed["after"]["workqueue_cpus"]) == ("0-2", "0")


@pytest.mark.parametrize("context", [{}, {"interface": "eth2"}])
def test_section_keeps_the_others_on_their_link(fake, context):
    fake.add_card("eth2")
    apply(fake.host, "irq", {"irq_cpu": 2}, interface="eth1")
    assert apply(fake.host, "sysctl", {MIGRATION: 0}, **context)["changes"] == [MIGRATION]
    assert (fake.affinity(31), system.read(MIGRATION_FILE)) == ("2", "0")
    assert apply(fake.host, "sysctl", {}, **context)["changes"] == [MIGRATION]
    assert (fake.affinity(31), system.read(MIGRATION_FILE)) == ("2", "1")


def test_section_does_not_move_the_others_to_its_link(fake, monkeypatch):
    monkeypatch.setattr(api.toolchain, "missing", lambda programs: [])
    fake.add_card("eth2")
    apply(fake.host, "irq", {"irq_cpu": 2}, interface="eth1")
    with pytest.raises(InputError, match="qdisc is for eth2, but the host has irq_cpu on eth1"):
        apply(fake.host, "qdisc", {"qdisc": "prio"}, interface="eth2")


@pytest.mark.parametrize(
    ("section", "settings", "reason"),
    [
        ("qdisc", {"qdisc": "prio"}, "qdisc needs an interface; set qdisc_interface"),
        ("nic", {"nic.eee": False}, "set nic_interface"),
        ("irq", {"irq_cpu": 1, "other_irq_cpus": "0"}, "irq_cpu needs an interface"),
        ("sysctl", {"power.governor": "performance"}, "cannot be set: no CPU frequency driver"),
    ],
)
def test_section_that_cannot_act_fails_where_a_profile_is_flagged(fake, section, settings, reason):
    first = fake.snapshot()
    with pytest.raises(InputError, match=reason):
        apply(fake.host, section, settings)
    assert (fake.snapshot(), fake.host.state.exists()) == (first, False)
    assert "unsupported" in [r["state"] for r in apply(fake.host, None, settings)["readings"]]


def test_section_that_the_kernel_refuses_whole_is_not_stored(fake):
    fake.refuse(MIGRATION_FILE, errno.EPERM)
    with pytest.raises(LabError, match="cannot be set: the kernel refuses '0'"):
        apply(fake.host, "sysctl", {MIGRATION: 0})
    assert journal.load_profile(fake.host) == journal.AS_FOUND
    assert apply(fake.host, "sysctl", {MIGRATION: 0, "workqueue_cpus": "0"})["changed"]


def test_failed_change_is_undone_although_the_stored_profile_has_a_slip(fake):
    """Release 0.1.0 stored a misspelt sysctl as unsupported."""
    stored = journal.StoredProfile("old", {"sysctl.kernel.timer_migraton": 0}, {})
    journal.save_profile(fake.host, stored)
    first = fake.snapshot()
    fake.refuse("/sys/devices/virtual/workqueue/cpumask")
    with pytest.raises(LabError, match="back as they were"):
        apply(fake.host, None, {MIGRATION: 0, "workqueue_cpus": "0"})
    assert fake.snapshot() == first
    with pytest.raises(InputError, match="did you mean"):
        api.verify(fake.host, UNNAMED)


def test_host_of_release_0_1_0_verifies_provisions_and_restores(fake, repo, monkeypatch):
    first = fake.snapshot()
    monkeypatch.setattr(journal, "boot_id", lambda: "the-boot")
    shutil.copytree(repo / "tests" / "fixtures" / "tuning-0.1.0", journal.folder(fake.host))
    fake.put(MIGRATION_FILE, 0)
    fake.put("/sys/devices/virtual/workqueue/cpumask", 7)
    fake.put("/proc/irq/default_smp_affinity", 7)
    for number, cpus in {9: "0-2", 30: "0-2", 31: 3, 32: 3, 33: 3}.items():
        fake.put(f"/proc/irq/{number}/smp_affinity_list", cpus)

    readings = api.verify(fake.host, UNNAMED)["readings"]
    assert [reading["state"] for reading in readings] == ["applied"] * 5
    same = journal.load_profile(fake.host)._asdict() | {"section": None}
    assert not api.apply(fake.host, same, "60s")["changed"]
    assert apply(fake.host, "sysctl", {MIGRATION: 0})["changes"] == ["workqueue_cpus"]
    api.apply(fake.host, UNNAMED, "60s")
    assert fake.snapshot() == first
