"""The flags and reasons of a run. People read a remark's text, and programs its code."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

STOPPED = "the campaign was stopped"


class Flag(str, Enum):
    """What a reader should know of a run, although it is valid."""

    THROTTLED = "throttled"  # A host's CPU was slowed for heat or power.
    TRACED = "traced"  # Tracing has added to the latency.
    NO_FOOTER = "no-footer"  # Another tool's file may not show all that happened.
    UNCOUNTED = "uncounted"  # A program's missing cycles cannot be counted.
    UNSUPPORTED = "unsupported"  # A host lacks a setting of its profile.
    IRQS_MOVED = "irqs-moved"  # Interrupts changed their CPUs.
    LINK_RESET = "link-reset"  # The link changed, as it may when an XDP program comes or goes.
    VISITED = "visited"  # The controller called a host while it measured.
    LOAD_SLEPT = "load-slept"  # A load did nothing that its host could see.
    LEFT_TO_COMMAND = "left-to-command"  # Only the user's program can act on a probe option.
    UNOBSERVED = "unobserved"  # A program ended before its scheduling was read.
    ENDED_EARLY = "ended-early"  # A program took less than half of its time.
    FAILED_STOPPING = "failed-stopping"  # A server answered its stop with an error code.
    MISSING_STAMPS = "missing-stamps"  # Some round trips lack a timestamp.
    EARLY_REPLIES = "early-replies"  # Some replies came before their request's launch time.
    RESPONDER_LOG_CUT = "responder-log-cut"  # Later round trips cannot be split into parts.
    EVENTS_LOST = "events-lost"  # The kernel's buffer lost events of a watched loop.
    UNWATCHED = "unwatched"  # A watched loop does not account for all of its run.
    SLOW_PACE = "slow-pace"  # A watched loop lost slots by being a little slow all the time.
    TRACES_LOST = "traces-lost"  # Some stalls of a watched loop have no trace.
    OTHER = "other"  # It was stored without a code.

    def saying(self, text: str | None = None) -> Remark:
        """Without a text it is a mark: one word, which tables and plots show beside the run."""
        return Remark(self.value, text or self.value)


class Reason(str, Enum):
    """Why a run is invalid or skipped. All but the first two may be the system's own fault."""

    STOPPED = "stopped"  # By the user.
    OBSTACLE = "obstacle"  # The lab cannot do the cell.
    INTERRUPTED = "interrupted"  # By a reboot or a dead runner.
    LINK = "link"  # It went down or changed.
    MISMATCH = "mismatch"  # The proof does not bear the labels out.
    FAULT = "fault"
    CUT_SHORT = "cut-short"  # Only in a share. It is stored as ``stopped`` or ``fault``.

    def saying(self, text: str) -> Remark:
        return Remark(self.value, text)


class Remark(NamedTuple):
    code: str
    text: str

    @property
    def is_mark(self) -> bool:
        return self.text == self.code


def blame(reasons: Sequence[Remark], stopped: bool) -> list[Remark]:
    """What was cut short is put down to the user's stop, if there was one."""
    cause = Reason.STOPPED if stopped else Reason.FAULT
    return [cause.saying(r.text) if r.code == Reason.CUT_SHORT else r for r in reasons]


# Records and shares of older releases have no codes. Only here is their wording read.


def coded_flags(texts: Sequence[str], codes: Sequence[str]) -> list[Remark]:
    if len(codes) != len(texts):
        codes = [Flag.OTHER.value if " " in text else text for text in texts]
    return list(map(Remark, codes, texts))


def coded_problems(texts: Sequence[str], codes: Sequence[str] = ()) -> list[Remark]:
    """Of a share."""
    if len(codes) == len(texts):
        return list(map(Remark, codes, texts))
    return [_by_wording(text).saying(text) for text in texts]


def _by_wording(problem: str) -> Reason:
    if problem.startswith(("the probe was interrupted after", "lost touch with the client")):
        return Reason.CUT_SHORT
    return Reason.STOPPED if problem == STOPPED else Reason.FAULT
