"""What the ledger holds against a campaign, every command withholds green for and names."""

import shutil

import pytest

from jitterlab.store.incoming import Incoming
from support.runs import Campaign, cli, edit_record, proof_of

UNDECIDED = 3
RUN = "shield-1-one"


class Ablation(Campaign):
    AXIS = "without"


def ablation(folder):
    return Ablation(folder, ("nothing", "shield"), repeats=3).fill()


def upgrade(campaign):
    shutil.rmtree(campaign.folder / RUN)
    campaign.add("shield", 1, proof=proof_of("one", release="6.12.0-rt"))


def leave_uncollected(campaign):
    report = {"runs": [], "done": 0, "earlier": 0, "total": 1, "later_s": 0, "at": 0}
    Incoming(campaign.folder.parent.parent, campaign.folder.name).set_progress("one", report)


HARMS = {
    "planned runs are missing": lambda c: shutil.rmtree(c.folder / RUN),
    "run.json is lost": lambda c: (c.folder / RUN / "run.json").unlink(),
    "campaign.json is lost": lambda c: (c.folder / "campaign.json").unlink(),
    "9 lost": lambda c: edit_record(c.folder / RUN, lambda r: r["counts"].update(lost=9)),
    "6.12.0-rt": upgrade,
    "not yet collected": leave_uncollected,
    "spoilt-shield-1": lambda c: c.spoil("shield", 1),
}


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return ablation(tmp_path_factory.mktemp("before") / "a").folder


@pytest.fixture
def after(tmp_path):
    return ablation(tmp_path / "raw/b")


def deciding(before, after):
    return [("check", after), ("compare", before, after), ("rank", after)]


def test_a_whole_campaign_is_green(before, after):
    for command in deciding(before, after.folder):
        assert "discarded" not in cli(*command).stdout.lower()


@pytest.mark.parametrize("words", HARMS)
def test_each_command_withholds_and_names(before, after, words):
    HARMS[words](after)
    for command in [*deciding(before, after.folder), ("compare", after.folder, before)]:
        assert words in cli(*command, code=UNDECIDED).stdout, command
    assert words in cli("summary", after.folder).stdout


def test_accepting_is_shown(before, after, tmp_path):
    name, page = after.spoil("shield", 1).name, tmp_path / "report.html"
    outputs = [cli(*c, "--accept-discarded").stdout for c in deciding(before, after.folder)]
    cli("report", after.folder, "--out", page, "--accept-discarded")
    for output in [*outputs, page.read_text()]:
        assert f"Discarded attempt: {name}" in output
        assert "--accept-discarded was given" in output


@pytest.mark.parametrize("upgraded", [False, True])
def test_compare_pools_only_campaigns_of_one_system(before, after, upgraded):
    later = Ablation(after.folder.with_name("c"), ("nothing", "shield"), repeats=3)
    proof = proof_of("one", **({"release": "6.12.0-rt"} if upgraded else {}))
    for level in ("nothing", "shield"):
        for repeat in (1, 2, 3):
            later.add(level, repeat, proof=proof)
    shown = cli("compare", before, after.folder.parent, code=UNDECIDED if upgraded else 0).stdout
    assert ("campaigns pooled in" in shown) == upgraded
