"""``jitterlab watch`` on both kernels of a guest, with programs that know nothing of it."""

import json
import os
import re
import signal
import threading
import time

import psutil
import pytest

import jitterlab
from jitterlab.spikes.spike import spikes_of
from support.tracing import measure, valid_runs
from support.watching import command, traces_of_us, watch, watching_lab

pytestmark = pytest.mark.vm

STALLS = "--thread control --threshold 50ms --spikes 100"
PERIOD_NS, STALL_NS = 20_000_000, 100_000_000
CAUSE_OF = {
    "hog": ("task", "hog"),
    "overrun": ("computation", ""),
    "fault": ("fault", "read from disk"),
    "inversion": ("inversion", "holder had the lock, and middle the CPU"),
    "lock": ("lock", "held by holder"),
    "write": ("disk", "fsync"),
    "packet": ("packet", "recvfrom"),
}
CALLER_OF = {"fault": "look_up_table", "write": "save_state"}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with watching_lab(tmp_path_factory.mktemp("lab"), rt_installed=True) as lab:
        yield lab


@pytest.fixture
def guest(lab):
    yield lab["client"]
    assert left_after_a_while(lab["client"]) == []


@pytest.fixture(scope="module", params=["stock", "rt"])
def kernel(request, lab, static_probe, tmp_path_factory):
    def is_right():
        return ("PREEMPT_RT" in lab["client"].ssh("uname -v")) == (request.param == "rt")

    if not is_right():
        boot = {"probe": {"mode": "cycle"}, "count": 1, "settings": {"kernel": request.param}}
        measure(lab, tmp_path_factory.mktemp("boot"), boot, static_probe)
    assert is_right()
    return request.param


def left_after_a_while(guest):
    deadline = time.monotonic() + 30
    while (left := traces_of_us(guest)) and time.monotonic() < deadline:
        time.sleep(0.5)
    return left


def stall_at(spikes, began_ns):
    """The stall that shares the most time with a fault, by the program's own word."""

    def shared_ns(spike):
        start_ns = spike.zero_ns["client"]
        return min(start_ns + spike.delay_ns, began_ns + STALL_NS) - max(start_ns, began_ns)

    return max((spike for spike in spikes if shared_ns(spike) > 0), key=shared_ns, default=None)


def once_watching(then):
    """A shell command that runs ours, and ``then`` when the loop has been found."""
    return (
        "{} >/var/tmp/out 2>&1 & ours=$!; "
        "until grep -qs ^Watching /var/tmp/out || ! kill -0 $ours; do sleep 0.5; done; "
        f"{then}; wait $ours; status=$?; cat /var/tmp/out; rm /var/tmp/out; exit $status"
    )


def test_watch_names_planted_causes(guest, kernel, tmp_path):
    in_the_loop = " ".join(fault for fault in CAUSE_OF if fault != "packet")
    right, wrong = [], []
    for name, program in (
        ("a", f"nanosleep 20000 41 {in_the_loop}"),
        ("b", "socket 20000 11 packet"),
    ):
        seen = watch(guest, tmp_path / name, f"{STALLS} -- planted {program}")
        (run,) = valid_runs(seen.campaign)
        spikes = list(spikes_of(run))
        for fault, began_ns in seen.planted:
            stall = stall_at(spikes, began_ns)
            named = stall and (stall.main.cause, stall.main.culprit)
            (right if named == CAUSE_OF[fault] else wrong).append((fault, named))
            if named == CAUSE_OF[fault] and fault in CALLER_OF:
                assert f"{CALLER_OF[fault]} (planted)" in stall.stack
    print(f"{kernel}: {len(right)} of {len(right + wrong)}", wrong)
    assert {fault for fault, _ in right} == set(CAUSE_OF), wrong
    assert len(right) >= 0.9 * len(right + wrong), wrong


def test_watch_blames_nothing_that_was_not_planted(guest, kernel, tmp_path):
    seen = watch(guest, tmp_path, f"{STALLS} -- planted nanosleep 20000 20")
    (run,) = valid_runs(seen.campaign)
    named = {(spike.main.cause, spike.main.culprit) for spike in spikes_of(run)}
    assert not named & set(CAUSE_OF.values())
    assert run.record.counts["sent"] == pytest.approx(seen.cycles, abs=1)


@pytest.mark.parametrize(
    ("way", "call"), [("nanosleep", "clock_nanosleep"), ("timerfd", "read"), ("socket", "recvfrom")]
)
def test_watch_finds_the_period(guest, tmp_path, way, call):
    seen = watch(guest, tmp_path, f"-- planted {way} 12345 8")
    assert set(seen.runs) == ({"control", "sender"} if way == "socket" else {"control"})
    period_ns = seen.runs["control"].record.requested["probe"]["period_ns"]
    assert period_ns == pytest.approx(12_345_000, rel=0.01)
    assert re.search(rf"^Watching control, .* in {call}\.$", seen.output, re.M)


def test_watch_counts_as_cyclictest_does(guest, tmp_path):
    seen = watch(guest, tmp_path, "-- cyclictest -q -m -p 80 -a 1 -i 10000 -l 2500")
    (run,) = valid_runs(seen.campaign)
    theirs = int(re.search(r"C: *(\d+)", seen.output)[1])
    print(run.record.counts, theirs)
    assert run.record.counts["sent"] == pytest.approx(theirs, rel=0.001)


def test_watch_reports_a_paused_guest_as_the_platform(guest, kernel, tmp_path):
    family = psutil.Process(int((guest.folder / "pid").read_text())).children(recursive=True)
    (emulator,) = [process.pid for process in family if process.name().startswith("qemu")]
    paused_ns = []

    def pause():
        guest.ssh("timeout 300 sh -c 'until grep -qs ^Watching /var/tmp/out; do sleep 0.5; done'")
        for _ in range(5):
            time.sleep(2)
            began_ns = time.monotonic_ns()
            os.kill(emulator, signal.SIGSTOP)
            time.sleep(0.8)
            os.kill(emulator, signal.SIGCONT)
            paused_ns.append(time.monotonic_ns() - began_ns)

    pauser = threading.Thread(target=pause)
    pauser.start()
    seen = watch(guest, tmp_path, f"{STALLS} -- planted nanosleep 20000 24", once_watching(":"))
    pauser.join()
    stalls = [spike for spike in spikes_of(seen.runs["control"]) if spike.delay_ns > 0.7e9]
    print([stall.contributions[:2] for stall in stalls])
    assert len(stalls) == len(paused_ns) == 5
    lost_ns = [
        sum(part.length_ns for part in stall.contributions if part.cause == "platform")
        for stall in stalls
    ]
    # A pause that falls into the kernel cannot be told from masked interrupts.
    assert {stall.main.cause for stall in stalls} <= {"platform", "unexplained"}
    pairs = zip(lost_ns, paused_ns, strict=True)
    assert sum(own == pytest.approx(ns, rel=0.1) for own, ns in pairs) >= 3


def test_watch_attaches_and_leaves_the_program_running(guest, tmp_path):
    pid = guest.ssh("planted timerfd 20000 300 >/dev/null 2>&1 & echo $!").strip()
    seen = watch(guest, tmp_path, f"--pid {pid} --duration 6s")
    status = guest.ssh(f"cat /proc/{pid}/status; kill {pid}")
    assert re.search(r"^TracerPid:\s0$", status, re.M)
    (run,) = valid_runs(seen.campaign)
    assert run.record.counts["scheduled"] == pytest.approx(300, rel=0.15)
    assert run.record.proof["client"]["probe"]["priority"] == 80


@pytest.mark.parametrize("killed", [False, True])
def test_watch_tells_how_the_program_ended(guest, tmp_path, killed):
    pid = guest.ssh("planted nanosleep 20000 25 >/dev/null 2>&1 & echo $!").strip()
    around = once_watching(f"kill -{9 * killed} {pid}")
    (run,) = valid_runs(watch(guest, tmp_path, f"--pid {pid}", around).campaign)
    assert ("a signal killed the program" in run.record.flags) == killed


def test_watch_finds_no_inversion_after_its_remedy(guest, tmp_path):
    seen = watch(guest, tmp_path, f"{STALLS} -- env INHERIT=1 planted nanosleep 20000 10 inversion")
    assert len(seen.planted) >= 3
    assert "inversion" not in {spike.main.cause for spike in spikes_of(seen.runs["control"])}


def test_watch_fails_a_loop_that_hangs(guest, tmp_path):
    seen = watch(
        guest,
        tmp_path,
        f"{STALLS} --duration 12s -- planted nanosleep 20000 60 hang",
        "{} & wait $!",
    )
    (run,) = valid_runs(seen.campaign)
    assert run.record.counts["lost"] == 1
    assert run.record.counts["skipped"] > 200
    worst = max(spikes_of(run), key=lambda spike: spike.delay_ns)
    assert (worst.main.cause, worst.main.culprit) == ("call", "clock_nanosleep")


@pytest.mark.parametrize("victim", ["$ours", "$(ls /run/jitterlab-watch)"])
def test_watch_leaves_nothing_when_killed(guest, tmp_path, victim):
    around = once_watching(f"ls /sys/kernel/tracing/instances; kill -KILL {victim}")
    seen = watch(guest, tmp_path, "-- planted nanosleep 20000 300", around)
    assert "jitterlab" in seen.output.splitlines()[0]
    assert seen.status != 0
    assert left_after_a_while(guest) == []
    assert guest.ssh("grep -l ^control /proc/[0-9]*/comm", check=False) == ""


def test_watch_withholds_a_pass_when_events_are_lost(guest, tmp_path):
    observer = "$(ls /run/jitterlab-watch)"
    around = once_watching(f"kill -STOP {observer}; sleep 8; kill -CONT {observer}")
    seen = watch(guest, tmp_path, "--buffer-kb 4 -- planted nanosleep 50000 20", around)
    run = seen.runs["control"]
    assert run.record.counts["events_lost"] > 100
    assert "events-lost" in run.record.flag_codes
    assert "unread" in jitterlab.check(seen.campaign)["objections"].item()


def test_watch_does_without_an_event(guest, tmp_path):
    hidden = "/sys/kernel/tracing/events/exceptions"
    guest.ssh("mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing")
    around = f"mount -t tmpfs none {hidden}; {{}}; status=$?; umount {hidden}; exit $status"
    seen = watch(guest, tmp_path, f"{STALLS} -- planted nanosleep 20000 8 hog", around)
    assert "The kernel lacks exceptions:page_fault_user" in seen.output
    assert "preempted by a task: hog" in seen.output


def test_watch_names_a_throttled_cgroup(guest, tmp_path):
    group = "/sys/fs/cgroup/limited"
    inside = f"echo $$ >{group}/cgroup.procs; exec setpriv --reuid=65534 planted nanosleep 20000"
    guest.ssh(
        "echo +cpu >/sys/fs/cgroup/cgroup.subtree_control; "
        f"mkdir -p {group}; echo 100000 1000000 >{group}/cpu.max"
    )
    hog = "(sleep 8; timeout 5 sha1sum /dev/zero) &"
    script = inside.replace("; exec", f"; {hog} exec") + " 16"
    seen = watch(guest, tmp_path, f"{STALLS} -- sh -c '{script}'")
    long = [spike for spike in spikes_of(seen.runs["control"]) if spike.delay_ns > 0.4e9]
    assert len(long) >= 3
    right = [s for s in long if s.main.cause == "cgroup" and s.main.culprit.endswith("limited")]
    assert len(right) >= 0.9 * len(long), [spike.main for spike in long]


def test_watch_keeps_a_users_program_and_files_their_own(guest):
    guest.ssh(
        "apt-get install -qy sudo && useradd -m engineer && rm -rf /var/tmp/data && "
        "echo 'engineer ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/engineer"
    )
    ours = command("-- sh -c 'id -un; exec planted nanosleep 20000 6'")
    output = guest.ssh("su engineer 2>&1", stdin=f"cd; {ours}", check=False)
    assert re.search("^engineer$", output, re.M), output
    assert guest.ssh("ls /var/tmp/data/raw/c/*/run.json")
    assert guest.ssh("find /var/tmp/data ! -user engineer") == ""


def test_watch_says_that_a_program_has_no_loop(guest, tmp_path):
    seen = watch(guest, tmp_path, "-- sleep 2")
    assert seen.status == 2
    assert "no thread of the program wakes periodically" in seen.output
    assert guest.ssh("ls /var/tmp/data", check=False) == ""


def test_watch_serves_a_command_on_a_bench(lab, guest, static_probe, tmp_path):
    probe = {"mode": "command", "watch": True, "period": "20ms", "user": "root", "warmup": "2s"}
    experiment = {
        "probe": probe | {"command": "planted nanosleep 20000 60 inversion"},
        "duration": "10s",
        "trace": {"threshold": "50ms"},
    }
    campaign = measure(lab, tmp_path, experiment, static_probe)
    (run,) = valid_runs(campaign)
    print(json.dumps(run.record.counts), run.record.flags)
    assert "unwatched" not in run.record.flag_codes
    assert run.record.counts["scheduled"] >= 500
    assert run.record.counts["missed_deadlines"] >= 10
    assert "inversion" in {spike.main.cause for spike in spikes_of(run)}
