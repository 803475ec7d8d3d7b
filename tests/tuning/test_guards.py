import pytest

from jitterlab.errors import InputError
from jitterlab.host import lock
from jitterlab.host.tuning import api, cell, guards, records
from jitterlab.host.tuning.target import Target
from support.fakehost import CPU

CONTEXT = {"interface": "eth1"}
CHANNELS = """Channel parameters for eth0:
Pre-set maximums:
RX:\t\tn/a
TX:\t\tn/a
Other:\t\t1
Combined:\t{}
Current hardware settings:
RX:\t\tn/a
TX:\t\tn/a
Other:\t\t1
Combined:\t1
"""


@pytest.mark.parametrize(
    ("settings", "context", "reason"),
    [
        ({"probe.cpu": 4}, {}, "probe.cpu: CPU 4 does not exist"),
        ({"irq_cpu": 9}, {}, "irq_cpu: CPU 9 does not exist"),
        ({"workqueue_cpus": "2-5"}, {}, "CPU 4-5 does not exist"),
        ({"cmdline.nohz_full": "3-4"}, {}, "cmdline.nohz_full: CPU 4 does not exist"),
        ({"cmdline.isolcpus": "domain,0-3"}, {}, "leaves no housekeeping CPU"),
        ({"cmdline.isolcpus": "0-N"}, {}, "0-3 leaves no housekeeping CPU"),
        ({"cmdline.nohz_full": "all"}, {}, "0-3 leaves no housekeeping CPU"),
        ({"cmdline.isolcpus": "4-N"}, {}, "would not take '4-N' as a list of CPUs, where N is 3"),
        ({"cmdline.isolcpus": "domain,N"}, {}, "would take all of 'domain,N' for flags"),
        ({"cmdline.rcu_nocbs": "2-9:1/2"}, {}, "CPU 4,6,8 does not exist"),
        ({"cmdline.irqaffinity": "housekeping"}, {}, "would not take 'housekeping'"),
        ({"irq_cpu": 1}, {"isolated_cpus": "0-3"}, "leaves no housekeeping CPU"),
        ({"shield": True}, {}, "needs systemd and cgroup v2"),
        ({"qdisc": "prio"}, {"interface": "eth9"}, "no interface 'eth9'; it has eth1"),
        ({"nic.channels": 4}, {}, "eth1 has at most 3"),
        ({"qdisc": "taprio", "nic.channels": 2}, {}, "taprio needs 3 transmit queues"),
        ({"qdisc": "taprio", "qdisc.window": "1ms"}, {}, "shorter than qdisc.cycle"),
        ({"qdisc": "cbs", "qdisc.reserved_rate": 10**9}, {}, "carries only 1000 Mbit/s"),
        ({"nic.vlan": 2}, {}, "needs a bench with a client and a server"),
    ],
)
def test_obstacle_is_named_and_nothing_changes(fake, settings, context, reason):
    first = fake.snapshot()
    assert reason in "; ".join(cell.obstacles(fake.host, settings, CONTEXT | context))
    assert fake.snapshot() == first
    assert not fake.host.state.exists()


def test_host_with_one_cpu_cannot_isolate(fake):
    fake.put(f"{CPU}/online", 0)
    assert cell.obstacles(fake.host, {"irq_cpu": "housekeeping"}, CONTEXT) == []
    assert "no housekeeping CPU" in cell.obstacles(fake.host, {"shield": True}, CONTEXT)[0]


@pytest.mark.parametrize(("most", "carries"), [(2, False), (4, True)])
def test_card_carries_mqprio_if_it_can_be_given_the_queues(fake, most, carries):
    fake.add_card("eth0", queues=1)
    fake.replies["ethtool -l eth0"] = CHANNELS.format(most)
    fake.replies["tc qdisc show dev eth0"] = "qdisc fq_codel 0: root refcnt 2"
    assert (cell.obstacles(fake.host, {"qdisc": "mqprio"}, {"interface": "eth0"}) == []) == carries


def test_kernel_without_the_qdisc(fake):
    fake.put("/proc/sys/kernel/osrelease", "6.12-rt")
    fake.put("/lib/modules/6.12-rt/modules.dep", "kernel/net/sched/sch_mqprio.ko.xz:")
    fake.put("/lib/modules/6.12-rt/modules.builtin", "kernel/net/sched/sch_prio.ko")
    for kind in ("mqprio", "prio"):
        assert cell.obstacles(fake.host, {"qdisc": kind}, CONTEXT) == []
    assert "module sch_cbs" in cell.obstacles(fake.host, {"qdisc": "cbs"}, CONTEXT)[0]


def test_red_hats_package_of_extra_modules_is_named(fake):
    fake.put("/proc/sys/kernel/osrelease", release := "5.14.0-362.el9_3.x86_64+rt")
    for kind in ("dep", "builtin"):
        fake.put(f"/lib/modules/{release}/modules.{kind}", "")
    found = cell.obstacles(fake.host, {"qdisc": "mqprio"}, CONTEXT)[0]
    assert "dnf install kernel-rt-modules-extra-5.14.0-362.el9_3.x86_64`" in found


def test_n_may_reach_cpus_that_are_not_plugged_in(fake):
    fake.put(f"{CPU}/possible", "0-7")
    listed = {"cmdline.nohz_full": "2-N", "cmdline.rcu_nocbs": "all"}
    assert guards.obstacles(fake.host, Target(listed, {})) == []
    (reason,) = guards.obstacles(fake.host, Target({"cmdline.isolcpus": "4-N"}, {}))
    assert "CPU 4-7 does not exist" in reason


def test_qdisc_of_the_hosts_own_is_not_destroyed(fake):
    fake.replies["tc qdisc show dev eth1"] = "qdisc htb 1: root refcnt 2 r2q 10"
    assert "of its own (htb 1:)" in cell.obstacles(fake.host, {"qdisc": "prio"}, CONTEXT)[0]


def test_governor_that_is_not_offered(fake):
    fake.put(f"{CPU}/cpufreq/policy0/scaling_available_governors", "performance powersave")
    fake.put(f"{CPU}/cpufreq/policy0/affected_cpus", "0 1 2 3")
    found = cell.obstacles(fake.host, {"power.governor": "performace"}, CONTEXT)
    assert "did you mean 'performance'" in found[0]


def request(**context):
    settings = {"workqueue_cpus": 0}
    return {"name": "mine", "settings": settings, "section": None, "context": context}


RESTORE = {"name": "", "settings": {}, "section": None, "context": {}}


def test_controller_needs_the_opt_in(fake):
    host, first = fake.host._replace(is_controller=True), fake.snapshot()
    with pytest.raises(InputError, match="allow_controller_tuning"):
        api.preflight(host, request(), allow_reboot=True, package_files=[])
    with pytest.raises(InputError, match="allow_controller_tuning"):
        api.apply(host, request(), "60s")
    assert fake.snapshot() == first
    assert api.apply(host, request(allow_controller_tuning=True), "60s")["changed"]
    with pytest.raises(InputError, match="allow_controller_tuning"):
        api.apply(host, RESTORE, "60s")


def test_host_that_measures_is_left_alone(fake, monkeypatch):
    monkeypatch.setattr(lock, "holder", lambda host: "overnight")
    for refused in (
        lambda: api.preflight(fake.host, request(), allow_reboot=True, package_files=[]),
        lambda: api.preflight(fake.host, RESTORE, allow_reboot=True, package_files=[]),
        lambda: api.apply(fake.host, request(), "60s"),
        lambda: api.verify(fake.host, request()),
        lambda: records.remove(fake.host),
    ):
        with pytest.raises(InputError, match="campaign 'overnight'"):
            refused()


def test_address_on_another_interface(fake):
    listed = '[{"ifname": "eth0", "addr_info": [{"local": "2001:db8::1"}]}]'
    fake.replies["ip -j address show"] = listed
    with pytest.raises(InputError, match="is on eth0, but the bench puts it on eth1"):
        api.apply(fake.host, request(interface="eth1", address="2001:DB8:0::1"), "60s")


def test_misspelt_sysctl_is_refused_by_preflight_and_verify(fake):
    misspelt = request() | {"settings": {"sysctl.kernel.timer_migraton": 0}}
    with pytest.raises(InputError, match=r"did you mean 'sysctl\.kernel\.timer_migration'"):
        api.preflight(fake.host, misspelt, allow_reboot=True, package_files=[])
    with pytest.raises(InputError, match=r"did you mean 'sysctl\.kernel\.timer_migration'"):
        api.verify(fake.host, misspelt)


def test_records_stay_while_they_are_needed_to_undo(fake):
    api.apply(fake.host, request(), "60s")
    with pytest.raises(InputError, match="still tuned"):
        records.remove(fake.host)
    api.apply(fake.host, RESTORE, "60s")
    records.remove(fake.host)
    assert not fake.host.home.exists()
