"""Stores what ``jitterlab watch`` saw as a campaign, with a cell and a run for each loop."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from jitterlab._version import __version__
from jitterlab.common.files import read_json
from jitterlab.common.messages.watch import Responses, WatchedLoop
from jitterlab.common.remarks import Flag, Reason, Remark
from jitterlab.common.shares import RESPONSES_NAME, SAMPLES_NAME
from jitterlab.plan.cells import digest
from jitterlab.store import proofs
from jitterlab.store.campaign import write_campaign
from jitterlab.store.measurements import Figures, Histogram
from jitterlab.store.publish import publish_run
from jitterlab.store.record import FORMAT_VERSION, RunRecord
from jitterlab.store.traces import traced_files

_BENCH = "this-machine"
_OUTGREW = (
    "The samples outgrew their share of the disk, so the whole run is a histogram of response "
    f"times. Its first cycles are in first-{SAMPLES_NAME}."
)


def store_watch(
    raw: Path,
    loops: Sequence[WatchedLoop],
    problems: Sequence[str],
    started: str,
    trace: Mapping[str, int],
) -> None:
    """The plan comes first, so that a loop whose run is lost withholds a pass."""
    records = [_record(loop, started, trace) for loop in loops]
    cells = [{"cell": r.cell, "factors": r.factors, "requested": r.requested} for r in records]
    plan = {
        "format_version": FORMAT_VERSION,
        "name": raw.name,
        "id": secrets.token_hex(8),
        "experiment": "watch",
        "description": "The cycles of your own program, from the kernel's events.",
        "created": started,
        "seed": 0,
        "hash": digest(cells),
        "ablation": None,
        "repeats": 1,
        "benches": "each",
        "requirement": None,
        "cells": cells,
    }
    write_campaign(raw, plan, [_BENCH])
    for loop, record in zip(loops, records, strict=True):
        record.reject(*map(Reason.FAULT.saying, problems))
        record.reject(*map(Reason.MISMATCH.saying, proofs.mismatches(loop["proof"])))
        _publish(raw, record, Path(loop["folder"]))


def _record(loop: WatchedLoop, started: str, trace: Mapping[str, int]) -> RunRecord:
    factors = {"thread": loop["thread"]}
    probe = {"mode": "command", "watch": True, **factors}
    requested = {
        "probe": probe | {"period_ns": loop["period_ns"], "deadline_ns": loop["deadline_ns"]},
        "trace": {**trace, "threshold_ns": loop["threshold_ns"]},
        "requirement": None,
    }
    cell, proof = digest([factors, requested]), loop["proof"]
    name = "".join(c if c.isascii() and c.isalnum() else "-" for c in loop["thread"]).strip("-")
    kind = "emulated" if proof["machine"]["emulated"] else "measured"
    record = RunRecord(
        run=f"{name or 'thread'}-r1-{secrets.token_hex(4)}",
        origin={"kind": kind, "tool": "watch", "jitterlab": __version__},
        metric="wakeup",
        factors=factors,
        cell=cell,
        repeat=1,
        bench=_BENCH,
        started=started,
        requested=requested,
        proof={"client": proof},
        counts={**loop["counts"]},
    )
    record.add_flags(Flag.TRACED.saying(), *(Remark(*flag) for flag in loop["flags"]))
    return record


def _publish(raw: Path, record: RunRecord, folder: Path) -> None:
    traced = traced_files([folder])
    responses: Responses | None = read_json(folder / RESPONSES_NAME)
    if not responses:
        publish_run(raw, record, probe_file=folder / SAMPLES_NAME, attachments=traced)
        return
    figures = Figures(
        0, record.counts["received"], max_ns=responses["max_ns"], overflows=responses["overflows"]
    )
    bins = {0: dict(responses["bins"])}
    whole = Histogram(responses["bin_ns"], bins, [figures], responses["limit_ns"])
    record.metric, record.origin["notes"] = "response", [_OUTGREW]
    publish_run(raw, record, data=whole, attachments={**traced, "first": [folder / SAMPLES_NAME]})
