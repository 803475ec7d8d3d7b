"""Other programs' words, made fit to stand in our messages."""

from __future__ import annotations

import re
from collections.abc import Iterable

_ESCAPE_CODE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # Colours and cursor movements.
    r"|\x1b[\]PX^_][^\a\x1b\n]*(?:\a|\x1b\\)"  # Titles, links and the clipboard.
    r"|\x1b[ -/]*[0-~]"
)
_SHORTEST_SECRET = 4
"""A shorter value, as in ``DEBUG=1``, is a switch, and would match all over a message."""
_QUOTE_LENGTH = 400


def harmless(text: str) -> str:
    """Drop escape codes, and spell out any other character that a terminal might obey."""
    plain = _ESCAPE_CODE.sub("", text).replace("\r\n", "\n")
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in plain)


def masked(text: str, secrets: Iterable[str]) -> str:
    """Hide each line of each secret. A number is not looked for inside a longer number."""
    lines = {line.strip() for secret in secrets for line in secret.splitlines()}
    for line in sorted(lines, key=len, reverse=True):
        if len(line) >= _SHORTEST_SECRET:
            pattern = rf"(?<!\d){line}(?!\d)" if line.isdecimal() else re.escape(line)
            text = re.sub(pattern, "***", text)
    return text


def last_words(output: str, secrets: Iterable[str]) -> str:
    """The end of a program's output, on one line. It is cut last, so that no secret is halved."""
    lines = masked(_ESCAPE_CODE.sub("", output), secrets).strip().splitlines()
    return harmless(" ".join(lines[-2:])[-_QUOTE_LENGTH:])
