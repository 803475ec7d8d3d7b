"""Time that a CPU lost below the scheduler: to an NMI, an idle state, firmware or a hypervisor.

Only an NMI has an event of its own. The others show as a silence: a timer was due, and the CPU had
no event at all. That is the platform's doing only where the kernel cannot have masked interrupts.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from jitterlab.spikes import causes
from jitterlab.spikes.causes import Step
from jitterlab.spikes.trace import Context, Trace
from jitterlab.store.traces import Capture

_DELIVERY_NS = 20_000
"""An interrupt may take this long to arrive."""
_UNDERSTATED = 2
"""Leaving an idle state may take this many times what its driver claims."""
_MASKED = "interrupts were masked, or the platform stopped the CPU"
_WAITS_ANYWAY = (causes.THROTTLING, causes.CGROUP)


class Below:
    """``in_user_mode`` says whether a task is known to have been outside the kernel at a time."""

    def __init__(
        self,
        trace: Trace,
        capture: Capture,
        in_user_mode: Callable[[int, int], bool] = lambda tid, time_ns: False,
    ) -> None:
        self._trace, self._capture, self._in_user_mode = trace, capture, in_user_mode

    def overlay(self, steps: Iterable[Step]) -> list[Step]:
        """The same time, with what was lost below put down to its own cause."""
        return [piece for step in steps for piece in _cut(step, self._losses_in(step))]

    def _losses_in(self, step: Step) -> Iterator[Step]:
        """The surest first."""
        if step.cause in _WAITS_ANYWAY:
            return
        if step.cpu is not None:
            for start_ns, end_ns, handler in self._trace.nmis[step.cpu]:
                yield Step(start_ns, end_ns, causes.NMI, handler)
        yield from self._stops
        if step.cpu is None:
            return
        is_idle = (step.cause, step.culprit) == causes.STAYED_IDLE
        hides = {causes.IDLE: is_idle or step.cause == causes.TIMER}
        hides[causes.UNEXPLAINED] = step.cause == causes.COMPUTATION
        yield from (s for s in self._silences.get(step.cpu, []) if hides.get(s.cause, True))
        if is_idle and (context := self._context(step.cpu, step.start_ns)):
            yield from (s for s in self._in_idle(step, context) if s.cause == causes.IDLE)

    @cached_property
    def _silences(self) -> dict[int, list[Step]]:
        return {
            cpu: [step for silence in self._overdue(cpu) for step in self._blame(silence, cpu)]
            for cpu in self._trace.cpus
        }

    def _overdue(self, cpu: int) -> Iterator[Step]:
        """The stretches between two events in which a timer's interrupt should have come."""
        times, starts = self._trace.times[cpu], dict[int, int]()
        for due_ns, fired_ns, _ in self._trace.overdue[cpu]:
            due_ns = max(due_ns, self._capture.whole_from_ns)
            for place in range(
                max(1, bisect_right(times, due_ns)), bisect_left(times, fired_ns) + 1
            ):
                start_ns = max(due_ns, times[place - 1])
                starts[times[place]] = min(start_ns, starts.get(times[place], start_ns))
        for end_ns, start_ns in sorted(starts.items()):
            yield Step(start_ns, end_ns, causes.UNEXPLAINED, _MASKED, cpu)

    def _blame(self, silence: Step, cpu: int) -> list[Step]:
        context = self._context(cpu, silence.start_ns)
        if context and context.idle_state is not None and not (context.irq or context.softirq):
            return self._in_idle(silence, context)
        if not context or silence.length_ns < _DELIVERY_NS:
            return []
        in_kernel = context.irq or context.softirq
        if in_kernel or not self._in_user_mode(context.tid, silence.start_ns):
            return [silence]
        return [replace(silence, cause=causes.PLATFORM, culprit="")]

    def _in_idle(self, stretch: Step, context: Context) -> list[Step]:
        claimed_ns, name = self._capture.idle_states.get(str(context.idle_state), (0, ""))
        if stretch.length_ns <= _UNDERSTATED * claimed_ns:
            return [replace(stretch, cause=causes.IDLE, culprit=name)]
        if stretch.length_ns - claimed_ns < _DELIVERY_NS:
            return []
        return [replace(stretch, cause=causes.PLATFORM, culprit="")]

    @cached_property
    def _stops(self) -> list[Step]:
        """Where the platform stopped one CPU, and no other shows any sign of having run."""
        stops = []
        for cpu, silences in self._silences.items():
            found = [silence for silence in silences if silence.cause == causes.PLATFORM]
            for other in (other for other in self._silences if other != cpu):
                found = [part for stop in found for part in self._standing_still(other, stop)]
            stops += found
        return stops

    def _standing_still(self, cpu: int, stop: Step) -> Iterator[Step]:
        """The parts of ``stop`` in which a CPU was idle throughout, or overdue itself."""
        times, context = self._trace.times[cpu], self._context(cpu, stop.start_ns)
        following = times[bisect_right(times, stop.start_ns) :][:1]
        is_idle = context and context.idle_state is not None and not context.irq
        if is_idle and min(following, default=stop.end_ns) >= stop.end_ns:
            yield stop
            return
        for own in self._silences[cpu]:
            if own.start_ns < stop.end_ns and own.end_ns > stop.start_ns:
                yield _within(stop, own.start_ns, own.end_ns)

    def _context(self, cpu: int, time_ns: int) -> Context | None:
        return next((span.context for span in self._trace.spans(cpu, time_ns, time_ns + 1)), None)


def _within(step: Step, start_ns: int, end_ns: int) -> Step:
    return replace(step, start_ns=max(step.start_ns, start_ns), end_ns=min(step.end_ns, end_ns))


def _cut(step: Step, losses: Iterable[Step]) -> list[Step]:
    """``step`` in pieces. Where losses overlap, the first stands."""
    left, taken = [step], []
    for loss in losses:
        if loss.end_ns <= step.start_ns or loss.start_ns >= step.end_ns:
            continue
        lost = [_within(piece, loss.start_ns, loss.end_ns) for piece in left]
        taken += [
            replace(p, cause=loss.cause, culprit=loss.culprit, stack="", interrupted=step.cause)
            for p in lost
        ]
        sides = [(step.start_ns, loss.start_ns), (loss.end_ns, step.end_ns)]
        left = [rest for p in left for side in sides if (rest := _within(p, *side)).length_ns > 0]
    return sorted((p for p in left + taken if p.length_ns > 0), key=lambda piece: piece.start_ns)
