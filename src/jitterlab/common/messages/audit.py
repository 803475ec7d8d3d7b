"""What an audit reads on a host. None always means that it could not be read."""

from __future__ import annotations

from typing import TypedDict

UNLIMITED = -1


class Limits(TypedDict):
    user: str
    source: str
    rtprio: int | None
    memlock_bytes: int | None


class Power(TypedDict):
    governors: list[str] | None
    turbo: bool | None
    idle_exit_us: int | None
    """Of the deepest idle state that a CPU may enter."""


class Card(TypedDict):
    interface: str
    driver: str | None
    bus: str
    """``usb``, ``wireless``, ``none`` for an interface without a device, or else ``other``."""
    rx_usecs: int | None
    adaptive_rx: bool | None
    eee: bool | None
    aspm: bool | None
    irq_cpus: list[int] | None
    outranked_by: list[str] | None
    """Real-time threads that may keep its interrupt threads waiting."""


class Facts(TypedDict):
    release: str | None
    preempt_rt: bool | None
    debug_kernel: bool
    virtual: bool
    limits: Limits
    sysctls: dict[str, int | None]
    """One that the kernel does not have is left out."""
    fair_server_ns: int | None
    cpu_quota: bool | None
    cpu_count: int | None
    isolated: list[int] | None
    smt: bool | None
    clock_source: str | None
    clock_sources: list[str]
    power: Power
    huge_pages: str | None
    ksm: bool | None
    swap: bool | None
    rivals: dict[str, str] | None
    """What each running tuner does, by its name."""
    gpu_drivers: list[str]
    secure_boot: bool | None
    dkms: list[str] | None
    cards: list[Card]
