"""Validation of users' data, with messages that name the key and the nearest valid one."""

from __future__ import annotations

import re
import shlex
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)

from jitterlab.common.units import comma_hint, format_duration, parse_duration, parse_share
from jitterlab.errors import InputError, brief, unknown_name
from jitterlab.yamlfile import as_typed, meant, space_hint

MAX_COMMAND_LENGTH = 1 << 16
MAX_EXTENDS = 20
"""How many profiles or loads may stand on one another."""
SECTIONS = {"description", "seed", "probe", "settings", "matrix", "trace", "requirement"}
SECTIONS |= {"loads", "parameters"}
"""The keys that may be left empty, as when every line under them is commented out."""


def _words(value: Any) -> Any:
    if not isinstance(value, str | list):
        return value
    if len(str(value)) > MAX_COMMAND_LENGTH:
        raise ValueError(f"longer than the limit of {MAX_COMMAND_LENGTH:,} characters")
    if isinstance(value, str):
        return shlex.split(value)
    for word in value:
        if isinstance(word, dict | list):
            raise ValueError(f"an argument reads as {brief(word)}; put it in quotes")
    return [as_typed(word) for word in value]


def between(least: str, most: str) -> AfterValidator:
    """The range of a ``Duration``."""
    low, high = parse_duration(least), parse_duration(most)

    def check(nanoseconds: int | None) -> int | None:
        if nanoseconds is not None and not low <= nanoseconds <= high:
            raise ValueError(f"expected from {least} to {most}, not {format_duration(nanoseconds)}")
        return nanoseconds

    return AfterValidator(check)


Duration = Annotated[int, BeforeValidator(parse_duration)]
"""Nanoseconds, written with a unit."""

Proportion = Annotated[float, BeforeValidator(parse_share)]
"""A fraction, which may be written as a percentage."""

Words = Annotated[list[str], BeforeValidator(_words)]
"""A command line: a list, or one string that is split into words. No shell ever reads it."""

_Model = TypeVar("_Model", bound=BaseModel)


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError(f"expected keys and values, not {brief(repr(data))}{space_hint(data)}")
        fields = cls.model_fields
        given = {}
        for key, value in data.items():
            if key not in fields:
                raise unknown_name("key", key, fields)
            if meant(value) is not None:
                given[key] = _for_field(key, value, fields[key].annotation)
        return given


def _for_field(key: str, value: Any, kind: Any) -> Any:
    """Text stays as typed, and any other field gets what the word means."""
    if isinstance(meant(value), bool) and "bool" not in str(kind):
        raise ValueError(f"'{key}' cannot be true or false")
    if not isinstance(value, str):
        return value
    if kind in (str, str | None):
        return str(value)
    if re.fullmatch(r"[1-9]\d{0,2}\.000", value) and "int" in str(kind):
        raise ValueError(f"{key}: {value} may be {value[:-4]} or {value[:-4]}000; write that")
    return meant(value)


def validate(model: type[_Model], data: Any, where: object) -> _Model:
    """Check ``data`` against a model. ``where`` starts the error message."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = dict.fromkeys(_describe(problem) for problem in error.errors()[:10])
        raise InputError(f"{where}: " + "; ".join(problems)) from None


def _describe(problem: Any) -> str:
    given = problem["input"]
    if problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
    elif problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        text = str(unknown_name("value", given, choices))
    elif problem["type"] == "missing":
        text = "is required"
    else:
        text = f"{problem['msg'].removeprefix('Input ')}, not {brief(repr(given))}"
        text += space_hint(given) or comma_hint(given)
    path = ".".join(str(part) for part in problem["loc"])
    return f"{path}: {text}" if path else text


def check_name(kind: str, name: object) -> str:
    """Accept only names that are safe as a file name everywhere."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}", str(name)):
        raise InputError(
            f"'{name}' cannot be a {kind} name; use up to 80 letters, digits, '.', '_' and '-'"
        )
    return str(name)
