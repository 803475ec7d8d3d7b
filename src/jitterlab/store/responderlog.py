"""The log of ``jitterprobe respond --output``, and its join with a run's requests by sequence."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jitterlab.errors import InputError
from jitterlab.store.measurements import Outcome
from jitterlab.store.recordfile import RecordFile, Records, open_record_file

_Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Answers:
    """Where a log has one run's requests. They may be in any order, twice, or among others'."""

    log: RecordFile
    nonce: int
    spans: list[tuple[int, int, int]]  # A block's offset, and its least and greatest sequence.

    def turnarounds(
        self, sequences: _Ints, wanted: NDArray[np.bool_]
    ) -> tuple[_Ints, NDArray[np.bool_]]:
        """The time from each wanted request's arrival to its first reply, and which are known."""
        times, known = np.zeros(len(sequences), np.int64), np.zeros(len(sequences), bool)
        rows = np.flatnonzero(wanted)
        for offset, least, greatest in self.spans:
            if not len(rows) or greatest < sequences[rows[0]] or least > sequences[rows[-1]]:
                continue
            _, records = next(self.log.blocks(offset))
            own = _replies(records, self.nonce)
            _, here, there = np.intersect1d(
                sequences[rows], records["seq"][own], return_indices=True
            )
            arrived, left = (records[name][own[there]] for name in ("rx_stamp_ns", "tx_stamp_ns"))
            times[rows[here]], known[rows[here]] = left - arrived, (arrived != 0) & (left != 0)
            rows = np.delete(rows, here)
        return times, known


def find_answers(path: Path, nonce: int) -> Answers | None:
    """Index a log in one pass. None if it has no reply to the run with this nonce."""
    log = open_record_file(path)
    if not log.is_responders:
        raise InputError(f"{path} is not a responder's log")
    spans = [
        (offset, int(own.min()), int(own.max()))
        for offset, records in log.blocks()
        if len(own := records["seq"][_replies(records, nonce)])
    ]
    if spans and not log.header.get("settings", {}).get("timestamps"):
        raise InputError(f"{path} has no timestamps; run the responder with --timestamps")
    return Answers(log, nonce, spans) if spans else None


def logs_among(paths: Iterable[Path]) -> list[Path]:
    """What cannot be read as a log is left to whoever opens the other files."""
    logs = []
    for path in paths:
        with contextlib.suppress(OSError, InputError):
            if path.is_file() and open_record_file(path).is_responders:
                logs.append(path)
    return logs


def refuse_unjoined(logs: Iterable[Path], joined: Collection[Answers | None]) -> None:
    used = {answers.log.path.resolve() for answers in joined if answers}
    for log in logs:
        if log.resolve() not in used:
            raise InputError(
                f"{log} is a responder's log, and answered none of the other files; give it "
                "together with the file of the `jitterprobe ping --timestamps` that it answered"
            )


def _replies(records: Records, nonce: int) -> NDArray[np.intp]:
    return np.flatnonzero((records["nonce"] == nonce) & (records["outcome"] == Outcome.OK))
