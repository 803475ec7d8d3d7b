"""What the controller and a host say to each other during a campaign."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypedDict

from jitterlab.common.messages.boot import Forecast
from jitterlab.common.messages.runner import News
from jitterlab.common.messages.tuning import Settings, TuningContext

REPORT_MARK = "jitterlab-report:"
"""Sets a progress report apart from whatever else the login prints."""


class HostClaim(TypedDict):
    """Reserves a host for one campaign. The host keeps it as ``claim.json``."""

    campaign: str
    id: str
    owner: str
    since: str


class Needs(TypedDict):
    """What a campaign will ask of a host."""

    context: TuningContext
    stages: list[Settings]
    programs: list[str]
    xdp: bool
    as_found: bool


class Survey(TypedDict):
    held: bool
    """Whether the campaign had the host already."""
    running: bool
    leftovers: bool
    """Whether there are runs to collect, or will be."""
    room_bytes: int
    """The space for runs, once those are collected."""
    obstacles: list[list[str]]
    """By stage, as are the forecasts."""
    forecasts: list[Forecast]
    provisioned: bool
    built: bool
    missing: list[str]


class SpooledFile(TypedDict):
    bytes: int
    sha256: str


class SpooledRun(TypedDict):
    files: dict[str, SpooledFile]
    interruption: str | None
    """Why the run is unfinished."""


class Listing(TypedDict):
    held: bool
    """Whether the campaign has the host. If not, it has no runs there."""
    runs: dict[str, SpooledRun]
    blocks: list[str]
    """The first of the runs' ``batches``, which is often the only one."""


class Range(NamedTuple):
    """Bytes of a spooled file. They travel as a *block*: deflated, and in base64."""

    run: str
    file: str
    offset: int
    length: int


def batches(runs: Mapping[str, SpooledRun], batch_bytes: int) -> Iterator[list[Range]]:
    """Every file's bytes in order. Small files share a batch, and large ones take several."""
    batch: list[Range] = []
    size = 0
    for run, entry in runs.items():
        for name, file in entry["files"].items():
            for offset in range(0, file["bytes"], batch_bytes):
                batch.append(Range(run, name, offset, min(batch_bytes, file["bytes"] - offset)))
                size += batch[-1].length
                if size >= batch_bytes:
                    yield batch
                    batch, size = [], 0
    if batch:
        yield batch


class Report(TypedDict, total=False):
    """The answer to the sleeping call."""

    news: list[News]
    done: int
    """Absent if it is not the runner that answers."""
    finished: bool
    halt: str | None
    """Why the runner ended early."""
    halt_code: str | None
