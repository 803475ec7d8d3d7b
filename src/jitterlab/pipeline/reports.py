"""The stage ``reports``: each campaign's report, tables and notebooks."""

from __future__ import annotations

import csv
import shutil
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from jitterlab.pipeline import code, digests, jobs, notebooks
from jitterlab.pipeline.campaigns import ALL, read_list
from jitterlab.pipeline.layout import (
    CAMPAIGNS,
    CELLS,
    METRICS,
    NOTEBOOKS,
    RAW,
    REPORT,
    RESULTS,
    TABLES,
)

RECEIPT = CAMPAIGNS / "reports.json"
_PLOTTED = {"maxima": "max_us", "gaps": "longest_gap_us"}


def write_reports() -> None:
    campaigns = read_list(ALL)
    try:
        jobs.run(report_jobs(campaigns, code.digest_of("reports")), RECEIPT)
    finally:
        _gather(campaigns)


def report_jobs(campaigns: Mapping[str, str], code_digest: str) -> list[jobs.StageJob]:
    found = []
    for name, content in campaigns.items():
        inputs, folder = digests.digest(content, code_digest), RESULTS / name
        files = [folder / file for file in (REPORT, *TABLES, METRICS)]
        work = partial(_write, RAW / name, folder)
        found.append(jobs.StageJob(inputs, files, work, ["jitterlab.pipeline.results"]))
        sources = sorted(NOTEBOOKS.glob("[!.]*.py"))
        found += [notebooks.job(source, RAW / name, folder, inputs) for source in sources]
    return found


def _write(campaign: Path, folder: Path) -> None:
    from jitterlab.pipeline.results import write_tables_and_report

    write_tables_and_report(campaign, folder)


def _gather(campaigns: Iterable[str]) -> None:
    """Copy the metrics and the plotted columns into folders that ``dvc.yaml`` can name."""
    for kind in ("metrics", *_PLOTTED):
        shutil.rmtree(CAMPAIGNS / kind, ignore_errors=True)
        (CAMPAIGNS / kind).mkdir(parents=True)
    for name in campaigns:
        if not (RESULTS / name / METRICS).exists():
            continue
        shutil.copyfile(RESULTS / name / METRICS, CAMPAIGNS / "metrics" / f"{name}.json")
        with (RESULTS / name / CELLS).open(encoding="utf-8", newline="") as file:
            cells = list(csv.DictReader(file))
        for kind, column in _PLOTTED.items():
            with (CAMPAIGNS / kind / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                table = csv.DictWriter(file, ["cell", column], "", "ignore", lineterminator="\n")
                table.writeheader()
                table.writerows(cells)
