"""Tracing on one guest: throttling, a full buffer, killed processes and a newer kernel."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import jitterlab
from jitterlab.common.boot_id import boot_id
from jitterlab.store.find import find_runs
from jitterlab.store.traces import read_accounting, read_captures
from support.guests import running_lab
from support.lab import wait_for
from support.tracing import HOG, assert_agrees, hog, instances, measure, valid_runs

pytestmark = pytest.mark.vm

LOOP = {"mode": "cycle", "cpu": 1, "priority": 80, "period": "5ms"}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab"), rt_installed=True) as lab:
        yield lab


def test_explain_tells_rt_throttling_from_the_task_that_brings_it_on(lab, static_probe, tmp_path):
    experiment = {
        "probe": LOOP,
        "duration": "8s",
        "settings": {"sysctl.kernel.sched_rt_runtime_us": 850_000},
        "trace": {"spikes": 5, "threshold": "50ms"},
        "loads": {"hog": hog(priority=1, pause_s=0)},
        "load": "hog",
    }
    (run,) = valid_runs(measure(lab, tmp_path, experiment, static_probe))
    spikes = jitterlab.explain(run.path)
    assert spikes["cause"].tolist() == ["throttling"] * 5, spikes.to_string()
    assert "sysctl.kernel.sched_rt_runtime_us" in spikes.attrs["causes"][0]["settings"]


def test_explain_says_when_the_buffer_was_too_small(lab, static_probe, tmp_path):
    # While the probe is stopped, another loop on its CPU fills the buffer.
    stall = (
        "sleep 3; pkill -STOP -x jitterprobe; "
        "cyclictest -q -a 1 -i 1000 -l 2000 --default-system; pkill -CONT -x jitterprobe; sleep 60"
    )
    job = {"tool": "command", "user": "root", "args": ["sh", "-c", stall]}
    experiment = {
        "probe": LOOP,
        "count": 3000,
        "trace": {"spikes": 1, "threshold": "1s", "buffer_kb": 64},
        "loads": {"stall": {"jobs": [job]}},
        "load": "stall",
    }
    (run,) = valid_runs(measure(lab, tmp_path, experiment, static_probe))
    (capture,) = read_captures(run)
    assert capture.scheduled_ns < capture.whole_from_ns < capture.told_ns
    (spike,) = jitterlab.explain(run.path).to_dict("records")
    assert spike["cause"] == "unexplained"
    assert "trace.buffer_kb" in spike["culprit"]


@pytest.mark.parametrize("victims", ["runner.main", "tracing.capture", "both"])
def test_no_trace_instance_outlives_a_killed_process(lab, static_probe, tmp_path, victims):
    guest = lab["client"]
    names = ["runner.main", "tracing.capture"] if victims == "both" else [victims]
    # The keepers are forks of the runner, so the oldest match is the process itself.
    pids = " ".join(f"$(pgrep -of '[j]itterlab.host.{name}')" for name in names)
    experiment = {"probe": LOOP | {"period": "50ms"}, "duration": "15s", "trace": {"spikes": 1}}
    with ThreadPoolExecutor() as pool:
        play = pool.submit(measure, lab, tmp_path, experiment, static_probe, check=False)
        wait_for(lambda: play.done() or guest.ssh("pgrep -x jitterprobe", False), "the probe", 600)
        assert len(guest.ssh(f"ls /sys/kernel/tracing/instances; kill -KILL {pids}").split()) == 1
    (run,) = find_runs([play.result()])
    assert run.record.status == "invalid"
    assert instances(guest) == []


def test_the_controller_is_traced_only_on_opt_in(lab, static_probe, tmp_path):
    """The guest plays the controller, by showing the controller's boot id as its own."""
    guest, shown = lab["client"], "/proc/sys/kernel/random/boot_id"
    experiment = {"probe": LOOP, "duration": "1s", "trace": {"spikes": 1}}
    guest.ssh(f"echo {boot_id()} >/run/boot_id && mount --bind /run/boot_id {shown}")
    try:
        (refused,) = find_runs([measure(lab, tmp_path, experiment, static_probe)])
        assert refused.record.status == "skipped"
        assert "allow_tracing=true" in refused.record.reasons[0]
        (allowed := tmp_path / "allowed").mkdir()
        assert len(valid_runs(measure(lab, allowed, experiment, static_probe, allow_tracing=True)))
    finally:
        guest.ssh(f"umount {shown}")


def test_explain_and_ipi_senders_on_debian_13(start_lab, static_probe, tmp_path):
    experiment = {
        "probe": LOOP,
        "duration": "10s",
        "trace": {"accounting": True, "spikes": 5, "threshold": "50ms"},
        "loads": {"hog": hog()},
        "load": "hog",
    }
    (run,) = valid_runs(measure(start_lab(release=13), tmp_path, experiment, static_probe))
    assert jitterlab.explain(run.path)["culprit"].tolist() == [HOG] * 5
    host = read_accounting(run)["client"]
    assert host["lacking"] == {}
    assert_agrees(host, "Debian 13")
    # The kernel merges an IPI with one that is still pending, so fewer arrive than are sent.
    sent = sum(row["count"] for row in host["tables"]["ipi"])
    arrived = sum(host["proc"]["interrupts"].get(line, 0) for line in ("RES", "CAL", "IWI"))
    print(f"IPIs: {sent} sent, {arrived} arrived", host["tables"]["ipi"])
    assert 0.8 * arrived <= sent <= 2 * arrived
    assert {(row["cpu"], row["target_cpu"]) for row in host["tables"]["ipi"]} >= {(0, 1), (1, 0)}
