"""How a host reaches its GPIO lines or PCIe card, from an experiment or from the inventory."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import BeforeValidator

from jitterlab.errors import unknown_name
from jitterlab.plan.schema import Model

KEYS = {
    "gpio": ("device_file", "lines"),
    "uio": ("device_file", "registers"),
    "xdma": ("device_file", "registers"),
}
"""The keys that each device transport needs."""
CARDS = ("uio", "xdma")
"""The card itself answers, so there is no server."""

_NUMBER = r"(0[xX][0-9a-fA-F]+|[0-9]+)"
_WRITES = ("doorbell", "status", "reply")
_PLAIN = ("map", "bar", "bytes", "channel")


def _check_file(path: object) -> object:
    if not (isinstance(path, str) and path.startswith("/")):
        raise ValueError(f"expected a path such as /dev/gpiochip0 or /dev/uio0, not {path!r}")
    return path


def _check_lines(lines: object) -> str:
    words = lines if isinstance(lines, list) else str(lines).replace(",", " ").split()
    numbers = [int(word) for word in map(str, words) if re.fullmatch("[0-9]{1,5}", word)]
    if not len(words) == len(set(numbers)) == 2:
        raise ValueError(f"expected two lines, output then input, as in [17, 27], not {lines!r}")
    return ",".join(map(str, numbers))


def _check_registers(registers: object) -> str:
    if isinstance(registers, str):
        pairs = [word.partition("=")[::2] for word in registers.replace(" ", "").split(",")]
    elif isinstance(registers, dict):
        pairs = [(str(name), str(value).replace(" ", "")) for name, value in registers.items()]
    else:
        raise ValueError(f"expected names and values, as in doorbell: '0x60:1', not {registers!r}")
    for name, value in pairs:
        if name not in _WRITES + _PLAIN:
            raise unknown_name("register", name, _WRITES + _PLAIN)
        if name in _WRITES and not re.fullmatch(f"{_NUMBER}:{_NUMBER}", value):
            raise ValueError(f"{name} is OFFSET:VALUE in quotes, as in '0x60:1', not {value}")
        if name in _PLAIN and not re.fullmatch(_NUMBER, value):
            raise ValueError(f"{name} is a whole number, not {value}")
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a register is named twice")
    if not dict(pairs).keys() >= {"doorbell", "reply"}:
        raise ValueError("a round trip needs 'doorbell' and 'reply'")
    return ",".join(f"{name}={value}" for name, value in sorted(pairs))


class Wiring(Model):
    """Each value is kept as the probe's flag takes it."""

    device_file: Annotated[str, BeforeValidator(_check_file)] | None = None
    lines: Annotated[str, BeforeValidator(_check_lines)] | None = None
    registers: Annotated[str, BeforeValidator(_check_registers)] | None = None
