"""Green needs a whole account. Each case stands beside a control that passes."""

import json
import shutil
from xml.etree import ElementTree

import pytest

import jitterlab
from jitterlab.store.incoming import Incoming
from jitterlab.store.ledger import read_ledger
from support.runs import (
    Campaign,
    cli,
    edit_record,
    imported,
    latencies,
    probe_records,
    proof_of,
    skipped,
    write_probe_file,
)

PASS, FAIL, BAD_INPUT, UNDECIDED = 0, 1, 2, 3
STOP = "client: the campaign was stopped"


@pytest.fixture(autouse=True)
def no_sync(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


@pytest.fixture
def empty(tmp_path):
    return Campaign(tmp_path / "data/raw/c")


@pytest.fixture
def whole(empty):
    passes(empty.fill().folder)
    return empty


def rows(*arguments, code):
    return json.loads(cli("check", *arguments, "--json", code=code).stdout)


def passes(*arguments):
    return rows(*arguments, code=PASS)


def withheld(code, *arguments):
    """The reasons of the rows that have the objection."""
    found = [row for row in rows(*arguments, code=UNDECIDED) if code in row["objections"]]
    assert found
    assert {row["verdict"] for row in found} == {"undecided"}
    return " ".join(row["reason"] for row in found)


def status(campaign):
    return cli("status", campaign.folder).stdout


def test_a_bench_that_never_ran(tmp_path):
    campaign = Campaign(tmp_path / "raw/c", cells=["idle"], benches=["one", "two"])
    campaign.add("idle", 1), campaign.add("idle", 2)
    reason = withheld("missing", campaign.folder)
    assert "2 of 4 planned runs are missing (nothing ran on bench two)" in reason
    assert "2 of 4 runs valid, 2 missing" in status(campaign)
    passes(campaign.fill().folder)


def test_benches_that_share_the_cells_need_not_all_run(tmp_path):
    campaign = Campaign(tmp_path / "c", ["idle"], benches=["one", "two", "three"], sharing="shared")
    campaign.add("idle", 1)
    assert "repeat 2" in withheld("missing", campaign.folder)
    campaign.add("idle", 2, "two", proof=proof_of("two", cmdline="root=/dev/sdb2 quiet"))
    assert [row["runs"] for row in passes(campaign.folder)] == [2]


def test_a_campaign_with_only_its_plan(whole):
    planned = Campaign(whole.folder.with_name("later"))
    data = whole.folder.parent.parent
    for paths in ([data], [data / "raw"], [whole.folder, planned.folder]):
        assert "4 of 4 planned runs are missing" in withheld("missing", *paths)
    assert "4 of 4 planned" in cli("check", planned.folder, code=BAD_INPUT).stderr
    planned.fill()
    assert len(passes(data)) == 4


def test_a_run_that_lost_its_record(whole):
    (whole.folder / "plots").mkdir()
    (whole.folder / "plots/tail.png").touch()
    passes(whole.folder)
    spoilt = whole.spoil("busy", 1)
    (spoilt / "run.json").unlink()
    assert spoilt.name in withheld("unread", whole.folder, "--accept-discarded")
    assert spoilt.name in status(whole)
    assert "lost its run.json" in cli("check", spoilt, code=BAD_INPUT).stderr


def test_an_import_that_lost_its_record(tmp_path):
    for seed, name in enumerate("ab"):
        imported(tmp_path / "c", name, latencies(seed, 4000))
    options = ("--deadline", "1ms", "--max-miss-rate", "1e-3")
    passes(tmp_path / "c", *options)
    (tmp_path / "c/b/run.json").unlink()
    withheld("unread", tmp_path / "c", *options)


def test_a_campaign_that_lost_its_plan(whole):
    (whole.folder / "campaign.json").unlink()
    withheld("no-plan", whole.folder)
    assert "campaign.json is lost" in status(whole)


@pytest.mark.parametrize("damage", [{"cells": [3]}, {"repeats": 0}, {"bench_names": "one"}])
def test_a_damaged_plan_is_refused(whole, damage):
    path = whole.folder / "campaign.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    assert "is damaged" in cli("check", whole.folder, code=BAD_INPUT).stderr


EDITS = {
    "no cell": lambda r: r.update(cell="other"),
    "no repeat 3": lambda r: r.update(repeat=3),
    "its factors": lambda r: r["factors"].update(load="worse"),
    "in requirement": lambda r: r["requested"]["requirement"].update(max_miss_rate=0.5),
    "in probe": lambda r: r["requested"]["probe"].update(period_ns=500_000),
    "9000 scheduled": lambda r: r["counts"].update(scheduled=9000),
    "1 lost": lambda r: r["counts"].update(lost=1),
    "rows": lambda r: r["files"][0].update(rows=9000),
    "twice": lambda r: r["files"].append(r["files"][0]),
    "does not list": lambda r: r.update(files=[]),
    "does not describe": lambda r: r.update(data={}),
    "other columns": lambda r: r["data"]["columns"].remove("wakeup_ns"),
    "although the load died": lambda r: r.update(reasons=["the load died"]),
    "although the probe": lambda r: r["counts"].update(valid=False),
    "although the link": lambda r: r["proof"]["client"]["after"].update(link={}),
    "emulated": lambda r: r["proof"]["client"]["machine"].update(emulated=True),
}


@pytest.mark.parametrize("words", EDITS)
def test_an_edited_record(whole, words):
    run = whole.folder / "busy-2-one"
    edit_record(run, EDITS[words])
    for path in (whole.folder, run):
        assert words in withheld("inconsistent", path, "--accept-discarded")
    assert "3 of 4 runs valid" in status(whole)


def test_an_edit_cannot_hide_misses(empty):
    run = empty.add("busy", 1, lost=range(500))
    edit_record(run, lambda r: r["counts"].update(lost=0, missed_deadlines=0))
    cli("check", empty.fill().folder, code=FAIL)


def test_a_run_that_is_shorter_than_planned(tmp_path):
    class Long(Campaign):
        SLOTS = 4000

    campaign = Long(tmp_path / "c", ["idle"])
    campaign.add("idle", 1)
    campaign.SLOTS = 100
    campaign.add("idle", 2)
    assert "100 of the 4,000 slots" in withheld("inconsistent", campaign.folder)


@pytest.mark.parametrize("truncate", [False, True])
def test_lost_samples_are_refused_and_measured_again(whole, truncate):
    path = whole.folder / "busy-2-one/samples-00000.parquet"
    path.write_bytes(path.read_bytes()[:100]) if truncate else path.unlink()
    assert path.name in cli("check", whole.folder, code=BAD_INPUT).stderr
    assert "3 of 4 runs valid, 1 inconsistent" in status(whole)
    assert read_ledger(whole.folder).spoilt_attempts("one", "busy", 2) == ["busy-2-one"]


def test_a_copied_run_counts_once(whole):
    strict = ("--max-miss-rate", "6e-4")  # A third repeat would pass this.
    before = rows(whole.folder, *strict, code=UNDECIDED)
    for cell in whole.cells:
        copy = shutil.copytree(whole.folder / f"{cell}-1-one", whole.folder / f"a {cell} copy")
    assert rows(whole.folder, *strict, code=UNDECIDED) == before
    assert copy.name in cli("check", whole.folder).stdout
    assert len(jitterlab.summary(whole.folder)) == 4
    assert len(jitterlab.summary([copy, whole.folder / "busy-1-one"])) == 1


def test_a_copy_cannot_fill_another_repeat(empty):
    first = empty.add("busy", 1, started="2026-01-01T00:00:00Z")
    copy = shutil.copytree(first, empty.folder / "busy-2-one")
    edit_record(copy, lambda r: r.update(run=copy.name, repeat=2))
    assert "same measurement" in withheld("inconsistent", empty.fill().folder)
    assert "1 missing" in status(empty)


def test_a_copy_that_knows_its_file_to_be_incomplete_is_not_outvoted(whole):
    copy = shutil.copytree(whole.folder / "busy-1-one", whole.folder / "read again")
    edit_record(copy, lambda r: r.update(flags=["no-footer"]))
    assert "same measurement" in withheld("inconsistent", whole.folder)


def test_a_copied_campaign_counts_once_and_hides_nothing(whole):
    shutil.copytree(whole.folder, whole.folder.with_name("backup"))
    assert [row["slots"] for row in passes(whole.folder.parent)] == [4000, 4000]
    whole.spoil("busy", 1)
    withheld("discarded", whole.folder.parent)


def test_a_copied_probe_file_counts_once(tmp_path):
    def write(name, started):
        records = probe_records(latencies(1, 10))
        return write_probe_file(
            tmp_path / name, records, started_unix_ns=started, started_clock_ns=started
        )

    first, second = write("first", 1), write("second", 2)
    copy = shutil.copy(first, tmp_path / "copy")
    assert list(jitterlab.summary([first, copy, second])["run"]) == ["first", "second"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"release": "6.12.0-rt"}, "kernel: 6.1.0-rt and 6.12.0-rt"),
        ({"cmdline": "root=/dev/sda1 quiet idle=poll"}, "without and with idle=poll"),
        ({"cpu": "Xeon"}, "Atom and Xeon"),
        ({"host": "spare"}, "machine: one and spare"),
    ],
)
def test_repeats_on_different_systems(empty, change, words):
    empty.add("busy", 2, proof=proof_of(**{"host": "one", **change}))
    assert words in withheld("mixed", empty.fill().folder, "--accept-discarded")
    assert words in status(empty)


@pytest.mark.parametrize(
    ("second", "words"),
    [
        ({"/opt/python3": "bb", "/opt/loop.py": "cc"}, "program: aa and bb"),
        ({"/bin/python3": "aa", "/opt/loop.py": "dd"}, "file /opt/loop.py: cc and dd"),
        ({"/opt/python3": "aa", "/opt/loop.py": "cc", "/var/log/loop": "ee"}, None),
    ],
)
def test_repeats_of_different_programs(empty, second, words):
    for repeat, hashes in enumerate([{"/bin/python3": "aa", "/opt/loop.py": "cc"}, second], 1):
        proof = proof_of("one")
        proof["client"]["program"] = {"sha256": hashes}
        empty.add("busy", repeat, proof=proof)
    if words:
        assert words in withheld("mixed", empty.fill().folder)
    else:
        passes(empty.fill().folder)


def test_a_trial_boot_is_the_same_system(empty):
    trial = "BOOT_IMAGE=/vmlinuz root=/dev/sda1 quiet panic=10 jitterlab.trial"
    empty.add("busy", 2, proof=proof_of("one", cmdline=trial))
    passes(empty.fill().folder)


def test_benches_that_share_a_cell_must_be_alike(tmp_path):
    campaign = Campaign(tmp_path / "c", ["idle"], benches=["one", "two"], sharing="shared")
    campaign.add("idle", 1)
    campaign.add("idle", 2, "two", proof=proof_of("two", cpu="Xeon"))
    withheld("mixed", campaign.folder)


@pytest.mark.parametrize(
    ("reason", "code"),
    [
        ("client: the link went down", "link"),
        ("client: the host rebooted during the cell", None),
        ("client: something new", "a-later-code"),
        (f"{STOP}; client: load 'app' died", "stopped"),
        (f"{STOP}; client: load 'app' died", None),
        ("client: the probe was interrupted after 1.0 s", None),
    ],
)
def test_a_discarded_attempt_needs_accepting(whole, tmp_path, reason, code):
    name = whole.spoil("busy", 1, reason, code).name
    assert f"{name} ({reason})" in withheld("discarded", whole.folder)
    assert name in status(whole)
    junit = tmp_path / "junit.xml"
    text = cli("check", whole.folder, "--accept-discarded", "--junit", junit).stdout
    frame = jitterlab.check(whole.folder, accept_discarded=True)
    as_json = json.dumps(passes(whole.folder, "--accept-discarded"))
    for output in (text, junit.read_text(), as_json, " ".join(frame.attrs["notes"])):
        assert name in output
        assert "--accept-discarded" in output
    assert ElementTree.parse(junit).getroot().get("errors") == "0"


@pytest.mark.parametrize(
    ("reason", "code"),
    [(STOP, "stopped"), (f"{STOP}; client: the probe was interrupted after 1.0 s", None)],
)
def test_the_users_own_stop_is_only_named(whole, reason, code):
    name = whole.spoil("busy", 1, reason, code).name
    assert name in cli("check", whole.folder).stdout


def test_a_skip_that_was_made_up_for_is_no_attempt(whole):
    requested = whole.requested | {"requirement": whole.requirement}
    place = {"cell": "idle", "repeat": 1, "bench": "one", "factors": {"load": "idle"}}
    skipped(whole.folder, "no-tool", "no iperf3", requested=requested, **place)
    assert [row["discarded"] for row in passes(whole.folder)] == [[], []]


def test_stopping_a_failing_run_does_not_clear_it(whole):
    whole.spoil("busy", 1, STOP, "stopped", lost=range(100))
    assert "its own data fails: the miss rate is 0.05" in withheld("discarded", whole.folder)
    assert "its own data fails" in passes(whole.folder, "--accept-discarded")[0]["discarded"][0]


def test_an_attempt_without_a_retry_cannot_be_accepted(empty):
    empty.add("idle", 1), empty.add("idle", 2), empty.add("busy", 2)
    empty.spoil("busy", 1)
    withheld("unanswered", empty.folder, "--accept-discarded")


def test_deleting_a_discarded_attempt_does_not_clear_it(empty):
    spoilt = empty.spoil("busy", 1)
    empty.add("busy", 1, retry_of=read_ledger(empty.folder).spoilt_attempts("one", "busy", 1))
    shutil.rmtree(spoilt)
    assert "spoilt-busy-1 (its folder is gone)" in withheld("discarded", empty.fill().folder)
    passes(empty.folder, "--accept-discarded")


def test_runs_given_by_path(whole):
    busy = sorted(whole.folder.glob("busy-*"))
    assert "only 2 of the 4 runs planned" in cli("check", *busy).stdout
    whole.spoil("busy", 1)
    withheld("discarded", *busy)
    passes(*whole.folder.glob("idle-*"))


def test_naming_every_run_names_the_campaign(empty):
    runs = [empty.add("idle", 1), empty.add("idle", 2)]
    withheld("missing", *runs)


def test_runs_left_in_incoming(whole):
    incoming = Incoming(whole.folder.parent.parent, "c")
    for run in ("busy-1-one", "unstored"):
        passes(whole.folder)  # What is stored already only waits to be tidied away.
        with incoming.receiving("one", run, "client") as folder:
            (folder / "part.json").write_text("{}")
    assert "bench one" in withheld("uncollected", whole.folder)
    assert "To collect" in status(whole)
