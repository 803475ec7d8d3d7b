"""A campaign goes on only on the systems that its stored runs were measured on."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from jitterlab.common.messages.boot import Forecast
from jitterlab.plan.schedule import Stage
from jitterlab.store.ledger import Ledger
from jitterlab.store.proofs import System
from jitterlab.store.record import RunRecord


def earlier_runs(ledger: Ledger, stage: Stage, bench: str) -> list[RunRecord]:
    """A bench's valid runs of a stage, and other benches' that it may have to add repeats to."""
    cells = {slot.cell.id for slot in stage.slots}
    unfinished = {slot.cell for slot in ledger.slots if slot.status != "valid"}
    return [
        record
        for record in (entry.record for entry in ledger.entries if entry.status == "valid")
        if record.cell in cells
        if record.bench == bench or (ledger.shared and record.cell in unfinished)
    ]


def refusal(earlier: Iterable[RunRecord], bench: str, role: str, coming: Forecast) -> str | None:
    """Why a host must not add to these runs, if it must not."""
    now = _without(System.of(coming["proof"]), coming["ours"])
    for record in earlier:
        then = _without(System.of(record.proof.get(role, {})), coming["ours"])
        if differences := then.differences(now, same_host=record.bench == bench):
            return (
                f"the run {record.run} and this host differ in the {'; '.join(differences)}. "
                "Go back to that system, or choose another campaign name"
            )
    return None


def _without(system: System, words: Collection[str]) -> System:
    if system.arguments is None:
        return system
    return replace(system, arguments=system.arguments.difference(words))
