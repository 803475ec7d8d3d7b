"""``rtla timerlat top``, ``rtla osnoise top`` and ``rtla hwnoise``."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from jitterlab.importers.base import Imported, Options, count_of, nanoseconds
from jitterlab.importers.rtla import table
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Figures, Summary

HEADER = r"IRQ Timer Latency \((?:us|ns)\)|Max Noise\s+Max Single"

_ELAPSED = re.compile(r"(?:duration: *)?(\d+) (\d\d):(\d\d):(\d\d)\s*\|")
_ROW = re.compile(r"(\d+|ALL)\s+#(\d+)(?:\s+e\d+)?(.*)", re.DOTALL)
_HOLDS_ROW = re.compile(r"(?:\d|ALL)\s+#\d+\s.*\d\s+\d|\|(?:\s+\d+){3}")
_COMMAND = re.compile(r"\b(?:timerlat|osnoise) top\b|\brtla (?:timerlat|osnoise|hwnoise)\s+-")
_REDRAWN_AFTER = (1, 2)  # Seconds.
_MAX_NOISE, _MAX_SINGLE = 3, 4  # Columns of osnoise, after the count of periods.


@dataclass(frozen=True)
class _Row:
    count: int
    groups: list[list[str]]  # The cells between the bars.
    maxima: list[int]


@dataclass
class _Screen:
    """The latest rows. Without -q the table is redrawn every second."""

    text: Transcript
    widths: list[int]
    rows: dict[str, _Row] = field(default_factory=dict)
    drawn: set[str] = field(default_factory=set)  # Since the latest heading.
    times: list[int] = field(default_factory=list)
    has_ended: bool = False

    def add(self, number: int, line: str) -> None:
        if match := _ELAPSED.match(line):
            days, hours, minutes, seconds = map(int, match.groups())
            self._redraw(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
        elif match := _ROW.match(line):
            name, row = match[1], self._row(number, line, match)
            if self.has_ended or name in self.drawn or not _continues(row, self.rows.get(name)):
                raise self.text.second_run(number)
            self.rows[name] = row
            self.drawn.add(name)
        elif _HOLDS_ROW.search(line) or re.fullmatch(r"\d+[ #]*", line):  # Or one cut off.
            raise self.text.unreadable(line, number)
        elif _COMMAND.search(line):
            self.has_ended |= bool(self.rows)
        else:
            self.text.pass_over(line, number)

    def _redraw(self, elapsed: int) -> None:
        if self.rows:
            step = elapsed - self.times[-1] if self.times else 1
            # A second table that does not follow the first at once is another run's.
            self.has_ended |= step < 0 or (len(self.times) == 1 and step not in _REDRAWN_AFTER)
            self.times.append(elapsed)
        else:
            self.times = [elapsed]
        self.drawn = set()

    def _row(self, number: int, line: str, match: re.Match[str]) -> _Row:
        groups = [part.split() for part in match[3].split("|") if part.strip()]
        widths = [width - (match[1] == "ALL") for width in self.widths]  # It has no "cur".
        if [len(group) for group in groups] != widths or not table.ends_whole(line):
            raise self.text.unreadable(line, number)
        is_noise = len(groups) == 1
        maxima = groups[0][_MAX_NOISE : _MAX_SINGLE + 1] if is_noise else [g[-1] for g in groups]
        return _Row(count_of(match[2]), groups, [count_of(m.replace("-", "0")) for m in maxima])


def _continues(row: _Row, earlier: _Row | None) -> bool:
    if earlier is None:
        return True
    pairs = zip([row.count, *row.maxima], [earlier.count, *earlier.maxima], strict=True)
    return all(now >= before for now, before in pairs)


def read(text: Transcript, options: Options) -> Imported:
    unit = re.search(r"IRQ Timer Latency \((us|ns)\)", text.head)
    is_osnoise = bool(re.search(r"NMI\s+IRQ", text.head))
    stages = 3 if "Ret user" in text.head else 2
    screen = _Screen(text, [4] * stages if unit else [10 if is_osnoise else 7])
    for number, line in text.lines():
        screen.add(number, line)
    is_whole = screen.drawn >= screen.rows.keys()
    total = screen.rows.pop("ALL", None)
    rows = {int(cpu): row for cpu, row in screen.rows.items()}
    if not rows:
        raise text.truncated("rtla's table has no rows")
    maxima = [max(column) for column in zip(*(row.maxima for row in rows.values()), strict=True)]
    if total and any(stated > listed for stated, listed in zip(total.maxima, maxima, strict=True)):
        raise text.truncated("the CPU that has the maximum of the ALL row is missing")
    if unit:
        imported = _timerlat(text, rows, table.choose(text, options), unit[1])
    else:
        imported = _noise("rtla osnoise" if is_osnoise else "rtla hwnoise", rows)
    if not is_whole:
        imported.mark_incomplete("The last table is not whole, so some rows are a second older.")
    return imported


def _timerlat(
    text: Transcript, rows: dict[int, _Row], choice: table.StageChoice, unit: str
) -> Imported:
    rows = {cpu: row for cpu, row in rows.items() if choice.takes(cpu)}
    figures = []
    for cpu, row in rows.items():
        printed = dict(zip(table.STAGES, row.groups, strict=False)).get(choice.stage, ["-"])
        if "-" not in printed:
            figures.append(table.figures_of(cpu, row.count, printed[1:], unit))
    irq_ns = max((nanoseconds(row.maxima[0], unit) for row in rows.values()), default=0)
    imported = table.timerlat(text, Summary(figures), choice, irq_ns)
    if len(figures) < len(rows):
        imported.mark_incomplete(f"{len(rows) - len(figures)} CPUs have no '{choice}' latency.")
    return imported


def _noise(tool: str, rows: dict[int, _Row]) -> Imported:
    figures = [Figures(cpu, max_ns=nanoseconds(row.maxima[1], "us")) for cpu, row in rows.items()]
    in_a_period = max(row.maxima[0] for row in rows.values())
    note = (
        "The maximum is the longest single interruption (Max Single); those of one period add up"
        f" to at most {in_a_period} us (Max Noise)."
    )
    return Imported(tool, "latency", Summary(figures), notes=[note])
