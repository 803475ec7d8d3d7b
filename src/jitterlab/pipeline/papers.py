"""The stages ``study``, ``notebooks`` and ``index``: each paper over all its campaigns."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path

from jitterlab.common.files import read_json, write_atomic, write_json
from jitterlab.errors import unknown_name
from jitterlab.pipeline import code, digests, jobs, notebooks
from jitterlab.pipeline.campaigns import read_list
from jitterlab.pipeline.layout import METRICS, NOTEBOOKS, RAW, RESULTS, STUDIES
from jitterlab.studies import NAMES
from jitterlab.studies.index import index_page
from jitterlab.studies.parameters import read_parameters

_EXECUTED = RESULTS / "notebooks"


def write_study(study: str) -> None:
    if study not in NAMES:
        raise unknown_name("study", study, NAMES)
    folder, campaigns = STUDIES / study, [RAW / name for name in read_list(study)]
    read_parameters(Path())  # Refuse bad ones before the page made with the last is cleared.
    shutil.rmtree(folder, ignore_errors=True)  # If a campaign is damaged, no old verdict stays.
    if campaigns:
        jobs.preload("jitterlab.studies.export")
        write_page(study, campaigns, folder)
    else:  # Most labs have none, and should not wait for the paper's own tables to be drawn.
        write_atomic(folder / "README.md", f"`{RAW.as_posix()}` has no campaign of {study}.\n")
        write_json(folder / METRICS, {})


def write_page(study: str, campaigns: Sequence[Path], folder: Path) -> None:
    from jitterlab.studies.export import write_paper

    write_paper(study, campaigns, folder)


def execute_notebooks() -> None:
    shared, found = digests.digest(code.digest_of("notebooks"), choices()), []
    for study in NAMES:
        source, campaigns = NOTEBOOKS / "studies" / f"{study}.py", read_list(study)
        if campaigns and source.exists():
            paths, inputs = [RAW / name for name in campaigns], digests.digest(shared, campaigns)
            found.append(notebooks.job(source, paths, _EXECUTED, inputs))
        else:
            (_EXECUTED / f"{study}.ipynb").unlink(missing_ok=True)
    jobs.run(found, _EXECUTED / "notebooks.json")


def choices() -> str:
    """A digest of what a study reads beside its campaigns. A comment changes no parameter."""
    from jitterlab.studies.published import FOLDER

    tables = digests.of_files(sorted(FOLDER.glob("*.csv")))
    return digests.digest(read_parameters(Path()).model_dump(), tables)


def write_index() -> None:
    found = {study: read_json(STUDIES / study / METRICS) for study in NAMES}
    claims = {study: metrics["claims"] for study, metrics in found.items() if metrics}
    write_atomic(RESULTS / "README.md", index_page(STUDIES / study for study in claims))
    rows = (f"{study}: {word},{n}\n" for study in claims for word, n in claims[study].items())
    write_atomic(RESULTS / "verdicts.csv", "verdict,claims\n" + "".join(rows))
