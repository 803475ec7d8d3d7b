"""``rtla timerlat hist`` and ``rtla osnoise hist``."""

from __future__ import annotations

import re
from dataclasses import replace

from jitterlab.common.units import NS_PER_UNIT
from jitterlab.importers.base import (
    Imported,
    Options,
    bin_width,
    count_of,
    nanoseconds,
)
from jitterlab.importers.rtla import table
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Figures, Histogram, Summary

HEADER = r"Index[ \t]+(?:IRQ|Thr|Usr|CPU)-\d"

_UNIT = re.compile(r"# Time unit is \w+ \((us|ns)\)")
_ROW = re.compile(r"(\d+\s|over:|count:|min:|avg:|max:)([-\d.\s]*)$")
_HOLDS_COUNTS = re.compile(r"(?:\s\d+){2}\s*$|\s{2}\d+\s*$|(?:over|count|min|avg|max):\s+\d")
_Rows = dict[str, list[str]]


def read(text: Transcript, options: Options) -> Imported:
    header, rows = _table(text)
    stated = _UNIT.search(text.head)
    unit = stated[1] if stated else options.unit
    if unit not in ("us", "ns"):
        raise text.error("rtla's line with the unit is missing; pass --unit us, or ns for --nano")
    if "osnoise histogram" in text.head or any(name.startswith("cpu") for name in header):
        imported = _osnoise(_histogram(text, header, rows, table.StageChoice("cpu"), unit))
    else:
        choice = table.choose(text, options)
        interrupts = _histogram(text, header, rows, replace(choice, stage="irq"), unit).figures
        irq_ns = max((entry.max_ns or 0 for entry in interrupts), default=0)
        data = _histogram(text, header, rows, choice, unit)
        imported = table.timerlat(text, data, choice, irq_ns)
    if "count:" not in rows:
        imported.notes.append("No summary rows (--no-summary): the true maximum is unknown.")
    if not stated:
        imported.options = replace(imported.options, unit=unit)
    return imported


def _osnoise(data: Histogram) -> Imported:
    if not data.figures:
        notes = ["No noise reached its threshold, so there is no figure."]
        return Imported("rtla osnoise", "latency", Summary([Figures()]), notes=notes)
    notes = ["Each sample is one interruption of a polling loop, above rtla's threshold."]
    return Imported("rtla osnoise", "latency", data, notes=notes)


def _table(text: Transcript) -> tuple[list[str], _Rows]:
    """The column names, and the rows by their label."""
    header: list[str] | None = None
    rows: _Rows = {}
    is_summed = False  # Newer versions close with the figures of all CPUs together.
    for number, line in text.lines():
        if re.match(rf"{HEADER}|Index\s*$", line):
            if header is not None:
                raise text.second_run(number)
            header = line.lower().split()[1:]
        elif line.startswith("ALL:"):
            is_summed = True
        elif match := _ROW.match(line):
            label, cells = match[1].strip(), match[2].split()
            if is_summed and not label.isdigit():
                continue
            if label in rows or ("over:" in rows and label.isdigit()):
                raise text.second_run(number)
            is_cut = not table.ends_whole(line) or (label == "over:" and line[-1] != "\n")
            if is_cut or (header and len(cells) != len(header)):
                raise text.unreadable(line, number)
            rows[label] = cells
        elif header and "max:" not in rows and (_HOLDS_COUNTS.search(line) or line[-1] != "\n"):
            raise text.unreadable(line, number)
    if header is None:
        raise text.error("rtla's Index row is missing; run it without --no-index or --no-header")
    if "over:" not in rows or ("count:" in rows and "max:" not in rows):
        raise text.truncated("rtla's closing rows, over: to max:, are missing")
    return header, rows


def _histogram(
    text: Transcript, header: list[str], rows: _Rows, choice: table.StageChoice, unit: str
) -> Histogram:
    labels = {name: nanoseconds(name, unit) for name in rows if name.isdigit()}
    counts, figures = {}, []
    for index, name in enumerate(header):
        stage, _, number = name.partition("-")
        if stage != choice.stage or not choice.takes(cpu := int(number)):
            continue
        counts[cpu] = {ns: count_of(rows[label][index]) for label, ns in labels.items()}
        overflows = count_of(rows["over:"][index])
        count = sum(counts[cpu].values()) + overflows
        entry = Figures(cpu, count)
        if "count:" in rows and count != int(rows["count:"][index]):
            raise text.truncated(f"{name} adds up to {count}, not {rows['count:'][index]}")
        if "count:" in rows and count:
            printed = [rows[label][index] for label in ("min:", "avg:", "max:")]
            entry = table.figures_of(cpu, count, printed, unit)
        entry.overflows = overflows
        figures.append(entry)
    width = bin_width(labels.values(), NS_PER_UNIT[unit])
    return Histogram(width, counts, figures, max(labels.values(), default=-width) + width)
