"""Shares out the stall of a watched thread, from when its cycle was due until that ended."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from jitterlab.spikes import causes
from jitterlab.spikes.below import Below
from jitterlab.spikes.causes import Step
from jitterlab.spikes.conduct import Doing, Doings, Phase, phases
from jitterlab.spikes.path import Path, occupant
from jitterlab.spikes.trace import Context, Trace
from jitterlab.store.traces import Capture

_CLOSE_FAULTS_NS = 100_000
"""No event ends a fault that does not sleep. It is taken to last until one that follows so soon."""
_FLUSHES = ("fsync", "fdatasync", "sync", "syncfs", "sync_file_range", "msync")
_RECEIVES = ("recv", "recvfrom", "recvmsg", "recvmmsg")
_FROM_DISK = "read from disk"
_TOO_LATE = "the trace begins too late; enlarge its buffer"
_Blame = tuple[str, str]


def steps_of(capture: Capture) -> list[Step]:
    """In order and without gaps, on the host's clock."""
    start_ns, end_ns = capture.scheduled_ns, capture.scheduled_ns + capture.delay_ns
    floor_ns = min(max(start_ns, capture.whole_from_ns), end_ns)
    stall = _Stall(capture)
    steps = Below(stall.trace, capture, stall.in_user_mode).overlay(stall.steps(floor_ns, end_ns))
    unseen = Step(floor_ns, end_ns, causes.UNEXPLAINED, "the thread is not in the trace")
    steps = [Step(start_ns, floor_ns, causes.UNEXPLAINED, _TOO_LATE), *_filled(steps, unseen)]
    return [step for step in steps if step.length_ns > 0]


class _Stall:
    def __init__(self, capture: Capture) -> None:
        assert capture.loop
        self.capture, self.loop, self.tid = capture, capture.loop, capture.tid
        self.trace = Trace(capture.lines())
        self._doings = cache(lambda tid: Doings(self.trace.tasks[tid], self.loop["machine"]))
        self._blocked_until: dict[int, tuple[int, _Blame]] = {}
        """By the start of a call or a fault: when it last slept, and for what."""

    def in_user_mode(self, tid: int, time_ns: int) -> bool:
        doing = self._doings(tid).at(time_ns)
        known = self.trace.tasks[tid].marks or tid == self.tid
        return bool(known) and not doing.call and not self._in_fault(doing, time_ns)

    def steps(self, start_ns: int, end_ns: int) -> list[Step]:
        own = list(phases(self.trace.tasks[self.tid], start_ns, end_ns))
        # What it slept for decides what the rest of that call or fault was.
        steps = [step for phase in own if phase.kind == "blocked" for step in self._blocked(phase)]
        for phase in own:
            if phase.kind == "waiting":
                steps += self._waiting(self.tid, phase)
            elif phase.kind == "running":
                steps += self._running(phase)
        return steps

    def _waiting(self, tid: int, phase: Phase) -> list[Step]:
        path = Path(self.trace, tid, phase.end_ns, phase.start_ns, self.loop["throttled"])
        return path.walk_wait(phase.switch).steps

    def _running(self, phase: Phase) -> Iterator[Step]:
        cpu = phase.switch.cpu
        for span in self.trace.spans(cpu, phase.start_ns, phase.end_ns):
            if span.context.irq or span.context.softirq:
                yield Step(span.start_ns, span.end_ns, *occupant(span), cpu)
                continue
            for doing in self._doings(self.tid).within(span.start_ns, span.end_ns):
                start_ns, end_ns = (
                    max(span.start_ns, doing.start_ns),
                    min(span.end_ns, doing.end_ns),
                )
                cause, culprit = self._work(doing, start_ns)
                stack = doing.stack if doing.call or cause == causes.FAULT else ""
                yield Step(start_ns, end_ns, cause, culprit, cpu, stack=stack)

    def _work(self, doing: Doing, time_ns: int) -> _Blame:
        _, slept_for = self._blocked_until.get(doing.start_ns, (0, ("", "")))
        if self._in_fault(doing, time_ns):
            return causes.FAULT, slept_for[1] or (_FROM_DISK if doing.disk_ns else "in memory")
        if not doing.call:
            return causes.COMPUTATION, ""
        if self._awaits_cycle(time_ns):
            return causes.UNEXPLAINED, f"the kernel ran in {doing.call}"
        if doing.disk_ns or slept_for[0] == causes.DISK:
            return causes.DISK, doing.call
        return causes.COMPUTATION, f"in {doing.call}"

    def _in_fault(self, doing: Doing, time_ns: int) -> bool:
        if not doing.is_fault:
            return False
        woken_ns, _ = self._blocked_until.get(doing.start_ns, (0, None))
        until_ns = max(doing.start_ns, doing.disk_ns, woken_ns)
        if time_ns < until_ns or doing.end_ns - until_ns <= _CLOSE_FAULTS_NS:
            return True
        return bool(doing.disk_ns) and not woken_ns and self._ends_with_a_device(doing)

    def _ends_with_a_device(self, doing: Doing) -> bool:
        """A fast disk answers before the thread has gone to sleep."""
        for cpu in self.trace.cpus:
            for span in self.trace.spans(cpu, doing.disk_ns, doing.end_ns):
                irq = span.context.irq
                if span.context.tid == self.tid and irq and "timer" not in irq.name:
                    return doing.end_ns - span.end_ns <= _CLOSE_FAULTS_NS
        return False

    def _awaits_cycle(self, time_ns: int) -> bool:
        return self.loop["entered_ns"] <= time_ns < (self.capture.sent_ns or time_ns + 1)

    def _blocked(self, phase: Phase) -> list[Step]:
        """Up to the interrupt that led to its wake-up, the time goes to what it waited for."""
        doing = self._doings(self.tid).at(phase.start_ns)
        path = Path(self.trace, self.tid, phase.end_ns, phase.start_ns)
        waker = phase.waking.context if phase.waking else None
        if phase.waking and phase.waking.time_ns <= phase.end_ns:
            path.walk_interrupts(phase.waking)
        by_task = path.woken_by if waker and not (waker.irq or waker.softirq) else None
        blame = self._reason(phase, doing, waker, by_task)
        if blame[0] in (causes.FAULT, causes.DISK):
            self._blocked_until[doing.start_ns] = phase.end_ns, blame
        step = Step(phase.start_ns, path.start_ns, *blame, stack=doing.stack)
        if waker and blame[0] == causes.LOCK:
            return _filled(self._holding(waker, step, phase.switch.priority), step)
        timer_ns = self.loop["timer_ns"]
        if blame[0] == causes.CALL and timer_ns and self._awaits_cycle(step.start_ns) and waker:
            late = Step(max(timer_ns, step.start_ns), step.end_ns, causes.TIMER, "", path.cpu)
            if by_task:
                why = f"the thread was blocked until {by_task} woke it"
                late = replace(late, cause=causes.UNEXPLAINED, culprit=why, cpu=None)
            return [*path.steps, *_filled([late], step)]
        return [*path.steps, step]

    def _reason(
        self, phase: Phase, doing: Doing, waker: Context | None, by_task: str | None
    ) -> _Blame:
        state, call = phase.switch.state or "", doing.call
        softirq = waker.softirq.name if waker and waker.softirq else None
        on_disk = doing.disk_ns or softirq == "BLOCK" or (by_task or "").startswith("jbd2/")
        if state[:1] in ("T", "t"):
            return causes.UNEXPLAINED, "the thread was stopped"
        if not call:
            if state.startswith("D"):  # Outside a call, nothing else puts a thread to sleep.
                return causes.FAULT, _FROM_DISK if on_disk else "waiting in the kernel"
            return causes.UNEXPLAINED, "the thread slept, and the trace does not show in what"
        if state.startswith("D") and (on_disk or call in _FLUSHES):
            return causes.DISK, call
        if call == "futex" and by_task and not self._awaits_cycle(phase.start_ns):
            return causes.LOCK, f"held by {by_task}"
        if softirq == "NET_RX" or call in _RECEIVES:
            return causes.PACKET, call
        return causes.CALL, f"{call}, until {by_task} woke it" if by_task else call

    def _holding(self, holder: Context, wait: Step, priority: int) -> Iterator[Step]:
        """The thread that woke ours had the lock. Says where it was not simply at work."""
        for phase in phases(self.trace.tasks[holder.tid], wait.start_ns, wait.end_ns):
            part = replace(wait, start_ns=phase.start_ns, end_ns=phase.end_ns)
            if phase.kind == "running":
                yield replace(part, cpu=phase.switch.cpu)
            elif phase.kind == "waiting":
                for step in self._waiting(holder.tid, phase):
                    yield self._inverted(step, holder.task, priority, wait.stack)
            elif call := self._doings(holder.tid).at(phase.start_ns).call:
                yield replace(part, culprit=f"{wait.culprit}, which waited in {call}")

    def _inverted(self, step: Step, holder: str, priority: int, stack: str) -> Step:
        """A task that ours outranks kept the holder waiting."""
        if step.cause != causes.TASK or step.cpu is None:
            return step
        third = next(self.trace.spans(step.cpu, step.start_ns, step.end_ns)).context
        if third.priority is None or third.priority <= priority:
            return step
        culprit = f"{holder} had the lock, and {third.task} the CPU"
        return replace(step, cause=causes.INVERSION, culprit=culprit, stack=stack)


def _filled(steps: Iterable[Step], whole: Step) -> list[Step]:
    """``steps`` in order, with ``whole`` in the gaps that they leave in it."""
    filled, at_ns = [], whole.start_ns
    for step in sorted(steps, key=lambda step: step.start_ns):
        start_ns, end_ns = max(step.start_ns, at_ns), min(step.end_ns, whole.end_ns)
        if start_ns < end_ns:
            filled.append(replace(whole, start_ns=at_ns, end_ns=start_ns))
            filled.append(replace(step, start_ns=start_ns, end_ns=end_ns))
            at_ns = end_ns
    return [step for step in [*filled, replace(whole, start_ns=at_ns)] if step.length_ns > 0]
