"""What a runner is told, what it tells the other runners, and what it gives back."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

from jitterlab.common.messages.proof import ProbeCounts, Proof
from jitterlab.common.messages.tuning import Settings, TuningContext

OptionValues = dict[str, Any]
"""The probe's options that apply to one end. The catalog declares their names and types."""


class Rival(TypedDict):
    """The other end, which has the same CPUs in a lab of namespaces."""

    cpu: int | str | None
    spins: bool


class _Probe(TypedDict):
    options: OptionValues
    rivals: list[Rival]


class ProbeTask(_Probe, total=False):
    """jitterprobe has the first two keys, and a program that runs in its place the others."""

    argv: list[str]
    logs: bool  # Whether the responder keeps a log.
    command: list[str]
    values: dict[str, str | int | None]  # For the command's placeholders.
    duration_s: float


class Goal(TypedDict, total=False):
    """Where a command prints what it achieved, and how much is enough."""

    pattern: str
    at_least: float


class _Job(TypedDict):
    name: str
    heavy: bool
    risky: bool
    tool: Literal["stress-ng", "hackbench", "iperf3", "command"]
    args: list[str]
    user: str


class JobTask(_Job, total=False):
    """One program of a load: the keys of ``plan.loads.Job``, and where a stream goes."""

    needs: list[str]
    stressor: str
    workers: int
    scratch_mb: int
    direction: Literal["send", "receive"]
    rate: int
    min_share: float
    repeat: bool
    achieved: Goal
    address: str
    port: int
    serves: bool


class LoopTask(TypedDict, total=False):
    """Which loop of a user's program to watch. What is left out is found out."""

    thread: str
    period_ns: int
    deadline_ns: int
    threshold_ns: int
    length_ns: int  # How much of the time before the end it must account for.


class _TraceTask(TypedDict):
    role: str
    accounting: bool
    spikes: int
    buffer_kb: int
    spinning: bool


class TraceTask(_TraceTask, total=False):
    watch: LoopTask


class RunDescription(TypedDict):
    """The fields of a run's record that are known before it is measured."""

    run: str
    origin: dict[str, object]
    metric: str
    factors: dict[str, object]
    cell: str
    repeat: int
    bench: str
    retry_of: list[str]
    requested: dict[str, object]


class _RunTask(TypedDict):
    limit_s: float  # After which every program ends on its own timer.
    expected_s: float
    settle_s: float
    settings: Settings
    probe: ProbeTask | None
    jobs: list[JobTask]
    programs: list[str]
    bytes: int
    scratch_bytes: int


class RunTask(_RunTask, total=False):
    """What one host does for one run. The planner leaves ``run`` and ``record`` to the campaign."""

    trace: TraceTask
    run: str
    peers: list[str]  # The client's only, as is the record.
    record: RunDescription


class Peer(TypedDict):
    address: str
    port: int


class _RunnerPlan(TypedDict):
    campaign: str
    token: str
    role: str
    client: str | None  # Its address.
    peers: dict[str, Peer]
    context: TuningContext
    as_found: bool
    benches: int
    emulated: bool
    allow_risky: bool
    allow_tracing: bool
    env: dict[str, str]
    patience_s: float
    lifetime_s: float
    tasks: list[RunTask]


class RunnerPlan(_RunnerPlan, total=False):
    host: tuple[str, str, str, bool]
    """Added on the host: its name, home and bundle, and whether it is the controller."""


class Signal(TypedDict, total=False):
    """Between two runners. It only names a run of the receiver's own plan."""

    signal: Literal["ready", "heard", "done"]
    token: str
    run: str
    mac: str
    remarks: list[str]
    advice: str  # From a server that heard no request: how to open its firewall.


class News(TypedDict):
    """Of a run that has just ended, for the progress line."""

    run: str
    remarks: list[str]
    p50_us: float | None
    max_us: float | None
    missed_deadlines: int | None
    lost: int | None  # An older runner leaves out these two.
    skipped: int | None


class _Share(TypedDict):
    finished: bool
    boot_id: str
    started: str
    record: RunDescription | None  # The client's only.
    peers: list[str]
    obstacles: list[str]
    problems: list[str]
    flags: list[str]
    counts: ProbeCounts
    proof: Proof


class Share(_Share, total=False):
    """One host's share of one run: ``part.json``. An older runner's has no codes."""

    problem_codes: list[str]
    flag_codes: list[str]
    interruption: str  # Added when it is collected.
