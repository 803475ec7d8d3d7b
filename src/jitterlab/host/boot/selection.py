"""A kernel with arguments, and how the files that we own record one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from jitterlab.common.errors import InputError

# Words pass through a shell and GRUB's script language, so none may mean anything to either.
_WORD = re.compile(r"[A-Za-z0-9_][\w.-]*(=[\w.,:=/+@%^-]*)?", re.ASCII)


class Selection(NamedTuple):
    release: str
    """As ``uname -r`` prints it."""
    arguments: tuple[str, ...] = ()
    """Ours, which follow those that the host already had."""

    def __str__(self) -> str:
        return f"{self.release} with {' '.join(self.arguments) or 'no added arguments'}"

    def header(self) -> list[str]:
        """Comment lines, one a word because the Pi's firmware cuts long lines."""
        words = [f"# jitterlab argument {word}" for word in self.arguments]
        return [f"# jitterlab kernel {self.release}", *words]


def from_header(text: str) -> Selection | None:
    release = re.search(r"^# jitterlab kernel (\S+)", text, re.MULTILINE)
    arguments = re.findall(r"^# jitterlab argument (\S+)", text, re.MULTILINE)
    return Selection(release[1], tuple(arguments)) if release else None


def check_arguments(words: Iterable[object]) -> tuple[str, ...]:
    checked = tuple(words.split() if isinstance(words, str) else map(str, words))
    for word in checked:
        if not _WORD.fullmatch(word):
            raise InputError(
                f"'{word}' cannot be a kernel argument; write NAME or NAME=VALUE, one to an item, "
                "with no spaces, quotes or shell characters"
            )
    return checked


def replace_arguments(line: str, old: Sequence[str], new: Sequence[str]) -> str:
    """Take our ``old`` words out of a command line and add ``new``. The host's own words stay."""
    words = line.split()
    for word in old:
        if word in words:
            del words[len(words) - 1 - words[::-1].index(word)]
    # What follows a bare -- is for init, not for the kernel.
    end = words.index("--") if "--" in words else len(words)
    return " ".join([*words[:end], *new, *words[end:]])
