"""Each cause, planted in a trace that is small enough to work out by hand."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jitterlab
from jitterlab.plan.profiles import check_settings
from jitterlab.spikes.causes import CAUSES
from jitterlab.spikes.spike import spikes_of
from jitterlab.store.find import find_runs
from support.traces import IDLE, PROBE, Host, prompt_client, prompt_server, traced_run

HOG, NORMAL = ("a hog-1", 900, 4), ("worker", 901, 120)
KSOFTIRQD, IRQ_THREAD = ("ksoftirqd/1", 21, 120), ("irq/30-eth0", 300, 49)
DELAY = 10_110
"""Of a spike whose reply interrupts the client at 10,100 us."""


def verdict(run):
    (spike,) = jitterlab.explain(run).to_dict("records")
    assert sum(part["share"] for part in spike["parts"]) == pytest.approx(1)
    first = spike["parts"][0]
    assert spike["share"] == first["share"]
    return first["host"], first["cpu"], first["cause"], first["culprit"], round(first["share"], 2)


def server_verdict(tmp_path, server, **asked):
    """The server's probe runs again at 10,000 us."""
    server.send(10_004, 1)
    return verdict(traced_run(tmp_path, prompt_client(10_100), DELAY, server, 10_002, **asked))


def test_a_task_on_the_server(tmp_path):
    server = Host("server").switch(-500, 1, HOG).packet(0, 1).switch(10_000, 1, PROBE)
    assert server_verdict(tmp_path, server) == ("beta", 1, "task", "a hog-1", 0.99)


def test_a_task_that_holds_up_the_interrupts_thread(tmp_path):
    server = Host("server").switch(-500, 0, HOG).irq(0, 0, wakes=IRQ_THREAD)
    server.switch(9_990, 0, IRQ_THREAD).softirq(9_991, 0, "raise").receive(9_992, 0)
    server.switch(10_000, 1, PROBE)
    assert server_verdict(tmp_path, server) == ("beta", 0, "task", "a hog-1", 0.99)


def test_a_probe_that_holds_up_its_own_interrupt_is_not_told_to_rise(tmp_path):
    server = Host("server").switch(-500, 0, ("jitterprobe", 501, 19)).irq(0, 0, wakes=IRQ_THREAD)
    server.switch(9_990, 0, IRQ_THREAD).softirq(9_991, 0, "raise").receive(9_992, 0)
    server.switch(10_000, 1, PROBE)
    assert server_verdict(tmp_path, server)[2:4] == ("task", "jitterprobe")
    worst = jitterlab.explain(tmp_path).attrs["causes"][0]
    assert worst["settings"] == ["irq_priority", "irq_cpu"]


def test_the_cpu_that_the_probe_waited_on_before_it_moved(tmp_path):
    server = Host("server").switch(-500, 0, HOG).packet(0, 0)
    moved = "sched_migrate_task: comm=jitterprobe pid=500 prio=19 orig_cpu=0 dest_cpu=1"
    server.event(9_995, 1, moved).switch(10_000, 1, PROBE)
    assert server_verdict(tmp_path, server) == ("beta", 0, "task", "a hog-1", 0.99)


def test_a_long_interrupt(tmp_path):
    server = Host("server").packet(0, 1).irq(7, 1, "nvme0q1", 9_990).switch(10_000, 1, PROBE)
    assert server_verdict(tmp_path, server) == ("beta", 1, "irq", "nvme0q1", 0.99)


def test_a_long_softirq(tmp_path):
    server = Host("server").packet(0, 1).softirq(7, 1, "entry", "BLOCK")
    server.softirq(9_999, 1, "exit", "BLOCK").switch(10_000, 1, PROBE)
    assert server_verdict(tmp_path, server) == ("beta", 1, "softirq", "BLOCK", 0.99)


def test_deferral_to_ksoftirqd(tmp_path):
    server = Host("server").switch(-500, 1, NORMAL).irq(0, 1, raises="NET_RX", wakes=KSOFTIRQD)
    server.switch(9_990, 1, KSOFTIRQD, "R").receive(9_992, 1).switch(10_000, 1, PROBE)
    assert server_verdict(tmp_path, server) == ("beta", 1, "ksoftirqd", "behind worker", 0.99)


@pytest.mark.parametrize("successor", [NORMAL, IDLE])
def test_rt_throttling(tmp_path, successor):
    server = Host("server").switch(-30_000, 1, HOG).switch(-20_000, 1, successor, "R")
    server.packet(0, 1).switch(10_000, 1, PROBE, "R")
    assert server_verdict(tmp_path, server) == ("beta", 1, "throttling", None, 0.99)


def test_a_normal_task_that_the_kernel_does_not_preempt_is_no_throttling(tmp_path):
    server = Host("server").switch(-500, 1, NORMAL).packet(0, 1).switch(10_000, 1, PROBE, "R")
    assert server_verdict(tmp_path, server) == ("beta", 1, "task", "worker", 0.99)


def test_a_spinner_is_not_blamed_for_the_time_before_its_packet(tmp_path):
    server = Host("server").switch(-50_000, 1, PROBE).packet(9_990, 0, wakes=None)
    found = server_verdict(tmp_path, server, responder={"wait": "spin"})
    assert found == (None, None, "outside", None, 1.0)


def test_a_preempted_spinner_waits_from_the_first_packet(tmp_path):
    server = Host("server").switch(-50_000, 1, PROBE).switch(-500, 1, HOG, "R")
    server.packet(0, 0, wakes=None).packet(9_000, 0, wakes=None).switch(10_000, 1, PROBE)
    found = server_verdict(tmp_path, server, responder={"wait": "spin"})
    assert found == ("beta", 1, "task", "a hog-1", 0.99)


def test_the_link(tmp_path):
    # A task that ran at the same time, but was in nobody's way.
    server = prompt_server().switch(-20_000, 0, HOG)
    run = traced_run(tmp_path, prompt_client(10_100), DELAY, server)
    assert verdict(run) == (None, None, "outside", None, 1.0)


@pytest.mark.parametrize(
    ("whole_from", "why"), [(-60_000, "stopped or blocked until"), (5_000, "trace.buffer_kb")]
)
def test_the_timer_of_whoever_woke_the_probe_is_not_blamed(tmp_path, whole_from, why):
    client = Host("client", whole_from).timer(9_900, 1, wakes=HOG).switch(9_905, 1, HOG)
    client.wake(9_990, 1, PROBE).switch(9_995, 1, PROBE)
    _, _, cause, culprit, _ = verdict(traced_run(tmp_path, client, 10_000, sent=None))
    assert (cause, why in culprit) == ("unexplained", True)


def test_a_timer_is_not_blamed_for_what_the_trace_does_not_cover(tmp_path):
    client = Host("client", 9_000).timer(9_990, 1).switch(9_995, 1, PROBE)
    assert verdict(traced_run(tmp_path, client, 10_000, sent=None))[2] == "unexplained"


def test_a_late_timer(tmp_path):
    client = Host("client").timer(9_990, 1).switch(9_995, 1, PROBE)
    run = traced_run(tmp_path, client, 10_000, sent=None)
    assert verdict(run) == ("alpha", 1, "timer", None, 1.0)


def test_a_task_on_the_client_that_costs_slots(tmp_path):
    client = Host("client").switch(-500, 1, HOG).timer(0, 1).switch(9_995, 1, PROBE)
    run = traced_run(tmp_path, client, 10_000, prompt_server(), sent=None)
    assert verdict(run) == ("alpha", 1, "task", "a hog-1", 1.0)


def test_a_task_on_the_client_that_holds_up_the_reply(tmp_path):
    client = Host("client").timer(0, 1).switch(5, 1, PROBE).send(22, 1).switch(25, 1, HOG)
    client.packet(100, 1).switch(10_108, 1, PROBE)
    run = traced_run(tmp_path, client, DELAY, prompt_server())
    assert verdict(run) == ("alpha", 1, "task", "a hog-1", 0.99)


def test_without_the_servers_trace_the_link_is_not_blamed(tmp_path):
    host, _, cause, culprit, _ = verdict(traced_run(tmp_path, prompt_client(10_100), DELAY))
    assert (host, cause) == (None, "unexplained")
    assert "no trace" in culprit


def test_a_trace_that_was_overwritten_explains_nothing(tmp_path):
    server = Host("server", whole_from=9_900).switch(9_950, 1, HOG).switch(10_000, 1, PROBE)
    _, _, cause, culprit, _ = server_verdict(tmp_path, server)
    assert cause == "unexplained"
    assert "trace.buffer_kb" in culprit


def test_time_in_the_probe_itself_is_unexplained(tmp_path):
    server = Host("server").packet(0, 1).switch(8, 1, PROBE)
    found = server_verdict(tmp_path, server)
    assert found == ("beta", 1, "unexplained", "the probe was running", 0.99)


def test_every_remedy_is_a_setting():
    for name in {name for cause in CAUSES.values() for name in cause.settings}:
        assert list(check_settings({name: None})) == [name]


ACTIONS = st.lists(
    st.tuples(
        st.integers(-20, 120),
        st.integers(0, 1),
        st.sampled_from(["switch", "preempt", "wake", "timer", "packet", "send", "raise", "entry"]),
        st.sampled_from([PROBE, PROBE, IDLE, HOG, KSOFTIRQD]),
    ),
    max_size=25,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(ACTIONS, ACTIONS, st.sampled_from(["block", "spin"]))
def test_any_trace_gives_steps_that_fill_the_delay(tmp_path_factory, first, second, wait):
    hosts = []
    for role, actions in (("client", first), ("server", second)):
        hosts.append(host := Host(role))
        for us, cpu, action, task in sorted(actions):
            if action in ("switch", "preempt"):
                host.switch(us, cpu, task, "S" if action == "switch" else "R")
            elif action in ("raise", "entry"):
                host.softirq(us, cpu, action)
            else:
                getattr(host, action)(us, cpu, *[task] * (action != "send"))
    folder, options = tmp_path_factory.mktemp("run"), {"mode": "ping", "wait": wait}
    run = traced_run(folder, hosts[0], 100, hosts[1], 60, probe=options, responder=options)
    (spike,) = spikes_of(find_runs([run])[0])
    edges = [(step.start_ns, step.end_ns) for step in spike.steps]
    assert [start for start, _ in edges] == [0, *(end for _, end in edges[:-1])]
    assert edges[-1][1] == 100_000
