"""Finding the numbers that a counter skipped, through wraps, restarts and late arrivals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
UNKNOWN = np.iinfo(np.int64).min  # Stands for a cell that cannot be read.
_WRAPS = (2**8, 2**15, 2**16, 2**31, 2**32)


@dataclass
class Counter:
    """One thread's counter, followed block after block."""

    step: int
    may_fall: bool = True  # False if the rows are shuffled, so that a fall means nothing.
    wraps: int = 0
    restarts: int = 0
    repeats: int = 0
    _previous: int | None = None  # As written.
    _lowest: int = 0  # As written, since the last restart.
    _peak: int = 0
    _modulus: int = 0
    _offset: int = 0
    top: int = 0  # The highest number given out.
    _settled: int | None = None  # Gaps below this number have been reported.

    def unwrap(self, written: Ints) -> Ints:
        """Renumber rows so that they go on rising where the counter wrapped or began again."""
        if self._previous is None:
            self._previous = self._lowest = self._peak = self.top = int(written[0])
        steps = np.diff(written, prepend=self._previous)
        numbers, start = written.copy(), 0
        odd = np.flatnonzero(self.may_fall & ((steps < 0) | (steps > _WRAPS[0] // 2)))
        _, firsts = np.unique(written, return_index=True)
        is_new = np.zeros(len(written), bool)
        is_new[firsts] = self._settled is None and self._previous == written[0]
        for row in [*odd, len(written)]:
            if row > start:
                self._peak = max(self._peak, int(written[start:row].max()))
                numbers[start:row] += self._offset
                self.top = max(self.top, int(numbers[start:row].max()))
            if row < len(written):
                before, now = int(written[row] - steps[row]), int(written[row])
                # A row that is only late is near those around it, or they go on without it.
                is_near = is_new[row] and before - now <= 4 * self.step
                self._jump(
                    before, now, bool(is_near or (written[row + 1 : row + 2] > before).any())
                )
            start = row
        self._previous = int(written[-1])
        return numbers

    def _jump(self, before: int, now: int, is_late: bool) -> None:
        if now > before:
            late = before + self._modulus - now
            if self._modulus and 0 < late <= self._modulus // 16:  # From before the wrap.
                self._offset -= self._modulus
                self.wraps -= 1
        elif modulus := self._wrap(before, now):
            self._modulus, self._offset = modulus, self._offset + modulus
            self._lowest = min(self._lowest, now)
            self.wraps += 1
        elif not is_late and now <= max(1, self._lowest + (before - self._lowest) // 10):
            # The counter began where it did before, so a later first number is a loss.
            origin = min(now, self._lowest) if self._lowest <= 1 else now
            self._offset = self.top + self.step - origin
            self._lowest, self._peak, self._modulus = origin, now, 0
            self.restarts += 1
        else:
            self._lowest = min(self._lowest, now)

    def _wrap(self, before: int, now: int) -> int | None:
        """A fall to 0 or 1 is taken for a restart, unless it is from just below a power of two."""
        for modulus in _WRAPS:
            reach = modulus // 4 if now not in (0, 1) else max(self.step, min(modulus // 64, 1024))
            if self._peak < modulus and 0 < now + modulus - before <= reach:
                return modulus
        return None

    def gaps(self, numbers: Ints, ahead: Ints) -> tuple[Ints, Ints, Ints]:
        """For each gap, return the row that it precedes, its first number and its length.

        `ahead` has the numbers of the next block, in which a late row may still fill a gap.
        """
        low = int(numbers.min()) if self._settled is None else self._settled
        self._settled = high = max(low, int(numbers.max()))
        self.repeats += int((np.diff(np.sort(numbers)) == 0).sum())
        seen = np.sort(np.concatenate([[low], numbers, ahead[ahead < high]]))
        seen = seen[seen >= low]
        lengths = (np.diff(seen) - 1) // self.step
        firsts = seen[:-1][lengths > 0] + self.step
        rows = np.searchsorted(np.maximum.accumulate(numbers), firsts)
        return rows, firsts, lengths[lengths > 0]


def step_of(threads: list[Ints]) -> int | None:
    """What a counter rises by. None if the numbers rise as unevenly as a clock's."""
    steps = np.concatenate([np.diff(np.sort(own) if is_shuffled(own) else own) for own in threads])
    steps = steps[steps > 0]
    if not steps.size:
        return 1
    step = int(np.gcd.reduce(steps))
    return step if steps.min() <= 8 * step else None


def is_shuffled(numbers: Ints) -> bool:
    """Whether the rows were sorted by something else. Wraps repeat numbers or leave a hole."""
    steps, ordered = np.diff(numbers), np.diff(np.sort(numbers))
    if not steps.size or not ordered.all() or ordered.mean() > 4 * np.median(ordered):
        return False
    return bool((4 * steps < -np.ptp(numbers)).sum() > 1 or 2 * (steps < 0).sum() > len(steps) > 1)
