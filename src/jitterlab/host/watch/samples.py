"""Writes a loop's slots as a probe's file, and keeps a histogram for when that grows too big."""

from __future__ import annotations

import json
import os
import struct
from array import array
from collections import Counter
from pathlib import Path
from typing import Any

from jitterlab.common.files import write_json
from jitterlab.common.messages.proof import ProbeCounts
from jitterlab.common.messages.watch import Responses
from jitterlab.common.shares import RESPONSES_NAME, SAMPLES_NAME

_OK, _LATE, _LOST, _SKIPPED, _TRAILER = 1, 2, 3, 4, 255
_RECORD = struct.Struct("<5q")
_COLUMNS = ["seq", "scheduled_ns", "sent_ns", "received_ns", "outcome"]
_BINS = 100_000


class CycleFile:
    """The file ends after ``most_bytes``. The counts and the histogram go on."""

    def __init__(self, folder: Path, header: dict[str, Any], most_bytes: float) -> None:
        self.folder, self.deadline_ns = folder, header["settings"]["deadline_ns"]
        self.seq = 0
        self._room = most_bytes // _RECORD.size
        self._outcomes: Counter[int] = Counter()
        self._bin_ns = 1000 * -(-4 * self.deadline_ns // (1000 * _BINS))
        self._bins = array("q", [0]) * (_BINS + 1)
        self._longest_ns = 0
        text = json.dumps({"mode": "cycle", "columns": _COLUMNS, **header}).encode()
        text += b" " * (-len(text) % 8)
        self._file = (folder / SAMPLES_NAME).open("wb")
        self._file.write(struct.pack("<8sII", b"JTRPROBE", 1, len(text)) + text)

    def add(self, due_ns: int, woke_ns: int, ended_ns: int) -> None:
        response_ns = ended_ns - due_ns
        self._bins[min(response_ns // self._bin_ns, _BINS)] += 1
        self._longest_ns = max(self._longest_ns, response_ns)
        self._put(due_ns, woke_ns, ended_ns, _LATE if response_ns > self.deadline_ns else _OK)

    def add_unfinished(self, due_ns: int, woke_ns: int) -> None:
        self._put(due_ns, woke_ns, 0, _LOST)

    def skip(self, after_ns: int, step_ns: int, slots: int) -> None:
        for slot in range(1, slots + 1):
            self._put(after_ns + slot * step_ns, 0, 0, _SKIPPED)

    def flush(self) -> None:
        self._file.flush()

    def counts(self) -> ProbeCounts:
        ok, late, lost, skipped = (self._outcomes[o] for o in (_OK, _LATE, _LOST, _SKIPPED))
        return ProbeCounts(
            scheduled=self.seq,
            sent=ok + late + lost,
            received=ok + late,
            late=late,
            lost=lost,
            skipped=skipped,
            missed_deadlines=late + lost + skipped,
            max_us=self._longest_ns / 1000,
        )

    def close(self, trailer: ProbeCounts) -> None:
        with self._file as file:
            if self.seq <= self._room:
                text = json.dumps(trailer).encode()
                file.write(_RECORD.pack(len(text), 0, 0, 0, _TRAILER) + text)
            else:
                write_json(self.folder / RESPONSES_NAME, self._responses())
            file.flush()
            os.fsync(file.fileno())

    def _put(self, due_ns: int, woke_ns: int, ended_ns: int, outcome: int) -> None:
        if self.seq < self._room:
            self._file.write(_RECORD.pack(self.seq, due_ns, woke_ns, ended_ns, outcome))
        self._outcomes[outcome] += 1
        self.seq += 1

    def _responses(self) -> Responses:
        return Responses(
            bin_ns=self._bin_ns,
            limit_ns=self._bin_ns * _BINS,
            bins=[(n * self._bin_ns, count) for n, count in enumerate(self._bins[:-1]) if count],
            overflows=self._bins[-1],
            max_ns=self._longest_ns,
        )
