"""The claims, as numeric tests."""

from __future__ import annotations

from functools import partial
from typing import Any

import pandas as pd

from jitterlab.studies.claims import Check, Claim, Equipment
from jitterlab.studies.sheet import Sheet, UntestableError
from jitterlab.studies.silva2010.cells import DIRECT, RT, SIZES, STOCK, TRANSPORTS, UNMANAGED

_SLOW_FROM_US = 150  # The least raw round trip: 101 us on the paper's PCs and 214 on its board.
_PAPER_ROUND_TRIP_US = 100
_NO_RATE = "stack time is undefined on a link with no real rate"
_PCS = Equipment("Two PCs on a direct cable, which boot a stock and an RT kernel", "silva2010")
_BOARD = Equipment(f"A board whose raw round trip takes {_SLOW_FROM_US} us or more", "silva2010")


def _place(sheet: Sheet, system: str) -> dict[str, str]:
    """The paper found both links alike, so the other does where no direct one was measured."""
    links = sheet.levels("link", system=system)
    return {"system": system, "link": DIRECT if DIRECT in links else links[0]}


def _linux_places(sheet: Sheet) -> list[dict[str, str]]:
    systems = sorted(sheet.levels("system"), key=lambda system: (system != STOCK, system != RT))
    places = [_place(sheet, system) for system in systems if not system.startswith(UNMANAGED)]
    if not places:
        raise UntestableError("an unmanaged peer has no raw sockets")
    return places


def _means(sheet: Sheet, speed: str | None, *transports: str) -> list[pd.Series[float]]:
    """Each transport's mean over the payloads, on the first system of that speed."""
    for place in _linux_places(sheet):
        means = partial(sheet.get, "mean", system=place["system"], link=place["link"])
        slow = means(transport="raw", size=SIZES[0]).median() >= _SLOW_FROM_US
        if speed in (None, "slow" if slow else "fast"):
            return [means(transport=transport, size=SIZES) for transport in transports]
    raise UntestableError(f"no system is {speed}; slow is a raw round trip from {_SLOW_FROM_US} us")


def _cost(over: str, under: str, sheet: Sheet, speed: str | None = None) -> pd.Series[float]:
    slower, faster = _means(sheet, speed, over, under)
    return slower / faster


def _gap_percent(sheet: Sheet) -> pd.Series[float]:
    """A gap below the paper's must pass, be it in microseconds or as a share.

    A plain ratio would fail the same gap on a machine or link that is faster than the paper's.
    """
    means = pd.concat(_means(sheet, "fast", *TRANSPORTS), axis=1).dropna()
    fastest = means.min(axis=1)
    return 100 * (means.max(axis=1) - fastest) / fastest.clip(lower=_PAPER_ROUND_TRIP_US)


def _rt_effect(figure: str, sheet: Sheet) -> pd.Series[float]:
    where: dict[str, Any] = {"link": _place(sheet, RT)["link"], "transport": TRANSPORTS}
    where["size"] = SIZES
    return sheet.get(figure, system=RT, **where) / sheet.get(figure, system=STOCK, **where)


def _stack_ratio(model: str, size: int, sheet: Sheet) -> pd.Series[float]:
    system = _linux_places(sheet)[0]["system"]
    cell = partial(sheet.get, system=system, link=DIRECT, transport=TRANSPORTS, size=size)
    cell("mean")  # Missing cells and emulation are the reasons to give first.
    try:
        return cell(f"ratio {model}")
    except UntestableError:
        raise UntestableError(_NO_RATE) from None


def _stack_claim(model: str, frames: str) -> Claim:
    checks = [
        Check(f"stack / wire at {size} B", partial(_stack_ratio, model, size), 10**0.5, 10**1.5)
        for size in SIZES
    ]
    return Claim(
        f"stack-{model}-wire", f"The stack takes about ten times the wire, {frames}", checks, _PCS
    )


CLAIMS = [
    Claim(
        "order",
        "Raw sockets are faster than UDP, and UDP is faster than TCP",
        [
            Check(f"mean over the payloads, {over} / {under}", partial(_cost, over, under), above=1)
            for over, under in [("udp", "raw"), ("tcp", "udp")]
        ],
        _PCS,
    ),
    Claim(
        "little-on-fast",
        "On a fast CPU the socket type matters little",
        [
            Check(
                "slowest less fastest socket's mean, in % of the fastest "
                f"or of {_PAPER_ROUND_TRIP_US} us if that is more",
                _gap_percent,
                below=25,
                log=False,
            )
        ],
        _PCS,
    ),
    Claim(
        "much-on-slow",
        "On a slow CPU the socket type matters much",
        [Check("mean, tcp / raw", partial(_cost, "tcp", "raw", speed="slow"), above=1.5)],
        _BOARD,
    ),
    Claim(
        "rt-steadier",
        "The RT kernel leaves the mean, and cuts the spread and the maximum",
        [
            Check("mean, rt / stock", partial(_rt_effect, "mean"), above=1 / 1.1, below=1.1),
            Check("standard deviation, rt / stock", partial(_rt_effect, "sd"), below=1),
            Check("highest maximum, rt / stock", partial(_rt_effect, "max"), below=1),
        ],
        _PCS,
    ),
    _stack_claim("paper", "with the paper's 512-byte least frame"),
    _stack_claim("real", "with full duplex's 64-byte least frame"),
]
