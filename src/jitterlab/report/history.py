"""A trend in words, and as a page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jitterlab.analysis.compare import NO_REGRESSION
from jitterlab.analysis.contrast import MISSES, UNKNOWN, WORSE, percentile_name
from jitterlab.analysis.trend import Change, Judged
from jitterlab.report import deadlines, figures, plots
from jitterlab.report.formats import Column, Table, shortened, table_of
from jitterlab.report.page import template

_TONES = {WORSE: "fail", UNKNOWN: "undecided", NO_REGRESSION: "pass"}
_LISTED, _MOST_PLOTS = 8, 32


def headline(history: Sequence[Judged]) -> tuple[str, str]:
    newest = history[-1]
    night = f"{newest.night.name} ({newest.night.date[:10]})"
    if newest.verdict == WORSE:
        return "REGRESSION", f"{night} is worse than the nights before it."
    if newest.verdict == NO_REGRESSION:
        return "NO REGRESSION SHOWN", f"{night} is like the nights before it."
    reasons = [*newest.night.objections, *(row["reason"] for row in newest.rows() if row["reason"])]
    return "CANNOT TELL", f"{night}: {reasons[0]}."


def change_lines(change: Change) -> list[str]:
    """The first says when, and the others what changed in the proof."""
    still = "and has not been sound since" if change.lasts else "and has been sound since"
    lines = [
        f"{change.cell}: worse in {', '.join(change.figures)} on {change.night} "
        f"({change.date[:10]}), {still}. "
        + (f"Since {change.after}:" if change.settings else "Nothing changed in the proof.")
    ]
    for row in change.settings[:_LISTED]:
        was, now = (shortened(row[side] or "-", 120) for side in "ab")
        lines.append(f"  {row['setting']}: {was} became {now}")
    more = len(change.settings[_LISTED:])
    return [*lines, f"  and {more} more, which --json lists"] if more else lines


def table(newest: Judged) -> Table:
    rows = list(newest.rows())

    def numbers(key: str) -> list[str]:
        return [_number(row[key], row["figure"]) for row in rows]

    return table_of(
        Column("cell", [row["cell"] for row in rows]),
        Column("figure", [row["figure"] for row in rows]),
        Column("baseline", numbers("baseline"), numeric=True),
        Column("newest", numbers("value"), numeric=True),
        Column("nights", [str(row["baseline_nights"]) for row in rows], numeric=True),
        Column("finding", [": ".join(filter(None, (r["verdict"], r["reason"]))) for r in rows]),
    )


def page(history: Sequence[Judged], found: Sequence[Change]) -> str:
    newest = history[-1]
    cells = sorted(newest.findings, key=lambda cell: not newest.worse(cell))
    word, sentence = headline(history)
    return template("trend.html").render(
        word=word,
        sentence=sentence,
        tone=_TONES[newest.verdict],
        nights=len(history),
        first=history[0].night.date[:10],
        objections=newest.night.objections,
        changes=[change_lines(change) for change in reversed(found)],
        table=table(newest),
        plots=[(cell, _image(history, cell)) for cell in cells[:_MOST_PLOTS]],
        unplotted=len(cells[_MOST_PLOTS:]),
    )


def _number(value: float | None, figure: str) -> str:
    return "-" if value is None else f"{value:.2g}" if figure == MISSES else f"{value:,.1f} us"


def _image(history: Sequence[Judged], cell: str) -> str:
    shown = {at: j.night.cells[cell] for at, j in enumerate(history) if cell in j.night.cells}
    with figures.styled():
        figure = Figure((10, 3.6), layout="constrained")
        times, rates = figure.subplots(2, sharex=True, height_ratios=(3, 2))
        for place, tail in enumerate(sorted({p for night in shown.values() for p in night.tails})):
            values = {at: n.tails[tail].value / 1000 for at, n in shown.items() if tail in n.tails}
            _line(times, values, color=plots.nth_colour(place), label=percentile_name(tail))
        gaps = {at: night.gap_ns / 1000 for at, night in shown.items() if night.gap_ns}
        _line(times, gaps, color="0.3", linestyle="", marker="*", label="longest gap")
        if deadline_ns := max((night.deadline_ns or 0 for night in shown.values()), default=0):
            times.axhline(deadline_ns / 1000, color=deadlines.RED, ls="--", label="deadline")
        times.set(yscale="log", ylabel="\N{MICRO SIGN}s")
        times.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        shares = {at: n.misses.misses / n.misses.slots for at, n in shown.items() if n.misses}
        _line(rates, shares, color="0.15", clip_on=False)
        rates.set(ylabel="miss rate", ylim=(0, None), xlim=(-0.5, len(history) - 0.5))
        for ax in (times, rates):
            plots.plain_ticks(ax.yaxis)
            for at, judged in enumerate(history):
                unknown = any(f.verdict == UNKNOWN for f in judged.findings.get(cell, ()))
                if judged.worse(cell) or unknown or judged.night.objections:
                    colour = deadlines.RED if judged.worse(cell) else "0.5"
                    ax.axvspan(at - 0.5, at + 0.5, color=colour, alpha=0.13, linewidth=0)
        dates = {at: judged.night.date[:10] for at, judged in enumerate(history)}
        rates.xaxis.set_major_locator(ticker.MaxNLocator(8, integer=True, min_n_ticks=1))
        rates.xaxis.set_major_formatter(ticker.FuncFormatter(lambda at, _: dates.get(at, "")))
        return figures.data_url(figure)


def _line(ax: Axes, values: dict[int, float], **look: Any) -> None:
    ax.plot(list(values), list(values.values()), **{"marker": ".", "linewidth": 1, **look})
