"""Runs jitterprobe, or the user's own program in its place."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import shutil
import signal
from pathlib import Path

from jitterlab.common.catalog.probe import OPTIONS
from jitterlab.common.catalog.transports import DEVICES, over
from jitterlab.common.catalog.values import Choice
from jitterlab.common.errors import LabError
from jitterlab.common.messages import ports
from jitterlab.common.messages.proof import ProbeCounts, ProbeProof, ProgramProof
from jitterlab.common.messages.runner import ProbeTask
from jitterlab.common.placeholders import fill
from jitterlab.common.remarks import Flag, Reason, Remark
from jitterlab.common.shares import LOG_NAME, RESPONDER_LOG_NAME, SAMPLES_NAME
from jitterlab.common.shell import run, tool_path
from jitterlab.host.jobs import noise
from jitterlab.host.jobs.cyclictest import for_this_version
from jitterlab.host.jobs.identity import program_hashes
from jitterlab.host.jobs.keeper import Ending, Program, RunningProgram
from jitterlab.host.jobs.surroundings import Surroundings

_START_S = 60
_ASKED_TO_END = (signal.SIGINT, signal.SIGTERM)
"""We send the first, and a wrapper may pass it on as the second."""


class Probe:
    """jitterprobe as the client's probe or the server's responder."""

    def __init__(
        self,
        task: ProbeTask,
        surroundings: Surroundings,
        binary: str,
        folder: Path,
        peer_mac: str,
        measures: bool,
    ) -> None:
        self.task, self.surroundings, self.folder = task, surroundings, folder
        self.output = folder if measures else None
        self.name = "the probe" if measures else "the responder"
        self.options = task["options"]
        self.cpu = _resolve_cpu(self.options.get("cpu"), surroundings)
        self.problems: list[Remark] = []
        self.flags: list[Remark] = []
        self.observed: ProbeProof = {}
        self.program: ProgramProof | None = None
        self.unanswered = False
        self.process = self._start(binary, peer_mac)

    def _start(self, binary: str, peer_mac: str) -> RunningProgram:
        argv = [binary, *self.task["argv"], "--json"]
        argv += [] if self.cpu is None else ["--cpu", str(self.cpu)]
        frames = self.options.get("transport") in over("frames")
        if frames or self.options.get("timestamps") == "hardware":
            argv += ["--interface", str(self.surroundings.placement.link_interface)]
        argv += ["--peer", peer_mac] if frames else []
        if self.output or self.task.get("logs"):
            name = SAMPLES_NAME if self.output else RESPONDER_LOG_NAME
            argv += ["--output", str(self.folder / name)]
            housekeeping = [
                cpu for cpu in self.surroundings.placement.housekeeping if cpu != self.cpu
            ]
            if self.surroundings.placement.probe_cgroup and housekeeping:
                argv += ["--writer-cpus", ",".join(map(str, housekeeping))]
        if not self.output:
            argv += ["--duration", f"{int(self.surroundings.limit_s)}s"]
        spike_fds = [] if self.surroundings.spike_fd is None else [self.surroundings.spike_fd]
        argv += [f"--spike-fd={fd}" for fd in spike_fds]
        readable, writable = os.pipe()
        self._ready = open(readable, "rb", buffering=0)  # noqa: SIM115
        try:
            return RunningProgram(
                Program(
                    [*argv, "--ready-fd", str(writable)],
                    self.surroundings.limit_s,
                    Path("/"),
                    cgroup=self.surroundings.placement.probe_cgroup,
                    grace_s=self.options.get("timeout_ns", 0) / 1e9 + 30,
                    pass_fds=(writable, *spike_fds),
                )
            )
        finally:
            os.close(writable)

    def await_start(self) -> None:
        """Wait for the probe's own word that its settings took effect."""
        with self._ready as ready:
            line = ready.readall() if self.surroundings.waiter.sleep(_START_S, [ready]) else b""
        if not line:
            raise LabError(f"{self.name} did not start ({self.process.stop().describe()})")
        self.observed = json.loads(line)

    def complain(self, text: str, reason: Reason = Reason.FAULT) -> None:
        self.problems.append(reason.saying(text))

    def await_end(self) -> None:
        self.surroundings.waiter.sleep(self.surroundings.limit_s + _START_S, [self.process])

    def finish(self, judged: bool) -> ProbeCounts:
        """Stop it, and return its counts."""
        ending = self.process.stop()
        try:
            counts: ProbeCounts = json.loads(ending.stdout)
        except ValueError:
            counts = {}
        if judged:
            self._judge(ending, counts)
        return counts

    def _judge(self, ending: Ending, counts: ProbeCounts) -> None:
        if counts.get("gave_up"):
            self._complain_of_silence()
        elif ending.status or not counts:
            self.complain(f"{self.name} failed ({counts.get('error') or ending.describe()})")
        elif not self.output and ending.cause != "stopped":
            self.complain(f"{self.name} ended early, after {ending.seconds:.1f} s")
        elif self.output and counts.get("interrupted"):
            self.complain(
                f"{self.name} was interrupted after {ending.seconds:.1f} s", Reason.CUT_SHORT
            )
        elif self.output and counts.get("missed_launches") and not counts["received"]:
            self.complain("every launch time was missed; raise probe.txtime")
        elif self.output and "transport" in self.options and not counts["sent"]:
            self.complain("no request went out; every slot was skipped")
        elif self.output and "transport" in self.options and not counts["received"]:
            self._complain_of_silence()

    def _complain_of_silence(self) -> None:
        self.unanswered = True
        wired, call = self.options["transport"] in DEVICES, ports.of_probe(self.task)
        origin = f" from {ports.name(call)} of {call['address']}" if call else ""
        if self.options["transport"] == "icmp":
            origin = f" to a ping of {self.task['argv'][self.task['argv'].index('--peer') + 1]}"
        suspects = (
            "the device's keys and wiring" if wired else "the link, the server and any firewall"
        )
        self.complain(f"no reply came back{origin}; check {suspects}")


class Command(Probe):
    """The user's program. The keeper places it, and the kernel is asked where it ended up."""

    grace_s = 10.0
    overdue = False

    def _start(self, binary: str, peer_mac: str) -> RunningProgram:
        users_own = self.options["mode"] == "command"
        self.name = "the command" if users_own else self.options["mode"]
        user = self.options.get("user", "nobody") if users_own else None
        folder = self.surroundings.folder_for(user)
        self.log = folder / LOG_NAME
        values = {**self.task["values"], "output": self.log, "scratch": folder}
        words = " ".join(self.task["command"])
        self.ends_itself = "{duration_s}" in words or "{count}" in words
        idle = [option for option in OPTIONS.values() if self.options["mode"] in option.idle_in]
        for option in sorted(idle, key=lambda o: isinstance(o.value, Choice)):  # The stored order.
            if self.options.get(option.recorded_as, False) is not False:
                text = f"probe.{option.recorded_as} is left to the command itself"
                self.flags.append(Flag.LEFT_TO_COMMAND.saying(text))
        argv = [fill(word, values) for word in self.task["command"]]
        if self.options["mode"] == "cyclictest":
            argv = for_this_version(argv)
        self.hashes = program_hashes(argv, self.surroundings.env.get("PATH", tool_path()))
        prints_log = self.output and "{output}" not in words and not self.options.get("watch")
        program = Program(
            argv,
            self.surroundings.limit_s,
            folder,
            user=user,
            env=self.surroundings.env,
            cgroup=self.surroundings.placement.probe_cgroup,
            cpu=self.cpu,
            priority=self.options.get("priority", 0),
            stop_signal=signal.SIGINT,
            grace_s=self.grace_s,
            stdout=self.log if prints_log else None,
            may_be_wrapper=True,
        )
        try:
            return RunningProgram(program)
        except LabError as error:
            raise LabError(f"{self.name} did not start ({error})") from None

    def await_start(self) -> None:
        pid = self.process.pid
        try:
            fifo = os.sched_getscheduler(pid) == os.SCHED_FIFO
            self.observed = {
                "policy": "SCHED_FIFO" if fifo else "SCHED_OTHER",
                "priority": os.sched_getparam(pid).sched_priority,
                "cpus": sorted(os.sched_getaffinity(pid)),
            }
        except ProcessLookupError:
            text = f"{self.name} ended before its scheduling could be read"
            self.flags.append(Flag.UNOBSERVED.saying(text))

    def await_end(self) -> None:
        planned_s = self.task["duration_s"]
        if not self.ends_itself:
            self.surroundings.waiter.sleep(planned_s, [self.process])
        elif self.options["mode"] == "command" and self.options["period_ns"]:
            self.overdue = not self.surroundings.waiter.sleep(
                2 * planned_s + self.grace_s, [self.process]
            )
        else:  # Without a period, the time that a count takes is only a guess.
            super().await_end()

    def finish(self, judged: bool) -> ProbeCounts:
        ending = self.process.stop()
        self.program = ProgramProof(
            sha256=self.hashes,
            planned_s=self.task["duration_s"],
            seconds=round(ending.seconds, 6),
            status=ending.status,
        )
        if judged:
            self._judge(ending, {})
        if self.output and self.log.is_file() and not self.log.is_symlink():
            shutil.move(str(self.log), self.output / LOG_NAME)
        elif judged and self.output and not self.options.get("watch"):
            self.complain(f"{self.name} wrote no latency log")
        return {}

    def _judge(self, ending: Ending, counts: ProbeCounts) -> None:
        how, after = ending.describe(), f"after {ending.seconds:.1f} s"
        if self.overdue or ending.cause == "timer":
            planned = f"{self.task['duration_s']:g} s were planned"
            self.complain(f"{self.name} hung: it had not ended {after}, where {planned}")
        elif ending.hung:
            late = f"{self.grace_s:g} s after it was told to stop"
            self.complain(f"{self.name} hung, and was killed {late}")
        elif ending.cause != "stopped" and (ending.status != 0 or not self.output):
            self.complain(f"{self.name} failed ({how}) {after}")
        elif ending.status and ending.signal_number not in _ASKED_TO_END:
            text = f"{self.name} failed while it was stopping ({how})"
            if self.output or ending.signal_number:
                self.complain(text)
            else:  # Servers often answer a signal with an error code, and we read no log of theirs.
                self.flags.append(Flag.FAILED_STOPPING.saying(text))
        elif self.output and ending.seconds < self.task["duration_s"] / 2:
            text = f"{self.name} ended after only {ending.seconds:.1f} s"
            self.flags.append(Flag.ENDED_EARLY.saying(text))


class Noise(Command):
    """The platform's gaps: by hwlat where that may trace, and otherwise by the probe's loop."""

    def _start(self, binary: str, peer_mac: str) -> RunningProgram:
        self._tidy = contextlib.ExitStack()
        command = [binary, *self.task["argv"]]
        if self.surroundings.may_trace and noise.has_hwlat():
            self._tidy.enter_context(noise.tracer_put_back())
            command = noise.hwlat_command(self.task["duration_s"])
        self.task = {**self.task, "command": command}
        started = super()._start(binary, peer_mac)
        self.ends_itself = True
        return started

    def finish(self, judged: bool) -> ProbeCounts:
        with self._tidy:
            return super().finish(judged)


def giving_up(task: ProbeTask, binary: str, seconds: float) -> ProbeTask:
    """The task of a probe that ends early if it hears nothing at all."""
    argv = task.get("argv", [])
    if argv[:1] != ["ping"] or not _can_give_up(binary):
        return task
    return {**task, "argv": [*argv, "--give-up", f"{min(max(1, round(seconds)), 3600)}s"]}


@functools.cache
def _can_give_up(binary: str) -> bool:
    """A ready-built probe may be of the first release."""
    try:
        return "--give-up" in run(binary, "ping", "--help")
    except LabError:  # Starting it will say what is wrong.
        return False


def _resolve_cpu(cpu: int | str | None, surroundings: Surroundings) -> int | None:
    if not isinstance(cpu, str):
        return cpu
    cpus = (
        surroundings.placement.isolated
        if cpu == "isolated"
        else surroundings.placement.housekeeping
    )
    if not cpus:
        raise LabError(f"the host has no {cpu} CPU")
    return cpus[0]


def start_probe(
    task: ProbeTask,
    surroundings: Surroundings,
    binary: str,
    folder: Path,
    peer_mac: str,
    measures: bool,
) -> Probe:
    """Start the probe, or else the responder. Their files go into ``folder``."""
    kind = Noise if task["options"]["mode"] == "noise" else Command if "command" in task else Probe
    return kind(task, surroundings, binary, folder, peer_mac, measures)
