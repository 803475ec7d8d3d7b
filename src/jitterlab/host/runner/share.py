"""One host's share of one run: set up, load, measure, prove and tidy away."""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from collections.abc import Iterator

from jitterlab.common.boot_id import boot_id
from jitterlab.common.errors import LabError
from jitterlab.common.files import read_text, sync_folder
from jitterlab.common.messages.proof import ProbeCounts, Proof, Snapshot
from jitterlab.common.messages.runner import JobTask, ProbeTask, RunnerPlan, RunTask, Share
from jitterlab.common.messages.watch import Watched
from jitterlab.common.quoting import harmless
from jitterlab.common.remarks import Flag, Reason, Remark
from jitterlab.host import proof, toolchain, versions
from jitterlab.host.api import Host
from jitterlab.host.jobs.loads import Load, start_load
from jitterlab.host.jobs.probes import Probe, giving_up, start_probe
from jitterlab.host.jobs.surroundings import Surroundings, Waiter
from jitterlab.host.platform_counters import Counters, growth, read_counters
from jitterlab.host.runner import paths
from jitterlab.host.runner.obstacles import task_obstacles
from jitterlab.host.runner.watch import last_visit
from jitterlab.host.spool import Spool
from jitterlab.host.tracing.cell import Tracing
from jitterlab.host.tracing.watching import Watching
from jitterlab.host.tuning import cell as tuning


class Runner:
    """What stays the same from one run to the next."""

    def __init__(self, host: Host, plan: RunnerPlan) -> None:
        self.host, self.plan = host, plan
        self.waiter = Waiter()
        self.spool = Spool(host.state)
        self.binary = toolchain.probe_path(host)
        with contextlib.suppress(OSError), self.binary.open("rb") as file:
            os.fsync(file.fileno())  # One that was just copied here must outlast a hang.
            sync_folder(self.binary.parent)
        self.machine = proof.describe_machine()
        self.machine["emulated"] |= plan["emulated"]
        programs = {name for task in plan["tasks"] for name in task["programs"]}
        self.versions = {
            **versions.of_machine(),
            **versions.of_card(plan["context"].get("interface")),
            **versions.of_tools(programs, self.binary),
        }


class OpenShare:
    """A share in the making. However its block ends, it is recorded and nothing is left."""

    def __init__(self, runner: Runner, task: RunTask) -> None:
        self.runner, self.task = runner, task
        self.context = runner.plan["context"]
        self.settings = task["settings"]
        self.obstacles: list[str] = []
        self.problems: list[Remark] = []
        self.flags: list[Remark] = []
        self.counts: ProbeCounts = {}
        self.peers: list[str] = []
        """The other hosts that have a share of this run, by role."""
        self.judged = False
        """Set once everything is under way; from then on a program that ends has died."""
        self.mac = ""
        self.unanswered = False
        """Whether the probe has had no reply at all."""
        self._proof: Proof = {
            "host": runner.host.name,
            "machine": runner.machine,
            "versions": runner.versions,
        }
        self._started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        self._loads: list[Load] = []
        self._probe: Probe | None = None
        self._surroundings: Surroundings | None = None
        self._tracing = Tracing()
        self._watching: Watching | None = None
        self._overrides = contextlib.ExitStack()
        self._visit = 0
        self._counters: Counters | None = None

    def __enter__(self) -> OpenShare:
        self._record(finished=False)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error:
            self.problems.append(_describe(error))
        self.stop_programs()
        if "before" in self._proof:
            with self.noting_failure():
                self._renew_threads()
                self._proof["after"] = self._observe()
        with self.noting_failure():
            self._overrides.close()
        shutil.rmtree(self.runner.host.state / "scratch", ignore_errors=True)
        self._record(finished=True)
        return isinstance(error, (LabError, OSError))

    @property
    def remarks(self) -> list[str]:
        """Why this share cannot give a valid run."""
        return [harmless(text) for text in self.obstacles or [p.text for p in self.problems]]

    @contextlib.contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (LabError, OSError) as error:
            self.problems.append(_describe(error))

    def set_up(self, client_mac: str = "") -> None:
        """Apply the cell's settings, take the proof and start whatever listens."""
        host, plan = self.runner.host, self.runner.plan
        if plan["as_found"]:
            self.settings = {**tuning.provisioned_settings(host), **self.settings}
        self.obstacles = task_obstacles(host, plan, self.task, self.settings)
        if self.obstacles:
            return
        if self.task["probe"]:
            self.context = {**self.context, **paths.card_context(self.task["probe"]["options"])}
        self._overrides.enter_context(tuning.overridden(host, self.settings, self.context))
        placement = tuning.placement(host, self.settings, self.context)
        self._surroundings = Surroundings(
            self.context["address"],
            placement,
            host.state / "scratch",
            self.task["limit_s"],
            plan["env"],
            self.runner.waiter,
            may_trace=plan["allow_tracing"] or not host.is_controller,
        )
        self.mac = read_text(f"/sys/class/net/{placement.link_interface}/address") or ""
        self._proof["before"] = self._observe()
        self._record(finished=False)
        if "trace" in self.task:
            folder = self.runner.spool.folder(self.task["run"])
            self._tracing.start(host, self._surroundings, self.task["trace"], folder)
            self._surroundings = self._surroundings._replace(spike_fd=self._tracing.spike_fd)
        if plan["role"] == "server" and self.task["probe"]:
            self._start_probe(self.task["probe"], client_mac, measuring=False)
        self._start_loads([job for job in self.task["jobs"] if job.get("serves")])

    def start_loads(self) -> None:
        self._start_loads([job for job in self.task["jobs"] if not job.get("serves")])

    def begin(self) -> None:
        self.judged = True
        self._counters = self._counters or read_counters(self.runner.machine["virtual"])
        self._visit = last_visit(self.runner.host.state)
        self._tracing.open_window()

    def measure(self, server_mac: str) -> None:
        self.runner.waiter.sleep(self.task["settle_s"])
        if "trace" in self.task and "watch" in self.task["trace"]:
            assert self._surroundings
            folder = self.runner.spool.folder(self.task["run"])
            watching = Watching(self.runner.host, self._surroundings, self.task["trace"], folder)
            watching.await_start()
            self._watching = watching
        self._counters = read_counters(self.runner.machine["virtual"])
        assert self.task["probe"]
        probe = self._start_probe(self.task["probe"], server_mac, measuring=True)
        self.begin()
        probe.await_end()

    def stop_programs(self) -> None:
        self._tracing.close_window()
        if self._watching:
            self._watching.stop(bool(self._probe and not self._probe.process.running()))
        if self._surroundings and self._counters and "platform" not in self._proof:
            now = read_counters(self.runner.machine["virtual"])
            shielded = self._surroundings.placement.probe_cgroup
            self._proof["platform"] = growth(self._counters, now, probe_in_cgroups=not shielded)
        if self.judged and last_visit(self.runner.host.state) != self._visit:
            self.flags.append(Flag.VISITED.saying("the controller called during the measurement"))
        probe, self._probe = self._probe, None
        if probe:
            with self.noting_failure():
                self.counts = probe.finish(self.judged)
            self._proof["probe"], self.unanswered = probe.observed, probe.unanswered
            if probe.program:
                self._proof["program"] = probe.program
            self.problems += probe.problems
            self.flags += probe.flags
        while self._loads:
            load = self._loads.pop()
            with self.noting_failure():
                self._proof.setdefault("loads", []).insert(0, load.finish(self.judged))
            self.problems += map(Reason.FAULT.saying, load.problems)
            self.obstacles += load.obstacles
            self.flags += load.flags
        if counts := self._tracing.finish(self.noting_failure):
            self._proof["trace"] = counts
        watching, self._watching = self._watching, None
        if watching:
            with self.noting_failure():
                self._take_watched(watching.finish())
        self.judged = False

    def _take_watched(self, watched: Watched) -> None:
        if self.judged and not self.problems:  # A program that failed has no loop either.
            self.problems += map(Reason.FAULT.saying, watched["problems"])
        for loop in watched["loops"]:
            self.counts, self._proof["trace"] = loop["counts"], loop["proof"]["trace"]
            self.flags += [Remark(*flag) for flag in loop["flags"]]

    def _start_loads(self, jobs: list[JobTask]) -> None:
        assert self._surroundings
        first = len(self._loads)
        for job in jobs:
            self._loads.append(start_load(job, self._surroundings))
        for load in self._loads[first:]:
            load.await_start()

    def _start_probe(self, task: ProbeTask, peer_mac: str, measuring: bool) -> Probe:
        assert self._surroundings
        folder = self.runner.spool.folder(self.task["run"])
        binary = toolchain.probe_for(self.runner.binary, paths.needs_xdp(task["options"]))
        task = giving_up(task, str(binary), self.runner.plan["patience_s"] / 6)
        self._probe = start_probe(
            task, self._surroundings, str(binary), folder, peer_mac, measuring
        )
        self._probe.await_start()
        self._renew_threads()
        return self._probe

    def _renew_threads(self) -> None:
        if self.task["probe"] and paths.needs_xdp(self.task["probe"]["options"]):
            tuning.renew_threads(self.runner.host)

    def _observe(self) -> Snapshot:
        readings = tuning.read(self.runner.host, self.settings, self.context)
        return {**proof.observe(self.context["interface"]), "settings": readings}

    def _record(self, finished: bool) -> None:
        run = self.task["run"]
        if finished:
            for path in self.runner.spool.folder(run).iterdir():
                with self.noting_failure(), path.open("rb") as file:
                    os.fsync(file.fileno())
        problems = list(dict.fromkeys(self.problems))
        share: Share = {
            "finished": finished,
            "boot_id": boot_id(),
            "started": self._started,
            "record": self.task.get("record"),
            "peers": self.peers if finished else self.task.get("peers", []),
            "obstacles": [harmless(text) for text in self.obstacles],
            "problems": [harmless(problem.text) for problem in problems],
            "problem_codes": [problem.code for problem in problems],
            "flags": [flag.text for flag in self.flags],
            "flag_codes": [flag.code for flag in self.flags],
            "counts": self.counts,
            "proof": self._proof,
        }
        self.runner.spool.write(run, share)


def _describe(error: BaseException) -> Remark:
    if isinstance(error, LabError) and error.code in (Reason.STOPPED, Reason.CUT_SHORT):
        return Remark(error.code, str(error))
    expected = isinstance(error, (LabError, OSError))
    return Reason.FAULT.saying(str(error) if expected else f"the runner failed: {error!r}")
