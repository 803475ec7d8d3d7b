"""The causes of a watched thread's stall, and those below the scheduler, in written traces."""

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import jitterlab
from jitterlab.cli import main
from jitterlab.host.watch.catcher import ProgramBuffer
from jitterlab.spikes.spike import spikes_of
from jitterlab.store.find import find_runs
from support.traces import IDLE, PROBE, Host, traced_run

LOOP = ("control", PROBE[1], 19)
HOLDER, MIDDLE, HOG = ("holder", 501, 89), ("middle", 502, 49), ("hog", 900, 9)
SLEEP, FSYNC, FUTEX, RECV, IOCTL = 230, 74, 202, 45, 16
END = 10_000
STATES = {"3": [200_000, "C6"]}


def enter(host, us, number, stack=""):
    host.event(us, 1, f"sys_enter: NR {number} (1, 80, 0, 0, 0, 0)")
    return host.event(us, 1, f"user_stack: {stack}") if stack else host


def leave(host, us, number):
    return host.event(us, 1, f"sys_exit: NR {number} = 0")


def asleep(call=SLEEP, task=LOOP):
    return enter(Host("client").switch(-900, 1, task), -800, call).switch(-790, 1, IDLE)


def awake():
    return leave(asleep().timer(0, 1).switch(5, 1, LOOP), 8, SLEEP)


def idle(host, us, cpu, state=3):
    return host.event(us, cpu, f"cpu_idle: state={state} cpu_id={cpu}")


def late_timer(host, armed, due, fired, cpu, wakes=None):
    ns = host.ns(due)
    host.event(armed, cpu, f"hrtimer_start: hrtimer={cpu} function=f expires={ns} softexpires={ns}")
    host.event(fired, cpu, "local_timer_entry: vector=236")
    host.event(fired, cpu, f"hrtimer_expire_entry: hrtimer={cpu} function=f now={host.ns(fired)}")
    if wakes:
        host.wake(fired + 1, cpu, wakes)
    return host.event(fired + 2, cpu, "local_timer_exit: vector=236")


def stall(folder, host, woke=8, timed=True, throttled="", end=END):
    loop = {"machine": 62, "entered_ns": host.ns(-800), "timer_ns": host.ns(0) * timed}
    host.facts = {"loop": loop | {"throttled": throttled}, "idle_states": STATES}
    return traced_run(folder, host, end, sent=woke)


def verdict(run):
    (spike,) = jitterlab.explain(run).to_dict("records")
    assert sum(part["share"] for part in spike["parts"]) == pytest.approx(1)
    return spike["cause"], spike["culprit"], round(spike["share"], 1)


def test_its_own_computation(tmp_path):
    assert verdict(stall(tmp_path, awake())) == ("computation", None, 1)


def test_a_task_in_the_middle_of_its_cycle(tmp_path):
    host = awake().switch(100, 1, HOG, "R").switch(9_900, 1, LOOP)
    assert verdict(stall(tmp_path, host)) == ("task", "hog", 1)


@pytest.mark.parametrize("has_event", [True, False])
def test_a_page_fault_also_without_its_event(tmp_path, has_event):
    host = awake()
    if has_event:
        host.event(50, 1, "page_fault_user: address=0x1 ip=0x2 error_code=0x4")
    host.switch(100, 1, IDLE, "D").irq(9_890, 1, raises="BLOCK").softirq(9_893, 1, "entry", "BLOCK")
    host.wake(9_894, 1, LOOP).softirq(9_895, 1, "exit", "BLOCK").switch(9_900, 1, LOOP)
    assert verdict(stall(tmp_path, host)) == ("fault", "read from disk", 1)


@pytest.mark.parametrize(("step", "cause"), [(5, "fault"), (2000, "computation")])
def test_faults_that_do_not_sleep_count_only_when_they_are_close(tmp_path, step, cause):
    host = awake()
    for us in range(10, END, step):
        host.event(us, 1, "page_fault_user: address=0x1 ip=0x2 error_code=0x6")
    assert verdict(stall(tmp_path, host))[::2] == (cause, 1)


@pytest.mark.parametrize(("answer", "cause"), [(990, "fault"), (100, "computation")])
def test_a_disk_that_answers_before_the_fault_sleeps(tmp_path, answer, cause):
    host = awake()
    for us in range(10, END, 1000):
        host.event(us, 1, "page_fault_user: address=0x1 ip=0x2 error_code=0x4")
        host.event(us + 20, 1, "block_bio_queue: 254,0 R 8 + 8 [control]").irq(us + answer, 1)
    assert verdict(stall(tmp_path, host))[0] == cause


def blocked(call, state, stack=""):
    host = enter(awake(), 50, call, stack).switch(100, 1, IDLE, state)
    return leave(host.irq(9_890, 1, wakes=LOOP).switch(9_900, 1, LOOP), 9_910, call)


def test_a_write_with_its_stack_and_its_remedy(tmp_path):
    run = stall(tmp_path, blocked(FSYNC, "D", "fsync (libc.so.6) <- <b>save (arm)"))
    assert verdict(run) == ("disk", "fsync", 1)
    said = CliRunner().invoke(main, ["explain", str(run)]).output
    assert "Waiting for the disk: Move that read or write out of the loop" in said
    assert "  at fsync (libc.so.6), from <b>save (arm)" in said
    assert "from &lt;b&gt;save" in jitterlab.write_report(run, tmp_path / "r.html").read_text()


@pytest.mark.parametrize(("call", "name"), [(IOCTL, "ioctl"), (999, "system call 999")])
def test_a_device_is_no_disk(tmp_path, call, name):
    assert verdict(stall(tmp_path, blocked(call, "D"))) == ("call", name, 1)


def test_a_futex_that_timed_out_blames_no_thread(tmp_path):
    assert verdict(stall(tmp_path, blocked(FUTEX, "S"))) == ("call", "futex", 1)


def test_a_late_packet(tmp_path):
    host = leave(asleep(RECV).packet(9_900, 1, LOOP).switch(9_910, 1, LOOP), 9_915, RECV)
    assert verdict(stall(tmp_path, host, 9_915, timed=False)) == ("packet", "recvfrom", 1)


def test_a_packet_that_waits_for_its_interrupts_thread_is_not_late(tmp_path):
    thread = ("irq/30-eth0", 300, 49)
    host = asleep(RECV).switch(-500, 0, HOG).irq(0, 0, wakes=thread).switch(9_890, 0, thread)
    host.softirq(9_891, 0, "raise").receive(9_892, 0, LOOP).switch(9_910, 1, LOOP)
    assert verdict(stall(tmp_path, host, 9_915, timed=False)) == ("task", "hog", 1)


@pytest.mark.parametrize(
    ("third", "expected"),
    [
        (None, ("lock", "held by holder")),
        (MIDDLE, ("inversion", "holder had the lock, and middle the CPU")),
        (HOG, ("task", "hog")),
    ],
)
def test_a_lock(tmp_path, third, expected):
    host = enter(awake(), 50, FUTEX).switch(100, 1, HOLDER)
    if third:
        host.switch(200, 1, third, "R").switch(9_800, 1, HOLDER)
    leave(host.wake(9_890, 1, LOOP).switch(9_900, 1, LOOP, "R"), 9_910, FUTEX)
    assert verdict(stall(tmp_path, host)) == (*expected, 1)


def test_a_holder_that_waits_for_the_disk_itself(tmp_path):
    host = enter(enter(awake(), 50, FUTEX).switch(100, 1, HOLDER), 110, FSYNC)
    host.switch(200, 1, IDLE, "D").irq(9_790, 1, wakes=HOLDER).switch(9_800, 1, HOLDER)
    host.wake(9_890, 1, LOOP).switch(9_900, 1, LOOP, "R")
    assert verdict(stall(tmp_path, host)) == ("lock", "held by holder, which waited in fsync", 1)


def test_a_thread_that_is_still_blocked_when_the_watch_ends(tmp_path):
    host = enter(awake(), 50, FUTEX).switch(100, 1, IDLE)
    assert verdict(stall(tmp_path, host)) == ("call", "futex", 1)


def test_a_thread_that_was_woken_before_the_trace_waited_for_its_cpu(tmp_path):
    host = leave(Host("client").switch(-900, 1, HOG).switch(9_900, 1, LOOP), 9_910, SLEEP)
    assert verdict(stall(tmp_path, host, 9_910)) == ("task", "hog", 1)


def test_a_stopped_thread_is_not_explained(tmp_path):
    host = awake().switch(100, 1, HOG, "T").wake(9_890, 1, LOOP).switch(9_900, 1, LOOP)
    assert verdict(stall(tmp_path, host)) == ("unexplained", "the thread was stopped", 1)


@pytest.mark.parametrize(
    ("other", "throttled", "expected"),
    [
        (IDLE, "", ("cgroup", None)),
        (HOG, "/robot", ("cgroup", "/robot")),
        (HOG, "", ("task", "hog")),
    ],
)
def test_a_throttled_cgroup(tmp_path, other, throttled, expected):
    normal = (*LOOP[:2], 120)
    host = asleep(task=normal).timer(0, 1).switch(5, 1, normal).switch(100, 1, other, "R")
    host.event(9_890, 0, "hrtimer_expire_entry: hrtimer=1 function=sched_cfs_period_timer now=1")
    host.switch(9_900, 1, normal)
    assert verdict(stall(tmp_path, host, throttled=throttled)) == (*expected, 1)


def test_an_nmi(tmp_path):
    host = awake().event(9_900, 1, "nmi_handler: ghes_notify_nmi() delta_ns: 9800000 handled: 1")
    assert verdict(stall(tmp_path, host)) == ("nmi", "ghes_notify_nmi", 1)


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize(
    ("state", "late", "expected"),
    [(3, 300, ("idle", "C6")), (3, 9_000, ("platform", None)), (None, 9_000, ("timer", None))],
)
def test_a_timer_that_finds_the_cpu_idle(tmp_path, watched, state, late, expected):
    host = idle(asleep(), -780, 1, state) if state else asleep()
    late_timer(host, -795, 0, late, 1, LOOP).switch(late + 5, 1, LOOP)
    host.facts = {"idle_states": STATES}
    end = late + 8
    if watched:
        run = stall(tmp_path, host, end, end=end)
    else:
        run = traced_run(tmp_path, host, end, sent=end, probe={"mode": "cycle"})
    assert verdict(run) == (*expected, 1)


def test_a_pause_in_its_computation_is_the_platforms(tmp_path):
    host = late_timer(awake(), 20, 200, 9_900, 1)
    assert verdict(stall(tmp_path, host)) == ("platform", None, 1)


def test_brief_pauses_only_slow_the_cause_that_they_interrupt(tmp_path):
    host = awake()
    for us in range(20, END - 900, 1000):
        late_timer(host, us, us + 200, us + 900, 1)
    (spike,) = jitterlab.explain(stall(tmp_path, host)).to_dict("records")
    assert spike["cause"] == "computation"
    assert (spike["parts"][0]["cause"], round(spike["parts"][0]["share"], 1)) == ("platform", 0.7)


@pytest.mark.parametrize(("witness", "cause"), [(False, "unexplained"), (True, "platform")])
def test_a_pause_in_the_kernel_takes_a_second_cpu_to_show(tmp_path, witness, cause):
    host = late_timer(enter(awake(), 10, IOCTL), 20, 200, 9_900, 1)
    if witness:
        late_timer(idle(host, -400, 0), -500, 250, 9_900, 0)
    assert verdict(stall(tmp_path, host))[::2] == (cause, 1)


def test_another_cpus_pause_does_not_excuse_its_computation(tmp_path):
    host = late_timer(idle(awake(), -400, 0), -500, 250, 9_900, 0)
    assert verdict(stall(tmp_path, host)) == ("computation", None, 1)


def test_what_the_trace_has_lost_is_not_explained(tmp_path):
    host = awake()
    host.whole_from = 9_000
    cause, why, share = verdict(stall(tmp_path, host))
    assert (cause, "begins too late" in why, share) == ("unexplained", True, 0.9)


def test_a_stack_is_one_line_and_only_where_a_call_begins(tmp_path):
    head = b"         control-500     [001] .....   354.117855: "
    stack = [head + b"<user stack trace>\n", b" =>  <00007f43>\n", b" =>  <00005680>\n"]
    calls = [head + b"sys_exit: NR 1 = 0\n", head + b"sys_enter: NR 74 (0, 0)\n"]
    lines = ProgramBuffer(tmp_path).events([b"# tracer\n", calls[0], *stack, calls[1], *stack])
    assert list(lines) == [*calls, head + b"user_stack: 00007f43 00005680\n"]


_ACTIONS = [
    *(
        lambda host, us, cpu, task=task, state=state: host.switch(us, cpu, task, state)
        for task in (LOOP, HOLDER, MIDDLE, IDLE)
        for state in "RSD"
    ),
    lambda host, us, cpu: host.wake(us, cpu, LOOP),
    lambda host, us, cpu: host.packet(us, cpu, LOOP),
    lambda host, us, cpu: enter(host, us, FUTEX),
    lambda host, us, cpu: leave(host, us, FUTEX),
    lambda host, us, cpu: host.event(us, cpu, "page_fault_user: address=0"),
    lambda host, us, cpu: late_timer(idle(host, us, cpu), us, us + 5, us + 900, cpu),
]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 900), st.sampled_from(_ACTIONS), st.integers(0, 1))))
def test_any_trace_gives_steps_that_fill_the_stall(tmp_path_factory, actions):
    host, us = Host("client"), -1000
    for pause, act, cpu in actions:
        act(host, us := us + pause, cpu)
    (run,) = find_runs([stall(tmp_path_factory.mktemp("stall"), host)])
    (spike,) = spikes_of(run)
    edges = [0, *(step.end_ns for step in spike.steps)]
    assert [step.start_ns for step in spike.steps] + [END * 1000] == edges
