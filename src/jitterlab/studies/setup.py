"""The paper's lab beside the one that the runs' proof describes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from jitterlab.analysis.cells import unique
from jitterlab.common.catalog.transports import CARDS, DEVICES
from jitterlab.report.wording import counted
from jitterlab.store.record import RunRecord
from jitterlab.studies.exhibits import Exhibit
from jitterlab.studies.measured import EMULATED, Measured, load_label, observed

_MOST_LISTED = 8


def setup_table(paper: Mapping[str, str], measured: Measured) -> Exhibit:
    groups = measured.select()
    used = [group.runs[0].record for group in groups]
    repeats = [run.record for group in groups for run in group.runs]
    records = [run.record for run in measured.runs]
    statuses = Counter(record.status for record in records)
    here: dict[str, Iterable[str]] = {
        "timing": map(_timing, used),
        "machines": (text for record in repeats for text in _machines(record)),
        "kernels": (text for record in repeats for text in _kernels(record)),
        "link": (
            _link(record) for record in used if record.metric == "rtt" or len(record.proof) > 1
        ),
        "profiles": (record.requested.get("profile") or "none" for record in used),
        "loads": map(load_label, used),
        "length of a cell": (group.length for group in groups),
        "runs": [counted(count, f"{status} run") for status, count in sorted(statuses.items())],
        "flags": (flag for group in groups for run in group.runs for flag in run.record.flags),
        "skipped because": _reasons(records, "skipped"),
        "invalid because": _reasons(records, "invalid"),
        "cells left out": measured.left_out,
    }
    rows = [
        {"aspect": aspect, "paper": paper.get(aspect), "here": listed}
        for aspect, texts in here.items()
        if (listed := _listed(texts)) or aspect in paper
    ]
    note = "A cell is left out if the study has no place for it, or another took its place."
    return Exhibit("The paper's lab and this one", rows, note if measured.left_out else "")


def _listed(texts: Iterable[str]) -> str | None:
    found = unique(texts)
    if len(found) > _MOST_LISTED:
        found[_MOST_LISTED:] = [f"{len(found) - _MOST_LISTED} more"]
    return "; ".join(found) or None


def _timing(record: RunRecord) -> str:
    if record.origin.get("kind") == EMULATED:
        return "emulated, so it says nothing of a real machine"
    virtual = any(observed(record, role, "machine", "virtual") for role in record.proof)
    shared = ", all hosts on one kernel" if record.origin.get("lab") == "local" else ""
    return ("real, inside a virtual machine" if virtual else "real") + shared


def _machines(record: RunRecord) -> Iterator[str]:
    for role in record.proof:
        if machine := observed(record, role, "machine"):
            yield f"{machine.get('cpu_count')} CPUs, {machine.get('cpu_model') or 'model unknown'}"


def _kernels(record: RunRecord) -> Iterator[str]:
    for role in record.proof:
        if kernel := observed(record, role, "before", "kernel"):
            yield f"{kernel.get('release')} ({'RT' if kernel.get('preempt_rt') else 'not RT'})"


def _link(record: RunRecord) -> str:
    if (transport := record.requested.get("probe", {}).get("transport")) in DEVICES:
        return f"a PCIe card through {transport}" if transport in CARDS else "GPIO lines"
    link = observed(record, "client", "before", "link") or {}
    speed = str(link.get("speed"))
    rate = f" at {speed} Mbit/s" if speed.isdecimal() else ""
    device = link["driver"] + rate if "driver" in link else "a virtual device"
    return ", ".join(filter(None, [record.origin.get("link"), device]))


def _reasons(records: Iterable[RunRecord], status: str) -> list[str]:
    return [reason for record in records if record.status == status for reason in record.reasons]
