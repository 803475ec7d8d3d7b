"""The tables that the commands print and the report shows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from jitterlab.ablation import variant_name
from jitterlab.analysis.cells import factor_label, plain, short_marks, unique
from jitterlab.analysis.contrast import LOSS, MISSES
from jitterlab.analysis.parts import ALL_PARTS
from jitterlab.analysis.summary import FIGURES
from jitterlab.common.remarks import Remark, coded_flags
from jitterlab.report.formats import UNKNOWN, Column, Table, table_of
from jitterlab.report.wording import METRIC_NAMES

Rows = Sequence[Mapping[str, Any]]
_FIGURE_TITLES = ("min", "mean", "p50", "p99", "p99.9", "max")
_OPTIONAL_COUNTS = {
    "missed": "missed_deadlines",
    "missed launches": "missed_launches",
    "overflows": "overflows",
}


def run_table(rows: Rows, by_folder: bool = False) -> Table:
    """Runs, from the rows of ``summary --json``. Times are in microseconds."""
    return table_of(
        _if_varied("campaign", rows),
        _words("run", rows) if by_folder else Column("run", [_run_name(row) for row in rows]),
        _if_varied("bench", rows),
        _if_varied("repeat", rows, numeric=True),
        Column("status", [_status(row) for row in rows]),
        *_figure_columns(rows),
    )


def problem_table(rows: Rows) -> Table:
    """Invalid and skipped runs, with their reasons."""
    return table_of(
        _if_varied("campaign", rows),
        _words("run", rows),
        Column("cell", [factor_label(row["factors"]) for row in rows]),
        _if_varied("bench", rows),
        _words("status", rows),
        Column("why", ["; ".join(map(str, row["reasons"])) for row in rows]),
    )


def cell_table(rows: Rows) -> Table:
    """Cells, with their repeats pooled. Times are in microseconds."""
    return table_of(
        _words("cell", rows), _marks(rows), _numbers("runs", "runs", rows), *_figure_columns(rows)
    )


def parts_table(rows: Rows) -> Table:
    """The rows of ``part_rows``. Times are in microseconds."""
    times = (
        _numbers(METRIC_NAMES[name], f"{name}_us", rows, _time)
        for name in (*ALL_PARTS, "response")
        if any(row[f"{name}_us"] is not None for row in rows)
    )
    return table_of(
        _words("cell", rows),
        _marks(rows),
        _words("of", rows),
        _numbers("slots", "slots", rows),
        *times,
    )


def verdict_table(rows: Rows) -> Table:
    return table_of(
        _words("cell", rows),
        _marks(rows),
        _words("verdict", rows),
        _numbers("slots", "slots", rows),
        Column("misses", [_range(row["misses"], row["misses_at_most"]) for row in rows], True),
        _numbers("in a row", "longest_run", rows),
        _numbers("rate bound", "miss_rate_bound", rows, "{:.2g}".format),
        _numbers("burst", "assumed_burst", rows),
        Column("why", [row["reason"] for row in rows]),
    )


def comparison_table(rows: Rows) -> Table:
    def side(name: str) -> Column:
        cells = [
            _or_unknown(row[name], _share if row["figure"] in (MISSES, LOSS) else _time)
            for row in rows
        ]
        return Column(name.upper(), cells, numeric=True)

    return table_of(
        _if_varied("cell", rows),
        _marks(rows),
        _words("metric", rows),
        _words("figure", rows),
        Column("runs", [f"{row['runs_a']}+{row['runs_b']}" for row in rows], numeric=True),
        side("a"),
        side("b"),
        _numbers("B/A", "ratio", rows, _times),
        _intervals(rows),
        Column("B is", [row["verdict"] for row in rows]),
    )


def gap_table(rows: Rows) -> Table | None:
    """The longest gap of each cell's sides, from a comparison's rows. None if none is known."""
    cells = list({row["cell"]: row for row in rows}.values())
    if all(row[f"longest_gap_{side}_us"] is None for row in cells for side in "ab"):
        return None
    return table_of(
        _if_varied("cell", cells),
        _numbers("longest gap in A", "longest_gap_a_us", cells, _time),
        _numbers("in B", "longest_gap_b_us", cells, _time),
    )


def settings_table(rows: Rows) -> Table:
    return table_of(_words("setting", rows), _words("a", rows, "A"), _words("b", rows, "B"))


def rank_table(rows: Rows) -> Table:
    return table_of(
        _if_varied("context", rows),
        Column("variant", [variant_name(row["without"]) for row in rows]),
        _marks(rows),
        _numbers("runs", "runs", rows),
        _numbers("misses", "miss_rate", rows, _share),
        _numbers("longest gap", "longest_gap_us", rows, _time),
        _numbers("tail", "tail_us", rows, _time),
        _numbers("ratio", "ratio", rows, _times),
        _intervals(rows),
        _words("effect", rows, "the setting"),
        _words("verdict", rows, "requirement"),
    )


def remarks(rows: Rows) -> list[str]:
    """The reasons, flags and notes of summary rows, each once, after the runs that it is about."""
    about: dict[str, list[str]] = {}
    for row in rows:
        reasons = [f"{row['status']}: {reason}" for reason in row["reasons"]]
        flags = [f"flagged: {flag.text}" for flag in _flags(row) if not flag.is_mark]
        for text in [*reasons, *flags, *row["notes"]]:
            about.setdefault(text, []).append(_run_name(row))
    return [f"{some(unique(names))}: {text}" for text, names in about.items()]


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:2]) + (f" and {len(names) - 2} more" if len(names) > 2 else "")


def _figure_columns(rows: Rows) -> Iterable[Column | None]:
    yield _words("metric", rows)
    yield _numbers("count", "count", rows)
    yield _numbers("lost", "lost", rows)
    for title, key in _OPTIONAL_COUNTS.items():
        if any(row[key] is not None for row in rows):
            yield _numbers(title, key, rows)
    for title, key in zip(_FIGURE_TITLES, FIGURES, strict=True):
        yield _numbers(title, key, rows, _time)
    yield _numbers("longest gap", "longest_gap_us", rows, _time)


def _run_name(row: Mapping[str, Any]) -> str:
    return factor_label(row["factors"]) or str(row["run"])


def _status(row: Mapping[str, Any]) -> str:
    return ", ".join([row["status"], *short_marks(row["origin"], _flags(row))])


def _flags(row: Mapping[str, Any]) -> list[Remark]:
    return coded_flags(row["flags"], row.get("flag_codes", []))


def _words(key: str, rows: Rows, title: str | None = None) -> Column:
    return Column(title or key, [_or_unknown(row[key], plain) for row in rows])


def _if_varied(key: str, rows: Rows, numeric: bool = False) -> Column | None:
    cells = _words(key, rows).cells
    return Column(key, cells, numeric) if len(set(cells) - {UNKNOWN}) > 1 else None


def _marks(rows: Rows) -> Column | None:
    cells = [", ".join(row["marks"]) for row in rows]
    return Column("marks", cells) if any(cells) else None


def _numbers(
    title: str, key: str, rows: Rows, form: Callable[[Any], str] = "{:,}".format
) -> Column:
    return Column(title, [_or_unknown(row[key], form) for row in rows], numeric=True)


def _intervals(rows: Rows) -> Column:
    def interval(low: float | None, high: float | None) -> str:
        if low is None:
            return UNKNOWN
        return f"{_times(low)} or more" if high is None else f"{_times(low)} to {_times(high)}"

    return Column("interval", [interval(row["low"], row["high"]) for row in rows], numeric=True)


def _share(share: float) -> str:
    """As a percentage, with the digits that keep one miss from showing as none."""
    return f"{share:.3%}" if share == 0 or share >= 1e-4 else f"{share * 100:.2g}%"


def _range(least: int | None, most: int | None) -> str:
    if least is None or least == most:
        return _or_unknown(least, "{:,}".format)
    return f"{least:,} or more" if most is None else f"{least:,} to {most:,}"


def _or_unknown(value: Any, form: Callable[[Any], str]) -> str:
    return UNKNOWN if value is None else form(value)


def _time(microseconds: float) -> str:
    return f"{microseconds:,.3f}" if 0 < abs(microseconds) < 1 else f"{microseconds:,.1f}"


def _times(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio == 0 or 0.01 <= ratio < 1000 else f"{ratio:.1e}"
