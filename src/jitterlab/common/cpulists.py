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


def format_list(numbers: Iterable[int]) -> str:
    """Write numbers as the kernel writes CPU lists: ``0-2,5``."""
    spans: list[list[int]] = []
    for number in sorted(set(numbers)):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ",".join(str(low) if low == high else f"{low}-{high}" for low, high in spans)
