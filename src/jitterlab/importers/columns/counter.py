"""Finding the numbers that a counter skipped, through wraps, restarts and late rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jitterlab.importers.columns.numbers import Ints

_WRAPS = np.array([2**8, 2**15, 2**16, 2**31, 2**32, 2**62])
MAX_LATE = 1000  # Steps by which a row may lag.


@dataclass
class Counter:
    """One thread's counter, followed block after block."""

    step: int
    origin: int  # The first number, as written.
    previous: int  # The last one, as written.
    place: int  # The last one, renumbered.
    peak: int = 0
    wraps: int = 0
    restarts: int = 0
    repeats: int = 0
    is_disordered: bool = False
    settled: int | None = None  # Gaps below this number have been reported.

    def unwrap(self, written: Ints) -> Ints:
        """Renumber rows so that they go on rising where the counter wrapped or began again."""
        before, after = np.append(self.previous, written[:-1]), np.append(written[1:], written[-1])
        steps, peaks = written - before, np.maximum.accumulate(before).clip(self.peak)
        modulus = _WRAPS[np.searchsorted(_WRAPS, peaks, side="right")]
        # A fall to 0 or 1 is a restart, unless it is from just below a power of two.
        near = (modulus // 64).clip(max=1024).clip(self.step)
        reach = np.where((written == 0) | (written == 1), near, modulus // 4)
        wrapped = (
            (steps < 0)
            & (steps % modulus > 0)
            & (steps % modulus <= reach)
            & (2 * steps < -modulus)
        )
        from_before_wrap = (self.wraps + wrapped.cumsum() > 0) & (steps >= modulus - modulus // 16)
        # The rows after a late one go on from before it. Those after a restart do not.
        is_low = written <= np.maximum(1, self.origin + (before - self.origin) // 10)
        is_swap = np.zeros(len(written), bool)  # Near the start, a number that is new and near.
        is_swap[np.unique(written, return_index=True)[1]] = self.peak == 0
        is_swap &= steps >= -4 * self.step
        restarted = (steps < 0) & ~wrapped & is_low & (after <= before) & ~is_swap
        steps = np.where(wrapped, steps % modulus, steps - from_before_wrap * modulus)
        # A counter begins where it did before, so a later first number is a loss.
        late_start = (written - self.origin).clip(0) if self.origin <= 1 else 0
        numbers: Ints = self.place + np.where(restarted, self.step + late_start, steps).cumsum()
        top = self.place
        self.previous, self.place, self.peak = written[-1], numbers[-1], peaks[-1]
        self.wraps += int(wrapped.sum() - from_before_wrap.sum())
        self.restarts += int(restarted.sum())
        lag = (np.maximum.accumulate(numbers).clip(top) - numbers) // self.step
        self.repeats += int((np.diff(np.sort(numbers)) == 0).sum())
        # Late rows beside restarts are what shuffled rows, or those of several threads, look like.
        self.is_disordered = lag.max() > MAX_LATE or (lag.any() and restarted.any())
        return numbers

    def gaps(self, numbers: Ints, ahead: Ints) -> tuple[Ints, Ints, Ints]:
        """For each gap, return the row that it precedes, its first number and its length.

        `ahead` has the numbers of the next block, in which a late row may still fill a gap.
        """
        low = int(numbers.min()) if self.settled is None else self.settled
        self.settled = max(low, int(numbers.max()))
        seen = np.sort(np.concatenate([[low], numbers, ahead]).clip(low, self.settled))
        lengths = (np.diff(seen) - 1) // self.step
        firsts = seen[:-1][lengths > 0] + self.step
        return np.searchsorted(np.maximum.accumulate(numbers), firsts), firsts, lengths[lengths > 0]
