"""All that ``jitterlab run`` settles before a playbook starts. Bad input leaves no file behind."""

from __future__ import annotations

import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.splitter import parse_kv

from jitterlab.common.files import write_atomic
from jitterlab.common.units import format_duration
from jitterlab.drive import sudo, this_machine
from jitterlab.drive.playbook import Hosts, as_text
from jitterlab.drive.request import Request, experiment_of
from jitterlab.errors import InputError
from jitterlab.plan.benches import read_benches
from jitterlab.plan.overrides import repeats_of
from jitterlab.plan.planner import Plan, plan_experiment
from jitterlab.plan.schema import check_name
from jitterlab.report.formats import as_yaml
from jitterlab.resources import collection_root
from jitterlab.store.campaign import campaign_dir, describe_campaign
from jitterlab.store.ledger import read_ledger

_OPT_IN = "allow_controller_tuning"


class PreparedCampaign(NamedTuple):
    name: str
    plan: Plan
    hosts: Hosts
    variables: dict[str, object]
    written: Path | None
    """The experiment, if it was made from flags."""
    tunes_this_machine: bool


def prepare(
    experiment: str | None,
    request: Request,
    hosts: Hosts,
    data_dir: Path,
    campaign: str | None,
    scratch: Path,
    say: Callable[[str], None],
) -> PreparedCampaign:
    """``scratch`` gets the inventory of this machine, and must last as long as the playbooks."""
    for name, _, value in (text.partition("=") for text in hosts.extra_vars):
        if name == "campaign":  # As the playbook's own advice spells it.
            campaign = campaign or value
        elif name in ("experiment", "duration", "data_dir"):
            raise InputError(f"-e {name}= has no effect here; see `jitterlab run --help`")
    duration, text, repeats = None, None, repeats_of(_options(hosts))
    if experiment:
        request.refuse_beside_a_file()
        duration = None if request.duration_ns is None else format_duration(request.duration_ns)
        plan = plan_experiment(experiment, duration, repeats)
    else:
        text = as_yaml(experiment_of(request, here=not hosts.inventories), sort=False)
        plan = _plan_of(text, repeats)
    name = _campaign_name(campaign, plan, data_dir)
    tunes = not (hosts.inventories or plan.as_found) and is_on(hosts, _OPT_IN)
    if not hosts.inventories:
        _refuse_tuning(plan, request, hosts)
        hosts = nearby(plan, request.peer, hosts, scratch, say)
    written = None
    if text:
        written = data_dir / "experiments" / f"{name}.yml"
        written.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(written, text)
    variables: dict[str, object] = {"experiment": written or experiment, "duration": duration}
    return PreparedCampaign(name, plan, hosts, variables, written, tunes)


def _plan_of(text: str, repeats: int | None) -> Plan:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.yml")
        path.write_text(text, encoding="utf-8")
        try:
            return plan_experiment(str(path), repeats=repeats)
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{path}: ")) from None


def _campaign_name(given: str | None, plan: Plan, data_dir: Path) -> str:
    """A campaign that is already whole is refused, or old data would pass for today's."""
    stem = "".join(c if c.isascii() and c.isalnum() else "-" for c in plan.name).strip("-")[:60]
    name = check_name("campaign", given or f"{stem or 'run'}-{time.strftime('%Y%m%d-%H%M%S')}")
    folder = campaign_dir(data_dir, name)
    describe_campaign(folder, plan, [])
    slots = read_ledger(folder).slots if folder.exists() else []
    if slots and all(slot.status == "valid" for slot in slots):
        raise InputError(
            f"campaign '{name}' is already measured; choose another name, or judge it with "
            f"`jitterlab check {folder}`"
        )
    return name


def _refuse_tuning(plan: Plan, request: Request, hosts: Hosts) -> None:
    tuned = sorted({name for cell in plan.cells for name in cell.ends["client"].settings})
    if request.profile and tuned and not is_on(hosts, _OPT_IN):
        raise InputError(
            f"profile '{request.profile}' would tune this machine ({', '.join(tuned[:3])}"
            f"{', ...' if tuned[3:] else ''}); opt in with -e {_OPT_IN}=true"
        )


def nearby(
    plan: Plan,
    peer: str | None,
    hosts: Hosts,
    scratch: Path,
    say: Callable[[str], None],
    needs_root: Sequence[str] = (),
) -> Hosts:
    """This machine, or the local lab for a plan that needs several hosts."""
    described = this_machine.bench(peer)
    (bench,) = read_benches({"own": described}).values()
    enough = this_machine.is_enough(plan, bench)
    if peer and not enough:
        raise InputError("a load needs a traffic host; give an inventory that has one")
    reasons = this_machine.reasons_for_root(plan, bench) if enough else ["for the namespaces"]
    reasons = [*reasons, *needs_root]
    become, password = bool(reasons and os.geteuid()), hosts.become_password
    if not enough:
        say("This needs several hosts, so it runs on the local lab: namespaces on this machine.")
    if become:
        why = f"Root is needed {' and '.join(reasons)}."
        say(why)
        password = password or sudo.password(why)
    if not enough:
        return Hosts([collection_root() / "inventory/local"], hosts.extra_vars, password)
    inventory: dict[str, Any] = this_machine.inventory(described, become)
    if any(cell.probe.mode == "command" for cell in plan.cells):
        inventory["all"]["vars"]["jitterlab_env"] = {"PATH": as_text(os.environ.get("PATH", ""))}
    (scratch / "hosts.json").write_text(json.dumps(inventory))
    return Hosts([scratch / "hosts.json"], hosts.extra_vars, password)


def is_on(hosts: Hosts, flag: str) -> bool:
    """Whether ``-e`` sets it, as Ansible reads that. The playbook has the last word."""
    return bool(boolean(_options(hosts).get(flag, False), strict=False))


def _options(hosts: Hosts) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in hosts.extra_vars:
        if text.startswith(("@", "{")):
            loader = DataLoader()
            try:
                found |= loader.load_from_file(text[1:]) if text[0] == "@" else loader.load(text)
            except (AnsibleError, TypeError) as error:
                raise InputError(f"-e {text}: {error}") from None
        else:
            found |= parse_kv(text)
    return found
