"""The controller's side of a rerun: what is left to do, and on which system."""

import os
from types import SimpleNamespace

import pytest

from jitterlab.control import opening
from jitterlab.control.publishing import run_description
from jitterlab.control.session import FAILURE, SURVEY, Session
from jitterlab.control.steps import HostSteps
from jitterlab.errors import LabError
from jitterlab.plan.benches import read_benches
from jitterlab.store.ledger import read_ledger
from support.lab import numbered_benches
from support.runs import edit_record, latencies, measured, proof_of

OLD, NEW = (proof_of("client1", release)["client"] for release in ("6.1.0-rt", "6.12.0-rt"))


@pytest.fixture
def rerun(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    experiment = folder / "loop.yml"
    experiment.write_text("probe: {mode: cycle}\ncount: 100\nmatrix: {period: [1ms]}\nrepeats: 2")

    def schedule(proof, reboots=False, benches=1):
        """A playbook up to the point where it would first change a host."""
        known = read_benches(numbered_benches(benches, ["client"]))
        private = tmp_path_factory.mktemp("session")
        session = Session(private, folder / "data", "c", known, os.getpid())
        opening.open_campaign(session, str(experiment), None, print)
        opening.begin_campaign(session)
        coming = {"proof": proof, "reboots": reboots, "ours": []}
        session.note(SURVEY, "b1", "client", {"obstacles": [[]], "forecasts": [coming]})
        opening.schedule(session, False, print)
        return session

    first = schedule(OLD)
    described = run_description(first, "b1", first.attempts["b1"][0][0])
    del described["metric"]
    name = described.pop("run")
    run = measured(first.raw, name, latencies(1, 100), proof={"client": OLD}, **described)
    return schedule, run


def test_only_the_same_system_gets_the_rest(rerun):
    schedule, _ = rerun
    assert len(schedule(OLD).attempts["b1"][0]) == 1
    refused = schedule(NEW)
    assert not refused.attempts
    assert "kernel: 6.1.0-rt and 6.12.0-rt" in refused.notes(FAILURE, "b1")["client"]


def test_what_a_reboot_brings_is_refused_before_measuring(rerun):
    schedule, _ = rerun
    session = schedule({"host": "client1"}, reboots=True)
    reply = {"changed": False, "survey": {"forecasts": [{"proof": NEW, "ours": []}]}}
    action = SimpleNamespace(host_name="client1", module=lambda name, args: reply)
    with pytest.raises(LabError, match=r"6\.12\.0-rt"):
        HostSteps(action, session).measure(0)
    assert not session.incoming.progress()


def test_an_inconsistent_run_is_measured_again_and_remembered(rerun):
    schedule, run = rerun
    edit_record(run, lambda record: record["counts"].update(lost=5))
    session = schedule(OLD)
    assert sorted(session.retry_of.values()) == [[], [run.name]]


def test_a_bench_that_joins_is_planned_from_then_on(rerun):
    schedule, run = rerun
    schedule(OLD, benches=2)
    schedule(OLD)
    assert read_ledger(run.parent).tally() == "1 of 4 runs valid, 3 missing"
