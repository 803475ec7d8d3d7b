"""A notebook as a job. It runs in the job's own process: a kernel would import everything anew."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from jitterlab.common.files import read_json, sha256, write_atomic, write_json
from jitterlab.errors import InputError, LabError
from jitterlab.pipeline import digests
from jitterlab.pipeline.jobs import StageJob
from jitterlab.pipeline.layout import SCRATCH

Notebook = dict[str, Any]
Campaigns = Path | Sequence[Path]


def job(source: Path, campaign: Campaigns, folder: Path, inputs: str) -> StageJob:
    out = folder / f"{source.stem}.ipynb"
    work = partial(_execute, source, campaign, out)
    imports = ("jitterlab.report.notebook", "jitterlab.api", "jitterlab.pipeline.shell")
    return StageJob(digests.digest(inputs, sha256(source)), [out], work, imports)


def with_campaign(notebook: Notebook, source: Path, campaign: Campaigns) -> Notebook:
    """Set ``campaign`` after the parameters cell, relative to the notebook's folder."""

    def place(path: Path) -> str:
        return Path(os.path.relpath(path, source.parent)).as_posix()

    cells = notebook["cells"]
    tagged = [i for i, cell in enumerate(cells) if "parameters" in cell["metadata"].get("tags", [])]
    if not tagged:
        raise LabError(f"{source} has no cell tagged 'parameters' that sets campaign")
    value = place(campaign) if isinstance(campaign, Path) else list(map(place, campaign))
    injected: dict[str, Any] = {"cell_type": "code", "execution_count": None, "outputs": []}
    text = {"metadata": {"tags": ["injected-parameters"]}, "source": f"campaign = {value!r}"}
    cells.insert(tagged[0] + 1, injected | text)
    for number, cell in enumerate(cells):
        cell["id"] = f"cell-{number}"  # In place of random ones, so that a rerun gives one file.
    notebook["metadata"].pop("jupytext", None)
    return notebook


def _execute(source: Path, campaign: Campaigns, out: Path) -> None:
    from jitterlab.pipeline.shell import run_cells

    notebook, out = with_campaign(_read(source), source, campaign), out.absolute()
    os.chdir(source.parent)
    try:
        run_cells([cell for cell in notebook["cells"] if cell["cell_type"] == "code"])
    except LabError as error:
        raise LabError(f"{source}: {error}") from None
    write_atomic(out, json.dumps(notebook, indent=1, sort_keys=True) + "\n")


def _read(source: Path) -> Notebook:
    """Importing jupytext takes two seconds, so each text is parsed once."""
    memo = SCRATCH / "notebooks" / sha256(source)
    if not memo.exists():
        import jupytext

        try:
            write_json(memo, jupytext.reads(source.read_text(encoding="utf-8-sig"), "py"))
        except UnicodeDecodeError:
            raise InputError(f"{source} is not UTF-8") from None
    notebook: Notebook = read_json(memo)
    return notebook
