"""Names the addresses of a program's stack, from its memory map and its files' symbols."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text
from jitterlab.common.shell import run

_FIXED_ADDRESSES = 2  # ET_EXEC
_MOST_NAMES = 10_000


class _Code(NamedTuple):
    start: int
    end: int
    base: int
    """Where the file's first byte is mapped."""
    path: str


class Stacks:
    def __init__(self, tid: int) -> None:
        self.tid = tid
        self._code: list[_Code] = []
        self._names: dict[tuple[str, int], str] = {}
        self.read_map()

    def read_map(self) -> None:
        """The last one stands once the program has ended."""
        bases: dict[str, int] = {}
        code = []
        for line in (read_text(f"/proc/{self.tid}/maps") or "").splitlines():
            span, rights, offset, _, _, *path = line.split(None, 5)
            start, end = (int(edge, 16) for edge in span.split("-"))
            if path and not int(offset, 16):
                bases[path[0]] = start
            if path and "x" in rights:
                code.append(_Code(start, end, bases.get(path[0], start), path[0]))
        self._code = code or self._code

    def name(self, stacks: Iterable[list[int]]) -> list[list[str]]:
        """Each stack ends where it leaves the program's code, as without frame pointers it will."""
        placed = [self._places(stack) for stack in stacks]
        if len(self._names) > _MOST_NAMES:
            self._names.clear()
        wanted = {(c, at) for stack in placed for c, at in stack if (c.path, at) not in self._names}
        for code in {code for code, _ in wanted}:
            self._look_up(code, [at for own, at in wanted if own == code])
        return [[self._names[code.path, at] for code, at in stack] for stack in placed]

    def _places(self, stack: list[int]) -> list[tuple[_Code, int]]:
        places = []
        for depth, address in enumerate(stack):
            code = next((c for c in self._code if c.start <= address < c.end), None)
            if not code:
                break
            places.append((code, address - code.base - bool(depth)))  # A return is past its call.
        return places

    def _look_up(self, code: _Code, offsets: list[int]) -> None:
        """A stripped file lacks most names, so a symbol counts only if it spans the address."""
        title = Path(code.path).name
        self._names.update({(code.path, at): f"{title}+{at:#x}" for at in offsets})
        mapped = f"/proc/{self.tid}/map_files/{code.start:x}-{code.end:x}"
        path = mapped if os.path.exists(mapped) else code.path
        with contextlib.suppress(OSError, LabError):
            with open(path, "rb") as file:
                is_fixed = int.from_bytes(file.read(18)[16:], sys.byteorder) == _FIXED_ADDRESSES
            listing = ("nm", "--defined-only", "--print-size", "--demangle", "--no-sort", path)
            for line in (run(*listing) or run(*listing, "--dynamic")).splitlines():
                fields = line.split(" ", 3)
                if len(fields) == 4 and len(fields[2]) == 1 and fields[2] in "tTwW":
                    start = (int(fields[0], 16) & ~1) - code.base * is_fixed  # Thumb sets bit 0.
                    for at in (at for at in offsets if 0 <= at - start < int(fields[1], 16)):
                        self._name(code.path, at, f"{fields[3].partition('@')[0]} ({title})")

    def _name(self, path: str, at: int, name: str) -> None:
        """Of a function's aliases, the shortest is the one that programs call."""
        known = self._names[path, at]
        if not known.endswith(")") or len(name) < len(known):
            self._names[path, at] = name
