"""Loads as YAML data: what runs beside the probe, and where."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from jitterlab.common.placeholders import fill
from jitterlab.common.units import parse_rate
from jitterlab.errors import InputError, brief, unknown_name
from jitterlab.plan.schema import (
    MAX_COMMAND_LENGTH,
    MAX_EXTENDS,
    SECTIONS,
    Duration,
    Model,
    Proportion,
    Words,
    validate,
)
from jitterlab.resources import named_files, search_path
from jitterlab.yamlfile import as_typed, meant, read_mapping

MAX_LOAD_BYTES = 4 << 20
"""For all of an experiment's loads, with their parameters filled in."""


def _compile(pattern: Any) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"'{brief(pattern)}' is not a regular expression: {error}") from None


class Achieved(Model):
    """Where a command prints what it achieved, and how much is enough."""

    pattern: Annotated[re.Pattern[str], BeforeValidator(_compile)]
    at_least: float | None = None

    @model_validator(mode="after")
    def _has_group(self) -> Achieved:
        if self.pattern.groups != 1:
            raise ValueError("the pattern needs exactly one (group) around the number")
        return self


class Job(Model):
    """One program of a load."""

    tool: Literal["stress-ng", "hackbench", "iperf3", "command"]
    args: Words = Field(default_factory=list)
    user: str = "nobody"
    needs: list[str] | None = None
    stressor: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]*$")] | None = None
    workers: Annotated[int, Field(ge=0, le=8192)] | None = None
    scratch_mb: Annotated[int, Field(ge=0, lt=2**30)] | None = None
    direction: Literal["send", "receive"] | None = None
    rate: Annotated[int, BeforeValidator(parse_rate)] | None = None
    min_share: Annotated[Proportion, Field(ge=0, le=1)] | None = None
    repeat: bool | None = None
    achieved: Achieved | None = None

    @model_validator(mode="after")
    def _fits_tool(self) -> Job:
        required = ("direction", "rate") if self.tool == "iperf3" else ("args",)
        for key in () if self.stressor else required:
            if not getattr(self, key):
                raise ValueError(f"tool '{self.tool}' needs '{key}'")
        for key, tool in _KEY_OF_TOOL.items():
            if getattr(self, key) is not None and tool != self.tool:
                raise ValueError(f"'{key}' belongs to tool '{tool}', not '{self.tool}'")
        return self


_KEY_OF_TOOL = {
    **dict.fromkeys(("direction", "rate", "min_share"), "iperf3"),
    **dict.fromkeys(("stressor", "workers"), "stress-ng"),
    **dict.fromkeys(("repeat", "achieved"), "command"),
}


class _Definition(Model):
    description: str = ""
    extends: str | None = None
    parameters: dict[str, Any] = Field(default_factory=dict)
    hosts: Annotated[list[Literal["client", "server"]], Field(min_length=1)] = Field(
        default=["client", "server"]
    )
    settle: Duration = 0
    heavy: bool = False
    risky: bool = False
    jobs: list[dict[str, Any]]


@dataclass(frozen=True)
class Load:
    name: str
    hosts: tuple[str, ...]
    settle_ns: int
    heavy: bool
    risky: bool
    jobs: tuple[Job, ...]


class LoadLibrary:
    """The loads that one experiment can name: its own, the user's and the shipped ones."""

    def __init__(self, inline: Mapping[str, Any], beside: Path | None) -> None:
        self._inline = inline
        self._files = named_files(search_path("loads", beside))
        self._definitions: dict[str, _Definition] = {}
        self._loads: dict[tuple[str, str], Load] = {}
        self._bytes = 0
        for name in inline:
            definition = self._definition(name)
            if None not in definition.parameters.values():  # Or it waits for its values.
                self.resolve(name)

    def resolve(self, choice: Any) -> list[Load]:
        """Read ``stress``, ``stress+tx-traffic`` or ``{name: rx-traffic, rate: 200M}``."""
        given = dict(choice) if isinstance(choice, Mapping) else {}
        given.pop("name", None)
        definitions = {name: self._definition(name) for name in load_names(choice)}
        known = {key for definition in definitions.values() for key in definition.parameters}
        for key in given:
            if key not in known:
                problem = unknown_name("parameter", key, known)
                raise InputError(f"load '{'+'.join(definitions)}': {problem}")
        return [self._load(name, definition, given) for name, definition in definitions.items()]

    def _load(self, name: str, definition: _Definition, given: Mapping[str, Any]) -> Load:
        key = name, repr(given)
        if key not in self._loads:
            values = {k: given.get(k, default) for k, default in definition.parameters.items()}
            jobs = tuple(self._job(raw, values, f"load '{name}'") for raw in definition.jobs)
            self._loads[key] = Load(
                name,
                tuple(definition.hosts),
                definition.settle,
                definition.heavy,
                definition.risky,
                jobs,
            )
        return self._loads[key]

    def _job(self, raw: Mapping[str, Any], values: Mapping[str, Any], where: str) -> Job:
        text = repr(raw)
        words = {
            k: _word(k, values[k], where) for k in re.findall(r"\{(\w+)\}", text) if k in values
        }
        length = len(text) + sum(text.count(f"{{{k}}}") * len(word) for k, word in words.items())
        self._bytes += length
        if length > MAX_COMMAND_LENGTH or self._bytes > MAX_LOAD_BYTES:
            raise InputError(
                f"{where}: over the limit of {MAX_COMMAND_LENGTH >> 10} KiB for a job, or "
                f"{MAX_LOAD_BYTES >> 20} MiB for all jobs"
            )
        filled = dict(raw)
        for key, value in raw.items():
            if type(value) is str and key != "args":
                whole = value == f"{{{value[1:-1]}}}" and value[1:-1] in values
                filled[key] = values[value[1:-1]] if whole else fill(value, words)
        # Arguments are split into words first, so that a value with a space stays one word.
        job = validate(Job, filled, where)
        return job.model_copy(update={"args": [fill(word, words) for word in job.args]})

    def _definition(self, name: str, chain: tuple[str, ...] = ()) -> _Definition:
        if name in chain:
            raise InputError(f"loads extend one another in a circle: {' > '.join([*chain, name])}")
        if len(chain) > MAX_EXTENDS:
            raise InputError(
                f"load '{chain[0]}': 'extends' is over the limit of {MAX_EXTENDS} steps"
            )
        if name not in self._definitions:
            self._definitions[name] = self._read(name, chain)
        return self._definitions[name]

    def _read(self, name: str, chain: tuple[str, ...]) -> _Definition:
        if name in self._inline:
            raw, where = self._inline[name], f"loads.{name}"
        elif name in self._files:
            raw, where = read_mapping(self._files[name], SECTIONS), str(self._files[name])
        else:
            raise unknown_name("load", name, {*self._inline, *self._files})
        if not isinstance(raw, dict) or not raw.get("extends"):
            return validate(_Definition, raw, where)
        parent = self._definition(str(raw["extends"]), (*chain, name))
        own = validate(_Definition, {"jobs": parent.jobs} | raw, where)
        if "jobs" not in raw:
            for key in own.parameters.keys() - parent.parameters.keys():
                raise InputError(f"{where}: {unknown_name('parameter', key, parent.parameters)}")
        changes = {key: getattr(own, key) for key in own.model_fields_set}
        return parent.model_copy(
            update=changes | {"parameters": parent.parameters | own.parameters}
        )


def load_names(choice: Any) -> list[str]:
    """The loads that the value of a ``load`` key names."""
    joined = choice.get("name") if isinstance(choice, Mapping) else choice
    if not isinstance(joined, str):
        raise InputError(
            f"{brief(repr(choice))} is not a load; write a name, 'a+b' or "
            "{name: a, PARAMETER: value}. To compare several loads, list them under 'matrix'"
        )
    names = [name.strip() for name in joined.split("+")]
    if len(set(names)) < len(names):
        raise InputError(f"load '{brief(joined)}' names a load twice, and would run it once")
    return names


def _word(name: str, value: Any, where: str) -> str:
    if meant(value) is None or isinstance(value, dict | list):
        raise InputError(f"{where}: parameter '{name}' needs a number or a text as its value")
    return as_typed(value)
