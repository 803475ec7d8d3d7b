"""Which ports a campaign tries."""

from jitterlab.control import ports
from jitterlab.plan.benches import read_benches
from jitterlab.plan.planner import plan_experiment

EXPERIMENT = "count: 9\nmatrix: {transport: [udp, tcp, raw], load: [idle, tx-traffic]}"


def tried(tmp_path, **ends):
    (tmp_path / "x.yml").write_text(EXPERIMENT)
    client = {"host": "a", "address": "192.0.2.1"}
    bench = read_benches({"b": {"client": client, **ends}})["b"]
    calls = ports.calls_of(plan_experiment(str(tmp_path / "x.yml")).cells, bench, 7000)
    return sorted(f"{c['address']} {c['protocol']} {c['number']}" for c in calls.get("client", []))


def test_signal_probe_and_traffic_ports_are_each_tried_once(tmp_path):
    server = {"host": "s", "address": "192.0.2.2", "port": 9000}
    assert tried(tmp_path, server=server, traffic={"host": "t", "address": "192.0.2.3"}) == [
        *("192.0.2.2 tcp 7000", "192.0.2.2 tcp 9000", "192.0.2.2 udp 9000"),
        *("192.0.2.3 tcp 5201", "192.0.2.3 tcp 7000", "192.0.2.3 udp 5201"),
    ]


def test_nothing_is_sent_to_an_unmanaged_device(tmp_path):
    unmanaged = {"server": {"address": "192.0.2.2", "port": 7}, "traffic": {"address": "192.0.2.3"}}
    assert tried(tmp_path, **unmanaged) == []
