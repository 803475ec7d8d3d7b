"""The accounting's bpftrace program, and the tables that its maps stand for."""

from __future__ import annotations

import json
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any

SOFTIRQS = (
    *("HI", "TIMER", "NET_TX", "NET_RX", "BLOCK"),
    *("IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU"),
)
ASK, OPEN_OR_CLOSE, END = signal.SIGURG, signal.SIGWINCH, signal.SIGCONT
"""Signals that the runner sends to itself, and ignores. The program sees them, and so counts
over the very window in which the runner reads ``/proc``."""

_FIRST_VECTOR = 1_000_000
"""x86's unnumbered interrupts go by numbers from here on."""
_FIGURES: dict[str, Callable[[list[int]], int]] = {"count": sum, "sum": sum, "min": min, "max": max}
_TABLES = ("ipi", "softirq_raise", "softirq_run", "hardirq")
_Key = tuple[tuple[str, Any], ...]

# @irq is the number of the interrupt that a CPU is in, plus one. Free text comes last in a key.
_WINDOW = """
tracepoint:signal:signal_generate /pid == $1 && args->pid == $1/ {{
    if (args->sig == {ask}) {{ printf("attached"); }}
    if (args->sig == {toggle}) {{ @open = !@open; }}
    if (args->sig == {end}) {{ exit(); }}
}}"""
_HARD = """
tracepoint:{entry} /@open/ {{
    @irq[cpu] = (uint64)({number} + 1); @irq_began[cpu] = nsecs; {name}
}}
tracepoint:{exit} /@irq[cpu]/ {{
    $ns = nsecs - @irq_began[cpu];
    {account}
    @irq[cpu] = (uint64)0;
}}"""
# The kernel lets no program watch the end of irq_work, since that could raise irq_work again.
_COUNTED = "\ntracepoint:{entry} /@open/ {{ @vector_count[cpu, {number}] = count(); }}"
# Keep entry and exit short: an interrupt that breaks into either goes untimed. So neither clears
# a map, and a raise is pending while it is later than the last entry.
_SOFT = """
tracepoint:irq:softirq_raise
/@open && @raised[cpu, args->vec] <= @soft_began[cpu, args->vec]/ {{
    @raised[cpu, args->vec] = nsecs;
    @raised_in[cpu, args->vec] = @irq[cpu];
    @raised_by[cpu, args->vec] = comm;
}}
tracepoint:irq:softirq_entry /@open/ {{
    $raised = @raised[cpu, args->vec];
    if ($raised > @soft_began[cpu, args->vec]) {{
        $ns = nsecs - $raised;
        $in = @raised_in[cpu, args->vec];
        $by = @raised_by[cpu, args->vec];
        {delay}
    }}
    @soft_began[cpu, args->vec] = nsecs;
}}
tracepoint:irq:softirq_exit /@open/ {{
    $began = @soft_began[cpu, args->vec];
    if ($began) {{
        $ns = nsecs - $began;
        {run}
    }}
}}"""
_IPI = "\ntracepoint:ipi:{event} /@open/ {{ @{map}_count[cpu, {to}, @irq[cpu], comm] = count(); }}"
_SENDERS = {
    "ipi_send_cpu": ("ipi", "args->cpu"),
    "ipi_send_cpumask": ("ipis", "*(uint64 *)args->cpumask"),
    "ipi_raise": ("ipis", "*(uint64 *)args->target_cpus"),
}


def ipi_events(has_event: Callable[[str], bool]) -> list[str]:
    """Linux has the first two since 6.4. Before that, only Arm could name an IPI's sender."""
    generic = [name for name in ("ipi_send_cpu", "ipi_send_cpumask") if has_event(f"ipi:{name}")]
    return generic or ["ipi_raise"] * has_event("ipi:ipi_raise")


def text(vectors: Sequence[str], ipis: Sequence[str]) -> str:
    """The program for a kernel that has these tracepoints. Its argument is the runner's PID."""
    parts = [
        _WINDOW.format(ask=int(ASK), toggle=int(OPEN_OR_CLOSE), end=int(END)),
        _HARD.format(
            entry="irq:irq_handler_entry",
            exit="irq:irq_handler_exit",
            number="args->irq",
            name="@handler[cpu] = str(args->name);",
            account=_account("hard", "cpu, args->irq, @handler[cpu]"),
        ),
    ]
    for number, vector in enumerate(vectors, _FIRST_VECTOR):
        entry, exit_ = (f"irq_vectors:{vector}_{end}" for end in ("entry", "exit"))
        account = _account("vector", f"cpu, {number}")
        form = _COUNTED if vector == "irq_work" else _HARD
        parts.append(form.format(entry=entry, exit=exit_, number=number, name="", account=account))
    delay = _account("delay", "cpu, args->vec, $in, $by")
    parts.append(_SOFT.format(delay=delay, run=_account("soft", "cpu, args->vec, comm")))
    parts += [_IPI.format(event=e, map=_SENDERS[e][0], to=_SENDERS[e][1]) for e in ipis]
    return "".join(parts)


def _account(table: str, key: str) -> str:
    calls = (f"{name}({'' if name == 'count' else '$ns'})" for name in _FIGURES)
    return " ".join(f"@{table}_{name}[{key}] = {call};" for name, call in zip(_FIGURES, calls))


def tables(output: str, vectors: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    """The rows of each table, from what ``bpftrace -f json`` printed."""
    messages = (json.loads(line, strict=False) for line in output.splitlines() if line[:1] == "{")
    maps = {k: v for m in messages if m["type"] == "map" for k, v in m["data"].items()}
    rows: dict[str, dict[_Key, list[dict[str, int]]]] = {table: {} for table in _TABLES}
    for table, key, found in _rows(maps, vectors):
        rows[table].setdefault(tuple(key.items()), []).append(found)
    return {
        table: [{**dict(key), **_pooled(found)} for key, found in sorted(own.items())]
        for table, own in rows.items()
    }


def _rows(
    maps: dict[str, Any], vectors: Sequence[str]
) -> Iterator[tuple[str, dict[str, Any], dict[str, int]]]:
    """Each entry of the maps. Those of one interrupt differ in the task that it broke into."""
    names = dict(enumerate(vectors, _FIRST_VECTOR))
    names.update((irq, name) for (_, irq), name, _ in _entries(maps, "hard", 2))

    def actor(in_irq: int, task: str) -> str:
        return names.get(in_irq - 1, f"irq {in_irq - 1}") if in_irq else task

    for (cpu, target, in_irq), task, found in _entries(maps, "ipi", 3):
        yield "ipi", {"cpu": cpu, "task": actor(in_irq, task), "target_cpu": target}, found
    for (cpu, mask, in_irq), task, found in _entries(maps, "ipis", 3):
        for target in (bit for bit in range(64) if mask >> bit & 1):
            yield "ipi", {"cpu": cpu, "task": actor(in_irq, task), "target_cpu": target}, found
    for (cpu, vec, in_irq), task, found in _entries(maps, "delay", 3):
        key = {"cpu": cpu, "name": SOFTIRQS[vec], "task": actor(in_irq, task)}
        yield "softirq_raise", key, found
    for (cpu, vec), task, found in _entries(maps, "soft", 2):
        yield "softirq_run", {"cpu": cpu, "name": SOFTIRQS[vec], "task": task}, found
    for (cpu, irq), name, found in _entries(maps, "hard", 2):
        yield "hardirq", {"cpu": cpu, "name": name, "irq": irq}, found
    for (cpu, number), _, found in _entries(maps, "vector", 2):
        yield "hardirq", {"cpu": cpu, "name": names[number]}, found


def _entries(
    maps: dict[str, Any], table: str, numbers: int
) -> Iterator[tuple[list[int], str, dict[str, int]]]:
    """The numbers of each key, its text and its figures."""
    figures = {name: maps[f"@{table}_{name}"] for name in _FIGURES if f"@{table}_{name}" in maps}
    for key in figures.get("count", {}):
        *fields, name = [*key.split(",", numbers), ""][: numbers + 1]
        yield list(map(int, fields)), name, {f: of[key] for f, of in figures.items() if key in of}


def _pooled(found: list[dict[str, int]]) -> dict[str, int]:
    return {
        name if name == "count" else f"{name}_ns": _FIGURES[name]([one[name] for one in found])
        for name in found[0]
    }
