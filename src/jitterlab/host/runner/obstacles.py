"""Why a host cannot do a cell. Such a cell is skipped, with the reason."""

from __future__ import annotations

import os

from jitterlab.common.messages.runner import OptionValues, Rival, RunnerPlan, RunTask
from jitterlab.common.messages.tuning import Settings
from jitterlab.host import toolchain
from jitterlab.host.api import Host
from jitterlab.host.jobs import stressors
from jitterlab.host.runner import paths
from jitterlab.host.tracing import cell as tracing
from jitterlab.host.tuning import cell as tuning


def task_obstacles(host: Host, plan: RunnerPlan, task: RunTask, settings: Settings) -> list[str]:
    probe = task["probe"]
    options = probe["options"] if probe else {}
    placed = {"probe.cpu": options["cpu"]} if "cpu" in options else {}
    found = tuning.obstacles(host, {**settings, **placed}, plan["context"])
    found = found or list(
        paths.obstacles(host, options, settings, plan["context"].get("interface"))
    )
    lacking = toolchain.missing(task["programs"])
    found += [f"{program} is not installed" for program in lacking]
    if "trace" in task:
        found += tracing.obstacles(host, plan["allow_tracing"])
    for job in task["jobs"]:
        risky = job["risky"] or stressors.named(job) & stressors.RISKY
        if (risky or (job["heavy"] and host.is_controller)) and not plan["allow_risky"]:
            victim = "the controller" if host.is_controller else "the host"
            name = job.get("stressor", job["name"])
            found.append(
                f"load '{name}' could bring down {victim}; opt in with -e allow_risky=true"
            )
        elif "stressor" in job and not lacking and job["stressor"] not in stressors.available():
            found.append(f"its stress-ng has no '{job['stressor']}' stressor")
    if not host.is_controller:
        return found
    if "cpu_dma_latency_ns" in options and not plan["context"]["allow_controller_tuning"]:
        found.append("holding cpu_dma_latency would tune the controller")
    if probe and options.get("priority") and options.get("wait") == "spin":
        found += spinner_obstacles(options, probe["rivals"], plan["benches"])
    return found


def spinner_obstacles(options: OptionValues, rivals: list[Rival], benches: int) -> list[str]:
    """Namespace hosts share their CPUs, and a real-time spinner never gives one up."""
    spinners = benches * (1 + sum(rival["spins"] for rival in rivals))
    if spinners >= len(os.sched_getaffinity(0)):
        return ["real-time spinners would take every CPU of the controller"]
    if "cpu" in options and any(rival["cpu"] == options["cpu"] for rival in rivals):
        return ["a real-time spinner would starve the other end, which has the same CPU"]
    return []
