"""``{name}`` placeholders in users' command lines."""

from __future__ import annotations

import re
from collections.abc import Mapping


def fill(word: str, values: Mapping[str, object]) -> str:
    """Replace the known placeholders. Other braces, and a shell's ``${name}``, stay as typed."""
    return re.sub(r"(?<!\$)\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), word)
