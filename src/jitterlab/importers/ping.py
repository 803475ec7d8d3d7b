"""ping's replies and statistics. The first reply to a request counts; later ones are duplicates.

Lines are known by their shape, because iputils translates their words.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from jitterlab.importers.base import Imported, Options, count_of
from jitterlab.importers.echoes import Echoes, reconcile
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Summary

NAME = "ping"
MEASUREMENT = r"[ _][sr]eq=\d+ (?:ttl|hlim)=|\d packets transmitted, \d|(?:rtt|trip) min/avg/max"

_WRAP = 2**16  # Sequence numbers have 16 bits.
_OLDEST_REPLY = 4096  # A number further behind the highest is taken to be ahead of it.
_MS = r"(?:ms|мс|毫秒|ミリ秒)"
_NUMBER = r"(\d{1,12}(?:[.,]\d+)?)"
_COMMA = r"[,\N{FULLWIDTH COMMA}、]"
_HEADER = re.compile(r"^PING6? ?\S{0,255} ?\(.*\d|^PING \S+ .*\d+ (?:data )?bytes", re.MULTILINE)
_SEQ = re.compile(r"(?:seq[= ]|icmp_req=)(\d{1,5})")
_TIME = re.compile(rf"= ?{_NUMBER} ?{_MS}(?!\w)")
_TOTALS = re.compile(
    r"(?<!\d)(\d+) packets transmitted, (\d+) (?:packets )?received.*%"
    rf"|^\D{{0,20}}(\d+) [^\d,]{{1,40}}{_COMMA}\D{{0,20}}(\d+)[^\d,]{{0,40}}{_COMMA}.*\d ?%"
)
_FIGURES = re.compile(rf"= {_NUMBER}/{_NUMBER}/{_NUMBER}\S* {_MS}")
_PROGRESS = "min/avg/ewma/max"  # What Ctrl-\ prints; the totals cover it.
_HOLDS_TIME = re.compile(r"(?:ttl|hlim)=\d+ +\S+[=<]|time[=<] ?\d|min/avg/max|transmitted, \d")


@dataclass
class _Log:
    text: Transcript
    echoes: Echoes = field(default_factory=Echoes)
    header: str = ""
    totals: str = ""
    marked: int = 0  # Replies that end in a remark, such as (DUP!).

    def add(self, number: int, line: str) -> None:
        echoes = self.echoes
        if _HEADER.match(line):
            if self.header or echoes.numbers or self.totals:
                raise self.text.second_run(number)
            self.header = line
        elif seqs := _SEQ.findall(line):
            if self._add_request(number, line, seqs):
                return
        elif match := _TOTALS.search(line):
            if self.totals or echoes.figures:
                raise self.text.second_run(number)
            self.totals = line
            echoes.sent, echoes.received = map(count_of, filter(None, match.groups()))
        elif _PROGRESS in line:
            pass
        elif match := _FIGURES.search(line):
            if echoes.figures:
                raise self.text.second_run(number)
            echoes.add_figures(*match.groups())
            return
        elif _HOLDS_TIME.search(line):
            raise self.text.unreadable(line, number)
        self.text.pass_over(line, number)
        if not line.endswith("\n") and not self.totals:
            raise self.text.cut_off(number)

    def _add_request(self, number: int, line: str, seqs: list[str]) -> bool:
        """Whether the line is a reply, and not an error or a timeout."""
        if self.totals:
            raise self.text.second_run(number)
        seq, time = self._unwrap(int(seqs[0]), number), _TIME.search(line)
        if len(seqs) > 1 or (not time and _HOLDS_TIME.search(line)):
            raise self.text.unreadable(line, number)
        if not time or "BAD CHECKSUM" in line:
            return False
        self.echoes.add_reply(seq, time[1])
        self.marked += "(" in line[time.end() :]
        return True

    def _unwrap(self, printed: int, number: int) -> int:
        numbers = self.echoes.numbers or range(printed, printed + 1)
        step = (printed - numbers[-1] + _OLDEST_REPLY) % _WRAP - _OLDEST_REPLY
        if printed <= 1 and step > _OLDEST_REPLY:
            raise self.text.second_run(number)
        seq = numbers[-1] + step
        self.echoes.numbers = range(min(numbers.start, seq), max(numbers.stop, seq + 1))
        return seq

    def extra(self, name: str) -> int | None:
        """A count such as "+3 errors", where it is in English or there is none."""
        if match := re.search(rf"[ +](\d+) {name}", self.totals):
            return count_of(match[1])
        return 0 if "transmitted" in self.totals or "+" not in self.totals else None


def recognises(text: Transcript) -> bool:
    patterns = (MEASUREMENT, r"bytes from .*seq=| ping6? statistics ---", _HEADER)
    return any(re.search(pattern, text.head) for pattern in patterns)


def read(text: Transcript, options: Options) -> Imported:
    log = _Log(text)
    for number, line in text.lines():
        log.add(number, line)
    echoes = log.echoes
    if not (log.totals or echoes.numbers or echoes.figures):
        raise text.error("it has neither replies nor ping's statistics")
    if log.header or log.totals:
        # Linux counts from 1; BusyBox and the BSDs, whose header has a colon, from 0.
        from_zero = 0 in echoes.numbers or re.search(r"\): \d+ data", log.header)
        echoes.numbers = range(0 if from_zero else 1, echoes.numbers.stop)
    imported = reconcile(text, NAME, echoes)
    duplicates = log.extra("duplicates")
    if isinstance(imported.data, Summary):
        if duplicates:
            imported.notes.append("ping's figures include the duplicate replies.")
        if log.totals and duplicates is not None:
            imported.counts["duplicates"] = duplicates
    elif duplicates is not None and imported.counts["duplicates"] > max(duplicates, log.marked):
        raise text.second_run()
    if log.totals and (errors := log.extra("errors")) is not None:
        imported.counts["errors"] = errors
    return imported
