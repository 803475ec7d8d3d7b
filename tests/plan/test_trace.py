"""The ``trace`` key of an experiment."""

import pytest

from jitterlab.errors import InputError
from jitterlab.plan.benches import read_benches
from jitterlab.plan.tasks import host_tasks

ENDS = {
    "client": {"host": "a", "address": "192.0.2.1", "interface": "eth0"},
    "server": {"host": "b", "address": "192.0.2.2", "interface": "eth0"},
}


def tasks_of(cell):
    return host_tasks(cell, read_benches({"one": ENDS})["one"])


def test_an_untraced_cell_differs_from_its_traced_twin_in_the_trace_alone(cells):
    plain, traced = cells("matrix: {trace.spikes: [0, 3]}")
    assert plain.requested == cells("")[0].requested
    assert plain.id != traced.id
    assert not any("trace" in task for task in tasks_of(plain).values())
    assert [task["trace"]["spikes"] for task in tasks_of(traced).values()] == [3, 3]


@pytest.mark.parametrize(("given", "told"), [("", "2ms"), (", threshold: 300us", "300us")])
def test_the_threshold_is_the_deadline_unless_given(cells, given, told):
    (cell,) = cells(f"probe: {{deadline: 2ms}}\ntrace: {{spikes: 1{given}}}")
    assert tasks_of(cell)["client"]["probe"]["argv"][-2:] == ["--spike-threshold", told]


def test_only_a_host_that_accounts_needs_bpftrace(cells):
    (cell,) = cells("trace: {accounting: server}")
    needs = {role: "bpftrace" in task["programs"] for role, task in tasks_of(cell).items()}
    assert needs == {"client": False, "server": True}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("trace: {threshold: 1ms}", "needs trace.spikes"),
        ("trace: {spikes: 1, threshold: 500}", "unit"),
        ("trace: {spikes: -1}", "spikes"),
        ("trace: {spike: 1}", "spike"),
        ("trace: {accounting: traffic}", "'client' or 'server'"),
        ("trace: {accounting: server}\nprobe: {mode: cycle}", "no part in this cell"),
        ("trace: {spikes: 1}\nprobe: {mode: cyclictest}", "needs mode 'ping' or 'cycle'"),
    ],
)
def test_a_trace_that_cannot_be_taken_is_refused(cells, text, reason):
    with pytest.raises(InputError, match=reason):
        cells(text)
