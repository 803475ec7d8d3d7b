"""Faults planted in a stand-in /proc and /sys. Guests have no cpufreq, idle states or ASPM."""

import grp
import json
import os
import pwd
import shutil
from dataclasses import asdict

import pytest

from jitterlab.audit import advice, checks
from jitterlab.errors import InputError
from jitterlab.host import versions
from jitterlab.host.audit import facts, limits
from jitterlab.host.tuning import system
from jitterlab.plan.planner import plan_experiment
from jitterlab.report.formats import as_yaml
from support.fakehost import CPU, FakeHost
from support.runs import cli

CLOCKS = "/sys/devices/system/clocksource/clocksource0"
LIMITS = "/etc/security/limits.conf"
USER = "nobody" if os.getuid() != pwd.getpwnam("nobody").pw_uid else "daemon"
TIDY = {
    "/proc/sys/kernel/osrelease": "6.12.9-rt",
    "/proc/sys/kernel/version": "#1 SMP PREEMPT_RT",
    "/proc/sys/kernel/sched_rt_runtime_us": -1,
    "/proc/sys/kernel/sched_rt_period_us": 1000000,
    "/proc/sys/kernel/timer_migration": 0,
    "/proc/2/comm": "kthreadd",
    "/proc/swaps": "Filename Type",
    "/proc/self/cgroup": "0::/user.slice",
    "/proc/irq/40/smp_affinity_list": 3,
    "/sys/fs/cgroup/user.slice/cpu.max": "max 100000",
    "/sys/kernel/debug/sched/fair_server/cpu3/runtime": 0,
    "/sys/kernel/mm/ksm/run": 0,
    f"{CPU}/isolated": 3,
    f"{CPU}/cpu0/topology/thread_siblings_list": 0,
    f"{CPU}/cpu0/cpufreq/scaling_governor": "performance",
    f"{CPU}/cpu0/cpuidle/state1/latency": 2,
    f"{CPU}/intel_pstate/no_turbo": 1,
    f"{CLOCKS}/current_clocksource": "tsc",
    f"{CLOCKS}/available_clocksource": "tsc hpet",
    "/sys/devices/pci0/link/l1_aspm": 0,
    LIMITS: f"{USER} - rtprio 98\n{USER} - memlock unlimited",
}
HOG = "77 (hog) R" + " 0" * 35 + " 3 60 1"
FAULTS = [
    ("virtual", "/sys/class/dmi/id/product_name", "VMware Virtual Platform"),
    ("kernel", "/proc/sys/kernel/version", "#1 SMP PREEMPT_DYNAMIC"),
    ("debug-kernel", "/proc/lockdep_stats", ""),
    ("clock-source", f"{CLOCKS}/current_clocksource", "hpet"),
    ("rtprio", "/etc/security/limits.d/z.conf", f"{USER} soft rtprio 10"),
    ("memlock", "/etc/security/limits.d/z.conf", f"{USER} hard memlock 64"),
    ("cpu-quota", "/sys/fs/cgroup/user.slice/cpu.max", "50000 100000"),
    ("idle-states", f"{CPU}/cpu0/cpuidle/state3/latency", 890),
    ("governor", f"{CPU}/cpu1/cpufreq/scaling_governor", "powersave"),
    ("turbo", f"{CPU}/intel_pstate/no_turbo", 0),
    ("rt-throttling", "/proc/sys/kernel/sched_rt_runtime_us", 950000),
    ("fair-server", "/sys/kernel/debug/sched/fair_server/cpu3/runtime", 50000000),
    ("smt", f"{CPU}/cpu0/topology/thread_siblings_list", "0,2"),
    ("no-isolation", f"{CPU}/isolated", ""),
    ("nmi-watchdog", "/proc/sys/kernel/nmi_watchdog", 1),
    ("numa-balancing", "/proc/sys/kernel/numa_balancing", 1),
    ("timer-migration", "/proc/sys/kernel/timer_migration", 1),
    ("rival", "/proc/99/comm", "power-profiles-"),
    ("huge-pages", "/sys/kernel/mm/transparent_hugepage/enabled", "[always] never"),
    ("ksm", "/sys/kernel/mm/ksm/run", 1),
    ("swap", "/proc/swaps", "Filename Type\n/swap file"),
    ("gpu-driver", "/sys/module/nvidia/version", "550.54"),
    ("dkms", "/var/lib/dkms/r8125/kernel-6.1.0-x86_64/module/r8125.ko", ""),
    ("card-bus", "/sys/class/net/eth2/wireless/x", ""),
    ("aspm", "/sys/devices/pci0/link/l1_aspm", 1),
    ("irq-unpinned", "/proc/irq/40/smp_affinity_list", "0-3"),
    ("irq-outranked", "/proc/77/task/77/stat", HOG),
]


@pytest.fixture
def host(tmp_path, monkeypatch):
    fake = FakeHost(tmp_path, monkeypatch)
    fake.add_card("eth2", device="pci0")
    fake.set_interrupts({40: "eth2"})
    fake.put_thread(50, "irq/40-eth2", allowed=[3], priority=50, ran_on=3)
    fake.replies["ethtool -c eth2"] = "Adaptive RX: off  TX: off\nrx-usecs: 0"
    fake.replies["ethtool --show-eee eth2"] = "EEE status: disabled"
    for name, value in TIDY.items():
        fake.put(name, value)
    return fake


def audit(interface="eth2"):
    return checks.findings(facts.read(USER, interface))


def codes(found):
    return [(finding.code, finding.severity == "unknown") for finding in found]


def test_a_tidy_host_has_no_finding_and_is_not_changed(host):
    before = host.snapshot()
    assert audit() == []
    assert host.snapshot() == before


@pytest.mark.parametrize(("code", "name", "value"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_each_fault_gives_exactly_its_finding(host, code, name, value):
    host.put(name, value)
    (finding,) = found = audit()
    assert codes(found) == [(code, False)]
    assert finding.settings or finding.remedy


@pytest.mark.parametrize(
    ("code", "command", "reply"),
    [
        ("coalescing", "-c", "Adaptive RX: off  TX: off\nrx-usecs: 3"),
        ("coalescing", "-c", "Adaptive RX: on  TX: off\nrx-usecs: 0"),
        ("eee", "--show-eee", "EEE status: enabled - active"),
    ],
)
def test_the_cards_own_knobs(host, code, command, reply):
    host.replies[f"ethtool {command} eth2"] = reply
    assert codes(audit(None)) == [(code, False)]


def test_a_state_that_is_disabled_or_barred_is_no_finding(host):
    host.put(f"{CPU}/cpu0/cpuidle/state3/latency", 890)
    host.put(f"{CPU}/cpu0/power/pm_qos_resume_latency_us", 10)
    host.put(f"{CPU}/cpu1/cpuidle/state3/latency", 890)
    host.put(f"{CPU}/cpu1/cpuidle/state3/disable", 1)
    assert audit() == []


def test_what_cannot_be_read_is_unknown_and_never_advised(host):
    host.replies.clear()
    for folder in ("/sys/kernel", "/sys/fs", "/sys/devices/system", "/sys/devices/pci0/link"):
        shutil.rmtree(system.path(folder))
    for folder in ("/etc", "/proc/sys", "/proc/irq", "/proc/2"):
        shutil.rmtree(system.path(folder))
    found = audit()
    assert {finding.severity for finding in found} == {"unknown"}
    assert {finding.code for finding in found} == {
        *("kernel", "clock-source", "rtprio", "memlock", "idle-states", "governor", "turbo"),
        *("irq-outranked", "coalescing", "eee", "aspm", "irq-unpinned", "cpu-quota", "smt"),
        *("rt-throttling", "fair-server", "no-isolation", "rival", "huge-pages", "ksm"),
    }
    assert advice.profile(list(map(asdict, found)), with_card=True)["settings"] == {}


def test_all_the_advice_is_ranked_and_makes_a_valid_experiment(host, tmp_path):
    for _, name, value in FAULTS:
        host.put(name, value)
    host.put("/proc/98/comm", "irqbalance")
    rows = list(map(asdict, audit()))
    ranks = [["high", "medium", "low"].index(row["severity"]) for row in rows]
    assert ranks == sorted(ranks)
    profile = advice.profile(rows, with_card=True)
    (tmp_path / "p.yml").write_text(as_yaml(profile))
    (tmp_path / "e.yml").write_text(as_yaml(advice.experiment("p.yml", with_card=True)))
    tuned = plan_experiment(str(tmp_path / "e.yml")).cells[-1]
    assert profile["settings"].keys() <= tuned.profile_settings.keys()
    assert "nic.aspm" not in advice.profile(rows, with_card=False)["settings"]


@pytest.mark.parametrize(
    ("text", "rtprio"),
    [
        ("", 0),
        ("* - rtprio 20 # all", 20),
        ("USER - rtprio 30\n@GROUP - rtprio 95\n* - rtprio 99", 30),
        ("@GROUP\t-\tRTPRIO\t95\n* - rtprio 1", 95),
        ("USER hard rtprio 95", 0),
        ("USER soft rtprio 95", 0),
        ("@other - rtprio 95", 0),
        ("USER - rtprio unlimited", 99),
        ("1000: - rtprio 95", None),
    ],
)
def test_limits_are_those_that_pam_would_set(host, text, rtprio):
    group = grp.getgrgid(pwd.getpwnam(USER).pw_gid).gr_name
    host.put(LIMITS, text.replace("USER", USER).replace("GROUP", group))
    assert limits.of_user(USER)["rtprio"] == rtprio


def test_roots_limits_say_nothing_of_the_user(host):
    assert codes(checks.findings(facts.read("root", "eth2"))) == [("limits", True)]


def test_a_wrong_name_is_refused(host):
    with pytest.raises(InputError, match="eth2"):
        audit("eth22")
    with pytest.raises(InputError, match="no user"):
        limits.of_user("no-such-user")


def test_versions_are_read_where_they_are_shown(host):
    host.put("/sys/class/dmi/id/bios_version", "F12")
    host.put("/proc/cpuinfo", "microcode\t: 0xf4\nmicrocode\t: 0xf4")
    host.put("/etc/os-release", 'PRETTY_NAME="Debian 12"')
    host.replies["ethtool -i eth2"] = "driver: igb\nversion: 6.1\nfirmware-version: 3.25"
    assert versions.of_machine() == {
        "bios": "F12",
        "microcode": "0xf4",
        "distribution": "Debian 12",
    }
    assert versions.of_card("eth2") == {"card_driver": "igb 6.1", "card_firmware": "3.25"}


def test_the_command_reads_this_machine_and_writes_advice_that_plans(tmp_path):
    rows = json.loads(cli("audit", "--json", "--out", tmp_path).stdout)
    assert all(row["read"] and row["why"] for row in rows)
    assert ("kernel" in [row["code"] for row in rows]) != ("PREEMPT_RT" in os.uname().version)
    assert len(plan_experiment(str(tmp_path / "test-advice.yml")).cells) == 4
    assert "exists" in cli("audit", "--out", tmp_path, code=2).output
