"""What a cell must meet, from the user's options, its experiment, or its probe's deadline."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from jitterlab.common.units import format_duration
from jitterlab.errors import InputError
from jitterlab.store.run import Run

DEFAULT_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Requirement:
    deadline_ns: int
    max_miss_rate: float = 1e-5
    max_consecutive: int | None = None
    confidence: float = DEFAULT_CONFIDENCE
    burst: int | None = None  # The longest burst to allow for, where the data shows none as long.

    def __post_init__(self) -> None:
        if self.deadline_ns <= 0:
            raise InputError("the deadline must be above zero")
        if not 0 < self.max_miss_rate < 1:
            raise InputError(
                f"the miss rate must be above 0 and below 1, not {self.max_miss_rate:g}. No "
                "measurement can show a rate of 0; to fail on any miss, use --max-consecutive 0"
            )
        if self.max_consecutive is not None and self.max_consecutive < 0:
            raise InputError("the number of consecutive misses cannot be negative")
        if self.burst is not None and self.burst < 1:
            raise InputError("the burst length must be at least 1")
        check_confidence(self.confidence)

    def __str__(self) -> str:
        in_a_row = "" if self.max_consecutive is None else f", {self.max_consecutive} in a row"
        return (
            f"deadline {format_duration(self.deadline_ns)}, miss rate at most "
            f"{self.max_miss_rate:g}{in_a_row}, at {self.confidence * 100:g}% confidence"
        )


def check_confidence(confidence: float) -> None:
    if not 0.5 <= confidence < 1:
        raise InputError(f"the confidence must be from 0.5 to below 1, as 0.95; not {confidence:g}")


def requirement_of(run: Run, options: Mapping[str, Any]) -> Requirement | None:
    """Each term comes from the first place that states it. None if no deadline is known."""
    requested = run.record.requested
    deadline = {"deadline_ns": (requested.get("probe") or {}).get("deadline_ns") or None}
    terms: dict[str, Any] = {
        field.name: source[field.name]
        for source in (deadline, requested.get("requirement") or {}, options)
        for field in fields(Requirement)
        if source.get(field.name) is not None
    }
    return Requirement(**terms) if "deadline_ns" in terms else None
