"""What ``jitterlab run`` makes of its flags, and what it refuses before anything starts."""

import getpass
import resource
import socket

import psutil
import pytest

from jitterlab.analysis.misses import Misses
from jitterlab.analysis.requirement import Requirement
from jitterlab.analysis.verdict import decide
from jitterlab.common.catalog.presets import PRESETS
from jitterlab.drive import preparation, this_machine
from jitterlab.drive.playbook import Hosts
from jitterlab.drive.request import Request, experiment_of, time_for_a_pass
from jitterlab.errors import InputError
from jitterlab.plan.benches import read_benches
from jitterlab.plan.planner import plan_experiment
from jitterlab.plan.tasks import bench_obstacles, host_tasks
from jitterlab.store.campaign import describe_campaign, write_campaign
from support.runs import cli

MS = 1_000_000


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.geteuid", lambda: 0)

    def prepare(experiment=None, campaign=None, **flags):
        arguments = (Hosts([]), tmp_path / "data", campaign, tmp_path, lambda line: None)
        return preparation.prepare(experiment, Request(**flags), *arguments)

    return prepare


def own_bench(peer=None):
    return read_benches({"own": this_machine.bench(peer)})["own"]


def test_the_default_is_a_millisecond_loop_idle_and_loaded_that_tunes_nothing(prepare):
    job = prepare()
    assert [cell.factors for cell in job.plan.cells] == [{"load": "idle"}, {"load": "busy"}]
    probe = job.plan.cells[0].probe
    assert (probe.mode, probe.period, probe.priority, probe.lock_memory) == ("cycle", MS, 80, True)
    assert job.plan.as_found
    assert plan_experiment(str(job.written)).hash == job.plan.hash


@pytest.mark.parametrize("rate", [1e-2, 1e-5, 3e-7])
@pytest.mark.parametrize("period_ns", [MS // 8, MS, 20 * MS])
def test_the_default_length_is_the_least_that_can_pass(period_ns, rate):
    length_ns, need = time_for_a_pass(period_ns, rate), Requirement(period_ns, rate)
    verdicts = [
        decide(Misses(ns // period_ns, 0, 0), need).word for ns in (length_ns - 10**9, length_ns)
    ]
    assert verdicts == ["undecided", "pass"]


@pytest.mark.parametrize(
    ("preset", "period_ns", "requirement"),
    [
        ("franka", MS, {"deadline_ns": MS, "max_consecutive": 19}),
        ("Mesa", MS, {"deadline_ns": 800_000}),
        ("universal-robots", 2 * MS, {"deadline_ns": 2 * MS}),
    ],
)
def test_a_preset_is_a_ping_with_its_requirement_and_source(
    prepare, preset, period_ns, requirement
):
    plan = prepare(preset=preset, peer="127.0.0.1").plan
    assert (plan.cells[0].probe.transport, plan.cells[0].probe.period) == ("icmp", period_ns)
    assert plan.requirement == requirement | {"max_miss_rate": 1e-5}
    assert PRESETS[preset.lower()].source in plan.experiment.description


def test_a_presets_deadline_follows_the_period():
    made = experiment_of(Request(preset="mesa", peer="::1", period_ns=2 * MS), here=True)
    assert made["requirement"]["deadline"] == "1600us"


def test_a_ping_needs_a_server_but_no_responder_or_port(prepare):
    cell = prepare(peer="127.0.0.1").plan.cells[0]
    assert bench_obstacles(cell, own_bench()) == ["the bench has no server"]
    (task,) = host_tasks(cell, own_bench("127.0.0.1")).values()
    assert task["probe"]["argv"][-4:] == ["--bind", "127.0.0.1", "--peer", "127.0.0.1"]


def test_the_machines_own_address_is_not_taken_for_the_device():
    addresses = [each for own in psutil.net_if_addrs().values() for each in own]
    own = [e.address for e in addresses if e.family == socket.AF_INET and e.address != "127.0.0.1"]
    with pytest.raises(InputError, match="own address"):
        this_machine.bench([*own, "127.1"][0])


def test_a_program_keeps_its_words_and_finds_its_files(prepare, tmp_path):
    (tmp_path / "loop.conf").touch()
    words = ["no", "1e3", "a b", "{{ 7*7 }}", "$(id)", "", "é"]
    probe = prepare(command=["cat", "loop.conf", *words]).plan.cells[0].probe
    assert probe.command[0].endswith("/cat")
    assert probe.command[1:] == [str(tmp_path / "loop.conf"), *words]
    assert (probe.user, probe.priority) == (getpass.getuser(), None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--period 0", "--period must be above zero"),
        ("--period 1", "unit"),
        ("--duration 0", "duration"),
        ("--deadline 0", "deadline"),
        ("--max-miss-rate 0", "above 0 and below 1"),
        ("--load bussy", "busy"),
        ("--profile fifoo", "fifo"),
        ("--profile rt-isolation", "opt in with -e allow_controller_tuning=true"),
        ("--preset franca --peer ::1", "franka"),
        ("--preset franka", "--peer"),
        ("--peer ::1 --load rx-traffic", "traffic host"),
        ("demo --period 2ms", "--period cannot go with an experiment"),
        ("demo --max-miss-rate 0", "above 0 and below 1"),
        ("demo -- true", "a command cannot go with an experiment"),
        ("demmo", "demo"),
        ("-e duration=1s", "has no effect here"),
        ("demo -e repeats=some", "not a whole number"),
        ("-e campaign=../up", "campaign"),
        ("-i nowhere", "no such inventory"),
        ("-i . --peer ::1", "names its own server"),
        ("--campaign ../up", "campaign"),
        ("-- ./no-such-program", "no program that you can run"),
        ("--", "give your program"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in cli("run", *arguments.split(), code=2).output
    assert not list(tmp_path.iterdir())


def test_root_is_needed_only_for_what_the_user_lacks(prepare, monkeypatch):
    monkeypatch.setattr(this_machine, "which", lambda name: name)
    plans = [prepare(**flags).plan for flags in ({}, {"profile": "as-found"})]
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (0, 0))
    needs = [this_machine.reasons_for_root(plan, own_bench()) for plan in plans]
    assert needs == [["for real-time priority 80", "to lock memory"], []]
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (resource.RLIM_INFINITY,) * 2)
    assert this_machine.reasons_for_root(plans[0], own_bench()) == []
    monkeypatch.setattr(this_machine, "which", lambda name: name != "stress-ng")
    assert this_machine.reasons_for_root(plans[0], own_bench()) == ["to install stress-ng"]


def test_an_experiment_for_several_hosts_goes_to_the_local_lab(prepare):
    assert prepare("demo").hosts.inventories[0].name == "local"
    assert prepare("noise").hosts.inventories[0].name == "hosts.json"


def test_a_campaign_with_other_flags_keeps_its_experiment(prepare, tmp_path):
    job = prepare(campaign="c")
    raw, text = tmp_path / "data/raw/c", job.written.read_text()
    write_campaign(raw, describe_campaign(raw, job.plan, ["own"]))
    with pytest.raises(InputError, match="started with other parameters"):
        prepare(campaign="c", period_ns=2 * MS)
    assert job.written.read_text() == text
