"""One file without its private values. What cannot be read as text or a table is not copied."""

from __future__ import annotations

import bz2
import gzip
import io
import json
import lzma
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from jitterlab.errors import InputError
from jitterlab.sharing.scrubber import FirstPass, Scrubber
from jitterlab.store.recordfile import is_probe_file, open_record_file

_GZIP = b"\x1f\x8b"
_PACKERS: dict[bytes, Any] = {
    _GZIP: lambda file, mode: gzip.GzipFile("", mode, 6, file, mtime=0),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
_BINARY = re.compile(r"[\x00-\x02\x04-\x06\x10-\x19\x1c-\x1f]|\A%PDF-")
_BLOCK = 1 << 20


class UnreadableError(Exception):
    """Nobody can say what the file holds."""


def survey_file(path: Path, survey: FirstPass) -> None:
    with suppress(UnreadableError):
        if _start(path).startswith(b"PAR1"):
            if (table := _table_with_text(path)) is not None:
                survey.tree(_texts(table))
        elif is_probe_file(path):
            survey.tree(_probes_json(path))
        elif (document := _document(path)) is not None:
            survey.tree(document)
        else:
            for block in _blocks(path):
                survey.text(block)


def copy_file(path: Path, target: Path, scrubber: Scrubber) -> None:
    """A file with nothing to remove keeps its bytes, and so its checksum."""
    try:
        if _start(path).startswith(b"PAR1"):
            is_changed = _write_table(path, target, scrubber)
        elif is_probe_file(path):
            is_changed = False
            if scrubber.tree(parts := _probes_json(path)) != parts:
                raise UnreadableError
        elif (document := _document(path)) is not None:
            is_changed = (public := scrubber.tree(document)) != document
            target.write_text(json.dumps(public, indent=1) + "\n")
        else:
            is_changed = _write_text(path, target, scrubber)
    except UnreadableError:
        target.unlink(missing_ok=True)
        raise
    if not is_changed:
        shutil.copyfile(path, target)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _probes_json(path: Path) -> list[Any]:
    """All the text of a whole file of the probe's, such as a long ``watch`` attaches."""
    with suppress(InputError):
        if (file := open_record_file(path)).trailer is not None:
            return [file.header, file.trailer]
    raise UnreadableError


def _document(path: Path) -> Any:
    """JSON is known by its content: a program's log may be some."""
    with suppress(ValueError, RecursionError):
        if _start(path).lstrip().startswith((b"{", b"[")):
            with path.open("rb") as file:
                content = file.read(64 * _BLOCK)
            return json.loads(content)
    return None


@contextmanager
def _as_text(path: Path, like: Path, mode: str) -> Iterator[IO[str]]:
    """Open ``path`` with the compression of ``like``."""
    start = _start(like)
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open(mode))
        for magic, packer in _PACKERS.items():
            if start.startswith(magic):
                file = stack.enter_context(packer(file, mode))
        is_wide = start.startswith((b"\xff\xfe", b"\xfe\xff"))
        encoding = "utf-16" if is_wide else "utf-8"
        yield stack.enter_context(io.TextIOWrapper(file, encoding, "surrogateescape", newline=""))


def _blocks(path: Path) -> Iterator[str]:
    """Whole lines, so that no value is cut in two."""
    try:
        with _as_text(path, path, "rb") as file:
            while block := file.read(_BLOCK) + file.readline():
                if _BINARY.search(block):
                    raise UnreadableError
                yield block
    except (OSError, EOFError, UnicodeError, zlib.error, lzma.LZMAError):
        raise UnreadableError from None


def _write_text(path: Path, target: Path, scrubber: Scrubber) -> bool:
    start = _start(path)
    is_changed = False
    if start.startswith(_GZIP):  # Its header may have a file's name, and a comment.
        name = start[10:].partition(b"\0")[0].decode("latin-1") if start[3:4] == b"\x08" else ""
        is_changed = start[3:4] not in b"\x00\x08" or scrubber.text(name) != name
    with _as_text(target, path, "wb") as file:
        for block in _blocks(path):
            public = scrubber.text(block)
            is_changed |= public != block
            file.write(public)
    return is_changed


def _table_with_text(path: Path) -> pa.Table | None:
    """None for a table as the store writes it: numbers under plain names, and no metadata."""
    try:
        with pq.ParquetFile(path) as file:
            schema = file.schema_arrow
            is_plain = all(
                _is_number(field.type) and re.fullmatch(r"[a-z_]+\d*_ns|[a-z]{1,7}", field.name)
                for field in schema
            )
            return None if is_plain and not file.metadata.metadata else file.read()
    except (OSError, pa.ArrowException):
        raise UnreadableError from None


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_primitive(kind))


def _texts(table: pa.Table) -> dict[str, list[str | None]]:
    """Each column's name, with its values unless they are numbers."""
    try:
        return {
            name: [] if _is_number(column.type) else column.cast(pa.string()).to_pylist()
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
    except pa.ArrowException:
        raise UnreadableError from None


def _write_table(path: Path, target: Path, scrubber: Scrubber) -> bool:
    table = _table_with_text(path)
    if table is None:
        return False
    texts = _texts(table)
    public = scrubber.tree(texts)
    if public == texts and not pq.read_metadata(path).metadata:
        return False
    columns = {
        name: column if _is_number(column.type) else pa.array(values, pa.string())
        for (name, values), column in zip(public.items(), table.columns, strict=True)
    }
    pq.write_table(pa.table(columns), target, compression="zstd", store_schema=False)
    return True
