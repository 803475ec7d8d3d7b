"""The responder's log joined by sequence, and the parts that come of it."""

import json
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

import jitterlab
from jitterlab.common.shares import RESPONDER_LOG_NAME, SAMPLES_NAME
from jitterlab.control.publishing import Publisher
from jitterlab.errors import InputError
from jitterlab.store import recordfile
from jitterlab.store.find import find_runs
from jitterlab.store.record import RunRecord, read_records
from support.runs import cli, latencies, measured, stamped_records, write_stamped_files

NAMES = ("send_path", "network", "turnaround", "receive_path")
SLOTS = 1000


@pytest.fixture
def truth():
    return {name: latencies(n, SLOTS, 4000 * (n + 1)) for n, name in enumerate(NAMES)}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(recordfile, "BLOCK_ROWS", 64)


def values(paths, metric):
    return jitterlab.samples(paths, metric=metric)["value_ns"].to_numpy(float, na_value=np.nan)


@pytest.mark.parametrize("shuffled", [False, True])
def test_each_slot_gets_its_own_turnaround(tmp_path, truth, small_blocks, shuffled):
    slots, log = stamped_records(*truth.values(), lost=[5], skipped=[0, *range(300, 500)])
    _, strangers = stamped_records(*(times + 999 for times in truth.values()), nonce=8)
    warm_up, repeated, unsent = log[:50].copy(), log[::3].copy(), log[::7].copy()
    warm_up[:, 0] -= 100
    repeated[:, 5] += 777
    unsent[:, 5:] = (0, 4)
    first = np.concatenate([warm_up, strangers, unsent, log])
    if shuffled:
        np.random.default_rng(1).shuffle(first)
    files = write_stamped_files(tmp_path, slots, np.concatenate([first, repeated]))
    cli("import", *files, "--out", tmp_path / "c")
    for name, planted in truth.items():
        expected = planted.astype(float)
        expected[[0, 5, *range(300, 500)]] = np.nan
        for paths in (files, files[::-1], tmp_path / "c"):
            np.testing.assert_array_equal(values(paths, name), expected)
    np.testing.assert_array_equal(sum(values(files, n) for n in NAMES), values(files, "rtt"))


def test_a_missing_stamp_costs_only_the_parts_that_need_it(tmp_path, truth):
    slots, log = stamped_records(*truth.values())
    slots[1, 6] = slots[2, 7] = log[3, 2] = log[4, 5] = 0
    files = write_stamped_files(tmp_path, slots, np.delete(log, 5, axis=0))
    assert {name: np.flatnonzero(np.isnan(values(files, name))).tolist() for name in NAMES} == {
        "send_path": [1],
        "network": [1, 2, 3, 4, 5],
        "turnaround": [3, 4, 5],
        "receive_path": [2],
    }
    assert jitterlab.parts(files)["slots"][0] == SLOTS - 5


def test_without_the_log_network_and_turnaround_are_one_part(tmp_path, truth):
    files = write_stamped_files(tmp_path, *stamped_records(*truth.values()))
    for paths in (files[0], files):
        assert values(paths, "remote").tolist() == (truth["network"] + truth["turnaround"]).tolist()
    alone = jitterlab.parts(files[0]).iloc[0]
    assert np.isnan(alone.network_us)
    assert alone.response_us == pytest.approx(jitterlab.parts(files).response_us[0])
    assert "they have" in cli("summary", files[0], "--metric", "turnaround", code=2).stderr


def test_the_tail_is_laid_at_the_part_that_caused_it(tmp_path, small_blocks):
    flat = {name: np.arange(SLOTS) + 1000 * (n + 1) for n, name in enumerate(NAMES)}
    flat["turnaround"][50::100] += 200_000
    flat["receive_path"][7] += 900_000
    files = write_stamped_files(tmp_path, *stamped_records(*flat.values()))
    found = jitterlab.parts(files).set_index("of")
    assert found["slots"].to_dict() == {"all": SLOTS, "slowest 1%": 11, "slowest": 1}
    columns = ["wakeup_us", *(f"{name}_us" for name in NAMES)]
    assert found.loc["slowest", columns].tolist() == [5, 1.007, 2.007, 3.007, 904.007]
    assert found.loc["slowest 1%", columns].astype(float).idxmax() == "turnaround_us"
    assert found[columns].sum(axis=1).tolist() == pytest.approx(found.response_us.tolist())
    whole = jitterlab.summary(files, metric="response")
    assert found.response_us.iloc[[0, 2]].tolist() == pytest.approx([*whole.mean_us, *whole.max_us])

    bars = jitterlab.plot_parts(files, of="slowest", ax=Figure().subplots()).patches
    assert [bar.get_x() for bar in bars] == pytest.approx([0, 5, 6.007, 8.014, 11.021])
    page = jitterlab.write_report(files, tmp_path / "report.html").read_text()
    assert "Where the time goes" in page
    assert ">904.0<" in page


def test_runs_without_timestamps_have_no_parts(tmp_path):
    run = measured(tmp_path / "c", "a", latencies(1, 50))
    with pytest.raises(InputError, match="timestamps"):
        jitterlab.parts(run)
    assert "Where the time" not in jitterlab.write_report(run, tmp_path / "r.html").read_text()


def test_a_log_that_cannot_be_joined_is_refused(tmp_path, truth):
    slots, log = stamped_records(*truth.values())
    ping, own = write_stamped_files(tmp_path / "a", slots, log)
    others = write_stamped_files(tmp_path / "b", slots, log, nonce=8)
    unstamped = write_stamped_files(tmp_path / "c", slots, log, timestamps=None)
    for files, why in [([own], "answered none"), (others, "answered none"), (unstamped, "--time")]:
        assert why in cli("summary", *files, code=2).stderr
        assert why in cli("import", *files, "--out", tmp_path / "out", code=2).stderr
        assert not (tmp_path / "out").exists()
    cli("import", ping, "--out", tmp_path / "out")
    assert "without its" in cli("import", ping, own, "--out", tmp_path / "out", code=2).stderr


def test_a_log_that_is_cut_short_is_used_and_flagged(tmp_path, truth):
    slots, log = stamped_records(*truth.values())
    files = write_stamped_files(tmp_path, slots, log[:600], trailer=False)
    (row,) = json.loads(cli("summary", *files, "--metric", "network", "--json").stdout)
    assert (row["count"], "cut short" in row["flags"][0]) == (600, True)


def test_a_damaged_log_makes_a_run_invalid_and_keeps_its_samples(tmp_path, truth):
    slots, log = stamped_records(*truth.values())
    log[400, 6] = 77
    ping, damaged = write_stamped_files(tmp_path, slots, log)
    ping.rename(tmp_path / SAMPLES_NAME)
    damaged.rename(tmp_path / RESPONDER_LOG_NAME)
    publisher = Publisher(SimpleNamespace(raw=tmp_path / "c"))
    publisher.store(RunRecord("r", metric="rtt"), {"client": tmp_path, "server": tmp_path})
    (record,) = read_records(tmp_path / "c")
    assert record.status == "invalid"
    assert record.reasons[0].startswith("responder.bin is damaged")
    assert jitterlab.summary(tmp_path / "c", metric="remote")["count"].item() == SLOTS


def test_the_join_holds_only_a_few_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(recordfile, "BLOCK_ROWS", 2048)
    files = write_stamped_files(tmp_path, *stamped_records(*np.full((4, 400_000), 1000)))
    tracemalloc.start()
    (run,) = find_runs(files)
    joined = sum(len(block.values) for block in run.blocks("turnaround"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert joined == 400_000
    assert peak < files[1].stat().st_size / 5


def test_missed_launches_are_shown_where_there_are_launch_times(tmp_path):
    measured(tmp_path / "c", "plain", latencies(1, 50))
    assert "launches" not in cli("summary", tmp_path / "c").stdout
    measured(tmp_path / "c", "timed", latencies(1, 50), counts={"missed_launches": 3})
    assert "missed launches" in cli("summary", tmp_path / "c").stdout
    assert jitterlab.summary(tmp_path / "c")["missed_launches"].fillna(-1).tolist() == [-1, 3]
