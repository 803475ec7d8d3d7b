"""What a rerun may add to a campaign, and what it cannot make go away."""

import shutil
import signal
import time

import pytest

from support.lab import wait_for
from support.runs import cli, edit_record

pytestmark = pytest.mark.lab

LENIENT = ("--deadline", "10s", "--max-miss-rate", "0.9", "--burst", "1")


def test_resuming_on_another_kernel_is_refused(lab):
    lab.experiment("probe: {mode: cycle}\ncount: 100\nrepeats: 2")
    lab.run()
    campaign = lab.data / "raw/c"
    kept, dropped = (campaign / record.run for record in lab.records())
    shutil.rmtree(dropped)
    original = (kept / "run.json").read_text()

    def downgrade(record):
        for when in ("before", "after"):
            record["proof"]["client"][when]["kernel"]["release"] = "4.19.0"

    edit_record(kept, downgrade)
    assert "differ in the kernel: 4.19.0 and" in lab.run(succeeds=False)
    assert len(lab.records()) == 1
    lab.assert_gone()

    (kept / "run.json").write_text(original)
    assert "2 of 2 runs valid" in lab.run()


def test_a_retry_after_a_fault_needs_accepting_and_one_after_a_stop_does_not(lab):
    lab.experiment("probe: {period: 100ms}\nduration: 10s")
    campaign = lab.data / "raw/c"

    def measuring():
        playing = lab.start()
        wait_for(lambda: lab.processes("client", "jitterprobe ping"), "the probe")
        time.sleep(1)
        return playing

    playing = measuring()
    lab.processes("client", "runner.main")[0].send_signal(signal.SIGINT)  # As the stop playbook.
    playing.finish(succeeds=False)
    (stopped,) = lab.records()
    assert set(stopped.reason_codes) == {"stopped"}, stopped.reasons

    playing = measuring()
    lab.processes("server", "jitterprobe respond")[0].kill()
    playing.finish(succeeds=False)
    (killed,) = (record for record in lab.records() if record != stopped)

    assert f"discarded: {killed.run}" in lab.run()
    assert killed.run in lab.records("valid")[0].retry_of
    assert "may be the system's own" in cli("check", campaign, *LENIENT, code=3).stdout
    output = cli("check", campaign, *LENIENT, "--accept-discarded").stdout
    assert stopped.run in output
    assert killed.run in output


@pytest.mark.slow
def test_a_host_that_forgets_its_runs_leaves_a_discarded_attempt(lab):
    lab.experiment("probe: {mode: cycle}\nduration: 4s")
    playing = lab.start()
    lab.await_cell(1)
    playing.kill()
    (name,) = (path.name for path in lab.spool().iterdir())
    lab.processes("client", "runner.main")[0].kill()
    wait_for(lambda: not lab.processes("client"), "the probe to end")
    shutil.rmtree(lab.spool().parent)
    assert f"discarded: {name} (client: the host lost its runs" in lab.run()
    cli("check", lab.data / "raw/c", *LENIENT, code=3)
    cli("check", lab.data / "raw/c", *LENIENT, "--accept-discarded")
