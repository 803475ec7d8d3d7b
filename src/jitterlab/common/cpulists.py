"""CPU lists, as users and the kernel write them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from jitterlab.common.errors import InputError

GROUPS = ("isolated", "housekeeping")


def parse_list(value: object) -> list[int]:
    """Read ``3``, ``"0-2,5"`` or ``[0, "2-3"]``."""
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    cpus: set[int] = set()
    for item in re.sub(r"\s*-\s*", "-", text).replace(",", " ").split():
        match = re.fullmatch(r"([0-9]{1,4})(?:-([0-9]{1,4}))?", item)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        if not span:
            raise InputError(f"'{text}' is not a list of CPUs; write it as in 3 or 2-3,6")
        cpus.update(span)
    return sorted(cpus)


def split_flags(value: str) -> tuple[list[str], str]:
    """``isolcpus`` takes every leading word that starts with a letter for a flag, even ``N``."""
    flags, listed = re.findall(r"^((?:[A-Za-z][^,]*(?:,|$))*)(.*)", value)[0]
    return flags.replace(",", " ").split(), listed


def parse_argument(value: str, last: int) -> list[int]:
    """A boot argument's list, which may hold ``N`` for ``last``, ``all`` and ``0-7:2/4``."""
    cpus: set[int] = set()
    for item in filter(None, value.split(",")):
        spelt = re.sub("(?i)^all", "0-N", item).replace("N", str(last))
        match = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4})(?::(\d{1,4})/(\d{1,4}))?)?", spelt, re.A)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        used, group = (int(match[3] or 1), int(match[4] or 1)) if match else (0, 0)
        if not span or not group or used > group:
            meaning = f", where N is {last}" if "N" in item else ""
            raise InputError(f"the kernel would not take '{item}' as a list of CPUs{meaning}")
        cpus.update(cpu for at, cpu in enumerate(span) if at % group < used)
    return sorted(cpus)


def format_list(numbers: Iterable[int]) -> str:
    """Write numbers as the kernel writes CPU lists: ``0-2,5``."""
    spans: list[list[int]] = []
    for number in sorted(set(numbers)):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ",".join(str(low) if low == high else f"{low}-{high}" for low, high in spans)
