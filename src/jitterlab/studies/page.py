"""A paper's page in Markdown: the findings, the figures, and what another bench would test."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote

from jitterlab.analysis.cells import unique
from jitterlab.report.formats import markdown_text
from jitterlab.report.wording import counted
from jitterlab.studies.claims import FAILS, HOLDS, INCONCLUSIVE, UNTESTABLE
from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import EMULATED, MEASURED, PUBLISHED
from jitterlab.studies.paper import Paper, Tested
from jitterlab.studies.reproduction import STALLED, Reproduction
from jitterlab.studies.study import Section

_MOST_VALUES_UNFOLDED = 60
_TALLIES = {
    HOLDS: ("holds", "hold"),
    FAILS: ("does not hold", "do not hold"),
    INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
    UNTESTABLE: ("needs another bench", "need another bench"),
}
_HEADINGS = {
    MEASURED: "Measured",
    STALLED: "Ruled by platform stalls",
    EMULATED: "Emulated",
    PUBLISHED: "Published only",
}
_WARNINGS = {
    STALLED: "**These runs measure the platform and not the tuning, so they decide no claim.** "
    "The account below names the cells and their stalls.",
    EMULATED: "**The timing is emulated, so these runs decide no claim.** They show that each cell "
    "runs, and what its figure looks like. The heights depend on the computer that emulated them, "
    "and which bar is the higher says nothing of a real machine.",
}


@dataclass(frozen=True)
class Part:
    """What was saved of one set of campaigns, or of the published figures."""

    source: Reproduction
    folder: str  # Within ``figures`` and ``tables``.
    figures: Mapping[str, tuple[str, str]]  # The file's name, and the figure's title.
    tables: Mapping[str, Exhibit]


def page(paper: Paper, parts: Sequence[Part]) -> str:
    """The index quotes the first two paragraphs and the first figure."""
    study = paper.study
    blocks = [f"# {study.question}", _summary(paper), f"{study.citation}. {study.method}"]
    if isinstance(findings := paper.findings(), Exhibit):
        blocks += ["## Findings", findings.as_markdown(titled=False), *_benches(paper)]
    for part in parts:
        aside = part.source.standing not in (MEASURED, parts[0].source.standing)
        blocks += _part(part, study.sections, folded=aside)
    blocks += _untested(paper, parts)
    if isinstance(campaigns := paper.campaigns(), Exhibit):
        blocks += ["## The campaigns", campaigns.as_markdown(titled=False)]
    blocks.append(
        "`dvc repro` writes this page. Each table is in [`tables`](tables) as CSV, Markdown and "
        f"LaTeX. The notebook `notebooks/studies/{study.name}.py` reasons about the figures."
    )
    return "\n\n".join(block.strip() for block in blocks) + "\n"


def _summary(paper: Paper) -> str:
    own = [tested for tested in paper.tested if not tested.claim.is_variant]
    text = f"**Of the paper's {counted(len(own), 'claim')}, {_tally(own)}.**"
    if variants := [t for t in paper.tested if t.claim.is_variant and t.measured]:
        text += f" Of {counted(len(variants), 'variant')} that tune only the process, "
        text += f"{_tally(variants)}."
    if any(each.doubts for each in paper.deciding):
        text += " **Some runs are missing, invalid, mixed or discarded**, as the account says."
    if paper.sets and not paper.deciding:
        kinds = unique(_HEADINGS[each.standing].lower() for each in paper.sets)
        text += f" The campaigns here are {' or '.join(kinds)}, and decide nothing."
    return text


def _tally(claims: Sequence[Tested]) -> str:
    counts = Counter(tested.verdict for tested in claims)
    whole = {1: "1", 2: "both"}.get(len(claims), "all")
    *others, last = (
        f"{whole if counts[verdict] == len(claims) else counts[verdict]} "
        + (one if counts[verdict] == 1 else many)
        for verdict, (one, many) in _TALLIES.items()
        if counts[verdict]
    )
    return f"{', '.join(others)} and {last}" if others else last


def _benches(paper: Paper) -> Iterator[str]:
    for each in paper.deciding:
        here = {row["aspect"]: row["here"] for row in each.setup().rows if row["here"]}
        aspects = ("timing", "machines", "kernels", "length of a cell")
        facts = [f"{aspect.capitalize()}: {here[aspect]}." for aspect in aspects if aspect in here]
        yield markdown_text(f"From {each.name}. {' '.join(facts)}")
    yield "A verdict is about the bench that gave it. It neither proves nor refutes the paper."


def _part(part: Part, sections: Sequence[Section], folded: bool) -> list[str]:
    source, standing = part.source, part.source.standing
    body = [block for section in sections for block in _section(part, section)]
    if standing == PUBLISHED:
        head = [f"## {_HEADINGS[standing]}"] if body else []
    else:
        names = source.campaign_names
        which = markdown_text(names[0]) if len(names) == 1 else counted(len(names), "campaign")
        head = [f"## {_HEADINGS[standing]}: {which}"]
        head += [f"From {markdown_text(source.name)}."] if len(names) > 1 else []
        head += [_WARNINGS[standing]] if standing in _WARNINGS else []
        account = [part.tables[name] for name in ("account", "setup") if name in part.tables]
        body += ["### The set-up and the account", *map(_table, account)]
    return head + ([_fold("Figures and tables", body)] if folded and body else body)


def _section(part: Part, section: Section) -> list[str]:
    blocks = [_figure(part, name) for name in section.figures if name in part.figures]
    blocks += [_table(part.tables[name]) for name in section.tables if name in part.tables]
    return [f"### {section.heading}", section.text, *blocks] if blocks else []


def _figure(part: Part, name: str) -> str:
    file, title = part.figures[name]
    path = PurePosixPath("figures", part.folder, file)
    link = f"[{markdown_text(title)}]({quote(str(path), errors='surrogateescape')})"
    return link if path.suffix == ".pdf" else f"!{link}"


def _table(table: Exhibit) -> str:
    if sum(map(len, table.rows)) <= _MOST_VALUES_UNFOLDED:
        return table.as_markdown()
    return _fold(table.title, [table.as_markdown(titled=False)])


def _untested(paper: Paper, parts: Sequence[Part]) -> list[str]:
    blocks = []
    if isinstance(untested := paper.untested(), Exhibit):
        blocks.append(untested.as_markdown(titled=False))
    drawn = {name for part in parts for name in part.figures}
    for section in paper.study.sections:
        if lacking := [name for name in section.figures if name not in drawn]:
            givers = ", ".join(f"`{name}`" for name in section.experiments or [paper.study.name])
            blocks.append(f"{section.heading}: no runs for {', '.join(lacking)}. See {givers}.")
    return ["## What another bench would test", *blocks] if blocks else []


def _fold(summary: str, blocks: Sequence[str]) -> str:
    inner = "\n\n".join(block.strip() for block in blocks)
    return f"<details><summary>{summary}</summary>\n\n{inner}\n\n</details>"
