"""Saves a paper's page, figures and tables, as its DVC stage does."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from jitterlab.common.files import write_json
from jitterlab.report.output import write_output
from jitterlab.studies import load_paper
from jitterlab.studies.claims import VERDICTS
from jitterlab.studies.drawing import image
from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import MEASURED, PUBLISHED
from jitterlab.studies.page import Part, page
from jitterlab.studies.paper import Paper, Tested, figure_of, table_of
from jitterlab.studies.reproduction import Absent, Reproduction


def write_paper(name: str, campaigns: Sequence[Path], folder: Path, lab: Path = Path()) -> None:
    """Write ``README.md`` and ``metrics.json``, and replace ``figures`` and ``tables``."""
    paper = load_paper(name, campaigns, lab=lab)
    for kind in ("figures", "tables"):
        if (folder / kind).exists():
            shutil.rmtree(folder / kind)
        (folder / kind).mkdir(parents=True)
    whole = {"findings": paper.findings(), "untested": paper.untested()}
    _save_tables(whole | {"campaigns": paper.campaigns()}, folder / "tables")
    decided = {tested.claim.text: tested.verdict for tested in paper.tested if tested.measured}
    write_json(folder / "tables" / "findings.json", decided)
    parts: list[Part] = []
    for source in (*paper.sets, paper.published):
        parts.append(_save_part(source, parts, folder))
    write_output(folder / "README.md", page(paper, parts))
    write_json(folder / "metrics.json", _metrics(paper))


def _save_part(source: Reproduction, earlier: Sequence[Part], folder: Path) -> Part:
    """The published figures alone add only what no campaign has shown."""
    own = min(source.campaign_names, key=len, default=PUBLISHED)
    own += "-and-others" if len(source.campaign_names) > 1 else ""
    if any(part.folder == own for part in earlier):
        own = f"{own}-{len(earlier) + 1}"
    shown = earlier if source.standing == PUBLISHED else []

    figures, kind = {}, source.parameters.figures.format
    for name in source.study.figures:
        if not any(name in part.figures for part in shown) and (figure := figure_of(source, name)):
            (folder / "figures" / own).mkdir(exist_ok=True)
            (folder / "figures" / own / f"{name}.{kind}").write_bytes(image(figure, kind))
            figures[name] = (f"{name}.{kind}", figure.get_suptitle().partition("\n")[0])

    names = [name for name in source.study.tables if not any(name in p.tables for p in shown)]
    tables: dict[str, Exhibit | Absent | None] = {name: table_of(source, name) for name in names}
    if source.standing != PUBLISHED:
        tables |= {"account": source.account(), "setup": source.setup()}
    if source.standing == MEASURED:
        tables |= {"verdicts": source.verdicts(), "evidence": source.evidence()}
    return Part(source, own, figures, _save_tables(tables, folder / "tables" / own))


def _save_tables(tables: Mapping[str, object], folder: Path) -> dict[str, Exhibit]:
    saved = {name: table for name, table in tables.items() if isinstance(table, Exhibit)}
    for name, table in saved.items():
        texts = {"csv": table.as_csv(), "md": table.as_markdown(), "tex": table.as_latex()}
        for suffix, text in texts.items():
            write_output(folder / f"{name}.{suffix}", text)
    return saved


def _metrics(paper: Paper) -> dict[str, object]:
    return {
        "claims": _counts(tested for tested in paper.tested if not tested.claim.is_variant),
        "verdicts": {tested.claim.name: tested.verdict for tested in paper.tested},
    }


def _counts(claims: Iterable[Tested]) -> dict[str, int]:
    counts = Counter(tested.verdict for tested in claims)
    return {word.replace(" ", "_"): counts[word] for word in VERDICTS}
