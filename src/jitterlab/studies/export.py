"""Saves a study's tables and figures, as its DVC stage does."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from jitterlab.common.files import write_json
from jitterlab.report.output import write_output
from jitterlab.studies.claims import VERDICTS
from jitterlab.studies.drawing import image
from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import caption
from jitterlab.studies.reproduction import Reproduction


def export(found: Reproduction, folder: Path) -> None:
    tables = {"verdicts": found.verdicts()}
    if isinstance(account := found.account(), Exhibit):
        tables["account"] = account
    tables["evidence"] = found.evidence()
    tables |= {
        name: made for name, make in found.study.tables.items() if (made := make(found.data))
    }
    tables |= {"setup": found.setup()}
    for name, table in tables.items():
        texts = {"csv": table.as_csv(), "md": table.as_markdown(), "tex": table.as_latex()}
        for suffix, text in texts.items():
            write_output(folder / "tables" / f"{name}.{suffix}", text)

    origin = caption(found.data.measured.select())
    heading = f"# {found.study.citation}\n\nThis campaign: {origin}. Written by `dvc repro`.\n"
    write_output(
        folder / "README.md", "\n".join([heading, *(t.as_markdown() for t in tables.values())])
    )

    counts = Counter(assessment.verdict for assessment in found.on_measured)
    claims = {word.replace(" ", "_"): counts[word] for word in VERDICTS}
    write_json(folder / "metrics.json", {"timing": found.data.measured.source, "claims": claims})

    kind = found.parameters.figures.format
    (folder / "figures").mkdir(exist_ok=True)
    for name in found.study.figures:
        if figure := found.draw(name):
            (folder / "figures" / f"{name}.{kind}").write_bytes(image(figure, kind))
