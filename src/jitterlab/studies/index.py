"""The page that links the results of the reference campaigns."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from jitterlab.common.files import read_json

_HEADING = """\
# Results

The [studies](../../docs/studies.md) on the [reference campaigns](../README.md). Each page \
has the verdicts, their evidence, and the paper's tables beside the measured ones. \
[`dvc repro`](../../docs/dvc.md) writes these pages, and the figures and notebooks beside them.

The numbers count claims. Emulated timing gets no verdict.

| Campaign | Timing | Holds | Does not hold | Inconclusive | Not testable here |
|---|---|---:|---:|---:|---:|
"""


def index_page(folders: Iterable[Path]) -> str:
    """``folders`` are what ``export`` wrote, each inside its campaign's results."""
    lines = []
    for folder in folders:
        name, metrics = quote(folder.parent.name), read_json(folder / "metrics.json")
        cells = [f"[{name}]({name}/{folder.name}/README.md)", metrics["timing"]]
        lines.append(f"| {' | '.join([*cells, *map(str, metrics['claims'].values())])} |\n")
    return _HEADING + "".join(lines)
