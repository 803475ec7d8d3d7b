"""DVC stages for each campaign.

DVC cannot list folders in ``dvc.yaml``, so the lab's one fixed stage calls ``update``, which
writes a second pipeline beside the results and reproduces it.
"""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jitterlab.errors import InputError, LabError
from jitterlab.pipeline import results
from jitterlab.report.formats import as_csv, as_yaml
from jitterlab.report.output import write_output
from jitterlab.resources import package_root
from jitterlab.store.campaign import read_campaign
from jitterlab.store.record import run_folders, visible_folders
from jitterlab.studies import study_of
from jitterlab.studies.index import index_page
from jitterlab.studies.parameters import PARAMS_NAME, read_parameters
from jitterlab.studies.published import FOLDER as PUBLISHED

RAW, RESULTS, NOTEBOOKS = Path("data/raw"), Path("data/results"), Path("notebooks")
_PIPELINE = RESULTS / "dvc.yaml"
_INDEX = RESULTS / "campaigns.csv"
_CODE_STAMP = RESULTS / "code.sha256"
_REFERENCE_PREFIX = "reference-"

_Stage = dict[str, Any]


def update() -> None:
    """Bring ``data/results`` up to date in the working directory, redoing only what changed."""
    if not Path(".dvc").is_dir():
        raise InputError("no .dvc folder here; run this in a lab, which `jitterlab init` writes")
    read_parameters(Path())  # Refuse bad ones before DVC deletes the results made with the last.
    RAW.mkdir(parents=True, exist_ok=True)
    campaigns = {path.name: len(run_folders(path)) for path in visible_folders(RAW)}
    campaigns = {name: runs for name, runs in campaigns.items() if runs}
    studied = {name: study for name in campaigns if (study := _study_of(name))}
    stages = {f"report-{_key(name)}": _report_stage(name) for name in campaigns}
    stages |= {f"study-{_key(name)}": _study_stage(name, study) for name, study in studied.items()}
    pipeline = {"stages": stages, "plots": [p for name in campaigns for p in _plots(name)]}
    write_output(_CODE_STAMP, _code_digest() + "\n")
    write_output(_PIPELINE, "# Written by `jitterlab results`.\n" + as_yaml(pipeline))
    if stages:
        # The stage that runs this has locked data/raw, so leave the .dvc files there alone.
        options = ["--keep-going", "--single-item"]
        dvc = [sys.executable, "-m", "dvc", "repro", *options, str(_PIPELINE)]
        failed = subprocess.run(dvc, check=False).returncode
        if failed or not _all_written(stages.values()):
            raise LabError("some results could not be made; the messages above say which and why")
    # Git holds this page, so a user's own campaigns stay off it.
    if references := [name for name in studied if name.startswith(_REFERENCE_PREFIX)]:
        page = index_page(RESULTS / name / results.STUDY for name in references)
        write_output(RESULTS / "README.md", page)
    rows = [{"campaign": name, "runs": runs} for name, runs in campaigns.items()]
    write_output(_INDEX, as_csv(rows) if rows else "campaign,runs\n")


def _study_of(name: str) -> str | None:
    try:
        return study_of((read_campaign(RAW / name) or {}).get("experiment"))
    except InputError:
        return None  # Its report's stage says what is wrong, and the other campaigns go on.


def _report_stage(name: str) -> _Stage:
    files = [*results.TABLES, results.REPORT]
    return _stage("report", name, RESULTS / name, files, sorted(NOTEBOOKS.glob("*.py")))


def _study_stage(name: str, study: str) -> _Stage:
    notebooks = sorted(NOTEBOOKS.glob(f"studies/{study}.py"))
    stage = _stage(study, name, RESULTS / name / results.STUDY, results.STUDY_FILES, notebooks)
    tables = (PUBLISHED / f"{table}.csv" for table in (study, "stated"))
    stage["deps"] += [path.as_posix() for path in tables if path.exists()]
    if Path(PARAMS_NAME).exists():
        stage["params"] = [{PARAMS_NAME: None}]
    return stage


def _stage(
    job: str, name: str, folder: Path, files: Sequence[str], notebooks: Sequence[Path]
) -> _Stage:
    def uncached(*names: str) -> list[dict[str, Any]]:
        return [{_literal((folder / file).as_posix()): {"cache": False}} for file in names]

    words = [
        sys.executable,
        "-m",
        results.__name__,
        job,
        *map(str, [RAW / name, folder, *notebooks]),
    ]
    command = shlex.join(words) if os.name == "posix" else subprocess.list2cmdline(words)
    return {
        "wdir": "../..",
        "cmd": _literal(command),
        "deps": [_literal(path.as_posix()) for path in (RAW / name, *notebooks, _CODE_STAMP)],
        "outs": uncached(*files, *(f"{source.stem}.ipynb" for source in notebooks)),
        "metrics": uncached(results.METRICS),
    }


def _plots(name: str) -> list[dict[str, Any]]:
    """Each cell's maximum, and its longest gap."""
    source = _literal(f"{name}/{results.CELLS}")
    look = {"template": "bar_horizontal_sorted", "title": _literal(name)}
    maxima = {"x": "max_us", "y": "cell", "x_label": "maximum (us)"}
    gaps = {"x": "longest_gap_us", "y": {source: "cell"}, "x_label": "longest gap (us)"}
    return [{source: look | maxima}, {f"gaps-{_key(name)}": look | gaps}]


def _all_written(stages: Iterable[_Stage]) -> bool:
    """With --keep-going, DVC exits with 0 although a stage failed."""
    outputs = (out for stage in stages for out in (*stage["outs"], *stage["metrics"]))
    return all(Path(path.replace("\\${", "${")).exists() for out in outputs for path in out)


def _literal(text: str) -> str:
    """Keep DVC from expanding ``${...}``."""
    return text.replace("${", "\\${")


def _key(name: str) -> str:
    """A stage name allows few characters. A digest keeps apart the names that lose some."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if safe == name else f"{safe}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:6]}"


def _code_digest() -> str:
    """Changes with the code that makes results, wherever it is installed."""
    digest = hashlib.sha256()
    root = package_root()
    packages = ("analysis", "common", "pipeline", "report", "spikes", "store", "studies")
    folders = [path for name in packages for path in (root / name).rglob("*")]
    for path in sorted([*root.glob("*.py"), *folders]):
        if path.suffix in (".py", ".html", ".css"):
            digest.update(path.read_bytes())
    return digest.hexdigest()
