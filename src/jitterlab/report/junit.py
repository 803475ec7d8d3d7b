"""Verdicts as JUnit XML. What is undecided is an error, so that it cannot turn a gate green."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from jitterlab.analysis.cells import plain
from jitterlab.analysis.contrast import UNKNOWN, WORSE
from jitterlab.analysis.trend import Judged
from jitterlab.analysis.verdict import FAIL, PASS, UNDECIDED, Judgement
from jitterlab.report.formats import printable


class _Case(NamedTuple):
    classname: str
    name: str
    word: str
    reason: str
    row: Mapping[str, object]


def as_junit(judgements: Sequence[Judgement], notes: Sequence[str] = ()) -> str:
    cases = [
        _Case(
            j.cell.first.campaign or "jitterlab",
            j.cell.label,
            j.verdict.word,
            j.verdict.reason,
            j.row(),
        )
        for j in judgements
    ]
    return _document(cases, notes)


def trend_as_junit(newest: Judged, notes: Sequence[str]) -> str:
    """The cases keep their names from night to night."""
    words = {WORSE: FAIL, UNKNOWN: UNDECIDED}
    cases = [
        _Case(
            "trend",
            f"{row['cell']} {row['figure']}",
            words.get(row["verdict"], PASS),
            row["reason"] or row["verdict"],
            row,
        )
        for row in newest.rows()
    ]
    lacks = "; ".join(newest.night.objections)
    whole = _Case("trend", "every run is accounted for", UNDECIDED if lacks else PASS, lacks, {})
    return _document([*cases, whole], notes)


def _document(cases: Sequence[_Case], notes: Sequence[str]) -> str:
    words = [case.word for case in cases]
    counts = {"tests": len(words), "failures": words.count(FAIL), "errors": words.count(UNDECIDED)}
    totals = {"name": "jitterlab", **{name: str(count) for name, count in counts.items()}}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for case in cases:
        names = {"classname": printable(case.classname), "name": printable(case.name)}
        element = ElementTree.SubElement(suite, "testcase", names)
        if case.word != PASS:
            tag = "failure" if case.word == FAIL else "error"
            ElementTree.SubElement(element, tag, type=case.word, message=printable(case.reason))
        lines = (printable(f"{name}: {plain(value)}") for name, value in case.row.items())
        ElementTree.SubElement(element, "system-out").text = "\n".join(lines)
    if notes:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
