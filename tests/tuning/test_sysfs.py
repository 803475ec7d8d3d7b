"""Settings that are files: the catalog's entries, the family sysfs.PATH, and misspelt names."""

import json
import re

import pytest

from jitterlab.common.catalog import reference
from jitterlab.common.catalog.entry import KernelFile, Setting
from jitterlab.common.catalog.settings import SETTINGS, section_of
from jitterlab.common.catalog.values import OnOff
from jitterlab.errors import InputError
from jitterlab.host.tuning import cell, guards, journal, live, system
from jitterlab.host.tuning.knob import Knob
from jitterlab.host.tuning.target import Target
from jitterlab.plan.profiles import check_settings, load_profile
from support.fakehost import CPU

CONTEXT = {"interface": "eth1"}
RUN = "/sys/kernel/mm/ksm/run"
THP = "/sys/kernel/mm/transparent_hugepage/enabled"


def target(settings):
    return Target(check_settings(settings), CONTEXT)


def states(fake, settings):
    return {found["name"]: found["state"] for found in live.read(fake.host, target(settings))}


@pytest.fixture(autouse=True)
def files(fake):
    fake.put(RUN, 0)
    fake.put(THP, "always [madvise] never")
    for name in (
        *("vm/swappiness", "kernel/sched_rt_runtime_us", "kernel/softlockup_panic"),
        *("kernel/watchdog", "net/core/busy_poll", "net/core/netdev_budget", "net/ipv4/tcp_rmem"),
        *("net/ipv4/conf/eth0/forwarding", "net/ipv4/tcp_tw_reuse", "net/ipv4/tcp_early_demux"),
    ):
        fake.put(f"/proc/sys/{name}", 1)
    fake.put("/sys/block/vda/queue/scheduler", "[none] mq-deadline")


@pytest.mark.parametrize("section", ["sysctl", "irq", "nic", "qdisc", "cpuset"])
def test_a_new_setting_is_one_entry(fake, monkeypatch, section):
    file = KernelFile(f"{CPU}/*_pstate/no_turbo", switch=("1", "0"), absent="no turbo switch")
    entry = Setting("power.sprint", section, OnOff(), "Lets CPUs run over their base clock", file)
    monkeypatch.setitem(SETTINGS, entry.name, entry)
    wanted, path = {"power.sprint": "off"}, f"{CPU}/intel_pstate/no_turbo"

    assert section_of("power.sprint") == section
    with pytest.raises(InputError, match="sprint: expected true or false, not 'fast'"):
        check_settings({"power.sprint": "fast"})
    assert live.read(fake.host, target(wanted))[0]["note"] == "no turbo switch"
    fake.put(path, 0)
    assert states(fake, wanted) == {"power.sprint": "drifted"}
    assert live.apply(fake.host, target(wanted)) == ["power.sprint"]
    assert (system.read(path), states(fake, wanted)) == ("1", {"power.sprint": "applied"})
    assert live.apply(fake.host, target(wanted)) == []
    live.apply(fake.host, target({}))
    assert system.read(path) == "0"
    assert f"| `power.sprint` | true or false | {entry.meaning}. " in reference.page()


@pytest.mark.parametrize(
    "typed",
    [
        *("sysfs.kernel/mm/ksm/run: 1", "sysfs./kernel/mm/ksm/run: true"),
        *("sysfs./sys/kernel//mm/./ksm/run/: '1'", "sysfs.kernel.mm.ksm.run: 1"),
        *("sysfs: {/sys/kernel/mm/ksm/run: 1}", "sysfs: {kernel: {mm: {ksm: {run: 1}}}}"),
    ],
)
def test_a_path_has_one_spelling(tmp_path, typed):
    (tmp_path / "a.yml").write_text(f"settings:\n  {typed}")
    assert load_profile(str(tmp_path / "a.yml")).settings == {"sysfs.kernel/mm/ksm/run": 1}


@pytest.mark.parametrize("word", ["on", "off", "0e0", "010", "1.10", "0x60"])
def test_a_bare_word_stays_as_typed(tmp_path, word):
    name = "sysfs.bus/pci/devices/0000:00:1f.6/power/control"
    (tmp_path / "a.yml").write_text(f"settings:\n  {name}: {word}")
    settings = load_profile(str(tmp_path / "a.yml")).settings
    assert settings == {name: word} == check_settings(settings)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("kernel/../../etc/passwd", "stay inside /sys"),
        ("kernel..mm", "stay inside /sys"),
        ("/sys/kernel", "give a file's path"),
        ("bus.pci.devices.0000:00:1f.6.power.control", "give a file's path"),
        ("devices/**/control", "up to 4 patterns"),
        ("*/*/*/*/*", "up to 4 patterns"),
        ("kernel/" + "a" * 600, "limit of 512"),
        ("kernel/{isolated}", "unknown setting"),
    ],
)
def test_a_bad_path_is_refused_on_the_controller(path, message):
    with pytest.raises(InputError, match=message):
        check_settings({f"sysfs.{path}": 1})


@pytest.mark.parametrize(
    ("shown", "value", "state"),
    [
        ("always [madvise] never", "madvise", "applied"),
        ("always [madvise] never", "never", "drifted"),
        ("none (voluntary) full", "voluntary", "applied"),
        ("Y", True, "applied"),
        ("N", True, "drifted"),
        ("00000000,0000000e", "E", "applied"),
        ("00000001,00000000", 1, "drifted"),
        ("10", 1, "drifted"),
        ("", 0, "drifted"),
    ],
)
def test_a_file_is_read_in_the_kernels_spelling(fake, shown, value, state):
    fake.put(RUN, shown)
    assert list(states(fake, {f"sysfs.{RUN}": value}).values()) == [state]


def test_a_choice_is_put_back_as_its_word(fake):
    live.apply(fake.host, target({f"sysfs.{THP}": "never"}))
    assert system.read(THP) == "never"
    live.apply(fake.host, target({}))
    assert system.read(THP) == "madvise"


def test_a_glob_sets_each_real_file_once(fake):
    real = [f"/sys/devices/pci0000:00/0000:00:1f.{n}/power/control" for n in (0, 6)]
    system.path("/sys/bus/pci/devices").mkdir(parents=True)
    for number, path in enumerate([*real, real[0]]):
        fake.put(path, "auto")
        system.path(f"/sys/bus/pci/devices/{number}").symlink_to(system.path(path).parents[1])
    live.apply(fake.host, target({"sysfs.bus/pci/devices/*/power/control": "on"}))
    assert [Knob.from_key(key).subject for key in journal.Journal(fake.host).entries] == real
    assert [system.read(path) for path in real] == ["on", "on"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sysfs.kernel/out/timer_migration": 0}, "leads out of /sys"),
        ({"sysfs.kernel/o*/timer_migration": 0}, "leads out of /sys"),
        ({"sysfs.bus/pci/rescan": 1}, "is a trigger"),
        ({"sysfs.power/state": "freeze"}, "is a trigger"),
        ({"sysfs.kernel/mm/ksm/pages_shared": 1}, "is read-only"),
        ({"sysfs.kernel/mm/ksm": 1}, "is not a file"),
        ({"sysfs.kernel/debug/sched/features": "HRTICK"}, "cannot be verified"),
        ({f"sysfs.{THP}": "nevr"}, "did you mean 'never'"),
        ({"sysfs.block/vda/queue/scheduler": "mq_deadline"}, "did you mean 'mq-deadline'"),
        ({"sysfs.devices/virtual/workqueue/cpumask": 1, "workqueue_cpus": 1}, "both set"),
        ({"sysfs.kernel/mm/*/run": 1, f"sysfs.{RUN}": 2}, "both set"),
    ],
)
def test_what_cannot_be_verified_is_refused_before_any_change(fake, settings, message):
    system.path("/sys/kernel/out").symlink_to(system.path("/proc/sys/kernel"))
    fake.put("/sys/bus/pci/rescan", "")
    system.path("/sys/bus/pci/rescan").chmod(0o200)
    fake.put("/sys/kernel/mm/ksm/pages_shared", 0)
    system.path("/sys/kernel/mm/ksm/pages_shared").chmod(0o444)
    fake.put("/sys/power/state", "freeze")
    fake.put("/sys/kernel/debug/sched/features", "PLACE_LAG NO_HRTICK")
    with pytest.raises(InputError, match=message):
        live.apply(fake.host, target({"sysctl.vm.swappiness": 0, **settings}))
    assert system.read("/proc/sys/vm/swappiness") == "1"


@pytest.mark.parametrize(
    ("typed", "real"),
    [
        ("sysctl.kernel.timer_migraton", "sysctl.kernel.timer_migration"),
        ("sysctl.kernal.Timer-Migration", "sysctl.kernel.timer_migration"),
        ("sysctl.kernel.timer.migration", "sysctl.kernel.timer_migration"),
        ("sysctl.kernel.sched_rt_runtime", "sysctl.kernel.sched_rt_runtime_us"),
        ("sysctl.vm.swapiness", "sysctl.vm.swappiness"),
        ("sysctl.kernel.swappiness", "sysctl.vm.swappiness"),
        ("sysctl.net.busy_poll", "sysctl.net.core.busy_poll"),
        ("sysfs.kernel/mm/ksm/rnu", "sysfs.kernel/mm/ksm/run"),
        ("sysfs.kernel/mm.ksm/run", "sysfs.kernel/mm/ksm/run"),
        ("sysfs.kernel/mm/transparent_hugepages/enable", f"sysfs.{THP[5:]}"),
        ("sysfs.block/*/queue/schedular", "sysfs.block/*/queue/scheduler"),
    ],
)
def test_a_slip_is_an_error_that_offers_the_real_name(fake, typed, real):
    message = f"this host has no {typed}; did you mean '{real}'?"
    assert guards.obstacles(fake.host, target({typed: 0})) == [message]
    with pytest.raises(InputError, match=re.escape(message)):
        live.read(fake.host, target({typed: 0}))
    with pytest.raises(InputError, match=re.escape(message)):  # noqa: SIM117
        with cell.overridden(fake.host, {typed: 0}, CONTEXT):
            pass


@pytest.mark.parametrize(
    "name",
    [
        *("sysctl.kernel.sched_latency_ns", "sysctl.kernel.sched_rt_period_us"),
        *("sysctl.kernel.hardlockup_panic", "sysctl.kernel.nmi_watchdog"),
        *("sysctl.net.core.netdev_budget_usecs", "sysctl.net.ipv4.tcp_tw_recycle"),
        *("sysctl.net.ipv4.tcp_mem", "sysctl.net.ipv4.udp_early_demux"),
        *("sysctl.net.ipv6.conf.eth0.forwarding", "sysctl.net.ipv4.conf.eth2.forwarding"),
        *("sysfs.block/sda/queue/scheduler", "sysfs.class/net/eth1/queues/tx-7/xps_cpus"),
        "sysfs.devices/system/cpu/cpu*/cpufreq/boost",
    ],
)
def test_what_a_kernel_merely_lacks_is_unsupported(fake, name):
    assert states(fake, {name: 0}) == {name: "unsupported"}


def test_a_file_of_only_some_isolated_cpus_is_not_applied(fake):
    fake.put("/sys/kernel/debug/sched/fair_server/cpu3/runtime", 0)
    wanted = Target({"fair_server_runtime": "0"}, {"isolated_cpus": "2-3"})
    assert [found["state"] for found in live.read(fake.host, wanted)] == ["unsupported"]


def test_the_released_versions_knobs_keep_their_keys(fake):
    """A journal names each knob by its class and arguments."""
    runtime, policy = "/sys/kernel/debug/sched/fair_server/cpu3/runtime", f"{CPU}/cpufreq/policy0"
    for path in (runtime, f"{policy}/affected_cpus", f"{policy}/scaling_governor"):
        fake.put(path, 0)
    settings = {"fair_server_runtime": "1ms", "workqueue_cpus": 0, "power.governor": "performance"}
    assert [(json.loads(want.knob.key), want.value) for want in live.wants(target(settings))] == [
        (["File", "/proc/sys/kernel/sched_rt_runtime_us", ""], "-1"),
        (["File", runtime, ""], "1000000"),
        (["MaskFile", "/sys/devices/virtual/workqueue/cpumask", ""], "0"),
        (["File", f"{policy}/scaling_governor", ""], "performance"),
    ]
