"""Two passes over text and JSON: one learns the private names, and one replaces them everywhere.

Equal values get one stand-in and others get others, so whatever differed still differs.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from jitterlab.sharing import arguments, patterns
from jitterlab.sharing.patterns import COMMAND_LINE, Pattern, Private, is_ordinary, is_private
from jitterlab.store.proofs import REMOVED_ARGUMENTS

_VERSIONS = ("versions", "kernel")
"""Under these keys, 1.2.3.4 is no address."""
_DISTINCT = 8
"""A name of this length is no accident, even inside another word."""
_SHORT = 2000


class FirstPass:
    """The first pass."""

    def __init__(self) -> None:
        self.names: dict[str, Private] = {}
        self.cmdlines: set[str] = set()
        self.studied: set[str] = set()
        """The boot arguments that an experiment set."""
        self._seen: set[str] = set()

    def add(self, kind: Private, name: str) -> None:
        if not is_private(name) or patterns.is_address(name):
            return
        self.names.setdefault(name, kind)
        if kind is Private.host:
            self.names.setdefault(re.split(r"[.:]", name)[0], kind)

    def text(self, text: str) -> None:
        if text in self._seen:
            return
        if len(text) < _SHORT:
            self._seen.add(text)
        for pattern in patterns.patterns_for(text):
            if pattern.is_name:
                for match in pattern.regex.finditer(text):
                    if pattern.accepts(match[1]):
                        self.add(pattern.kind, match[1])

    def tree(self, value: Any, key: str = "") -> None:
        if isinstance(value, dict):
            for name, item in value.items():
                if name.startswith("cmdline."):
                    self.studied.add(arguments.name_of(name.removeprefix("cmdline.")))
                if key == "hosts":  # As in an inventory.
                    self.add(Private.host, name)
                self.text(name)
                self.tree(item, name)
        elif isinstance(value, list):
            if all(isinstance(item, str) for item in value):  # As in ["--host", "NAME"].
                self.text(" ".join(value))
            for item, own_key in _keyed(value, key):
                self.tree(item, own_key)
        elif kind := _kind_of_field(key, value):
            self.add(kind, str(value))
        elif isinstance(value, str):
            if _is_kernels(key, value):
                self._cmdline(value)
            self.text(value)

    def _cmdline(self, cmdline: str) -> None:
        if cmdline in self.cmdlines:
            return
        self.cmdlines.add(cmdline)
        for word in arguments.sort_out(cmdline, ())[1].get(REMOVED_ARGUMENTS.host, []):
            name, value = arguments.name_of(word), word.rpartition("=")[2]
            if name == "ip":  # Its fifth field is the host's name.
                self.add(Private.host, "".join(value.split(":")[4:5]))
            elif len(value) >= _DISTINCT and not value.startswith("/dev/"):
                self.add(Private.host if name.endswith("hostname") else Private.serial, value)


class Scrubber:
    """The second pass. ``tag`` keeps its stand-ins apart from those of other bundles."""

    def __init__(self, survey: FirstPass, tag: str) -> None:
        self.removed: dict[Private, set[str]] = defaultdict(set)
        self.ordinary = {name for name in survey.names if is_private(name) and is_ordinary(name)}
        """These are replaced only where a key or a label marks them."""
        self._tag, self._studied = tag, survey.studied
        self._stand_ins: dict[str, tuple[Private, str]] = {}
        self._counts = Counter[Private]()
        self._renamed: dict[str, str] = {}
        self._done: dict[tuple[str, bool], str] = {}
        names = {name: kind for name, kind in survey.names.items() if is_private(name)}
        for name in sorted(names, key=_natural):  # Tables keep the order of their rows.
            self._allot(names[name], name)
        named = {name for name, kind in names.items() if kind is Private.word}
        self.ordinary -= named
        sought = names.keys() - self.ordinary
        self._cmdlines = {line for line in survey.cmdlines if " " in line and self._removes(line)}
        for word in sorted(word for line in survey.cmdlines for word in self._removes(line)):
            if "=" in word and len(word) > _DISTINCT and word not in sought:
                self._allot(Private.arguments, word)
                sought.add(word)
        self._spelling = {name.lower(): name for name in sorted(sought)}
        self._names = _any_of(sought)

    def rename(self, old: str, new: str) -> None:
        """Replace a whole string wherever it is a value or a file's name."""
        self._renamed[old] = new

    def stand_in(self, kind: Private, value: str) -> str:
        if not is_private(value):
            return value
        kind, stand_in = self._allot(kind, value)
        self.removed[kind].add(value)
        return stand_in

    def text(self, text: str, is_version: bool = False) -> str:
        if text in self._renamed:
            return self._renamed[text]
        if len(text) >= _SHORT:
            return self._text(text, is_version)
        if (text, is_version) not in self._done:
            self._done[text, is_version] = self._text(text, is_version)
        return self._done[text, is_version]

    def tree(self, value: Any, key: str = "", is_version: bool = False) -> Any:
        is_version = is_version or key in _VERSIONS
        if isinstance(value, dict):
            return {self.text(k): self.tree(item, k, is_version) for k, item in value.items()}
        if isinstance(value, list):
            return [self.tree(item, own_key, is_version) for item, own_key in _keyed(value, key)]
        if kind := _kind_of_field(key, value):
            return self.stand_in(kind, str(value))
        if not isinstance(value, str) or key == "cpu_model":
            return value
        return self.cmdline(value) if _is_kernels(key, value) else self.text(value, is_version)

    def cmdline(self, cmdline: str) -> str:
        """One argument stands for each group of removed ones that proofs are compared by."""
        kept, removed = arguments.sort_out(cmdline, self._studied)
        words = [self._values(word, False) for word in kept]
        for group, own in sorted(removed.items()):
            self.removed[Private.arguments].update(own)
            _, stand_in = self._allot(Private.arguments, f"{group} {sorted(set(own))}")
            words.append(f"{group}={stand_in}")
        return cmdline if words == kept else " ".join(words)

    def _removes(self, cmdline: str) -> list[str]:
        return [w for own in arguments.sort_out(cmdline, self._studied)[1].values() for w in own]

    def _allot(self, kind: Private, value: str) -> tuple[Private, str]:
        if value not in self._stand_ins:
            self._counts[kind] += 1
            self._stand_ins[value] = kind, f"{kind.name}-{self._tag}-{self._counts[kind]}"
        return self._stand_ins[value]

    def _text(self, text: str, is_version: bool) -> str:
        for line in sorted(self._cmdlines, key=lambda line: (-len(line), line)):
            if line in text:
                text = text.replace(line, self.cmdline(line))
        if any(cue in text for cue in ("ommand line", "/proc/cmdline", "bootargs", "BOOT_IMAGE=")):
            text = COMMAND_LINE.sub(lambda match: match[1] + self.cmdline(match[2]), text)
        return self._values(text, is_version)

    def _values(self, text: str, is_version: bool) -> str:
        lower = text.lower()
        if any(name in lower for name in self._spelling):
            text = self._names.sub(self._name, text)
        for pattern in patterns.patterns_for(text):
            if not (is_version and pattern is patterns.IPV4):
                text = pattern.regex.sub(partial(self._marked, pattern), text)
        return text

    def _name(self, match: re.Match[str]) -> str:
        found = match[0]
        name = found if found in self._stand_ins else self._spelling.get(found.lower(), found)
        return self.stand_in(Private.word, name)

    def _marked(self, pattern: Pattern, match: re.Match[str]) -> str:
        if not pattern.accepts(match[1]):
            return match[0]
        before, after = (
            match.string[match.start() : match.start(1)],
            match.string[match.end(1) : match.end()],
        )
        return before + self.stand_in(pattern.kind, match[1]) + after


def _is_kernels(key: str, text: str) -> bool:
    """A program's command line begins with its path, or is a list."""
    return key == "cmdline" and not text.startswith(("/", "./"))


def _keyed(items: list[Any], key: str) -> Iterator[tuple[Any, str]]:
    """Among a program's arguments, a flag such as ``--user`` is the key of the next one."""
    for before, item in zip([None, *items], items, strict=False):
        flag = str(before)[2:].replace("-", "_") if str(before).startswith("--") else ""
        is_value = flag and patterns.kind_of_key(flag) and not str(item).startswith("-")
        yield item, flag if is_value else "" if key == "cmdline" else key


def _kind_of_field(key: str, value: object) -> Private | None:
    kind = patterns.kind_of_key(key)
    if isinstance(value, str):
        is_address = patterns.is_address(value) or re.fullmatch(r"(\w\w:){5}\w\w", value)
        return Private.address if kind and is_address else kind
    return kind if kind is Private.serial and type(value) is int else None


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    """A short name counts only as a word of its own, which may follow a terminal's colour code."""
    start = r"(?:(?<![^\W_])|(?<=\[\dm)|(?<=[\[;]\d\dm)|(?<=\\[nt]))"
    choices = [
        re.escape(name)
        if len(name) >= _DISTINCT and not name.isdigit()
        else rf"{start}{re.escape(name)}(?![^\W_])"
        for name in sorted(names, key=lambda name: (-len(name), name))
    ]
    return re.compile("|".join(choices), re.I)


def _natural(name: str) -> list[str]:
    return [word.zfill(20) if word.isdigit() else word for word in re.split(r"(\d+)", name)]
