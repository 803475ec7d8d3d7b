"""The closing summary of a campaign: what it has, what is missing, and how to go on."""

from __future__ import annotations

from collections import Counter

from jitterlab.control.session import COLLECTED, FAILURE, SURVEY, Session
from jitterlab.errors import InputError
from jitterlab.store.ledger import SlotState, read_ledger

_LISTED = 10


def close_campaign(session: Session) -> tuple[list[str], bool]:
    """The summary's lines, and whether the playbook has done all that it was asked."""
    session.incoming.detach(session.controller)
    ledger = read_ledger(session.raw)
    states = ledger.slots
    failures = _failures(session)
    held = [was for b in session.benches for was in session.notes(COLLECTED, b).values()]
    if not (ledger.plan or failures or any(held)):
        raise InputError(f"neither {session.data_dir} nor any host has a campaign '{session.name}'")
    open_slots = [state for state in states if state.status not in ("valid", "skipped")]
    lines = [f"Campaign {session.name}: {ledger.tally()}"] if states else []
    skipped = Counter(s.latest.reason for s in states if s.latest and s.status == "skipped")
    lines += _listed([f"{number} skipped: {why}" for why, number in skipped.items()])
    lines += _listed([_open_line(state) for state in open_slots])
    lines += _listed(ledger.remarks())
    lines += [f"  {failure}" for failure in failures]
    if session.raw.exists():
        lines.append(f"Results: {session.raw}")
    if open_slots or failures:
        again = "the experiment's" if session.plan is None else "the same"
        lines.append(f"To resume, run {again} command with -e campaign={session.name}")
    # A bench that this inventory lacks stays missing, but was not asked of this playbook.
    undone = [state for state in open_slots if state.bench in (None, *session.benches)]
    return lines, not failures and (session.plan is None or not undone)


def _failures(session: Session) -> list[str]:
    lines = []
    for name, bench in session.benches.items():
        failed = session.notes(FAILURE, name)
        heard = session.notes(SURVEY, name) if session.plan else session.notes(COLLECTED, name)
        if not failed:
            failed = {role: "it took no part" for role in bench.hosts if role not in heard}
        lines += [f"bench {name} failed on {bench.hosts[r]}: {why}" for r, why in failed.items()]
    return lines


def _open_line(state: SlotState) -> str:
    why = f": {state.latest.reason}" if state.latest else ""
    return f"{state.status}: {state.label}{why}"


def _listed(lines: list[str]) -> list[str]:
    more = [f"... and {len(lines) - _LISTED} more"] if len(lines) > _LISTED else []
    return [f"  {line}" for line in lines[:_LISTED] + more]
