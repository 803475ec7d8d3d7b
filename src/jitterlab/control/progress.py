"""How far a campaign has come, from the controller's own files. No host is asked."""

from __future__ import annotations

import time
from pathlib import Path

from jitterlab.common.units import format_span
from jitterlab.errors import InputError, unknown_name
from jitterlab.store.campaign import campaign_dir, read_campaign
from jitterlab.store.incoming import Incoming, Progress
from jitterlab.store.ledger import read_ledger
from jitterlab.store.record import visible_folders


def seconds_left(report: Progress) -> float:
    """What a bench had left to do when it last reported."""
    return sum(run["seconds"] for run in report["runs"][report["done"] :]) + report["later_s"]


def status_lines(data_dir: Path, name: str) -> list[str]:
    raw, incoming = campaign_dir(data_dir, name), Incoming(data_dir, name)
    ledger = read_ledger(raw)
    if ledger.plan is None and not any(entry.record.cell for entry in ledger.entries):
        known = [folder.name for folder in visible_folders(raw.parent) if read_campaign(folder)]
        raise InputError(f"{raw.parent}: {unknown_name('measured campaign', name, known)}")
    lines = [f"Campaign {name}: {ledger.tally() if ledger.plan else 'no plan'}"]
    lines += [f"  {line}" for line in ledger.remarks()]
    lines += [f"  {line}" for line in _bench_lines(incoming)]
    if pid := incoming.controller():
        lines.append(f"  The playbook is attached, as process {pid}.")
    elif ledger.waiting:
        lines.append(f"  No playbook is attached. To collect, rerun it with -e campaign={name}")
    return lines


def _bench_lines(incoming: Incoming) -> list[str]:
    """One line for each bench that is measuring, or waits to be collected."""
    lines = []
    for bench, report in incoming.progress().items():
        silent_s = max(0.0, time.time() - report["at"])
        left_s = seconds_left(report) - silent_s
        if report.get("finished") or left_s <= report["later_s"]:
            later = (
                f", with {format_span(report['later_s'])} to follow" if report["later_s"] else ""
            )
            outlook = f"its runs should be ready to collect{later}"
        else:
            outlook = f"about {format_span(left_s)} left"
        lines.append(
            f"{bench}: {report['earlier'] + report['done']} of {report['total']} runs measured "
            f"as of {format_span(silent_s)} ago; {outlook}"
        )
    return lines
