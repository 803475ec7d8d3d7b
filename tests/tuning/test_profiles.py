import re

import pytest

from jitterlab.errors import InputError
from jitterlab.host.tuning.target import Target
from jitterlab.plan.profiles import check_settings, host_wide, load_profile, needs_reboot

SHIPPED = ["no-rt", "rt-normal", "rt-affinities", "rt-isolation", "rt-tickless"]


@pytest.mark.parametrize("name", SHIPPED)
def test_prio_variant_differs_only_in_its_queueing(name):
    plain, variant = load_profile(name).settings, load_profile(f"{name}-prio").settings
    assert (plain["qdisc"], variant["qdisc"]) == ("mqprio", "prio")
    differing = {key for key in plain | variant if plain.get(key) != variant.get(key)}
    assert differing <= {"qdisc", "qdisc.bulk_rate", "nic.steering"}


def test_rt_tickless_spells_out_the_cpus(fake):
    fake.put("/sys/devices/system/cpu/online", "0-7")
    target = Target(load_profile("rt-tickless").settings, {"isolated_cpus": "4-7"})
    assert set(target.cmdline()) == {
        *("isolcpus=domain,managed_irq,4-7", "nohz_full=4-7", "rcu_nocbs=4-7", "rcu_nocb_poll"),
        *("irqaffinity=0-3", "skew_tick=1", "nosoftlockup", "nowatchdog"),
        *("cpuidle.off=1", "cpufreq.off=1"),
    }


def test_child_overrides_and_null_removes(tmp_path):
    (tmp_path / "base.yml").write_text("extends: rt-isolation\nsettings: {irq_priority: 70}")
    (tmp_path / "mine.yml").write_text("extends: base\nsettings: {shield: null, probe: {cpu: 2}}")
    name, settings = load_profile(str(tmp_path / "mine.yml"))
    assert name == "mine"
    assert (settings["irq_priority"], settings["probe.cpu"], settings["kernel"]) == (70, 2, "rt")
    assert "shield" not in settings


def test_profile_beside_an_experiment_may_extend_the_one_it_hides(tmp_path):
    (tmp_path / "profiles").mkdir()
    (tmp_path / "profiles/no-rt.yml").write_text("extends: no-rt\nsettings: {nic.eee: off}")
    settings = load_profile("no-rt", beside=tmp_path / "experiment.yml").settings
    assert (settings["kernel"], settings["nic.eee"]) == ("stock", False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: b", "circle: a -> b -> a"),
        ("extends: ./a.yml", "circle: a -> a"),
        (
            "extends: rt-isolaton",
            "a.yml: unknown profile 'rt-isolaton'; did you mean 'rt-isolation'",
        ),
        ("setings: {}", "did you mean 'settings'"),
        ("settings: [shield]", "settings: should be a valid dictionary"),
        ("settings: {irq_cpus: 1}", "a.yml: unknown setting 'irq_cpus'; did you mean 'irq_cpu'"),
    ],
)
def test_bad_file_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "a.yml").write_text(text)
    (tmp_path / "b.yml").write_text("extends: a")
    with pytest.raises(InputError, match=re.escape(message)):
        load_profile(str(tmp_path / "a.yml"))


@pytest.mark.parametrize(
    ("name", "written", "meant"),
    [
        ("other_irq_cpus", [2, "0 - 1"], "0-2"),
        ("irq_cpu", "3", 3),
        ("shield", "off", None),
        ("irqbalance", "No", False),
        ("cmdline.quiet", False, None),
        ("cmdline.isolcpus", ["domain", "isolated"], "domain,isolated"),
        ("sysctl.kernel.timer_migration", False, 0),
        ("sysctl.net.ipv4.tcp_rmem", "1\t2  3", "1 2 3"),
        ("qdisc.bulk_rate", "1.5 Mbit/s", 1_500_000),
        ("qdisc.bulk_rate", "90 %", "90%"),
        ("qdisc.window", "0.25ms", "250us"),
        ("nic.vlan_priority_map", "4:6, 3:5", "4:6 3:5"),
    ],
)
def test_value_gets_one_spelling_that_reads_back(name, written, meant):
    assert check_settings({name: written}) == {name: meant} == check_settings({name: meant})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kernel", "realtime"),
        ("kernel", ["rt"]),
        ("irq_cpu", "2-3"),
        ("irq_cpu", -1),
        ("irq_cpu", True),
        ("irq_cpu", "isolate"),
        ("irq_priority", 100),
        ("irq_priority", 9.5),
        ("workqueue_cpus", "3-1"),
        ("workqueue_cpus", ""),
        ("shield", {}),
        ("cmdline.isolcpus", "nohz, domain, 3"),
        ("cmdline.x", "$(reboot)"),
        ("cmdline.a b", 1),
        ("sysctl.kernel/../../etc.passwd", 1),
        ("sysctl.kernel.hostname", ""),
        ("qdisc.bulk_rate", 100),
        ("qdisc.bulk_rate", "100%"),
        ("qdisc.cycle", 1000),
        ("nic.vlan", 4095),
        ("nic.vlan_priority_map", "4:8"),
        ("sysctl.NAME", 1),
        ("address", "192.0.2.1/24"),
    ],
)
def test_bad_value_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=re.escape(name)):
        check_settings({name: value})


def test_settings_are_classified():
    settings = {"probe.cpu": 1, "kernel": "rt", "cmdline.quiet": True, "qdisc": None, "irq_cpu": 0}
    assert list(host_wide(settings)) == ["kernel", "cmdline.quiet", "irq_cpu"]
    assert list(filter(needs_reboot, settings)) == ["kernel", "cmdline.quiet"]
