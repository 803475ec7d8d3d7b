"""The output file of ``jitterprobe ping`` or ``cycle``, in the store's columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from jitterlab.errors import InputError
from jitterlab.store.measurements import Outcome
from jitterlab.store.recordfile import RecordFile, Records, open_record_file
from jitterlab.store.responderlog import Answers, find_answers

_TIMES = ("seq", "scheduled_ns", "sent_ns", "received_ns", "outcome")
_STAMPS = ("packet_seq", "tx_stamp_ns", "rx_stamp_ns")


@dataclass(frozen=True)
class ProbeFile:
    file: RecordFile
    answers: Answers | None = None  # The responder's side of the same round trips.

    @property
    def metric(self) -> str:
        return "wakeup" if self.file.header["mode"] == "cycle" else "rtt"

    @property
    def columns(self) -> list[str]:
        """The names of the columns that ``tables`` yields."""
        none = dict.fromkeys(self.file.header["columns"], np.zeros(0, np.int64))
        return list(self._convert(none).column_names)

    def description(self) -> dict[str, Any]:
        """The ``data`` part of a run's record."""
        described = {
            "form": "samples",
            "columns": self.columns,
            "probe": self.file.header,
            "complete": self.file.trailer is not None,
        }
        return described | ({"responder": self.answers.log.header} if self.answers else {})

    def tables(self) -> Iterator[pa.Table]:
        """The samples, up to the last whole record."""
        return (self._convert(records) for _, records in self.file.blocks())

    def _convert(self, records: Records) -> pa.Table:
        """Keep differences in place of the later timestamps: they are small, and lose nothing."""
        seq, scheduled, sent, received, outcome = (records[name] for name in _TIMES)
        elapsed = "work_ns" if self.file.header["mode"] == "cycle" else "rtt_ns"
        stamped = _is_stamped(self.file)
        known = _TIMES + _STAMPS * stamped
        return pa.table(
            {
                **{name: values for name, values in records.items() if name not in known},
                "seq": seq,
                "time_ns": scheduled,
                "wakeup_ns": pa.array(sent - scheduled, mask=outcome == Outcome.SKIPPED),
                elapsed: pa.array(received - sent, mask=outcome >= Outcome.LOST),
                **(self._parts(records) if stamped else {}),
                "outcome": outcome.astype(np.int8),
            }
        )

    def _parts(self, records: Records) -> dict[str, pa.Array]:
        """Each part is a difference on one host's clock. A stamp that never came is 0."""
        packet, left, arrived = (records[name] for name in _STAMPS)
        answered = records["outcome"] < Outcome.LOST
        has_left, has_arrived = answered & (left != 0), answered & (arrived != 0)
        parts = {
            "send_path_ns": (left - records["sent_ns"], has_left),
            "remote_ns": (arrived - left, has_left & has_arrived),
            "receive_path_ns": (records["received_ns"] - arrived, has_arrived),
        }
        if self.answers:
            remote, has_remote = parts.pop("remote_ns")
            turnaround, found = self.answers.turnarounds(packet, answered)
            parts["network_ns"] = (remote - turnaround, has_remote & found)
            parts["turnaround_ns"] = (turnaround, found)
        return {name: pa.array(values, mask=~known) for name, (values, known) in parts.items()}


def open_probe_file(path: Path, responder_logs: Sequence[Path] = ()) -> ProbeFile:
    """Read the header and the trailer, and join whichever log answered this run."""
    file = open_record_file(path)
    if file.is_responders:
        raise InputError(
            f"{path} is a responder's log; give it together with the file of the "
            "`jitterprobe ping --timestamps` that it answered"
        )
    nonce = file.header.get("nonce")
    if not (_is_stamped(file) and isinstance(nonce, int)):
        return ProbeFile(file)
    found = (find_answers(log, nonce) for log in responder_logs)
    return ProbeFile(file, next(filter(None, found), None))


def _is_stamped(file: RecordFile) -> bool:
    return set(_STAMPS) <= set(file.header["columns"])
