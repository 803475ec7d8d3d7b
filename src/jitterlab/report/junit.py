"""Verdicts as JUnit XML. An undecided cell is an error, so that it cannot turn a gate green."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree import ElementTree

from jitterlab.analysis.cells import plain
from jitterlab.analysis.verdict import FAIL, PASS, UNDECIDED, Judgement
from jitterlab.report.formats import printable


def as_junit(judgements: Sequence[Judgement], notes: Sequence[str] = ()) -> str:
    words = [judgement.verdict.word for judgement in judgements]
    counts = {"tests": len(words), "failures": words.count(FAIL), "errors": words.count(UNDECIDED)}
    totals = {"name": "jitterlab", **{name: str(count) for name, count in counts.items()}}
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for judgement in judgements:
        cell, verdict = judgement.cell, judgement.verdict
        names = {"classname": cell.first.campaign or "jitterlab", "name": cell.label}
        case = ElementTree.SubElement(
            suite, "testcase", {k: printable(v) for k, v in names.items()}
        )
        if verdict.word != PASS:
            tag = "failure" if verdict.word == FAIL else "error"
            ElementTree.SubElement(case, tag, type=verdict.word, message=printable(verdict.reason))
        lines = (printable(f"{name}: {plain(value)}") for name, value in judgement.row().items())
        ElementTree.SubElement(case, "system-out").text = "\n".join(lines)
    if notes:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
