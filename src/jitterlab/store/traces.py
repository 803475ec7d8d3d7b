"""A traced run's files: each host's accounting, and each host's trace of each spike."""

from __future__ import annotations

import gzip
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jitterlab.common.messages.watch import LoopFacts
from jitterlab.common.shares import ACCOUNTING_SUFFIX, TRACE_FACTS, TRACE_SUFFIX
from jitterlab.errors import InputError

if TYPE_CHECKING:
    from jitterlab.store.run import Run

_SUFFIXES = {"accounting": ACCOUNTING_SUFFIX, "trace": TRACE_SUFFIX}


@dataclass(frozen=True)
class Capture:
    """One host's view of one spike. Times are on that host's monotonic clock; 0 is never."""

    path: Path
    role: str
    seq: int
    delay_ns: int
    scheduled_ns: int
    sent_ns: int
    """When the client sent the request, or the responder its reply."""
    received_ns: int
    told_ns: int
    """When the client sent its notice of the spike, or the responder received it."""
    tid: int
    whole_from_ns: int
    idle_states: dict[str, tuple[int, str]]
    """By a state's number: the nanoseconds that leaving it is said to take, and its name."""
    loop: LoopFacts | None
    """Of a watched program's stall."""

    def lines(self) -> list[str]:
        """The kernel's events, in ftrace's text form."""
        return _read(self.path, whole=True)


def traced_files(folders: Iterable[Path]) -> dict[str, list[Path]]:
    """What tracing has left in the hosts' shares of a run, by the kind that it is stored as."""
    paths = sorted(path for folder in folders for path in folder.iterdir())
    return {kind: [p for p in paths if p.name.endswith(end)] for kind, end in _SUFFIXES.items()}


def read_accounting(run: Run) -> dict[str, dict[str, Any]]:
    """Each host's accounting, by role."""
    return {
        path.name.removeprefix("accounting-").removesuffix(ACCOUNTING_SUFFIX): json.loads(
            path.read_bytes()
        )
        for path in run.attachments("accounting")
    }


def read_captures(run: Run) -> list[Capture]:
    captures = []
    for path in run.attachments("trace"):
        heading = next((line for line in _read(path) if line.startswith(TRACE_FACTS)), "")
        try:
            facts = {"idle_states": {}, "loop": None} | json.loads(
                heading.removeprefix(TRACE_FACTS)
            )
            captures.append(Capture(path, *(facts[field.name] for field in fields(Capture)[1:])))
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{path} does not say which spike it is of") from None
    return captures


def _read(path: Path, whole: bool = False) -> list[str]:
    try:
        with gzip.open(path, "rt", encoding="utf-8", errors="replace", newline="\n") as file:
            return file.readlines(-1 if whole else 4096)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged: {error}") from None
