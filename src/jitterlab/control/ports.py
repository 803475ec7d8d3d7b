"""Which ports a bench's hosts must reach, and what to say of those that they cannot."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from jitterlab.common.messages import ports
from jitterlab.common.messages.ports import Call, Closed, Firewall
from jitterlab.common.messages.runner import RunTask
from jitterlab.plan.benches import Bench
from jitterlab.plan.cells import Cell
from jitterlab.plan.tasks import host_tasks


def calls_of(cells: Iterable[Cell], bench: Bench, signal_port: int) -> dict[str, list[Call]]:
    """By the role that calls. An unmanaged endpoint is left out: we cannot answer there."""
    managed = {bench.endpoints[role].address for role in bench.hosts}
    found: dict[str, list[Call]] = {}
    for cell in {cell.id: cell for cell in cells}.values():
        for role, task in host_tasks(cell, bench).items():
            for call in _calls(role, task, bench, signal_port):
                if call["address"] in managed and call not in found.get(role, []):
                    found.setdefault(role, []).append(call)
    return found


def _calls(role: str, task: RunTask, bench: Bench, signal_port: int) -> Iterator[Call]:
    for peer in task.get("peers", []):
        yield Call(protocol="tcp", number=signal_port, address=str(bench.endpoints[peer].address))
    if role == "client" and task["probe"] and (call := ports.of_probe(task["probe"])):
        yield call
    for job in task["jobs"]:
        if "port" in job and not job.get("serves"):
            yield Call(protocol="tcp", number=job["port"], address=job["address"])
            yield Call(protocol="udp", number=job["port"], address=job["address"])


def explain(
    closed: list[Closed], caller: str, bench: Bench, firewalls: Mapping[str, Firewall]
) -> str:
    """``caller`` is a role, as is each key of ``firewalls``."""
    source, lines = str(bench.endpoints[caller].address), []
    for role, host in bench.hosts.items():
        address = bench.endpoints[role].address
        if not (theirs := [each for each in closed if each["address"] == address]):
            continue
        if theirs[0]["fate"] == "no host":
            lines.append(
                f"{host} does not answer at {address}; check the cable, and the bench's "
                "interfaces and addresses"
            )
            continue
        blocked = f"cannot reach {', '.join(map(ports.name, theirs))} of {host} ({address})"
        if role not in firewalls:
            lines.append(f"{blocked}, which has no firewall; look on this host and on the way")
            continue
        lines.append(f"{blocked}; to open its firewall, run on {host}:")
        lines += [
            f"    {c}" for each in theirs for c in ports.commands(firewalls[role], each, source)
        ]
    return "\n".join(lines)
