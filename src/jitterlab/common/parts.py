"""Names in a host's part of a run that the host and the controller must agree on."""

from __future__ import annotations

from typing import TypedDict

PART_NAME = "part.json"
SAMPLES_NAME = "samples.bin"
RESPONDER_LOG_NAME = "responder.bin"
LOG_NAME = "latency.log"
ACCOUNTING_SUFFIX = ".accounting.json"
TRACE_SUFFIX = ".ftrace.gz"
TRACE_FACTS = "# jitterlab: "
"""Starts the line of a spike's trace that says which spike it is."""
STOPPED = "the campaign was stopped"


class ProgramProof(TypedDict):
    """``proof.ROLE.program``: what ran in the probe's place, and for how long."""

    sha256: dict[str, str]
    planned_s: float
    seconds: float
    """Until it ended, or was told to."""
    status: int | None
