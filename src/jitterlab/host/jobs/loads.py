"""Starts each kind of load, and says what it achieved."""

from __future__ import annotations

import json
import re
import signal
import time
from pathlib import Path
from typing import Any

from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text
from jitterlab.common.messages.proof import Achievement, LoadProof
from jitterlab.common.messages.runner import JobTask
from jitterlab.common.placeholders import fill
from jitterlab.common.remarks import Flag, Remark
from jitterlab.host import procfs
from jitterlab.host.jobs import stressors
from jitterlab.host.jobs.keeper import Ending, Program, RunningProgram
from jitterlab.host.jobs.surroundings import Surroundings

_START_S = 120
DEFAULT_MIN_SHARE = 0.8
_IDLE_SWITCHES = 20
"""A program that only starts, sleeps and ends makes fewer context switches than this."""


class Load:
    """A user's own command, and the base of the tools that we know better."""

    stop_signal = signal.SIGTERM
    grace_s = 10.0

    def __init__(self, job: JobTask, surroundings: Surroundings) -> None:
        self.job = job
        self.surroundings = surroundings
        self.problems: list[str] = []
        self.obstacles: list[str] = []
        self.flags: list[Remark] = []
        try:
            self.folder = surroundings.folder_for(job["user"])
            self.args = [fill(word, {"scratch": self.folder}) for word in job["args"]]
            self.process = RunningProgram(self._program())
        except LabError as error:
            raise LabError(f"load '{job['name']}' never started: {error}") from None

    def _program(self) -> Program:
        return Program(
            self.argv(),
            self.surroundings.limit_s,
            self.folder,
            user=self.job["user"],
            env=self.surroundings.env if self.job["tool"] == "command" else {},
            cgroup=self.surroundings.placement.load_cgroup,
            repeat=bool(self.job.get("repeat")),
            stop_signal=self.stop_signal,
            grace_s=self.grace_s,
        )

    def argv(self) -> list[str]:
        return self.args

    def under_way(self) -> bool:
        return True

    def inspect(self) -> None:
        """A last look while it still runs."""

    def suspended(self) -> bool:
        """Whether a signal has stopped it, or all its workers. One stopped child may be meant."""
        members = [
            p for p in procfs.processes() if p.session == self.process.pid and p.state != "Z"
        ]
        own = {p.state for p in members if p.pid == self.process.pid}
        return {"T"} in (own, {p.state for p in members if p.pid != self.process.pid})

    def achieved(self, ending: Ending) -> Achievement:
        wanted = self.job.get("achieved")
        if not wanted:
            # Only a flag: the work may be another process's, as with a container's client.
            if _barely_ran(ending) and ending.sleeps < _IDLE_SWITCHES:
                text = f"load '{self.job['name']}' only slept; give it 'achieved'"
                self.flags.append(Flag.LOAD_SLEPT.saying(text))
            return {"rounds": ending.rounds} if self.job.get("repeat") else {}
        try:
            value = float(re.findall(wanted["pattern"], ending.stderr + ending.stdout, re.M)[-1])
        except (IndexError, ValueError):
            self.complain(f"printed no number that matches {wanted['pattern']!r}")
            return {}
        if not value >= wanted.get("at_least", value):
            self.complain(f"fell short: {value:g} of at least {wanted.get('at_least', 0):g}")
        elif not value and "at_least" not in wanted:
            self.complain("did no work: it says that it achieved 0")
        return {"value": value} if abs(value) < float("inf") else {}

    def unsupported(self, ending: Ending) -> str | None:
        """Why the host cannot run this load at all, if that is what ended it."""
        return None

    def complain(self, what: str) -> None:
        self.problems.append(f"load '{self.job['name']}' {what}")

    def describe(self, ending: Ending) -> str:
        return ending.describe()

    def await_start(self) -> None:
        deadline = time.monotonic() + _START_S
        while (looked := time.monotonic()) and not self.under_way():
            pause_s = procfs.pause_after(looked)
            if (
                self.surroundings.waiter.sleep(pause_s, [self.process])
                or time.monotonic() > deadline
            ):
                why = f"not under way after {_START_S} s" if self.process.running() else None
                why = why or self.describe(self.process.stop())
                raise LabError(f"load '{self.job['name']}' never started: {why}")

    def finish(self, judged: bool) -> LoadProof:
        """Stop the load. It is ``judged`` if a measurement relied on it."""
        if judged and self.process.running():
            if self.suspended():
                self.complain("was suspended, and did no work meanwhile")
            self.inspect()
        ending = self.process.stop()
        achieved: Achievement = {
            "seconds": round(ending.seconds, 3),
            "cpu_seconds": round(ending.cpu_seconds, 3),
            "context_switches": ending.context_switches,
            "disk_bytes": ending.disk_bytes,
        }
        if self.died(ending) and (why := self.unsupported(ending)):
            self.obstacles.append(f"load '{self.job['name']}' cannot run here: {why}")
        elif judged and self.died(ending):
            self.complain(f"died after {ending.seconds:.1f} s ({self.describe(ending)})")
        elif judged:
            achieved.update(self.achieved(ending))
        return {"name": self.job["name"], "tool": self.job["tool"], "achieved": achieved}

    def died(self, ending: Ending) -> bool:
        return ending.cause != "stopped"


class StressNg(Load):
    stop_signal = signal.SIGINT
    grace_s = 20.0
    workers = 0

    def argv(self) -> list[str]:
        own = ["--timeout", str(int(self.surroundings.limit_s)), "--temp-path", str(self.folder)]
        if "stressor" in self.job:
            own += [f"--{self.job['stressor']}", str(self.job.get("workers", 0))]
        return ["stress-ng", *own, "--metrics", "--yaml", "metrics.yaml", *self.args]

    def _program(self) -> Program:
        listens = "stressor" in self.job or stressors.named(self.job) & stressors.LISTENING
        return super()._program()._replace(private_network=bool(listens))

    def unsupported(self, ending: Ending) -> str | None:
        said = ending.stderr + ending.stdout
        found = re.search(r"\] (.*(?:will be skipped|skipping stressor|not implemented).*)", said)
        if ending.status not in stressors.GAVE_UP:
            return None
        if ending.cause == "exited" and not any(self._operations().values()):
            return found[1] if found else "stress-ng gave up without doing any work"
        return found[1] if found else None

    def _operations(self) -> dict[str, int]:
        """Each stressor's bogo operations."""
        return {work.stressor: work.operations for work in self._work()}

    def _work(self) -> list[stressors.StressorWork]:
        return stressors.work_done(read_text(self.folder / "metrics.yaml") or "")

    def under_way(self) -> bool:
        return procfs.session_size(self.process.pid) > 1

    def inspect(self) -> None:
        # stress-ng waits for its workers in order, so a dead one may linger as a zombie.
        workers = [p for p in procfs.processes() if p.parent == self.process.pid]
        self.workers = len(workers)
        if any(worker.state == "Z" for worker in workers):
            self.complain("lost a worker")

    def achieved(self, ending: Ending) -> Achievement:
        operations = self._operations()
        if ending.status == -signal.SIGKILL:
            self.complain(f"hung, and was killed {self.grace_s:.0f} s after it was told to stop")
        elif ending.status:
            self.complain(f"failed ({ending.describe()})")
        elif why := self.unsupported(ending):
            self.complain(f"ran only in part: {why}")
        elif idle := [work.stressor for work in self._work() if work.idle]:
            self.complain(f"did no work in stressor {', '.join(idle)}")
        elif not operations and _barely_ran(ending):
            self.complain("did no work")
        return {"workers": self.workers, "bogo_ops": operations}


class Hackbench(Load):
    stop_signal = signal.SIGKILL
    tasks = 0

    def argv(self) -> list[str]:
        return ["hackbench", *self.args]

    def _option(self, short: str, long: str, default: int) -> int:
        found = re.findall(rf"(?:^| )(?:-{short} ?|--{long}[ =])(\d+)", " ".join(self.args))
        return int(found[-1]) if found else default

    def _expected(self) -> int:
        return 2 * self._option("g", "groups", 10) * self._option("f", "fds", 20)

    def _count(self) -> int:
        if {"-T", "--threads"} & set(self.args):
            return len(list(Path(f"/proc/{self.process.pid}/task").glob("*"))) - 1
        return procfs.session_size(self.process.pid) - 1

    def under_way(self) -> bool:
        # One read, on a kernel that has the file, in place of one for each process.
        children = read_text(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        return (len(children.split()) if children else self._count()) >= self._expected()

    def inspect(self) -> None:
        self.tasks = self._count()
        if self.tasks < self._expected():
            self.complain(f"lost workers: {self.tasks} of {self._expected()} were left")

    def achieved(self, ending: Ending) -> Achievement:
        return {"workers": self.tasks}


class Traffic(Load):
    """An iperf3 UDP stream. The loaded host is always iperf3's client, whichever way it flows."""

    def argv(self) -> list[str]:
        job = self.job
        return [
            *("iperf3", "--client", job["address"], "--port", str(job["port"])),
            *("--bind", str(self.surroundings.address), "--connect-timeout", "10000"),
            *("--udp", "--bitrate", str(job["rate"]), "--json", "--interval", "0"),
            # iperf3 refuses more than a day; without --time, the keeper's timer ends it.
            *(
                "--time",
                str(int(self.surroundings.limit_s) if self.surroundings.limit_s < 86400 else 0),
            ),
            *(["--reverse"] if job["direction"] == "receive" else []),
            *self.args,
        ]

    def under_way(self) -> bool:
        return procfs.has_udp_flow_to(self.job["port"])

    def describe(self, ending: Ending) -> str:
        return str(_iperf_report(ending).get("error") or ending.describe())

    def achieved(self, ending: Ending) -> Achievement:
        intervals = [i["sum"] for i in _iperf_report(ending).get("intervals", [])]
        seconds = sum(interval["seconds"] for interval in intervals)
        rate = 8 * sum(interval["bytes"] for interval in intervals) / seconds if seconds else 0
        wanted = self.job["rate"]
        if not rate or rate < wanted * self.job.get("min_share", DEFAULT_MIN_SHARE):
            self.complain(f"fell short: {rate / 1e6:.3g} of {wanted / 1e6:g} Mbit/s")
        return {"bits_per_second": round(rate), "port": self.job["port"]}


class TrafficServer(Traffic):
    def argv(self) -> list[str]:
        return [
            *("iperf3", "--server", "--one-off", "--json", "--interval", "0"),
            *("--bind", self.job["address"], "--port", str(self.job["port"])),
        ]

    def under_way(self) -> bool:
        return procfs.listens_on(self.job["port"])

    def inspect(self) -> None:
        deadline = time.monotonic() + 2
        while self.process.running() and time.monotonic() < deadline:
            time.sleep(0.005)  # Its client has just left, and it reports on its way out.

    def died(self, ending: Ending) -> bool:
        return ending.cause not in ("stopped", "exited") or (ending.status or 0) < 0

    def achieved(self, ending: Ending) -> Achievement:
        total = _iperf_report(ending).get("end", {}).get("sum", {})
        carried = Achievement()
        for key in ("packets", "lost_packets"):
            if key in total:
                carried[key] = total[key]
        packets, lost = carried.get("packets", 0), carried.get("lost_packets", 0)
        least = self.job.get("min_share", DEFAULT_MIN_SHARE)
        if self.job["direction"] == "send" and packets and packets - lost < max(1, least * packets):
            self.complain(f"fell short: {lost} of its {packets} packets did not arrive")
        return {**carried, "port": self.job["port"]}


def _barely_ran(ending: Ending) -> bool:
    """Whether it used no more CPU time than starting takes."""
    return ending.cpu_seconds < max(0.1, stressors.IDLE_SHARE * ending.seconds)


def _iperf_report(ending: Ending) -> dict[str, Any]:
    try:
        report: dict[str, Any] = json.JSONDecoder().raw_decode(ending.stdout.lstrip())[0]
    except ValueError:
        return {}
    return report


def start_load(job: JobTask, surroundings: Surroundings) -> Load:
    if job.get("serves"):
        return TrafficServer(job, surroundings)
    kinds = {"command": Load, "stress-ng": StressNg, "hackbench": Hackbench, "iperf3": Traffic}
    return kinds[job["tool"]](job, surroundings)
