"""Exact order statistics of any number of integers, in bounded memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

_DENSE_BELOW = 1 << 21  # Values under 2 ms are counted by index, which beats sorting.
_DENSE_FROM_LENGTH = 1 << 15  # For fewer values than this, sorting beats clearing the index.
MAX_DISTINCT = 1 << 21


class Tally:
    """Counts every value. If too many differ, it drops their low bits and reads them again."""

    def __init__(self, read: Callable[[], Iterable[Ints]]) -> None:
        self._read = read
        self._shift = 0
        self._pieces: list[tuple[Ints, Ints]] = []
        self.count, self.total = 0, 0.0
        dense = np.zeros(0, np.int64)  # Its last place takes the values that lie outside it.
        extremes: list[int] = []
        for values in filter(len, read()):
            low, high = int(values.min()), int(values.max())
            extremes += [low, high]
            self.count += len(values)
            self.total += float(values.sum(dtype=np.float64))
            if len(values) >= _DENSE_FROM_LENGTH:
                dense = dense if len(dense) else np.zeros(_DENSE_BELOW + 1, np.int64)
                places = np.minimum(values.view(np.uint64), np.uint64(_DENSE_BELOW)).view(np.int64)
                np.add.at(dense, places, 1)
                values = values[places == _DENSE_BELOW]
            self._add(*np.unique(values, return_counts=True))
        seen = np.flatnonzero(dense[:-1] > 0)
        self._add(seen, dense[seen])
        self._keys, self.counts = merge_counts(self._pieces)
        self._pieces.clear()
        self.min, self.max = min(extremes, default=None), max(extremes, default=None)

    @property
    def values(self) -> Ints:
        """The distinct values in order, without the low bits if those were dropped."""
        return self._keys << self._shift

    def at_ranks(self, ranks: Sequence[int]) -> list[int]:
        """The values at these places in sorted order, counted from 1."""
        cumulative = np.cumsum(self.counts)
        places = np.searchsorted(cumulative, ranks)
        if not self._shift:
            return [int(key) for key in self._keys[places]]
        within = np.array(ranks) - (cumulative - self.counts)[places]
        return [self._refine(*found) for found in zip(self._keys[places], within, strict=True)]

    def _refine(self, key: int, rank: int) -> int:
        """The value at a place among those that share a key."""
        finer = Tally(lambda: (values[values >> self._shift == key] for values in self._read()))
        return finer.at_ranks([rank])[0]

    def _add(self, values: Ints, counts: Ints) -> None:
        self._pieces.append((values >> self._shift, counts))
        if sum(len(keys) for keys, _ in self._pieces) > MAX_DISTINCT:
            keys, counts = merge_counts(self._pieces)
            while len(keys) > MAX_DISTINCT // 2:
                self._shift += 1
                keys, counts = merge_counts([(keys >> 1, counts)])
            self._pieces = [(keys, counts)]


def merge_counts(pieces: Sequence[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    """Join (values, counts) pairs into one, sorted and without repeated values."""
    values, counts = (np.concatenate(column) for column in zip(*pieces, strict=True))
    if not len(values):
        return values, counts
    order = np.argsort(values, kind="stable")
    values = values[order]
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
    return values[starts], np.add.reduceat(counts[order], starts)
