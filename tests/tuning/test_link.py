"""The card's knobs that virtio lacks, against ethtool's output formats, and the qdisc trees."""

import pytest

from jitterlab.common.catalog.network import QDISCS
from jitterlab.host.tuning import live, qdisc
from jitterlab.host.tuning.target import Target

CONTEXT = {"interface": "eth1", "address": "192.0.2.1", "peer_address": "192.0.2.2"}


def apply(fake, wanted):
    target = Target(wanted, CONTEXT)
    live.apply(fake.host, target)
    return {reading["name"]: reading["state"] for reading in live.read(fake.host, target)}


def switch(fake, show, shown_after):
    """Let each command in ``shown_after`` change what ``show`` prints. It starts as the first."""
    fake.replies[show] = next(iter(shown_after.values()))
    for command, text in shown_after.items():
        fake.replies[command] = lambda text=text: fake.replies.update({show: text})


def test_eee_is_turned_off_and_on_again(fake):
    shown = "EEE settings for eth1:\n\tEEE status: {}\n\tTx LPI: 0 (us)\n"
    states = {"on": "enabled - inactive", "off": "disabled"}
    commands = {f"ethtool --set-eee eth1 eee {k}": shown.format(v) for k, v in states.items()}
    switch(fake, "ethtool --show-eee eth1", commands)
    assert apply(fake, {"nic.eee": False}) == {"nic.eee": "applied"}
    apply(fake, {})
    assert [c for c in fake.commands if "--set" in c] == list(commands)[::-1]


def test_value_that_the_driver_rounds_is_unsupported_and_written_once(fake):
    shown = (
        "Coalesce parameters for eth1:\nAdaptive RX: n/a  TX: n/a\nrx-usecs: {}\ntx-usecs: n/a\n"
    )
    commands = {"ethtool -C eth1 rx-usecs 3": shown.format(3)}
    switch(fake, "ethtool -c eth1", commands | {"ethtool -C eth1 rx-usecs 5": shown.format(4)})
    wanted = {f"nic.coalesce.{k}": v for k, v in {"rx-usecs": 5, "tx-usecs": 0}.items()}
    wanted["nic.coalesce.adaptive-rx"] = False
    for _ in range(2):
        assert set(apply(fake, wanted).values()) == {"unsupported"}
    apply(fake, {})
    assert [c.split()[-1] for c in fake.commands if " -C " in c] == ["5", "3"]


def test_steering_adds_rules_and_removes_only_its_own(fake):
    filters = {7: "Rule Type: Raw Ethernet"}
    fake.replies["ethtool -n eth1"] = lambda: (
        "3 RX rings available\n\n"
        + "".join(f"Filter: {slot}\n\t{text}\n\n" for slot, text in filters.items())
    )
    for slot, kind in enumerate(("udp4", "tcp4"), start=2044):
        add = f"ethtool -N eth1 flow-type {kind} src-ip 192.0.2.2 action 0"
        fake.replies[add] = lambda slot=slot, kind=kind: filters.update({slot: kind})
        fake.replies[f"ethtool -N eth1 delete {slot}"] = lambda slot=slot: filters.pop(slot)
    assert apply(fake, {"nic.steering": "peer"}) == {"nic.steering": "applied"}
    assert sorted(filters) == [7, 2044, 2045]
    apply(fake, {})
    assert list(filters) == [7]

    del fake.replies[add]  # A card that filters UDP alone keeps no half of the rules.
    assert apply(fake, {"nic.steering": "peer"}) == {"nic.steering": "unsupported"}
    assert list(filters) == [7]


def tree(wanted):
    return next(qdisc.wants(Target(wanted, CONTEXT))).value


def test_priority_map_has_sixteen_entries_and_one_for_the_probe():
    for kind in QDISCS:
        entries = tree({"qdisc": kind})[0].split("map ")[1].split(" queues")[0].split()
        assert len(entries) == 16
        assert [priority for priority, entry in enumerate(entries) if entry == "0"] == [4]


def test_cbs_has_the_slopes_of_the_manuals_example(fake):
    """tc-cbs(8) reserves 20 Mbit/s of a gigabit, for frames of 1500 bytes on the wire."""
    fake.put("/sys/class/net/eth1/mtu", 1500 - 42)
    fake.put("/sys/class/net/eth1/speed", 1000)
    shaper = tree({"qdisc": "cbs", "qdisc.reserved_rate": 20_000_000})[1]
    assert "idleslope 20000 sendslope -980000 hicredit 30 locredit -1470" in shaper


@pytest.mark.parametrize(("speed", "rate"), [(100, 90_000_000), (-1, 900_000_000)])
def test_bulk_share_follows_the_links_speed(fake, speed, rate):
    fake.put("/sys/class/net/eth1/speed", speed)
    assert f"tbf rate {rate}bit" in tree({"qdisc": "prio", "qdisc.bulk_rate": "90%"})[-1]
