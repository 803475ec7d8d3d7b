import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jitterlab.common.units import format_duration, parse_duration, parse_rate
from jitterlab.errors import InputError
from jitterlab.plan.benches import read_benches
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.schedule import assign, stages_of
from jitterlab.plan.tasks import bench_obstacles, host_tasks
from jitterlab.store.campaign import describe_campaign, write_campaign

DESIGN = """
description: Round trip under load
probe: {mode: ping, transport: udp, size: 500, period: 1ms, deadline: 1ms}
duration: 10s
repeats: 3
matrix:
  load: [idle, stress]
  size: [64, 500]
"""
ENDS = {
    role: {"host": role, "address": f"192.0.2.{number}", "interface": "eth0"}
    for number, role in enumerate(("client", "server", "traffic"), 1)
}
BENCH = read_benches({"one": ENDS})["one"]


@pytest.fixture
def plan(tmp_path):
    def planned(text, duration=None):
        path = tmp_path / "trial.yml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return plan_experiment(str(path), duration)

    return planned


def argv(cell, role):
    return " ".join(host_tasks(cell, BENCH)[role]["probe"]["argv"])


def test_a_matrix_is_the_product_of_its_axes(plan):
    cells = plan(DESIGN).cells
    assert [tuple(cell.factors.values()) for cell in cells] == [
        ("idle", 64), ("idle", 500), ("stress", 64), ("stress", 500),
    ]  # fmt: skip
    assert "--size 64" in argv(cells[0], "client")
    assert "--duration 10s" in argv(cells[0], "client")
    assert "--size" not in argv(cells[0], "server")


def test_duration_overrides_a_count(plan):
    (cell,) = plan("count: 600000", duration="2s").cells
    assert (cell.count, cell.samples) == (None, 2000)


def test_one_end_can_differ(plan):
    text = """
        count: 1
        probe: {priority: 80, work: 10us}
        matrix: {server.load: [h1], server.probe.cpu: [1], server.settings.irq_cpu: [0]}
    """
    (cell,) = plan(text).cells
    tasks = host_tasks(cell, BENCH)
    assert (tasks["client"]["jobs"], tasks["client"]["settings"]) == ([], {})
    assert tasks["server"]["programs"] == ["hackbench"]
    assert tasks["server"]["settings"] == {"irq_cpu": 0}
    assert tasks["server"]["probe"]["options"]["cpu"] == 1
    assert "cpu" not in tasks["client"]["probe"]["options"]
    assert "--priority 80" in argv(cell, "server")
    assert "--work" not in argv(cell, "server")


def test_traffic_has_a_rate_a_direction_and_a_port_of_its_own(plan):
    text = "count: 1\nmatrix: {load.rate: [200M], load: [tx-traffic+rx-traffic]}"
    tasks = host_tasks(plan(text).cells[0], BENCH)
    streams = {
        role: [(job["direction"], job["rate"], job["port"]) for job in task["jobs"]]
        for role, task in tasks.items()
    }
    send, receive = ("send", 200_000_000, 5201), ("receive", 200_000_000, 5202)
    assert streams == {"client": [send], "server": [receive], "traffic": [send, receive]}


def test_a_loop_without_a_server_takes_the_servers_load(plan):
    (cell,) = plan("count: 1\nprobe: {mode: cycle}\nload: rx-traffic").cells
    assert host_tasks(cell, BENCH)["client"]["peers"] == ["traffic"]
    assert [job["host"] for job in cell.requested["loads"]] == ["client"]


def test_a_users_load_keeps_its_words(plan, tmp_path):
    (tmp_path / "loads").mkdir()
    (tmp_path / "loads/app.yml").write_text("""
        parameters: {name_of: x}
        jobs: [{tool: command, args: "app --name {name_of} '${HOME} {print}' {scratch}"}]
    """)
    (cell,) = plan("count: 1\nclient: {load: {name: app, name_of: 'a b; rm'}}").cells
    assert cell.requested["loads"][0]["args"] == [
        "app", "--name", "a b; rm", "${HOME} {print}", "{scratch}",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("duraton: 1s", "unknown key 'duraton'; did you mean 'duration'"),
        ("count: 1\nprobe: {priorty: 3}", "did you mean 'priority'"),
        ("count: 1\nprobe: {transport: upd}", "did you mean 'udp'"),
        ("count: 1\nload: rx-trafic", "did you mean 'rx-traffic'"),
        ("count: 1\nload: {name: tx-traffic, rte: 1M}", "did you mean 'rate'"),
        ("count: 1\nload: {name: tx-traffic, rate: fast}", "'fast' is not a bit rate"),
        ("count: 1\nload: [idle, stress]", "list them under 'matrix'"),
        ("count: 1\nprofile: rt-isolaton", "did you mean 'rt-isolation'"),
        ("count: 1\nmatrix: {laod: [idle]}", "did you mean 'load'"),
        ("count: 1\nmatrix: {server.laod: [idle]}", "did you mean 'server.load'"),
        ("count: 1\nmatrix: {size: []}", "axis 'size' has no values"),
        ("count: 1\nmatrix: {size: [64, 64]}", "is there twice"),
        ("count: 1\nmatrix: {size: [8]}", "size: should be greater than or equal to 46"),
        ("count: 1\nmatrix: {server.transport: [tcp]}", "both ends share probe.transport"),
        ("count: 1\nprobe: {cpu: -1}", "expected a CPU number"),
        ("count: 1\nprobe: {priority: true}", "cannot be true or false"),
        ("count: 1\nprobe: {deadline: 2s, timeout: 1s}", "longer than the timeout"),
        ("count: 1\nprobe: {mode: command}", "needs probe.command"),
        ("count: 1\nloads: {a: {extends: b}, b: {extends: a}}", "in a circle: a > b > a"),
        ("count: 1\nloads: {a: {jobs: [{tool: command}]}}", "needs 'args'"),
        ("duration: 10", "'10' is not a duration"),
        ("duration: 1s\ncount: 5", "not both"),
        ("repeats: 2", "give 'duration' or 'count'"),
        ("count: 1\ncount: 2", "line 2: not valid YAML: found duplicate key"),
        ("probe:\n\tsize: 64", "indent with spaces"),
        ("", "expected one YAML document"),
        (b"\x7fELF\x02\x01\x01\0\0\0\x03\xb7\xff", "line 1: not UTF-8"),
        (bytes(range(32)) * 8, "not a text file"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(plan, text, message):
    with pytest.raises(InputError) as refusal:
        plan(text)
    assert message in str(refusal.value)
    assert "trial.yml" in str(refusal.value)


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + DESIGN.replace("\n", "\r\n").encode(),
        DESIGN.encode("utf-16"),
        DESIGN.replace("1ms", "1000\N{MICRO SIGN}s").encode("cp1252"),
        (DESIGN.replace(" ", "\N{NO-BREAK SPACE}") + "settings:\nseed:\n").encode(),
        f"---\n{DESIGN}\n...\n".replace("1ms", "1000 \N{MICRO SIGN}s").encode(),
        DESIGN.replace("Round trip", "Another text").replace("[64, 500]", "[500, 64]").encode(),
    ],
)
def test_spelling_does_not_change_the_plan(plan, saved):
    assert plan(saved).hash == plan(DESIGN).hash


def test_a_campaign_keeps_its_seed_and_refuses_other_parameters(plan, tmp_path):
    first = describe_campaign(tmp_path / "c", plan(DESIGN), ["one"])
    write_campaign(tmp_path / "c", first)
    assert describe_campaign(tmp_path / "c", plan(DESIGN), ["one"]) == first
    for text, duration, message in [
        (DESIGN, "1s", "duration_ns was 10000000000, and is now 1000000000"),
        (DESIGN.replace("repeats: 3", "repeats: 4"), None, "repeats was 3, and is now 4"),
        (DESIGN.replace("[64, 500]", "[64]"), None, "4 cells then, 2 now"),
        (f"{DESIGN}seed: {first['seed'] + 1}", None, "seed was"),
    ]:
        with pytest.raises(InputError, match=message):
            describe_campaign(tmp_path / "c", plan(text, duration), ["one"])


def test_the_seed_decides_the_order(plan):
    def order(seed):
        (stage,) = stages_of(plan(DESIGN), seed)
        return [slot.key for slot in stage.slots]

    assert order(1) == order(1) != order(2)
    assert sorted(order(1)) == sorted(set(order(2)))
    assert len(order(1)) == 12


def test_each_profile_is_provisioned_once(plan):
    text = """
        count: 1
        repeats: 2
        matrix: {profile: [no-rt, rt-normal], settings.sysctl.kernel.timer_migration: [0, 1]}
    """
    stages = stages_of(plan(text), 0)
    assert sorted(stage.profiles["client"] for stage in stages) == ["no-rt", "rt-normal"]
    assert [len(stage.slots) for stage in stages] == [4, 4]


def test_an_ablation_leaves_out_one_setting_at_a_time(plan, tmp_path):
    (tmp_path / "profiles").mkdir()
    (tmp_path / "profiles/p.yml").write_text("settings: {probe.priority: 9, probe.cpu: 1}")
    cells = plan("count: 1\nablate: p").cells
    assert {c.factors["without"]: (c.probe.priority, c.probe.cpu) for c in cells} == {
        "nothing": (9, 1),
        "probe.priority": (None, 1),
        "probe.cpu": (9, None),
        "everything": (None, None),
    }
    with pytest.raises(InputError, match="cannot be left out"):
        plan("count: 1\nablate: p\nprobe: {cpu: 0}")


def test_shared_cells_go_once_to_a_bench_that_can_do_them(plan):
    (stage,) = stages_of(plan(DESIGN.replace("stress", "tx-traffic")), 0)
    small = {"client": {"host": "a", "address": "::1"}, "server": {"address": "::2"}}
    benches = read_benches({"small": small, "full": ENDS})
    done = {(*stage.slots[0].key, "gone")}
    parts = assign(stage.slots, benches, done, shared=True)
    given = sorted(slot.key for part in parts.values() for slot in part)
    assert given == sorted(slot.key for slot in stage.slots[1:])
    assert parts["small"]
    assert not any(bench_obstacles(slot.cell, benches["small"]) for slot in parts["small"])


@pytest.mark.parametrize(
    ("benches", "message"),
    [
        (None, "no 'benches' map"),
        ({"a": {"client": {"address": "::1"}}}, "client needs a host"),
        ({"a": {"client": {"host": "x", "adress": "::1"}}}, "did you mean 'address'"),
        ({"a": {"client": {"host": "x", "address": "0.0.0.0"}}}, "own address"),
        ({"a": {"client": {"host": "x"}}, "b": {"client": {"host": "x"}}}, "is both"),
        ({"../a": {"client": {"host": "x"}}}, "cannot be a bench name"),
    ],
)
def test_bad_benches(benches, message):
    with pytest.raises(InputError, match=message):
        read_benches(benches)


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([1, 10**3, 10**6, 10**9, 60 * 10**9]))
def test_durations_survive_being_written(number, unit):
    assert parse_duration(format_duration(number * unit)) == number * unit


def test_units():
    assert [parse_duration(t) for t in ("50us", "1.5ms", "10m")] == [50_000, 1_500_000, 600 * 10**9]
    assert [parse_rate(t) for t in ("100M", "1.5 Gbit/s", 9600)] == [10**8, 15 * 10**8, 9600]
    for text in ("1,5ms", "-1s", "1e3us", "0.1ns", "1 fortnight"):
        with pytest.raises(InputError):
            parse_duration(text)
