"""The timed roll-back, and the listener that waits for a link."""

import subprocess
import sys
import threading
import time

import pytest

from jitterlab.host.tuning import journal, system, trial

MIGRATION = "/proc/sys/kernel/timer_migration"
PROFILE = journal.StoredProfile("new", {"sysctl.kernel.timer_migration": 0}, {})


@pytest.fixture
def start(fake, monkeypatch):
    """Starts a trial, in a thread where a host would have systemd start a process."""
    monkeypatch.setattr(trial, "_REPLY_LEAVES_WITHIN_S", 0)
    monkeypatch.setattr(system, "has_systemd", lambda: True)
    thread = threading.Thread(target=trial.run, args=[fake.host], daemon=True)
    monkeypatch.setattr(system, "run", lambda *argv: thread.start())

    def begin(seconds):
        trial.start(fake.host, PROFILE, seconds, [])
        return thread

    return begin


def test_confirmed_change_is_kept(fake, start):
    start(seconds=300)
    while trial.status(fake.host)["state"] == "starting":
        time.sleep(0.01)
    assert (system.read(MIGRATION), journal.load_profile(fake.host)) == ("0", journal.AS_FOUND)
    trial.confirm(fake.host)
    assert trial.status(fake.host)["state"] == "kept"
    assert (system.read(MIGRATION), journal.load_profile(fake.host)) == ("0", PROFILE)


def test_late_confirmation_changes_nothing(fake, start):
    start(seconds=0.1).join()
    trial.confirm(fake.host)
    assert trial.status(fake.host)["state"] == "rolled-back"
    assert (system.read(MIGRATION), journal.load_profile(fake.host)) == ("1", journal.AS_FOUND)


def test_failure_is_reported(fake, start):
    fake.refuse(MIGRATION)
    start(seconds=300).join()
    assert trial.status(fake.host)["state"] == "failed"
    assert "timer_migration" in trial.status(fake.host)["error"]


@pytest.mark.parametrize(
    ("change", "interface", "needed"),
    [
        ("qdisc", "eth0", True),
        ("qdisc", "eth1", False),
        ("irq_cpu", "eth0", False),
        ("sysctl.net.ipv4.conf.all.rp_filter", "eth1", True),
        ("sysfs.class/net/eth0/mtu", "eth1", True),
    ],
)
def test_trial_is_for_the_link_under_the_ssh_session(fake, monkeypatch, change, interface, needed):
    monkeypatch.setattr("os.getpid", lambda: 30)
    fake.put("/proc/30/environ", "SUDO_USER=pi\0")
    fake.put("/proc/30/stat", "30 (a) name) S 20 30")
    fake.put("/proc/20/environ", "USER=pi\0SSH_CONNECTION=192.0.2.9 50000 192.0.2.1 22\0")
    fake.put("/sys/class/net/br0/lower_eth0", "")
    fake.replies["ip -j route get 192.0.2.9"] = '[{"dst": "192.0.2.9", "dev": "br0"}]'
    assert trial.is_needed([change], [interface]) == needed


LISTEN = """
import select, subprocess
from jitterlab.host.tuning import netlink
listener = netlink.subscribe("eth1")
for command in ("add eth10 type bridge", "set eth10 up", "add eth1 type bridge"):
    subprocess.run(["ip", "link", *command.split()], check=True)
    print(bool(select.select([listener], [], [], 0)[0]))
"""


@pytest.mark.lab
def test_listener_hears_only_its_own_interface():
    argv = ["unshare", "--net", sys.executable, "-c", LISTEN]
    assert subprocess.check_output(argv, text=True).split() == ["False", "False", "True"]
