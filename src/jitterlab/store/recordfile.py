"""What jitterprobe writes in any mode: a JSON header, little-endian records, a JSON trailer."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from jitterlab.errors import InputError
from jitterlab.store.measurements import Outcome
from jitterlab.store.record import check_version

MAGIC = b"JTRPROBE"
_VERSION = 1
_PREAMBLE = struct.Struct("<8sII")
_RESPONDER_MODE = "respond"
_SLOT_COLUMNS = {"seq", "scheduled_ns", "sent_ns", "received_ns", "outcome"}
_RESPONDER_COLUMNS = {"seq", "nonce", "rx_stamp_ns", "tx_stamp_ns", "outcome"}
_END_MARK = 255
_MAX_JSON_BYTES = 1 << 20
BLOCK_ROWS = 1 << 18

Records = dict[str, NDArray[np.int64]]  # By column.


class NoHeaderError(InputError):
    """The probe died before its header was on disk, so the file holds no sample."""


@dataclass(frozen=True)
class RecordFile:
    path: Path
    header: dict[str, Any]
    trailer: dict[str, Any] | None  # None: the file was cut short.
    start: int
    end: int

    @property
    def is_responders(self) -> bool:
        return bool(self.header["mode"] == _RESPONDER_MODE)

    def blocks(self, start: int | None = None) -> Iterator[tuple[int, Records]]:
        """Each block's offset and records, from a block's offset up to the last whole record."""
        names = self.header["columns"]
        record_bytes = 8 * len(names)
        with self.path.open("rb") as file:
            for offset in range(
                file.seek(start or self.start), self.end, BLOCK_ROWS * record_bytes
            ):
                raw = file.read(min(BLOCK_ROWS * record_bytes, self.end - offset))
                words = len(raw) // record_bytes * len(names)
                records = np.frombuffer(raw, "<i8", words).reshape(-1, len(names))
                outcomes = records[:, names.index("outcome")]
                others = np.flatnonzero((outcomes < Outcome.OK) | (outcomes > Outcome.SKIPPED))
                whole = others[0] if len(others) else len(records)
                # After a power cut, zeros or half a trailer may follow the last record.
                if len(others) and (
                    self.trailer is not None or outcomes[whole] not in (0, _END_MARK)
                ):
                    at = offset + whole * record_bytes
                    raise InputError(f"{self.path} is damaged: no valid record at byte {at}")
                yield offset, dict(zip(names, records[:whole].T, strict=True))
                if len(others):
                    return


def is_probe_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def open_record_file(path: Path) -> RecordFile:
    """Read the header and the trailer. The records are read on demand."""
    with path.open("rb") as file:
        header = _read_header(path, file)
        start = file.tell()
        trailer, end = _find_trailer(file, start, header["columns"])
    return RecordFile(path, header, trailer, start, end)


def _read_header(path: Path, file: BinaryIO) -> dict[str, Any]:
    cut_short = NoHeaderError(f"{path} ends inside its header, so it holds no sample")
    preamble = file.read(_PREAMBLE.size)
    if len(preamble) < _PREAMBLE.size or not any(preamble):
        raise cut_short
    magic, version, length = _PREAMBLE.unpack(preamble)
    if magic != MAGIC:
        raise InputError(f"{path} is not a jitterprobe file")
    check_version(path, version, _VERSION)
    raw = file.read(min(length, _MAX_JSON_BYTES))
    if len(raw) < length <= _MAX_JSON_BYTES:
        raise cut_short
    header = _json_object(raw) or {}
    columns = header.get("columns")
    needed = _RESPONDER_COLUMNS if header.get("mode") == _RESPONDER_MODE else _SLOT_COLUMNS
    if not (
        isinstance(columns, list)
        and all(isinstance(name, str) for name in columns)
        and len(set(columns)) == len(columns)
        and needed <= set(columns)
        and isinstance(header.get("mode"), str)
        and isinstance(header.get("settings", {}), dict)
    ):
        raise InputError(f"{path} is damaged: its header does not describe its records")
    return header


def _find_trailer(
    file: BinaryIO, start: int, columns: list[str]
) -> tuple[dict[str, Any] | None, int]:
    """The trailer, if it is whole, and where the records end."""
    record_bytes = 8 * len(columns)
    size = file.seek(0, 2)
    first = start + max(0, size - start - _MAX_JSON_BYTES) // record_bytes * record_bytes
    file.seek(first)
    tail = file.read(size - first)
    words = len(tail) // record_bytes * len(columns)
    records = np.frombuffer(tail, "<i8", words).reshape(-1, len(columns))
    for index in np.flatnonzero(records[:, columns.index("outcome")] == _END_MARK):
        text = tail[(index + 1) * record_bytes :]
        if len(text) == records[index, columns.index("seq")]:
            return _json_object(text), first + int(index) * record_bytes
    return None, size


def _json_object(raw: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(raw.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
