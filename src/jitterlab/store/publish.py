"""Add a run to a campaign: whole and durable, or not at all."""

from __future__ import annotations

import contextlib
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from jitterlab.common.files import sync_folder
from jitterlab.errors import InputError
from jitterlab.store import pieces
from jitterlab.store.measurements import Chunk, Histogram, Measurements, Outcome, Samples
from jitterlab.store.probefile import ProbeFile, open_probe_file
from jitterlab.store.record import DATA_KINDS, RECORD_NAME, RunRecord, is_plain_name, record_problem
from jitterlab.store.recordfile import NoHeaderError

_Stored = tuple[dict[str, Any], list[dict[str, Any]]]  # A record's ``data`` and ``files``.


def publish_run(
    campaign_dir: Path,
    record: RunRecord,
    *,
    probe_file: Path | ProbeFile | None = None,
    data: Measurements | None = None,
    attachments: Mapping[str, Sequence[Path]] | None = None,
) -> Path:
    """Store a run as ``campaign_dir/record.run`` and return that folder. Never overwrites.

    ``attachments`` maps a kind, such as ``trace``, to files that are copied into the run.
    The record is written last, so a generator of chunks may still add to its counts.
    """
    target = Path(campaign_dir) / record.run
    if probe_file is not None and data is not None:
        raise ValueError("a run has a probe file or other measurements, not both")
    if not is_plain_name(record.run):
        raise InputError(f"'{record.run}' cannot name a run: no slashes, and no leading dot")
    if problem := record_problem(vars(record)):
        raise ValueError(f"cannot store {record.run}: {problem}")
    if target.exists():
        raise InputError(f"{target} exists already, and a stored run is never replaced")
    with _draft_of(target) as draft:
        if probe_file is not None:
            description, files = _write_probe_file(draft, probe_file, record)
        else:
            description, files = _write_measurements(draft, data, record.metric)
        for kind, paths in (attachments or {}).items():
            files += [_attach(draft, kind, Path(path)) for path in paths]
        text = replace(record, data=description, files=files).to_json()
        pieces.write_blocks(draft / RECORD_NAME, "record", [text.encode()])
    return target


@contextlib.contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A hidden folder that becomes ``target``, or is removed with the parents made for it."""
    made = [parent for parent in target.parents if not parent.exists()]
    prefix = f".{uuid.uuid5(uuid.NAMESPACE_URL, ascii(target.name)).hex}."
    draft = target.with_name(prefix + uuid.uuid4().hex)
    try:
        draft.mkdir(parents=True)
        yield draft
        sync_folder(draft)
        draft.rename(target)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        for parent in made:
            with contextlib.suppress(OSError):
                parent.rmdir()
        raise
    for entry in (target, *made):
        sync_folder(entry.parent)
    for abandoned in target.parent.glob(prefix + "*"):  # Left by a writer that was killed.
        shutil.rmtree(abandoned, ignore_errors=True)


def _write_probe_file(draft: Path, given: Path | ProbeFile, record: RunRecord) -> _Stored:
    try:
        source = given if isinstance(given, ProbeFile) else open_probe_file(Path(given))
    except NoHeaderError:
        if record.status == "valid":
            raise
        return {}, []
    return source.description(), _write_pieces(draft, source.tables())


def _write_pieces(draft: Path, tables: Iterable[pa.Table]) -> list[dict[str, Any]]:
    return [
        pieces.write_table(draft / f"samples-{number:05}.parquet", "samples", table)
        for number, table in enumerate(pieces.cut(tables))
    ]


def _write_measurements(draft: Path, data: Measurements | None, metric: str) -> _Stored:
    if data is None:
        return {}, []
    if isinstance(data, Samples):
        description = {"form": "samples", "columns": [f"{metric}_ns"]}

        def tables() -> Iterator[pa.Table]:
            for chunk in data.chunks:
                table = _chunk_table(chunk, metric)
                description["columns"] = table.column_names
                yield table

        return description, _write_pieces(draft, tables())
    figures = [asdict(entry) for entry in data.figures]
    if not isinstance(data, Histogram):
        return {"form": "summary", "figures": figures}, []
    entry = pieces.write_table(draft / "histogram.parquet", "histogram", _histogram_table(data))
    layout = {"bin_ns": data.bin_ns, "limit_ns": data.limit_ns, "threads": sorted(data.counts)}
    return {"form": "histogram", **layout, "figures": figures}, [entry]


def _chunk_table(chunk: Chunk, metric: str) -> pa.Table:
    columns = {
        name: pa.array(np.asarray(values)).cast(pa.int8() if name == "outcome" else pa.int64())
        for name, values in vars(chunk).items()
        if values is not None and name != "others"
    }
    absent = None if chunk.outcome is None else np.asarray(chunk.outcome) >= Outcome.LOST
    columns[f"{metric}_ns"] = pa.array(columns.pop("value_ns").to_numpy(), mask=absent)
    for name, values in chunk.others.items():
        columns[name] = pa.array(values.data, pa.int64(), mask=np.ma.getmaskarray(values))
    return pa.table(columns)


def _histogram_table(histogram: Histogram) -> pa.Table:
    rows = [
        (thread, value_ns, count)
        for thread, bins in sorted(histogram.counts.items())
        for value_ns, count in sorted(bins.items())
        if count
    ]
    columns = np.array(rows, np.int64).reshape(-1, 3).T
    return pa.table(dict(zip(("thread", "value_ns", "count"), columns, strict=True)))


def _attach(draft: Path, kind: str, source: Path) -> dict[str, Any]:
    name = f"{kind}-{source.name}"
    if kind in DATA_KINDS or not is_plain_name(name):
        raise ValueError(f"'{kind}' cannot be the kind of an attachment")
    with source.open("rb") as file:
        return pieces.write_blocks(draft / name, kind, iter(partial(file.read, 1 << 20), b""))
