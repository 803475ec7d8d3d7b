"""The keys of an experiment file."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from jitterlab.plan.schema import Duration, Model, Proportion
from jitterlab.plan.trace import Trace


class Side(Model):
    """What can be set for both ends of a bench, or for one."""

    probe: dict[str, Any] = Field(default_factory=dict)
    profile: str | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    load: Any = None


class Conditions(Side):
    """Everything that an axis of the matrix can vary."""

    duration: Annotated[Duration, Field(gt=0)] | None = None
    count: Annotated[int, Field(gt=0, lt=2**40)] | None = None
    settle: Duration | None = None
    link: Literal["direct", "switched"] | None = None
    trace: Trace = Field(default_factory=Trace)
    client: Side = Field(default_factory=Side)
    server: Side = Field(default_factory=Side)

    @model_validator(mode="after")
    def _one_length(self) -> Conditions:
        if self.duration and self.count:
            raise ValueError("give 'duration' or 'count', not both")
        return self


class Requirement(Model):
    """What the runs must meet; the default of ``jitterlab check`` and of the report."""

    deadline: Annotated[Duration, Field(gt=0)]
    max_miss_rate: Annotated[Proportion, Field(gt=0, lt=1)] | None = None
    max_consecutive: Annotated[int, Field(ge=0, lt=2**40)] | None = None
    burst: Annotated[int, Field(ge=1, lt=2**40)] | None = None
    confidence: Annotated[Proportion, Field(ge=0.5, lt=1)] | None = None

    def recorded(self) -> dict[str, Any]:
        values = self.model_dump(exclude_none=True)
        return {"deadline_ns": values.pop("deadline"), **values}


class Experiment(Conditions):
    description: str = ""
    repeats: Annotated[int, Field(ge=1, le=10_000)] = 1
    seed: Annotated[int, Field(ge=0, lt=2**128)] | None = None
    matrix: Any = None
    ablate: str | None = None
    loads: dict[str, Any] = Field(default_factory=dict)
    requirement: Requirement | None = None
    benches: Literal["each", "shared"] = "each"
