"""The report's first page, and the sentence that ``run`` ends with."""

import subprocess

import pytest

from jitterlab.analysis.cells import load
from jitterlab.analysis.verdict import judge_all
from jitterlab.report import cover
from jitterlab.report.sentence import sentence
from support.lab import BIN
from support.runs import Campaign, cli, imported, proof_of


@pytest.fixture
def campaign(tmp_path):
    return Campaign(tmp_path / "c")


def judged(folder, **options):
    return judge_all(load([folder]), options)


def facts(folder):
    return dict(cover.facts(load([folder]), judged(folder)))


def with_versions(**versions):
    proof = proof_of("one")
    proof["client"]["versions"] = versions
    return proof


def test_a_pass_says_how_much_was_seen(campaign):
    assert sentence(judged(campaign.fill().folder)) == (
        "The deadline of 1ms was met in all 2 conditions: none of 8,000 cycles missed it, "
        "so the miss rate is at most 1 in 1,000, at 95% confidence."
    )


def test_a_failure_names_the_condition(campaign):
    campaign.add("busy", 1, lost=range(100))
    judgements = judged(campaign.fill().folder)
    assert "not met in 1 of 2 conditions (load=busy): 100 of 4,000 cycles" in sentence(judgements)
    assert any("jitterlab audit" in step for step in cover.next_steps(judgements))


def test_a_campaign_with_a_hole_is_not_called_clean(campaign):
    campaign.add("idle", 1)
    said = sentence(judged(campaign.folder))
    assert "no verdict" in said
    assert "none of" not in said


def test_the_advised_length_is_enough(campaign):
    (step,) = cover.next_steps(judged(campaign.fill().folder, max_miss_rate=1e-5))
    assert step.endswith("--duration 150s")  # Twice, for the two repeats.


@pytest.mark.parametrize("virtual", [False, True])
@pytest.mark.parametrize("real_time", [False, True])
def test_it_says_whether_the_machine_is_virtual_or_real_time(tmp_path, virtual, real_time):
    campaign, proof = Campaign(tmp_path / "c", ["idle"], 1), proof_of("one")
    proof["client"]["machine"]["virtual"] = virtual
    proof["client"]["before"]["kernel"]["preempt_rt"] = real_time
    campaign.add("idle", 1, proof=proof)
    found, cautions = facts(campaign.folder), " ".join(cover.cautions(load([campaign.folder])))
    assert ("not virtual" in found["Machine"], "Virtual" in cautions) == (not virtual, virtual)
    assert ("PREEMPT_RT" in found["Kernel"], "real-time" in cautions) == (real_time, not real_time)


def test_what_an_import_does_not_say_is_not_made_up(tmp_path):
    found = facts(imported(tmp_path / "c", "theirs", [1000, 2000]))
    assert "not recorded" in found["Machine"]
    assert found["When"] == "date not recorded; 1 run"
    assert found["Loads"] == "not recorded"


def test_the_checksum_is_the_manuals_command(campaign):
    command = "sha256sum c/*/* | cut -c1-64 | sort | sha256sum"
    said = subprocess.check_output(
        command, shell=True, cwd=campaign.fill().folder.parent, text=True
    )
    assert facts(campaign.folder)["Data"] == f"SHA-256 {said.split()[0]}"


def test_a_bios_update_shows_in_compare_and_withholds_a_pass_within_a_cell(tmp_path):
    a, b, mixed = (Campaign(tmp_path / name, ["idle"]) for name in ("a", "b", "mixed"))
    for campaign, versions in ((a, "11"), (b, "22"), (mixed, "12")):
        for repeat, version in enumerate(versions, 1):
            campaign.add("idle", repeat, proof=with_versions(bios=f"F{version}"))
    shown = subprocess.run(
        [BIN / "jitterlab", "compare", a.folder, b.folder], capture_output=True
    ).stdout
    assert b"versions.bios" in shown
    assert "BIOS: F1 and F2" in cli("check", mixed.folder, code=3).output
