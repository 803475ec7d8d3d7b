"""Asks for sudo's password once, since a campaign outlasts what sudo remembers."""

from __future__ import annotations

import getpass
import shutil
import subprocess

from jitterlab.errors import InputError

_TRIES = 3


def password(why: str) -> str | None:
    """None if sudo wants none. ``why`` is a sentence for the user."""
    if not shutil.which("sudo"):
        raise InputError(f"{why} There is no sudo here; run this as root")
    if _accepts(None):
        return None
    for _ in range(_TRIES):
        try:
            typed = getpass.getpass(f"Password of {getpass.getuser()}, for sudo: ")
        except EOFError:
            break
        if _accepts(typed):
            return typed
    raise InputError(f"{why} sudo did not grant it, so nothing was measured")


def _accepts(typed: str | None) -> bool:
    how = "--non-interactive" if typed is None else "--stdin"
    done = subprocess.run(
        ["sudo", "--reset-timestamp", how, "true"],
        input=f"{typed or ''}\n".encode(),
        capture_output=True,
        check=False,
    )
    return done.returncode == 0
