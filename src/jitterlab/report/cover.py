"""What the report's first page says, so that it can stand alone."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jitterlab.analysis.cells import unique
from jitterlab.analysis.verdict import FAIL, PASS, Judgement, overall
from jitterlab.common.files import sha256
from jitterlab.common.units import SECOND_NS, format_duration, format_span
from jitterlab.report.formats import shortened
from jitterlab.report.sentence import conditions
from jitterlab.report.wording import counted
from jitterlab.store.run import Run

_LISTED = 4
_LONGEST = 240


def facts(runs: Sequence[Run], judgements: Sequence[Judgement]) -> list[tuple[str, str]]:
    """What is not recorded is said to be so."""
    measured = [run for run in runs if run.form]
    needs = unique(str(j.requirement) for j in judgements if j.requirement)
    lines = [
        *_machines(runs),
        ("Measured", _listed(map(_subject, measured), "; ") or "nothing"),
        ("When", _when(measured)),
        ("Loads", _loads(measured)),
        ("Requirement", _listed(needs, "; ") or "none"),
        ("Data", f"SHA-256 {checksum(runs)}"),
    ]
    return [(name, shortened(text, 2 * _LONGEST)) for name, text in lines]


def checksum(runs: Sequence[Run]) -> str:
    """As ``sha256sum RUNS/*/* | cut -c1-64 | sort | sha256sum`` gives it."""
    places = unique(run.path for run in runs)
    files = [f for path in places for f in (path.glob("[!.]*") if path.is_dir() else [path])]
    lines = sorted(f"{sha256(file)}\n" for file in files if file.is_file())
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def cautions(runs: Sequence[Run]) -> list[str]:
    """What a reader must know of the machines before trusting the verdict."""
    proofs = _proofs(runs)
    virtual = unique(_host(p) for p in proofs if _machine(p).get("virtual"))
    stock = unique(_host(p) for p in proofs if _kernel(p).get("preempt_rt") is False)
    lines = []
    if virtual:
        lines.append(
            f"Virtual machine: {_listed(virtual)}. Its hypervisor can stop it at any time, "
            "and the result says nothing of other hardware."
        )
    if stock:
        lines.append(f"No real-time kernel: {_listed(stock)}. Nothing bounds its worst case.")
    return lines


def next_steps(judgements: Sequence[Judgement]) -> list[str]:
    """The most useful first."""
    return unique(_steps(judgements))[:_LISTED]


def not_covered(judgements: Sequence[Judgement]) -> list[str]:
    runs = [run for judgement in judgements for run in judgement.cell.valid]
    modes = {_probe(run).get("mode") for run in runs}
    lines = []
    if longest_s := max((sum(map(_seconds, j.cell.valid)) for j in judgements), default=0):
        span = format_span(longest_s)
        lines.append(f"Stalls rarer than one in {span}, the longest that a condition was measured.")
    lines.append("Any load that is not listed above, such as your own disk, network or GPU work.")
    if modes & {"ping", "cycle", "cyclictest"} and "command" not in modes:
        lines.append("Your own program: its computation, locks, page faults and blocking calls.")
    if modes and modes <= {"cycle", "cyclictest"} and not any(map(_transport, runs)):
        lines.append("The network, and any device on it.")
    if "icmp" in map(_transport, runs):
        lines.append("The device's application. A ping times this host, the link and its IP stack.")
    if "noise" in modes:
        lines.append("Noise is a floor: a loop also waits for the kernel and for other threads.")
    return [*lines, "Another temperature, and any later change of BIOS, kernel or drivers."]


def _steps(judgements: Sequence[Judgement]) -> Iterator[str]:
    if overall(j.verdict.word for j in judgements) == PASS:
        if not any(_probe(j.cell.first).get("mode") == "command" for j in judgements):
            yield "Measure your own program, under its real load: jitterlab run -- COMMAND"
        yield "Measure overnight before you sign it off: --duration 8h"
        return
    failed = [j for j in judgements if j.verdict.word == FAIL]
    proofs = _proofs([run for j in failed for run in j.cell.valid])
    if any(run.attachments("trace") for j in judgements for run in j.cell.valid):
        yield "Begin with the worst spikes' causes and their remedies: jitterlab explain"
    if any(j.cell.emulated for j in judgements) or any(_machine(p).get("virtual") for p in proofs):
        yield "Measure on the real machine. No tuning inside a guest stops its hypervisor."
    if any(j.platform and j.platform.accounts_for_tail for j in failed):
        yield "The platform itself stalls. Measure its floor before you tune: jitterlab run noise"
    if any(_kernel(proof).get("preempt_rt") is False for proof in proofs):
        yield "Boot a real-time kernel, which the profile rt installs, and measure again."
    if any((proof.get("probe") or {}).get("policy") == "SCHED_OTHER" for proof in proofs):
        yield "Give the loop a real-time priority and lock its memory: --profile fifo-locked"
    if failed:
        yield "List what else holds the machine back: jitterlab audit"
    if failed and not all(j.cell.first.attachments("trace") for j in failed):
        yield "Name each spike's cause: add trace: {spikes: 20} to the experiment."
    if any(j.objections for j in judgements):
        yield "Mend what is not accounted for, and resume the campaign under its name."
    if short := [j for j in conditions(judgements) if j.more_seconds]:
        runs = max(len(j.cell.valid) for j in short)
        whole_s = max(sum(map(_seconds, j.cell.valid)) + (j.more_seconds or 0) for j in short)
        yield f"Measure for longer: a pass takes at least --duration {int(whole_s / runs) + 1}s"


def _machines(runs: Sequence[Run]) -> Iterator[tuple[str, str]]:
    by_host: dict[str, list[Mapping[str, Any]]] = {}
    for proof in _proofs(runs):
        by_host.setdefault(_host(proof), []).append(proof)
    if not by_host:
        yield "Machine", "not recorded, so it may be virtual, and its kernel may not be real-time"
    alike: dict[tuple[str, str], list[str]] = {}
    for host, proofs in by_host.items():
        described = (_listed(map(_hardware, proofs), "; "), _listed(map(_system, proofs), "; "))
        alike.setdefault(described, []).append(host)
    for (hardware, system), hosts in list(alike.items())[: _LISTED - 1]:
        yield "Machine", f"{_listed(hosts)}: {hardware}"
        yield "Kernel", system
    if left_out := len(list(alike)[_LISTED - 1 :]):
        yield "Machines", f"and {left_out} more kinds, in the proof of each cell"


def _hardware(proof: Mapping[str, Any]) -> str:
    machine, versions = _machine(proof), proof.get("versions") or {}
    kind = {True: "virtual", False: "not virtual"}.get(machine.get("virtual", ""), "may be virtual")
    parts = [
        "emulated" if machine.get("emulated") else kind,
        versions.get("board"),
        machine.get("cpu_model"),
        machine.get("cpu_count") and counted(machine["cpu_count"], "CPU"),
        versions.get("bios") and f"BIOS {versions['bios']}",
    ]
    return ", ".join(map(str, filter(None, parts)))


def _system(proof: Mapping[str, Any]) -> str:
    kernel = _kernel(proof)
    kinds = {True: "real-time (PREEMPT_RT)", False: "not real-time"}
    kind = kinds.get(kernel.get("preempt_rt", ""), "not known to be real-time")
    parts = [kernel.get("release"), kind, (proof.get("versions") or {}).get("distribution")]
    return ", ".join(map(str, filter(None, parts)))


def _subject(run: Run) -> str:
    probe, origin = _probe(run), run.record.origin
    what = {
        "ping": f"round trips over {_transport(run)}",
        "cycle": "a periodic loop",
        "cyclictest": "cyclictest",
        "command": "your own program",
    }.get(probe.get("mode", ""), f"a file of {origin.get('tool') or 'another tool'}")
    if probe.get("mode") == "noise":
        return "the platform's gaps"
    period = probe.get("period_ns")
    priority = ((run.record.proof.get("client") or {}).get("probe") or {}).get("priority")
    what += f", every {format_duration(period)}" if period else ""
    return what + (f", at real-time priority {priority}" if priority else "")


def _when(runs: Sequence[Run]) -> str:
    starts = sorted(str(run.record.started) for run in runs if run.record.started)
    days = unique(text[:10] for text in starts[:1] + starts[-1:])
    hour = f", from {starts[0][11:16]} UTC" if len(days) == 1 and starts[0].endswith("Z") else ""
    lengths = list(map(_seconds, runs))
    length = f", {format_span(sum(lengths))} in all" if lengths and all(lengths) else ""
    return f"{' to '.join(days) or 'date not recorded'}{hour}; {counted(len(runs), 'run')}{length}"


def _loads(runs: Sequence[Run]) -> str:
    names = []
    for run in runs:
        loads = run.record.requested.get("loads")
        own = " + ".join(unique(str(load.get("name")) for load in loads or ()))
        names.append("not recorded" if loads is None else own or "idle")
    return _listed(sorted(names), most=2 * _LISTED) or "none"


def _seconds(run: Run) -> float:
    """By the slots that the run has, since one that was stopped is shorter than planned."""
    probe, slots = _probe(run), run.record.counts.get("scheduled")
    if slots and probe.get("period_ns"):
        return float(slots * probe["period_ns"] / SECOND_NS)
    whole = run.record.status == "valid"
    return float((probe.get("duration_ns") or 0) / SECOND_NS) if whole else 0.0


def _proofs(runs: Sequence[Run]) -> list[Mapping[str, Any]]:
    return [
        proof
        for run in runs
        for role, proof in run.record.proof.items()
        if role != "traffic" and (proof.get("machine") or proof.get("before"))
    ]


def _host(proof: Mapping[str, Any]) -> str:
    return shortened(str(proof.get("host") or "unnamed"), 40)


def _machine(proof: Mapping[str, Any]) -> Mapping[str, Any]:
    return proof.get("machine") or {}


def _kernel(proof: Mapping[str, Any]) -> Mapping[str, Any]:
    kernel = (proof.get("before") or {}).get("kernel") or {}
    return {"release": kernel} if isinstance(kernel, str) else kernel


def _probe(run: Run) -> Mapping[str, Any]:
    return run.record.requested.get("probe") or {}


def _transport(run: Run) -> str | None:
    return _probe(run).get("transport")


def _listed(texts: Iterable[str], between: str = ", ", most: int = _LISTED) -> str:
    found = unique(texts)
    more = f"{between}and {len(found) - most} more" if found[most:] else ""
    return between.join(shortened(text, _LONGEST) for text in found[:most]) + more
