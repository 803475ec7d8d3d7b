"""The one reader of the YAML files that users write.

It builds values from the parser's events, so that it can stop at a limit, name the line of a slip,
and keep the spelling of what YAML would respell.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode

from jitterlab.common.bare import Bare as Bare
from jitterlab.common.bare import as_typed as as_typed
from jitterlab.common.bare import meant as meant
from jitterlab.common.units import comma_hint
from jitterlab.errors import InputError, brief
from jitterlab.text import encoding_of

MAX_BYTES = 512 << 10
MAX_VALUES = 25_000
MAX_DEPTH = 20
_MAX_NUMBER_LENGTH = 64
_TAG = "tag:yaml.org,2002:"
_SWITCH_WORDS = ("yes", "no", "on", "off")
_MISSING_SPACE = re.compile(r"([A-Za-z][\w.-]*):(\S.*)")
_READ: ContextVar[list[Path]] = ContextVar("read")


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """Gathers the files that are read meanwhile: those that a plan rests on, say."""
    token = _READ.set([])
    try:
        yield _READ.get()
    finally:
        _READ.reset(token)


def space_hint(text: object) -> str:
    """Advice to end a message with, if ``text`` looks like ``key:value``."""
    slip = _MISSING_SPACE.fullmatch(text) if isinstance(text, str) else None
    return f"; put a space after the colon, as in '{slip[1]}: {brief(slip[2])}'" if slip else ""


def read_mapping(path: Path, may_be_empty: Collection[str] = ()) -> dict[str, Any]:
    """Read one YAML 1.2 mapping. Only the keys in ``may_be_empty`` can go without a value."""
    text = _text(path).replace("\N{NO-BREAK SPACE}", " ")  # As pasted from a web page.
    _READ.get([]).append(path.resolve())
    try:
        documents = [d for d in _Reader(text, may_be_empty).documents() if d is not None]
    except _Refusal as error:
        raise InputError(f"{path}, line {error.line}: {error}") from None
    except MarkedYAMLError as error:
        number = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = _syntax_hint(str(error.problem), text.split("\n")[:number])
        raise InputError(f"{path}, line {number}: not valid YAML: {error.problem}{hint}") from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        hint = space_hint(documents[0]) if documents else ""
        raise InputError(f"{path}: expected one YAML document of 'key: value' lines{hint}")
    return documents[0]


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 10} KiB")
    if (encoding := encoding_of(raw)) is None:
        raise InputError(f"{path}: not a text file")
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save it as UTF-8") from None


def _syntax_hint(problem: str, lines: list[str]) -> str:
    """The parser often notices a missing space only on the next line, the last of ``lines``."""
    if "'\\t'" in problem:
        return " (indent with spaces, not tabs)"
    recent = [line.strip() for line in lines if line.strip() and line.strip()[0] != "#"][-2:]
    return next(filter(None, map(space_hint, recent)), "")


class _Refusal(Exception):
    def __init__(self, event: Any, problem: str) -> None:
        super().__init__(problem)
        self.line = event.start_mark.line + 1


class _Anchor(NamedTuple):
    value: Any
    values: int
    characters: int
    depth: int


class _Reader:
    def __init__(self, text: str, may_be_empty: Collection[str]) -> None:
        self._text = text
        self._may_be_empty = may_be_empty
        self._yaml = YAML(typ="safe", pure=True)
        self._events = self._yaml.parse(text)
        self._anchors: dict[str, _Anchor] = {}
        self._values = self._characters = self._deepest = 0

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                yield self._node(event, "", 0)

    def _node(self, event: Any, key: str, depth: int) -> Any:
        """The value that starts at ``event``. ``key`` is the nearest key above it."""
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                problem = "is not defined above it, or contains itself and so has no nesting limit"
                raise _Refusal(event, f"the alias *{brief(event.anchor)} {problem}")
            anchor = self._anchors[event.anchor]
            self._count(event, anchor.values, anchor.characters, depth + anchor.depth)
            return anchor.value
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = depth
        self._count(event, 1, len(getattr(event, "value", "")), depth)
        if event.tag not in (None, "!", *(_TAG + t for t in ("str", "int", "float", "map", "seq"))):
            raise _Refusal(event, f"the tag {brief(event.tag)} means nothing here; quote the value")
        if isinstance(event, events.MappingStartEvent):
            value: Any = self._mapping(depth + 1)
        elif isinstance(event, events.SequenceStartEvent):
            value = self._sequence(event, key, depth + 1)
        else:
            value = self._scalar(event)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(
                value, self._values - values, self._characters - characters, self._deepest - depth
            )
        self._deepest = max(deepest, self._deepest)
        return value

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise _Refusal(event, f"nested deeper than the limit of {MAX_DEPTH} levels")
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            limit = f"{MAX_VALUES:,} values or {MAX_BYTES >> 10} KiB"
            raise _Refusal(event, f"over the limit of {limit}, counting each alias written out")

    def _scalar(self, event: Any) -> Any:
        text = event.value
        if re.search("[\0\ud800-\udfff]", text):
            raise _Refusal(event, "an escape stands for a character that no text can hold")
        if (event.style and not event.tag) or len(text) > _MAX_NUMBER_LENGTH:
            return text
        tag = event.tag or str(self._yaml.resolver.resolve(ScalarNode, text, (True, False)))
        if tag.removeprefix(_TAG) in ("int", "float", "bool", "null"):
            try:
                value = self._yaml.constructor.construct_object(ScalarNode(tag, text))
            except (ValueError, IndexError):  # Such as 0x_, which only looks like a number.
                return text
            if not text or as_typed(value) == text:
                return value
        elif text.lower() in _SWITCH_WORDS and not event.tag:
            value = text
        else:
            return text
        word = Bare(text)
        word.value = value
        return word

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        before = None
        while not isinstance(named := next(self._events), events.MappingEndEvent):
            name = self._node(named, "", depth)
            if isinstance(name, dict | list):
                raise _Refusal(named, "a key must be a word; quote text that starts with { or [")
            key = as_typed(name)
            event = next(self._events)
            if _is_empty(event) and key not in self._may_be_empty:
                raise _Refusal(named, self._why_empty(named, key, before))
            if key in own:
                raise _Refusal(named, f"not valid YAML: found duplicate key '{brief(key)}'")
            value = self._node(event, key, depth)
            own[key] = None if meant(value) is None else value
            before = key, event
        merged = own.pop("<<", [])
        inherited: dict[str, Any] = {}
        for parent in reversed(merged) if isinstance(merged, list) else [merged]:
            if not isinstance(parent, dict):
                raise _Refusal(named, "<< takes an alias of keys and values, or a list of them")
            inherited |= parent
        return inherited | own

    def _why_empty(self, named: Any, key: str, before: tuple[str, Any] | None) -> str:
        if hint := space_hint(key):
            return f"'{brief(key)}' reads as a key without a value{hint}"
        if before and (joined := self._joined(before[1], named)):
            advice = f"{comma_hint(joined)}; quote a value that holds a comma"
            return f"{brief(before[0])}: the comma splits '{brief(joined)}' in two{advice}"
        if self._text[named.start_mark.index - 1 : named.end_mark.index + 1] == f"{{{key}}}":
            return f"'{brief(key)}' has no value; a placeholder needs quotes: \"{{{brief(key)}}}\""
        return f"'{brief(key)}' has no value; give it one, remove it, or write null for none"

    def _sequence(self, start: Any, key: str, depth: int) -> list[Any]:
        items, starts = [], []
        while not isinstance(event := next(self._events), events.SequenceEndEvent):
            if _is_empty(event):
                raise _Refusal(event, f"{brief(key)}: an item has no value; write null for none")
            if _is_bare(event) and re.search(r"\n\s*- ", self._source(event)):
                raise _Refusal(event, f"{brief(key)}: the next item is indented into this one")
            items.append(self._node(event, key, depth))
            starts.append(event)
        pairs = [self._joined(*pair) for pair in pairwise(starts)] if start.flow_style else []
        spaced = not all(pairs)
        arguments = key.rpartition(".")[2] in ("args", "command")
        for joined in filter(None, pairs):
            if _may_be_one_number(joined, spaced) or (spaced and arguments and comma_hint(joined)):
                advice = "; quote it" if arguments else comma_hint(joined)
                advice += ". For two values, put a space after the comma"
                raise _Refusal(start, f"{brief(key)}: '{brief(joined)}' may be one value{advice}")
        return items

    def _joined(self, left: Any, right: Any) -> str:
        """The text of two unquoted scalars that only a comma parts, or else nothing."""
        bare = _is_bare(left) and _is_bare(right)
        if bare and self._text[left.end_mark.index : right.start_mark.index] == ",":
            return f"{left.value},{right.value}"
        return ""

    def _source(self, event: Any) -> str:
        return self._text[event.start_mark.index : event.end_mark.index]


def _is_bare(event: Any) -> bool:
    return isinstance(event, events.ScalarEvent) and not event.style


def _is_empty(event: Any) -> bool:
    return _is_bare(event) and not event.value


def _may_be_one_number(joined: str, spaced: bool) -> bool:
    """``[64,500]`` is two values. ``[0,5ms]``, ``[10,000]`` and ``[0,5, 1]`` may not be."""
    if re.fullmatch(r"\d+,(\d+ ?([^\W\d_]+|%|[kMG]?bit/s)|0\d+)", joined):
        return True
    return spaced and bool(re.fullmatch(r"0,\d+|[1-9],\d{3}", joined))
