"""Turning the bytes of a user's file into text."""

from __future__ import annotations

import chardet

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# A terminal's bells, backspaces and escapes would make chardet take a saved screen for binary.
_BLANK_TERMINAL_CODES = bytes.maketrans(b"\x03\a\b\x0e\x0f\x1b", b" " * 6)


def encoding_of(start: bytes) -> str | None:
    """Name the codec of a file from its first 200 kB or less. None means that it is not text."""
    return chardet.detect(
        start.translate(_BLANK_TERMINAL_CODES),
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
    )["encoding"]
