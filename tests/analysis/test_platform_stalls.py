"""Who is blamed for a cell's stalls, and on what evidence."""

import json

import numpy as np
import pytest

from jitterlab.analysis.cells import into_cells, load
from jitterlab.analysis.platform_stalls import platform_stalls
from jitterlab.store.measurements import Chunk, Figures, Histogram, Samples
from support.lab import REPO
from support.runs import cli, imported, latencies, measured

MS = 1_000_000
SLOTS = 10_000
FIFO = {"policy": "SCHED_FIFO", "priority": 80, "cpus": [1]}
OTHER = {"policy": "SCHED_OTHER", "priority": 0, "cpus": [1]}
QUOTA = {"/a": {"periods": 100, "throttled_periods": 98, "throttled_ns": 1200 * MS}}


def host(probe=FIFO, virtual=True, **counted):
    proof = {"machine": {"virtual": virtual}, "probe": probe}
    unknown = {"steal_ns": None, "cgroups": None, "smi_count": None, "probe_in_cgroups": True}
    if counted:
        proof["platform"] = {"window_ns": SLOTS * MS, **unknown, **counted}
    return proof


def stolen(share, cpu="1", **more):
    return host(steal_ns={"0": 0, "1": 0, cpu: int(share * SLOTS * MS)}, **more)


def every(period, length):
    return [start + slot for start in range(30, SLOTS, period) for slot in range(length)]


def stalled(tmp_path, client, skipped=None, name="a", **fields):
    skipped = every(100, 12) if skipped is None else skipped
    proof = {"client": client, **fields.pop("others", {})}
    values = latencies(ord(name), SLOTS)
    fields |= {"skipped": skipped, "proof": proof, "cell": name, "repeat": 1}
    return measured(tmp_path / "c", name, values, **fields)


def explain(*arguments, **fields):
    return platform_stalls(load(stalled(*arguments, **fields)))


def test_check_still_fails_and_says_why(tmp_path):
    run = stalled(tmp_path, stolen(0.12))
    sentence = "stopped for 12 ms every 100 ms, and the hypervisor took 12% of the time"
    assert sentence in " ".join(cli("check", run, code=1).output.split())
    (row,) = json.loads(cli("check", run, "--json", code=1).stdout)
    assert row["reason"].endswith(f"; {sentence}")
    assert row["platform_stalls"] == {
        "sentence": sentence,
        "accounts_for_tail": True,
        "cause": "steal",
        "period_ns": 100 * MS,
        "stall_ns": 12 * MS,
        "steal_share": 0.12,
        "throttled_share": None,
        "smi_count": None,
    }


@pytest.mark.parametrize(("mode", "cause"), [("cycle", "virtual"), ("command", None)])
def test_the_rhythm_of_a_users_program_may_be_its_own(tmp_path, mode, cause):
    assert explain(tmp_path, host(), requested={"probe": {"mode": mode}}).cause == cause


def test_steal_without_a_stall_changes_nothing(tmp_path):
    run = stalled(tmp_path, stolen(0.12), [])
    (row,) = json.loads(cli("check", run, "--max-miss-rate", "1e-3", "--json").stdout)
    assert (row["verdict"], row["platform_stalls"]) == ("pass", None)


@pytest.mark.parametrize(
    ("client", "cause"),
    [
        pytest.param(stolen(0.1), "steal", id="steal"),
        pytest.param(stolen(0.03), None, id="too-little-steal"),
        pytest.param(stolen(0.2, cpu="0"), None, id="steal-on-another-cpu"),
        pytest.param(host(OTHER, cgroups=QUOTA), "cgroup", id="quota"),
        pytest.param(host(FIFO, False, cgroups=QUOTA), None, id="quota-spares-real-time"),
        pytest.param(host(OTHER, cgroups=QUOTA, probe_in_cgroups=False), None, id="shielded"),
        pytest.param(host(), "virtual", id="guest-without-steal-time"),
        pytest.param(host(virtual=False), None, id="real-machine"),
        pytest.param(host(OTHER), None, id="priority-might-beat-it"),
        pytest.param(host(FIFO | {"priority": 10}), None, id="below-interrupt-threads"),
    ],
)
def test_a_period_is_the_platforms_only_on_evidence(tmp_path, client, cause):
    found = explain(tmp_path, client)
    assert found.sentence.startswith("stopped for 12 ms every 100 ms")
    assert (found.cause, found.accounts_for_tail) == (cause, cause is not None)


@pytest.mark.parametrize(("smis", "cause"), [(100, "smi"), (3, None), (5000, None)])
def test_smis_explain_about_as_many_stalls(tmp_path, smis, cause):
    found = explain(tmp_path, host(virtual=False, smi_count=smis), every(100, 2))
    assert (found.cause, found.smi_count) == (cause, smis)


@pytest.mark.parametrize("client", [host(), stolen(0.06)], ids=["no-steal-time", "steal"])
def test_real_time_throttling_is_the_systems_own(tmp_path, client):
    found = explain(tmp_path, client, every(1000, 50))
    assert found.sentence.startswith("stopped for 50 ms every 1 s, as the kernel's real-time")
    assert not found.accounts_for_tail


def test_packets_dropped_in_a_rhythm_are_not_put_down_to_a_hypervisor(tmp_path):
    found = explain(tmp_path, host(), [], lost=every(100, 12), counts={"lost": 1200})
    assert (found.period_ns, found.cause) == (100 * MS, None)


def test_a_real_time_load_may_be_the_hog(tmp_path):
    loads = [{"tool": "command", "args": ["sh", "-c", "/usr/bin/chrt -f 90 hog"]}]
    assert not explain(tmp_path, host(), requested={"loads": loads}).accounts_for_tail


@pytest.mark.parametrize("priority_beats_it", [True, False])
def test_the_real_time_cell_tells_for_an_ordinary_one(tmp_path, priority_beats_it):
    stalled(tmp_path, host(), [] if priority_beats_it else None, "b")
    assert explain(tmp_path, host(OTHER)).accounts_for_tail != priority_beats_it


def test_a_longer_stall_outside_the_period_is_not_put_down_to_the_platform(tmp_path):
    found = explain(tmp_path, stolen(0.12), [*every(100, 12), *range(5050, 5220)])
    assert found.sentence.endswith("but other stalls, of up to 170 ms, make the tail")
    assert not found.accounts_for_tail


@pytest.mark.parametrize(("role", "accounts"), [("server", True), ("traffic", False)])
def test_only_hosts_in_the_path_count(tmp_path, role, accounts):
    other = stolen(0.12)
    if role == "traffic":
        del other["probe"]
    assert explain(tmp_path, stolen(0), others={role: other}).accounts_for_tail == accounts


def test_steal_explains_stalls_without_a_period(tmp_path):
    starts = np.random.default_rng(3).choice(SLOTS - 10, 60)
    skipped = [start + slot for start in starts for slot in range(10)]
    found = explain(tmp_path, stolen(0.06), skipped)
    assert (found.sentence, found.accounts_for_tail) == ("the hypervisor took 6% of the time", True)
    assert explain(tmp_path, stolen(0.005), skipped, "b") is None
    assert not explain(tmp_path, stolen(0.06), range(500, 510), "c").accounts_for_tail


def test_a_histogram_has_no_period_but_has_counters(tmp_path):
    figures = [Figures(0, count=9000, max_ns=12 * MS, overflows=0)]
    data = Histogram(1000, {0: {20_000: 8900, 12 * MS: 100}}, figures)
    found = platform_stalls(load(imported(tmp_path, "h", data, proof={"client": stolen(0.12)})))
    assert (found.cause, found.period_ns) == ("steal", None)


def test_an_import_shows_its_period_and_blames_nobody(tmp_path):
    slots = np.arange(SLOTS)
    values = np.where(slots % 250 == 9, 5 * MS, latencies(1, SLOTS))
    timed = imported(tmp_path / "c", "timed", Samples([Chunk(values, time_ns=slots * MS)]))
    found = platform_stalls(load(timed))
    assert (found.sentence, found.accounts_for_tail) == ("stopped for 5 ms every 250 ms", False)
    assert platform_stalls(load(imported(tmp_path / "c", "untimed", values))) is None


def test_the_cycles_that_cyclictest_overslept_belong_to_the_period(tmp_path):
    values = [12_020 if cycle % 88 == 5 else 20 for cycle in range(2000)]
    lines = [f"{0:8}:{cycle:8}:{value:8}" for cycle, value in enumerate(values)]
    status = "T: 0 ( 1234) P:80 I:1000 C:   2000 Min:     20 Act:   20 Avg:  158 Max:   12020"
    (tmp_path / "log.txt").write_text("\n".join([*lines, status, ""]))
    cli("import", tmp_path / "log.txt", "--out", tmp_path / "c")
    found = platform_stalls(load(tmp_path / "c"))
    assert found.sentence == "stopped for 12 ms every 100 ms"


def test_the_reference_runs_under_disk_load_are_stalled_and_no_others():
    for cell in into_cells(load(REPO / "data/raw/reference-gutierrez2018-stalled")):
        found = platform_stalls(cell.valid)
        if cell.first.record.factors["load"] == "stress":
            assert found.accounts_for_tail
            assert found.period_ns == pytest.approx(100 * MS, rel=0.01)
            assert found.steal_share is None
        else:
            assert found is None
