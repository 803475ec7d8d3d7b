"""What each host of a bench does for one run: the entries of a runner's plan."""

from __future__ import annotations

from typing import cast

from jitterlab.common.catalog.transports import CARDS, TRANSPORTS
from jitterlab.common.messages.runner import JobTask, ProbeTask, RunTask
from jitterlab.common.units import SECOND_NS, format_duration
from jitterlab.plan import devices
from jitterlab.plan.benches import Bench
from jitterlab.plan.cells import Cell, End
from jitterlab.plan.probe import ProbeOptions
from jitterlab.plan.trace import add_tracing

SIGNAL_PORT = 7470
RESPONDER_PORT = 7471
TRAFFIC_PORT = 5201
_PROGRAM_OF_MODE = {"cyclictest": "cyclictest", "noise": "hwlatdetect"}
_SLACK_S = 300
"""Time for a slow host to start and stop its loads, before they end on their own timers."""


def bench_obstacles(cell: Cell, bench: Bench) -> list[str]:
    """Why this bench cannot do this cell, whatever its hosts are like."""
    found = []
    if cell.link and cell.link != bench.link:
        found.append(f"the bench's link is {bench.link or 'not stated'}, and not {cell.link}")
    server = cell.ends.get("server")
    if (server or cell.probe.uses_addresses) and not bench.server:
        found.append("the bench has no server")
    elif server and bench.server and not bench.server.host:
        found += _unmanaged_obstacles(cell, server)
    streams = sum(job["tool"] == "iperf3" for job in cell.requested["loads"])
    if streams and not bench.traffic:
        found.append("the bench has no traffic host")
    elif streams > 1 and bench.traffic and not bench.traffic.host:
        found.append("an unmanaged traffic host carries only one stream")
    if cell.probe.uses_frames:
        ends = [end for end in (bench.client, bench.server) if end and end.host]
        found += [f"raw Ethernet needs {e.host}'s interface" for e in ends if not e.interface]
    if cell.probe.uses_addresses and bench.server and not bench.server.address:
        found.append("the server has no address")
    for role, host in bench.hosts.items():
        if role == "client" or (role == "server" and cell.probe.needs_responder):
            found += _path_obstacles(
                _wired(cell, role, bench), host, bench.endpoints[role].interface
            )
    return found


def _wired(cell: Cell, role: str, bench: Bench) -> ProbeOptions:
    """An end's options, with the device keys that the experiment leaves to the inventory."""
    options = cell.ends[role].probe
    wiring = getattr(bench.endpoints[role], options.transport) if options.uses_device else None
    stated = wiring.model_dump(exclude_none=True) if wiring else {}
    return options.model_copy(update={k: v for k, v in stated.items() if not getattr(options, k)})


def _path_obstacles(options: ProbeOptions, host: str, interface: str | None) -> list[str]:
    if options.mode != "ping":
        return []
    transport = options.transport
    if lacking := [key for key in TRANSPORTS[transport].wiring if not getattr(options, key)]:
        return [f"{host} has no {transport}.{lacking[0]} in the inventory or the experiment"]
    if transport in CARDS:
        problems = devices.card_problems(transport, options.device_file, options.registers)
        if problem := next(problems, None):
            return [f"{host}'s {transport}.{problem}"]
    if transport == "uio" and options.poll and "status=" not in str(options.registers):
        return [f"polling needs a status register, and {host}'s uio has none"]
    if options.timestamps == "hardware" and not interface:
        return [f"hardware timestamps need {host}'s interface"]
    return []


def _unmanaged_obstacles(cell: Cell, server: End) -> list[str]:
    needs = {
        "run a load (use client.load)": any(load.jobs for load in server.loads),
        "be tuned (use client.profile)": bool(server.settings),
        "be traced (use 'accounting: client')": "server" in cell.trace.get("accounting", []),
        "run a command": bool(server.probe.command),
        "answer raw Ethernet": cell.probe.uses_frames,
        "be told to poll (use client.probe)": cell.probe.needs_responder
        and bool(server.probe.poll or server.probe.busy_poll),
    }
    return [f"the unmanaged server cannot {what}" for what, needed in needs.items() if needed]


def host_tasks(cell: Cell, bench: Bench) -> dict[str, RunTask]:
    """The task of each managed host that takes part in the cell, by role."""
    jobs = _jobs(cell, bench)
    roles = [*cell.ends, "traffic"] if jobs["traffic"] else [*cell.ends]
    tasks = {role: _task(cell, role, bench, jobs[role]) for role in roles if role in bench.hosts}
    tasks["client"]["peers"] = [role for role in ("traffic", "server") if role in tasks]
    return tasks


def _task(cell: Cell, role: str, bench: Bench, jobs: list[JobTask]) -> RunTask:
    timeout_ns, end = cell.probe.effective_timeout, cell.ends.get(role)
    worst_case_s = cell.measuring_s * 2
    if cell.count and not cell.probe.period:
        worst_case_s = cell.count * timeout_ns / SECOND_NS
    programs = {name for job in jobs for name in (job["tool"], *job.get("needs", []))}
    if role == "client" and cell.probe.mode in _PROGRAM_OF_MODE:
        programs.add(_PROGRAM_OF_MODE[cell.probe.mode])
    task = RunTask(
        limit_s=worst_case_s + (cell.settle_ns + timeout_ns) / SECOND_NS + _SLACK_S,
        expected_s=cell.expected_s,
        settle_s=cell.settle_ns / SECOND_NS,
        settings=end.settings if end else {},
        probe=_probe(cell, role, bench) if end else None,
        jobs=jobs,
        programs=sorted(programs - {"command"}),
        bytes=cell.file_bytes.get(role, 0),
        scratch_bytes=sum(job.get("scratch_mb", 0) for job in jobs) << 20,
    )
    add_tracing(task, role, cell.trace, cell.duration_ns or cell.samples * cell.probe.period)
    return task


def _jobs(cell: Cell, bench: Bench) -> dict[str, list[JobTask]]:
    jobs: dict[str, list[JobTask]] = {"client": [], "server": [], "traffic": []}
    for role, end in cell.ends.items():
        for load in end.loads:
            for job in load.jobs:
                entry = cast(JobTask, job.model_dump(mode="json", exclude_none=True))
                entry.update({"name": load.name, "heavy": load.heavy, "risky": load.risky})
                if job.tool == "iperf3" and bench.traffic:
                    entry["address"] = str(bench.traffic.address)
                    entry["port"] = (bench.traffic.port or TRAFFIC_PORT) + len(jobs["traffic"])
                    jobs["traffic"].append({**entry, "serves": True, "user": "nobody"})
                jobs[role].append(entry)
    return jobs


def _probe(cell: Cell, role: str, bench: Bench) -> ProbeTask | None:
    options = _wired(cell, role, bench)
    if role == "server" and not (options.needs_responder or options.command):
        return None
    probe: ProbeTask = {
        "options": options.recorded(role),
        "rivals": [
            {"cpu": end.probe.cpu, "spins": end.probe.spins_in_real_time}
            for other, end in cell.ends.items()
            if other != role and other in bench.hosts and options.needs_responder
        ],
    }
    server = bench.server
    port = (server and server.port) or RESPONDER_PORT
    if options.mode == "noise":
        argv = ["noise", "--period", format_duration(options.period), "--count", str(cell.samples)]
        return {**probe, "argv": argv, "values": {}, "duration_s": cell.measuring_s}
    if options.mode in ("command", "cyclictest"):
        values: dict[str, str | int | None] = {
            "peer": server.address if server else "",
            "port": port,
            "duration_s": f"{cell.measuring_s:.9f}".rstrip("0").rstrip("."),
            "count": cell.samples,
            "period_us": options.period // 1000,
        }
        return {
            **probe,
            "command": options.command or options.cyclictest(),
            "values": values,
            "duration_s": cell.measuring_s,
        }
    argv = ["respond" if role == "server" else options.mode, *options.flags(role)]
    if role == "client":
        argv += ["--count", str(cell.count)] if cell.count else []
        argv += ["--duration", format_duration(cell.duration_ns)] if cell.duration_ns else []
    if options.uses_addresses and server:
        here, there = (bench.client, server) if role == "client" else (server, bench.client)
        argv += ["--bind", str(here.address), "--peer", str(there.address)]
        argv += ["--port", str(port)] if options.needs_responder else []
    return {**probe, "argv": argv, "logs": role == "server" and cell.logs_responder}
