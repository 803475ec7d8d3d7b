"""A guest that goes down in the middle of a cell."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import jitterlab
from jitterlab.store.record import read_records
from support.lab import wait_for

pytestmark = [pytest.mark.vm, pytest.mark.timeout(1800)]

SAMPLES = "find /var/lib/jitterlab/state/spool -name samples.bin -size +4k | wc -l"


def test_a_rebooted_guest_costs_one_cell(start_lab, static_probe, tmp_path):
    lab = start_lab(roles=("client",))
    guest = lab["client"]
    experiment = tmp_path / "loop.yml"
    experiment.write_text("probe: {mode: cycle, period: 10ms}\nduration: 30s\nrepeats: 2")
    options = {"experiment": experiment, "campaign": "c", "data_dir": tmp_path / "data"}
    options["responder_binary"] = static_probe
    with ThreadPoolExecutor() as pool:
        first = pool.submit(lab.playbook, "experiment", check=False, **options)
        wait_for(
            lambda: first.done() or guest.ssh(SAMPLES, check=False).strip() == "2", "cell 2", 900
        )
        before = guest.boot_id()
        # No process is told and nothing is unmounted, as in a power cut just after a sync.
        guest.ssh("sync; (sleep 3; echo b >/proc/sysrq-trigger) >/dev/null 2>&1 &", check=False)
        assert first.result().returncode, first.result().output
    assert guest.boot_id() not in ("", before)
    campaign = tmp_path / "data/raw/c"
    kept = read_records(campaign)
    assert sorted(record.status for record in kept) == ["invalid", "valid"], first.result().output

    lab.playbook("experiment", **options)
    records = read_records(campaign)
    assert all(record in records for record in kept)
    assert sorted(record.repeat for record in records if record.status == "valid") == [1, 2]
    (cut,) = [record for record in records if record.status == "invalid"]
    assert cut.reasons == ["client: the host rebooted during the cell"]
    assert jitterlab.summary([campaign / cut.run])["count"].item() > 0
    assert {record.origin["kind"] for record in records} == {"emulated"}
    assert guest.ssh("pgrep -fc '[j]itterprobe|[r]unner.main'", check=False).strip() == "0"
