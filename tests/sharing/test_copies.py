"""A copy holds no private value, and is judged as its original is."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

import jitterlab
from jitterlab.common.files import sha256
from jitterlab.errors import InputError, LabError
from jitterlab.sharing.campaigns import copy_campaigns
from jitterlab.store.find import find_runs
from jitterlab.store.proofs import system_differences
from support.private import PLANTED, contents, leaks, planted_campaign
from support.runs import Campaign, cli, edit_record, proof_of


def copied(campaign, into):
    (copy,) = copy_campaigns([campaign], into).campaigns
    return copy


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    source = planted_campaign(folder / "on-kestrel").folder
    before = contents(source)
    removal = copy_campaigns([source], folder / "public")
    assert contents(source) == before
    return source, removal


def test_no_planted_value_is_left_or_repeated(planted):
    source, removal = planted
    assert leaks(source) == list(PLANTED)
    assert leaks(removal.campaigns[0].parent) == []
    assert [value for value in PLANTED if value in "\n".join(removal.lines())] == []
    assert (removal.replaced["user names"], removal.replaced["passwords and tokens"]) == (1, 1)
    assert removal.left_out == {
        "binary files that may hold private values": 4,
        "files that no run lists": 1,
    }


def test_verdicts_and_data_checksums_are_the_same(planted):
    source, removal = planted
    (copy,) = removal.campaigns
    ours, theirs = (jitterlab.check(path) for path in (source, copy))
    assert list(ours.verdict) == ["fail", "fail", "undecided", "pass"]
    columns = ["verdict", "slots", "misses"]
    assert theirs[columns].equals(ours[columns])
    assert theirs.bench.nunique() == 2
    digests = [sorted(map(sha256, path.glob("*/samples-*"))) for path in (source, copy)]
    assert digests[0] == digests[1]


def test_attachments_keep_all_else_and_match_their_checksums(planted):
    run = next(run for run in find_runs(planted[1].campaigns) if len(run.record.files) > 1)
    logs = run.attachments("log")
    assert len(logs) == 7
    text = next(path for path in logs if path.suffix == ".log").read_text()
    assert "Kernel command line: isolcpus=2-3 nohz_full=2-3 removed=" in text
    assert text.endswith("]:80\nlatency_us\n12\n")


def test_a_copy_of_a_copy_is_the_same(planted, tmp_path):
    (copy,) = planted[1].campaigns
    again = copy_campaigns([copy], tmp_path)
    assert again.lines() == ["Found nothing to remove"]
    assert contents(again.campaigns[0]) == contents(copy)


@pytest.mark.parametrize(
    ("other", "sharing", "verdict"),
    [
        ({"host": "Kestrel"}, "each", "undecided"),
        ({"cmdline": "root=/dev/sda1 vendor.a=2 panic=1"}, "each", "undecided"),
        ({"cmdline": "root=/dev/sda2 vendor.a=1 panic=1"}, "each", "undecided"),
        ({"cmdline": "vendor.a=1 root=/dev/sda1 panic=9 jitterlab.trial"}, "each", "pass"),
        ({"host": "merlin", "cmdline": "root=/dev/sdb vendor.a=1"}, "shared", "pass"),
        ({"host": "merlin", "cmdline": "root=/dev/sda1 vendor.b=1"}, "shared", "undecided"),
    ],
)
def test_systems_differ_in_what_was_removed(tmp_path, other, sharing, verdict):
    first = {"host": "kestrel", "cmdline": "root=/dev/sda1 vendor.a=1 panic=1"}
    benches = ("one", "two") if sharing == "shared" else ("one",)
    campaign = Campaign(tmp_path / "c", ["idle"], benches=benches, sharing=sharing)
    campaign.add("idle", 1, proof=proof_of(**first))
    campaign.add("idle", 2, benches[-1], proof=proof_of(**first | other))
    for path in (campaign.folder, copied(campaign.folder, tmp_path / "public")):
        assert list(jitterlab.check(path).verdict) == [verdict]


def test_hosts_of_separate_copies_stay_apart(tmp_path):
    records = []
    for host in ("kestrel", "merlin"):
        campaign = Campaign(tmp_path / host, ["idle"], 1)
        campaign.add("idle", 1, proof=proof_of(host))
        records.append(find_runs([copied(campaign.folder, tmp_path / "public")])[0].record)
    assert any("machine: host-" in text for text in system_differences(records))


def test_a_name_cut_short_in_a_runs_name_and_the_cells_hash_go_too(tmp_path):
    campaign = Campaign(tmp_path / "c", ["0123456789ab"], 1)
    factors = {"command": "/home/gwendolyn/loop"}
    plan = json.loads((campaign.folder / "campaign.json").read_text())
    plan["cells"][0]["factors"] = factors
    (campaign.folder / "campaign.json").write_text(json.dumps(plan))
    campaign.add("0123456789ab", 1, name="home-gwendo-r1-00c0ffee", factors=factors)
    copy = copied(campaign.folder, tmp_path / "public")
    assert leaks(copy, ["gwendo", "0123456789ab"]) == []
    assert find_runs([copy])[0].ledger.tally() == "1 of 1 runs valid"


def test_metadata_leaves_the_samples(tmp_path):
    campaign = Campaign(tmp_path / "c", ["idle"], 1).fill()
    (samples,) = campaign.folder.glob("*/samples-*")
    pq.write_table(pq.read_table(samples).replace_schema_metadata({"by": "gwendolyn"}), samples)
    stated = {"sha256": sha256(samples), "bytes": samples.stat().st_size}
    edit_record(samples.parent, lambda record: record["files"][0].update(stated))
    copy = copied(campaign.folder, tmp_path / "public")
    assert leaks(copy) == []
    assert jitterlab.samples(copy).value_ns.equals(jitterlab.samples(campaign.folder).value_ns)


def test_an_import_loses_its_target_and_its_files_name(tmp_path):
    source = tmp_path / "fping-192.168.77.2.txt"
    source.write_text(
        "".join(f"printer7 : [{n}], 64 bytes, 0.05 ms (0.05 avg, 0% loss)\n" for n in range(3))
    )
    cli("import", source, "--out", tmp_path / "c")
    assert leaks(tmp_path / "c") == ["printer7", "192.168.77."]
    assert leaks(copied(tmp_path / "c", tmp_path / "public")) == []


def test_traces_explain_the_same_spikes(repo, tmp_path):
    source = repo / "tests/fixtures/format-v1/traced"
    copy = copied(source, tmp_path)
    assert jitterlab.explain(copy).equals(jitterlab.explain(source))
    assert list(map(sha256, sorted(copy.glob("*/*.gz")))) == list(
        map(sha256, sorted(source.glob("*/*.gz")))
    )


def test_a_probes_file_goes_along_only_if_it_holds_nothing_private(repo, tmp_path):
    whole = (repo / "tests/fixtures/format-v1/timestamps/ping.bin").read_bytes()
    files = {"whole": whole, "cut": whole[:-9], "named": whole.replace(b"127.0.0.1", b"10.9.8.77")}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    campaign = Campaign(tmp_path / "c", ["idle"], 1)
    campaign.add("idle", 1, attachments={"first": [tmp_path / name for name in files]})
    (run,) = find_runs([copied(campaign.folder, tmp_path / "public")])
    assert [path.read_bytes() for path in run.attachments("first")] == [whole]


def flip_a_byte(run):
    content = bytearray((run / "samples-00000.parquet").read_bytes())
    content[50] ^= 1
    (run / "samples-00000.parquet").write_bytes(content)


def add_unlisted_samples(run):
    shutil.copy(run / "samples-00000.parquet", run / "samples-00001.parquet")


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (flip_a_byte, "samples-00000.parquet does not match its checksum"),
        (lambda run: (run / "samples-00000.parquet").unlink(), "samples-00000.parquet is missing"),
        (lambda run: (run / "run.json").unlink(), "idle-1-one: the run.json is lost"),
        (add_unlisted_samples, "judged differently.*does not list samples-00001"),
    ],
)
def test_harm_is_never_copied_away(tmp_path, harm, message):
    campaign = Campaign(tmp_path / "c", ["idle"]).fill()
    harm(campaign.folder / "idle-1-one")
    with pytest.raises(LabError, match=message):
        copy_campaigns([campaign.folder], tmp_path / "public")
    assert list(tmp_path.glob("public/*")) == []


def test_only_whole_campaigns_go_and_only_to_a_free_place(tmp_path):
    one, two = (Campaign(tmp_path / place / "c", ["idle"]).fill().folder for place in "ab")
    shutil.copytree(two / "idle-1-one", two.parent / "stray")
    Campaign(one.parent / "unrun")
    for paths, into, message in [
        ([two.parent], tmp_path / "public", "both runs and campaigns"),
        ([one.parent], tmp_path / "public", "unrun holds no runs"),
        ([one / "idle-1-one"], tmp_path / "public", "not a campaign"),
        ([one, two], tmp_path / "public", "two campaigns are called 'c'"),
        ([one], one.parent, "exists already"),
        ([one], one / "public", "inside the campaign"),
    ]:
        with pytest.raises(InputError, match=message):
            copy_campaigns(paths, into)
