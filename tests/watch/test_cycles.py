"""From a program's events to its slots, with times that can be worked out by hand."""

import random
import subprocess

import pytest
from click.testing import CliRunner

import jitterlab
from jitterlab.cli import main
from jitterlab.common import syscalls
from jitterlab.errors import LabError
from support.cycles import EPOLL, NANOSLEEP, READ, RECV, RESTART, TID, Program, observe

GRID = range(1000, 1_000_001, 1000)
END = GRID[-1] + 500


def figures(run, *names):
    return [run.record.counts[name] for name in names or ("received", "late", "lost", "skipped")]


def verdict(run, **terms):
    (row,) = jitterlab.check(run.path.parent, max_miss_rate=0.01, **terms).to_dict("records")
    return row["verdict"]


def only(tmp_path, program, until=END, **asked):
    runs, stalls = observe(tmp_path, program, until, **asked)
    (run,) = runs.values()
    return run, stalls


def on_a_grid(dues=GRID, **how):
    program = Program()
    return program.waits_on(program.sleeps(dues, **how))


def on_a_socket(arrivals, **how):
    program = Program()
    return program.waits_on(program.receives(arrivals, **how), RECV, 3)


def test_each_cycle_has_its_wake_up_run_time_and_interval(tmp_path):
    run, stalls = only(tmp_path, on_a_grid())
    assert (figures(run), stalls, verdict(run)) == ([1000, 0, 0, 0], [], "pass")
    for metric, us in {"wakeup": 10, "work": 100, "response": 110, "period": 1000}.items():
        (row,) = jitterlab.summary(run.path, metric=metric).to_dict("records")
        assert (row["min_us"], row["max_us"]) == (us, us)


def test_the_cycles_that_make_up_for_a_stall_miss_but_are_one_stall(tmp_path):
    run, stalls = only(tmp_path, on_a_grid(work=lambda due: 5000 if due == 500_000 else 100))
    assert (figures(run), stalls) == ([1000, 5, 0, 0], [(500_000, 5010)])


def test_slots_that_the_program_sleeps_through_are_missed(tmp_path):
    run, stalls = only(tmp_path, on_a_grid([due for due in GRID if not 500_000 < due < 530_000]))
    assert (figures(run), stalls) == ([971, 0, 0, 29], [(501_000, 29_110)])
    assert verdict(run) == "fail"


def test_a_timer_on_the_wall_clock(tmp_path):
    program = Program()
    for due in GRID:
        program.call(due - 800, due + 10, NANOSLEEP, 0, woken=due)
        program.arm(due - 799, due, clock_ns=10**18)
    run, _ = only(tmp_path, program.waits_on(GRID[-1] + 200, subject=0))
    assert jitterlab.summary(run.path)["max_us"].item() == 10


@pytest.mark.parametrize("wait", [READ, EPOLL])
def test_a_timerfd_is_due_at_its_oldest_tick(tmp_path, wait):
    program, start = Program(), 0
    program.call(-20, -10, 286).arm(-15, 1000, "timerfd_tmrproc")
    for due in (due for due in GRID if not 500_000 < due <= 503_000):
        returned = due + (3500 if due == 500_000 else 10)
        program.call(start, returned, wait, result=8, woken=due)
        if wait == EPOLL:
            program.call(returned + 5, returned + 9, READ, 4, result=8)
        armed = returned - 1 if wait == READ else returned + 7
        program.arm(armed, returned // 1000 * 1000 + 1000, "timerfd_tmrproc")
        start = returned + 100
    run, stalls = only(tmp_path, program.waits_on(start, wait, 3))
    assert (figures(run), stalls) == ([997, 1, 0, 3], [(500_000, 3600)])


def test_a_call_that_does_not_wait_ends_no_cycle(tmp_path):
    program = Program()
    for due in GRID:
        program.call(due - 400, due + 10, EPOLL, woken=due, timer=due)
        program.call(due + 50, due + 55, EPOLL)
    run, _ = only(tmp_path, program.waits_on(GRID[-1] + 600, EPOLL, 3), END + 200)
    assert figures(run) == [1000, 0, 0, 0]
    assert verdict(run, deadline="500us") == "fail"


def test_a_stopped_program_is_late_from_its_timer(tmp_path):
    program = Program()
    start = program.sleeps(GRID[:500])
    program.call(start, start + 50, NANOSLEEP, 1, result=-516, woken=start + 40, timer=501_000)
    program.call(600_000, 600_010, RESTART, timer=501_000)
    program.waits_on(program.sleeps(GRID[600:], start=600_110))
    run, stalls = only(tmp_path, program)
    assert (figures(run), stalls) == ([901, 1, 0, 99], [(501_000, 99_110)])


@pytest.mark.parametrize("seed", range(3))
def test_the_period_of_jittering_packets(tmp_path, seed):
    jitter = random.Random(seed).gauss
    arrivals = [round(n * 1234.5 + jitter(0, 40)) for n in range(1, 800)]
    run, stalls = only(tmp_path, on_a_socket(arrivals), arrivals[-1] + 500)
    assert run.record.requested["probe"]["period_ns"] == pytest.approx(1_234_500, rel=0.002)
    assert (figures(run), stalls) == ([799, 0, 0, 0], [])


def test_a_late_packet_is_due_a_period_after_the_last(tmp_path):
    run, stalls = only(tmp_path, on_a_socket([t for t in GRID if not 500_000 < t < 506_000]))
    assert (figures(run), stalls) == ([995, 1, 0, 5], [(501_000, 5110)])


def test_a_timeout_is_no_packet(tmp_path):
    program = Program()
    start = program.receives(GRID[:500])
    program.call(start, 501_210, RECV, result=-11, woken=501_200)
    program.waits_on(program.receives(GRID[502:], start=501_300), RECV, 3)
    run, stalls = only(tmp_path, program)
    assert (figures(run), stalls) == ([998, 1, 0, 2], [(501_000, 2110)])


def test_packets_that_queued_during_an_overrun_are_late(tmp_path):
    run, stalls = only(tmp_path, on_a_socket(GRID, work=lambda t: 5000 if t == 500_000 else 100))
    assert (figures(run), stalls) == ([1000, 5, 0, 0], [(500_000, 5010)])


@pytest.mark.parametrize(
    ("asleep", "expected"), [(True, [500, 0, 0, 499]), (False, [499, 0, 1, 499])]
)
def test_a_loop_that_never_comes_back_misses_to_the_end(tmp_path, asleep, expected):
    program = Program()
    start = program.receives(GRID[:500])
    program.waits_on(start, *((RECV, 3) if asleep else (202, 1 << 40)))
    run, stalls = only(tmp_path, program)
    assert (figures(run), verdict(run), len(stalls)) == (expected, "fail", 1)


@pytest.mark.parametrize(("tidying", "word"), [(100_000, "pass"), (2_000_000, "undecided")])
def test_the_last_cycle_may_tidy_up_but_not_for_long(tmp_path, tidying, word):
    program = Program()
    program.exits(program.sleeps(GRID) + tidying)
    run, stalls = only(tmp_path, program, END + 3_000_000, ended=True)
    assert (figures(run), stalls, verdict(run)) == ([999, 0, 0, 0], [], word)


def test_a_program_may_take_its_time_once_it_is_told_to_end(tmp_path):
    program = Program().event(END - 450, "signal_deliver: sig=2 errno=0 code=0 sa_handler=55aa")
    program.sleeps(GRID)
    run, stalls = only(tmp_path, program, END + 50_000)
    assert (stalls, verdict(run)) == ([], "pass")


def test_a_crash_makes_the_run_invalid(tmp_path):
    program = on_a_grid().event(END - 9, "signal_deliver: sig=11 errno=0 code=1 sa_handler=0")
    run, _ = only(tmp_path, program.exits(END - 5), ended=True)
    assert run.record.reasons == ["the program crashed (Segmentation fault)"]


@pytest.mark.parametrize(("status", "word"), [(0, "pass"), (1, "undecided"), (None, "undecided")])
def test_how_a_program_ends_that_is_not_our_child(tmp_path, status, word):
    program = Program()
    done = program.sleeps(GRID)
    program.event(done, "sys_enter: NR 231 (0, 0, 0, 0, 0, 0)", tid=TID + 9)  # Its child's.
    if status is not None:
        program.call(done + 5, None, 231, status)
    run, _ = only(tmp_path, program.exits(done + 10), ended=True, attached=True)
    assert verdict(run) == word
    assert run.record.reasons == ["the program failed (exit 1)"] * (status == 1)


@pytest.mark.parametrize("asked", [{"attached": True}, {"length_ns": 10**9}])
def test_a_loop_that_was_frozen_at_first_cannot_pass(tmp_path, asked):
    run, _ = only(tmp_path, on_a_grid(GRID[400:], start=400_000), **asked)
    assert (run.record.flag_codes, verdict(run)) == (["traced", "unwatched"], "undecided")


def test_lost_events_are_counted_and_withhold_a_pass(tmp_path):
    program = on_a_grid()
    program.lines = [line for line in program.lines if not 500_000 < line[0] < 510_000]
    run, stalls = only(tmp_path, program.loses(500_001))
    assert (figures(run, "events_lost", "missed_deadlines"), stalls) == ([70, 0], [])
    assert verdict(run) == "undecided"
    assert jitterlab.summary(run.path)["longest_gap_us"].isna().all()


def test_a_loop_that_is_always_a_little_slow_loses_slots(tmp_path):
    program = on_a_grid(range(1500, END, 1500))
    run, _ = only(tmp_path, program, 999_500, thread="control", period_ns=10**6)
    assert figures(run, "skipped")[0] == pytest.approx(333, abs=10)
    assert (verdict(run), run.record.flag_codes[-1]) == ("fail", "slow-pace")


def test_a_loop_that_speeds_up_cannot_pass_on_its_old_period(tmp_path):
    run, _ = only(tmp_path, on_a_grid([*GRID[:500], *range(500_500, END, 500)]), END - 200)
    assert verdict(run) == "undecided"


def test_past_its_share_of_the_disk_a_run_is_a_histogram_of_all_its_cycles(tmp_path):
    program = on_a_grid(work=lambda due: 30_000 if due == 900_000 else 100)
    run, _ = only(tmp_path, program, most_bytes=4000)
    (row,) = jitterlab.summary(run.path).to_dict("records")
    assert (run.form, row["count"], row["max_us"]) == ("histogram", 1000, 30_010)
    assert verdict(run) == "fail"
    assert jitterlab.summary(run.attachments("first"))["count"].item() == 100


def several_threads():
    program = Program()
    for number, (name, priority, step) in enumerate(
        [("log", 120, 4000), ("axis", 19, 2000), ("axis", 19, 3000)]
    ):
        program.thread(number, name, priority)
        program.waits_on(program.sleeps(range(step, 120_001, step)))
    return program


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({}, {"axis#1": 2, "axis#2": 3}),
        ({"thread": "log"}, {"log": 4}),
        ({"thread": "axis#2"}, {"axis#2": 3}),
        ({"period_ns": 4 * 10**6}, {"log": 4}),
    ],
)
def test_which_threads_are_watched(tmp_path, asked, expected):
    runs, _ = observe(tmp_path, several_threads(), 120_500, **asked)
    periods = {name: run.record.requested["probe"]["period_ns"] for name, run in runs.items()}
    assert periods == {name: ms * 10**6 for name, ms in expected.items()}


def test_a_loop_whose_run_is_deleted_withholds_a_pass(tmp_path):
    runs, _ = observe(tmp_path, several_threads(), 120_500)
    check = ["check", str(tmp_path / "c"), "--max-miss-rate", "0.5"]
    assert CliRunner().invoke(main, check).exit_code == 0
    runs["axis#2"].path.rename(tmp_path / "gone")
    assert CliRunner().invoke(main, check).exit_code == 3


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"thread": "axes"}, r"no thread named 'axes' .* log \(every 4ms\), axis#1 \(every 2ms\)"),
        ({"thread": "log", "period_ns": 10**7}, "no thread named 'log' .* wakes every 10ms"),
        ({"state": "of a runner"}, "several loops: axis#1 .*; give probe.thread"),
    ],
)
def test_a_thread_that_is_not_found_is_answered_with_those_that_are(tmp_path, asked, message):
    with pytest.raises(LabError, match=message):
        observe(tmp_path, several_threads(), 120_500, **asked)


def test_packets_that_come_at_random_are_no_loop(tmp_path):
    arrivals = sorted(random.Random(1).sample(range(1000, 10**6, 200), 300))
    with pytest.raises(LabError, match=r"control \(irregular\)"):
        observe(tmp_path, on_a_socket(arrivals), END)


@pytest.mark.parametrize(
    ("machine", "compiler"), [(183, "aarch64-linux-gnu-gcc"), (40, "arm-linux-gnueabihf-gcc")]
)
def test_the_calls_have_the_numbers_of_the_kernels_headers(machine, compiler):
    checks = [f'_Static_assert(SYS_{s} == {n}, "");' for s, n in syscalls.NUMBERS[machine].items()]
    source = "\n".join(["#include <sys/syscall.h>", *checks])
    subprocess.run([compiler, "-fsyntax-only", "-xc", "-"], input=source, text=True, check=True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give either --pid PID, or your program"),
        (["--pid", "1", "--", "true"], "give either"),
        (["--pid", "4194305"], "there is no process 4194305"),
        (["--", "no-such-program"], "'no-such-program' is no program"),
        (["--period", "0", "--", "true"], "--period must be above zero"),
        (["--period", "1us", "--", "true"], "from 10us to 1h"),
        (["--campaign", "../up", "--", "true"], "campaign"),
        (["--campaign", "taken", "--", "true"], "exists already"),
    ],
)
def test_bad_input_is_refused_before_anything_is_traced(tmp_path, monkeypatch, words, message):
    monkeypatch.setattr("jitterlab.drive.watch.watch", pytest.fail)
    (tmp_path / "raw/taken").mkdir(parents=True)
    done = CliRunner().invoke(main, ["watch", "--data-dir", str(tmp_path), *words])
    assert (done.exit_code, message in done.output) == (2, True), done.output
    assert [path.name for path in tmp_path.rglob("*")] == ["raw", "taken"]
