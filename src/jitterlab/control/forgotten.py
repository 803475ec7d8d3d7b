"""Attempts of which the host kept nothing, as when it reboots with its state on a RAM disk."""

from __future__ import annotations

from jitterlab.control.publishing import Publisher
from jitterlab.control.session import Session
from jitterlab.store.campaign import read_campaign
from jitterlab.store.record import RunRecord

_LOST = "the host lost its runs before they were collected"


def record_forgotten(session: Session, bench: str, why: str = _LOST) -> None:
    """The client no longer knows the campaign. Store what it had begun as invalid runs."""
    incoming, plan = session.incoming, read_campaign(session.raw)
    report = incoming.progress().get(bench)
    if not (plan and report):
        return
    with incoming.locked(f"bench-{bench}"):
        given = [run for run in report["runs"] if "run" in run]  # The first release names none.
        fetched = {run for run, shares in incoming.shares(bench).items() if "client" in shares}
        if any(run["run"] in fetched or (session.raw / run["run"]).exists() for run in given):
            return  # It handed its runs over, and was released.
        cells = {cell["cell"]: cell for cell in plan["cells"]}
        host = session.benches[bench].hosts["client"]
        for run in given[: report["done"] + 1]:
            cell = cells[run["cell"]]
            record = RunRecord(
                run["run"],
                "invalid",
                [f"{host}: {why}"],
                reason_codes=["interrupted"],
                factors=cell["factors"],
                cell=run["cell"],
                repeat=run["repeat"],
                bench=bench,
                requested=cell["requested"] | {"requirement": plan["requirement"]},
            )
            Publisher(session).store(record)
