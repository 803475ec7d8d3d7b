"""What each kind of bench does with the studies, and why it skips the rest."""

import pytest

from jitterlab.host import toolchain
from jitterlab.host.api import Host
from jitterlab.host.jobs import stressors
from jitterlab.host.runner.obstacles import task_obstacles
from jitterlab.plan.benches import read_benches
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.tasks import bench_obstacles, host_tasks
from support.lab import LocalLab

CLIENT = {"host": "client", "address": "192.0.2.1", "interface": "eth0"}
SERVER = {"host": "server", "address": "192.0.2.2", "interface": "eth0"}


def bench(**keys):
    return read_benches({"b": {"client": CLIENT, **keys}})["b"]


def possible(name, where):
    return [c.factors for c in plan_experiment(name).cells if not bench_obstacles(c, where)]


def reasons(cell, role, folder, *, controller=False, allow_risky=False, settings=None):
    """The runner's verdict, which only reads. Nothing is started or changed."""
    host = Host(role, folder, folder, folder, is_controller=controller, check_mode=True)
    plan = {"context": {"allow_controller_tuning": False}, "allow_risky": allow_risky, "benches": 1}
    task = host_tasks(cell, bench(server=SERVER, traffic={"address": "192.0.2.3"}))[role]
    task["probe"]["options"].pop("cpu", None)
    return task_obstacles(host, plan, task, task["settings"] if settings is None else settings)


@pytest.fixture
def all_installed(monkeypatch):
    monkeypatch.setattr(toolchain, "missing", lambda programs: [])


def test_an_rtos_peer_does_silva_s_udp_and_tcp_as_found():
    done = possible("silva2010", bench(server={"address": "192.0.2.2", "port": 7}, link="direct"))
    assert len(done) == 14
    assert {(f["profile"], f["link"], f["transport"]) for f in done} == {
        ("as-found", "direct", "udp"),
        ("as-found", "direct", "tcp"),
    }


def test_a_bench_does_the_cells_that_it_has_hosts_for():
    assert len(possible("onarheim2024-cyclictest", bench())) == 8
    assert possible("yoon2009", bench()) == []
    pair = possible("gutierrez2018", bench(server=SERVER))
    assert (len(pair), {factors["load"] for factors in pair}) == (12, {"idle", "stress"})
    assert len(possible("gutierrez2018", bench(server=SERVER, traffic={"address": "::2"}))) == 24


@pytest.mark.parametrize(
    ("name", "left"),
    [("gutierrez2018", 0), ("yoon2009", 0), ("onarheim2024", 0), ("silva2010", 42)],
)
def test_the_controller_skips_every_host_wide_cell(name, left, tmp_path, all_installed):
    found = [reasons(c, "client", tmp_path, controller=True) for c in plan_experiment(name).cells]
    assert found.count([]) == left
    assert all("controller's own kernel" in why[0] for why in found if why)


def test_the_sweep_names_what_is_risky_and_what_is_lacking(tmp_path, all_installed, monkeypatch):
    cells = {
        cell.factors["server.load.stressor"]: cell
        for cell in plan_experiment("onarheim2024-stressors").cells
    }
    monkeypatch.setattr(stressors, "available", lambda: cells.keys() - {"vecshuf"})

    def skipped(**options):
        found = {
            n: reasons(c, "server", tmp_path, settings={}, **options) for n, c in cells.items()
        }
        return {name: why for name, why in found.items() if why}

    assert skipped(allow_risky=True) == {"vecshuf": ["its stress-ng has no 'vecshuf' stressor"]}
    cautious = skipped()
    assert len(cautious) == 25
    assert "allow_risky" in cautious["memhotplug"][0]


@pytest.mark.lab
def test_yoon_s_loop_and_loads_run_on_the_local_lab(tmp_path, probe, repo):
    lab = LocalLab(tmp_path, probe)
    lab.inventory = repo / "inventory/local-direct"
    lab.experiment("""
        probe: {mode: cycle, transport: ethercat, devices: 59, readers: 3, sleep: relative}
        profile: fifo-locked
        duration: 1s
        matrix: {client.load: [yoon-light, yoon-diskless]}
    """)
    try:
        lab.run()
        lab.assert_gone()
    finally:
        lab.close()
    written = {}
    for record in lab.records():
        counts, loads = record.counts, record.proof["client"]["loads"]
        assert (record.status, record.metric) == ("valid", "period")
        assert record.origin["link"] == "direct"
        assert (counts["reaction_min_cycles"], counts["bad_working_counters"]) == (3, 0)
        assert [load["achieved"]["seconds"] >= 1 for load in loads] == [True] * 4
        written[loads[0]["name"]] = loads[0]["achieved"]["disk_bytes"]
    assert written["yoon-diskless"] < 16 << 20 <= written["yoon-light"]
