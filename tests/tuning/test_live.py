"""Applying, reading and undoing settings, as the runner does between cells."""

import errno
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings, strategies

from jitterlab.errors import LabError
from jitterlab.host.tuning import cell, cpuset, journal, live, system
from jitterlab.host.tuning.target import Target
from support.fakehost import CPU

CONTEXT = {"interface": "eth1"}
MIGRATION = "/proc/sys/kernel/timer_migration"
RT_RUNTIME = "/proc/sys/kernel/sched_rt_runtime_us"


def apply(fake, wanted):
    return live.apply(fake.host, Target(wanted, CONTEXT))


def read(fake, wanted):
    return {reading["name"]: reading for reading in live.read(fake.host, Target(wanted, CONTEXT))}


@pytest.fixture
def power(fake):
    for policy, cpus in (("policy0", "0 1 2 3"), ("policy4", "")):
        fake.put(f"{CPU}/cpufreq/{policy}/affected_cpus", cpus)
        fake.put(f"{CPU}/cpufreq/{policy}/scaling_governor", "schedutil")
    for state, latency_us in enumerate((0, 2, 150)):
        fake.put(f"{CPU}/cpu3/cpuidle/state{state}/latency", latency_us)
        fake.put(f"{CPU}/cpu3/cpuidle/state{state}/disable", 0)
    for cpu in range(4):
        fake.put(f"/sys/kernel/debug/sched/fair_server/cpu{cpu}/runtime", 50_000_000)
    fake.put(RT_RUNTIME, 950_000)


_GROUPS = strategies.sampled_from(["isolated", "housekeeping", 1])
_PROFILES = strategies.fixed_dictionaries(
    {},
    optional={
        "irq_cpu": _GROUPS,
        "other_irq_cpus": _GROUPS,
        "workqueue_cpus": _GROUPS,
        "sysctl.kernel.timer_migration": strategies.integers(0, 1),
        "power.governor": strategies.sampled_from(["performance", "powersave"]),
        "power.max_idle_latency": strategies.sampled_from(["0", "10us"]),
        "fair_server_runtime": strategies.sampled_from(["0", "1ms"]),
    },
)


@settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))
@given(_PROFILES, _PROFILES)
def test_a_profile_leaves_nothing_of_the_one_before(fake, power, one, other):
    first = fake.snapshot()
    apply(fake, other)
    direct = fake.snapshot()
    apply(fake, {})
    assert fake.snapshot() == first
    apply(fake, one)
    apply(fake, other)
    assert fake.snapshot() == direct
    assert {reading["state"] for reading in read(fake, other).values()} <= {"applied"}
    assert apply(fake, other) == list(live.diff(fake.host, Target(other, CONTEXT))["after"]) == []
    apply(fake, {})
    assert fake.snapshot() == first


def test_power_settings_reach_the_right_files(fake, power):
    wanted = {"power.governor": "performance", "power.max_idle_latency": "2us"}
    apply(fake, wanted | {"fair_server_runtime": "1ms"})
    shown = [system.read(name) for name in system.glob(f"{CPU}/cpufreq/*/scaling_governor")]
    assert shown == ["performance", "schedutil"]
    assert [system.read(n) for n in system.glob(f"{CPU}/cpu3/cpuidle/*/disable")] == ["0", "0", "1"]
    runtimes = [system.read(n) for n in system.glob("/sys/kernel/debug/sched/*/*/runtime")]
    assert runtimes == ["50000000"] * 3 + ["1000000"]
    assert system.read(RT_RUNTIME) == "-1"


def test_the_fair_server_is_refused_beside_rt_throttling(fake, power):
    wanted = {"fair_server_runtime": "1ms", "sysctl.kernel.sched_rt_runtime_us": 900_000}
    (obstacle,) = cell.obstacles(fake.host, wanted, CONTEXT)
    assert "only with sysctl.kernel.sched_rt_runtime_us: -1" in obstacle


@pytest.mark.parametrize(
    "wanted",
    [
        {"power.governor": "performance"},
        {"power.max_idle_latency": "0"},
        {"fair_server_runtime": "0"},
        {"sysctl.kernel.no_such": 1},
        {"irq_priority": 90},
        {"nic.eee": False},
        {"nic.steering": "vlan"},
        {"qdisc.bulk_rate": "90%"},
    ],
    ids=lambda wanted: next(iter(wanted)),
)
def test_what_the_host_lacks_is_unsupported_with_a_reason(fake, wanted):
    first = fake.snapshot()
    assert cell.obstacles(fake.host, wanted, CONTEXT) == apply(fake, wanted) == []
    (reading,) = read(fake, wanted).values()
    assert (reading["state"], reading["found"]) == ("unsupported", None)
    assert reading["note"]
    assert fake.snapshot() == first


def test_bench_without_an_interface_flags_the_link_settings(fake):
    target = Target({"qdisc": "mqprio", "nic.vlan": 2, "irq_cpu": 1, "other_irq_cpus": 0}, {})
    live.apply(fake.host, target)
    flagged = {r["name"] for r in live.read(fake.host, target) if r["state"] == "unsupported"}
    assert flagged == {"qdisc", "nic.vlan", "irq_cpu"}
    assert fake.affinity(31) == "0"


def test_without_a_queue_of_its_own_the_probe_gets_all_of_the_cards(fake):
    apply(fake, {"irq_cpu": "isolated", "other_irq_cpus": "housekeeping"})
    assert [fake.affinity(n) for n in (9, 30, 31, 32, 33)] == ["0-2", "0-2", "3", "3", "3"]


def test_immovable_interrupt_is_named_and_not_tried_again(fake):
    wanted = {"irq_cpu": 3, "other_irq_cpus": 0}
    for number in (9, 31):
        fake.refuse(f"/proc/irq/{number}/smp_affinity_list")
    apply(fake, wanted)
    found = read(fake, wanted)
    assert found["irq_cpu"]["state"] == "unsupported"
    assert found["other_irq_cpus"]["state"] == "applied"
    assert "IRQ 9" in found["other_irq_cpus"]["note"]
    assert apply(fake, wanted) == []


@pytest.mark.parametrize("effective", ["0", ""], ids=["x86 before the move", "chip never says"])
def test_counters_decide_where_the_effective_affinity_cannot(fake, effective):
    fake.put("/proc/irq/31/effective_affinity_list", effective)
    fake.set_interrupts({31: "eth1"}, fired_on_cpu0=1000)
    apply(fake, {"irq_cpu": 3})
    fake.set_interrupts({31: "eth1"}, fired_on_cpu0=1001)
    assert read(fake, {"irq_cpu": 3})["irq_cpu"]["state"] == "applied"
    fake.set_interrupts({31: "eth1"}, fired_on_cpu0=1100)
    assert read(fake, {"irq_cpu": 3})["irq_cpu"]["state"] == "drifted"


def test_interrupt_that_inherited_our_default_is_given_the_first_one(fake):
    apply(fake, {"other_irq_cpus": 0})
    fake.put("/proc/irq/77/smp_affinity_list", 0)
    fake.set_interrupts({77: "xhci_hcd"})
    apply(fake, {})
    assert fake.affinity(77) == "0-3"


def test_drift_is_seen_and_repaired_without_losing_the_first_value(fake):
    wanted = {"irq_cpu": 3}
    apply(fake, wanted)
    fake.put("/proc/irq/32/smp_affinity_list", 1)
    reading = read(fake, wanted)["irq_cpu"]
    assert (reading["state"], reading["found"]) == ("drifted", "IRQ 32: 1")
    assert apply(fake, wanted) == ["irq_cpu"]
    apply(fake, {})
    assert fake.affinity(32) == "0-3"


def test_leftover_of_another_profile_reads_as_drift(fake):
    apply(fake, {"workqueue_cpus": 0})
    assert read(fake, {}) == {
        "workqueue_cpus": {
            "name": "workqueue_cpus",
            "wanted": None,
            "found": "0",
            "state": "drifted",
        }
    }


def test_cell_returns_to_the_provisioned_profile(fake):
    provisioned = journal.StoredProfile("mine", {"irq_cpu": 3, "workqueue_cpus": 0}, CONTEXT)
    journal.save_profile(fake.host, provisioned)
    cell.recover(fake.host)
    before = fake.snapshot()
    with cell.overridden(fake.host, {"irq_cpu": 1, "workqueue_cpus": None}, CONTEXT):
        assert fake.affinity(31) == "1"
        assert int(system.read("/sys/devices/virtual/workqueue/cpumask"), 16) == 0xF
    assert fake.snapshot() == before


def test_failed_override_is_undone(fake):
    first = fake.snapshot()
    fake.refuse("/sys/devices/virtual/workqueue/cpumask", errno.EINVAL)
    wanted = {"sysctl.kernel.timer_migration": 0, "workqueue_cpus": 0}
    with pytest.raises(LabError, match="workqueue_cpus: the kernel refuses"):
        cell.overridden(fake.host, wanted, CONTEXT).__enter__()
    assert fake.snapshot() == first


def test_dead_runner_is_recovered_from_but_not_after_a_reboot(fake, monkeypatch):
    apply(fake, {"sysctl.kernel.timer_migration": 0})
    cell.recover(fake.host)
    assert system.read(MIGRATION) == "1"
    apply(fake, {"sysctl.kernel.timer_migration": 0})
    monkeypatch.setattr(journal, "boot_id", lambda: "another boot")
    cell.recover(fake.host)
    assert system.read(MIGRATION) == "0"


def test_failed_undo_is_reported_and_kept_for_later(fake):
    apply(fake, {"sysctl.kernel.timer_migration": 0, "irq_cpu": 3})
    fake.refuse(MIGRATION, errno.EBUSY)
    with pytest.raises(LabError, match=r"cannot undo sysctl\.kernel\.timer_migration"):
        apply(fake, {})
    assert fake.affinity(31) == "0-3"
    fake.refusals.clear()
    apply(fake, {})
    assert system.read(MIGRATION) == "1"


def test_per_process_settings_touch_nothing(fake):
    host, wanted = fake.host._replace(is_controller=True), {"probe.cpu": "isolated"}
    with cell.overridden(host, wanted, CONTEXT):
        assert cell.obstacles(host, wanted, CONTEXT) == cell.read(host, wanted, CONTEXT) == []
        assert cell.placement(host, wanted, CONTEXT) == ([3], [0, 1, 2], None, None, "eth1")
    assert fake.commands == []
    assert not host.state.exists()


@pytest.mark.parametrize("remaining", [{}, {"shield": True}])
def test_irqbalance_is_started_again_outside_the_shield(fake, monkeypatch, remaining):
    """Debian's unit has ConditionCPUs=>1, which counts the CPUs that systemd may use."""
    fake.put("/run/systemd/system/unit", "")
    fake.put("/sys/fs/cgroup/cgroup.controllers", "cpuset")
    fake.put("/proc/400/comm", "irqbalance")
    for group in ("init.scope", "system.slice", "user.slice", "jitterlab-loads"):
        effective = f"/sys/fs/cgroup/{group}/cpuset.cpus.effective"
        for cpus in ("0", ""):
            command = f"systemctl set-property --runtime {group} AllowedCPUs={cpus}"
            fake.replies[command] = partial(fake.put, effective, cpus or "0-3")
        fake.put(effective, "0" if group == "jitterlab-loads" else "0-3")

    def start():
        if system.read("/sys/fs/cgroup/init.scope/cpuset.cpus.effective") != "0":
            fake.put("/proc/400/comm", "irqbalance")

    fake.replies["systemctl stop irqbalance.service"] = partial(fake.put, "/proc/400/comm", "")
    fake.replies["systemctl start --no-block irqbalance.service"] = start
    monkeypatch.setattr(cpuset.LoadCgroup, "undo", lambda *_: None)  # Only cgroups rmdir so.
    context = CONTEXT | {"housekeeping_cpus": 0}
    live.apply(fake.host, Target({"shield": True, "irq_cpu": 3}, context))
    assert system.processes() == {400: ""}
    live.apply(fake.host, Target(remaining, context))
    assert system.processes() == {400: "irqbalance"}
    assert live.diff(fake.host, Target(remaining, context))["after"] == {}


def test_a_knob_that_will_not_turn_back_is_not_forgotten(fake):
    apply(fake, {"sysctl.kernel.timer_migration": 0})
    fake.refuse(MIGRATION, errno.EPERM)
    with pytest.raises(LabError, match=r"cannot undo sysctl\.kernel\.timer_migration"):
        apply(fake, {})
    assert read(fake, {})["sysctl.kernel.timer_migration"]["state"] == "drifted"
    system.path(MIGRATION).unlink()
    apply(fake, {})
    assert not journal.Journal(fake.host).entries
