"""Where a stored run's record disagrees with its campaign's plan, its proof or its own data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jitterlab.store import proofs
from jitterlab.store.record import DATA_KINDS, RunRecord

_DATA_FILES = ("samples-*.parquet", "histogram.parquet")


def data_files(folder: Path) -> list[str]:
    return sorted(path.name for pattern in _DATA_FILES for path in folder.glob(pattern))


def against_plan(record: RunRecord, plan: Mapping[str, Any]) -> Iterator[str]:
    if "cells" not in plan or (record.cell is None and record.origin.get("kind") == "imported"):
        return
    cell = next((cell for cell in plan["cells"] if cell["cell"] == record.cell), None)
    if cell is None:
        yield f"the plan has no cell {record.cell}"
        return
    if record.repeat not in range(1, plan.get("repeats", 1) + 1):
        yield f"the plan has no repeat {record.repeat}"
    if record.factors != cell.get("factors", record.factors):
        yield "its factors are not those of its cell in the plan"
    planned = dict(cell.get("requested", {}))
    if "requirement" in plan:
        planned["requirement"] = plan["requirement"]
    if changed := [key for key, value in planned.items() if record.requested.get(key) != value]:
        yield f"it differs from the plan in {', '.join(changed)}"


def against_itself(folder: Path, record: RunRecord) -> list[str]:
    """Only a valid run is held to its data: the others are expected to be cut short."""
    if record.status != "valid":
        return []
    lost = list(_lost_files(folder, record))
    return [*_signs_of_a_fault(record), *(lost or _against_samples(folder, record))]


def _signs_of_a_fault(record: RunRecord) -> Iterator[str]:
    faults = [*map(str, record.reasons or record.reason_codes)]
    if record.counts.get("valid") is False:
        faults.append("the probe marked it invalid")
    if record.data.get("complete") is False:
        faults.append("the probe's file was cut short")
    for proof in record.proof.values():
        faults += proofs.mismatches(proof)
        if not proofs.resets_link(record.requested):
            faults += proofs.link_change(proof)
        if (proof.get("machine") or {}).get("emulated") and record.origin.get("kind") == "measured":
            yield "it is marked as measured, on an emulated machine"
    if faults:
        yield f"it is marked valid, although {faults[0]}"


def _lost_files(folder: Path, record: RunRecord) -> Iterator[str]:
    names = [entry["path"] for entry in record.files]
    for entry in record.files:
        path = folder / entry["path"]
        if not path.is_file():
            yield f"{path.name} is missing"
        elif (size := path.stat().st_size) != entry.get("bytes", size):
            yield f"{path.name} has {size:,} bytes, not {entry['bytes']}"
    listed = [entry["path"] for entry in record.files if entry["kind"] in DATA_KINDS]
    yield from (f"it does not list {name}" for name in data_files(folder) if name not in listed)
    yield from (f"it lists {name} twice" for name, times in Counter(names).items() if times > 1)
    if listed and record.data.get("form") not in ("samples", "histogram"):
        yield f"it does not describe {listed[0]}"


def _against_samples(folder: Path, record: RunRecord) -> Iterator[str]:
    import numpy as np  # These are slow to import, and a new campaign has no run to read.
    import pyarrow as pa
    import pyarrow.parquet as pq

    from jitterlab.store.measurements import Outcome

    if record.data.get("form") != "samples":
        return
    rows, outcomes = 0, Counter[str]()
    for entry in (entry for entry in record.files if entry["kind"] == "samples"):
        try:
            with pq.ParquetFile(folder / entry["path"]) as file:
                columns, length = file.schema_arrow.names, file.metadata.num_rows
                if "probe" in record.data and "outcome" in columns:
                    found = file.read(["outcome"], use_threads=False)["outcome"].to_numpy()
                    outcomes.update(
                        {o.name: int(np.count_nonzero(found == int(o))) for o in Outcome}
                    )
        except (OSError, pa.ArrowException):
            yield f"{entry['path']} cannot be read"
            return
        rows += length
        if length != entry.get("rows", length):
            yield f"{entry['path']} has {length:,} rows, not {entry['rows']}"
        if set(columns) != set(record.data.get("columns", [])):
            yield f"{entry['path']} has other columns than it lists"
    if "probe" in record.data:
        yield from _against_probe(record, rows, outcomes)


def _against_probe(record: RunRecord, rows: int, outcomes: Counter[str]) -> Iterator[str]:
    """jitterprobe keeps a row for every slot, so its counts and its length can be worked out."""
    found = {name.lower(): outcomes[name] for name in ("LATE", "LOST", "SKIPPED")}
    found |= {"missed_deadlines": sum(found.values()), "scheduled": rows}
    found["received"] = outcomes["OK"] + outcomes["LATE"]
    for name, number in found.items():
        if record.counts.get(name) not in (None, number):
            yield f"it counts {record.counts[name]} {name}, and its samples have {number}"
    if record.cell is None:
        return
    asked, used = record.requested.get("probe") or {}, record.data["probe"].get("settings", {})
    for name in ("period_ns", "deadline_ns", "count", "duration_ns"):
        if asked.get(name) and used.get(name) and asked[name] != used[name]:
            yield f"it asks for {name} {asked[name]}, and the probe ran with {used[name]}"
    due = asked.get("count") or 0
    if asked.get("duration_ns") and asked.get("period_ns") and asked.get("sleep") != "relative":
        due = asked["duration_ns"] // asked["period_ns"]
    if rows < due and not asked.get("watch"):  # The observer flags a loop that starts late.
        yield f"it holds {rows:,} of the {due:,} slots that it asks for"
