"""The claims, as numeric tests."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd

from jitterlab.studies.claims import Check, Claim, Equipment
from jitterlab.studies.gutierrez2018.cells import (
    AFFINITIES,
    DEADLINE_US,
    FIFO,
    ISOLATION,
    LOADS,
    NORMAL,
    PINNED,
    PROFILES,
    STOCK,
    UNTUNED,
)
from jitterlab.studies.sheet import Sheet

_OVERLOAD = "rx-overload"
_TRAFFIC = ["tx-traffic", "rx-traffic"]
_SLOTS_TO_SEE_MISSES = 100_000  # The paper saw 29 in 1,200,000.
_BOARDS = Equipment(
    "Two machines that boot a stock and an RT kernel, cards with several queues, a switch that "
    "passes a VLAN, and a third host for traffic",
    "gutierrez2018",
)
_TRACED = Equipment(
    "Two machines with both kernels, a traffic host, and bpftrace on the server",
    "gutierrez2018-accounting",
)
_LOCAL = Equipment("Any Linux PC, as the local lab", "gutierrez2018-local")


def _ratio(figure: str, over: str, under: str, load: Any, sheet: Sheet) -> pd.Series[float]:
    return sheet.get(figure, profile=over, load=load) / sheet.get(figure, profile=under, load=load)


def _worst(profile: str, load: Any, sheet: Sheet) -> pd.Series[float]:
    return sheet.get("max", profile=profile, load=load)


def _misses(profile: str, sheet: Sheet) -> pd.Series[float]:
    return sheet.get("misses", sum, _SLOTS_TO_SEE_MISSES, profile=profile, load=_TRAFFIC) / 2


def _growth(figure: str, profile: str, over: Any, under: str, sheet: Sheet) -> pd.Series[float]:
    loaded, base = (sheet.get(figure, profile=profile, load=load) for load in (over, under))
    return loaded / base


def _ksoftirqd_share(profile: str, sheet: Sheet) -> pd.Series[float]:
    return sheet.get("ksoftirqd_share", accounting="server", profile=profile, load=_OVERLOAD)


CLAIMS = [
    Claim(
        "rt-bounds-stress",
        "The RT kernel bounds the maximum under stress",
        [
            Check(
                "maximum under stress, rt-normal / no-rt",
                partial(_ratio, "max", NORMAL, STOCK, "stress"),
                below=0.5,
            ),
            Check(
                "maximum under stress, rt-normal (us)",
                partial(_worst, NORMAL, "stress"),
                below=DEADLINE_US,
                ceiling=True,
            ),
        ],
        _BOARDS,
    ),
    Claim(
        "stock-faster-idle",
        "The stock kernel is faster on average when idle",
        [
            Check(
                "idle mean, no-rt / rt-normal",
                partial(_ratio, "mean", STOCK, NORMAL, "idle"),
                below=1,
            )
        ],
        _BOARDS,
    ),
    Claim(
        "priority-misses",
        "Priority alone misses deadlines under traffic",
        [
            Check(
                "misses per million under traffic, rt-normal",
                partial(_misses, NORMAL),
                above=0,
                log=False,
            )
        ],
        _BOARDS,
    ),
    Claim(
        "affinity-mends",
        "Affinity mends those misses",
        [
            Check(
                "1 + misses per million under traffic, rt-affinities / rt-normal",
                lambda sheet: (1 + _misses(AFFINITIES, sheet)) / (1 + _misses(NORMAL, sheet)),
                below=0.5,
            ),
            Check(
                "maximum under traffic, rt-affinities (us)",
                partial(_worst, AFFINITIES, _TRAFFIC),
                below=DEADLINE_US,
                ceiling=True,
            ),
        ],
        _BOARDS,
    ),
    Claim(
        "isolation-like-affinity",
        "Isolation is about as good as affinity",
        [
            Check(
                f"{name} over the four loads, rt-isolation / rt-affinities",
                partial(_ratio, figure, ISOLATION, AFFINITIES, list(LOADS)),
                above=1 / margin,
                below=margin,
            )
            for figure, name, margin in [("mean", "mean", 1.25), ("max", "maximum", 1.5)]
        ],
        _BOARDS,
    ),
    Claim(
        "overload-spikes",
        "At 200 Mbit/s spikes return in every profile",
        [
            Check(
                f"maximum, rx-overload / idle, {profile}",
                partial(_growth, "max", profile, _OVERLOAD, "idle"),
                above=2,
            )
            for profile in PROFILES
        ],
        _BOARDS,
    ),
    Claim(
        "overload-ksoftirqd",
        "At 200 Mbit/s the receive work moves to ksoftirqd",
        [
            Check(
                f"ksoftirqd's share of the server's NET_RX time under rx-overload, {profile}",
                partial(_ksoftirqd_share, profile),
                above=0.5,
                log=False,
            )
            for profile in PROFILES
        ],
        _TRACED,
    ),
    Claim(
        "local-priority",
        "Per-process variant: priority and locked memory halve the tail under stress",
        [
            Check(
                "p99 under stress, fifo-locked / as-found",
                partial(_ratio, "p99", FIFO, UNTUNED, "stress"),
                below=0.5,
            )
        ],
        _LOCAL,
    ),
    Claim(
        "local-traffic",
        "Per-process variant: traffic lengthens the tail in spite of priority",
        [
            Check(
                "p99 of fifo-locked, traffic / idle",
                partial(_growth, "p99", FIFO, _TRAFFIC, "idle"),
                above=1,
            )
        ],
        _LOCAL,
    ),
    Claim(
        "local-pinning",
        "Per-process variant: pinning shortens the tail under traffic",
        [
            Check(
                "p99 under traffic, fifo-locked-pinned / fifo-locked",
                partial(_ratio, "p99", PINNED, FIFO, _TRAFFIC),
                below=1,
            )
        ],
        _LOCAL,
    ),
    Claim(
        "local-overload",
        "Per-process variant: 200 Mbit/s doubles the tail in spite of pinning",
        [
            Check(
                "p99 of fifo-locked-pinned, rx-overload / idle",
                partial(_growth, "p99", PINNED, _OVERLOAD, "idle"),
                above=2,
            )
        ],
        _LOCAL,
    ),
]
