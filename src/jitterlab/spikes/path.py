"""Walks one host's trace backwards, along whatever the probe was waiting for.

From a moment at which the probe ran, the walk goes to when it was given the CPU, to when it was
woken, to the softirq or thread that woke it, and so on, until it reaches a hard interrupt.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from jitterlab.spikes import causes
from jitterlab.spikes.causes import Step
from jitterlab.spikes.trace import (
    NORMAL_PRIORITY,
    Context,
    Event,
    Span,
    Switch,
    Trace,
    earliest,
    latest,
)

_INTERRUPT_THREADS = ("irq/", "ksoftirqd/", "ktimers/", "ktimersoftd/", "napi/")
_Blame = tuple[str, str]
_Next = Callable[[], "_Next | None"]


class Path:
    """The steps between ``start_ns``, where the walk has come to, and where it set out."""

    def __init__(
        self, trace: Trace, tid: int, end_ns: int, floor_ns: int, throttled: str = ""
    ) -> None:
        """``throttled`` is the task's cgroup, if that is known to have run out of its quota."""
        self.trace, self.tid, self.floor_ns, self.throttled = trace, tid, floor_ns, throttled
        self.start_ns = end_ns
        self.steps: list[Step] = []
        self.cpu: int | None = None
        """The CPU of the earliest step."""
        self.woken_by: str | None = None
        """The task that the walk followed the probe's wake-up to, if that was no interrupt's."""
        self._follows_tasks = True

    def walk(self) -> Path:
        return self._run(partial(self._task, self.tid))

    def walk_spinner(self, slack_ns: int) -> Path:
        """A spinner is never woken. Once it has had ``slack_ns`` of CPU, it has seen any packet."""
        whole = Path(self.trace, self.tid, self.start_ns, self.floor_ns).walk()
        free_ns = whole.start_ns
        for step in (step for step in whole.steps if (step.cause, step.culprit) == _RUNNING):
            if step.length_ns >= slack_ns:
                free_ns = step.end_ns - slack_ns
                break
            slack_ns -= step.length_ns
        arrival = earliest(self.trace.receptions, free_ns, self.start_ns)
        if arrival is None:
            return self
        floor_ns, self.floor_ns = self.floor_ns, arrival.time_ns
        self.walk()
        self.floor_ns = floor_ns
        return self._run(partial(self._follow, arrival))

    def walk_wait(self, arrival: Switch) -> Path:
        """Only over the task's wait for the CPU, which began at the floor."""
        self._wait(self.tid, arrival, self.floor_ns)
        return self

    def walk_interrupts(self, waking: Event) -> Path:
        """From a wake-up back through softirqs and interrupts' threads, but no other task."""
        self._follows_tasks = False
        return self._run(partial(self._follow, waking))

    def _run(self, hop: _Next | None) -> Path:
        # Events have whole microseconds, so a few hops may take no time. Many would be a circle.
        idle_hops = 0
        while hop and self.start_ns > self.floor_ns and idle_hops < 16:
            before_ns = self.start_ns
            hop = hop()
            idle_hops = idle_hops + 1 if self.start_ns == before_ns else 0
        return self

    def _task(self, tid: int, by_ns: int | None = None) -> _Next | None:
        """Back over a task's time on its CPU, and over its wait for that CPU."""
        task = self.trace.tasks[tid]
        arrival = latest(task.arrivals, self.start_ns if by_ns is None else by_ns)
        cpu = arrival.cpu if arrival else task.seen_on
        if cpu is not None:
            self._cover(cpu, arrival.time_ns if arrival else 0, self._running)
        if arrival is None:
            return None
        before_ns = arrival.time_ns - 1
        departure = latest(task.departures, arrival.time_ns)
        waking = latest(task.wakings, arrival.time_ns)
        previous = latest(task.arrivals, before_ns)
        if departure and departure.runnable:
            self._wait(tid, arrival, departure.time_ns)
            return partial(self._task, tid, min(departure.time_ns, before_ns))
        if waking and (previous is None or waking.time_ns >= previous.time_ns):
            self._wait(tid, arrival, waking.time_ns)
            return partial(self._follow, waking)
        if departure is None:  # It has been waiting since before the trace.
            self._wait(tid, arrival, 0)
        return None

    def _wait(self, tid: int, arrival: Switch, since_ns: int) -> None:
        refill = latest(self.trace.refills, arrival.time_ns)

        def blame(span: Span) -> _Blame:
            context = span.context
            awaits_quota = refill and refill.time_ns >= span.start_ns
            shown = self.throttled or context.tid == 0
            if arrival.priority >= NORMAL_PRIORITY and awaits_quota and shown:
                return causes.CGROUP, self.throttled
            passed_over = context.throttled or context.since_ns >= since_ns > 0
            normal = context.priority is not None and context.priority >= NORMAL_PRIORITY
            if arrival.priority < NORMAL_PRIORITY and normal and passed_over:
                return causes.THROTTLING, ""
            return _waiting(arrival.task, span)

        cpu, by_ns = arrival.cpu, arrival.time_ns
        while (move := latest(self.trace.tasks[tid].migrations, by_ns)) and move.time_ns > since_ns:
            self._cover(cpu, move.time_ns, blame)
            cpu, by_ns = move.from_cpu, move.time_ns - 1
        self._cover(cpu, since_ns, blame)

    def _follow(self, event: Event) -> _Next | None:
        """On to the context in which something happened."""
        context = event.context
        if context.irq:
            self._cover(context.cpu, context.irq.since_ns, occupant)
            return None
        if context.softirq:
            return self._softirq(context)
        # On a shared kernel the two ends wake each other, and each is explained by its own walk.
        if context.tid == 0 or (context.task == causes.PROBE_TASK and context.tid != self.tid):
            return None
        if not context.task.startswith(_INTERRUPT_THREADS):
            self.woken_by = self.woken_by or context.task
            if not self._follows_tasks:
                return None
        return partial(self._task, context.tid)

    def _softirq(self, context: Context) -> _Next | None:
        assert context.softirq
        name, began_ns = context.softirq

        def blame(span: Span) -> _Blame:
            own = span.context.tid == context.tid
            if own and span.context.softirq and not span.context.irq:
                return causes.SOFTIRQ, span.context.softirq.name
            if own and not span.context.irq and not _is_ksoftirqd(context.task):
                return causes.SOFTIRQ, name
            return _waiting(context.task, span)

        raised = self.trace.raises.get((context.cpu, name, began_ns))
        self._cover(context.cpu, raised.time_ns if raised else began_ns, blame)
        return partial(self._follow, raised) if raised else None

    def _running(self, span: Span) -> _Blame:
        context = span.context
        own = context.tid == self.tid and not (context.irq or context.softirq)
        return _RUNNING if own else occupant(span)

    def _cover(self, cpu: int, since_ns: int, blame: Callable[[Span], _Blame]) -> None:
        """Account for the time back to ``since_ns`` by what one CPU was doing."""
        since_ns = max(since_ns, self.floor_ns)
        if since_ns >= self.start_ns:
            return
        spans = list(self.trace.spans(cpu, since_ns, self.start_ns))
        self.steps += [Step(s.start_ns, s.end_ns, *blame(s), cpu) for s in reversed(spans)]
        if not spans:
            self.steps.append(Step(since_ns, self.start_ns, *causes.STAYED_IDLE, cpu))
        self.start_ns, self.cpu = since_ns, cpu


_RUNNING = causes.UNEXPLAINED, "the probe was running"


def _waiting(waiter: str, span: Span) -> _Blame:
    cause, culprit = occupant(span)
    if _is_ksoftirqd(waiter):
        return causes.KSOFTIRQD, f"behind {culprit}" if cause == causes.TASK else ""
    return cause, culprit


def occupant(span: Span) -> _Blame:
    context = span.context
    if context.irq:
        return causes.IRQ, context.irq.name
    if context.softirq:
        deferred = _is_ksoftirqd(context.task)
        return causes.KSOFTIRQD if deferred else causes.SOFTIRQ, context.softirq.name
    if context.tid == 0:
        return causes.STAYED_IDLE
    return causes.IRQ if context.task.startswith("irq/") else causes.TASK, context.task


def _is_ksoftirqd(task: str) -> bool:
    return task.startswith("ksoftirqd/")
