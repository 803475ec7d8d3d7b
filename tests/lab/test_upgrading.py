"""A campaign that the first release began is finished by this one."""

import subprocess

import pytest

from support.lab import REPO, wait_for

pytestmark = pytest.mark.lab

FIRST_RELEASE = "e0a39d4"


@pytest.fixture
def released(tmp_path):
    paths = ["ansible.cfg", "galaxy.yml", "experiments", "playbooks", "plugins", "roles", "src"]
    command = ["git", "-C", REPO, "archive", FIRST_RELEASE, "responder", *paths]
    archive = subprocess.run(command, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    (tmp_path / "released").mkdir()
    subprocess.run(["tar", "-xC", tmp_path / "released"], input=archive.stdout, check=True)
    return tmp_path / "released"


@pytest.mark.parametrize(
    "measuring",
    [pytest.param(True, id="measuring"), pytest.param(False, id="waiting", marks=pytest.mark.slow)],
)
def test_its_runs_are_collected_and_none_is_repeated(lab, released, measuring):
    lab.experiment("count: 300\nmatrix: {size: [64, 100]}")
    lab.checkout = released
    playing = lab.start(jitterlab_patience_seconds=150)
    lab.await_cell(1)
    (runner, *_) = lab.processes("client", "runner.main")
    runner.suspend()
    playing.kill()
    begun = {path.name for path in lab.spool().iterdir()}
    if not measuring:
        runner.resume()
        wait_for(lambda: not lab.processes("client", "runner.main"), "the runner's end")

    lab.checkout = REPO
    playing = lab.start()
    if measuring:
        wait_for(lambda: lab.processes("client", "print_report"), "the sleeping call")
        runner.resume()
    output = playing.finish()
    assert ("reattached" in output and "[2/2]" in output) == measuring
    assert "2 of 2 runs valid" in output
    assert len(lab.records()) == 2
    assert begun <= {record.run for record in lab.records("valid")}
    lab.assert_gone()
