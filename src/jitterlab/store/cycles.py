"""The cycles that another program was due to run, and that its log does not show.

A frozen program writes nothing, so its samples alone would pass. Missing cycles are skipped slots.
``docs/own-loop.md`` gives the rules.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from jitterlab.common.remarks import Flag
from jitterlab.common.units import SECOND_NS, format_duration
from jitterlab.store.logged import Ints, LoggedLoop, LoggedRows, Splitter, survey
from jitterlab.store.measurements import Chunk, Measurements, Outcome, Samples
from jitterlab.store.record import RunRecord

_START_NS = 250_000_000
_START_SHARE = 0.1
"""A program may take the lesser of these to start, without a cycle counting as missing."""
_SELF_TIMED_START_NS = 25_000_000
"""One that is told its duration starts its own clock, so little of its start can be in that."""
_CLOCK_ERROR = 2e-4
"""How far a program's clock may run ahead of the one that paces it."""
_SURPLUS = 1.05
_OWN_PERIOD = 0.02
"""Times that differ from the default period by more than this share show another period."""
_MOST_PLACED = 1 << 21
"""A longer gap is counted without a row for each cycle, which keeps memory flat."""
_SPINNERS = ("oslat", "hwlatdetect", "rtla osnoise", "rtla hwnoise")
"""These have no cycles. They spin, so a stall is one of their samples."""
_ADVICE = (
    "set probe.period to the loop's own, or log a timestamp with each cycle, "
    "and for several threads the thread and its cycle's number"
)


@dataclass(frozen=True)
class Schedule:
    """What a run asked of its program, and how long that ran."""

    period_ns: int
    period_is_stated: bool
    due_ns: int
    count: int | None  # If the program was told how many cycles to run.
    is_told_duration: bool
    ran_ns: int | None  # Unknown in runs without ``proof.client.program``.
    warmup_ns: int
    tool: str  # Whose format the log has.
    metric: str

    @property
    def samples_show_stalls(self) -> bool:
        """Tools such as cyclictest time each wake-up from when it was due. A table may not."""
        return self.tool != "columns" and self.metric == "wakeup"

    @property
    def start_ns(self) -> float:
        return min(_START_NS, _START_SHARE * self.due_ns)


@dataclass
class Pace:
    """How to find the gaps of one loop."""

    period_ns: float = 0  # 0 if its times are not used.
    numbered: bool = False
    tick_ns: int = 0
    makes_up: bool = False  # It runs late cycles back to back, and logs how late each one was.

    def missing_between(self, rows: LoggedRows) -> Ints:
        apart = np.diff(rows.place)
        cycles = apart
        if self.numbered and rows.seq is not None:
            cycles = np.maximum(cycles, np.diff(rows.seq))
        if self.period_ns and rows.time_ns is not None:
            periods = (np.diff(rows.time_ns) - self.tick_ns) / self.period_ns
            if self.makes_up:
                periods[rows.value_ns[1:] / self.period_ns >= periods - 1.25] = 0
            cycles = np.maximum(cycles, (periods + 0.25).astype(np.int64))
        return np.asarray(cycles - apart)


@dataclass
class Account:
    basis: str = "period"  # Or ``timestamps`` or ``sequence``.
    between: dict[int, int] = field(default_factory=dict)  # Missing between each thread's rows.
    elsewhere: int = 0  # Missing at the start, at the end, or at an unknown time.
    forgiven: int = 0  # Put down to the program's start, with no times to bear that out.
    stated: int = 0  # Cycles without a row that the tool itself has counted.
    paces: dict[int, Pace] = field(default_factory=dict)
    doubt: str | None = None  # Why more cycles may be missing than were counted.


def schedule_of(record: RunRecord, logs_period_ns: int | None = None) -> Schedule:
    """``logs_period_ns`` is the period that the log itself states."""
    probe = record.requested["probe"]
    program = record.proof.get("client", {}).get("program")
    words = " ".join(probe.get("command", ["{count}", "{period_us}"]))
    period_ns = probe.get("period_ns", 0)
    stated = record.origin.get("period_is_stated", True) or "{period_us}" in words
    due_ns = probe.get("duration_ns") or probe.get("count", 0) * period_ns
    count = probe.get("count") or (-(-due_ns // period_ns) if period_ns else None)
    if logs_period_ns and (not stated or logs_period_ns < period_ns):
        period_ns, stated = logs_period_ns, True
    ran_ns = round(program["seconds"] * SECOND_NS) if program else None
    warmup_ns = round(program["planned_s"] * SECOND_NS) - due_ns if program else 0
    if record.status != "valid" and ran_ns is not None:
        due_ns, count = min(due_ns, ran_ns), None  # Nothing was due once it had been cut off.
    return Schedule(
        period_ns=period_ns,
        period_is_stated=stated and period_ns > 0,
        due_ns=due_ns,
        count=count if "{count}" in words else None,
        is_told_duration="{duration_s}" in words,
        ran_ns=ran_ns,
        warmup_ns=warmup_ns,
        tool=record.origin.get("log_format", ""),
        metric=record.metric,
    )


def reckon(data: Measurements, schedule: Schedule, record: RunRecord) -> Account:
    """Read the data once, and count what the loops' totals show to be missing."""
    if schedule.tool in _SPINNERS:
        is_whole = schedule.ran_ns is None or schedule.ran_ns >= schedule.due_ns - schedule.start_ns
        return Account(doubt=None if is_whole else f"{schedule.tool} ended early")
    loops = survey(data, schedule.period_ns)
    if not loops:
        return Account(doubt="the log does not say how many cycles it covers")
    busiest = max(loops.values(), key=lambda loop: loop.rows)
    lost, skipped = (int(record.counts.get(name) or 0) for name in ("lost", "skipped"))
    if not isinstance(data, Samples):
        busiest.rows, busiest.empty_rows = busiest.rows + lost, lost
    account = Account(stated=max(0, lost + skipped - sum(x.empty_rows for x in loops.values())))
    for thread, loop in loops.items():
        longest_ns = 2 * max(schedule.ran_ns or 0, schedule.due_ns) + _START_NS
        # The reader of tables has given each number that is left out a row already.
        pace = account.paces[thread] = Pace(numbered=loop.numbered and schedule.tool != "columns")
        loop.unlisted = loop.unlisted if pace.numbered else 0
        if loop.timed and loop.span_ns <= longest_ns:
            pace.period_ns = _period_by_times(loop, schedule, loop is busiest)
        if pace.period_ns:
            account.basis = "timestamps"
            between, elsewhere = _by_times(loop, pace, schedule)
        elif schedule.tool == "cyclictest" and loop is not busiest:
            # Its threads have longer and longer intervals, and each logs its own stalls.
            share = (loop.rows + loop.overslept) / (busiest.rows + busiest.overslept)
            between, elsewhere = loop.unlisted, round(loop.overslept * min(1, share))
        else:
            account.basis = "sequence" if loop.numbered else "period"
            between, elsewhere = loop.unlisted, _by_rows(loop, schedule, account)
        account.between[thread] = between
        account.elsewhere += elsewhere
    return account


def _period_by_times(loop: LoggedLoop, schedule: Schedule, is_busiest: bool) -> float:
    """The stated period, unless the loop plainly has another. 0 if its times tell nothing."""
    planned, usual = schedule.period_ns, loop.usual_step_ns
    if not planned or loop.spanned_rows > _SURPLUS * (loop.span_ns + loop.tick_ns) / planned + 2:
        return usual or 0
    is_held_to_it = schedule.period_is_stated and is_busiest
    if usual and not is_held_to_it and abs(usual / planned - 1) > _OWN_PERIOD:
        return usual
    return planned


def _by_times(loop: LoggedLoop, pace: Pace, schedule: Schedule) -> tuple[int, int]:
    """The cycles that its span lacks, and those before its first row and after its last."""
    period_ns = pace.period_ns
    pace.tick_ns = loop.tick_ns
    spanned = (loop.span_ns - loop.tick_ns) / period_ns
    lacking = max(0, round(spanned) - loop.spanned_rows)
    late = int((loop.steps_ns[loop.steps_ns > 1.75 * period_ns] / period_ns - 0.75).sum())
    pace.makes_up = schedule.metric != "rtt" and lacking <= late / 2
    # Gaps are counted one by one as well. This finds a loop that is always a little too slow.
    is_exact = period_ns == schedule.period_ns and lacking > 1 + _CLOCK_ERROR * spanned
    inside = max(lacking if is_exact else 0, loop.unlisted)
    if schedule.count:
        return inside, _short_of(schedule.count, loop.rows + inside)
    covered_ns = loop.span_ns + loop.tick_ns + (loop.rows - loop.spanned_rows) * period_ns
    short_ns = schedule.due_ns - min(covered_ns, schedule.ran_ns or covered_ns)
    is_short = short_ns > max(schedule.start_ns, period_ns)
    return inside, round(short_ns / period_ns) if is_short else 0


def _by_rows(loop: LoggedLoop, schedule: Schedule, account: Account) -> int:
    """The cycles that were due, less those that it logged or numbered."""
    period_ns, ran_ns = schedule.period_ns, schedule.ran_ns
    cycles = loop.rows + loop.unlisted
    if not period_ns:
        if not schedule.count:
            account.doubt = "no period says how many were due"
        return _short_of(schedule.count or 0, cycles)
    covered_ns = cycles * period_ns
    if covered_ns > _SURPLUS * (ran_ns or schedule.due_ns) + schedule.start_ns + 2 * period_ns:
        period = format_duration(period_ns)
        account.doubt = f"the log has {cycles:,} cycles, too many for a period of {period}"
        covered_ns = min(covered_ns, ran_ns or covered_ns)
    short, start_ns = 0, schedule.start_ns
    if schedule.is_told_duration and not schedule.samples_show_stalls:
        start_ns = min(start_ns, _SELF_TIMED_START_NS)
    if schedule.count:
        short = _short_of(schedule.count, cycles)
    elif schedule.due_ns - covered_ns > max(start_ns, period_ns):
        short = round((schedule.due_ns - covered_ns) / period_ns)
    else:
        account.forgiven += max(0, schedule.due_ns - covered_ns) // period_ns
    # Time that no cycle covers is a stall where long samples show one, and else a slow start.
    overslept = loop.overslept
    if ran_ns is not None:
        idle = max(0, ran_ns - covered_ns) // period_ns
        beyond_start = idle - (schedule.warmup_ns + _START_NS) // period_ns
        overslept = int(min(idle, max(overslept, min(loop.overslept_at_most, beyond_start))))
    elif not schedule.count:
        overslept = min(overslept, max(0, schedule.due_ns - covered_ns) // period_ns)
    missing = max(short, overslept)
    if schedule.samples_show_stalls or account.doubt:
        return missing
    if ran_ns is None and schedule.count:
        account.doubt = "the time that the program took for its count was not recorded"
    elif ran_ns is not None and beyond_start > missing:
        took, due = ran_ns / SECOND_NS, covered_ns / SECOND_NS
        account.doubt = (
            f"the program took {took:.1f} s for cycles that were due in {due:.1f} s "
            "(probe.warmup allows for a slow start or end)"
        )
    return missing


def _short_of(count: int, cycles: int) -> int:
    """One may lack: a log of the times between cycles has no row for the first."""
    return count - cycles if cycles < count - 1 else 0


def with_gaps(chunks: Iterable[Chunk], account: Account) -> Iterator[Chunk]:
    """The chunks with a skipped row for each cycle that is missing between two rows.

    Gaps that the totals did not show are added to the account.
    """
    if not account.paces:
        yield from chunks
        return
    splitter, found = Splitter(), dict.fromkeys(account.between, 0)
    for chunk in chunks:
        before = np.zeros(len(np.asarray(chunk.value_ns)), np.int64)
        periods = np.zeros_like(before)
        for thread, at, rows in splitter.split(chunk):
            before[at] = account.paces[thread].missing_between(rows)
            if rows.time_ns is not None:
                periods[at] = np.diff(rows.time_ns) // (before[at] + np.diff(rows.place))
            found[thread] += int(before[at].sum())
        before[before > _MOST_PLACED] = 0
        batches = np.flatnonzero(np.diff(np.cumsum(before) // _MOST_PLACED)) + 1
        for at in np.split(np.arange(len(before)), batches):
            yield _widened(chunk, at, before[at], periods[at])
    for thread, gaps in found.items():
        account.between[thread] = max(account.between[thread], gaps)


def _widened(chunk: Chunk, at: Ints, before: Ints, periods: Ints) -> Chunk:
    """The rows ``at``, each with ``before`` skipped rows ahead of it."""
    source = np.repeat(at, before + 1)
    ahead = np.repeat(np.cumsum(before + 1) - 1, before + 1) - np.arange(len(source))

    def taken(column: object) -> Ints:
        return np.asarray(np.asarray(column)[source], np.int64)

    outcome = Outcome.OK if chunk.outcome is None else taken(chunk.outcome)
    wide = Chunk(taken(chunk.value_ns), outcome=np.where(ahead, Outcome.SKIPPED, outcome))
    if chunk.time_ns is not None:
        wide.time_ns = taken(chunk.time_ns) - ahead * np.repeat(periods, before + 1)
    if chunk.seq is not None:
        wide.seq = taken(chunk.seq) - ahead
    if chunk.thread is not None:
        wide.thread = taken(chunk.thread)
    for name, values in chunk.others.items():
        wide.others[name] = np.ma.masked_where(ahead > 0, values[source])
    return wide


def enter(account: Account, schedule: Schedule, record: RunRecord) -> None:
    """Write the account into the run's record."""
    missing = max(0, sum(account.between.values()) + account.elsewhere - account.stated)
    record.origin["cycles_from"] = account.basis
    notes = record.origin.setdefault("notes", [])
    if missing or not account.doubt:
        record.counts["skipped"] = int(record.counts.get("skipped") or 0) + missing
    if missing:
        notes.append(_missing_note(missing, account, schedule))
    elif account.forgiven > 1:
        notes.append(
            f"The log is {account.forgiven:,} cycles short, which is put down to the program's "
            "start. Only timestamps could tell that from a freeze."
        )
    if account.doubt:
        record.add_flags(Flag.UNCOUNTED.saying())
        notes.append(f"Missing cycles cannot be counted: {account.doubt}; {_ADVICE}.")


def _missing_note(missing: int, account: Account, schedule: Schedule) -> str:
    periods = {round(pace.period_ns or schedule.period_ns) for pace in account.paces.values()}
    basis = "its number of rows" if account.basis == "period" else f"its {account.basis}"
    if min(periods):
        basis += f" and a period of {' or '.join(map(format_duration, sorted(periods)))}"
    note = f"{missing:,} cycles are missing from the log, by {basis}, and count as skipped."
    if account.basis != "timestamps" and not schedule.period_is_stated:
        note += " If the loop has another period, set probe.period."
    return note


def lacks_account(record: RunRecord) -> bool:
    """Whether this is a program's run that was stored without a count of its missing cycles."""
    mode = (record.requested.get("probe") or {}).get("mode")
    is_programs = mode in ("command", "cyclictest") and "log_format" in record.origin
    return is_programs and record.status == "valid" and "cycles_from" not in record.origin
