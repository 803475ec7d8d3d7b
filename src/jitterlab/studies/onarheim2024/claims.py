"""The claims, as numeric tests."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from jitterlab.studies.claims import Check, Claim, Equipment
from jitterlab.studies.onarheim2024.cells import (
    BEST,
    CPUS,
    HOUSEKEEPING,
    INTERRUPT,
    ISOLATED,
    NAMES,
    NO_THREAD,
    PLACEMENTS,
    POLLING,
    SWEEP_BOUND_US,
    UNMODIFIED,
)
from jitterlab.studies.sheet import Sheet, UntestableError

_LEAST_STRESSORS = 20  # The fewest of which 95% leaves one out.
_ETHERNET = Equipment("An RT server with isolated CPUs, and a client on a cable", "onarheim2024")
_SWEEP = Equipment(
    "An RT server and a client, a minute for each stressor", "onarheim2024-stressors, onarheim2024"
)
_TIMER = Equipment("One RT machine with isolated, tickless CPUs", "onarheim2024-cyclictest")
_DEVICES = {
    "gpio": Equipment("Two boards joined by two GPIO wires", "onarheim2024-gpio"),
    "pcie": Equipment(
        "An RT machine with a PCIe card that answers a doorbell", "onarheim2024-pcie"
    ),
}


def _matrix(sheet: Sheet, transport: str) -> dict[str, Any]:
    """The periods and loads that were measured, as every placement must then have them."""
    loads = sheet.every("load", transport=transport, **BEST)
    periods = sheet.every("period", transport=transport, load=loads[0], **BEST)
    return {"transport": transport, "period": periods, "load": loads}


def _against(transport: str, other: dict[str, Any], sheet: Sheet) -> pd.Series[float]:
    cells = _matrix(sheet, transport)
    return sheet.get("max", **cells, **BEST) / sheet.get("max", **cells, **other)


def _best_claim(transport: str) -> Claim:
    checks = [
        Check(
            "maximum, both isolated / IRQ {irq} and responder {cpu}".format(**other),
            partial(_against, transport, other),
            below=1,
        )
        for other in PLACEMENTS[:-1]
    ]
    text = f"For {NAMES[transport]}, interrupt and responder are best both on isolated CPUs"
    return Claim(f"{transport}-isolated-best", text, checks, _ETHERNET)


def _loaded(loads: Sequence[str]) -> list[str]:
    if others := [load for load in loads if load != "idle"]:
        return others
    raise UntestableError("no valid run under load")


def _leak(transport: str, sheet: Sheet) -> pd.Series[float]:
    cells = _matrix(sheet, transport) | BEST
    loads = _loaded(cells.pop("load"))
    # The highest of four loaded cells would beat one idle cell by chance, so take their median.
    by_load = pd.concat([sheet.get("max", load=load, **cells) for load in loads], axis=1)
    return by_load.median(axis=1, skipna=False).div(sheet.get("max", load="idle", **cells))


def _period_over_load(transport: str, sheet: Sheet) -> pd.Series[float]:
    cells = _matrix(sheet, transport) | BEST

    def spread(axis: str) -> pd.Series[float]:
        means = pd.concat([sheet.get("mean", **cells | {axis: at}) for at in cells[axis]], axis=1)
        if len(cells[axis]) < 2:
            raise UntestableError(f"only one {axis} was measured")
        return means.max(axis=1, skipna=False) / means.min(axis=1, skipna=False)

    return spread("period") / spread("load")


def _tickless(migration: str, sheet: Sheet) -> pd.Series[float]:
    mean = partial(sheet.get, "mean", migration=migration, load="idle")
    return mean(cpu=ISOLATED) / mean(cpu=HOUSEKEEPING)


def _migration_off(cpu: str, sheet: Sheet) -> pd.Series[float]:
    loads = ["idle", *_loaded(sheet.every("load", migration="off", cpu=cpu))]
    top = partial(sheet.get, "max", cpu=cpu, load=loads)
    return top(migration="off") / top(migration="on")


def _share_above(reference: str | None, sheet: Sheet) -> pd.Series[float]:
    """The share of stressors whose maximum is above a load's, or else reaches the bound."""
    cell = {"transport": "udp", "period": "10ms", **BEST}
    stressors = sheet.every("stressor", **cell)
    maxima = pd.concat([sheet.get("max", stressor=name, **cell) for name in stressors], axis=1)
    if len(stressors) < _LEAST_STRESSORS:
        raise UntestableError(f"needs {_LEAST_STRESSORS} stressors, has {len(stressors)}")
    maxima = maxima[maxima.count(axis=1) >= _LEAST_STRESSORS]
    if reference is None:
        return maxima.ge(SWEEP_BOUND_US).sum(axis=1) / maxima.count(axis=1)
    bound = sheet.get("max", load=reference, **cell)
    maxima, bound = maxima.align(bound, join="inner", axis=0)
    return maxima.gt(bound, axis=0).sum(axis=1) / maxima.count(axis=1)


def _device(sheet: Sheet, transport: str, **where: str) -> dict[str, Any]:
    """A device's best placement, with its first driver and the periods and loads measured."""
    best = BEST if transport == "pcie" else {"cpu": ISOLATED}
    cell = {"transport": transport, **best, "wait": INTERRUPT, **where}
    drivers = sheet.levels("driver", load="idle", **cell)
    cell["driver"] = UNMODIFIED if UNMODIFIED in drivers else drivers[0]
    periods, loads = sheet.every("period", load="idle", **cell), sheet.every("load", **cell)
    return cell | {"period": periods, "load": loads}


def _highest(sheet: Sheet, cells: dict[str, Any], **other: Any) -> pd.Series[float]:
    return sheet.get("max", **cells | other)


def _tickless_gpio(sheet: Sheet) -> pd.Series[float]:
    idle = partial(_highest, sheet, _device(sheet, "gpio"), load="idle")
    return idle(cpu=ISOLATED) / idle(cpu=HOUSEKEEPING)


def _no_thread(sheet: Sheet) -> pd.Series[float]:
    cells = _device(sheet, "gpio", driver=UNMODIFIED)
    loaded = partial(_highest, sheet, cells, load=_loaded(cells["load"]))
    return loaded(driver=NO_THREAD) / loaded(driver=UNMODIFIED)


def _polling_claim(name: str, transport: str) -> Claim:
    def under_load(wait: str, sheet: Sheet) -> pd.Series[float]:
        cells = _device(sheet, transport)
        return _highest(sheet, cells, wait=wait, load=_loaded(cells["load"]))

    def growth(wait: str, sheet: Sheet) -> pd.Series[float]:
        idle = _highest(sheet, _device(sheet, transport), wait=wait, load="idle")
        return under_load(wait, sheet).div(idle)

    def ratio(of: Callable[..., pd.Series[float]], sheet: Sheet) -> pd.Series[float]:
        return of(POLLING, sheet) / of(INTERRUPT, sheet)

    texts = {"maximum under load": under_load, "the maximum's growth with load": growth}
    checks = [
        Check(f"{text}, polling / interrupt", partial(ratio, of), below=1)
        for text, of in texts.items()
    ]
    return Claim(
        name,
        f"For {NAMES[transport]}, polling is steadier than interrupts",
        checks,
        _DEVICES[transport],
    )


def _by_transport(text: str, quantity: Any) -> list[Check]:
    return [Check(f"{text}, {t}", partial(quantity, t), above=1) for t in ("udp", "tcp")]


CLAIMS = [
    _best_claim("udp"),
    _best_claim("tcp"),
    Claim(
        "tickless-timer-slower",
        "When idle, a timer wakes a tickless CPU more slowly",
        [
            Check(
                f"idle mean wake-up, isolated / housekeeping, timer migration {migration}",
                partial(_tickless, migration),
                above=1,
            )
            for migration in ("on", "off")
        ],
        _TIMER,
    ),
    Claim(
        "tickless-gpio-slower",
        "When idle, GPIO wakes a tickless CPU more slowly",
        [Check("idle maximum by interrupt, isolated / housekeeping", _tickless_gpio, above=1)],
        _DEVICES["gpio"],
    ),
    Claim(
        "no-thread-helps",
        "Under load, IRQF_NO_THREAD shortens GPIO's highest round trip",
        [Check("maximum by interrupt, IRQF_NO_THREAD / unmodified", _no_thread, below=1)],
        _DEVICES["gpio"],
    ),
    Claim(
        "isolation-not-total",
        "Isolation is never total: load on the other CPUs shows",
        _by_transport("maximum with both isolated, the median load / idle", _leak),
        _ETHERNET,
    ),
    Claim(
        "migration-off-helps",
        "Turning timer migration off helps",
        [
            Check(f"maximum wake-up, off / on, {cpu}", partial(_migration_off, cpu), below=1)
            for cpu in CPUS
        ],
        _TIMER,
    ),
    Claim(
        "period-over-load",
        "The mean depends more on the period than on the load",
        _by_transport("highest / lowest mean, by period over by load", _period_over_load),
        _ETHERNET,
    ),
    _polling_claim("polling-steadier", "gpio"),
    _polling_claim("pcie-polling-steadier", "pcie"),
    Claim(
        "stressors-worse-than-h4",
        "Over half of the stressors are worse for UDP than h4",
        [Check("share with a maximum above h4's", partial(_share_above, "h4"), 0.5, log=False)],
        _SWEEP,
    ),
    Claim(
        "stressors-under-350",
        f"With 95% of the stressors, UDP stays under {SWEEP_BOUND_US} us",
        [
            Check(
                f"share that reaches {SWEEP_BOUND_US} us, in whole percent",
                lambda sheet: (100 * _share_above(None, sheet)).round(),
                below=5.5,
                log=False,
                ceiling=True,
            )
        ],
        _SWEEP,
    ),
]
