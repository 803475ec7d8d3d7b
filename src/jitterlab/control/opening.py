"""The start of a campaign: validate, name it, and decide what is left to do."""

from __future__ import annotations

import re
import secrets
import shutil
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from jitterlab.common.units import format_span
from jitterlab.control import resuming
from jitterlab.control.publishing import Publisher, run_description
from jitterlab.control.session import FAILURE, SURVEY, Attempt, Session
from jitterlab.errors import InputError, LabError, unknown_name
from jitterlab.plan.benches import Bench, read_benches
from jitterlab.plan.cells import digest
from jitterlab.plan.planner import Plan, plan_experiment
from jitterlab.plan.profiles import needs_reboot
from jitterlab.plan.schedule import Slot, assign, expected_seconds, stages_of
from jitterlab.plan.schema import check_name
from jitterlab.plan.tasks import bench_obstacles
from jitterlab.resources import named_files, search_path
from jitterlab.store.campaign import campaign_dir, describe_campaign, read_campaign, write_campaign
from jitterlab.store.incoming import Incoming
from jitterlab.store.ledger import Ledger, read_ledger
from jitterlab.store.record import RunRecord

RUN_OVERHEAD_BYTES = 40_000
_STORED_SHARE = 0.2
"""The size of stored samples, as a share of the files that they were made from."""


def checked_benches(raw: Any, inventory_hosts: Collection[str]) -> dict[str, Bench]:
    benches = read_benches(raw)
    for name, bench in benches.items():
        for host in bench.hosts.values():
            if host not in (*inventory_hosts, "localhost"):
                raise InputError(f"benches.{name}: {unknown_name('host', host, inventory_hosts)}")
    return benches


def open_campaign(
    session: Session,
    experiment: str | None,
    duration: str | None,
    say: Callable[[str], None],
    repeats: int | None = None,
) -> None:
    """Plan ``experiment`` into the session. No host is touched."""
    if not experiment:
        known = ", ".join(sorted(named_files(search_path())))
        raise InputError(f"name an experiment with -e experiment=NAME_OR_PATH; known: {known}")
    plan = session.plan = plan_experiment(experiment, duration, repeats)
    session.name = check_name("campaign", session.name or _default_name(session.data_dir, plan))
    session.campaign = describe_campaign(session.raw, plan, list(session.benches))
    session.stages = stages_of(plan, session.campaign["seed"])
    slots = [slot for stage in session.stages for slot in stage.slots]
    ledger = read_ledger(session.raw, plan=session.campaign)
    todo = _open_slots(session, ledger, slots, list(session.benches))
    _check_space(session.data_dir, [slot for given in todo.values() for slot in given])
    repeats, left = plan.experiment.repeats, sum(map(len, todo.values()))
    say(
        f"Campaign {session.name}: {counted(len(plan.cells), 'cell')}, "
        f"{counted(repeats, 'repeat')}, {counted(len(session.benches), 'bench')}, "
        f"seed {session.campaign['seed']}\n"
        f"{counted(left, 'run')} to measure, expected time "
        f"{format_span(max(map(expected_seconds, todo.values())))}"
        + (" plus provisioning" if any(stage.settings for stage in session.stages) else "")
    )


def begin_campaign(session: Session) -> None:
    session.incoming.attach(session.controller)
    session.campaign = read_campaign(session.raw) or session.campaign
    write_campaign(session.raw, session.campaign, session.benches)


def only_unfinished(session: Session) -> str:
    """The campaign to stop when none is named."""
    names = Incoming.campaigns(session.data_dir)
    if len(names) != 1:
        unfinished = ", ".join(names) or "none"
        raise InputError(f"name the campaign with -e campaign=NAME; unfinished here: {unfinished}")
    return names[0]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "es" if noun.endswith("ch") else "s")


def _default_name(data_dir: Path, plan: Plan) -> str:
    """The same experiment's campaign whose controller was cut off, or else a new name."""
    for name in reversed(Incoming.campaigns(data_dir)):
        stored, incoming = read_campaign(campaign_dir(data_dir, name)), Incoming(data_dir, name)
        if stored and stored["hash"] == plan.hash and not incoming.controller():
            return name
    stem = re.sub(r"[^A-Za-z0-9._-]+", "-", plan.name).strip("._-")[:60] or "campaign"
    return f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"


def _open_slots(
    session: Session, ledger: Ledger, slots: list[Slot], benches: list[str]
) -> dict[str, list[Slot]]:
    ledger.refuse_damaged()
    filled = {(s.cell, s.repeat, str(s.bench)) for s in ledger.slots if s.status == "valid"}
    # An unreachable bench may still be measuring its share; nobody else may double it.
    for bench, report in session.incoming.progress().items():
        if bench in session.benches and bench not in benches:
            filled |= {(run["cell"], run["repeat"], bench) for run in report["runs"]}
    return assign(
        slots,
        {name: session.benches[name] for name in benches},
        filled,
        session.campaign["benches"] == "shared",
    )


def _check_space(data_dir: Path, slots: list[Slot]) -> None:
    collected = sum(size for slot in slots for size in slot.cell.file_bytes.values())
    needed = collected * (1 + _STORED_SHARE) + len(slots) * RUN_OVERHEAD_BYTES
    existing = next(folder for folder in (data_dir, *data_dir.parents) if folder.exists())
    if not existing.is_dir():
        raise InputError(f"data_dir: {existing} is not a folder")
    if (free := shutil.disk_usage(existing).free) < needed:
        raise LabError(
            f"the campaign needs {needed / 1e6:.1f} MB in {data_dir}, and {free / 1e6:.1f} MB are "
            "free; make room, or choose another data_dir"
        )


def schedule(session: Session, allow_reboot: bool, say: Callable[[str], None]) -> list[int]:
    """Give the open slots to the benches that are in order. Returns the stages that have work."""
    ledger = read_ledger(session.raw)
    _refuse_other_systems(session, ledger)
    ready = [bench for bench in session.benches if session.in_order(bench)]
    stage_of = {slot.key: n for n, stage in enumerate(session.stages) for slot in stage.slots}
    slots = [slot for stage in session.stages for slot in stage.slots]
    publisher = Publisher(session)
    for bench, given in _open_slots(session, ledger, slots, ready).items():
        attempts = session.attempts[bench] = [[] for _ in session.stages]
        surveys = session.notes(SURVEY, bench)
        for slot in given:
            attempt, stage = Attempt(_run_name(slot), slot), stage_of[slot.key]
            reasons = bench_obstacles(slot.cell, session.benches[bench]) + [
                f"{session.benches[bench].hosts[role]}: {obstacle}"
                for role in slot.cell.ends.keys() & surveys.keys()
                for obstacle in surveys[role]["obstacles"][stage]
            ]
            if not reasons:
                attempts[stage].append(attempt)
                session.retry_of[attempt.run] = ledger.spoilt_attempts(bench, *slot.key)
                continue
            say(f"{attempt.run}: skipped: {'; '.join(sorted(reasons))}")
            described = run_description(session, bench, attempt)
            skipped = RunRecord(**described, status="skipped", reasons=sorted(reasons))
            skipped.reason_codes = ["obstacle"] * len(reasons)
            publisher.store(skipped)
        if not allow_reboot and _needs_reboots(session, bench):
            why = "the cells need different kernels or command lines; add -e allow_reboot=true"
            session.note(FAILURE, bench, "client", why)
    return [n for n in range(len(session.stages)) if any(a[n] for a in session.attempts.values())]


def _refuse_other_systems(session: Session, ledger: Ledger) -> None:
    """Take out each bench that has runs left to do, and is no longer what it was."""
    unfinished = {slot.bench for slot in ledger.slots if slot.status != "valid"}
    for bench in filter(session.in_order, session.benches):
        if unfinished.isdisjoint([bench, None]):
            continue
        for number, stage in enumerate(session.stages):
            earlier = resuming.earlier_runs(ledger, stage, bench)
            for role, survey in session.notes(SURVEY, bench).items():
                if why := resuming.refusal(earlier, bench, role, survey["forecasts"][number]):
                    session.note(FAILURE, bench, role, why)


def _needs_reboots(session: Session, bench: str) -> bool:
    for role in ("client", "server"):
        boots = {
            digest({k: v for k, v in stage.settings.get(role, {}).items() if needs_reboot(k)})
            for stage, attempts in zip(session.stages, session.attempts[bench], strict=True)
            if any(role in attempt.slot.cell.ends for attempt in attempts)
        }
        if len(boots) > 1:
            return True
    return False


def _run_name(slot: Slot) -> str:
    """Readable, and unique for each attempt."""
    levels = "-".join(str(level) for level in slot.cell.factors.values())
    label = re.sub(r"[^A-Za-z0-9._+]+", "-", levels)[:60].strip("._+-") or "run"
    return f"{label}-r{slot.repeat}-{secrets.token_hex(4)}"
