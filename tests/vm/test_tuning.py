"""Guards, roles, qdiscs and profiles on one pair of guests. The order spares reboots."""

import json
import time

import pytest

from jitterlab.common.boot_id import boot_id
from jitterlab.store.record import read_records
from support.guests import running_lab
from support.tuning import (
    PROBE,
    affinities,
    failure,
    live_state,
    ping,
    priority_packets,
    queue_irqs,
    states,
    write_profile,
)

pytestmark = pytest.mark.vm

ONLY_CLIENT = ("--limit", "client")


@pytest.fixture(scope="module")
def lab(tmp_path_factory, static_probe):
    folder = tmp_path_factory.mktemp("lab")
    with running_lab(folder, ("client", "server"), rt_installed=True, lifetime="3h") as lab:
        for role in ("client", "server"):
            lab[role].put(static_probe, PROBE)
            lab[role].ssh(f"chmod +x {PROBE}")
        yield lab


@pytest.fixture
def client(lab):
    return lab["client"]


def provision(lab, profile, *arguments, **variables):
    return lab.playbook("provision", *ONLY_CLIENT, *arguments, profile=profile, **variables)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(1)


def assert_probe_has_the_priority_queue(lab):
    client, peer = lab["client"], lab["server"].address
    respond = f"systemd-run --unit echo {PROBE} respond --bind {peer} --duration 3h"
    lab["server"].ssh(f"{respond}; until ss -Hlun | grep -q {peer}; do sleep 1; done")
    before = priority_packets(client)
    summary = ping(client, peer, "--socket-priority 4")
    assert summary["received"] == summary["sent"] > 0
    assert ping(client, peer, count=20)["received"] > 0  # Ordinary traffic passes, elsewhere.
    assert priority_packets(client) - before == summary["sent"]


@pytest.mark.parametrize(
    ("settings", "variables", "reason"),
    [
        ({"irq_cpu": 7}, {}, "irq_cpu: CPU 7 does not exist"),
        ({}, {"isolated_cpus": "0-1"}, "leaves no housekeeping CPU"),
        ({"nic.channels": 2}, {}, "mqprio needs 3 transmit queues and eth1 has 2"),
        ({}, {"allow_reboot": False}, "set allow_reboot=true"),
    ],
    ids=["no such CPU", "no housekeeping", "qdisc", "reboot"],
)
def test_guard_fires_before_any_change(lab, client, tmp_path, settings, variables, reason):
    before, boot = live_state(client), client.boot_id()
    profile = write_profile(tmp_path, settings, extends="rt-isolation")
    play = provision(lab, profile, check=False, **{"allow_reboot": True, **variables})
    assert reason in failure(play)
    assert (live_state(client), client.boot_id()) == (before, boot)
    assert client.ssh("ls /var/lib/jitterlab/state", check=False) == ""


def test_controller_is_tuned_only_on_opt_in(lab, client, tmp_path):
    """The guest plays the controller, by showing the controller's boot id as its own."""
    profile = write_profile(tmp_path, {"sysctl.kernel.timer_migration": 0})
    shown = "/proc/sys/kernel/random/boot_id"
    client.ssh(f"echo {boot_id()} >/run/boot_id && mount --bind /run/boot_id {shown}")
    try:
        assert "the controller's own kernel" in failure(provision(lab, profile, check=False))
        assert client.ssh("sysctl -n kernel.timer_migration") == "1\n"
        provision(lab, profile, allow_controller_tuning=True)
        assert client.ssh("sysctl -n kernel.timer_migration") == "0\n"
        lab.playbook("restore", *ONLY_CLIENT, allow_controller_tuning=True)
        assert client.ssh("sysctl -n kernel.timer_migration") == "1\n"
    finally:
        client.ssh(f"umount {shown}; rm -r /var/lib/jitterlab")


def test_check_mode_names_the_changes_and_makes_none(lab, client):
    before = live_state(client)
    play = provision(lab, "rt-isolation", "--check", allow_reboot=True)
    assert "would change nic.channels" in play.output
    assert play.changed["client"] > 0
    assert live_state(client) == before
    assert client.ssh("ls /var/lib/jitterlab/state", check=False) == ""


def test_refused_value_leaves_nothing_half_done(lab, client, tmp_path):
    before = live_state(client)
    profile = write_profile(tmp_path, {"qdisc": "mqprio", "sysctl.kernel.timer_migration": 9})
    assert "the kernel refuses '9'" in failure(provision(lab, profile, check=False))
    assert live_state(client) == before


def test_roles_add_up_and_restore_undoes_them(lab, client, tmp_path):
    client.ssh("apt-get -qy install irqbalance && systemctl restart irqbalance")
    parts = {
        "nic": {"nic.channels": 4, "nic.offload.tso": False, "nic.coalesce.rx-usecs": 0},
        "qdisc": {"qdisc": "mqprio"},
        "sysctl": {"sysctl.kernel.sched_rt_runtime_us": 900000, "power.governor": "performance"},
        "cpuset": {"shield": True},
        "irq": {"irq_cpu": 1},
    }

    def run_roles(**parts):
        tasks = [
            {"include_role": {"name": role}, "vars": {f"{role}_settings": settings}}
            for role, settings in parts.items()
        ]
        play = {"hosts": "client", "gather_facts": False, "tasks": tasks}
        (tmp_path / "roles.yml").write_text(json.dumps([play]))
        lab.playbook(tmp_path / "roles.yml")

    before = live_state(client)
    run_roles(**parts)

    tuned = live_state(client)
    assert "tcp-segmentation-offload: off" in tuned["card"]
    assert "(2:3)" in tuned["qdiscs"]
    assert "sched_rt_runtime_us:900000" in tuned["sysctls"]
    assert tuned["allowed CPUs"].split()[1::2] == ["0", "0"]
    assert (before["irqbalance"], tuned["irqbalance"]) == ("1\n", "0\n")
    found = states(lab.playbook("verify", *ONLY_CLIENT))
    assert found.keys() == {"irqbalance"}.union(*parts.values())
    assert [name for name in found if found[name] != "applied"] == ["power.governor"]

    run_roles(irq={})
    wait_until(lambda: live_state(client)["irqbalance"] == "1\n")
    assert live_state(client) | {"irqs": "", "irqbalance": "0\n"} == tuned | {"irqs": ""}
    run_roles(irq=parts["irq"])

    lab.playbook("restore", *ONLY_CLIENT)
    wait_until(lambda: live_state(client)["irqbalance"] == "1\n")
    # irqbalance decides again where interrupts go.
    assert live_state(client) | {"irqs": ""} == before | {"irqs": ""}
    client.ssh("systemctl disable --now irqbalance")


@pytest.mark.parametrize("qdisc", ["cbs", "etf", "taprio"])
def test_qdisc_carries_the_probe_in_its_priority_queue(lab, client, tmp_path, qdisc):
    """mqprio and prio with tbf are those of the profiles."""
    provision(lab, write_profile(tmp_path, {"qdisc": qdisc}))
    shown = client.ssh(f"tc qdisc show dev {client.interface}")
    assert {kind for kind in ("cbs", "etf", "taprio") if f"qdisc {kind} " in shown} == {qdisc}
    assert_probe_has_the_priority_queue(lab)


def test_vlan_tags_the_probe_with_its_priority(lab, client, tmp_path):
    settings = {"qdisc": "mqprio", "nic.vlan": 2, "nic.vlan_priority_map": "4:6"}
    lab.playbook("provision", profile=write_profile(tmp_path, settings))
    assert_probe_has_the_priority_queue(lab)
    server = lab["server"]
    server.ssh("apt-get -qy install tcpdump")
    watch = f"tcpdump -Q in -c 1 -eni {server.interface} vlan and udp"
    server.ssh(f"systemd-run --unit watch -p RuntimeMaxSec=600 sh -c '{watch} >/run/frame'")
    wait_until(
        lambda: ping(client, server.address, "--socket-priority 4") and server.ssh("cat /run/frame")
    )
    assert "vlan 2, p 6" in server.ssh("cat /run/frame")
    lab.playbook("restore")
    assert "eth1.2" not in client.ssh("ip link")


@pytest.mark.parametrize("variant", ["", "-prio"])
def test_no_rt(lab, client, variant):
    provision(lab, f"no-rt{variant}")
    assert "PREEMPT_RT" not in client.ssh("uname -v")
    assert_probe_has_the_priority_queue(lab)


def test_experiment_across_a_stock_and_an_rt_profile(lab, tmp_path):
    lab["server"].ssh("systemctl stop echo", check=False)
    experiment = {
        "probe": {"mode": "ping", "period": "20ms", "timeout": "10s"},
        "duration": "3s",
        "repeats": 1,
        "seed": 0,  # Puts the stock kernel first, which spares a reboot.
        "matrix": [
            {"profile": ["no-rt"]},
            {"profile": ["rt-isolation"], "server.settings.irq_cpu": ["isolated", "housekeeping"]},
        ],
    }
    (tmp_path / "kernels.yml").write_text(json.dumps(experiment))
    lab.playbook(
        "experiment",
        experiment=tmp_path / "kernels.yml",
        campaign="kernels",
        data_dir=tmp_path,
        allow_reboot=True,
    )
    runs = read_records(tmp_path / "raw" / "kernels")
    assert [(run.status, run.reasons) for run in runs] == [("valid", [])] * 3
    server_irq_cpus = []
    for run in runs:
        tuned = run.factors["profile"] == "rt-isolation"
        assert run.origin["kind"] == "emulated"
        assert run.counts["received"] > 0
        for role in ("client", "server"):
            proof = run.proof[role]
            readings = {reading["name"]: reading for reading in proof["after"]["settings"]}
            assert proof["before"]["kernel"]["preempt_rt"] == tuned
            assert (proof["probe"]["cpus"] == [1]) == ("shield" in readings) == tuned
            assert readings["qdisc"]["state"] == "applied"
        server_irq_cpus += [readings["irq_cpu"]["found"]] if tuned else []
    assert sorted(server_irq_cpus) == ["0", "1"]


@pytest.fixture(scope="module")
def normal(lab):
    """The client's state under rt-normal."""
    provision(lab, "rt-normal", allow_reboot=True)
    return live_state(lab["client"])


def test_rt_profiles_leave_nothing_of_one_another(lab, client, normal):
    assert "PREEMPT_RT" in normal["kernel"]
    assert_probe_has_the_priority_queue(lab)
    irqs = queue_irqs(client)
    for profile in ("rt-affinities", "rt-isolation", "rt-isolation-prio", "rt-affinities-prio"):
        provision(lab, profile)
        state, placed = live_state(client), affinities(client)
        assert placed[irqs["input.0"]] == "1"
        assert state["allowed CPUs"].split()[1] == ("0" if "isolation" in profile else "0-1")
        assert ("qdisc tbf 130: dev eth1" in state["qdiscs"]) == profile.endswith("-prio")
        assert_probe_has_the_priority_queue(lab)
    provision(lab, "rt-normal-prio")
    assert_probe_has_the_priority_queue(lab)
    provision(lab, "rt-normal")
    assert live_state(client) == normal


def test_verify_says_what_another_profile_would_take(lab):
    found = states(lab.playbook("verify", *ONLY_CLIENT, profile="rt-tickless", check=False))
    assert (found["kernel"], found["qdisc"]) == ("applied", "applied")
    assert found["shield"] == "drifted"
    assert found["cmdline.nohz_full"] in ("drifted", "reboot-needed")


def test_rt_tickless_survives_a_reboot(lab, client):
    provision(lab, "rt-tickless-prio", allow_reboot=True)
    assert_probe_has_the_priority_queue(lab)
    provision(lab, "rt-tickless")
    before = live_state(client)
    client.ssh("systemctl enable irqbalance", check=False)  # Where an earlier test installed it.
    client.reboot()
    client.ssh("systemctl disable irqbalance", check=False)
    after = live_state(client)
    assert after | {"cmdline": ""} == before | {"cmdline": ""}
    assert client.ssh("cd /sys/devices/system/cpu && cat isolated nohz_full") == "1\n1\n"
    assert "timer_migration:0" in after["sysctls"]
    assert after["irqbalance"] == "0\n"
    assert_probe_has_the_priority_queue(lab)
    lab.playbook("verify", *ONLY_CLIENT)


def test_tuning_holds_across_a_link_flap_and_sleeps_otherwise(lab, client):
    irq = queue_irqs(client)["input.0"]
    pid = client.ssh("systemctl show -P MainPID jitterlab-tuning").strip()

    def wake_ups():
        return client.ssh(f"cat /proc/{pid}/wchan; grep ctxt /proc/{pid}/status")

    def is_asleep():
        before = wake_ups()
        time.sleep(5)
        return wake_ups() == before

    wait_until(is_asleep)
    asleep = wake_ups()
    client.ssh("ip link set lo mtu 60000 && ip link set lo mtu 65536")
    assert_probe_has_the_priority_queue(lab)
    assert wake_ups() == asleep

    # virtio keeps its interrupts over a flap. Do what a driver that frees them would.
    lose = f"echo 0 >/proc/irq/{irq}/smp_affinity_list && chrt -f -p 50 $(pgrep ^irq/{irq}-)"
    client.ssh(f"ip link set eth1 down && {lose} && ip link set eth1 up")
    wait_until(lambda: client.ssh(f"ps -o rtprio= $(pgrep ^irq/{irq}-)").strip() == "90")
    assert affinities(client)[irq] == "1"
    wait_until(is_asleep)


def test_missing_address_is_added_and_follows_a_replugged_card(lab, client):
    client.ssh("ip address flush dev eth1 && ip link set eth1 down")
    provision(lab, "rt-tickless")
    assert_probe_has_the_priority_queue(lab)
    device = client.ssh("basename $(readlink /sys/class/net/eth1/device)").strip()
    client.ssh(f"cd /sys/bus/virtio/drivers/virtio_net; echo {device} >unbind; echo {device} >bind")
    wait_until(lambda: lab.playbook("verify", *ONLY_CLIENT, check=False).returncode == 0)
    assert_probe_has_the_priority_queue(lab)


def test_nothing_is_left_of_rt_tickless(lab, client, normal):
    provision(lab, "rt-normal", allow_reboot=True)
    assert live_state(client) | {"cmdline": ""} == normal | {"cmdline": ""}
    assert "nohz_full" not in client.ssh("cat /proc/cmdline")
