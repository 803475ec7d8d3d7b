"""oslat's histogram of the gaps in a polling loop, as text or JSON."""

from __future__ import annotations

import re

from jitterlab.importers import rt_tests
from jitterlab.importers.base import Imported, Options, bin_width, count_of, nanoseconds
from jitterlab.importers.transcript import Transcript
from jitterlab.store.measurements import Figures, Histogram

NAME = "oslat"
MEASUREMENT = r"\(including overflows\)|Max-Min:\s+\d"

_HEAD = re.compile(r"^oslat V |^Core:[\t\d ]+\n+(?:Counter|CPU) Freq:", re.MULTILINE)
_ROW = re.compile(r"(Core|Minimum|Average|Maximum|Duration|[\d.]+ \(us\)):([\t\d. ]*)(?:\(.*)?\s*$")
_HOLDS_ROW = re.compile(r"\d \(us\):|(?:Minimum|Average|Maximum):\s+\d")


def recognises(text: Transcript) -> bool:
    is_json = rt_tests.is_json_with(text, "freq") and '"num_threads"' in text.head
    return is_json or bool(_HEAD.search(text.head) or re.search(MEASUREMENT, text.head))


def read(text: Transcript, options: Options) -> Imported:
    return _read_json(text) if rt_tests.is_json_with(text, "freq") else _read_text(text)


def _read_json(text: Transcript) -> Imported:
    document = text.json()
    counts, figures = {}, []
    for number, thread in rt_tests.threads_of(text, document).items():
        bins = thread["histogram"]
        counts[number] = {nanoseconds(label, "us"): count_of(n) for label, n in bins.items()}
        # With a --bucket-width below a microsecond, whole-number extremes are nanoseconds.
        is_fine = any("." in label for label in bins) and isinstance(thread["max"], int)
        low, high = (nanoseconds(thread[key], "ns" if is_fine else "us") for key in ("min", "max"))
        figures.append(Figures(number, None, low, nanoseconds(thread["avg"], "us"), high))
    return rt_tests.describe(_imported(text, counts, figures), document)


def _read_text(text: Transcript) -> Imported:
    rows: dict[str, list[str]] = {}
    for number, line in text.lines():
        if match := _ROW.match(line):
            if match[1] in rows:
                raise text.second_run(number)
            rows[match[1]] = match[2].split()
            if len(rows[match[1]]) != len(rows["Core"]):
                raise text.unreadable(line, number)
        elif _HOLDS_ROW.search(line):
            raise text.unreadable(line, number)
        else:
            text.pass_over(line, number)
    if "Duration" not in rows:
        raise text.truncated("oslat's closing lines, Minimum to Duration, are missing")
    labels = {name: nanoseconds(name.split()[0], "us") for name in rows if name[0].isdigit()}
    counts, figures = {}, []
    for thread in range(len(rows["Core"])):
        counts[thread] = {ns: count_of(rows[name][thread]) for name, ns in labels.items()}
        low, mean, high = (
            nanoseconds(rows[name][thread], "us") for name in ("Minimum", "Average", "Maximum")
        )
        figures.append(Figures(thread, None, low, mean, high))
    return _imported(text, counts, figures)


def _imported(
    text: Transcript, counts: dict[int, dict[int, int]], figures: list[Figures]
) -> Imported:
    labels = {label for bins in counts.values() for label in bins}
    if not labels:
        raise text.truncated("oslat's histogram is missing")
    width, last = bin_width(labels, 1000), max(labels)
    for entry, bins in zip(figures, counts.values(), strict=True):
        entry.count = sum(bins.values())
        highest = max((label for label, count in bins.items() if count), default=0)
        if highest + width < min(entry.max_ns or 0, last):
            raise text.truncated("the row that holds a core's maximum is missing")
        # The last bin also takes whatever lies beyond it, and the two cannot be told apart.
        entry.overflows = bins.pop(last, 0) if (entry.max_ns or 0) > last else 0
    notes = ["oslat rounds up: a bin is labelled by its upper edge."]
    if overflowed := any(entry.overflows for entry in figures):
        notes.append("Its last bin includes the overflows, so all of it counts as overflows.")
    data = Histogram(width, counts, figures, last if overflowed else last + width)
    return Imported("oslat", "latency", data, notes=notes)
