"""What every importer takes and returns."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jitterlab.common.remarks import Flag
from jitterlab.common.units import NS_PER_UNIT
from jitterlab.errors import InputError
from jitterlab.importers.source import Source
from jitterlab.store.measurements import Measurements

MAX_LATENCY_NS = 24 * 3600 * 10**9


@dataclass(frozen=True)
class Options:
    """What the user says where a file does not."""

    unit: str | None = None
    column: str | None = None
    decimal: str | None = None


@dataclass
class Imported:
    """One file's measurements.

    Samples are read as they are consumed. Until then `counts` and `notes` may be incomplete,
    and a damaged row may still raise InputError.
    """

    tool: str
    metric: str
    data: Measurements
    counts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # Marks, so each is its own code.
    reasons: list[str] = field(default_factory=list)  # Why the tool called its run invalid.
    options: Options = Options()  # How the file was read, where there was a choice.
    settings: dict[str, Any] = field(default_factory=dict)  # The tool's own, such as period_ns.
    proof: dict[str, Any] = field(default_factory=dict)
    started: str | None = None
    sha256: str = ""
    probe_file: Path | None = None  # The same samples, with the columns of the other metrics.

    def mark_incomplete(self, note: str) -> None:
        """Say what the file may lack. Such a run never passes ``check``."""
        if Flag.NO_FOOTER not in self.flags:
            self.flags.append(Flag.NO_FOOTER.value)
        self.notes.append(note)


def nanoseconds(value: str | float, unit: str) -> int:
    result = float(value) * NS_PER_UNIT[unit]
    if not 0 <= result <= MAX_LATENCY_NS:
        raise ValueError(f"{value} {unit} cannot be a latency")
    return round(result)


def count_of(value: str | int) -> int:
    if not 0 <= int(value) < 2**53:
        raise ValueError(f"{value} cannot be a count")
    return int(value)


def bin_width(labels_ns: Iterable[int], resolution_ns: int) -> int:
    """The widest bin that fits all the labels, for tools that leave out empty bins."""
    return math.gcd(*labels_ns) or resolution_ns


@contextmanager
def refusing_damage(source: Source) -> Iterator[None]:
    """Refuse a tool's file in which a field is missing or holds nonsense."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise source.error("the file is too large for the memory that is free") from None
    except KeyError as error:
        raise source.truncated(f"{error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise source.truncated(str(error)[:200]) from error


def choose_target(source: Source, names: Collection[str], options: Options) -> str:
    """The one host or peer to import, of those that a tool measured side by side."""
    if options.column in names:
        return str(options.column)
    if len(names) == 1:
        return next(iter(names))
    listed = ", ".join(repr(name[:60]) for name in list(names)[:10])
    raise source.error(f"it measures several targets ({listed}); choose one with --column")
