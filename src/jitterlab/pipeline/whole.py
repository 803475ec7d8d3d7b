"""``jitterlab results`` without a stage: everything, in any lab."""

from __future__ import annotations

import subprocess
import sys
from functools import partial
from typing import Any

from jitterlab.common.files import write_atomic
from jitterlab.errors import LabError
from jitterlab.pipeline import campaigns, digests, jobs, notebooks, papers, reports
from jitterlab.pipeline.code import pipeline_text
from jitterlab.pipeline.layout import CELLS, METRICS, NOTEBOOKS, RAW, RESULTS
from jitterlab.resources import package_root
from jitterlab.store.record import run_folders


def update() -> None:
    if " results campaigns" in pipeline_text():
        if subprocess.run([sys.executable, "-m", "dvc", "repro"], check=False).returncode:
            raise LabError("some results could not be made; the messages above say which and why")
    else:
        _update_in_one_stage()


def _update_in_one_stage() -> None:
    """For the ``dvc.yaml`` of release 0.1.0, where each campaign has a study of its own."""
    from jitterlab.report.formats import as_csv, as_yaml

    choices, code = papers.choices(), digests.of_files([package_root()])
    RAW.mkdir(parents=True, exist_ok=True)
    found = campaigns.find()
    due = reports.report_jobs(found, code)
    for name, content in found.items():
        due += _study_jobs(name, digests.digest(content, code, choices))
    # DVC finds the metrics and the plots through this file.
    metrics = [path for job in due for path in job.outputs if path.name == METRICS]
    shown = {
        "metrics": [_literal(path.relative_to(RESULTS).as_posix()) for path in metrics],
        "plots": [plot for name in found for plot in _plots(_literal(name))],
    }
    write_atomic(RESULTS / "dvc.yaml", "# Written by `jitterlab results`.\n" + as_yaml(shown))
    (RESULTS / "dvc.lock").unlink(missing_ok=True)
    jobs.run(due, reports.RECEIPT)
    rows = [{"campaign": name, "runs": len(run_folders(RAW / name))} for name in found]
    write_atomic(RESULTS / "campaigns.csv", as_csv(rows) if rows else "campaign,runs\n")


def _study_jobs(name: str, inputs: str) -> list[jobs.StageJob]:
    if not (study := campaigns.study_of_campaign(RAW / name)):
        return []
    folder = RESULTS / name / "study"
    files = [folder / file for file in ("README.md", METRICS, "tables", "figures")]
    work = partial(papers.write_page, study, [RAW / name], folder)
    sources = NOTEBOOKS.glob(f"studies/{study}.py")
    return [
        jobs.StageJob(inputs, files, work, ["jitterlab.studies.export"]),
        *(notebooks.job(source, RAW / name, folder, inputs) for source in sources),
    ]


def _plots(name: str) -> list[dict[str, Any]]:
    """Each cell's maximum, and its longest gap."""
    source = f"{name}/{CELLS}"
    look = {"template": "bar_horizontal_sorted", "title": name}
    maxima = {"x": "max_us", "y": "cell", "x_label": "maximum (us)"}
    gaps = {"x": "longest_gap_us", "y": {source: "cell"}, "x_label": "longest gap (us)"}
    return [{source: look | maxima}, {f"gaps-{name}": look | gaps}]


def _literal(text: str) -> str:
    """Keep DVC from expanding ``${...}``."""
    return text.replace("${", "\\${")
