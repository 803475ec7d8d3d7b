"""The statistics that the papers define."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np
from scipy.special import stdtrit

from jitterlab.analysis.distribution import Distribution, nearest_rank

_MTU = 1500
_IP_HEADER, _UDP_HEADER, _TCP_HEADER = 20, 8, 32  # Linux sends TCP timestamps.
_HEADER_AND_FCS, _PREAMBLE_AND_GAP = 18, 20
LEAST_FRAME, EXTENDED_FRAME = 64, 512
"""Bytes. Gigabit Ethernet extends short frames only at half duplex."""


@dataclass(frozen=True)
class Trimmed:
    max_us: float
    mean_us: float
    sd_us: float


def lowest(found: Distribution, percent: float) -> Trimmed | None:
    """The figures of the lowest ``percent`` of the samples, by nearest rank.

    None if there are too few samples to leave one out, or the range ends beyond a histogram.
    """
    count = found.count or 0
    kept = nearest_rank(percent, count)
    if kept < 2 or kept > found.counts.sum() or (kept == count and percent < 100):
        return None
    last = int(np.searchsorted(np.cumsum(found.counts), kept))
    values, weights = found.values[: last + 1] / 1000, found.counts[: last + 1].copy()
    weights[-1] -= weights.sum() - kept
    mean = math.fsum(values * weights) / kept
    variance = math.fsum((values - mean) ** 2 * weights) / (kept - 1)
    top = found.max_ns / 1000 if kept == count and found.max_ns else float(values[-1])
    return Trimmed(top, mean, math.sqrt(variance))


def frame_payloads(transport: str, size: int) -> list[int]:
    """The Ethernet payloads that carry ``size`` bytes of a socket's data."""
    header, data = {
        "udp": (_IP_HEADER, size + _UDP_HEADER),
        "tcp": (_IP_HEADER + _TCP_HEADER, size),
    }.get(transport, (0, size))
    full, rest = divmod(data, _MTU - header)
    return [_MTU] * full + ([header + rest] if rest else [])


def wire_time_us(transport: str, size: int, mbit_s: float, least_frame: int = LEAST_FRAME) -> float:
    """How long one message occupies the link. Only gigabit links ever extend a frame."""
    least = least_frame if mbit_s == 1000 else LEAST_FRAME
    frames = (max(payload + _HEADER_AND_FCS, least) for payload in frame_payloads(transport, size))
    return sum(8 * (frame + _PREAMBLE_AND_GAP) for frame in frames) / mbit_s


def stack_time_us(round_trip_us: float, wire_us: float) -> float:
    """Silva's equation 3: one send and one receive."""
    return round_trip_us / 2 - wire_us


def mean_interval(values: Sequence[float], alpha: float) -> tuple[float, float]:
    """Student's interval for the mean of two or more repeats."""
    count = len(values)
    half = float(stdtrit(count - 1, 1 - alpha / 2)) * stdev(values) / math.sqrt(count)
    return fmean(values) - half, fmean(values) + half
