"""One run, read the same way from a run's folder or from a probe's output file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from jitterlab.common.files import sha256
from jitterlab.common.remarks import Flag, Reason
from jitterlab.errors import InputError
from jitterlab.store import cycles, pieces
from jitterlab.store.ledger import Ledger, LedgerEntry
from jitterlab.store.measurements import Chunk, Figures, Histogram, Outcome, Samples, Summary
from jitterlab.store.probefile import ProbeFile, open_probe_file
from jitterlab.store.record import METRICS, PARTS, PARTS_WITHOUT_LOG, RunRecord

_FIGURE_FIELDS = [field.name for field in fields(Figures) if field.name != "percentiles_ns"]


@dataclass
class Block:
    """Consecutive slots of a run. What was not asked for, or not recorded, is None."""

    value_ns: NDArray[np.int64]
    absent: NDArray[np.bool_] | None  # Slots whose value means nothing; None if there is none.
    seq: NDArray[np.int64] | None = None
    time_ns: NDArray[np.int64] | None = None
    thread: NDArray[np.int64] | None = None
    outcome: NDArray[np.int8] | None = None

    @property
    def values(self) -> NDArray[np.int64]:
        """The values of the slots that have one."""
        return self.value_ns if self.absent is None else self.value_ns.compress(~self.absent)


@dataclass(frozen=True, eq=False)
class Run:
    path: Path
    record: RunRecord
    campaign: str | None = None
    plan: Mapping[str, Any] | None = None  # campaign.json, if the whole campaign was opened.
    probe_file: ProbeFile | None = None
    entry: LedgerEntry | None = None  # Its line in the ledger. A probe's file has none.
    ledger: Ledger | None = None  # Its campaign's.
    opened: tuple[Ledger, ...] = ()  # Every campaign that was opened whole, this run's or not.

    @property
    def form(self) -> str | None:
        """``samples``, ``histogram`` or ``summary``; None for a run without data."""
        return self.record.data.get("form")

    @property
    def from_probe(self) -> bool:
        """Whether the samples are jitterprobe's, which accounts for every slot."""
        return "probe" in self.record.data

    @property
    def metrics(self) -> list[str]:
        """The metrics that the run holds or that follow from it, its own first."""
        held = filter(self._sources, [*METRICS, *self._log_columns])
        return list(dict.fromkeys([self.record.metric, *held]))

    @property
    def deadline_metric(self) -> str:
        """The time from when a slot was due, unless the user chose a log's column."""
        is_due_known = "response" in self.metrics and not self._log_columns
        return "response" if is_due_known else self.record.metric

    @property
    def _log_columns(self) -> dict[str, str]:
        """The stored column for each name of a latency column in a program's log."""
        return dict(self.record.origin.get("log_columns", {}))

    @property
    def parts(self) -> tuple[str, ...]:
        """The metrics that add up to the response time; none if the run has no timestamps."""
        return next((p for p in (PARTS, PARTS_WITHOUT_LOG) if all(map(self._sources, p))), ())

    @property
    def columns(self) -> list[str]:
        return list(self.record.data.get("columns", []))

    def blocks(self, metric: str, also: Sequence[str] = ()) -> Iterator[Block]:
        """Stream a metric in slot order, with those of the columns ``also`` that the run has."""
        sources = self._sources(metric)
        if not sources:
            raise InputError(f"{self.path} holds no samples of {metric}")
        extras = [name for name in also if name in self.columns]
        is_interval = "time_ns" in sources
        last_start: NDArray[np.int64] = np.empty(0, np.int64)
        for table in self._tables(list(dict.fromkeys([*sources, *extras]))):
            values, absent = _sum_of([table[name] for name in sources])
            if is_interval:
                values, absent, last_start = _intervals(values, absent, last_start)
            block = Block(values, absent, **{name: table[name].to_numpy() for name in extras})
            if metric in self._log_columns and absent is not None and block.outcome is not None:
                empty = absent & (block.outcome < int(Outcome.LOST))  # In this column alone.
                block.outcome = np.where(empty, np.int8(Outcome.LOST), block.outcome)
            yield block

    def blocks_with_response(self, metric: str) -> Iterator[tuple[Block, Block]]:
        """A probe's durations with their outcomes, and its response times, in one reading."""
        own, response = self._sources(metric), self._sources("response")
        for table in self._tables(list(dict.fromkeys([*own, *response, "time_ns", "outcome"]))):
            known = {name: table[name].to_numpy() for name in ("time_ns", "outcome")}
            first, second = (_sum_of([table[n] for n in names]) for names in (own, response))
            yield Block(*first, **known), Block(*second, **known)

    def side_by_side(self, metrics: Sequence[str]) -> Iterator[NDArray[np.int64]]:
        """Stream the slots that have all of these durations, as an array with a row for each."""
        recipes = [self._sources(metric) for metric in metrics]
        for table in self._tables(sorted({name for recipe in recipes for name in recipe})):
            sums = [_sum_of([table[name] for name in recipe]) for recipe in recipes]
            gaps = [absent for _, absent in sums if absent is not None]
            values = np.stack([values for values, _ in sums])
            yield values[:, ~np.any(gaps, axis=0)] if gaps else values

    def figures(self) -> list[Figures]:
        """What the tool itself said, for a histogram or a summary."""
        return [
            Figures(
                **{name: entry.get(name) for name in _FIGURE_FIELDS},
                percentiles_ns={float(p): ns for p, ns in entry.get("percentiles_ns", {}).items()},
            )
            for entry in self.record.data.get("figures", [])
        ]

    def histogram(self) -> Histogram:
        data = self.record.data
        counts: dict[int, dict[int, int]] = {thread: {} for thread in data["threads"]}
        for entry in self.record.files:
            if entry["kind"] == "histogram":
                for row in pieces.read_table(self.path, entry).to_pylist():
                    counts[row["thread"]][row["value_ns"]] = row["count"]
        return Histogram(data["bin_ns"], counts, self.figures(), data["limit_ns"])

    def attachments(self, kind: str) -> list[Path]:
        """The run's files of one kind, once their checksums are verified."""
        entries = [entry for entry in self.record.files if entry["kind"] == kind]
        for entry in entries:
            path = self.path / entry["path"]
            pieces.check_digest(path, sha256(path), entry)
        return [self.path / entry["path"] for entry in entries]

    def _sources(self, metric: str) -> list[str]:
        """The stored columns whose sum gives a metric, or the start times for ``period``."""
        recipes = [[self._log_columns.get(metric, f"{metric}_ns")]]
        if metric == "response":
            recipes += [["wakeup_ns", "rtt_ns"], ["wakeup_ns", "work_ns"]]
        elif metric == "remote":
            recipes += [["network_ns", "turnaround_ns"]]
        elif metric == "period" and self.from_probe:
            recipes += [["time_ns", "wakeup_ns"]]
        return next((recipe for recipe in recipes if set(recipe) <= set(self.columns)), [])

    def _tables(self, columns: list[str]) -> Iterator[pa.Table]:
        if self.probe_file:
            yield from (table for table in self.probe_file.tables() if len(table))
        else:
            entries = [entry for entry in self.record.files if entry["kind"] == "samples"]
            yield from pieces.read_tables(self.path, entries, columns)


def _sum_of(
    columns: Sequence[pa.ChunkedArray],
) -> tuple[NDArray[np.int64], NDArray[np.bool_] | None]:
    total = absent = None
    for column in columns:
        array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        if array.null_count:
            nulls = array.is_null().to_numpy(zero_copy_only=False)
            absent = nulls if absent is None else absent | nulls
        # Arrow's own memory, whatever it holds under the nulls: filling them costs a copy.
        values = np.frombuffer(array.buffers()[1], np.int64, len(array), 8 * array.offset)
        total = values if total is None else total + values
    return np.asarray(total), absent


def _intervals(
    starts: NDArray[np.int64], absent: NDArray[np.bool_] | None, last_start: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.bool_], NDArray[np.int64]]:
    """Each slot's time since the previous start. A skipped slot lengthens the next interval."""
    started = np.arange(len(starts)) if absent is None else np.flatnonzero(~absent)
    times = np.concatenate([last_start, starts[started]])
    known = started[1 - len(last_start) :]
    values, unknown = np.zeros_like(starts), np.ones(len(starts), bool)
    values[known], unknown[known] = np.diff(times), False
    return values, unknown, times[-1:]


def open_run(entry: LedgerEntry, ledger: Ledger | None = None) -> Run:
    folder, record = entry.folder, entry.record
    if record.data.get("form") not in (None, "samples", "histogram", "summary"):
        raise InputError(f"{folder} holds data of a form that is newer than this jitterlab")
    run = Run(folder, record, folder.resolve().parent.name, entry=entry, ledger=ledger)
    if run.form and cycles.lacks_account(record):
        _count_missing_cycles(run)
    return run


def _count_missing_cycles(run: Run) -> None:
    """Complete, in memory, the record of a program's run that was stored without that count."""
    record = run.record
    data: Samples | Histogram | Summary = Summary(run.figures())
    if run.form == "samples":
        blocks = run.blocks(record.metric, ["time_ns", "seq", "thread", "outcome"])
        data = Samples(Chunk(b.value_ns, b.time_ns, b.seq, b.thread, b.outcome) for b in blocks)
    elif run.form == "histogram":
        data = run.histogram()
    schedule = cycles.schedule_of(record)
    cycles.enter(cycles.reckon(data, schedule, record), schedule, record)


def open_probe_run(path: Path, responder_logs: Sequence[Path] = ()) -> Run:
    """A probe's file as a run. Its only proof is what the probe read back of itself."""
    source = open_probe_file(path, responder_logs)
    header, trailer = source.file.header, source.file.trailer
    started = header.get("started_unix_ns")
    record = RunRecord(
        run=path.name,
        origin={"kind": "measured", "tool": "jitterprobe"},
        metric=source.metric,
        started=_iso_time(started) if isinstance(started, int) else None,
        requested={"probe": {"mode": header["mode"], **header.get("settings", {})}},
        proof={"client": {"probe": header.get("observed", {})}},
        counts=trailer or {},
        data=source.description(),
    )
    if trailer is None:
        text = "the file is cut short: the probe was killed, or is still running"
        record.reject(Reason.INTERRUPTED.saying(text))
    elif not trailer.get("valid", True):
        text = str(trailer.get("error") or "the probe marked the run invalid")
        record.reject(Reason.FAULT.saying(text))
    if source.answers and source.answers.log.trailer is None:
        text = "the responder's log is cut short, so later slots lack parts"
        record.add_flags(Flag.RESPONDER_LOG_CUT.saying(text))
    return Run(path, record, probe_file=source)


def _iso_time(unix_ns: int) -> str:
    return datetime.fromtimestamp(unix_ns // 10**9, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
