"""What a column's name says: its unit, its metric, and whether it holds latencies at all."""

from __future__ import annotations

import re
import unicodedata

_PREFIXES = {"ns": ("n", "nano"), "us": ("u", "micro"), "ms": ("m", "milli"), "s": ("",)}
UNIT_SPELLINGS = {
    prefix + ending: unit
    for unit, prefixes in _PREFIXES.items()
    for prefix in prefixes
    for ending in ("s", "sec", "secs", "second", "seconds")
}
_METRICS = {
    "rtt": r"rtt|round ?trip",
    "wakeup": r"wake ?up",
    "period": r"period|cycle ?time",
    "response": r"response",
    "latency": r"lat|latenc(?:y|ies)|latenz|delay|jitter|duration",
}
_POSITION = re.compile(r"\b(?:seq|seqno|sequence|index|idx|iteration|id|count|timestamp)\b")
_CLOCK = re.compile(
    r"^(?:time|t|elapsed)$|\b(?:timestamp|ts|sent|send|recv|received|tx|rx|start|end|scheduled)\b"
)
STATISTIC = r"min(?:imum)?|max(?:imum)?|mean|average|avg|median|std(?: ?dev)?|stdev|mdev"
_AGGREGATE = re.compile(
    rf"\b(?:lat|rtt)?(?:{STATISTIC}|worst|best(?! effort)|peak|rms|p(?:25|50|75|9\d+)|\d+th)"
    r"(?:lat\w*|rtt)?\b"
)


def words(name: str) -> list[str]:
    """Split ``rttUs``, ``rtt_us`` or ``RTT (µs)`` into ``["rtt", "us"]``."""
    name = re.sub("(?i)\N{GREEK SMALL LETTER MU}", "u", unicodedata.normalize("NFKC", name))
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", name.lower())


def without_unit(name: str) -> str:
    return " ".join(word for word in words(name) if word not in UNIT_SPELLINGS)


def unit_of(name: str) -> str | None:
    """The unit, if the name has exactly one."""
    name = re.sub(r"['\N{RIGHT SINGLE QUOTATION MARK}]s\b", "", name)
    units = {UNIT_SPELLINGS[word] for word in words(name) if word in UNIT_SPELLINGS}
    return units.pop() if len(units) == 1 else None


def is_unit(name: str) -> bool:
    return unit_of(name) is not None and not without_unit(name)


def metric_of(name: str) -> str | None:
    text = " ".join(words(name))
    return next(
        (key for key, word in _METRICS.items() if re.search(rf"\b({word})\d*\b", text)), None
    )


def is_clock(name: str) -> bool:
    return not metric_of(name) and bool(_CLOCK.search(without_unit(name)))


def is_latency(name: str) -> bool:
    """Whether the name is that of a latency, or of some duration that is no clock reading."""
    return bool(metric_of(name) or (unit_of(name) and not is_clock(name)))


def is_position(name: str) -> bool:
    """Whether the name is that of a counter or a timestamp."""
    return not metric_of(name) and bool(_POSITION.search(without_unit(name)))


def is_statistic(name: str) -> bool:
    """Whether the name is that of a figure drawn from many samples, such as ``lat max``."""
    return bool(_AGGREGATE.search(without_unit(name)))
