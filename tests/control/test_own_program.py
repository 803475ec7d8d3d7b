"""Real programs in the probe's place: how they end, and the cycles that their logs lack."""

import json
import select
import shutil
import signal
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import jitterlab
from jitterlab.common.files import sha256
from jitterlab.control.publishing import Publisher
from jitterlab.host.jobs import probes
from jitterlab.host.jobs.surroundings import Surroundings
from jitterlab.host.tuning.cell import Placement
from jitterlab.store.record import RunRecord, read_record
from support.runs import cli

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")

SCRIPT = Path(__file__).parents[1] / "support/loop.py"
LOOP = [sys.executable, "-IS", str(SCRIPT)]
TIMED = [*LOOP, "--seconds", "{duration_s}"]
LOG = "echo rtt_us; yes 5 | head -20"
NEED = {"deadline_ns": 1_000_000, "max_miss_rate": 0.2}


@pytest.fixture
def measure(tmp_path):
    """Run a command as a host's runner does, and store its run as the controller does."""

    def run(command, seconds=1.0, *, warmup=0, meanwhile=None, need=NEED, **options):
        argv = ["sh", "-c", command] if isinstance(command, str) else command
        options = {"mode": "command", "command": argv, "period_ns": 10_000_000, **options}
        task = {"options": {**options, "user": None}, "command": argv}
        task["duration_s"] = seconds + warmup  # Lets a program that ends itself start slowly.
        task["values"] = {"duration_s": seconds, "count": round(seconds * 100)}
        waiter = SimpleNamespace(sleep=lambda s, sources: select.select(sources, [], [], s)[0])
        surroundings = Surroundings(
            None, Placement([], [], None, None, None), tmp_path / "s", 60, {}, waiter
        )
        probe = probes.start_probe(task, surroundings, "", tmp_path, "", measures=True)
        if meanwhile:
            threading.Thread(target=meanwhile, args=[psutil.Process(probe.process.pid)]).start()
        probe.await_end()
        probe.finish(judged=True)
        record = RunRecord(
            "r",
            "invalid" if probe.problems else "valid",
            [problem.text for problem in probe.problems],
            origin={"kind": "measured", "tool": "command"},
            requested={"probe": {**options, "duration_ns": round(seconds * 1e9)}},
            proof={"client": {"program": probe.program}},
        )
        record.requested["requirement"] = need
        Publisher(SimpleNamespace(raw=tmp_path / "c")).store(record, {"client": tmp_path})
        return tmp_path / "c/r"

    return run


def checked(run, **options):
    return jitterlab.check(run, **options).iloc[0]


@pytest.mark.parametrize("columns", ["rtt_us", "seq,rtt_us", "timestamp_ns,rtt_us"])
@pytest.mark.parametrize(
    ("fault", "verdict", "misses"),
    [
        ("", "pass", 0),
        ("--freeze 0", "fail", 50),
        ("--freeze 25", "fail", 50),
        ("--freeze 50", "fail", 50),
        ("--quit 50", "fail", 50),
    ],
)
def test_missing_cycles_are_misses(measure, columns, fault, verdict, misses):
    found = checked(measure([*TIMED, "--columns", columns, *fault.split()], warmup=5))
    assert (found["verdict"], found["slots"], found["misses"]) == (verdict, 100, misses)
    if fault == "--freeze 25" and columns != "rtt_us":
        assert found["longest_run"] == 50


def test_a_loop_that_catches_up_after_a_freeze_has_still_missed(measure):
    run = measure([*TIMED, "--columns", "timestamp_ns,rtt_us", "--freeze", "25", "--catch-up"])
    assert checked(run)["longest_run"] >= 49


@pytest.mark.parametrize(
    ("title", "cell"),
    [("time", "%d.%02d"), ("Timestamp", "170000000%d%02d0"), ("t", "%d%02d0000000")],
)
@pytest.mark.parametrize("gap", [0, 5])
def test_the_period_tells_the_unit_of_bare_timestamps(measure, title, cell, gap):
    rows = [f"{cell % divmod(n, 100)},5" for n in range(100, 150) if not 120 <= n < 120 + gap]
    run = measure(["sh", "-c", 'echo "$0"; sleep 9', "\n".join([f"{title},rtt_us", *rows])], 0.5)
    assert tuple(checked(run)[["misses", "longest_run"]]) == (gap, gap)
    assert (run / "log-latency.log").read_text().startswith(f"{title},rtt_us")


def test_a_short_freeze_is_no_slow_start_in_a_loop_that_times_itself(measure):
    found = checked(measure("echo rtt_us; yes 5 | head -95; sleep {duration_s}"))
    assert "5 cycles that were due are not in the program's log" in found["reason"]


def test_a_sequence_that_rises_in_steps_has_no_gaps(measure):
    run = measure("echo seq,rtt_us; seq -f %g,5 0 10 490; sleep 9", 0.5)
    assert checked(run)["misses"] == 0


@pytest.mark.parametrize("length", ["--count={count}", "--seconds={duration_s}"])
def test_all_its_cycles_in_too_long_a_time_do_not_pass(measure, length):
    run = measure(["sh", "-c", 'sleep 0.5; exec "$@"', "sh", *LOOP, length])
    assert checked(run)["verdict"] == "undecided"
    assert "for cycles that were due in 1.0 s" in cli("summary", run).output


def test_a_count_in_its_time_passes(measure):
    assert checked(measure([*LOOP, "--count", "{count}"], warmup=5))["verdict"] == "pass"


@pytest.mark.parametrize(("period_ns", "why"), [(0, "no period"), (50_000_000, "too many")])
def test_a_log_that_allows_no_count_does_not_pass(measure, period_ns, why):
    run = measure(TIMED, period_ns=period_ns)
    assert "set probe.period" in cli("check", run, code=3).output
    assert why in cli("summary", run).output


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("trap 'echo fatal >&2; kill -SEGV $$' INT", "stopping (signal 11, Segmentation fault: fa"),
        ("trap 'sh -c \"kill -ABRT \\$\\$\"; exit' INT; trap 'exit 134' EXIT", "for signal 6"),
        ("trap 'exit 1' INT", "failed while it was stopping (exit 1"),
        ("trap 'kill -KILL $$' INT", "signal 9"),
        ("kill -KILL $$", "failed (signal 9"),
        ("sh -c 'kill -KILL $$'; exit $?", "exit 137, a shell's word for signal 9"),
        ("kill -TERM $$", "failed (signal 15"),
        ("trap '' INT", "hung, and was killed 1 s after it was told to stop"),
        (": {duration_s}", "hung: it had not ended after"),
        ("(trap 'kill -SEGV $(exec sh -c \"echo \\$PPID\")' TERM; sleep 9 & wait) &", "signal 11"),
        ("(trap '' TERM; sleep 9) &", "hung"),
        ("trap 'exit 0' INT", None),
        ("trap 'exit 130' INT", None),
        ("trap 'trap - TERM; kill -TERM $$' INT", None),
        ("sleep 9 &", None),
        (":", None),
    ],
)
def test_how_a_program_ends_decides_whether_its_run_is_valid(measure, monkeypatch, ending, reason):
    monkeypatch.setattr(probes.Command, "grace_s", 1.0)
    run = measure(f"{LOG}; {ending}\nsleep 9", 0.5, period_ns=25_000_000)
    record = read_record(run)
    assert record.status == ("invalid" if reason else "valid"), record.reasons
    assert (reason or "") in " ".join(record.reasons)
    assert checked(run)["verdict"] == ("undecided" if reason else "pass")
    assert (run / "log-latency.log").read_text() == "rtt_us\n" + "5\n" * 20


def test_a_wrappers_child_gets_its_time_to_write_the_log(measure):
    child = f"trap 'sleep 0.3; {LOG}; exit' TERM; sleep 9 & wait"
    run = measure(["sh", "-c", 'sh -c "$0" & wait', child], 0.5, period_ns=25_000_000)
    assert checked(run)["verdict"] == "pass"


def test_the_programs_hash_and_its_scripts_are_kept(measure):
    hashes = read_record(measure(TIMED, 0.1)).proof["client"]["program"]["sha256"]
    assert hashes == {str(path): sha256(Path(path)) for path in (sys.executable, SCRIPT)}


def test_metric_reaches_the_logs_other_columns(measure):
    columns = "timestamp_ns,rtt_us,compute_us,response_us,sensor_us"
    run = measure([*TIMED, "--columns", columns, "--freeze", "20"], column="rtt_us")
    assert tuple(checked(run)[["metric", "misses"]]) == ("rtt", 50)
    for metric in ("compute", "compute_us"):
        assert checked(run, metric=metric)["misses"] == 55
        (row,) = json.loads(cli("summary", run, "--metric", metric, "--json").output)
        assert (row["count"], row["skipped"], row["max_us"]) == (50, 50, 9000)
    assert jitterlab.summary(run, metric="response")["max_us"][0] == 7
    assert checked(run, metric="sensor")["misses"] == 50 + 38  # Its empty cells are losses.
    assert len(jitterlab.samples(run, metric="compute")) == 100
    assert "did you mean 'compute'" in cli("check", run, "--metric", "comput", code=2).output
    cli("report", run, "--metric", "compute", "--out", run.parents[1] / "report.html")


def test_probe_unit_serves_the_other_columns_too(measure):
    run = measure("echo rtt,wakeup; yes 5,8 | head -10; sleep 9", 0.5, unit="ms", column="rtt")
    assert jitterlab.summary(run, metric="wakeup")["max_us"][0] == 8000


def freeze(process):
    """Stop cyclictest for half a second, once its measuring thread is there."""
    while process.num_threads() < 2:
        threading.Event().wait(0.01)
    threading.Event().wait(0.2)
    process.send_signal(signal.SIGSTOP)
    threading.Event().wait(0.5)
    process.send_signal(signal.SIGCONT)


@pytest.mark.lab
@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize(
    ("arguments", "threads"),
    [
        ("-q -h 20000 -l {count}", 1),
        ("-q -D {duration_s} -t 2 -d 0", 2),
        ("-v -D {duration_s} -t 2 -d 5000", 1.6),
    ],
)
def test_cyclictest_as_the_command(measure, arguments, threads, frozen):
    argv = ["cyclictest", "--default-system", "--policy=other", "-i10000", *arguments.split()]
    need = {"deadline_ns": 400_000_000, "max_miss_rate": 0.4}
    found = checked(measure(argv, 1, meanwhile=freeze if frozen else None, need=need))
    assert found["misses"] >= 45 * threads if frozen else found["verdict"] == "pass", found


@pytest.mark.parametrize(
    ("cell", "verdict", "misses"),
    [("whole", "pass", 0), ("frozen", "fail", 50), ("crowded", "undecided", 0)],
)
def test_runs_that_were_stored_without_a_count_get_one(tmp_path, cell, verdict, misses):
    stored = Path(__file__).parents[1] / "fixtures/format-v1/command"
    campaign = shutil.copytree(stored, tmp_path / "command")
    found = next(row for _, row in jitterlab.check(campaign).iterrows() if cell in row["cell"])
    assert (found["verdict"], found["misses"]) == (verdict, misses)
