"""A run's proof: what each host showed of itself. It is stored as ``proof.ROLE`` in run.json."""

from __future__ import annotations

from typing import TypedDict

from jitterlab.common.messages.tuning import Reading

Versions = dict[str, str]
"""Of ``bios``, ``microcode``, ``distribution``, drivers and tools, where a host shows them."""


class MachineProof(TypedDict, total=False):
    cpu_model: str | None
    cpu_count: int | None
    virtual: bool
    emulated: bool


class KernelProof(TypedDict, total=False):
    release: str | None
    version: str
    machine: str
    preempt_rt: bool


class Thermal(TypedDict, total=False):
    millidegrees: dict[str, int]
    clock_khz: dict[str, int]
    throttle_count: int
    firmware_throttled: str  # A Raspberry Pi's bits, in hexadecimal.


class Snapshot(TypedDict, total=False):
    """The live kernel at one moment. A forecast has only the first two keys."""

    kernel: KernelProof
    cmdline: str
    cpus: dict[str, str]
    sysctls: dict[str, str]
    irqs: dict[str, str]  # The interrupts allowed on each set of CPUs, as {"0-3": "24,25"}.
    qdiscs: list[str]
    link: dict[str, str]
    thermal: Thermal
    rivals: list[str]  # The other tuners that are running.
    settings: list[Reading]


class ProbeProof(TypedDict, total=False):
    """What the kernel told the probe of itself: its ready line, which may have more keys."""

    policy: str
    priority: int
    cpus: list[int]
    memory_locked: bool
    socket_priority: int | None
    busy_poll_ns: int | None


class ProbeCounts(TypedDict, total=False):
    """The keys of jitterprobe's summary that the lab acts on. All of it is stored."""

    scheduled: int
    sent: int
    received: int
    replied: int
    late: int
    lost: int
    skipped: int
    missed_deadlines: int
    missed_launches: int
    missing_stamps: int
    early_replies: int
    p50_us: float | None
    p99_us: float | None
    max_us: float | None
    events_lost: int  # Of a watched loop.
    error: str | None
    interrupted: bool
    gave_up: bool  # No reply came at all, so it ended early.


class ProgramProof(TypedDict):
    """What ran in the probe's place, and for how long."""

    sha256: dict[str, str]
    planned_s: float
    seconds: float  # Until it ended, or was told to.
    status: int | None


class Achievement(TypedDict, total=False):
    seconds: float
    cpu_seconds: float
    context_switches: int
    disk_bytes: int
    rounds: int
    value: float
    workers: int
    bogo_ops: dict[str, int]
    bits_per_second: int
    port: int
    packets: int
    lost_packets: int


class LoadProof(TypedDict):
    name: str
    tool: str
    achieved: Achievement


class SpikeCounts(TypedDict, total=False):
    spikes: int
    kept: int
    lacking: list[str]  # The events that the kernel does not have.


class Throttling(TypedDict):
    """The work of one cgroup's CPU quota."""

    periods: int
    throttled_periods: int
    throttled_ns: int  # Summed over the CPUs.


class PlatformProof(TypedDict):
    """How the platform's counters grew while a run was measured."""

    window_ns: int
    steal_ns: dict[str, int] | None  # By CPU.
    cgroups: dict[str, Throttling] | None  # The runner's own and its ancestors, by path.
    probe_in_cgroups: bool  # A shielded probe leaves them.
    smi_count: int | None


class Proof(TypedDict, total=False):
    """Each key is there once the run has got that far."""

    host: str
    machine: MachineProof
    versions: Versions
    before: Snapshot
    after: Snapshot
    probe: ProbeProof
    program: ProgramProof
    loads: list[LoadProof]
    platform: PlatformProof
    trace: SpikeCounts
    counts: ProbeCounts  # The responder's.
