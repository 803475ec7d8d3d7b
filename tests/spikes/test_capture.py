"""The parts of spike capture that need no tracing kernel. tests/vm has the rest."""

import json
from pathlib import Path

import pytest

from jitterlab.errors import InputError
from jitterlab.host.api import Host
from jitterlab.host.tracing import capture, cell, program
from jitterlab.host.tracing.accounting import counted_between
from jitterlab.plan.benches import read_benches
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.tasks import bench_obstacles, host_tasks

ENDS = {
    role: {"host": role, "address": f"192.0.2.{number}"}
    for number, role in enumerate(("client", "server"), 1)
}
BENCH = read_benches({"one": ENDS})["one"]


@pytest.fixture
def cells(tmp_path):
    def planned(text):
        (tmp_path / "trial.yml").write_text(f"duration: 1s\n{text}")
        return plan_experiment(str(tmp_path / "trial.yml")).cells

    return planned


def test_a_traced_cell_is_another_cell(cells):
    (plain,), (traced,) = cells(""), cells("trace: {spikes: 3}")
    assert plain.factors == traced.factors
    assert plain.id != traced.id
    assert cells("trace: {spikes: 0}")[0].id == plain.id
    assert all("trace" not in task for task in host_tasks(plain, BENCH).values())


def test_each_host_gets_its_own_order(cells):
    (one,) = cells("probe: {deadline: 300us}\ntrace: {spikes: 3, accounting: server}")
    client, server = host_tasks(one, BENCH).values()
    assert client["probe"]["argv"][-2:] == ["--spike-threshold", "300us"]
    assert "--spike-threshold" not in server["probe"]["argv"]
    assert (client["programs"], server["programs"]) == ([], ["bpftrace"])
    assert client["trace"]["spikes"] == server["trace"]["spikes"] == 3


@pytest.mark.parametrize(
    "axis", ["trace.accounting: [false, true]", "trace: [null, {accounting: true}]"]
)
def test_tracing_is_an_axis(cells, axis):
    found = [cell.requested.get("trace") for cell in cells(f"matrix: {{{axis}}}")]
    assert found == [None, {"accounting": ["client", "server"]}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trace: {spike: 3}", "did you mean 'spikes'"),
        ("trace: true", "'trace' cannot be true or false"),
        ("trace: {spikes: 3, threshold: 5}", "trace.threshold"),
        ("trace: {threshold: 1ms}", "needs trace.spikes"),
        ("trace: {accounting: both}", "true, false, 'client' or 'server'"),
        ("trace: {spikes: 3}\nprobe: {mode: cyclictest}", "needs mode 'ping' or 'cycle'"),
        ("trace: {accounting: server}\nprobe: {mode: cycle}", "no part in this cell"),
    ],
)
def test_bad_tracing_is_refused(cells, text, message):
    with pytest.raises(InputError, match=message):
        cells(text)


def test_an_unmanaged_server_leaves_the_client_to_trace(cells):
    bench = read_benches({"one": ENDS | {"server": {"address": "192.0.2.2"}}})["one"]
    (one,) = cells("trace: {spikes: 3, accounting: true}")
    assert "accounting: client" in bench_obstacles(one, bench)[0]
    (one,) = cells("trace: {spikes: 3, accounting: client}")
    assert not bench_obstacles(one, bench)


def test_the_controller_needs_the_opt_in():
    host = Host("client", Path(), Path(), Path(), is_controller=True, check_mode=False)
    assert "allow_tracing=true" in cell.obstacles(host, allowed=False)[0]
    assert "allow_tracing" not in str(cell.obstacles(host, allowed=True))


def buffer_of(times_us):
    buffer = capture.Buffer(Path())
    buffer.lines = [f" a-1 [000] d.... {us / 1e6:.6f}: e: {us}\n".encode() for us in times_us]
    return buffer


def test_only_the_worst_spikes_keep_their_files(tmp_path):
    worst, buffer = capture.Worst(tmp_path, "client", 2), buffer_of([])
    for batch in ([5], [1, 9, 2], [3], [7]):
        times = {"scheduled_ns": 1, "sent_ns": 0, "told_ns": 2}
        for spike in worst.admit([{"seq": n, "delay_ns": n, **times} for n in batch]):
            worst.save(spike, buffer)
        assert len(list(tmp_path.iterdir())) <= 2
    assert {path.name for path in tmp_path.iterdir()} == {f"client-{n}.ftrace.gz" for n in (7, 9)}
    assert worst.seen == 6


def test_a_capture_says_from_when_it_is_whole(monkeypatch):
    buffer = buffer_of(range(1_000_000, 1_000_100))
    lines, whole_from_ns = buffer.between(1_000_010_000, 1_000_019_000)
    assert (len(lines), whole_from_ns) == (10, 1_000_010_000)
    monkeypatch.setattr(capture, "MAX_EVENTS", 4)
    lines, whole_from_ns = buffer.between(1_000_010_000, 1_000_019_000)
    assert (len(lines), whole_from_ns) == (4, 1_000_016_000)


def test_maps_become_tables():
    def printed(name, **figures):
        return [
            json.dumps({"type": "map", "data": {f"@{name}_{figure}": values}})
            for figure, values in figures.items()
        ]

    # Interrupt 30 raised NET_RX while two different tasks ran; so did a task with a comma.
    keys = ["1,3,31,idle", "1,3,31,bash", "1,3,0,a,b"]
    columns = {"count": [2, 1, 1], "sum": [30, 60, 7], "min": [10, 60, 7], "max": [20, 60, 7]}
    lines = printed("delay", **{k: dict(zip(keys, v, strict=True)) for k, v in columns.items()})
    lines += printed("hard", count={"1,30,eth0": 3})
    lines += printed("vector", count={"0,1000001": 4})
    lines += printed("ipi", count={"0,1,1000001,bash": 5})
    lines += printed("ipis", count={"0,6,1000001,cron": 1})
    tables = program.tables("\n".join(lines), ["local_timer", "reschedule"])
    assert [tuple(row.values()) for row in tables["softirq_raise"]] == [
        (1, "NET_RX", "a,b", 1, 7, 7, 7),
        (1, "NET_RX", "eth0", 3, 90, 10, 60),
    ]
    assert [tuple(row.values()) for row in tables["hardirq"]] == [
        (0, "reschedule", 4),
        (1, "eth0", 30, 3),
    ]
    assert [tuple(row.values()) for row in tables["ipi"]] == [
        (0, "local_timer", 1, 6),
        (0, "local_timer", 2, 1),
    ]


def test_proc_counts_leave_out_a_lines_description():
    before = "  CPU0 CPU1\n 30:  5  1  27 Edge eth0\nLOC: 10 10 Local timer\nERR: 0\n"
    after = "  CPU0 CPU1\n 30:  9  2  27 Edge eth0\n 31: 1 0 28 Edge new\nLOC: 10 10 Local timer\n"
    assert counted_between(before, after) == {"30": 5, "31": 1}
