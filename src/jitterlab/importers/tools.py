"""The tools whose text or JSON can be imported, and which of them wrote a file."""

from __future__ import annotations

import re
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from jitterlab.importers import (
    cyclictest,
    ddsperf,
    fping,
    hwlatdetect,
    irtt,
    oslat,
    ping,
    rtla,
    sockperf,
    unsupported,
    xenomai,
)
from jitterlab.importers.base import Imported, Options, refusing_damage
from jitterlab.importers.transcript import Transcript


class Tool(Protocol):
    """A module that reads one tool."""

    NAME: str
    MEASUREMENT: str  # A pattern, for both re and RE2, that only this tool's results match.

    def recognises(self, text: Transcript) -> bool: ...

    def read(self, text: Transcript, options: Options) -> Imported: ...


TOOLS: tuple[Tool, ...] = (
    cyclictest,
    rtla,
    oslat,
    hwlatdetect,
    xenomai,
    sockperf,
    irtt,
    ddsperf,
    ping,
    fping,
)


def writer_of(text: Transcript) -> Tool | None:
    unsupported.refuse(text)
    return next((tool for tool in TOOLS if tool.recognises(text)), None)


def read(tool: Tool, text: Transcript, options: Options) -> Imported:
    if not text.is_json:
        _refuse_other_tools(text, tool)
    with refusing_damage(text):
        return tool.read(text, options)


def _refuse_other_tools(text: Transcript, tool: Tool) -> None:
    others = [other for other in TOOLS if other is not tool]
    any_other = "|".join(other.MEASUREMENT for other in others)
    for first, block in text.blocks():
        if not pc.match_substring_regex(pa.array([block]), any_other)[0].as_py():
            continue
        for other in others:
            if match := re.search(other.MEASUREMENT, block):
                raise text.error(
                    f"it holds two runs, of {tool.NAME} and of {other.NAME}; import one run a file",
                    first + block.count("\n", 0, match.start()),
                )
