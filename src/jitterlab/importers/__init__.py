"""Other tools' latency files, recognised by content. Each tool has a module."""

from __future__ import annotations

import os
import re
from pathlib import Path

from jitterlab.common.units import NS_PER_UNIT
from jitterlab.errors import InputError, unknown_name
from jitterlab.importers import columns, jitterprobe, tools
from jitterlab.importers.base import Imported, Options, refusing_damage
from jitterlab.importers.columns.names import is_unit, unit_of
from jitterlab.importers.source import Source
from jitterlab.importers.transcript import Transcript

__all__ = ["Imported", "latency_columns", "read_file"]

_JSON = re.compile(r'\A\s*(?:\{|\[\s*[\[{"]|\[[\d\s.]*,)|^\{\n *"', re.MULTILINE)
_DECIMALS = (None, "point", "comma")


def read_file(
    path: str | os.PathLike[str],
    unit: str | None = None,
    column: str | None = None,
    decimal: str | None = None,
) -> Imported:
    """Read a latency file, or raise InputError. The options are those of ``jitterlab import``."""
    if unit is not None and not is_unit(unit):
        raise unknown_name("unit", unit, NS_PER_UNIT)
    if decimal not in _DECIMALS:
        raise unknown_name("decimal mark", decimal, filter(None, _DECIMALS))
    options = Options(unit and unit_of(unit), column, decimal)
    source = Source(Path(path))
    if not jitterprobe.recognises(source):
        source.require_text()
    # Unpacking is far quicker than parsing, so a bad gzip file is refused before it is parsed.
    sha256 = source.scan() if source.gzipped else None
    imported = _read(source, options)
    imported.sha256 = sha256 or source.scan()
    if options.unit and not imported.options.unit:
        imported.notes.append(f"--unit is ignored: {imported.tool} states its own.")
    if options.column and not imported.options.column:
        imported.notes.append(f"--column is ignored: {imported.tool} has one latency.")
    return imported


def latency_columns(path: str | os.PathLike[str]) -> list[str]:
    """Name a table's columns that hold latencies in a known unit, as `read_file` takes them.

    Any other file has none, and `read_file` says what is wrong with it.
    """
    try:
        source = Source(Path(path))
        source.require_text()
        if tools.writer_of(Transcript(source.path)) or _JSON.search(source.head):
            return []
        return columns.latency_columns(source)
    except InputError:
        return []


def _read(source: Source, options: Options) -> Imported:
    if jitterprobe.recognises(source):
        with refusing_damage(source):
            return jitterprobe.read(source, options)
    text = Transcript(source.path)
    if tool := tools.writer_of(text):
        return tools.read(tool, text, options)
    if _JSON.search(source.head):
        raise source.error("this JSON is not that of cyclictest, oslat or irtt; save it as a table")
    return columns.read(source, options)
