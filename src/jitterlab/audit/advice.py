"""An audit's findings as text, and as a profile with the experiment that tests it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from jitterlab.audit.finding import SEVERITIES

Rows = Sequence[Mapping[str, Any]]
"""Findings as ``audit --json`` prints them."""


def lines(host: str, rows: Rows) -> list[str]:
    counts = Counter(row["severity"] for row in rows)
    tally = ", ".join(f"{counts[word]} {word}" for word in SEVERITIES if counts[word])
    text = [f"{host}: {tally or 'no finding'}"]
    for row in rows:
        text.append(f"{row['severity'].upper():<8}{row['read']}")
        if row["severity"] == "unknown" and row["code"] != "limits":
            continue
        settings = ", ".join(f"{k}: {_spelt(v)}" for k, v in row["settings"].items())
        text.append(f"{'':<8}{row['why']}")
        text += [f"{'':<8}Setting: {settings}"] if settings else []
        text += [f"{'':<8}Remedy: {row['remedy']}"] if row["remedy"] else []
    return text


def profile(rows: Rows, with_card: bool) -> dict[str, Any]:
    """What is unknown is not advised. A card's settings need a bench with that card."""
    settings = {
        name: value
        for row in rows
        if row["severity"] != "unknown" and (with_card or not row["interface"])
        for name, value in row["settings"].items()
    }
    return {
        "description": "What an audit advised. It is a hypothesis until it has been measured",
        "extends": "fifo-locked",
        "settings": settings,
    }


def experiment(profile_file: str, with_card: bool) -> dict[str, Any]:
    probe = {"mode": "ping", "transport": "icmp"} if with_card else {"mode": "cycle"}
    return {
        "description": "Does the audit's advice help? The same loop without it, and with it",
        "probe": {**probe, "period": "1ms", "deadline": "1ms"},
        "duration": "100s",
        "repeats": 3,
        "requirement": {"deadline": "1ms"},
        "matrix": {"profile": ["fifo-locked", profile_file], "load": ["idle", "busy"]},
    }


def _spelt(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
