"""Clocks, kernel threads and memory. cpufreq is a model that follows drivers/cpufreq in 6.12."""

import errno
import os

import pytest

from jitterlab.errors import InputError
from jitterlab.host.tuning import cell, live, power, system
from jitterlab.host.tuning.target import Target
from jitterlab.plan.profiles import check_settings
from support.fakehost import CPU

EPP = "energy_performance_preference"
NO_TURBO = f"{CPU}/intel_pstate/no_turbo"


class Pstate:
    """intel_pstate: bounds are requests, turbo moves the top, and ``performance`` fixes the EPP."""

    def __init__(self, fake, monkeypatch, governor="powersave"):
        self.fake = fake
        first = {"scaling_governor": governor, EPP: "balance_power"}
        first |= {"scaling_min_freq": "0", "scaling_max_freq": str(2**31 - 1)}
        self.asked = {f"{CPU}/cpufreq/policy{cpu}": dict(first) for cpu in range(4)}
        self.plain_write = system.write
        monkeypatch.setattr(system, "write", self.write)
        monkeypatch.setattr(power, "_SETTLING_S", 0)
        fake.put(NO_TURBO, 0)
        self.show()

    def write(self, name, value):
        policy, _, file = name.rpartition("/")
        if policy not in self.asked:
            self.plain_write(name, value)
        elif file == EPP and self.asked[policy]["scaling_governor"] == "performance" != value:
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
        else:
            self.asked[policy][file] = str(value)
        self.show()

    def show(self):
        top = 2_400_000 if system.read(NO_TURBO) == "1" else 4_000_000
        for policy, asked in self.asked.items():
            upper = max(min(int(asked["scaling_max_freq"]), top), 800_000)
            shown = asked | {
                "affected_cpus": policy[-1],
                "scaling_driver": "intel_pstate",
                "cpuinfo_min_freq": 800_000,
                "cpuinfo_max_freq": top,
                "scaling_max_freq": upper,
                "scaling_min_freq": min(max(int(asked["scaling_min_freq"]), 800_000), upper),
            }
            if asked["scaling_governor"] == "performance":
                shown[EPP] = "performance"
            for file, value in shown.items():
                self.fake.put(f"{policy}/{file}", value)


def apply(fake, settings):
    target = Target(check_settings(settings), {})
    live.apply(fake.host, target)
    return {r["name"]: r.get("note", r["state"]) for r in live.read(fake.host, target)}


def each(pattern):
    return [system.read(name) for name in system.glob(f"{CPU}/{pattern}")]


def test_the_isolated_cpus_have_their_own_clock(fake, monkeypatch):
    Pstate(fake, monkeypatch)
    first = fake.snapshot()
    wanted = {
        "power.turbo": False,
        "power.governor": "powersave",
        "power.isolated.governor": "performance",
        "power.max_frequency": "1.2GHz",
        "power.isolated.max_frequency": "highest",
        "power.isolated.min_frequency": "highest",
        "power.energy_preference": "power",
        "power.isolated.energy_preference": "performance",
    }
    assert apply(fake, wanted) == dict.fromkeys(wanted, "applied")
    assert each("cpufreq/*/scaling_governor") == ["powersave"] * 3 + ["performance"]
    assert each("cpufreq/*/scaling_max_freq") == ["1200000"] * 3 + ["2400000"]
    assert each("cpufreq/*/scaling_min_freq") == ["800000"] * 3 + ["2400000"]
    assert each(f"cpufreq/*/{EPP}") == ["power"] * 3 + ["performance"]

    system.write(f"{CPU}/cpufreq/policy3/scaling_max_freq", 2_000_000)
    readings = live.read(fake.host, Target(check_settings(wanted), {}))
    assert [r["name"] for r in readings if r["state"] == "drifted"] == [
        "power.isolated.max_frequency"
    ]
    apply(fake, {})
    assert fake.snapshot() == first


@pytest.mark.parametrize("governor", ["powersave", "performance"])
def test_no_order_of_profiles_leaves_a_limit_behind(fake, monkeypatch, governor):
    Pstate(fake, monkeypatch, governor)
    first = fake.snapshot()
    for settings in (
        {"power.turbo": False},
        {"power.turbo": False, "power.max_frequency": "2GHz", "power.min_frequency": "2GHz"},
        {"power.max_frequency": "3.5GHz", "power.min_frequency": "3GHz"},
        {"power.governor": "performance"},
        {"power.governor": "performance", "power.energy_preference": "performance"},
        {"power.energy_preference": "performance"},
        {"power.governor": "powersave", "power.energy_preference": "power"},
    ):
        assert set(apply(fake, settings).values()) == {"applied"}
    apply(fake, {})
    assert fake.snapshot() == first


def test_what_the_driver_holds_back_is_not_applied(fake, monkeypatch):
    Pstate(fake, monkeypatch, "performance")
    wanted = {"power.turbo": False, "power.min_frequency": "3GHz"}
    found = apply(fake, wanted | {"power.energy_preference": "power"})
    assert found["power.min_frequency"] == "asked for 3000000, but it stays at 2400000"
    assert "needs the governor powersave" in found["power.energy_preference"]


@pytest.fixture
def shared_clock(fake):
    """One policy with steps, as on a Raspberry Pi 4."""
    for file, value in {
        "affected_cpus": "0 1 2 3",
        "scaling_governor": "ondemand",
        "scaling_driver": "cpufreq-dt",
        "scaling_available_frequencies": "600000 1000000 1500000 ",
        **dict.fromkeys(["cpuinfo_min_freq", "scaling_min_freq"], 600_000),
        **dict.fromkeys(["cpuinfo_max_freq", "scaling_max_freq"], 1_500_000),
    }.items():
        fake.put(f"{CPU}/cpufreq/policy0/{file}", value)


def test_cpus_that_share_a_clock_follow_the_isolated_one(fake, shared_clock):
    fake.put(f"{CPU}/cpufreq/boost", 1)
    both = dict.fromkeys(["power.governor", "power.isolated.governor"], "performance")
    for wanted in (both, {"power.isolated.governor": "performance"}):
        assert set(apply(fake, wanted | {"power.turbo": False}).values()) == {"applied"}
        assert each("cpufreq/*/scaling_governor") + each("cpufreq/boost") == ["performance", "0"]
    assert "takes no such hint" in str(apply(fake, {"power.energy_preference": "power"}))
    assert each("cpufreq/*/scaling_governor") + each("cpufreq/boost") == ["ondemand", "1"]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"power.governor": "a", "power.isolated.governor": "b"}, "CPUs 0-3 share a clock"),
        ({"power.min_frequency": "1200MHz"}, "only at 600MHz, 1000MHz, 1500MHz"),
        ({"power.min_frequency": "1000MHz", "power.max_frequency": "lowest"}, "above the upper"),
        ({"power.governor": "a", "sysfs.devices/*/cpu/*/*/scaling_governor": "a"}, "both set"),
    ],
)
def test_clocks_that_are_refused(fake, shared_clock, settings, reason):
    assert reason in cell.obstacles(fake.host, settings, {})[0]


def test_a_stored_clock_that_a_new_kernel_lacks_does_not_stop_the_rest(fake, shared_clock):
    stored = Target({"power.min_frequency": "1200MHz", "workqueue_cpus": 0}, {}, stored=True)
    assert "workqueue_cpus" in live.apply(fake.host, stored)


def test_a_preference_that_the_governor_rules_out(fake, monkeypatch):
    Pstate(fake, monkeypatch)
    wanted = {"power.isolated.governor": "performance", "power.energy_preference": "power"}
    assert "only with the governor powersave" in cell.obstacles(fake.host, wanted, {})[0]


def test_a_clock_has_one_spelling():
    for typed in ("1.1904GHz", "1190.4 mhz", "1190400kHz"):
        assert check_settings({"power.min_frequency": typed}) == {
            "power.min_frequency": "1190.4MHz"
        }
    for typed in (2400000, "2,4GHz", "2.4MHz0", "2400GHz", "max", True, ["1GHz"]):
        with pytest.raises(InputError, match="not a CPU's clock"):
            check_settings({"power.min_frequency": typed})


def test_a_resume_latency_of_zero_is_not_written_as_zero(fake):
    wanted = {"power.resume_latency": "20us", "power.isolated.resume_latency": 0}
    assert set(apply(fake, wanted).values()) == {"no CPU idle driver"}
    for cpu in range(4):
        fake.put(f"{CPU}/cpu{cpu}/cpuidle/state0/latency", 0)
        fake.put(f"{CPU}/cpu{cpu}/power/pm_qos_resume_latency_us", 0)
    assert set(apply(fake, wanted).values()) == {"applied"}
    assert each("*/power/pm_qos_*") == ["20", "20", "20", "n/a"]
    apply(fake, {})
    assert each("*/power/pm_qos_*") == ["0"] * 4


def test_only_the_kernels_own_threads_get_the_priority(fake, monkeypatch):
    names = {10: "ksoftirqd/0", 11: "rcuc/0", 12: "rcu_preempt", 13: "rcuop/0", 900: "ksoftirqd/1"}

    def schedule(pid, policy, parameters):
        fields = ["S", *["0"] * 40]
        fields[6] = "4194304" if pid == 900 else "69238848"
        fields[37:39] = parameters.sched_priority, policy
        fake.put(f"/proc/{pid}/comm", names[pid])
        fake.put(f"/proc/{pid}/stat", f"{pid} ({names[pid]}) {' '.join(map(str, fields))}")
        running[pid] = (policy, parameters.sched_priority)

    running = {}
    monkeypatch.setattr(os, "sched_setscheduler", schedule)
    for pid in names:
        schedule(pid, int(pid == 11), os.sched_param(int(pid == 11)))
    first = dict(running)
    found = apply(fake, {"ksoftirqd_priority": 2, "ktimers_priority": 3, "rcu_priority": 4})
    assert found["ktimers_priority"].startswith("no ktimers thread")
    assert running == first | {10: (1, 2), 11: (1, 4), 12: (1, 4)}
    apply(fake, {})
    assert running == first


def test_huge_pages_of_every_size_and_a_kernel_without_any(fake):
    name, folder = "memory.transparent_huge_pages", "/sys/kernel/mm/transparent_hugepage"
    fake.put("/sys/kernel/mm/ksm/run", 1)
    assert set(apply(fake, {name: "never", "memory.ksm": False}).values()) == {"applied"}
    assert system.read("/sys/kernel/mm/ksm/run") == "0"
    assert "built without" in apply(fake, {name: "always"})[name]
    fake.put(f"{folder}/enabled", "always madvise [never]")
    fake.put(f"{folder}/hugepages-64kB/enabled", "[always] inherit madvise never")
    assert live.read(fake.host, Target({name: "never"}, {}))[0]["state"] == "drifted"


def test_the_fair_server_under_secure_boot(fake):
    fake.put("/sys/kernel/debug/sched/fair_server/cpu3/runtime", 50_000_000)
    fake.put("/sys/kernel/security/lockdown", "none [integrity] confidentiality")
    (note,) = apply(fake, {"fair_server_runtime": 0}).values()
    assert "Secure Boot" in note
