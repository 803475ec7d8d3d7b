"""The claims, as numeric tests."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd

from jitterlab.studies.claims import Check, Claim, Equipment
from jitterlab.studies.sheet import Sheet
from jitterlab.studies.yoon2009.cells import IDLE, LOADED, PERIOD_NS, PINNED, PINNED_SPIN, TUNINGS

_SHIELDED = Equipment(
    "A machine with an RT kernel and a CPU to shield, and a second that plays the devices",
    "yoon2009",
)
_LOCAL = Equipment("Any Linux PC, as the local lab", "yoon2009-local")


def _ratio(figure: str, over: Any, under: Any, load: str, sheet: Sheet) -> pd.Series[float]:
    return sheet.get(figure, tuning=over, load=load) / sheet.get(figure, tuning=under, load=load)


def _cuts(figure: str, over: str, under: str, below: float = 1) -> Check:
    text = f"overshoot at {figure} under load, {over} / {under}"
    return Check(text, partial(_ratio, figure, over, under, LOADED), below=below)


def _spin_checks(spinning: str, others: list[str]) -> list[Check]:
    def mean(load: str, sheet: Sheet) -> pd.Series[float]:
        own = sheet.get("mean", tuning=spinning, load=load)
        return own / sheet.get("mean", min, tuning=others, load=load)

    text = f"mean overshoot, {spinning} / the best other"
    means = [Check(f"{text}, {load}", partial(mean, load), below=1) for load in (IDLE, LOADED)]
    return [*means, _cuts("p99", spinning, others[-1])]


CLAIMS = [
    Claim(
        "untuned-unusable",
        "Untuned, the loop is unusable under load: one cycle in 1,000 is a whole period late",
        [
            Check(
                "overshoot at p99.9 under load, none (us)",
                lambda sheet: sheet.get("p99.9", tuning="none", load=LOADED),
                above=PERIOD_NS / 1000,
            )
        ],
        _SHIELDED,
    ),
    Claim(
        "priority-helps",
        "Priority at least halves the tail, and gives more than locking",
        [_cuts("p99", "P", "none", below=0.5), _cuts("p99", "P", "M")],
        _SHIELDED,
    ),
    Claim(
        "priority-most",
        "Priority gives the most: more than shielding, too",
        [_cuts("p99", "P", "M"), _cuts("p99", "P", "C")],
        _SHIELDED,
    ),
    Claim(
        "shielding-cuts-tail",
        "On top of priority, shielding cuts the tail further",
        [_cuts("max", "PC", "P"), _cuts("max", "PMC", "PM")],
        _SHIELDED,
    ),
    Claim(
        "locking-little",
        "Locking memory changes little",
        [
            Check(
                "overshoot at p99 under load, M and PM / none and P",
                partial(_ratio, "p99", ["M", "PM"], ["none", "P"], LOADED),
                above=0.5,
                below=2,
            )
        ],
        _SHIELDED,
    ),
    Claim("spinning-best", "Spinning is best", _spin_checks("PMCS", list(TUNINGS[:-1])), _SHIELDED),
    Claim(
        "reaction",
        "A reaction takes 3 to 4 cycles",
        [
            Check(
                f"mean reaction in cycles, PM, {load}",
                partial(Sheet.get, figure="reaction", tuning="PM", load=load),
                above=2.95,
                below=4.05,
            )
            for load in (IDLE, LOADED)
        ],
        _SHIELDED,
    ),
    Claim(
        "local-pinning",
        "Per-process variant: pinning without a shield cuts the tail further",
        [_cuts("max", PINNED, "PM")],
        _LOCAL,
    ),
    Claim(
        "local-spinning",
        "Per-process variant: spinning is best without a shield too",
        _spin_checks(PINNED_SPIN, ["none", "M", "P", "PM", PINNED]),
        _LOCAL,
    ),
]
