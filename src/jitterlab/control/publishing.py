"""Turns collected shares into stored runs."""

from __future__ import annotations

import tempfile
from collections.abc import Collection, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jitterlab._version import __version__
from jitterlab.common.files import read_json
from jitterlab.common.messages.runner import RunDescription, Share
from jitterlab.common.remarks import Reason
from jitterlab.common.shares import LOG_NAME, RESPONDER_LOG_NAME, SAMPLES_NAME, SHARE_NAME
from jitterlab.control.judging import judge
from jitterlab.control.session import Attempt, Session
from jitterlab.errors import InputError
from jitterlab.store.record import RunRecord, read_records
from jitterlab.store.traces import traced_files

if TYPE_CHECKING:
    from jitterlab.store.probefile import ProbeFile


def run_description(session: Session, bench: str, attempt: Attempt) -> RunDescription:
    """What a run's record says that is known before it is measured."""
    cell = attempt.slot.cell
    mode = cell.probe.mode
    by_probe = mode in ("ping", "cycle")
    metric = {"ping": "rtt", "command": "latency"}.get(mode, "wakeup")
    tool, metric = ("watch", "wakeup") if cell.probe.watches else (mode, metric)
    period = {"period_is_stated": "period" in cell.probe.model_fields_set}
    return {
        "run": attempt.run,
        "origin": {
            "kind": "measured",
            "tool": "jitterprobe" if by_probe else tool,
            "lab": session.lab,
            "link": session.benches[bench].link,
            "jitterlab": __version__,
            **(period if mode == "command" else {}),
        },
        "metric": "period" if mode == "cycle" and cell.probe.sleep == "relative" else metric,
        "factors": cell.factors,
        "cell": cell.id,
        "repeat": attempt.slot.repeat,
        "bench": bench,
        "retry_of": session.retry_of.get(attempt.run, []),
        "requested": cell.requested | {"requirement": session.campaign["requirement"]},
    }


class Publisher:
    def __init__(self, session: Session) -> None:
        self.session = session

    def publish_bench(self, bench: str, collected: Collection[str]) -> None:
        """Store each run whose shares are all here. ``collected``: the roles with none to come."""
        incoming = self.session.incoming
        with incoming.locked(f"bench-{bench}"):
            for run, folders in incoming.shares(bench).items():
                shares: dict[str, Share] = {
                    role: read_json(folder / SHARE_NAME) for role, folder in folders.items()
                }
                roles = ["client", *(shares["client"]["peers"] if "client" in shares else [])]
                stored = (self.session.raw / run).exists()
                if not stored and not all(role in shares or role in collected for role in roles):
                    continue
                if not stored and "client" in shares:
                    self.store(judge(shares), folders)
                incoming.discard(bench, run)

    def store(self, record: RunRecord, folders: Mapping[str, Path] | None = None) -> None:
        """``folders`` has the hosts' shares by role."""
        from jitterlab.control.programlog import read_log  # These bring in pyarrow, which is slow.
        from jitterlab.store.publish import publish_run

        if record.status == "skipped" and _skip_key(record) in self._skipped:
            return
        folders = folders or {}
        files, traced = folders.get("client"), traced_files(folders.values())
        samples, log = (files / name if files else None for name in (SAMPLES_NAME, LOG_NAME))
        source = next((path for path in (samples, log) if path and path.exists()), None)
        publish = partial(publish_run, self.session.raw, record, attachments=traced)
        if source is None:
            publish()
            return
        scratch = tempfile.TemporaryDirectory(prefix=".log-", dir=source.parent)
        try:
            if source == samples:
                logs = {"log": [log]} if log and log.exists() else {}
                joined = _joined(record, source, folders.get("server"))
                publish(probe_file=joined, attachments=traced | logs)
            else:
                data = read_log(record, source, Path(scratch.name))
                publish(data=data, attachments={**traced, "log": [source]})
        except InputError as error:
            reason = str(error).replace(f"{scratch.name}/", "")
            record.reject(Reason.FAULT.saying(reason.replace(str(source), source.name)))
            publish(attachments={**traced, "unreadable": [source]})
        finally:
            scratch.cleanup()

    @cached_property
    def _skipped(self) -> set[tuple[Any, ...]]:
        return {_skip_key(r) for r in read_records(self.session.raw) if r.status == "skipped"}


def _skip_key(record: RunRecord) -> tuple[Any, ...]:
    """A rerun that skips a slot for the same reasons adds no second run."""
    return record.cell, record.repeat, record.bench, *record.reasons


def _joined(record: RunRecord, samples: Path, servers: Path | None) -> Path | ProbeFile:
    """The samples with the responder's log. Without a usable log they are still kept."""
    from jitterlab.store.probefile import open_probe_file

    log = servers / RESPONDER_LOG_NAME if servers else None
    if not (log and log.exists()):
        return samples
    try:
        joined = open_probe_file(samples, [log])
        if joined.answers:
            return joined
        problem = "the responder's log has none of this run's requests"
    except InputError as error:
        problem = str(error).replace(str(log), log.name).replace(str(samples), samples.name)
    if record.status == "valid":
        record.reject(Reason.FAULT.saying(problem))
    return samples
