"""What the controller asks of a host's tuning, and what it is told."""

from __future__ import annotations

from typing import Literal, TypedDict

from jitterlab.common.catalog.settings import Settings as Settings

CONTROLLER_REFUSAL = (
    "host-wide tuning would change the controller's own kernel; use the VM lab or another "
    "machine, or set allow_controller_tuning=true"
)

State = Literal["applied", "unsupported", "drifted", "reboot-needed"]
TrialState = Literal["starting", "waiting", "kept", "failed", "rolled-back"]


class TuningContext(TypedDict, total=False):
    """What the inventory says of a host's test link and CPUs."""

    interface: str | None
    address: str | None
    prefix: int | None
    peer_address: str | None
    isolated_cpus: int | str | list[int] | None
    housekeeping_cpus: int | str | list[int] | None
    allow_controller_tuning: bool
    device_interrupts: list[int]  # Added on the host, for a cell that measures a card.
    any_queue: bool  # Added on the host, for a probe that steering or the first class misses.
    taken_from: list[str]  # Stored by provisioning: the managers that must leave the link alone,
    rivals: list[str]  # and the tuners that it stops.


class TuningRequest(TypedDict):
    """Without a name it stands for the host as first found or, to verify, as provisioned."""

    name: str
    settings: Settings
    section: str | None  # The only section that is replaced.
    context: TuningContext


class _Reading(TypedDict):
    name: str
    wanted: object  # None for what is left of another profile.
    found: object
    state: State


class Reading(_Reading, total=False):
    """One setting as the live kernel has it."""

    note: str


class Diff(TypedDict):
    """The value of each setting that changes, as ``--diff`` shows it."""

    before: dict[str, str]
    after: dict[str, str]


class Preflight(TypedDict):
    """What a request takes, once every guard has let it pass."""

    tools: list[str]
    modules: list[str]
    kernel: str | None
    cmdline: list[str]
    boot: bool
    boot_changes: list[str]
    reboot: bool
    changes: list[str]


class TuningResult(TypedDict, total=False):
    """Of a change to the live settings. Until a trial is kept there are no readings."""

    changed: bool
    changes: list[str]
    diff: Diff
    readings: list[Reading]
    cautions: list[str]
    trial: TrialState
    error: str


class Verification(TypedDict):
    profile: str
    readings: list[Reading]
