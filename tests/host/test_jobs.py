"""The keeper and the loads, with real processes."""

import os
import select
import signal
import subprocess
import sys
import time

import psutil
import pytest

from jitterlab.common.errors import LabError
from jitterlab.host.jobs import loads, stressors
from jitterlab.host.jobs.keeper import Program, RunningProgram
from jitterlab.host.jobs.surroundings import Surroundings
from jitterlab.host.proof import redact
from jitterlab.host.runner.obstacles import spinner_obstacles
from jitterlab.host.tuning.cell import Placement
from support.lab import wait_for

# Test workers have threads, which the runner has not; the keeper touches none of their locks.
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")

STUBBORN = ["sh", "-c", "trap '' TERM; (setsid sleep 60 &); sleep 60 & wait"]


def family(pid, size):
    """The keeper's descendants, once there are ``size`` of them."""
    keeper = psutil.Process(pid).parent()

    def grown():
        members = keeper.children(recursive=True)
        return sum(member.name() == "sleep" for member in members) == size - 1 and members

    return wait_for(grown, "the program's children")


def all_dead(processes):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(alive, processes))


def test_stopping_ends_daemons_and_programs_that_ignore_it(tmp_path):
    process = RunningProgram(Program(STUBBORN, 60, tmp_path, grace_s=0.1))
    members = family(process.pid, 3)
    assert process.stop()[:2] == ("stopped", -signal.SIGKILL)
    assert all_dead(members)


def test_the_timer_ends_a_program(tmp_path):
    process = RunningProgram(Program(["sleep", "60"], 0.1, tmp_path))
    assert select.select([process], [], [], 50)[0]
    assert process.stop().cause == "timer"


@pytest.mark.parametrize("keeper_too", [False, True])
def test_programs_end_when_their_runner_is_killed(keeper_too):
    argv = ["sleep", "60"] if keeper_too else STUBBORN
    script = (
        "import time; from jitterlab.host.jobs.keeper import *; "
        f"print(RunningProgram(Program({argv}, 60, '/', grace_s=0.1)).pid, flush=True)"
        "; time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as runner:
        program = psutil.Process(int(runner.stdout.readline()))
        members = [program] if keeper_too else family(program.pid, 3)
        if keeper_too:
            program.parent().kill()
        runner.kill()
    wait_for(lambda: all_dead(members), "the programs to end", 40)


def test_a_repeated_program_counts_its_rounds_and_stops_at_a_failure(tmp_path):
    script = "echo >>rounds; test $(wc -l <rounds) -lt 4 || { echo enough >&2; exit 7; }"
    process = RunningProgram(Program(["sh", "-c", script], 60, tmp_path, repeat=True))
    select.select([process], [], [], 50)
    ending = process.stop()
    assert (ending.cause, ending.rounds, ending.describe()) == ("exited", 3, "exit 7: enough")


def test_a_setting_that_cannot_take_effect_is_named(tmp_path):
    with pytest.raises(LabError, match="cannot run on CPU 4000"):
        RunningProgram(Program(["true"], 60, tmp_path, cpu=4000))


class Sleeper:
    def sleep(self, seconds, sources):
        return select.select(sources, [], [], seconds)[0]


def started(tmp_path, tool, args, **more):
    surroundings = Surroundings(
        None, Placement([], [], None, None, None), tmp_path, 60, {}, Sleeper()
    )
    load = loads.start_load(
        {"name": "x", "tool": tool, "args": args, "user": None, **more}, surroundings
    )
    load.await_start()
    return load


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("stress-ng", ["--cpu", "2", "--cpu-load", "5"]),
        ("hackbench", ["--groups", "1", "--fds", "2", "--loops", "99999999"]),
    ],
)
def test_a_load_that_loses_one_worker_says_so(tmp_path, tool, args):
    load = started(tmp_path, tool, args)
    main = psutil.Process(load.process.pid)
    worker = wait_for(lambda: main.children()[1:], "two workers")[-1]
    worker.kill()
    wait_for(lambda: all_dead([worker]), "the worker to die")
    load.finish(judged=True)
    assert load.problems
    assert all(problem.startswith("load 'x' ") for problem in load.problems)


def used(load, seconds=0.3):
    """Finish a load once it has had a fair chance to work."""
    time.sleep(seconds)
    load.finish(judged=True)
    return " ".join(load.problems)


@pytest.mark.parametrize(
    ("args", "problem"),
    [
        ("--cpu 1 --cpu-load 0", "load 'x' did no work in stressor cpu"),
        ("--cpu 1 --cpu-load 0 --getrandom 1", "load 'x' did no work in stressor cpu"),
        ("--cpu 1 --cpu-load 0 --yaml other.yaml", "load 'x' did no work"),
        ("--cpu 1 --cpu-load 20", ""),
    ],
)
def test_a_stress_ng_that_did_no_work_is_no_load(tmp_path, args, problem):
    assert used(started(tmp_path, "stress-ng", args.split()), 1) == problem


@pytest.mark.parametrize("suspend", [False, True])
@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("stress-ng", ["--cpu", "1", "--cpu-load", "20"]),
        ("hackbench", ["--groups", "1", "--fds", "2", "--loops", "99999999"]),
        ("command", ["sh", "-c", "while :; do :; done"]),
    ],
)
def test_a_suspended_load_is_no_load(tmp_path, tool, args, suspend):
    load = started(tmp_path, tool, args)
    if suspend:
        os.killpg(load.process.pid, signal.SIGSTOP)
        wait_for(load.suspended, "the load to stop", 20)
    assert ("was suspended" in used(load)) == suspend


@pytest.mark.parametrize(("fps", "problem"), [(0, True), (3, False)])
def test_a_command_that_achieved_nothing_is_no_load(tmp_path, fps, problem):
    args = ["sh", "-c", f"echo {fps} fps; touch said; sleep 60"]
    load = started(tmp_path, "command", args, achieved={"pattern": r"(\d+) fps"})
    wait_for((load.folder / "said").exists, "its figure")
    assert ("did no work" in used(load, 0)) == problem


@pytest.mark.parametrize(("work", "flagged"), [(":", True), ("seq 30 | xargs -n1 true", False)])
def test_a_command_that_only_slept_is_flagged(tmp_path, work, flagged):
    load = started(tmp_path, "command", ["sh", "-c", f"{work}; : >done; exec sleep 60"])
    wait_for((load.folder / "done").exists, "its work")
    assert (used(load, 0), bool(load.flags)) == ("", flagged)


def test_a_stressor_that_hangs_is_killed_and_named(tmp_path, monkeypatch):
    fake = tmp_path / "stress-ng"
    fake.write_text("#!/bin/sh\ntrap '' INT\nsleep 60 & wait\n")
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(loads.StressNg, "grace_s", 0.2)
    load = started(tmp_path, "stress-ng", [])
    began = time.monotonic()
    load.finish(judged=True)
    assert "hung" in load.problems[0]
    assert time.monotonic() - began < 50  # It was not waited out.


@pytest.mark.lab
def test_a_stressor_that_listens_has_a_network_of_its_own(tmp_path):
    load = started(tmp_path, "stress-ng", [], stressor="sock", workers=1)
    network = os.readlink(f"/proc/{load.process.pid}/ns/net")
    load.finish(judged=False)
    assert network != os.readlink("/proc/self/ns/net")


def test_risky_stressors_are_recognised_however_they_are_named():
    for job in ({"args": ["--cpu", "1", "--sysfs=2"]}, {"args": [], "stressor": "reboot"}):
        assert stressors.named({"tool": "stress-ng", **job}) & stressors.RISKY
    assert not stressors.named({"tool": "stress-ng", "args": ["--cpu", "1"]}) & stressors.RISKY


def test_real_time_spinners_never_get_every_cpu(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    assert spinner_obstacles({"cpu": 1}, [{"cpu": 0, "spins": True}], 1)
    assert spinner_obstacles({"cpu": 1}, [{"cpu": 1, "spins": False}], 1)
    assert spinner_obstacles({"cpu": 1}, [], 2)
    assert not spinner_obstacles({"cpu": 1}, [{"cpu": 0, "spins": False}], 1)


def test_secrets_on_the_kernel_command_line_are_not_recorded():
    line = 'isolcpus=1 rd.iscsi.password=a wifi_psk="b c" url=http://me:d@host/x quiet -- mine'
    assert (
        redact(line) == "isolcpus=1 rd.iscsi.password=*** wifi_psk=*** url=http://***@host/x quiet"
    )
