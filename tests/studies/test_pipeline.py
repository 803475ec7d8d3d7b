"""``dvc repro``, as a user runs it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

from jitterlab.pipeline import code, digests
from jitterlab.scaffold import write_lab
from jitterlab.studies import NAMES
from support.runs import latencies, measured

STALE = "dvc.lock and data/results are out of date: run `make results` and commit them"
FIRST_LAB = Path(__file__).with_name("first_lab")


@pytest.fixture
def run(tmp_path):
    identity = {"NAME": "test", "EMAIL": "test@example.org"}
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DVC_SITE_CACHE_DIR": str(tmp_path / "dvc-site"),
        **{f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in identity.items()},
    }

    def command(folder, *words, succeeds=True):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(words, cwd=folder, env=environment, check=False, **pipes)
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    return command


def stages_run(output):
    return {line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")}


def written(output):
    lines = (line for line in output.splitlines() if line.startswith("Wrote "))
    return {line.removeprefix("Wrote data/results/") for line in lines}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def commit(run, folder):
    run(folder, "git", "add", ".")
    run(folder, "git", "commit", "--quiet", "-m", "Results")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


def locked_campaigns(repo):
    return json.loads((repo / "data/results/campaigns/lists/all.json").read_text())


def test_the_lock_is_up_to_date(run, repo):
    """Apart from a user's own campaigns, and the results that git does not hold."""
    receipts = ("data/results/campaigns/reports.json", "data/results/notebooks/notebooks.json")
    changes = json.loads(run(repo, "dvc", "status", "--json"))
    changed = {
        f"{stage}: {path}"
        for stage, kinds in changes.items()
        for kind in kinds
        for paths in (kind.values() if isinstance(kind, dict) else [[kind]])
        for path in paths
        if path not in ("data/raw", *receipts)
        if stage.startswith("data/raw/reference-") or not stage.endswith(".dvc")
    }
    assert not changed, f"{STALE}. If a campaign is missing, run `dvc pull`"
    tracked = [path.with_suffix("") for path in repo.glob("data/raw/reference-*.dvc")]
    locked = {k: v for k, v in locked_campaigns(repo).items() if k.startswith("reference-")}
    assert locked == {path.name: digests.of_files([path]) for path in tracked} != {}, STALE


@pytest.mark.parametrize(
    ("stage", "roots"),
    [
        ("campaigns", ["pipeline.campaigns"]),
        ("reports", ["pipeline.reports", "api", "report.notebook"]),
        ("study", ["pipeline.papers", "studies.**"]),
        ("notebooks", ["pipeline.papers", "studies.**", "api", "report.notebook"]),
    ],
)
def test_a_stage_depends_on_the_code_that_it_imports_and_no_other(stage, roots, repo, monkeypatch):
    graph = grimp.build_graph("jitterlab", cache_dir=None, exclude_type_checking_imports=True)
    if "studies.**" not in roots:  # These only ask which paper a campaign belongs to.
        for module in graph.find_modules_directly_imported_by("jitterlab.studies"):
            graph.remove_import(importer="jitterlab.studies", imported=module)
    modules = {
        found for root in roots for found in graph.find_matching_modules(f"jitterlab.{root}")
    }
    modules = modules.union(*map(graph.find_upstream_modules, modules))
    modules -= {"jitterlab.errors", "jitterlab.resources"}  # They shape no result.
    package = repo / "src/jitterlab"
    paths = [package.joinpath(*module.split(".")[1:]) for module in modules]
    files = [path / "__init__.py" if path.is_dir() else path.with_suffix(".py") for path in paths]
    monkeypatch.chdir(repo)
    deps = [package / part for part in code.declared(stage)]
    missing = [str(file) for file in files if not any(map(file.is_relative_to, deps))]
    assert not missing, f"add these to the deps of {stage} in dvc.yaml: {missing}"
    unused = [dep for dep in deps if not any(file.is_relative_to(dep) for file in files)]
    assert set(unused) <= {package / "__init__.py"}


@pytest.mark.timeout(1500)
def test_a_fresh_clone_reproduces_the_committed_results(run, repo, tmp_path):
    if not (repo / ".git").exists():
        pytest.skip("needs a git checkout")
    own = [name for name in locked_campaigns(repo) if not name.startswith("reference-")]
    if any((repo / "data/raw" / name).exists() for name in own):
        pytest.skip(f"`dvc repro` has put your own campaigns into the results: {own}")
    clone = tmp_path / "clone"
    tracked = run(repo, "git", "-c", "safe.directory=*", "ls-files", "-z").strip("\0").split("\0")
    for name in filter(lambda name: (repo / name).is_file(), tracked):
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(repo / name, clone / name)
    assert sum(path.stat().st_size for path in clone.glob("data/**/*") if path.is_file()) < 25e6
    run(clone, "git", "init")
    commit(run, clone)
    results = clone / "data/results"
    assert list(results.glob("studies/*/tables/*.tex"))
    shutil.rmtree(results)

    run(clone, "dvc", "pull")
    assert "reference-silva2010-local.dvc" in run(clone, "dvc", "dag", "--md")
    run(clone, "dvc", "repro")
    assert run(clone, "git", "status", "--porcelain") == "", STALE
    for name in NAMES:
        assert "image/png" in (results / f"notebooks/{name}.ipynb").read_text()
    for name in locked_campaigns(clone):
        assert "image/png" in (results / name / "overview.ipynb").read_text()
    assert "up to date" in run(clone, "dvc", "status")

    with (clone / "src/jitterlab/studies/claims.py").open("a") as file:
        file.write("# Changed.\n")
    changed = json.loads(run(clone, "dvc", "status", "--json"))
    assert set(changed) == {"notebooks", *(f"study@{name}" for name in NAMES)}
    run(clone, "git", "checkout", "src")

    # No campaign has so many repeats. One paper is enough to show that.
    edit(clone / "params.yaml", "least_repeats: 3", "least_repeats: 99")
    assert "Ran experiment" in run(
        clone, "dvc", "exp", "run", "study@silva2010", "--name", "strict"
    )
    run(clone, "jitterlab", "results", "index")
    params = json.loads(run(clone, "dvc", "params", "diff", "--json"))["params.yaml"]
    assert params["claims.least_repeats"] == {"old": 3, "new": 99, "diff": 96}
    metrics = json.loads(run(clone, "dvc", "metrics", "diff", "--json"))
    silva = metrics["data/results/studies/silva2010/metrics.json"]
    assert silva["claims.inconclusive"]["diff"] > 0
    assert {v["new"] for k, v in silva.items() if k.startswith("verdicts.")} == {"inconclusive"}
    run(clone, "dvc", "plots", "diff")
    page = (results / "plots/index.html").read_text()
    for shown in ("transport=raw size=46", "silva2010: inconclusive", '"HEAD"', '"workspace"'):
        assert shown in page
    assert "strict" in run(clone, "dvc", "exp", "show", "--csv")


def yoon_campaign(folder):
    measured(folder, "run", latencies(1, 100))
    (folder / "campaign.json").write_text('{"format_version": 1, "experiment": "yoon2009"}')


def test_a_users_campaigns_in_a_new_lab(run, tmp_path):
    lab, colleague = tmp_path / "lab", tmp_path / "colleague"
    write_lab(lab)
    for name in ("overview.py", "studies/yoon2009.py"):  # The test above runs them.
        (lab / "notebooks" / name).unlink()
    yoon_campaign(lab / "data/raw/first")
    assert written(run(lab, "dvc", "repro")) == {"first/report.html"}
    lock = (lab / "dvc.lock").read_text()
    assert "path: .jitterlab/code/analysis" in lock
    assert str(tmp_path) not in lock

    measured(lab / "data/raw/mine", "run", latencies(2, 100))
    run(lab, "dvc", "add", "data/raw/mine")
    output = run(lab, "dvc", "repro")
    assert stages_run(output) == {"campaigns", "reports"}
    assert written(output) == {"mine/report.html"}
    assert "up to date" in run(lab, "dvc", "status")
    run(lab, "dvc", "remote", "add", "--default", "shared", str(tmp_path / "remote"))
    run(lab, "dvc", "push")
    commit(run, lab)

    figures = lab / "data/results/studies/yoon2009/figures"
    before = sorted(figures.rglob("*.svg"))
    edit(lab / "params.yaml", "format: svg", "format: bmp")
    assert "bmp" in run(lab, "dvc", "repro", "study@yoon2009", succeeds=False)
    assert sorted(figures.rglob("*.svg")) == before != []
    assert "bmp" in run(lab, "dvc", "params", "diff")

    run(tmp_path, "git", "clone", lab, colleague)
    run(colleague, "dvc", "pull")
    assert contents(colleague / "data/raw/mine") == contents(lab / "data/raw/mine") != {}
    assert not list(colleague.rglob("solutions"))
    run(colleague, "dvc", "repro", "campaigns")
    assert (colleague / ".jitterlab/code/analysis").is_dir()


def test_a_lab_of_the_first_release_keeps_working(run, tmp_path):
    lab = tmp_path / "lab"
    for path in (lab / "dvc.yaml", lab / ".dvc/config", lab / "notebooks/studies/yoon2009.py"):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(FIRST_LAB / f"{path.name}.txt", path)
    write_lab(lab)
    assert not (lab / ".git").exists()
    (lab / "notebooks/overview.py").unlink()
    yoon_campaign(lab / "data/raw/first")
    study = {"first/study/README.md", "first/study/yoon2009.ipynb"}
    assert written(run(lab, "dvc", "repro")) == {"first/report.html", *study}
    assert written(run(lab, "jitterlab", "results")) == set()
    metrics = json.loads(run(lab, "dvc", "metrics", "show", "--json"))[""]["data"]
    assert metrics["data/results/first/metrics.json"]["data"]["samples"] > 0
    assert "claims" in metrics["data/results/first/study/metrics.json"]["data"]
    run(lab, "dvc", "plots", "show")
    assert "longest gap (us)" in (lab / "data/results/plots/index.html").read_text()


def test_init_keeps_the_solutions_apart(tmp_path):
    write_lab(tmp_path)
    exercises = sorted(path.name for path in tmp_path.glob("notebooks/labs/**/*.py"))
    assert exercises == sorted(path.name for path in tmp_path.glob("solutions/*.py")) != []
    assert "](../notebooks/labs/2_tails.py)" in (tmp_path / "solutions/2_tails.py").read_text()


def test_init_makes_a_repository_only_where_none_can_hold_the_lab(run, tmp_path):
    run(tmp_path, "git", "init")
    (tmp_path / ".gitignore").write_text("/ignored/\n")
    for name in ("inside", "ignored"):
        write_lab(tmp_path / name)
    assert [path.parent.name for path in tmp_path.glob("*/.git")] == ["ignored"]
