"""Follows a bench while it measures, through calls that sleep until a cell is over."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable

from ansible.errors import AnsibleConnectionFailure

from jitterlab.common.messages.campaign import Report
from jitterlab.common.messages.runner import News
from jitterlab.common.remarks import coded_problems
from jitterlab.common.units import format_span
from jitterlab.control import hangs
from jitterlab.control.progress import seconds_left
from jitterlab.control.remote import Remote
from jitterlab.control.session import Session
from jitterlab.errors import LabError
from jitterlab.store.incoming import Progress

_OVERDUE_S = 180


def watch(remote: Remote, session: Session, bench: str) -> LabError | None:
    """Show progress until the client's runner ends. Returns why it ended early, if it did."""
    incoming = session.incoming
    progress = incoming.progress().get(bench)
    prefix = f"{bench} " if len(session.benches) > 1 else ""
    margin_s: float = _OVERDUE_S
    if hangs.power_command(remote.action):
        margin_s = min(margin_s, hangs.patience_s(remote.action))
    while True:
        report = _next_report(remote, _longest_silence(progress) + margin_s)
        if incoming.controller() != session.controller:
            raise LabError("the playbook has ended")
        if progress:
            done = report.get("done", progress["done"])
            progress |= {"done": done, "at": time.time(), "finished": report.get("finished")}
            _show(remote.action.say, prefix, progress, report["news"])
            with contextlib.suppress(OSError):  # A full disk must not stop the measuring.
                incoming.set_progress(bench, progress)
        if report.get("finished"):
            if report["halt"] or "done" not in report:
                why = report["halt"] or "the runner has gone"
                return LabError(why, code=report.get("halt_code") or coded_problems([why])[0].code)
            return None


def _longest_silence(progress: Progress | None) -> float:
    """Much more of it means that the connection is dead, as after a power cut."""
    upcoming = progress["runs"][progress["done"] :] if progress else []
    longest = max((run["seconds"] for run in upcoming), default=3600)
    return float(1.1 * longest)


def _next_report(remote: Remote, overdue_s: float) -> Report:
    action = remote.action
    patience_s = hangs.patience_s(action)
    give_up = None
    while True:
        began = time.monotonic()
        try:
            with hangs.time_limit(overdue_s if action.is_remote else 0):
                return remote.await_report()
        except (LabError, AnsibleConnectionFailure) as error:
            if hangs.power_command(action) and not hangs.answers(action, patience_s):
                raise hangs.HungError(str(error)) from None
            if give_up is None or time.monotonic() - began > patience_s:
                give_up = time.monotonic() + patience_s
            if time.monotonic() >= give_up:
                raise LabError(f"{error}; the bench may still be measuring") from None
            action.hang_up()
            time.sleep(3)


def _show(say: Callable[[str], None], prefix: str, progress: Progress, news: list[News]) -> None:
    first = progress["earlier"] + progress["done"] - len(news) + 1
    lines = [
        f"{prefix}[{number}/{progress['total']}] {item['run']}: {_outcome(item)}"
        for number, item in enumerate(news, first)
    ]
    if lines and (left := seconds_left(progress)):
        lines[-1] += f" ({format_span(left)} left)"
    if lines:
        say("\n".join(lines))


def _outcome(item: News) -> str:
    """A slot that was skipped or lost has no latency, so the maximum alone would hide a stall."""
    if item["remarks"] or item["max_us"] is None:
        return "; ".join(item["remarks"]) or "done"
    unmeasured = {"skipped": item.get("skipped"), "lost": item.get("lost")}
    detail = ", ".join(f"{slots} {fate}" for fate, slots in unmeasured.items() if slots)
    median = "" if item["p50_us"] is None else f"median {item['p50_us']:.0f} us, "
    line = f"{median}max {item['max_us']:.0f} us, {item['missed_deadlines']} missed"
    return f"{line}, of which {detail} and so not in the max" if detail else line
