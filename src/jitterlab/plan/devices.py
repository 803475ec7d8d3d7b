"""How a host reaches its GPIO lines or PCIe card, from an experiment or from the inventory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator

from jitterlab.errors import unknown_name
from jitterlab.plan.schema import Model
from jitterlab.yamlfile import meant

_NUMBER = r"(0[xX][0-9a-fA-F]{1,16}|[0-9]{1,20})"
_WRITES = ("doorbell", "status", "reply")
_RANGES = {"map": (0, 4), "bar": (0, 5), "bytes": (4, 65536), "channel": (0, 3)}
_PLAIN = tuple(_RANGES)
_ONLY_WITH = {"status": "uio", "map": "uio", "bar": "uio", "bytes": "xdma", "channel": "xdma"}


def _check_file(path: object) -> object:
    if not (isinstance(path, str) and path.startswith("/")):
        raise ValueError(f"expected a path such as /dev/gpiochip0 or /dev/uio0, not {path!r}")
    return path


def _check_lines(lines: object) -> str:
    words = lines if isinstance(lines, list) else str(lines).replace(",", " ").split()
    numbers = [
        int(word) for word in map(str, map(meant, words)) if re.fullmatch("[0-9]{1,5}", word)
    ]
    if not len(words) == len(set(numbers)) == 2:
        raise ValueError(f"expected two lines, output then input, as in [17, 27], not {lines!r}")
    return ",".join(map(str, numbers))


def _check_registers(registers: object) -> str:
    if isinstance(registers, str):
        pairs = [word.partition("=")[::2] for word in registers.replace(" ", "").split(",")]
    elif isinstance(registers, dict):
        pairs = [(str(k), str(meant(value)).replace(" ", "")) for k, value in registers.items()]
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


DeviceFile = Annotated[str, BeforeValidator(_check_file)]
Lines = Annotated[str, BeforeValidator(_check_lines)]
Registers = Annotated[str, BeforeValidator(_check_registers)]


class Wiring(Model):
    """Each value is kept as the probe's flag takes it."""

    device_file: DeviceFile | None = None
    lines: Lines | None = None
    registers: Registers | None = None


def card_problems(transport: str, device_file: str | None, registers: str | None) -> Iterator[str]:
    """What the probe would refuse in a card's wiring."""
    if transport == "xdma" and device_file and not re.search(r"_events_[0-9]{1,18}\Z", device_file):
        yield f"device_file: xdma needs a file such as /dev/xdma0_events_0, not {device_file}"
    given = dict(pair.split("=") for pair in registers.split(",")) if registers else {}
    if "map" in given and "bar" in given:
        yield "registers: give map or bar, not both"
    for name, text in given.items():
        numbers = [int(word, 16 if "x" in word else 10) for word in text.lower().split(":")]
        least, most = _RANGES.get(name, (0, 2**32 - 1))
        if _ONLY_WITH.get(name, transport) != transport:
            yield f"registers: {name} belongs to {_ONLY_WITH[name]}, not {transport}"
        if not all(least <= number <= most for number in numbers):
            yield f"registers: {name} takes numbers from {least} to {most}, not {text}"
        if name in (*_WRITES, "bytes") and numbers[0] % 4:
            yield f"registers: {name} needs a multiple of 4, not {text.partition(':')[0]}"
        if name == "status" and not numbers[1]:
            yield "registers: status's mask selects no bit"
