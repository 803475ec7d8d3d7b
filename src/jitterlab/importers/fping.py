"""fping with -c, -C or -l: replies, a list of times, or totals."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

from jitterlab.importers.base import Imported, Options, choose_target, count_of
from jitterlab.importers.echoes import Echoes, milliseconds, reconcile
from jitterlab.importers.transcript import Transcript

NAME = "fping"
MEASUREMENT = r" : \[\d+\], |xmt/rcv/%"

_TARGET = r"([\w:][\w.:%-]*)(?: \(\S+\))? +: "
_REPLY = re.compile(rf"{_TARGET}\[(\d+)\], (?:\d+ bytes, ([\d.]+) ms|timed out) \(.*%.*\)")
_TOTALS = re.compile(
    rf"{_TARGET}xmt/rcv/%\w+ = (\d+)/(\d+)/\d+%(?:, outage\(ms\) = \d+)?"
    r"(?:, min/avg/max = ([\d.]+)/([\d.]+)/([\d.]+))?\s*$"
)
_LIST = re.compile(rf"^{_TARGET}((?:\d+(?:\.\d+)?|-)(?: (?:\d+(?:\.\d+)?|-))*) *$", re.MULTILINE)
_DUPLICATE = re.compile(rf"{_TARGET}duplicate for \[")
_INTERVAL = re.compile(r"\[\d\d:\d\d:\d\d\]")  # With -Q, it heads the figures of each interval.
_WHOLE_TIME = re.compile(r"/(?:0\.\d{3}|[1-9]\.\d\d|\d\d\.\d|0/100%)$")  # It has three digits.
_HOLDS_TIME = re.compile(rf"{MEASUREMENT}|min/avg/max| : [-\d. ]+$|\d bytes, \d")


@dataclass
class _Target:
    echoes: Echoes = field(default_factory=Echoes)
    replied: set[int] = field(default_factory=set)
    intervals: int = 0
    slowest_ns: int = 0  # In any interval.
    duplicates: int = 0

    def add(self, match: re.Match[str], intervals: int) -> bool:
        """Whether the line can be of this run. `intervals` counts the headings of -Q so far."""
        if self.echoes.sent is not None or (match.re is _REPLY and int(match[2]) in self.replied):
            return False
        if match.re is _REPLY:
            self._add_reply(count_of(match[2]), match[3])
        elif match.re is _LIST:
            self._add_list(match[2].split())
        elif self.intervals < intervals:
            self.intervals = intervals
            self.slowest_ns = max(self.slowest_ns, milliseconds(match[6] or "0"))
        else:
            self.echoes.sent, self.echoes.received = count_of(match[2]), count_of(match[3])
            if match[4]:
                self.echoes.add_figures(match[4], match[5], match[6])
        return True

    def _add_reply(self, seq: int, time: str | None) -> None:
        numbers = self.echoes.numbers or range(seq, seq + 1)
        self.echoes.numbers = range(min(numbers.start, seq), max(numbers.stop, seq + 1))
        if time:
            self.replied.add(seq)
            self.echoes.add_reply(seq, time)

    def _add_list(self, times: list[str]) -> None:
        """-C ends with every request's time, or a dash."""
        self.slowest_ns = max(self.echoes.rtt_ns, default=0)
        self.echoes = Echoes(sent=len(times), received=len(times) - times.count("-"))
        for seq, time in enumerate(times):
            if time != "-":
                self.echoes.add_reply(seq, time)


def recognises(text: Transcript) -> bool:
    if re.search(MEASUREMENT, text.head):
        return True
    lists = (match[2] for match in _LIST.finditer(text.head) if "." in match[2])
    return any(" " in times for times in lists)


def read(text: Transcript, options: Options) -> Imported:
    targets = _targets(text)
    name = choose_target(text, targets, options)
    target = targets[name]
    echoes = target.echoes
    if echoes.sent is not None:
        echoes.numbers = range(echoes.sent)
    elif not echoes.numbers:
        raise text.truncated("it has the intervals of -Q, but not fping's closing totals")
    stated = echoes.figures.max_ns if echoes.figures else max(echoes.rtt_ns, default=0)
    if target.slowest_ns > (stated or 0):
        raise text.second_run()
    imported = reconcile(text, NAME, echoes)
    imported.options = Options(column=name)
    imported.notes.append(f"Round trips to {name}. A reply after fping's timeout counts as lost.")
    if target.duplicates:
        imported.counts["duplicates"] = target.duplicates
    return imported


def _may_be_cut(line: str, match: re.Match[str] | None, targets: dict[str, _Target]) -> bool:
    if match is None:
        return not targets or any(target.echoes.sent is None for target in targets.values())
    return match.re is _LIST or (match.re is _TOTALS and not _WHOLE_TIME.search(line))


def _targets(text: Transcript) -> dict[str, _Target]:
    targets: dict[str, _Target] = defaultdict(_Target)
    intervals = 0
    for number, line in text.lines():
        match = _REPLY.match(line) or _TOTALS.match(line) or _LIST.match(line)
        if not line.endswith("\n") and _may_be_cut(line, match, targets):
            raise text.cut_off(number)
        if not match:
            if duplicate := _DUPLICATE.match(line):
                targets[duplicate[1]].duplicates += 1
            elif _HOLDS_TIME.search(line):
                raise text.unreadable(line, number)
            text.pass_over(line, number)
            intervals += bool(_INTERVAL.match(line))
            continue
        if not targets[match[1]].add(match, intervals):
            raise text.second_run(number)
    if not targets:
        raise text.error("it has neither replies nor fping's totals")
    return targets
