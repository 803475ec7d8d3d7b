"""``run.json``: what a run is, and the proof of its labels. Light enough for Ansible actions."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, get_type_hints

from jitterlab.common.remarks import (
    STOPPED,
    Flag,
    Reason,
    Remark,
    blame,
    coded_flags,
    coded_problems,
)
from jitterlab.errors import InputError

FORMAT_VERSION = 1
RECORD_NAME = "run.json"
DATA_KINDS = ("samples", "histogram")
"""Of a run's files. Any other kind is an attachment."""
STATUSES = ("valid", "invalid", "skipped")
PARTS = ("wakeup", "send_path", "network", "turnaround", "receive_path")
"""A timestamped response, in the order of time."""
PARTS_WITHOUT_LOG = ("wakeup", "send_path", "remote", "receive_path")
"""Without the responder's log, network and turnaround are known only as their sum."""
METRICS = ("rtt", "wakeup", "period", "response", "latency", *PARTS[1:], "remote", "work")


@dataclass
class RunRecord:
    """One attempt at a cell, repeat and bench. ``publish_run`` fills in ``data`` and ``files``."""

    run: str
    status: str = "valid"
    reasons: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    origin: dict[str, Any] = field(default_factory=dict)
    metric: str = "latency"
    factors: dict[str, Any] = field(default_factory=dict)
    cell: str | None = None
    repeat: int | None = None
    bench: str | None = None
    started: str | None = None
    requested: dict[str, Any] = field(default_factory=dict)
    proof: dict[str, Any] = field(default_factory=dict)
    counts: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    files: list[dict[str, Any]] = field(default_factory=list)
    reason_codes: list[str] = field(default_factory=list)
    """The kind of each of the first ``reasons``. One without a code counts as a fault."""
    retry_of: list[str] = field(default_factory=list)
    """The earlier attempts at this cell and repeat that ended in a fault."""
    flag_codes: list[str] = field(default_factory=list)

    @property
    def coded_flags(self) -> list[Remark]:
        return coded_flags(self.flags, self.flag_codes)

    def has_flag(self, *flags: Flag) -> bool:
        return any(flag.code in flags for flag in self.coded_flags)

    def add_flags(self, *flags: Remark) -> None:
        every = [*self.coded_flags, *flags]
        self.flags, self.flag_codes = [f.text for f in every], [f.code for f in every]

    def reject(self, *reasons: Remark) -> None:
        """Make the run invalid, if there is any reason."""
        if reasons:
            self.status = "invalid"
            if len(self.reason_codes) == len(self.reasons):
                self.reason_codes = [*self.reason_codes, *(reason.code for reason in reasons)]
            self.reasons = [*self.reasons, *(reason.text for reason in reasons)]

    def to_json(self) -> str:
        document = {"format_version": FORMAT_VERSION, **asdict(self)}
        return json.dumps(document, indent=1, allow_nan=False) + "\n"


_FIELD_TYPES = {
    name: hint.__origin__ if getattr(hint, "__origin__", None) in (list, dict) else hint
    for name, hint in get_type_hints(RunRecord).items()
}


def is_fault(record: RunRecord) -> bool:
    """Whether a run that is not valid may have been spoilt by the system under test."""
    codes = record.reason_codes or _codes_from_prose(record)
    harmless = all(code in (Reason.STOPPED, Reason.OBSTACLE) for code in codes)
    return not (codes and harmless and len(codes) >= len(record.reasons))


def _codes_from_prose(record: RunRecord) -> list[str]:
    """For records that have no ``reason_codes``."""
    if record.status == "skipped":
        return [Reason.OBSTACLE] * len(record.reasons)
    texts = [str(reason).partition(": ")[2] for reason in record.reasons]
    return [reason.code for reason in blame(coded_problems(texts), STOPPED in texts)]


def check_version(path: Path, found: object, newest: int = FORMAT_VERSION) -> None:
    """Refuse a format that this release would misread."""
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{path}: no valid format version; it is damaged or not ours")
    if found > newest:
        raise InputError(
            f"{path} has format version {found}, and this jitterlab reads up to {newest}; "
            "upgrade jitterlab"
        )


def read_versioned(path: Path) -> dict[str, Any]:
    """Read a JSON object that has a ``format_version``."""
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    check_version(path, document.get("format_version") if isinstance(document, dict) else None)
    return dict(document)


def read_record(run_dir: Path) -> RunRecord:
    """Read one run's record. Keys that a later release added are ignored."""
    path = Path(run_dir) / RECORD_NAME
    document = read_versioned(path)
    if problem := record_problem(document):
        raise InputError(f"{path} is damaged: {problem}")
    return RunRecord(**{f.name: document[f.name] for f in fields(RunRecord) if f.name in document})


def record_problem(document: Mapping[str, Any]) -> str | None:
    """What is wrong with a record's fields, if anything."""
    for name in ("run", "status", "metric"):
        if name not in document:
            return f"'{name}' is missing"
    for name, kind in _FIELD_TYPES.items():
        if name in document and not isinstance(document[name], kind):
            return f"'{name}' has the wrong type"
    if document["status"] not in STATUSES:
        return f"the status '{document['status']}' is none of {', '.join(STATUSES)}"
    for entry in document.get("files", []):
        keys = ("path", "kind", "sha256")
        if not isinstance(entry, dict) or not all(isinstance(entry.get(k), str) for k in keys):
            return "an entry of 'files' lacks its path, kind or sha256"
        if not is_plain_name(entry["path"]):
            return f"the file '{entry['path']}' is not in the run's folder"
    return None


def is_plain_name(name: str) -> bool:
    """Whether ``name`` is one visible entry of a folder."""
    return bool(name) and not name.startswith(".") and not set(name) & set("/\\\0")


def visible_folders(folder: Path) -> list[Path]:
    """The folders in ``folder`` by name, without the dot-folders that hold drafts."""
    if not folder.is_dir():
        return []
    return sorted(p for p in folder.iterdir() if not p.name.startswith(".") and p.is_dir())


def run_folders(campaign_dir: Path) -> list[Path]:
    return [p for p in visible_folders(Path(campaign_dir)) if (p / RECORD_NAME).exists()]


def read_records(campaign_dir: Path) -> list[RunRecord]:
    """The records of a campaign's runs, by name. None if the campaign does not exist yet."""
    return [read_record(folder) for folder in run_folders(campaign_dir)]
