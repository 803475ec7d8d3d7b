"""The HTML report: one file that needs no network and runs no script."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from jitterlab._version import __version__
from jitterlab.analysis.cells import MeasuredCell, group, unique
from jitterlab.analysis.intervals import DEFAULT_TAIL, DEFAULT_TOLERANCE
from jitterlab.analysis.parts import part_rows
from jitterlab.analysis.rank import is_ablation, rank_runs
from jitterlab.analysis.summary import cell_row, cell_timeliness, shown_runs, summarise, worst_us
from jitterlab.analysis.timeliness import Timeliness
from jitterlab.analysis.verdict import FAIL, PASS, UNDECIDED, Judgement, judge_all, overall
from jitterlab.report import cover, figures, tables, tracing, wording
from jitterlab.report.account import account_lines, platform_table
from jitterlab.report.formats import as_yaml, printable
from jitterlab.report.proof import brief_proof, kernels
from jitterlab.report.sentence import conditions, sentence
from jitterlab.spikes import ranking
from jitterlab.store.run import Run

_MAX_PLOTTED_CELLS = 32
_MAX_OVERLAID = 6
_MAX_TIMELINES = 100
_MAX_OPEN_ROWS = 40  # The rest of a longer table is folded away.
_URGENCY = {FAIL: 0, UNDECIDED: 1, PASS: 2}


def render(
    runs: Sequence[Run],
    options: Mapping[str, Any],
    metric: str | None = None,
    judgements: Sequence[Judgement] | None = None,
) -> str:
    """``metric`` chooses the figures and plots. The verdict is always that of ``check``."""
    run_rows = [summarise(run, metric) for run in runs]
    judgements = judgements or judge_all(runs, options)
    pooled = {j.cell: cell_row(j.cell, metric) for j in judgements}
    urgent = sorted(judgements, key=lambda j: (_URGENCY[j.verdict.word], -worst_us(pooled[j.cell])))
    with_data = [j for j in urgent if shown_runs(j.cell)]
    plotted = [j for j in judgements if j in with_data[:_MAX_PLOTTED_CELLS]]
    listed = judgements if len(judgements) <= _MAX_OPEN_ROWS else urgent
    timeliness = {j.cell: cell_timeliness(j.cell, options) for j in plotted}
    plotted_rows = [pooled[j.cell] for j in plotted]
    return template("report.html").render(
        version=__version__,
        open_rows=_MAX_OPEN_ROWS,
        **_heading(runs, judgements),
        cover=_cover(runs, judgements, with_data, options),
        verdicts=tables.verdict_table([j.row() for j in listed]),
        assumptions=wording.assumptions(judgements),
        account=account_lines(runs, bool(options.get("accept_discarded"))),
        platform=platform_table(listed),
        problems=tables.problem_table([row for row in run_rows if row["status"] != "valid"]),
        overview=figures.overview_image(plotted_rows, [*timeliness.values()]) if plotted else None,
        pooled=tables.cell_table([pooled[j.cell] for j in listed]),
        notes=tables.remarks([{**row, "reasons": []} for row in run_rows]),
        parts=_parts([j.cell for j in with_data], judgements, options),
        rankings=_rankings(runs, options),
        spikes=_spikes(runs, options) if ranking.capturing(runs) else None,
        details=[_detail(j, pooled[j.cell], timeliness[j.cell]) for j in plotted],
        unplotted=len(with_data) - len(plotted),
        runs=tables.run_table(run_rows, by_folder=True),
    )


def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("jitterlab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(value),
    )
    return environment.get_template(name)


def _heading(runs: Sequence[Run], judgements: Sequence[Judgement]) -> dict[str, Any]:
    names = unique(run.campaign or run.record.run for run in runs)
    statuses = group(runs, lambda run: run.record.status)
    marks = unique(mark for judgement in judgements for mark in judgement.cell.marks)
    return {
        "title": tables.some(names),
        "description": (runs[0].plan or {}).get("description") if len(names) == 1 else None,
        "scope": ", ".join(wording.counted(len(v), f"{k} run") for k, v in statuses.items()),
        "marks": marks,
        "word": overall(judgement.verdict.word for judgement in judgements),
        "headline": wording.headline(judgements),
    }


def _cover(
    runs: Sequence[Run],
    judgements: Sequence[Judgement],
    worst_first: Sequence[Judgement],
    options: Mapping[str, Any],
) -> dict[str, Any]:
    drawable = [
        j.cell
        for j in worst_first
        if all(r.form != "summary" and r.deadline_metric in r.metrics for r in shown_runs(j.cell))
    ]
    drawn = [j.cell for j in judgements if j.cell in drawable[:_MAX_OVERLAID]]
    return {
        "sentence": sentence(judgements),
        "cautions": cover.cautions(runs),
        "facts": cover.facts(runs, judgements),
        "image": figures.overlay_image(drawn, options) if drawn else None,
        "drawn": len(drawn),
        "conditions": len(conditions(judgements)),
        "next": cover.next_steps(judgements),
        "not_covered": cover.not_covered(judgements),
    }


def _detail(judgement: Judgement, row: Mapping[str, Any], timeliness: Timeliness) -> dict[str, Any]:
    cell = judgement.cell
    has_samples = row["count"] or timeliness.missing
    has_bins = any(run.form != "summary" for run in shown_runs(cell)) and has_samples
    return {
        "label": cell.label,
        "word": judgement.verdict.word,
        "marks": row["marks"],
        "image": figures.cell_image(cell, row["metric"], timeliness) if has_bins else None,
        "proof": [
            ("proof of", cell.first.record.run),
            *brief_proof(cell.first),
            *kernels(cell.runs),
        ],
    }


def _spikes(runs: Sequence[Run], options: Mapping[str, Any]) -> dict[str, Any]:
    spikes = ranking.find_spikes(runs)
    rows, causes = list(map(ranking.spike_row, spikes)), ranking.cause_rows(spikes)
    return {
        "scope": tracing.scope(runs, spikes),
        "causes": tracing.cause_table(causes),
        "advice": tracing.advice(causes, spikes),
        "linked": any("server" in spike.captures for spike in spikes),
        "table": tracing.spike_table(rows),
        "timelines": [
            {
                "title": tracing.headline(row),
                "place": tracing.place_of(spike.stack),
                "image": figures.spike_image(spike, options),
            }
            for spike, row in zip(spikes[:_MAX_TIMELINES], rows, strict=False)
        ],
    }


def _parts(
    worst_first: Sequence[MeasuredCell], judgements: Sequence[Judgement], options: Mapping[str, Any]
) -> dict[str, Any] | None:
    found = {cell: rows for cell in worst_first if (rows := part_rows(cell))}
    if not found:
        return None
    cells = [judgement.cell for judgement in judgements if judgement.cell in found]
    worst = list(found)[:_MAX_PLOTTED_CELLS]
    plotted = [cell for cell in cells if cell in worst]
    timeliness = [cell_timeliness(cell, options) for cell in plotted]
    return {
        "image": figures.parts_image([row for cell in plotted for row in found[cell]], timeliness),
        "table": tables.parts_table([row for cell in cells for row in found[cell]]),
    }


def _rankings(runs: Sequence[Run], options: Mapping[str, Any]) -> list[dict[str, Any]]:
    sections = []
    for campaign, own in group(runs, lambda run: run.campaign).items():
        valid = [run for run in own if run.record.status == "valid"]
        if is_ablation(valid):
            found = rank_runs(
                own, options, metric=None, tail=DEFAULT_TAIL, tolerance=DEFAULT_TOLERANCE
            )
            sections.append(
                {
                    "campaign": campaign,
                    "table": tables.rank_table(found.rows),
                    "lines": wording.ranking(found),
                    "profile": as_yaml(found.profile).splitlines() if found.profile else [],
                }
            )
    return sections
