"""Adding files to a campaign as runs: all of them, or none."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from jitterlab.common.files import sync_folder
from jitterlab.common.remarks import Reason
from jitterlab.errors import InputError
from jitterlab.importers import read_file
from jitterlab.importers.base import Imported, Options
from jitterlab.store.probefile import open_probe_file
from jitterlab.store.publish import publish_run
from jitterlab.store.record import RECORD_NAME, RunRecord, read_records
from jitterlab.store.responderlog import logs_among, refuse_unjoined

_MAX_NAME_LENGTH = 50  # Four bytes a character still fit into a file name.


@dataclass(frozen=True)
class Result:
    file: Path
    record: RunRecord
    is_new: bool


def import_files(files: Sequence[Path], campaign: Path, options: Options) -> list[Result]:
    """Store one run a file, unless the campaign has it already.

    A responder's log is joined to the probe files that it answered.
    """
    if campaign.is_file() or (campaign / RECORD_NAME).exists():
        kind = "a file" if campaign.is_file() else "a run"
        raise InputError(f"{campaign} is {kind}; --out names the folder of a campaign")
    known = read_records(campaign)
    logs = logs_among(files)
    results, joined = [], []
    with _staging(campaign) as stage:
        for file in (file for file in files if file not in logs):
            imported = read_file(file, **asdict(options))
            source = open_probe_file(imported.probe_file, logs) if imported.probe_file else None
            joined.append(source.answers if source else None)
            record = _earlier_import(file, imported, known)
            is_new = record is None
            if record is None:
                record = _record(_free_name(file, [campaign, stage]), file, imported)
                publish_run(
                    stage, record, data=None if source else imported.data, probe_file=source
                )
                known.append(record)
            elif joined[-1] and record.data and "responder" not in record.data:
                raise InputError(
                    f"{file} is in the campaign already as the run '{record.run}', without its"
                    " responder's log; delete that run's folder to import it anew"
                )
            results.append(Result(file, record, is_new))
        refuse_unjoined(logs, joined)
    return results


@contextmanager
def _staging(campaign: Path) -> Iterator[Path]:
    """A hidden folder whose runs move into the campaign once every file has been read."""
    made = [folder for folder in (campaign, *campaign.parents) if not folder.exists()]
    campaign.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=".import-", dir=campaign))
    try:
        yield stage
        for run in sorted(stage.iterdir()):
            run.rename(campaign / run.name)
        for folder in (campaign, *(folder.parent for folder in made)):
            sync_folder(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        for folder in made:
            with suppress(OSError):  # Only an empty one goes.
                folder.rmdir()


def _earlier_import(file: Path, imported: Imported, known: list[RunRecord]) -> RunRecord | None:
    """The run made from the same content and column, under whatever file name."""
    now = imported.options
    for record in known:
        before = record.origin.get("options", {})
        if record.origin.get("sha256") != imported.sha256 or before.get("column") != now.column:
            continue
        if before.get("unit") != now.unit or now.decimal not in (None, before.get("decimal")):
            raise InputError(
                f"{file} is in the campaign already as the run '{record.run}', read with another"
                " --unit or --decimal; delete that run's folder to import it anew"
            )
        return record
    return None


def _free_name(file: Path, folders: list[Path]) -> str:
    stem = Path(re.sub(r"(?i)\.gz$", "", file.name)).stem
    stem = re.sub(r"[^\w.+-]+", "-", stem)[:_MAX_NAME_LENGTH].strip(".-") or "run"
    name, number = stem, 1
    while any((folder / name).exists() for folder in folders):
        number += 1
        name = f"{stem}-{number}"
    return name


def _record(name: str, file: Path, imported: Imported) -> RunRecord:
    """Notes and counts are shared, not copied: reading the samples adds to them."""
    return RunRecord(
        run=name,
        status="invalid" if imported.reasons else "valid",
        reasons=imported.reasons,
        reason_codes=[Reason.FAULT.value] * len(imported.reasons),
        flags=imported.flags,
        flag_codes=imported.flags,
        origin={
            "kind": "imported",
            "tool": imported.tool,
            "file": file.name.encode(errors="replace").decode(),
            "sha256": imported.sha256,
            "options": asdict(imported.options),
            "notes": imported.notes,
        },
        metric=imported.metric,
        started=imported.started,
        requested={"probe": imported.settings} if imported.settings else {},
        proof=imported.proof,
        counts=imported.counts,
    )
