"""One spike: the two hosts' traces tied together by sequence number, and the delay shared out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from jitterlab.common.shares import STACK_JOINT
from jitterlab.spikes import causes, stall
from jitterlab.spikes.below import Below
from jitterlab.spikes.causes import Step
from jitterlab.spikes.path import Path
from jitterlab.spikes.trace import Trace, earliest, latest
from jitterlab.store.run import Run
from jitterlab.store.traces import Capture, read_captures

_SPIN_SLACK = 20
"""A spinner that has run for this fraction of the delay was not waiting for the CPU."""
_BRIEF_STOP = 5
"""A stop is brief if it is less than this fraction of the delay."""


@dataclass(frozen=True)
class Contribution:
    role: str | None
    cpu: int | None
    cause: str
    culprit: str
    length_ns: int


@dataclass(frozen=True, eq=False)
class Spike:
    run: Run
    captures: dict[str, Capture]
    steps: list[Step]
    """In order, without gaps, in nanoseconds from the slot's scheduled time."""
    zero_ns: dict[str, int]
    """The slot's scheduled time on each host's clock. The server's is an estimate."""

    @property
    def seq(self) -> int:
        return self.captures["client"].seq

    @property
    def delay_ns(self) -> int:
        return self.captures["client"].delay_ns

    @cached_property
    def contributions(self) -> list[Contribution]:
        """The largest first. They add up to the delay."""
        totals: Counter[tuple[str | None, int | None, str, str]] = Counter()
        for step in self.steps:
            totals[step.role, step.cpu, step.cause, step.culprit] += step.length_ns
        return [Contribution(*key, length_ns) for key, length_ns in totals.most_common()]

    @cached_property
    def main(self) -> Contribution:
        """The largest culprit of the cause, on one host, that took the longest.

        Brief stops by the platform count for the cause that they slowed, since without that
        cause the loop would have met only one of them.
        """
        totals: Counter[tuple[str | None, str]] = Counter()
        shown = {(step.role, step.cause) for step in self.steps}
        for step in self.steps:
            slowed = step.role, step.interrupted
            only_slowed = (
                step.cause == causes.PLATFORM
                and step.length_ns * _BRIEF_STOP < self.delay_ns
                and step.interrupted not in (causes.TIMER, causes.UNEXPLAINED)
                and slowed in shown
            )
            totals[slowed if only_slowed else (step.role, step.cause)] += step.length_ns
        ((worst, _),) = totals.most_common(1)
        return next(item for item in self.contributions if (item.role, item.cause) == worst)

    @property
    def stack(self) -> list[str]:
        """Where a watched thread spent most of its main cause, the innermost function first."""
        totals: Counter[str] = Counter()
        for step in self.steps:
            if step.stack and (step.cause, step.culprit) == (self.main.cause, self.main.culprit):
                totals[step.stack] += step.length_ns
        return totals.most_common(1)[0][0].split(STACK_JOINT) if totals else []

    def host(self, role: str | None) -> str | None:
        name: str | None = self.run.record.proof.get(role or "", {}).get("host", role)
        return name

    def trace(self, role: str) -> Trace:
        """Read anew each time: a campaign's traces do not fit in memory together."""
        return Trace(self.captures[role].lines())


def spikes_of(run: Run) -> Iterator[Spike]:
    """The run's captured spikes, in order."""
    found: dict[int, dict[str, Capture]] = {}
    for capture in read_captures(run):
        found.setdefault(capture.seq, {})[capture.role] = capture
    for _, captures in sorted(found.items()):
        if (own := captures.get("client")) and own.loop:
            steps = _from(own.scheduled_ns, "client", stall.steps_of(own))
            yield Spike(run, captures, steps, {"client": own.scheduled_ns})
        elif own:
            yield _explain(run, captures)


def _from(zero_ns: int, role: str, steps: Iterable[Step]) -> list[Step]:
    return [
        replace(s, start_ns=s.start_ns - zero_ns, end_ns=s.end_ns - zero_ns, role=role)
        for s in steps
    ]


class _End:
    """One host's part. Its steps are on its own clock."""

    def __init__(self, capture: Capture, options: dict[str, Any]) -> None:
        self.capture = capture
        self.trace = Trace(capture.lines())
        self.below = Below(self.trace, capture)
        self.spins = options.get("wait") == "spin"

    def departure_ns(self, start_ns: int, end_ns: int) -> int | None:
        """When the probe's next packet reached the send queue. Events have whole microseconds."""
        sent = self.trace.tasks[self.capture.tid].transmissions
        event = earliest(sent, start_ns - 999, end_ns)
        return event and max(event.time_ns, start_ns)

    def back(self, end_ns: int, floor_ns: int, receiving: bool = False) -> Path:
        floor_ns = max(floor_ns, min(self.capture.whole_from_ns, end_ns))
        path = Path(self.trace, self.capture.tid, end_ns, floor_ns)
        if receiving and self.spins:
            return path.walk_spinner(self.capture.delay_ns // _SPIN_SLACK)
        return path.walk()

    def blind(self, path: Path) -> str | None:
        """Why the time before ``path`` cannot be judged."""
        if path.start_ns <= self.capture.whole_from_ns:
            return self._too_late
        if not (path.steps or self.spins):
            return f"the probe is not in the {self.capture.role}'s trace"
        return None

    def not_the_timer(self, path: Path, due_ns: int) -> str | None:
        """Why the time before ``path`` is not shown to be a wait for the probe's own timer."""
        if due_ns < self.capture.whole_from_ns:
            return self._too_late
        if blind := self.blind(path):
            return blind
        if path.woken_by:
            return f"the probe was stopped or blocked until {path.woken_by} woke it"
        slept = latest(self.trace.tasks[self.capture.tid].departures, path.start_ns)
        if slept and slept.time_ns > due_ns and not slept.runnable:
            return "the probe was stopped or blocked after its slot was due"
        return None

    @property
    def _too_late(self) -> str:
        return f"the {self.capture.role}'s trace begins too late; raise trace.buffer_kb"

    def steps(self, *paths: Path, zero_ns: int) -> list[Step]:
        steps = self.below.overlay(step for path in paths for step in path.steps)
        return _from(zero_ns, self.capture.role, steps)


def _explain(run: Run, captures: dict[str, Capture]) -> Spike:
    asked, own = run.record.requested, captures["client"]
    client, zero_ns = _End(own, asked.get("probe", {})), own.scheduled_ns
    end_ns = left_ns = zero_ns + own.delay_ns
    if exchanged := bool(own.sent_ns) and asked.get("probe", {}).get("mode") == "ping":
        left_ns = client.departure_ns(own.sent_ns, end_ns) or own.sent_ns
    waking = client.back(left_ns, zero_ns)
    blind = client.not_the_timer(waking, zero_ns)
    before = Step(zero_ns, waking.start_ns, causes.TIMER, "", waking.cpu)
    unshown = replace(before, cause=causes.UNEXPLAINED, culprit=blind or "")
    steps = _from(zero_ns, "client", [unshown] if blind else client.below.overlay([before]))
    steps += client.steps(waking, zero_ns=zero_ns)
    zeros = {"client": zero_ns}
    if theirs := captures.get("server"):  # Until a reply says better: the notice took no time.
        zeros["server"] = theirs.told_ns - (own.told_ns - zero_ns)
    if exchanged:
        receiving = client.back(end_ns, left_ns, receiving=True)
        steps += client.steps(receiving, zero_ns=zero_ns)
        away = Step(left_ns - zero_ns, receiving.start_ns - zero_ns, causes.OUTSIDE)
        blind = client.blind(receiving)
        if theirs and theirs.sent_ns:
            server = _End(theirs, asked.get("responder", {}))
            zeros["server"], there = _at_the_server(server, away, blind)
            steps += there
        else:
            why = blind or "the link, or the server, of which there is no trace"
            steps.append(replace(away, cause=causes.UNEXPLAINED, culprit=why))
    steps = sorted((step for step in steps if step.length_ns > 0), key=lambda step: step.start_ns)
    return Spike(run, captures, steps, zeros)


def _at_the_server(server: _End, away: Step, blind: str | None) -> tuple[int, list[Step]]:
    """Fill the time that the request was ``away``. The link's part is halved between the ways."""
    capture = server.capture
    left_ns = server.departure_ns(capture.received_ns, capture.sent_ns) or capture.sent_ns
    floor_ns = left_ns - away.length_ns
    replying = server.back(left_ns, max(floor_ns, capture.received_ns))
    receiving = server.back(replying.start_ns, floor_ns, receiving=True)
    spare_ns = receiving.start_ns - floor_ns
    if blind := blind or server.blind(receiving):
        away = replace(away, cause=causes.UNEXPLAINED, culprit=blind)
    arrived_ns = away.start_ns + spare_ns // 2
    zero_ns = receiving.start_ns - arrived_ns
    link = [replace(away, end_ns=arrived_ns), replace(away, start_ns=left_ns - zero_ns)]
    return zero_ns, link + server.steps(replying, receiving, zero_ns=zero_ns)
