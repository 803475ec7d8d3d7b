"""Queues, rings, pause frames, ASPM, deferral and offload, on stand-ins that follow the drivers."""

import pytest

from jitterlab.common.shell import NOT_RUN
from jitterlab.errors import LabError
from jitterlab.host.tuning import cell, link, live, qdisc, system
from jitterlab.host.tuning.target import Target
from support.cards import CONTEXT, apply, read, take_qdiscs

NET = "/sys/class/net/eth1"
CHANNELS = "Pre-set maximums:\n{}\nCurrent hardware settings:\n{}\n"


def states(readings):
    return {reading["state"] for reading in readings.values()}


def test_i211_has_two_queues_though_sysfs_lists_eight_before_it_is_opened(fake):
    fake.add_card("eth1", queues=8)
    fake.put(f"{NET}/flags", "0x1002")
    fake.replies["ethtool -l eth1"] = CHANNELS.format(*["RX:\tn/a\nOther:\t1\nCombined:\t2"] * 2)
    (obstacle,) = cell.obstacles(fake.host, {"qdisc": "mqprio"}, CONTEXT)
    assert "mqprio needs 3 transmit queues and eth1 has 2" in obstacle


def test_card_with_one_receive_queue_is_given_only_more_transmit_queues(fake):
    fake.replies["ethtool -l eth1"] = CHANNELS.format("RX:\t1\nTX:\t8", "RX:\t1\nTX:\t3")
    fake.replies["ethtool -L eth1 rx 1 tx 5"] = lambda: fake.add_card("eth1", queues=5)
    assert cell.obstacles(fake.host, {"nic.channels": 5}, CONTEXT) == []
    assert states(apply(fake, {"nic.channels": 5})) == {"applied"}


@pytest.mark.parametrize(
    ("driver", "defeated"),
    [
        ("fec", ["mqprio", "taprio"]),
        ("bcmgenet", ["mqprio"]),
        ("st_gmac", ["mqprio", "taprio"]),
        ("igc", []),
    ],
)
def test_qdisc_that_cannot_separate_says_so(fake, driver, defeated):
    fake.replies["ethtool -i eth1"] = f"driver: {driver}\nversion: 6.12\n"
    tree = take_qdiscs(fake)
    for kind in ("mqprio", "taprio", "prio", "cbs", "etf"):
        reading = apply(fake, {"qdisc": kind})["qdisc"]
        assert reading["state"] == ("unsupported" if kind in defeated else "applied")
        assert (driver in reading.get("note", "")) == (kind in defeated)
    assert tree[0].split()[3] == ("prio" if defeated else "mqprio")


def test_refused_steering_is_no_change(fake):
    fake.replies["ethtool -k eth1"] = "Features for eth1:\nntuple-filters: off [fixed]\n"
    target = Target({"nic.steering": "peer"}, CONTEXT)
    assert live.diff(fake.host, target)["after"] == {}
    assert live.apply(fake.host, target) == []
    fake.replies["ethtool -n eth1"] = "1 RX rings available\nTotal 0 rules\n"
    assert live.apply(fake.host, target) == []
    assert states(read(fake, target.settings)) == {"unsupported"}


def test_rings_are_sized_and_a_rounded_size_is_a_change_but_not_applied(fake):
    size = {"rx": 256}
    sizes = "RX:\t\t{}\nRX Mini:\tn/a\nRX Jumbo:\tn/a\nTX:\t\t{}"
    fake.replies["ethtool -g eth1"] = lambda: CHANNELS.format(
        sizes.format(4096, 4096), sizes.format(size["rx"], 256)
    )
    for asked, taken in ((128, 128), (100, 104), (256, 256)):
        fake.replies[f"ethtool -G eth1 rx {asked}"] = lambda taken=taken: size.update(rx=taken)
    assert states(apply(fake, {"nic.ring.rx": 128, "nic.ring.tx": 256})) == {"applied"}
    apply(fake, {})
    assert live.apply(fake.host, Target({"nic.ring.rx": 100}, CONTEXT)) == ["nic.ring.rx"]
    assert "stays at 104" in read(fake, {"nic.ring.rx": 100})["nic.ring.rx"]["note"]
    apply(fake, {})
    assert size == {"rx": 256}
    obstacles = cell.obstacles(fake.host, {"nic.ring.rx": 8192}, CONTEXT)
    assert obstacles == ["nic.ring.rx: eth1 has at most 4096"]


def test_card_is_not_taken_for_restored_when_ethtool_is_gone(fake):
    def absent():
        raise LabError("ethtool is not installed", code=NOT_RUN)

    fake.replies["ethtool -a eth1"] = "Autonegotiate:\ton"
    fake.replies["ethtool -A eth1 autoneg off"] = lambda: fake.replies.update(
        {"ethtool -a eth1": "Autonegotiate:\toff"}
    )
    apply(fake, {"nic.pause.autoneg": False})
    fake.replies["ethtool -a eth1"] = absent
    with pytest.raises(LabError, match=r"cannot undo nic\.pause\.autoneg: ethtool is not"):
        apply(fake, {})


def test_pause_frames_are_forced_as_intels_drivers_need(fake):
    first = {"autoneg": "on", "rx": "on", "tx": "on"}
    pause = dict(first)

    def set_pause(name, value):
        pause[name] = value
        if pause["autoneg"] == "on":
            pause.update(first)

    shown = "Pause parameters for eth1:\nAutonegotiate:\t{autoneg}\nRX:\t\t{rx}\nTX:\t\t{tx}\n"
    fake.replies["ethtool -a eth1"] = lambda: shown.format(**pause)
    for name in first:
        for value in ("on", "off"):
            fake.replies[f"ethtool -A eth1 {name} {value}"] = lambda a=(name, value): set_pause(*a)
    assert states(apply(fake, {"nic.pause.rx": False, "nic.pause.tx": False})) == {"applied"}
    assert set(pause.values()) == {"off"}
    apply(fake, {})
    assert pause == first
    found = apply(fake, {"nic.pause.autoneg": True, "nic.pause.rx": False})
    assert found["nic.pause.rx"]["state"] == "unsupported"


def test_pause_frames_are_set_again_once_the_link_is_back(fake, monkeypatch):
    """e1000e takes its partner's offer whenever the link comes up, as after sizing a ring."""
    pause = {"rx": "on"}
    fake.replies["ethtool -a eth1"] = lambda: f"Autonegotiate:\toff\nRX:\t{pause['rx']}"
    fake.replies["ethtool -A eth1 rx off"] = lambda: pause.update(rx="off")
    monkeypatch.setattr(link, "wait_for_carrier", lambda _: pause.update(rx="on"))
    assert states(apply(fake, {"nic.pause.rx": False})) == {"applied"}


def test_offloaded_taprio_outlasts_the_reset_that_it_causes(fake):
    tree = qdisc.Qdisc("eth1")
    for clock, outlasts in (("clockid invalid flags 0x2", True), ("clockid TAI", False)):
        fake.replies["tc qdisc show dev eth1"] = f"qdisc taprio 100: root\n{clock}\tbase-time 0"
        fake.replies["tc qdisc del dev eth1 root"] = ""
        fake.put(f"{NET}/carrier_changes", 2)
        receipt = tree.write([])
        fake.put(f"{NET}/carrier_changes", 4)
        assert tree.holds([], receipt) == outlasts


def link_control(bits):
    """A configuration space with power management at 0x40, then PCI Express at 0xA0."""
    config = bytearray(256)
    config[0x34], config[0x40:0x42], config[0xA0], config[0xB0] = 0x40, b"\x01\xa0", 0x10, bits
    system.path(f"{NET}/device/config").write_bytes(config)


def test_aspm_is_turned_off_and_each_state_is_put_back(fake, monkeypatch):
    fake.add_card("eth1", device="0000:02:00.0")
    first = {"l0s_aspm": "0", "l1_aspm": "1", "l1_1_aspm": "0", "l1_2_aspm": "1", "l1_2_pcipm": "1"}
    for state, value in first.items():
        fake.put(f"{NET}/device/link/{state}", value)
    link_control(0x42)

    def shown():
        return {state: system.read(f"{NET}/device/link/{state}") for state in first}

    def write(name, value):
        fake.put(name, value)
        if shown()["l1_aspm"] == "0":
            for state in ("l1_1_aspm", "l1_2_aspm", "l1_2_pcipm"):
                fake.put(f"{NET}/device/link/{state}", 0)
        link_control(0x40 + int(shown()["l0s_aspm"]) + 2 * int(shown()["l1_aspm"]))

    monkeypatch.setattr(system, "write", write)
    assert apply(fake, {"nic.aspm": False})["nic.aspm"]["found"] == "off"
    assert set(shown().values()) == {"0"}
    assert states(apply(fake, {"nic.aspm": True})) == {"applied"}
    apply(fake, {})
    assert shown() == first


@pytest.mark.parametrize(("bits", "state"), [(0x42, "unsupported"), (0x40, "applied")])
def test_aspm_that_the_firmware_keeps_is_read_from_the_card(fake, bits, state):
    fake.add_card("eth1", device="0000:02:00.0")
    assert "not on a PCIe link" in read(fake, {"nic.aspm": False})["nic.aspm"]["note"]
    link_control(bits)
    assert states(apply(fake, {"nic.aspm": False})) == {state}


def test_deferral_needs_its_timeout(fake):
    names = [f"{NET}/napi_defer_hard_irqs", f"{NET}/gro_flush_timeout"]
    for name in names:
        fake.put(name, 0)
    wanted = {"nic.napi.defer_hard_irqs": 2}
    assert states(apply(fake, wanted | {"nic.napi.gro_flush_timeout": "2ms"})) == {"applied"}
    assert list(map(system.read, names)) == ["2", "2000000"]
    assert states(apply(fake, wanted)) == {"unsupported"}
    assert list(map(system.read, names)) == ["0", "0"]


@pytest.mark.parametrize(
    ("kind", "ending"), [("etf", "delta 300000 offload"), ("taprio", "750000 flags 0x2")]
)
def test_offload_needs_a_clock_that_is_in_step(fake, monkeypatch, kind, ending):
    wanted, tree = {"qdisc": kind, "qdisc.offload": True}, take_qdiscs(fake)
    fake.replies["ethtool -T eth1"] = "PTP Hardware Clock: none\n"
    assert "no PTP clock" in cell.obstacles(fake.host, wanted, CONTEXT)[0]
    fake.replies["ethtool -T eth1"] = "PTP Hardware Clock: 1\n"
    fake.put("/dev/ptp1", "")
    assert "cannot read the card's clock" in apply(fake, wanted)["qdisc.offload"]["note"]
    assert tree[-1].endswith(ending)
    for card_ns, state in ((37 * 10**9, "unsupported"), (5000, "applied")):
        monkeypatch.setattr(qdisc.time, "clock_gettime_ns", lambda id, ns=card_ns: ns * (id < 0))
        assert read(fake, wanted)["qdisc.offload"]["state"] == state
    assert apply(fake, wanted | {"qdisc": "prio"})["qdisc.offload"]["state"] == "unsupported"
    apply(fake, {})
    assert tree == []
