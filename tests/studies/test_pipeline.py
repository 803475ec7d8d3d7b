"""``dvc repro``, as a user runs it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jitterlab.scaffold import write_lab
from support.runs import latencies, measured

NOTHING_TO_DO = "Data and pipelines are up to date"


@pytest.fixture
def run(tmp_path):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DVC_SITE_CACHE_DIR": str(tmp_path / "dvc-site"),
    }

    def command(folder, *words, succeeds=True):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(words, cwd=folder, env=environment, check=False, **pipes)
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    return command


def stages_run(output):
    lines = (line for line in output.splitlines() if line.startswith("Running stage"))
    return [line.split("'")[1].rpartition(":")[2] for line in lines]


@pytest.mark.timeout(1500)
def test_a_fresh_clone_reproduces_the_committed_results(run, repo, tmp_path):
    if not (repo / ".git").exists():
        pytest.skip("needs a git checkout")
    clone = tmp_path / "clone"
    tracked = run(repo, "git", "-c", "safe.directory=*", "ls-files", "-z").strip("\0").split("\0")
    for name in filter(lambda name: (repo / name).is_file(), tracked):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(repo / name, clone / name)
    run(clone, "git", "init")
    run(clone, "git", "add", "--force", ".")
    results = clone / "data/results"
    assert list(results.glob("reference-*/study/tables/*.tex"))
    shutil.rmtree(results)

    run(clone, "dvc", "repro")
    assert run(clone, "git", "--no-pager", "diff") == ""
    assert run(clone, "git", "ls-files", "--others", "--exclude-standard") == ""
    for name in ("gutierrez2018-local", "silva2010-local", "yoon2009-local", "onarheim2024-vm"):
        executed = (results / f"reference-{name}/study/{name.split('-')[0]}.ipynb").read_text()
        assert "<b>Verdicts</b>" in executed
        assert "image/png" in executed
    assert NOTHING_TO_DO in run(clone, "dvc", "repro")

    metrics = json.loads(run(clone, "dvc", "metrics", "show", "--json"))[""]["data"]
    silva = metrics["data/results/reference-silva2010-local/study/metrics.json"]["data"]
    assert (silva["timing"], sum(silva["claims"].values())) == ("measured", 6)
    run(clone, "dvc", "plots", "show")
    assert "transport=raw size=46" in (clone / "data/results/plots/index.html").read_text()


def test_a_users_campaigns_in_a_new_lab(run, tmp_path):
    lab, colleague = tmp_path / "lab", tmp_path / "colleague"
    write_lab(lab)
    (lab / "notebooks/overview.py").unlink()  # The test above runs it.
    assert stages_run(run(lab, "dvc", "repro")) == ["campaigns"]

    measured(lab / "data/raw/first", "run", latencies(1, 100))
    (lab / "data/raw/first/campaign.json").write_text(
        '{"format_version": 1, "experiment": "yoon2009"}'
    )
    (lab / "notebooks/studies/yoon2009.py").unlink()
    run(lab, "dvc", "repro")
    measured(lab / "data/raw/mine", "run", latencies(2, 100))
    run(lab, "dvc", "add", "data/raw/mine")
    assert stages_run(run(lab, "dvc", "repro")) == ["campaigns", "report-mine"]

    params = lab / "params.yaml"
    params.write_text(params.read_text().replace("format: svg", "format: bmp"))
    assert "bmp" in run(lab, "dvc", "repro", succeeds=False)
    assert (lab / "data/results/first/study/figures/overshoot.svg").exists()
    params.write_text(params.read_text().replace("format: bmp", "format: pdf"))
    assert stages_run(run(lab, "dvc", "repro")) == ["campaigns", "study-first"]
    assert (lab / "data/results/first/study/figures/overshoot.pdf").exists()

    run(lab, "dvc", "remote", "add", "--default", "shared", str(tmp_path / "remote"))
    run(lab, "dvc", "push")
    write_lab(colleague)
    for name in (".dvc/config", "data/raw/mine.dvc"):
        shutil.copy(lab / name, colleague / name)
    run(colleague, "dvc", "pull")
    assert contents(colleague / "data/raw/mine") == contents(lab / "data/raw/mine") != {}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}
