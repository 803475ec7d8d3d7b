"""Errors whose message is meant for the user."""

from __future__ import annotations

from collections.abc import Iterable


class LabError(Exception):
    """Something failed. The message names the cause and, where there is one, the remedy."""

    code = "failed"
    """What programs decide by. It crosses from a host to the controller with the message."""

    def __init__(self, *args: object, code: str | None = None) -> None:
        super().__init__(*args)
        self.code = code or self.code


class InputError(LabError, ValueError):
    """The user's input is wrong, and nothing has been changed."""

    code = "bad-input"


def brief(value: object) -> str:
    """A user's value, cut to a length that suits a message."""
    text = str(value)
    return text if len(text) <= 120 else text[:117] + "..."


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """Build the error for a misspelt name, offering the nearest valid one."""
    import difflib  # Slow to import on a small board, and rarely needed.

    name, choices = brief(name), sorted(valid)
    nearest = difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"valid: {', '.join(choices) or 'none'}"
    return InputError(f"unknown {kind} '{name}'; {hint}")
