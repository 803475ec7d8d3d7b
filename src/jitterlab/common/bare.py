"""Unquoted words of a YAML file, with both their spelling and their meaning."""

from __future__ import annotations

from typing import Any


class Bare(str):
    """An unquoted word that YAML respells (``1.10``, ``0x60``, ``True``) or disputes (``no``).

    As text it is what was typed, which is what a program's argument needs.
    """

    value: Any


def meant(value: Any) -> Any:
    """The number, truth value or null that a ``Bare`` word stands for. Others stay as they are."""
    return value.value if isinstance(value, Bare) else value


def as_typed(value: Any) -> str:
    """A scalar as the word that it was in the file."""
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)
