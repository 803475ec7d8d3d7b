"""The probe's own output file, from a run made by hand."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

from jitterlab.errors import InputError
from jitterlab.importers.base import Imported, Options
from jitterlab.importers.source import Source
from jitterlab.store.measurements import Chunk, Samples
from jitterlab.store.recordfile import MAGIC
from jitterlab.store.run import Run, open_probe_run


def recognises(source: Source) -> bool:
    return source.start.startswith(MAGIC)


def read(source: Source, options: Options) -> Imported:
    path = _unpacked(source) if source.gzipped else source.path
    try:
        run = open_probe_run(path)
    except InputError as error:
        raise InputError(str(error).replace(str(path), str(source.path))) from error
    record = run.record
    if not record.data["complete"]:
        raise source.truncated("the probe did not finish; `jitterlab summary` reads what is there")
    return Imported(
        "jitterprobe",
        record.metric,
        Samples(_chunks(run, source)),
        record.counts,
        reasons=record.reasons,
        settings=record.requested["probe"],
        proof=record.proof,
        started=record.started,
        probe_file=path,
    )


def _unpacked(source: Source) -> Path:
    """A plain copy that lasts as long as `source`."""
    folder = tempfile.mkdtemp(prefix="jitterlab-")
    weakref.finalize(source, shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder, source.path.name)
    with source.open() as packed, path.open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return path


def _chunks(run: Run, source: Source) -> Iterator[Chunk]:
    """Holding `source` keeps its unpacked copy in place."""
    for block in run.blocks(run.record.metric, also=("time_ns", "seq", "outcome")):
        yield Chunk(block.value_ns, block.time_ns, block.seq, outcome=block.outcome)
