"""From the hosts' parts of a run to its record: does the proof bear the labels out?"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from jitterlab.common.parts import STOPPED
from jitterlab.store import proofs
from jitterlab.store.record import RunRecord

_PI_THROTTLED_NOW = 0xF


def judge(parts: Mapping[str, dict[str, Any]]) -> RunRecord:
    """``parts`` has each host's ``part.json`` by role, the client's at least."""
    client = parts["client"]
    record = RunRecord(**client["record"], started=client["started"], counts=client["counts"])
    obstacles: list[str] = []
    stopped = any(STOPPED in part["problems"] for part in parts.values())
    for role, part in parts.items():
        proof = record.proof[role] = part["proof"]
        problems = _problems(role, part, record.requested, stopped)
        remarks = list(part["flags"])
        if proofs.resets_link(record.requested):
            remarks += proofs.link_change(proof)
        obstacles += [f"{proof['host']}: {text}" for text in part["obstacles"]]
        record.reasons += [f"{proof['host']}: {text}" for text in problems]
        record.reason_codes += problems.values()
        flags = (*remarks, *_flags(proof), *_path_flags(part["counts"]))
        record.flags += [f"{proof['host']}: {text}" for text in flags]
        if role != "client" and part["counts"]:
            proof["counts"] = part["counts"]
        if proof["machine"]["emulated"]:
            record.origin["kind"] = "emulated"
    if "trace" in record.requested:
        record.flags.insert(0, "traced")
    if any(_throttled(part["proof"]) for part in parts.values()):
        record.flags.insert(0, "throttled")
    if not obstacles and not record.reasons:
        record.reasons = [f"the {r}'s record is missing" for r in client["peers"] if r not in parts]
        record.reason_codes = ["fault"] * len(record.reasons)
    record.status = "skipped" if obstacles else "invalid" if record.reasons else "valid"
    if obstacles:
        record.reasons, record.reason_codes = obstacles, ["obstacle"] * len(obstacles)
    return record


def _problems(
    role: str, part: Mapping[str, Any], requested: Mapping[str, Any], stopped: bool
) -> dict[str, str]:
    """Each reason that a part gives against its run, with its code."""
    proof, wanted = part["proof"], requested.get("probe" if role == "client" else "responder", {})
    by_the_stop = [STOPPED, *part.get("cut_short", [])] if stopped else []
    problems = {part["interruption"]: "interrupted"} if part.get("interruption") else {}
    problems |= {text: "stopped" if text in by_the_stop else "fault" for text in part["problems"]}
    mismatches = (*proofs.mismatches(proof), *_probe_mismatches(wanted, proof))
    problems |= dict.fromkeys([*mismatches, *_stamp_problems(part["counts"])], "mismatch")
    if not proofs.resets_link(requested):
        problems |= dict.fromkeys(proofs.link_change(proof), "link")
    return problems


def _probe_mismatches(wanted: Mapping[str, Any], proof: Mapping[str, Any]) -> Iterator[str]:
    observed = proof.get("probe")
    if not observed:
        return
    expected = {
        "priority": wanted.get("priority", 0),
        "cpus": [wanted["cpu"]] if isinstance(wanted.get("cpu"), int) else None,
        "memory_locked": wanted.get("lock_memory"),
        "socket_priority": wanted.get("socket_priority"),
        "busy_poll_ns": wanted.get("busy_poll_ns"),
    }
    for name, value in expected.items():
        if value is not None and observed.get(name, value) != value:
            yield f"the probe ran with {name} {observed[name]}, not {value}"


def _flags(proof: Mapping[str, Any]) -> Iterator[str]:
    before, after = proof.get("before"), proof.get("after")
    if not (before and after):
        return
    if lacking := [r["name"] for r in before["settings"] if r["state"] == "unsupported"]:
        yield f"unsupported: {', '.join(lacking)}"
    if before["irqs"] != after["irqs"]:
        yield "interrupts moved during the cell"


def _stamp_problems(counts: Mapping[str, Any]) -> list[str]:
    lacking, answered = counts.get("missing_stamps"), counts.get("replied", counts.get("received"))
    if lacking and lacking == answered:
        return ["no round trip got its timestamps; the link's driver may not stamp what it sends"]
    return []


def _path_flags(counts: Mapping[str, Any]) -> Iterator[str]:
    if counts.get("missing_stamps") and not _stamp_problems(counts):
        yield "some round trips lack a timestamp, and so some of their parts"
    if counts.get("early_replies"):
        yield "some replies came before their request's launch time"


def _throttled(proof: Mapping[str, Any]) -> bool:
    before, after = (proof.get(when, {}).get("thermal", {}) for when in ("before", "after"))
    if not (before and after):
        return False
    # The Raspberry Pi's low bits say "now", and its high bits "at some time since boot".
    early, late = (int(side.get("firmware_throttled", "0"), 16) for side in (before, after))
    by_firmware = bool((early | late) & _PI_THROTTLED_NOW or late & ~early)
    return by_firmware or before.get("throttle_count") != after.get("throttle_count")
