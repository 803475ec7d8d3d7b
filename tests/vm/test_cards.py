"""Bursts, threads and the card's settings on real drivers: virtio and e1000e.

Most tests call the host's code over plain SSH, which takes a tenth of a playbook's time.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

import jitterlab
from support.guests import running_lab
from support.tuning import affinities, live_state, queue_irqs, states, write_profile

pytestmark = pytest.mark.vm

PLACED = {"irq_cpu": 1, "irq_priority": 90}
PRELUDE = """
import json
from pathlib import Path
from jitterlab.host.api import Host
from jitterlab.host.tuning import burst, cell, interrupts, live
from jitterlab.host.tuning.target import Target
home = Path("/root/lab")
host = Host("client", home, home / "state", home, False, False)
"""


@pytest.fixture(scope="module", params=["e1000e", "virtio"])
def card(request):
    return request.param


@pytest.fixture(scope="module")
def lab(tmp_path_factory, card):
    folder = tmp_path_factory.mktemp("lab")
    package = shutil.make_archive(folder / "code", "tar", Path(jitterlab.__file__).parent)
    with running_lab(folder, ("client", "server"), card=card) as lab:
        client = lab["client"]
        client.put(package, "/root/code.tar")
        client.ssh("mkdir jitterlab && tar xf code.tar -C jitterlab ./_version.py ./common ./host")
        yield lab


@pytest.fixture(scope="module")
def threadirqs(lab):
    lab["client"].ssh(r"sed -i '/^\s*linux\s/s/$/ threadirqs/' /boot/grub/grub.cfg && sync")
    lab["client"].reboot()


def call(lab, *expressions):
    program = f"{PRELUDE}\nprint(json.dumps([{', '.join(expressions)}]))"
    shown = json.loads(lab["client"].ssh("python3", stdin=program))
    print(shown)
    return shown


def target(lab, settings, peer=None):
    context = {"interface": "eth1", "address": lab["client"].address}
    return f"Target({settings}, {context | {'peer_address': peer or lab['server'].address}})"


def apply(lab, settings, peer=None):
    """The readings by name, once a second try has changed nothing."""
    wanted = target(lab, settings, peer)
    steps = (f"live.{step}(host, {wanted})" for step in ("apply", "apply", "read"))
    _, again, readings = call(lab, *steps)
    assert again == []
    return {reading["name"]: reading for reading in readings}


def not_applied(readings):
    return {name: r["state"] for name, r in readings.items() if r["state"] != "applied"}


def receiving(guest):
    """The interrupts of the test link's receive queues."""
    table = guest.ssh("cat /proc/interrupts")
    named = {name: int(n) for n, name in re.findall(r"(\d+):.* eth1-([rt]x)-0", table)}
    named = named or queue_irqs(guest)
    return [irq for name, irq in named.items() if name.startswith(("rx", "input"))]


def threads(guest, prefix):
    """Class, priority and last CPU of the threads whose names start so."""
    shown = guest.ssh(f"ps -o cls=,rtprio=,psr= -p $(pgrep -d, ^{prefix})")
    return [tuple(line.split()) for line in shown.splitlines()]


def silent_address(lab):
    return lab["server"].address.rpartition(".")[0] + ".99"


def test_burst_raises_the_cards_interrupts_and_no_others(lab):
    send = "burst.send('eth1', {!r}, list(interrupts.of_interface('eth1')))"
    named, heard, unheard = call(
        lab,
        "list(interrupts.of_interface('eth1'))",
        send.format(lab["server"].address),
        send.format(silent_address(lab)),
    )
    (answered, carriers, *_), (silent_answered, silent_carriers, *_) = heard, unheard
    rx = set(receiving(lab["client"]))
    assert (answered, silent_answered) == (True, False)
    assert rx & set(carriers)
    assert not rx & set(silent_carriers)
    assert set(carriers + silent_carriers) <= set(named)


@pytest.mark.parametrize("peer_answers", [True, False])
def test_refused_steering_pins_every_queue_and_its_thread(lab, threadirqs, peer_answers):
    client, peer = lab["client"], None if peer_answers else silent_address(lab)
    before = live_state(client)
    found = apply(lab, PLACED | {"nic.steering": "peer"}, peer)
    assert not_applied(found) == {"nic.steering": "unsupported"}
    placed, rx = affinities(client), receiving(client)
    assert {placed[irq] for irq in rx} == {"1"}
    if peer_answers:
        assert threads(client, f"irq/{rx[0]}-") == [("FF", "90", "1")]
        client.ssh(f"taskset -pc 0 $(pgrep ^irq/{rx[0]}-)")
        (readings,) = call(lab, f"live.read(host, {target(lab, PLACED)}, with_burst=True)")
        assert {r["name"]: r["state"] for r in readings}["irq_cpu"] == "drifted"
    apply(lab, {})
    assert live_state(client) == before


def test_napi_threads_and_deferral(lab, threadirqs):
    client = lab["client"]
    files = "cd /sys/class/net/eth1; cat threaded napi_defer_hard_irqs gro_flush_timeout"
    napi = {"threaded": True, "defer_hard_irqs": 2, "gro_flush_timeout": "200us"}
    settings = {f"nic.napi.{name}": value for name, value in napi.items()}
    assert not_applied(apply(lab, settings | PLACED | {"napi_priority": 85})) == {}
    assert client.ssh(files).split() == ["1", "2", "200000"]
    running = threads(client, "napi/eth1")
    assert {thread[:2] for thread in running} == {("FF", "85")}
    allowed = "for p in $(pgrep ^napi/eth1); do grep Cpus_allowed_list /proc/$p/status; done"
    assert set(client.ssh(allowed).split()[1::2]) == {"1"}
    apply(lab, {})
    assert client.ssh(files).split() == ["0", "0", "0"]
    assert {thread[0] for thread in threads(client, "napi/eth1")} == {"TS"}
    assert set(client.ssh(allowed).split()[1::2]) == {"0-1"}


def test_rings_pause_frames_and_aspm(lab, card):
    client, show = lab["client"], "ethtool -g eth1; ethtool -a eth1; true"
    before = client.ssh(show)
    settings = {"nic.ring.rx": 128, "nic.pause.rx": False, "nic.pause.tx": False, "nic.aspm": False}
    lacking = not_applied(apply(lab, settings))
    assert set(lacking.values()) <= {"unsupported"}
    if card == "e1000e":
        assert lacking == {}
        shown = re.findall(r"^(?:Autonegotiate|RX|TX):\s+(\S+)", client.ssh(show), re.M)
        assert shown[2:] == ["128", "256", "off", "off", "off"]
    else:
        assert {"nic.pause.rx", "nic.pause.tx"} <= lacking.keys()
    apply(lab, {})
    assert client.ssh(show) == before


def test_threads_of_a_reopened_card_are_renewed(lab, threadirqs, card):
    """e1000e makes its interrupts' threads anew when it is opened, as igb and igc do for XDP."""
    client = lab["client"]
    apply(lab, PLACED)
    client.ssh("ip link set eth1 down && ip link set eth1 up")
    prefix = f"irq/{receiving(client)[0]}-"
    assert threads(client, prefix)[0][1] == ("50" if card == "e1000e" else "90")
    _, readings = call(lab, "cell.renew_threads(host)", f"live.read(host, {target(lab, PLACED)})")
    assert threads(client, prefix)[0][1] == "90"
    assert {reading["state"] for reading in readings} == {"applied"}
    apply(lab, {})


def test_offload_is_refused_before_any_change(lab):
    settings = {"qdisc": "etf", "qdisc.offload": True}
    (obstacles,) = call(lab, f"cell.obstacles(host, {settings}, {{'interface': 'eth1'}})")
    assert [reason.partition(":")[0] for reason in obstacles] == ["qdisc.offload"]


def test_playbooks_give_the_evidence_and_list_no_refusal_as_a_change(lab, card, tmp_path):
    profile = write_profile(tmp_path, {"irq_cpu": 1, "nic.steering": "peer"})
    said = lab.playbook("provision", "--limit", "client", profile=profile).output
    assert "client: changed irq_cpu" in said
    assert not re.search(r"changed .*nic\.steering", said)
    verified = lab.playbook("verify", "--limit", "client")
    assert states(verified)["irq_cpu"] == "applied"
    # Over several queues the answers may scatter, so that no one interrupt follows the burst.
    assert ("a burst raised IRQ" if card == "e1000e" else "all of the card's") in verified.output
