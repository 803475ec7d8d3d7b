"""One ``jitterlab tune`` from its start, or from where it was cut off, to its hosts' restoring."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from jitterlab.analysis.cells import plain
from jitterlab.analysis.requirement import Requirement
from jitterlab.autotune import candidates as choosing
from jitterlab.autotune.search import Search, SearchResult, confirming_slots, screening_slots
from jitterlab.autotune.trials import SearchStoppedError, State, Trials, new_state
from jitterlab.common.files import read_json
from jitterlab.common.units import format_span
from jitterlab.drive import preparation
from jitterlab.drive.playbook import Hosts, Playbook
from jitterlab.drive.reading import audit
from jitterlab.errors import InputError, LabError
from jitterlab.plan.planner import Plan, plan_experiment
from jitterlab.plan.profiles import needs_reboot
from jitterlab.plan.schema import SECTIONS, check_name
from jitterlab.resources import find_named, search_path
from jitterlab.store.record import check_version, visible_folders
from jitterlab.yamlfile import read_mapping

_Say = Callable[[str], None]


@dataclass(frozen=True)
class Order:
    experiment: str
    hosts: Hosts
    budget_s: float
    data_dir: Path
    name: str | None
    barred: Sequence[str]
    peer: str | None = None


def tune(order: Order, scratch: Path, say: _Say) -> tuple[SearchResult, Trials]:
    path = find_named("experiment", order.experiment, search_path())
    raw = read_mapping(path, SECTIONS)
    plan = plan_experiment(str(path), None if {"duration", "count"} & raw.keys() else "1s")
    need, levels = _requirement(plan), _levels(raw, plan)
    folder = _folder(order, plan)
    choosing.without({}, order.barred)
    hosts = order.hosts
    if not hosts.inventories:
        hosts = preparation.nearby(plan, order.peer, hosts, scratch, say, ["to try each setting"])
    state = _stored(folder, plan) or _first_state(order, hosts, raw, plan, say)
    trials = Trials(
        raw, plan, levels, need, hosts, order.data_dir, folder, state, order.budget_s, say
    )
    least_s = trials.seconds(confirming_slots(need) + screening_slots(need), len(levels))
    if order.budget_s < least_s:
        raise InputError(
            f"the budget is too small: screening and confirming even one profile takes "
            f"{format_span(least_s)}. Raise it, or allow a higher max_miss_rate"
        )
    folder.mkdir(parents=True, exist_ok=True)
    if (path.parent / "loads").is_dir() and not (folder / "loads").is_symlink():
        (folder / "loads").symlink_to((path.parent / "loads").resolve())
    names = list(state["candidates"])
    say(f"Search {folder.name}, for {need}. Candidates: {', '.join(names)}")
    live = [name for name in names if not needs_reboot(name)]
    search = Search(trials, need, list(levels), live, list(filter(needs_reboot, names)))
    try:
        with FileLock(folder / ".lock", timeout=0):
            try:
                return search.run(), trials
            except SearchStoppedError:
                raise SearchStoppedError(
                    f"stopped; to go on, add --campaign {folder.name}"
                ) from None
            finally:
                _restore(trials, say)
    except Timeout:
        raise InputError(f"search {folder.name} is being run by another process") from None


def _requirement(plan: Plan) -> Requirement:
    if not plan.requirement:
        raise InputError(f"{plan.name} has no 'requirement', so there is nothing to tune for")
    if not plan.cells[0].probe.period or plan.cells[0].probe.mode == "noise":
        raise InputError(f"{plan.name} must measure a loop with a period")
    return Requirement(**plan.requirement)


def _levels(raw: Mapping[str, Any], plan: Plan) -> dict[str, Any]:
    ends = [end for cell in plan.cells for end in cell.ends.values()]
    if any(end.profile or any(map(needs_reboot, end.settings)) for end in ends) or plan.ablated:
        raise InputError(f"{plan.name} names a profile or a kernel, and tune chooses those itself")
    matrix = raw.get("matrix") or {"load": [raw.get("load")]}
    if not isinstance(matrix, dict) or list(matrix) != ["load"]:
        raise InputError(
            f"tune takes a matrix whose only axis is 'load', which {plan.name}'s is not"
        )
    levels = matrix["load"] if isinstance(matrix["load"], list) else [matrix["load"]]
    labels = (plain(cell.factors.get("load", "its load")) for cell in plan.cells)
    return dict(zip(labels, levels, strict=True))


def _folder(order: Order, plan: Plan) -> Path:
    """Without a name, the same experiment's search that has no result yet is taken up."""
    root = order.data_dir / "tuning"
    if order.name:
        if (root / check_name("campaign", order.name) / "report.html").exists():
            raise InputError(f"search {order.name} has ended; choose another name")
        return root / order.name
    for folder in reversed(visible_folders(root)):
        state = read_json(folder / "search.json") or {}
        if state.get("hash") == plan.hash and not (folder / "report.html").exists():
            return folder
    return root / f"tune-{time.strftime('%Y%m%d-%H%M%S')}"


def _stored(folder: Path, plan: Plan) -> State | None:
    state: State | None = read_json(folder / "search.json")
    if state:
        check_version(folder / "search.json", state.get("format_version"))
        if state["hash"] != plan.hash:
            raise InputError(f"search {folder.name} was started with another experiment")
    return state


def _first_state(
    order: Order, hosts: Hosts, raw: Mapping[str, Any], plan: Plan, say: _Say
) -> State:
    probe, remote = plan.cells[0].probe, bool(order.hosts.inventories)
    fixed = {*(raw.get("settings") or {}), *(f"probe.{name}" for name in raw.get("probe") or {})}
    found = choosing.of_process(probe)
    if remote or preparation.is_on(hosts, "allow_controller_tuning"):
        found |= _advised(hosts, probe.uses_addresses or probe.uses_frames, remote, say)
    else:
        say("Only the process is tuned. For the machine too, add -e allow_controller_tuning=true")
    found = {k: v for k, v in choosing.without(found, order.barred).items() if k not in fixed}
    traces = probe.mode in ("ping", "cycle") and not raw.get("trace")
    return new_state(plan, found, traces and (remote or preparation.is_on(hosts, "allow_tracing")))


def _advised(hosts: Hosts, with_card: bool, remote: bool, say: _Say) -> dict[str, Any]:
    try:
        audited = audit(hosts, None, None).results
    except InputError as error:
        say(f"Only the process is tuned, since no host could be audited: {error}")
        return {}
    found = choosing.of_audit((r for own in audited.values() for r in own["findings"]), with_card)
    if provisioned := [host for host, own in audited.items() if own["provisioned"]]:
        say(f"{', '.join(provisioned)} keeps its profile; the result goes on top of it.")
    if remote and preparation.is_on(hosts, "allow_reboot"):
        if provisioned:
            raise InputError(
                "restoring would take that profile away too; bar reboots, or restore first"
            )
        return found
    return {name: value for name, value in found.items() if not needs_reboot(name)}


def _restore(trials: Trials, say: _Say) -> None:
    if not trials.state["rebooted"]:
        return
    say("Restoring the hosts")
    playbook = Playbook("restore", trials.hosts, {})
    failures = [event.text for event in playbook.events() if event.kind == "failure"]
    if playbook.wait():
        raise LabError(f"the hosts are not restored; run restore.yml: {'; '.join(failures)}")
    trials.state["rebooted"] = False
    trials.save()
