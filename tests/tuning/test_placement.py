"""Finding the probe's interrupts by a burst, and placing them and their threads."""

import errno
import shutil

import pytest

from jitterlab.host.runner import paths
from jitterlab.host.tuning import cell, journal, live, system
from jitterlab.host.tuning.target import Target
from support.cards import CONTEXT, Card, apply, read

PIN = {"irq_cpu": 3}
STEERED = PIN | {"qdisc": "mqprio", "nic.steering": "peer"}
QUEUES = [31, 32, 33, 34]


@pytest.fixture
def card(fake, monkeypatch):
    return Card(fake, monkeypatch)


@pytest.fixture
def one_queue(fake, monkeypatch):
    return Card(fake, monkeypatch, {31: "eth1"}, receives=[31])


def test_filters_leave_only_the_interrupt_that_a_burst_raises(fake, card):
    card.with_filters()
    found = apply(fake, STEERED | {"other_irq_cpus": 0})
    assert {reading["state"] for reading in found.values()} == {"applied"}
    assert "a burst raised IRQ 31" in found["irq_cpu"]["note"]
    assert [fake.affinity(number) for number in QUEUES] == ["3", "0", "0", "0"]


def test_i210_and_i226_are_steered_by_their_rss_table(fake, card):
    card.with_rss()
    found = apply(fake, STEERED)
    assert found["nic.steering"]["state"] == found["irq_cpu"]["state"] == "applied"
    assert "RSS table" in found["nic.steering"]["found"]
    assert (card.pinned(), set(card.table)) == ([31], {0})
    card.table[3] = 2
    assert read(fake, STEERED)["nic.steering"]["state"] == "drifted"
    apply(fake, STEERED)
    assert card.pinned() == QUEUES
    apply(fake, {})
    assert (card.pinned(), sorted(card.table)) == ([], sorted([0, 1, 2, 3] * 4))
    assert not (journal.folder(fake.host) / "bursts.json").exists()


def test_rss_table_of_the_hosts_own_is_left_alone(fake, card):
    own = [1] * 12 + [2] * 4
    card.with_rss(list(own))
    assert apply(fake, STEERED)["nic.steering"]["state"] == "unsupported"
    assert (card.table, card.pinned()) == (own, QUEUES)


def test_without_steering_all_queues_are_pinned_whatever_a_burst_shows(fake, card):
    """ixgbe and a tap bring a TCP answer to the queue that asked, and hash a UDP request."""
    card.table = [0]
    found = apply(fake, STEERED)
    assert (found["nic.steering"]["state"], found["irq_cpu"]["state"]) == ("unsupported", "applied")
    assert card.pinned() == QUEUES


@pytest.mark.parametrize(("lead_to", "pinned"), [(2, [31, 33]), (None, QUEUES)])
def test_filters_are_judged_by_their_effect(fake, card, lead_to, pinned):
    card.with_filters(lead_to)
    apply(fake, STEERED)
    assert card.pinned() == pinned


def test_silent_peer_gives_all_queues_until_it_answers(fake, card):
    card.with_filters().peer_answers = False
    assert "the peer did not answer" in apply(fake, STEERED)["irq_cpu"]["note"]
    assert card.pinned() == QUEUES
    card.peer_answers = True
    apply(fake, STEERED)
    assert card.pinned() == [31]


@pytest.mark.parametrize(
    ("options", "pinned"),
    [
        ({"transport": "udp", "socket_priority": 4}, [31]),
        ({"transport": "udp", "socket_priority": 3}, QUEUES),
        ({"transport": "xdp", "socket_priority": 4}, QUEUES),
    ],
)
def test_probe_that_misses_the_first_queue_gets_them_all(fake, card, options, pinned):
    card.with_filters()
    apply(fake, STEERED, **paths.card_context(options))
    assert card.pinned() == pinned


def test_interrupt_that_no_name_gives_away_is_found_but_no_busy_one(fake, monkeypatch):
    names = {40: "eth1-tx-0", 41: "dma-chan7", 42: "nvme0q1"}
    card = Card(fake, monkeypatch, names, receives=[41], sends=40)
    card.background.append(42)
    assert apply(fake, PIN)["irq_cpu"]["state"] == "applied"
    assert card.pinned() == [40, 41]


def test_silent_peer_is_no_pass_where_only_sending_has_a_name(fake, monkeypatch):
    card = Card(fake, monkeypatch, {40: "eth1-tx-0", 41: "dma-chan7"}, receives=[41], sends=40)
    card.peer_answers = False
    assert apply(fake, PIN)["irq_cpu"]["state"] == "unsupported"
    card.peer_answers = True
    assert (apply(fake, PIN)["irq_cpu"]["state"], card.pinned()) == ("applied", [40, 41])


def test_usb_adapter_has_its_controllers_interrupt(fake, monkeypatch):
    card = Card(fake, monkeypatch, {50: "xhci-hcd:usb1"}, receives=[50], sends=50)
    fake.add_card("eth1", device="usb1/1-1:1.0")
    assert read(fake, PIN)["irq_cpu"]["state"] == "drifted"
    assert apply(fake, PIN)["irq_cpu"]["state"] == "applied"
    assert card.pinned() == [50]


@pytest.mark.parametrize("operstate", ["up", "down"])
def test_name_alone_is_never_applied(fake, monkeypatch, operstate):
    card = Card(fake, monkeypatch, {31: "eth1"}, receives=[], sends=None)
    fake.put("/sys/class/net/eth1/operstate", operstate)
    reading = apply(fake, PIN)["irq_cpu"]
    assert (reading["state"], card.pinned()) == ("unsupported", [31])
    assert "not proven" in reading["note"]
    fake.put("/sys/class/net/eth1/operstate", "up")
    card.receives = [31]
    assert apply(fake, PIN)["irq_cpu"]["state"] == "applied"


def test_nothing_is_sent_by_a_reading_or_by_the_next_cell(fake, card):
    card.with_filters()
    live.diff(fake.host, Target(STEERED, CONTEXT))
    assert (cell.obstacles(fake.host, STEERED, CONTEXT), card.sent) == ([], 0)
    apply(fake, STEERED)
    card.sent = 0
    assert live.apply(fake.host, Target(STEERED, CONTEXT)) == []
    cell.read(fake.host, STEERED, CONTEXT)
    cell.renew_threads(fake.host)
    assert card.sent == 0


def test_host_that_was_provisioned_without_a_burst_verifies_by_a_new_one(fake, card):
    card.with_filters()
    apply(fake, STEERED)
    (journal.folder(fake.host) / "bursts.json").unlink()
    stored = journal.Journal(fake.host)
    for entry in stored.entries.values():
        if entry["setting"] == "nic.steering":
            entry["saved"] = []
    stored.save()
    readings = cell.read(fake.host, STEERED, CONTEXT, with_burst=True)
    assert {reading["state"] for reading in readings} == {"applied"}
    apply(fake, {})
    assert (card.filters, card.pinned()) == ({}, [])


def test_chip_that_only_says_that_it_moved_is_caught(fake, one_queue):
    one_queue.stuck_on[31] = 0
    fake.put("/proc/irq/31/effective_affinity_list", 3)
    assert apply(fake, PIN)["irq_cpu"]["state"] == "drifted"


def test_pi_5_thread_that_stays_behind_is_moved_and_watched(fake, one_queue):
    fake.put_thread(200, "irq/31-eth1", allowed=[0], priority=50)
    assert apply(fake, PIN)["irq_cpu"]["state"] == "applied"
    assert fake.threads[200]["allowed"] == [3]
    fake.put_thread(200, "irq/31-eth1", allowed=[1], priority=50)
    reading = read(fake, PIN)["irq_cpu"]
    assert (reading["state"], reading["found"]) == ("drifted", "IRQ 31's thread: 1")
    apply(fake, {})
    assert fake.threads[200]["allowed"] == [0]


def test_pi_5_thread_that_cannot_be_moved_is_not_applied(fake, one_queue):
    fake.put_thread(200, "irq/31-eth1", allowed=[2], priority=50, ran_on=2)
    fake.refuse(200, errno.EINVAL)
    reading = apply(fake, PIN)["irq_cpu"]
    assert reading["state"] == "unsupported"
    assert "ran on CPU 2" in reading["note"]


def test_r8169_gets_a_thread_from_threaded_napi(fake, one_queue):
    fake.put("/proc/sys/kernel/version", "#1 SMP PREEMPT_RT Debian")
    fake.put("/sys/class/net/eth1/threaded", 0)
    wanted = PIN | {"irq_priority": 90}
    reading = apply(fake, wanted)["irq_priority"]
    assert reading["state"] == "unsupported"
    assert "nic.napi.threaded" in reading["note"]
    assert "RT kernel" not in reading["note"]

    for pid, name in {300: "napi/eth1-8193", 301: "napi/eth10-8194"}.items():
        fake.put_thread(pid, name)
    first = {pid: dict(thread) for pid, thread in fake.threads.items()}
    wanted["nic.napi.threaded"] = True
    assert {reading["state"] for reading in apply(fake, wanted).values()} == {"applied"}
    assert (fake.threads[300]["allowed"], fake.threads[300]["priority"]) == ([3], 90)
    apply(fake, wanted | {"napi_cpu": 2, "napi_priority": 85})
    assert (fake.threads[300]["allowed"], fake.threads[300]["priority"]) == ([2], 85)
    assert fake.threads[301] == first[301]
    assert apply(fake, {"napi_cpu": 2})["napi_cpu"]["state"] == "unsupported"
    assert (fake.threads, system.read("/sys/class/net/eth1/threaded")) == (first, "0")


@pytest.mark.parametrize(("other", "state"), [(0, "applied"), (1, "unsupported")])
def test_napi_thread_with_a_name_cut_short(fake, other, state):
    for port, threaded in (("enp10s0f0np0", 1), ("enp10s0f0np1", other)):
        fake.add_card(port)
        fake.put(f"/sys/class/net/{port}/threaded", threaded)
    fake.put_thread(300, "napi/enp10s0f0n")
    found = apply(fake, {"napi_priority": 85}, interface="enp10s0f0np0")
    assert found["napi_priority"]["state"] == state


def test_threads_that_xdp_replaces_are_renewed_but_drift_stays_drift(fake, one_queue):
    wanted = {"irq_priority": 90}
    fake.put_thread(200, "irq/31-eth1", priority=50)
    apply(fake, wanted)
    shutil.rmtree(system.path("/proc/200"))
    fake.put_thread(201, "irq/31-eth1", priority=50)
    cell.renew_threads(fake.host)
    assert read(fake, wanted)["irq_priority"]["state"] == "applied"
    fake.put_thread(201, "irq/31-eth1", priority=40)
    cell.renew_threads(fake.host)
    assert read(fake, wanted)["irq_priority"]["state"] == "drifted"
