"""What a search found, in words and as a page."""

from __future__ import annotations

import math
from typing import Any

from jitterlab.analysis.cells import plain
from jitterlab.analysis.verdict import FAIL, PASS, UNDECIDED
from jitterlab.autotune.search import SearchResult, Seen
from jitterlab.autotune.trials import Trial, Trials, outcome_of
from jitterlab.common.units import format_span
from jitterlab.report import cover
from jitterlab.report.formats import Column, table_of
from jitterlab.report.page import template
from jitterlab.report.sentence import sentence


def profile(result: SearchResult, trials: Trials) -> dict[str, Any]:
    chosen = {k: v for k, v in trials.state["candidates"].items() if k in result.choice}
    standing = "Confirmed" if result.confirmed else "NOT confirmed: the best found"
    return {"description": f"{standing} by {trials.folder.name}", "settings": chosen}


def verdict(result: SearchResult, trials: Trials) -> tuple[str, list[str]]:
    """The word, and lines of which the first is the sentence. Only a confirmation can pass."""
    own = _of(result, trials)
    if not own:
        return UNDECIDED, ["The budget ended before anything was measured."]
    last, what = own[-1], ", ".join(sorted(result.choice)) or "no setting"
    cautions = cover.cautions(last.runs)
    earlier = trials.confirmations(result.choice)[:-1]
    cautions[:0] = [f"An earlier confirmation counts too: {outcome_of(t)}." for t in earlier]
    if result.confirmed:
        short = ["The budget ended, so fewer settings may do."] if result.out_of_time else []
        return PASS, [f"Confirmed with {what}. {sentence(last.judgements)}", *short, *cautions]
    emulated = any(j.cell.emulated for j in last.judgements)
    lines = [f"No profile is confirmed. The best found has {what}: {outcome_of(last)}."]
    lucky = all(j.verdict.word == PASS for j in last.judgements)
    if emulated or (last.purpose == "confirmation" and not lucky):
        lines.append(sentence(last.judgements))
    if result.out_of_time:
        lines.append("The budget ended first.")
    lines += [f"What limits it: {j.platform.sentence}." for j in last.judgements if j.platform]
    fails = any(j.verdict.word == FAIL for trial in own for j in trial.judgements)
    return FAIL if fails and not result.out_of_time else UNDECIDED, [*lines, *cautions]


def page(result: SearchResult, trials: Trials) -> str:
    word, lines = verdict(result, trials)
    chosen, done = profile(result, trials)["settings"], trials.done
    screened = [trial.seen for trial in _of(result, trials) if result.hardest in trial.loads]
    return template("tuning.html").render(
        name=trials.folder.name,
        word=word,
        lines=lines,
        need=str(trials.need),
        hardest=result.hardest,
        spent=format_span(trials.state["spent_s"]),
        candidates=", ".join(f"{k}: {plain(v)}" for k, v in trials.state["candidates"].items()),
        with_all=_rate(Seen(*map(sum, zip(*screened, strict=True)))) if screened else "-",
        kept=table_of(
            Column("setting", list(chosen)),
            Column("value", list(map(plain, chosen.values()))),
            Column("missed without it", [_rate(result.without.get(name)) for name in chosen]),
        ),
        trials=table_of(
            Column("campaign", [trial.campaign for trial in done]),
            Column("purpose", [trial.purpose for trial in done]),
            Column("settings", [", ".join(sorted(trial.choice)) or "none" for trial in done]),
            Column("loads", [", ".join(trial.loads) for trial in done]),
            Column("outcome", list(map(outcome_of, done))),
        ),
    )


def _of(result: SearchResult, trials: Trials) -> list[Trial]:
    return [t for t in trials.done if t.choice == result.choice and t.purpose != "tracing"]


def _rate(seen: Seen | None) -> str:
    if seen is None:
        return "not tried"
    if math.isinf(seen.misses):
        return "too many in a row, or not measurable"
    return f"{seen.misses:,.0f} of {seen.slots:,}"
