"""A file to import: unpacked, decoded and kept within the limits."""

from __future__ import annotations

import gzip
import hashlib
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from jitterlab.errors import InputError
from jitterlab.text import encoding_of

MIB = 2**20
MAX_BYTES = 4096 * MIB
MAX_JSON_BYTES = 512 * MIB
MAX_LINE = MIB
MAX_GZIP_RATIO = 200
GZIP_RATIO_APPLIES_FROM = 64 * MIB
HEAD_BYTES = 64 * 1024

_PACKED = {
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    b"\xfd7zXZ": "packed with xz; unpack it first",
    b"BZh": "packed with bzip2; unpack it first",
    b"\x28\xb5\x2f\xfd": "packed with zstd; unpack it first",
    b"\x1f\x8b": "gzipped twice; unpack it once",
}
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|c)")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x02\x05\x06\x10-\x19\x1c-\x1f]")  # No terminal's.


class Source:
    """One input file. It can be read any number of times, and never whole unless it is JSON."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            kind = "a folder; name the files in it" if path.is_dir() else "not a regular file"
            raise self.error(f"it is {kind}" if path.exists() else "no such file")
        try:
            with path.open("rb") as file:
                self.gzipped = file.read(2) == b"\x1f\x8b"
        except OSError as error:
            raise self.error(f"cannot read it: {error.strerror}") from error
        with self.open() as file:
            self.start = file.read(HEAD_BYTES)
        self._encoding = encoding_of(self.start)
        text = self.start.decode(self._encoding, "replace") if self._encoding else ""
        #: The beginning as text, by which formats are recognised.
        self.head = _TERMINAL_CODES.sub("", re.sub(r"\r\n?", "\n", text))
        self.is_json = self.head.lstrip().startswith("{")
        self._check_size(path.stat().st_size)

    def error(self, problem: str, line: int | None = None) -> InputError:
        """Build a refusal that names the file and the line."""
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {problem}")

    def truncated(self, evidence: str, line: int | None = None) -> InputError:
        return self.error(f"the file is truncated or damaged: {evidence}", line)

    def require_text(self) -> None:
        for magic, problem in _PACKED.items():
            if self.start.startswith(magic):
                raise self.error(f"the file is {problem}")
        if not self._encoding or _CONTROL_CHARACTERS.search(self.head):
            raise self.error("the file is binary, and not in a format that can be imported")
        if not self.head.strip() and len(self.start) < HEAD_BYTES:
            raise self.error("the file is empty")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes."""
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as file:
                yield cast(IO[bytes], file)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.truncated(f"gzip says: {error}") from error

    def scan(self) -> str:
        """Return the SHA-256 of the unpacked bytes, refusing a damaged or oversized gzip file."""
        digest, size = hashlib.sha256(), 0
        with self.open() as file:
            while block := file.read(MIB):
                size += len(block)
                self._check_size(size)
                packed = os.lseek(file.fileno(), 0, os.SEEK_CUR)  # So far, to refuse a bomb early.
                if size > max(GZIP_RATIO_APPLIES_FROM, MAX_GZIP_RATIO * packed):
                    raise self.error(
                        f"the file is too large: it unpacks to over {MAX_GZIP_RATIO} times its"
                        " size; if that is right, unpack it first"
                    )
                digest.update(block)
        return digest.hexdigest()

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Yield about a megabyte of whole lines at a time, with the number of the first."""
        number = 1
        with self.open() as file, io.TextIOWrapper(file, self._encoding, "replace") as text:
            while block := text.read(MAX_LINE):
                last_line_start = block.rfind("\n") + 1
                block += text.readline(MAX_LINE + 1)
                if len(block.rstrip("\n")) - last_line_start > MAX_LINE:
                    line = number + block.count("\n", 0, last_line_start)
                    raise self.error(f"the line is too long (over {MAX_LINE // MIB} MiB)", line)
                if "\0" in block:
                    line = number + block.count("\n", 0, block.index("\0"))
                    raise self.truncated("there is binary data in the text", line)
                yield number, _TERMINAL_CODES.sub("", block) if "\x1b" in block else block
                number += block.count("\n")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number. Only a last line can lack its line end."""
        for first, block in self.blocks():
            yield from enumerate(io.StringIO(block), first)

    def _check_size(self, size: int) -> None:
        limit = MAX_JSON_BYTES if self.is_json else MAX_BYTES
        if size > limit:
            raise self.error(f"the file is too large: the limit is {limit // MIB} MiB")
