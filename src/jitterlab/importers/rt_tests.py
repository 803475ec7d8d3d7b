"""The part of their JSON that the rt-tests programs, cyclictest and oslat, have in common."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import timezone
from email.utils import parsedate_to_datetime
from typing import Any

from jitterlab.importers.base import Imported
from jitterlab.importers.transcript import Transcript


def is_json_with(text: Transcript, key: str) -> bool:
    return text.is_json and f'"{key}"' in text.head


def threads_of(text: Transcript, document: dict[str, Any]) -> dict[int, Any]:
    threads = {int(number): thread for number, thread in document["thread"].items()}
    if not threads or len(threads) != document["num_threads"]:
        raise text.truncated(f"it has {len(threads)} of {document['num_threads']} threads")
    return threads


def describe(imported: Imported, document: dict[str, Any]) -> Imported:
    """Add the command, the kernel and the start time."""
    if command := document.get("cmdline:", document.get("cmdline")):
        imported.settings["command"] = re.sub(r" --(json|histfile)[= ]\S+", "", command)
    if kernel := document.get("sysinfo", {}).get("release"):
        imported.proof = {"client": {"before": {"kernel": str(kernel)}}}
    with suppress(ValueError):  # The month is in the user's language.
        started = parsedate_to_datetime(document.get("start_time", ""))
        imported.started = started.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    if code := document.get("return_code"):
        imported.reasons.append(f"{imported.tool} ended with exit code {code}")
    return imported
