"""The package away from its checkout: new environments, empty folders."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from jitterlab import __version__
from jitterlab.cli import main
from jitterlab.store.record import read_records
from jitterlab.yamlfile import read_mapping
from support.lab import BIN, LocalLab
from support.stranger import PASSWORD, UID, USER, on_a_private_machine


def run(*command, **options):
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


@pytest.fixture(scope="module")
def source(repo, tmp_path_factory):
    """A git repository of the checkout as it is now, committed or not."""
    copy = tmp_path_factory.mktemp("source")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=repo)
    for name in filter(None, listed.split("\0")):
        if (repo / name).is_file() and not name.startswith(("data/raw/", "tests/")):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(repo / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "--force", "."], [*identity, "commit", "-m", "Copy"]):
        run("git", *step, cwd=copy)
    return copy


def new_environment(folder, requirement):
    """Install into a new environment. It borrows our pinned dependencies, but not our source."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    site = next(folder.glob("lib/python*/site-packages"))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin/python"
    pip = [
        python,
        "-m",
        "pip",
        "install",
        "--no-build-isolation",
        "--ignore-installed",
        "--no-deps",
    ]
    run(*pip, requirement)
    for tool in ("ansible-playbook", "dvc"):
        script = (BIN / tool).read_text().partition("\n")[2]
        (folder / "bin" / tool).write_text(f"#!{python}\n{script}")
        (folder / "bin" / tool).chmod(0o755)
    where = run(python, "-c", "import jitterlab; print(jitterlab.__file__)", cwd=folder)
    assert Path(where).is_relative_to(site)
    outside = [path for path in os.environ["PATH"].split(":") if Path(path) != BIN]
    return {**os.environ, "PATH": ":".join([str(folder / "bin"), *outside])}


@pytest.fixture(scope="module")
def wheel(source):
    """A folder that every user can reach, and an environment with the wheel."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source)
        yield folder, new_environment(folder / "venv", next(folder.glob("*.whl")))


@pytest.mark.lab
@pytest.mark.parametrize("user", [pytest.param("root", marks=pytest.mark.slow), USER])
def test_one_command_gives_a_verdict_and_a_report_in_an_empty_folder(wheel, user):
    folder, env = wheel
    argv = ["jitterlab", "run", "--duration", "5s"]
    done = on_a_private_machine(folder, user, argv, env=env, input=f"wrong\n{PASSWORD}\n")
    verdict = re.search(r"(?m)^(FAIL|UNDECIDED): .* of [\d,]+ cycles missed it", done.stdout)
    assert verdict, done.stdout
    assert done.returncode == {"FAIL": 1, "UNDECIDED": 3}[verdict[1]]
    assert ("Root is needed for real-time priority 80" in done.stdout) == (user == USER)
    assert len(done.stdout.partition("A loop that wakes")[2].splitlines()) < 18
    report = folder / user / re.search(r"Report: (.+)", done.stdout)[1]
    assert "at real-time priority 80" in report.read_text()
    assert report.stat().st_uid == (UID if user == USER else 0)
    records = read_records(folder / user / "data/raw" / report.stem)
    assert [record.status for record in records] == ["valid"] * 2


@pytest.mark.lab
def test_a_user_without_root_can_audit_and_measure(wheel):
    folder, env = wheel
    script = """
        jitterlab audit --json | grep -c '"code": "rtprio"'
        jitterlab run --duration 1s --campaign denied
        jitterlab run --duration 1s --campaign plain --profile as-found --load idle
        jitterprobe cycle --count 7 --json
    """
    done = on_a_private_machine(folder, USER, ["sh", "-c", script], env=env, input="")
    assert done.stdout.startswith("1\n"), done.stdout
    assert done.stdout.count("sudo did not grant it") == 1
    assert not (folder / USER / "data/raw/denied").exists()
    assert "Campaign plain: 1 of 1 runs valid" in done.stdout
    assert '"scheduled":7' in done.stdout


@pytest.mark.lab
@pytest.mark.parametrize("origin", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_the_main_job_runs_from_an_installed_package(request, source, tmp_path, origin):
    if origin == "wheel":  # By way of the source distribution.
        _, env = request.getfixturevalue("wheel")
    else:
        env = new_environment(tmp_path / "venv", f"git+file://{source}")
    lab = LocalLab(tmp_path / "lab")
    lab.folder.mkdir()
    here = {"cwd": lab.folder, "env": env}
    run("jitterlab", "init", **here)
    (lab.folder / "experiments/mine.yml").write_text("count: 500\nmatrix: {load: [idle, cpu]}")
    try:
        names = f"experiment=mine campaign=c local_lab_name={lab.name}"
        run("ansible-playbook", "jitterlab.lab.experiment", "-e", names, **here)
        lab.assert_gone()
    finally:
        lab.close()
    assert len(lab.records("valid")) == 2
    run("dvc", "repro", **here)
    (report,) = lab.data.glob("results/**/c/report.html")
    assert "load=cpu" in report.read_text()


def test_the_collection_builds(source, tmp_path):
    run(BIN / "ansible-galaxy", "collection", "build", "--output-path", tmp_path, cwd=source)
    with tarfile.open(tmp_path / f"jitterlab-lab-{__version__}.tar.gz") as archive:
        names = set(archive.getnames())
    assert {"playbooks/experiment.yml", "plugins/action/campaign.py"} <= names
    assert not any(name.startswith((".git", "data/")) for name in names)
    assert read_mapping(source / "galaxy.yml")["version"] == __version__


def test_init_changes_no_existing_file(tmp_path):
    (tmp_path / "dvc.yaml").write_text("mine")
    result = CliRunner().invoke(main, ["init", str(tmp_path)])
    assert "Kept your dvc.yaml" in result.output
    assert (tmp_path / "dvc.yaml").read_text() == "mine"
    assert (tmp_path / "inventory/local/hosts.yml").exists()


def test_doctor_says_what_is_missing_and_how_to_get_it(monkeypatch):
    monkeypatch.setattr("jitterlab.readiness.which", lambda name: name != "hackbench")
    result = CliRunner().invoke(main, ["doctor", "local"])
    assert result.exit_code == 1
    assert "missing: hackbench\n    sudo apt-get install rt-tests" in result.output
    assert CliRunner().invoke(main, ["doctor", "hardware"]).exit_code == 0


def test_version_and_completion():
    assert __version__ in run(BIN / "jitterlab", "--version")
    typed = {
        "_JITTERLAB_COMPLETE": "bash_complete",
        "COMP_WORDS": "jitterlab su",
        "COMP_CWORD": "1",
    }
    assert run(BIN / "jitterlab", env={**os.environ, **typed}).strip() == "plain,summary"
