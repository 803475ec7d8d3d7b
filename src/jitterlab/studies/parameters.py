"""``params.yaml``: what the verdicts and figures leave to the reader's choice."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from jitterlab.plan.schema import Model, validate
from jitterlab.yamlfile import read_mapping

PARAMS_NAME = "params.yaml"


class ClaimOptions(Model):
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    least_repeats: Annotated[int, Field(ge=2)] = 3
    accept_discarded: bool = False


class FigureOptions(Model):
    format: Literal["svg", "png", "pdf"] = "svg"


class Parameters(Model):
    claims: ClaimOptions = ClaimOptions()
    figures: FigureOptions = FigureOptions()


def read_parameters(lab: Path) -> Parameters:
    """The defaults, if the lab has no such file."""
    path = lab / PARAMS_NAME
    given = read_mapping(path, may_be_empty=Parameters.model_fields) if path.exists() else {}
    return validate(Parameters, given, path)
