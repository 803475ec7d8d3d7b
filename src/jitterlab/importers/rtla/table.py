"""What rtla's tables have in common: the choice of a column, and how figures are printed."""

from __future__ import annotations

import re
from dataclasses import dataclass

from jitterlab.errors import unknown_name
from jitterlab.importers.base import Imported, Options, nanoseconds
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Figures, Histogram, Summary

# Where timerlat reads the clock, in the order of its columns.
STAGES = {"irq": "the timer's interrupt", "thr": "the woken thread", "usr": "user space"}
_FIELD_WIDTH = 9


@dataclass(frozen=True)
class StageChoice:
    """A stage of timerlat, on every CPU or, as in ``Thr-002``, on one."""

    stage: str
    cpu: int | None = None

    def takes(self, cpu: int) -> bool:
        return self.cpu in (None, cpu)

    def __str__(self) -> str:
        return self.stage if self.cpu is None else f"{self.stage}-{self.cpu:03}"


def choose(text: Transcript, options: Options) -> StageChoice:
    name = (options.column or "thr").lower().replace("thread", "thr").replace("user", "usr")
    if not (match := re.fullmatch(r"(irq|thr|usr)(?:-(\d{1,5}))?", name)):
        raise text.error(str(unknown_name("timerlat column", options.column, STAGES)))
    return StageChoice(match[1], int(match[2]) if match[2] else None)


def timerlat(
    text: Transcript, data: Histogram | Summary, choice: StageChoice, irq_ns: int
) -> Imported:
    """`irq_ns` is the longest latency of the interrupt, which every later stage includes."""
    if not any(entry.count for entry in data.figures):
        raise text.error(f"it has no '{choice}' latencies; try another --column, such as irq")
    imported = Imported("rtla timerlat", "wakeup", data, options=Options(column=str(choice)))
    where = "" if choice.cpu is None else f", on CPU {choice.cpu} only"
    imported.notes.append(f"Latency up to {STAGES[choice.stage]}{where} (--column {choice}).")
    if irq_ns > max(entry.max_ns or 0 for entry in data.figures):
        imported.mark_incomplete("The latest interrupt woke no thread in time; see --column irq.")
    return imported


def ends_whole(line: str) -> bool:
    last_field = re.search(r" *\S+$", line[-2 * _FIELD_WIDTH :])
    return line[-1].isspace() or bool(last_field and len(last_field[0]) > _FIELD_WIDTH)


def figures_of(cpu: int, count: int, printed: list[str], unit: str) -> Figures:
    """An average that is cut to whole microseconds is no mean."""
    low, mean, high = (nanoseconds(value, unit) for value in printed)
    return Figures(cpu, count, low, mean if unit == "ns" or "." in printed[1] else None, high)
