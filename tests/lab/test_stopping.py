"""The stop playbook beside a live one. Suspending either makes it lose every race for certain."""

import contextlib
import signal

import pytest

from support.lab import wait_for

pytestmark = pytest.mark.lab

SOAK = "duration: 5m"


@contextlib.contextmanager
def suspended(playing):
    playing.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        playing.process.send_signal(signal.SIGCONT)


def assert_only_stopped(output):
    failures = [line.strip() for line in output.splitlines() if "bench local failed on" in line]
    assert failures == ["bench local failed on client: the campaign was stopped"], output


def assert_cut_run_kept(lab):
    (cut,) = lab.records()
    assert "client: the campaign was stopped" in cut.reasons
    assert cut.proof.keys() == {"client", "server"}
    assert not (lab.data / "incoming").exists()
    lab.assert_gone()


@pytest.mark.slow
def test_the_live_playbook_finishes_first(lab):
    lab.experiment(SOAK)
    live = lab.start()
    lab.await_cell(1)
    (runner, *_) = lab.processes("client", "runner.main")
    stop = lab.start("stop", campaign=None)
    wait_for(lambda: runner not in lab.processes("client", "runner.main"), "the runner's end")
    with suspended(stop):
        assert_only_stopped(live.finish(succeeds=False))
    stop.finish()
    assert_cut_run_kept(lab)


def test_the_stop_playbook_finishes_first(lab):
    lab.experiment(SOAK)
    live = lab.start()
    lab.await_cell(1)
    with suspended(live):
        lab.run("stop", campaign=None)
        assert len(lab.records()) == 1
    assert_only_stopped(live.finish(succeeds=False))
    assert_cut_run_kept(lab)


@pytest.mark.slow
def test_a_stop_before_the_hosts_are_claimed_holds_and_the_rerun_measures(lab):
    lab.experiment("count: 100")
    live = lab.start()
    wait_for(lambda: "Bring the local lab up" in live.output, "the campaign's start")
    with suspended(live):
        stop = lab.start("stop", campaign=None)
        wait_for(lambda: "Bring the local lab up" in stop.output, "the request")
    assert "Waiting for process" in stop.finish()
    assert live.process.poll() is not None
    assert_only_stopped(live.finish(succeeds=False))
    assert lab.records() == []
    lab.assert_gone()

    lab.run()
    assert len(lab.records("valid")) == 1
