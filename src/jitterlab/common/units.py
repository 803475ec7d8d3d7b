"""Durations, bit rates and shares as users write them."""

from __future__ import annotations

import re
from decimal import Decimal
from fractions import Fraction

from jitterlab.common.errors import InputError, brief

SECOND_NS = 10**9
HOUR_NS = 3600 * SECOND_NS
DAY_NS = 24 * HOUR_NS
NS_PER_UNIT = {"ns": 1, "us": 10**3, "ms": 10**6, "s": SECOND_NS}
"""The units of a latency, smallest first."""
_WRITTEN_UNITS = NS_PER_UNIT | {"m": 60 * SECOND_NS, "h": HOUR_NS}
DURATION_UNITS = _WRITTEN_UNITS | {
    "d": DAY_NS,  # Never written: settings and labels that say 24h are part of cells' ids.
    "min": 60 * SECOND_NS,
    "\N{MICRO SIGN}s": 10**3,
    "\N{GREEK SMALL LETTER MU}s": 10**3,
}
BITS_PER_PREFIX = {"": 1, "k": 10**3, "K": 10**3, "M": 10**6, "G": 10**9}
_MAX_RATE = 10**13
_NUMBER = r"[0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30}"
_SCIENTIFIC = rf"\+?(?:{_NUMBER})(?:[eE][-+]?[0-9]{{1,3}})?"
_TERM = rf"({_NUMBER})\s*([^\W\d_]+)\s*"


def comma_hint(text: object) -> str:
    """Advice to end a message with, if ``text`` looks like a number with a comma in it."""
    slip = isinstance(text, str) and re.match(r"\d+,\d", text)
    return "; a number takes a decimal point, not a decimal or thousands comma" if slip else ""


def parse_duration(text: object) -> int:
    """Turn ``50us``, ``1.5ms``, ``1d`` or ``1h30m`` into nanoseconds. Only zero needs no unit."""
    written = str(text).strip()
    if written == "0":
        return 0
    terms = re.findall(_TERM, written) if re.fullmatch(f"(?:{_TERM}){{1,7}}", written) else []
    sizes = [DURATION_UNITS.get(unit, 0) for _, unit in terms]
    if not terms or not all(sizes) or sizes != sorted(set(sizes), reverse=True):
        advice = "; write a number and a unit, as in 1ms or 1h30m (ns us ms s m h d)"
        raise InputError(f"'{brief(text)}' is not a duration{comma_hint(text) or advice}")
    nanoseconds = sum(Fraction(number) * DURATION_UNITS[unit] for number, unit in terms)
    if nanoseconds % 1 or nanoseconds >= 2**62:
        raise InputError(f"the duration '{text}' is out of range (whole nanoseconds, 146 years)")
    return int(nanoseconds)


def format_duration(nanoseconds: int) -> str:
    """Write a duration exactly, in the largest unit that keeps it whole."""
    if nanoseconds == 0:
        return "0"
    unit = [unit for unit, size in _WRITTEN_UNITS.items() if nanoseconds % size == 0][-1]
    return f"{nanoseconds // _WRITTEN_UNITS[unit]}{unit}"


def format_span(seconds: float) -> str:
    """Write a waiting time roughly, for people: ``45 s``, ``3 min 20 s``, ``2 h 5 min``."""
    minutes, whole_seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min"
    return f"{minutes} min {whole_seconds} s" if minutes else f"{whole_seconds} s"


def parse_rate(text: object) -> int:
    """Turn ``100M``, ``100 Mbit/s`` or ``1.5G`` into bits per second."""
    match = re.fullmatch(rf"({_SCIENTIFIC})\s*([kKMG]?)(?:bit/s|bit|bps)?", str(text).strip())
    bits = int(Fraction(match[1]) * BITS_PER_PREFIX[match[2]]) if match else 0
    if bits <= 0:
        advice = comma_hint(text) or "; write it as in 100M or 1.5G"
        raise InputError(f"'{brief(text)}' is not a bit rate{advice}")
    if bits > _MAX_RATE:
        raise InputError(f"the bit rate '{text}' is over the limit of {_MAX_RATE // 10**9}G")
    return bits


def parse_share(text: object) -> float:
    """Turn ``0.001``, ``1e-3`` or ``0.1%`` into the same fraction."""
    written = str(text).strip()
    try:
        number = Decimal(written.removesuffix("%"))
        return float(number.scaleb(-2) if written.endswith("%") else number)
    except (ArithmeticError, ValueError):
        problem = f"'{brief(text)}' is not a number such as 0.95, 1e-5 or 5%"
        raise InputError(problem + comma_hint(text)) from None
