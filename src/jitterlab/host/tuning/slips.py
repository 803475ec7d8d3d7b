"""Tells a misspelt sysctl or sysfs name from one that this kernel merely lacks."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from jitterlab.host.tuning import system

_UNIT = r"_(ns|us|ms|secs?|usecs|centisecs|millisecs|seconds|kb|kbytes|bytes)$"
_SHORT = 4
"""Shorter names, such as sda and vda, differ by one letter without being slips."""
_LONG = 8
"""Two letters may be wrong if the words that differ have this many."""
_TWINS = ({"rx", "tx"}, {"rmem", "wmem", "mem"}, {"sack", "fack", "dsack"}, {"bc", "mc"})
"""Words that tell real names apart, of which a kernel may have only one."""


def real_name(name: str, pattern: str, template: str) -> str | None:
    """The setting that this host has, if ``name``, whose path is ``pattern``, is nearly that."""
    root = template.partition("{member}")[0]
    words = pattern.removeprefix(root).split("/")
    for candidate in _candidates(root, words):
        if system.glob(root + "/".join(candidate)):
            return name.partition(".")[0] + "." + ("/" if "/" in name else ".").join(candidate)
    return None


def _candidates(root: str, words: list[str]) -> Iterator[list[str]]:
    yield from _respelt(root, [], words)
    yield "/".join(words).replace(".", "/").split("/")
    for at in range(len(words) - 1):  # A separator in place of an underscore.
        yield [*words[:at], "_".join(words[at : at + 2]), *words[at + 2 :]]
    if len(words) == 2:  # The wrong folder, as in kernel.swappiness.
        for path in system.glob(f"{root}*/{words[1]}") or system.glob(f"{root}net/*/{words[1]}"):
            yield path.removeprefix(root).split("/")


def _respelt(root: str, found: list[str], rest: list[str]) -> Iterator[list[str]]:
    """The paths in which each absent word is replaced by a present one that is nearly the same."""
    if not rest:
        yield found
    elif system.glob(root + "/".join([*found, rest[0]])):
        yield from _respelt(root, [*found, rest[0]], rest[1:])
    else:
        present = {os.path.basename(path) for path in system.glob(root + "/".join([*found, "*"]))}
        for word in nearest(rest[0], present):
            yield from _respelt(root, [*found, word], rest[1:])


def nearest(typed: str, present: Iterable[str]) -> list[str]:
    """The names that ``typed`` may be a slip for."""
    return sorted(name for name in present if _is_slip(_plain(typed), _plain(name)))


def _plain(word: str) -> str:
    return word.lower().replace("-", "_")


def _is_slip(typed: str, real: str) -> bool:
    import difflib  # Slow to import on a small board, and rarely needed.

    if typed in (real, re.sub(_UNIT, "", real), real.replace("_", "")):
        return True
    words, real_words = set(typed.split("_")), set(real.split("_"))
    wrong, right = words - real_words, real_words - words
    numbered = re.search(r"\d", typed) and re.sub(r"\d+", "", typed) == re.sub(r"\d+", "", real)
    replaced = len(typed) == len(real) < _SHORT and sorted(typed) != sorted(real)
    twin = wrong and right and any(wrong | right <= twins for twins in _TWINS)
    if numbered or replaced or twin:
        return False
    same = sum(run.size for run in difflib.SequenceMatcher(None, typed, real).get_matching_blocks())
    return max(len(typed), len(real)) - same <= (2 if len("".join(wrong)) >= _LONG else 1)
