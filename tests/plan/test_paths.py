"""Timestamps, launch times, busy polling, XDP, GPIO and PCIe as keys of an experiment."""

import pytest

from jitterlab.errors import InputError
from jitterlab.plan.benches import read_benches
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.tasks import bench_obstacles, host_tasks

CLIENT = {"host": "a", "address": "192.0.2.1", "interface": "eth0"}
SERVER = {"host": "b", "address": "192.0.2.2", "interface": "eth0"}
CHIP = {"device_file": "/dev/gpiochip0", "lines": [17, 27]}
CARD = {"device_file": "/dev/uio0", "registers": {"reply": "0x64:1", "doorbell": "0x60:1"}}


def bench(client=CLIENT, server=SERVER):
    return read_benches({"one": {"client": client, "server": server}})["one"]


def flags(cell, where=None):
    """By role: each flag's value."""
    tasks = host_tasks(cell, where or bench())
    words = {role: task["probe"]["argv"] for role, task in tasks.items()}
    return {role: dict(zip(argv[1::2], argv[2::2], strict=True)) for role, argv in words.items()}


@pytest.mark.parametrize(
    ("key", "value"), [("timestamps", "software"), ("busy_poll", "50us"), ("txtime", "400us")]
)
def test_off_is_the_same_as_unset(cells, key, value):
    off, on = cells(f"matrix: {{{key}: [off, {value}]}}")
    assert off.requested == cells("")[0].requested
    given = {role: own.get("--" + key.replace("_", "-")) for role, own in flags(on).items()}
    assert given == {"client": value, "server": None if key == "txtime" else value}


def test_the_responder_logs_only_if_both_ends_stamp(cells):
    both, alone = cells("matrix: [{timestamps: software}, {client.timestamps: software}]")
    servers = [host_tasks(cell, bench())["server"] for cell in (both, alone)]
    assert [(task["probe"]["logs"], task["bytes"]) for task in servers] == [
        (True, 5600),
        (False, 0),
    ]
    assert bench_obstacles(both, bench(server={"address": "192.0.2.2"})) == []


def test_a_launch_time_takes_the_timed_class_and_leaves_the_replies_alone(cells):
    (cell,) = cells("profile: rt-normal\nsettings: {qdisc: etf}\nprobe: {txtime: 400us}")
    assert [end.probe.socket_priority for end in cell.ends.values()] == [3, 4]


def test_xdp_may_face_raw(cells):
    (cell,) = cells("probe: {transport: raw, xdp_mode: generic}\nserver: {probe: {transport: xdp}}")
    assert [own.get("--xdp-mode") for own in flags(cell).values()] == [None, "generic"]
    assert "--peer" not in flags(cell)["server"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("probe: {transport: xdp, timestamps: software}", "client's transport is xdp"),
        ("probe: {mode: cycle, transport: ethercat, timestamps: software}", "is ethercat"),
        ("probe: {timestamps: sofware}", "did you mean 'software'"),
        ("server: {probe: {timestamps: software}}", "without the client's"),
        ("probe: {transport: raw, busy_poll: 50us}", "works with udp, tcp, xdp"),
        ("probe: {busy_poll: 50}", "not a duration"),
        ("probe: {busy_poll: 2s}", "from 1us to 1s"),
        ("probe: {poll: 5us}", "works with gpio, uio, xdma"),
        ("probe: {transport: xdp, size: 4000}", "at most 3826"),
        ("probe: {transport: xdp}\nserver: {probe: {transport: udp}}", "both ends share"),
        ("probe: {transport: tcp, txtime: 100us}", "works with udp, raw"),
        ("probe: {txtime: 100us, period: 0}", "needs a period"),
        ("probe: {txtime: 1ms}", "shorter than the deadline"),
        ("server: {probe: {txtime: 100us}}", "only the client's requests"),
        ("probe: {txtime: 100us}\nprofile: rt-normal", "etf or taprio, not mqprio"),
        ("probe: {txtime: 100us, socket_priority: 4}\nsettings: {qdisc: etf}", "timed class"),
        ("probe: {txtime: 100us, socket_priority: 3}\nsettings: {qdisc: etf}", "drop the replies"),
        ("probe: {txtime: 100us, period: 1500us}\nsettings: {qdisc: taprio}", "multiple of"),
        ("probe: {txtime: 800us}\nsettings: {qdisc: taprio}", "earlier window"),
        ("probe: {transport: uio}\nserver: {probe: {poll: 5us}}", "the card answers"),
        ("probe: {lines: [4, 4]}", "two lines"),
        ("probe: {lines: [4, 5, x]}", "two lines"),
        ("probe: {lines: 4}", "two lines"),
        ("probe: {device_file: gpiochip0}", "a path such as"),
        ("probe: {registers: {dorbell: '0:1'}}", "did you mean 'doorbell'"),
        ("probe: {registers: {doorbell: 5761, reply: '4:1'}}", "in quotes"),
        ("probe: {registers: 'reply=4:1'}", "needs 'doorbell'"),
    ],
)
def test_a_bad_combination_is_refused(cells, text, message):
    with pytest.raises(InputError, match=message):
        cells(text)


def test_each_end_has_its_own_lines_and_the_experiment_wins(cells):
    wired = bench(CLIENT | {"gpio": CHIP}, SERVER | {"gpio": CHIP | {"lines": "5, 6"}})
    (cell,) = cells("""
probe: {transport: gpio, size: 500, socket_priority: 4}
server: {probe: {device_file: /dev/gpiochip2, poll: 5us}}""")
    assert bench_obstacles(cell, wired) == []
    given = flags(cell, wired)
    assert given["server"] == {
        "--transport": "gpio",
        "--poll": "5us",
        "--device-file": "/dev/gpiochip2",
        "--lines": "5,6",
    }
    assert [given["client"][f] for f in ("--device-file", "--lines")] == ["/dev/gpiochip0", "17,27"]
    assert not given["client"].keys() & {"--peer", "--size", "--socket-priority", "--poll"}


def test_a_card_needs_no_server_and_its_host_takes_the_load(cells):
    (cell,) = cells("probe: {transport: uio}\nload: cpu")
    lone = bench({"host": "a", "uio": CARD}, None)
    assert bench_obstacles(cell, lone) == []
    assert [job["host"] for job in cell.requested["loads"]] == ["client"]
    assert flags(cell, lone)["client"]["--registers"] == "doorbell=0x60:1,reply=0x64:1"


JUMPER = bench({"host": "a", "gpio": CHIP}, {})


@pytest.mark.parametrize(
    ("probe", "where", "reason"),
    [
        ("transport: gpio", JUMPER, None),
        ("transport: udp", JUMPER, "the server has no address"),
        ("transport: gpio, poll: 5us", JUMPER, "cannot be told to poll"),
        ("transport: gpio", bench(CLIENT | {"gpio": CHIP}), "b has no gpio.device_file"),
        ("transport: xdma", bench(CLIENT | {"uio": CARD}), "a has no xdma.device_file"),
        ("transport: uio, poll: 5us", bench(CLIENT | {"uio": CARD}), "needs a status register"),
        ("transport: xdp", bench(server={"address": "192.0.2.2"}), "cannot answer raw Ethernet"),
        ("timestamps: hardware", bench(CLIENT | {"interface": None}), "need a's interface"),
    ],
)
def test_what_a_bench_lacks_is_named(cells, probe, where, reason):
    found = bench_obstacles(cells(f"probe: {{{probe}}}")[0], where)
    assert [reason in text for text in found] == [True] * bool(reason)


@pytest.mark.parametrize("name", ["timestamps", "fast-paths", "txtime", "gpio", "pcie"])
def test_the_examples_suit_a_full_bench(name):
    card = CARD | {"registers": CARD["registers"] | {"status": "0x24:1"}}
    full = bench(CLIENT | {"gpio": CHIP, "uio": card}, SERVER | {"gpio": CHIP})
    assert {len(bench_obstacles(cell, full)) for cell in plan_experiment(name).cells} == {0}
