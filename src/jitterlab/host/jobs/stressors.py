"""What we know about stress-ng's stressors."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from jitterlab.common.messages.runner import JobTask
from jitterlab.common.shell import run

_DAMAGING = (
    "memhotplug dev sysfs procfs pci physpage loop ramfs umount reboot set clock iomix opcode "
    "enosys sysbadaddr"
)
_EXHAUSTING = "bigheap brk stack vforkmany forkheavy"
_REAL_TIME = "cyclic schedpolicy mutex"
_ALL_AT_ONCE = "all sequential seq random permute class"

RISKY = frozenset(f"{_DAMAGING} {_EXHAUSTING} {_REAL_TIME} {_ALL_AT_ONCE}".split())
"""These can crash, exhaust or starve a host. The list is a judgement, not an audit."""

LISTENING = frozenset({"sock", "sockabuse", "sockmany", "udp", "udp-flood", "epoll"})
"""These listen on every address."""

GAVE_UP = (0, 3, 4)
"""The exit codes with which stress-ng passes over a stressor: none, no resource, not built."""

IDLE_SHARE = 0.01
"""Of one CPU. A worker that only waits to be stopped uses less."""


class StressorWork(NamedTuple):
    stressor: str
    operations: int
    cpu_seconds: float
    seconds: float

    @property
    def idle(self) -> bool:
        """A busy stressor may not finish one operation in a short run, so its CPU time counts."""
        return not self.operations and self.cpu_seconds <= IDLE_SHARE * self.seconds


def work_done(metrics: str) -> list[StressorWork]:
    """Each stressor's work, from the file that ``--metrics --yaml`` writes."""
    found = []
    for name, lines in re.findall(r"- stressor: (\S+)\n((?: +\w.*\n?)*)", metrics):
        figures = dict(re.findall(r"([\w-]+): ([\d.]+)$", lines, re.M))
        if "bogo-ops" in figures:
            user, system, wall = (
                float(figures.get(f"{clock}-time", 0)) for clock in ("user", "system", "wall-clock")
            )
            found.append(StressorWork(name, int(figures["bogo-ops"]), user + system, wall))
    return found


def named(job: JobTask) -> set[str]:
    """The long options of a stress-ng job, among them its stressors."""
    if job["tool"] != "stress-ng":
        return set()
    options = {word[2:].partition("=")[0] for word in job["args"] if word.startswith("--")}
    return options | ({job["stressor"]} if "stressor" in job else set())


@cache
def available() -> frozenset[str]:
    return frozenset(run("stress-ng", "--stressors").split())
