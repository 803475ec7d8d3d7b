"""From the hosts' shares of a run to its record: does the proof bear the labels out?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from jitterlab.common.messages.proof import ProbeCounts, Proof
from jitterlab.common.messages.runner import OptionValues, Share
from jitterlab.common.remarks import Flag, Reason, Remark, blame, coded_flags, coded_problems
from jitterlab.store import proofs
from jitterlab.store.record import RunRecord

_PI_THROTTLED_NOW = 0xF


def judge(shares: Mapping[str, Share]) -> RunRecord:
    """``shares`` has each host's by role, the client's at least."""
    client = shares["client"]
    assert client["record"]
    record = RunRecord(**client["record"], started=client["started"], counts={**client["counts"]})
    if any(_throttled(share["proof"]) for share in shares.values()):
        record.add_flags(Flag.THROTTLED.saying())
    if "trace" in record.requested:
        record.add_flags(Flag.TRACED.saying())
    obstacles: list[Remark] = []
    reasons: list[Remark] = []
    for role, share in shares.items():
        proof = record.proof[role] = share["proof"]
        obstacles += _of_host(proof, map(Reason.OBSTACLE.saying, share["obstacles"]))
        reasons += _of_host(proof, _reasons(role, share, record))
        record.add_flags(*_of_host(proof, _flags(share, record)))
        if role != "client" and share["counts"]:
            proof["counts"] = share["counts"]
        if proof["machine"]["emulated"]:
            record.origin["kind"] = "emulated"
    if any(reason.code == Reason.INTERRUPTED for reason in reasons):
        # Collecting stops the runners that were left waiting, which no user has asked for.
        reasons = [reason for reason in reasons if reason.code != Reason.STOPPED]
    reasons = blame(reasons, stopped=any(reason.code == Reason.STOPPED for reason in reasons))
    lost = [f"the {role}'s record is missing" for role in client["peers"] if role not in shares]
    if obstacles:  # They explain programs that failed, but neither a reboot nor a dropped link.
        reasons = obstacles + [r for r in reasons if r.code in (Reason.INTERRUPTED, Reason.LINK)]
    record.reject(*(reasons or map(Reason.FAULT.saying, lost)))
    if obstacles:
        record.status = "skipped"
    return record


def _of_host(proof: Proof, remarks: Iterable[Remark]) -> list[Remark]:
    return [Remark(code, f"{proof['host']}: {text}") for code, text in remarks]


def _reasons(role: str, share: Share, record: RunRecord) -> list[Remark]:
    proof = share["proof"]
    wanted = record.requested.get("probe" if role == "client" else "responder", {})
    interruption = share.get("interruption")
    found = [Reason.INTERRUPTED.saying(interruption)] if interruption else []
    found += coded_problems(share["problems"], share.get("problem_codes", []))
    mismatches = [*proofs.mismatches(proof), *_probe_mismatches(wanted, proof)]
    if _lacks_every_stamp(share["counts"]):
        mismatches.append(
            "no round trip got its timestamps; the link's driver may not stamp what it sends"
        )
    found += map(Reason.MISMATCH.saying, mismatches)
    if not proofs.resets_link(record.requested):
        found += map(Reason.LINK.saying, proofs.link_change(proof))
    return list(dict.fromkeys(found))


def _probe_mismatches(wanted: OptionValues, proof: Proof) -> Iterator[str]:
    observed: Mapping[str, object] | None = proof.get("probe")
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


def _flags(share: Share, record: RunRecord) -> Iterator[Remark]:
    proof, counts = share["proof"], share["counts"]
    yield from coded_flags(share["flags"], share.get("flag_codes", []))
    if proofs.resets_link(record.requested):
        yield from map(Flag.LINK_RESET.saying, proofs.link_change(proof))
    if "before" in proof and "after" in proof:
        before, after = proof["before"], proof["after"]
        if lacking := [r["name"] for r in before["settings"] if r["state"] == "unsupported"]:
            yield Flag.UNSUPPORTED.saying(f"unsupported: {', '.join(lacking)}")
        if before["irqs"] != after["irqs"]:
            yield Flag.IRQS_MOVED.saying("interrupts moved during the cell")
    if counts.get("missing_stamps") and not _lacks_every_stamp(counts):
        text = "some round trips lack a timestamp, and so some of their parts"
        yield Flag.MISSING_STAMPS.saying(text)
    if counts.get("early_replies"):
        yield Flag.EARLY_REPLIES.saying("some replies came before their request's launch time")


def _lacks_every_stamp(counts: ProbeCounts) -> bool:
    lacking = counts.get("missing_stamps")
    return bool(lacking) and lacking == counts.get("replied", counts.get("received"))


def _throttled(proof: Proof) -> bool:
    before, after = proof.get("before", {}).get("thermal"), proof.get("after", {}).get("thermal")
    if not (before and after):
        return False
    # The Raspberry Pi's low bits say "now", and its high bits "at some time since boot".
    early, late = (int(side.get("firmware_throttled", "0"), 16) for side in (before, after))
    by_firmware = bool((early | late) & _PI_THROTTLED_NOW or late & ~early)
    return by_firmware or before.get("throttle_count") != after.get("throttle_count")
