"""The page that leads to each paper's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from jitterlab.common.files import read_json

_HEADING = """\
# Results

Each paper's page has its findings, its figures, and what another bench would test. \
A verdict is about the bench that gave it, which the page describes. \
`dvc repro` writes them from the campaigns in `data/raw`.
"""
_FIGURE = re.compile(r"^(!\[.*\])\((figures/.*)\)$", re.MULTILINE)


def index_page(folders: Iterable[Path]) -> str:
    """``folders`` are what ``write_paper`` wrote, each as ``studies/PAPER`` beside this page."""
    return _HEADING + "".join(f"\n{block}\n" for folder in folders for block in _blocks(folder))


def _blocks(folder: Path) -> Iterator[str]:
    """A page's question, summary, verdicts and first figure."""
    text = (folder / "README.md").read_text(encoding="utf-8")
    place = f"studies/{quote(folder.name)}"
    title, summary, _ = text.split("\n\n", 2)
    yield f"## [{title.removeprefix('# ')}]({place}/README.md)"
    yield f"`{folder.name}`. {summary}"
    if findings := read_json(folder / "tables" / "findings.json"):
        yield "\n".join(f"- **{word.capitalize()}.** {claim}" for claim, word in findings.items())
    if figure := _FIGURE.search(text):
        yield f"{figure[1]}({place}/{figure[2]})"
