"""A bundle gives the same tables elsewhere, holds no private value, and shows any damage."""

import io
import json
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

import jitterlab
from jitterlab.pipeline.results import write_tables_and_report
from jitterlab.plan.planner import plan_experiment
from jitterlab.sharing.archives import pack
from jitterlab.sharing.experiments import by_place, experiment_files
from jitterlab.store.campaign import describe_campaign, write_campaign
from jitterlab.store.ledger import read_ledger
from jitterlab.studies.export import write_paper
from support.private import PLANTED, contents, leaks, planted_campaign
from support.runs import Campaign, cli, latencies, measured

EXPERIMENT = """\
# Wired by gwendolyn@acmecorp.com
duration: 10s
probe: {mode: command, command: [loop, --host, printer7], user: pi, unit: us}
profile: mine
load: hum
"""
PROFILE = "extends: fifo  # For 192.168.77.2\nsettings: {probe.priority: 42}\n"


def add_planned(lab, name, experiment, duration=None):
    """A campaign with the plan that the playbook would store, and one run of it."""
    plan, folder = plan_experiment(str(experiment), duration), lab / "data/raw" / name
    write_campaign(folder, describe_campaign(folder, plan, ["one"]))
    cell = plan.cells[0]
    fields = {"factors": cell.factors, "requested": cell.requested | {"requirement": None}}
    measured(folder, "only", latencies(1, 100), cell=cell.id, repeat=1, bench="one", **fields)
    return folder


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """The lab, its bundle, what the command said, and the bundle unpacked elsewhere."""
    lab = tmp_path_factory.mktemp("skunkworks")
    planted_campaign(lab / "data/raw/planted")
    for name, text in {
        "trial.yml": EXPERIMENT,
        "profiles/mine.yml": PROFILE,
        "profiles/unused.yml": PROFILE,
        "loads/hum.yml": "extends: cpu\n",
    }.items():
        (lab / "experiments" / name).parent.mkdir(exist_ok=True)
        (lab / "experiments" / name).write_text(text)
    add_planned(lab, "short", lab / "experiments/trial.yml", "100ms")
    before, archive = contents(lab), lab / "out/shared.zip"
    said = cli("bundle", lab / "data/raw", "--out", archive).stdout
    assert contents(lab) == before | {Path("out/shared.zip"): archive.read_bytes()}
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.unpack_archive(archive, elsewhere)
    return lab, archive, said, elsewhere / "shared"


def test_no_planted_value_is_in_it_or_in_what_the_command_says(packed):
    lab, archive, said, unpacked = packed
    assert leaks(lab / "data") == list(PLANTED)
    assert leaks(lab / "experiments") == ["acmecorp", "gwendolyn", "printer7", "192.168.77."]
    assert leaks(archive, [*PLANTED, "user: pi", str(lab.parent), ".bundle-"]) == []
    account = json.loads((unpacked / "jitterlab-bundle.json").read_text())["account"]
    assert said.splitlines()[2:-1] == account
    assert {"Removed user names: 2", "Left out files that no run lists: 1"} <= set(account)
    assert all(line in (unpacked / "README.md").read_text() for line in account)


def test_unpacked_elsewhere_it_gives_the_same_tables(packed, tmp_path):
    lab, archive, _, unpacked = packed
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=unpacked, check=True)
    for name in ("planted", "short"):
        write_tables_and_report(unpacked / "data/raw" / name, tmp_path / name)
        assert contents(tmp_path / name) == contents(unpacked / "data/results" / name)
    for table, named in [
        (jitterlab.summary, ["run", "bench", "reasons", "discarded"]),
        (jitterlab.check, ["cell", "bench", "reason", "discarded"]),
    ]:
        ours, theirs = table(lab / "data/raw"), table(archive)
        assert ours.drop(columns=named).equals(theirs.drop(columns=named))
        assert theirs.equals(table(unpacked))


def test_its_experiment_plans_the_same_cells_without_the_lab(packed):
    unpacked = packed[3]
    assert sorted(map(str, contents(unpacked / "experiments/short"))) == [
        *("loads/cpu.yml", "loads/hum.yml", "profiles/fifo.yml", "profiles/mine.yml", "trial.yml")
    ]
    (cell,) = plan_experiment(str(unpacked / "experiments/short/trial.yml"), "100ms").cells
    (stored,) = json.loads((unpacked / "data/raw/short/campaign.json").read_text())["cells"]
    assert cell.requested == stored["requested"]


def test_commands_read_one_campaign_of_an_archive(packed):
    archive = packed[1]
    assert "8 of 8 runs valid" in cli("status", archive / "planted").stdout
    assert len(json.loads(cli("summary", archive / "short", "--json").stdout)) == 1
    assert "did you mean 'short'" in cli("summary", archive / "shrot", code=2).output
    assert "never changed" in cli("report", archive, "--out", archive, code=2).output


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """Unpacked from a tar archive: two campaigns, of which the later one fails."""
    folder = tmp_path_factory.mktemp("nights")
    for day in (1, 2):
        campaign = Campaign(folder / f"raw/night-{day}", ["idle"])
        for repeat in (1, 2):
            lost = range(0, 2000 * (day - 1), 10)
            campaign.add("idle", repeat, lost=lost, started=f"2026-01-0{day}T00:00:00Z")
    said = cli("bundle", folder / "raw", "--out", folder / "n.tgz", "--remove", "absent").stdout
    assert "Found 'absent' nowhere" in said
    subprocess.run(["tar", "xf", "n.tgz"], cwd=folder, check=True)
    return folder


def test_campaigns_are_compared_as_before(nights):
    for command, names, code in [("trend", [""], 3), ("compare", ["night-1", "night-2"], 1)]:
        ours, theirs = (
            cli(command, *(nights / place / name for name in names), code=code).stdout
            for place in ("raw", "n.tgz")
        )
        assert ours == theirs.replace("n.tgz", "raw")


def rewrite_manifest(root, **changes):
    manifest = root / "jitterlab-bundle.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changes))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda root: shutil.rmtree(root / "data/raw/night-2"), "night-2/campaign.json is missing"),
        (lambda root: (root / "data/raw/night-2/campaign.json").write_text("{}"), "checksum"),
        (lambda root: (root / "jitterlab-bundle.json").write_text('{"fi'), "json is damaged"),
        (lambda root: rewrite_manifest(root, files={}), "does not list its files"),
        (lambda root: rewrite_manifest(root, files={"../x": ""}), "does not list its files"),
        (lambda root: rewrite_manifest(root, format_version=2), "upgrade jitterlab"),
    ],
)
def test_a_damaged_bundle_gets_no_verdict(nights, tmp_path, harm, message):
    root = shutil.copytree(nights / "n", tmp_path / "n")
    harm(root)
    pack(root, tmp_path / "n.zip")
    for path in (root, tmp_path / "n.zip"):
        said = cli("check", path, code=2).output
        assert message in said
        assert str(path) in said


@pytest.mark.parametrize("name", ["n.zip", "n.tar.gz"])
def test_an_archive_cut_short_or_altered_is_refused(nights, tmp_path, name):
    pack(nights / "n", tmp_path / name)
    cli("check", tmp_path / name, code=1)
    whole = (tmp_path / name).read_bytes()
    half = len(whole) // 2
    spoilt = whole[:half] + bytes(200) + whole[half + 200 :]
    for content in (
        b"",
        b"<html>404</html>",
        whole[:half],
        spoilt,
        whole[:half] + whole[-half + 9 :],
    ):
        (tmp_path / name).write_bytes(content)
        assert f"{name} is damaged" in cli("check", tmp_path / name, code=2).output


def test_a_foreign_archive_is_refused_and_writes_nowhere(tmp_path):
    for number, (name, message) in enumerate(
        [("notes.txt", "has no jitterlab-bundle.json"), (f"{tmp_path}/x", "it has the path")]
    ):
        with zipfile.ZipFile(tmp_path / f"{number}.zip", "w") as archive:
            archive.writestr(name, "text")
        assert message in cli("summary", tmp_path / f"{number}.zip", code=2).output
    with tarfile.open(tmp_path / "link.tgz", "w:gz") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("link/x"), io.BytesIO())
    assert "is not a bundle" in cli("summary", tmp_path / "link.tgz", code=2).output
    assert not (tmp_path / "x").exists()


def test_an_experiment_that_has_changed_is_not_passed_off(tmp_path):
    (tmp_path / "experiments").mkdir()
    for name in ("experiments/trial.yml", "kept.yml"):
        (tmp_path / name).write_text("count: 100\ndescription: For Orion\n")
    folder = add_planned(tmp_path, "orion-1", tmp_path / "experiments/trial.yml")
    (tmp_path / "experiments/trial.yml").write_text("count: 200\n")
    said = cli("bundle", folder, "--out", tmp_path / "a.zip").stdout
    assert "Left out the experiment of orion-1" in said
    assert leaks(tmp_path / "a.zip", ["count: 200", "orion"]) == ["orion"]

    options = ["bundle", folder, "--out", tmp_path / "b.zip", "--remove", "orion", "--experiment"]
    assert "does not give" in cli(*options, tmp_path / "experiments/trial.yml", code=2).output
    cli(*options, tmp_path / "kept.yml")
    assert leaks(tmp_path / "b.zip", ["count: 100", "orion"]) == ["count: 100"]


def test_a_bundle_replaces_nothing_and_leaves_nothing_when_refused(nights):
    before = contents(nights)
    for out, message in [
        ("n.tgz", "exists already"),
        ("n.7z", "ends in .zip or .tar.gz"),
        ("raw/night-1/n.zip", "inside the campaign"),
    ]:
        assert message in cli("bundle", nights / "raw", "--out", nights / out, code=2).output
    options = ["--out", nights / "m.zip", "--remove", "valid"]
    assert "judged differently" in cli("bundle", nights / "raw", *options, code=1).output
    assert contents(nights) == before


def test_an_experiment_brings_its_patch_and_the_profile_that_it_hides(tmp_path):
    (tmp_path / "profiles").mkdir()
    (tmp_path / "profiles/onarheim-no-thread.yml").write_text("extends: onarheim-no-thread\n")
    (tmp_path / "e.yml").write_text("count: 100\nprofile: onarheim-no-thread\n")
    ledger = read_ledger(add_planned(tmp_path, "c", tmp_path / "e.yml"))
    places = by_place(experiment_files(ledger, [tmp_path / "e.yml"]))
    own = places[Path("experiments/c/profiles/onarheim-no-thread.yml")]
    assert own == tmp_path / "profiles/onarheim-no-thread.yml"
    assert Path("experiments/c/profiles/hidden/onarheim-no-thread.yml") in places
    assert Path("experiments/patches/gpio-no-thread.patch") in places


@pytest.mark.slow
def test_a_study_is_packed_with_the_parameters_that_made_it(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text("claims: {least_repeats: 99}\n")
    campaign = repo / "data/raw/reference-yoon2009-local"
    cli("bundle", campaign, "--out", "y.zip")
    shutil.unpack_archive("y.zip")
    write_paper("yoon2009", [campaign], Path("own"))
    assert contents(Path("y/data/results/studies/yoon2009")) == contents(Path("own"))
    assert Path("y/params.yaml").read_text() == Path("params.yaml").read_text()
