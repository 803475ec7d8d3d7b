"""The steps that the experiment and stop playbooks take on each host of a bench."""

from __future__ import annotations

import time
from functools import partial
from typing import TypedDict, TypeVar

from jitterlab.common.messages.campaign import Listing, Needs, Survey
from jitterlab.common.messages.ports import Call, Port
from jitterlab.common.messages.runner import RunnerPlan, RunTask
from jitterlab.common.messages.tuning import Settings, TuningContext
from jitterlab.common.remarks import STOPPED, Reason
from jitterlab.common.space import check_room
from jitterlab.control import collecting, hangs, ports, resuming, watching
from jitterlab.control.action import LabAction
from jitterlab.control.forgotten import record_forgotten
from jitterlab.control.opening import RUN_OVERHEAD_BYTES
from jitterlab.control.publishing import Publisher, run_description
from jitterlab.control.remote import Remote
from jitterlab.control.session import (
    ACTIVE,
    COLLECTED,
    CYCLED,
    CYCLES,
    DUE,
    FAILURE,
    FIREWALL,
    HALT,
    LISTENING,
    STANDING,
    SURVEY,
    TUNED,
    Attempt,
    Note,
    Session,
)
from jitterlab.errors import InputError, LabError
from jitterlab.plan.benches import endpoint_of
from jitterlab.plan.schedule import expected_seconds
from jitterlab.plan.tasks import SIGNAL_PORT, host_tasks
from jitterlab.store.incoming import Progress
from jitterlab.store.ledger import read_ledger

_DAY_S = 86400
_MOST_CYCLES = 20
"""Of one host in one playbook run."""
_Value = TypeVar("_Value")


class Lacks(TypedDict):
    needs_probe: bool
    needs_xdp: bool
    missing: list[str]
    tries_ports: bool


class Provisioning(TypedDict):
    provision: bool
    profile: str
    settings: Settings


class HostSteps:
    def __init__(self, action: LabAction, session: Session) -> None:
        self.action, self.session = action, session
        self.remote = Remote(action, session.name)
        found = endpoint_of(session.benches, action.host_name)
        if not found:
            raise InputError(f"{action.host_name} is in no bench")
        self.name, self.role, _ = found
        self.bench = session.benches[self.name]

    def _note(self, kind: Note[_Value], value: _Value | None) -> None:
        self.session.note(kind, self.name, self.role, value)

    def _notes(self, kind: Note[_Value]) -> dict[str, _Value]:
        return self.session.notes(kind, self.name)

    def _note_all(self, kind: Note[_Value], value: _Value | None) -> None:
        for role in self.bench.hosts:
            self.session.note(kind, self.name, role, value)

    def _asked_to_stop(self) -> bool:
        return self.session.incoming.asked_to_stop(self.session.controller)

    def _heed_stop(self, *stages: int) -> None:
        """If the stop playbook has asked for it, the bench gives up its work in these stages."""
        if self._asked_to_stop() and any(map(self._attempts, stages)):
            self.session.note(FAILURE, self.name, "client", STOPPED)

    def _watch(self) -> LabError | None:
        """Follow the client's runner. The stop playbook may have come before it had started."""
        if self._asked_to_stop():
            self.remote.end()
        try:
            halt = watching.watch(self.remote, self.session, self.name)
        except hangs.HungError as error:
            self._cycle_power()
            halt = error
        return (
            LabError(STOPPED, code=Reason.STOPPED.value) if halt and self._asked_to_stop() else halt
        )

    def _cycle_power(self) -> None:
        cycles = self._notes(CYCLES).get(self.role, 0)
        if cycles == _MOST_CYCLES:
            raise LabError(f"the host has hung again after {cycles} power cycles")
        hangs.cycle_power(self.action)
        hangs.await_boot(self.action)
        self._note(CYCLES, cycles + 1)
        self._note(CYCLED, True)

    def claim(self) -> Lacks:
        """Claim the host and learn what it lacks."""
        session = self.session
        assert session.plan
        hangs.power_command(self.action)  # A bad one is refused now, and not when it is needed.
        tasks = [host_tasks(cell, self.bench).get(self.role) for cell in session.plan.cells]
        tools = {program for task in tasks if task for program in task["programs"]}
        probes = [p for task in tasks if task and (p := task["probe"]) and "argv" in p]
        xdp = any(probe["options"].get("transport") == "xdp" for probe in probes)
        needs = Needs(
            context=self.action.host_context(session.benches),
            stages=[stage.settings.get(self.role, {}) for stage in session.stages],
            programs=sorted(tools),
            xdp=xdp,
            as_found=session.plan.as_found,
        )
        found = self.remote.claim(session.campaign["id"], needs)
        self._note(SURVEY, found)
        if self.role == "client" and not found["held"]:
            record_forgotten(session, self.name)
        self._note(ACTIVE, found["running"] or None)
        incoming = session.incoming
        waiting = self.name in incoming.progress() or incoming.shares(self.name)
        self._note(DUE, bool(found["leftovers"] or waiting) or None)
        needs_probe = bool(probes) and not found["built"]
        asked = self.action.var("jitterlab_try_ports") is not None
        tries = self.action.flag("jitterlab_try_ports") if asked else session.lab != "local"
        return {
            "needs_probe": needs_probe,
            "needs_xdp": xdp,
            "missing": found["missing"],
            "tries_ports": tries and len(self.bench.hosts) > 1,
        }

    def listen(self) -> None:
        """Answer on the ports that the other hosts will call."""
        address = self.bench.endpoints[self.role].address
        mine = [c for calls in self._calls().values() for c in calls if c["address"] == address]
        wanted = sorted({(call["protocol"], call["number"]) for call in mine})
        if not wanted:
            return
        listed = [Port(protocol=protocol, number=number) for protocol, number in wanted]
        try:
            self._note(FIREWALL, self.remote.listen(*self._link(), listed))
            self._note(LISTENING, True)
        except LabError as error:  # Noted at once, so that no other host starts on slow work.
            self.fail(str(error))

    def try_ports(self) -> None:
        if not (calls := self._calls().get(self.role)):
            return
        try:
            if closed := self.remote.call(*self._link(), calls, self._patience_s):
                self.fail(ports.explain(closed, self.role, self.bench, self._notes(FIREWALL)))
        except LabError as error:
            self.fail(str(error))

    def _calls(self) -> dict[str, list[Call]]:
        """None with a VLAN, which may be the only way across until provisioning has made it."""
        stages = range(len(self.session.stages))
        cells = [attempt.slot.cell for stage in stages for attempt in self._attempts(stage)]
        if any(end.settings.get("nic.vlan") for cell in cells for end in cell.ends.values()):
            return {}
        return ports.calls_of(cells, self.bench, self._signal_port)

    def _link(self) -> tuple[TuningContext, bool]:
        """The host's end of the link, and whether provisioning is going to add its address."""
        assert self.session.plan
        tuned = any(stage.settings.get(self.role) for stage in self.session.stages)
        allowed = self.action.is_remote or self.action.flag("allow_controller_tuning")
        provisions = tuned and allowed and not self.session.plan.as_found
        return self.action.host_context(self.session.benches), provisions

    @property
    def _signal_port(self) -> int:
        return int(self.action.var("jitterlab_signal_port", SIGNAL_PORT))

    @property
    def _patience_s(self) -> float:
        emulated = self.action.flag("jitterlab_emulated")
        return float(self.action.var("jitterlab_patience_seconds", 120 if emulated else 30))

    def prepare(self) -> dict[str, bool]:
        """Check the space for the largest stage, before anything is installed or tuned."""
        if self.role in self._notes(LISTENING):
            self.remote.stop_listening()
        stages = range(len(self.session.stages)) if self.session.in_order(self.name) else ()
        self._heed_stop(*stages)
        needed = max((_bytes(self._tasks(stage)) for stage in stages), default=0)
        if needed:
            check_room(self.action.state_dir, self._survey["room_bytes"], needed)
        return {"has_work": bool(needed)}

    def enter(self, stage: int) -> Provisioning:
        """Say how this host is to be provisioned for a stage."""
        session = self.session
        assert session.plan
        self._note(CYCLED, None)
        self._heed_stop(stage)
        settings = session.stages[stage].settings.get(self.role, {})
        survey = self._notes(SURVEY).get(self.role)
        tuned = bool(self._notes(TUNED).get(self.role) or (survey and survey["provisioned"]))
        takes_part = self.role != "traffic" and self._tasks(stage)
        provision = bool(takes_part and not session.plan.as_found and (settings or tuned))
        self._note(TUNED, provision or tuned)
        profile = session.stages[stage].profiles.get(self.role, "none")
        return {"provision": provision, "profile": profile, "settings": settings}

    @property
    def _survey(self) -> Survey:
        return self._notes(SURVEY)[self.role]

    def stand_by(self, stage: int) -> None:
        """Start the runner of a server or traffic host, and hang up."""
        if self.role == "client" or not self._tasks(stage):
            return
        self._refuse_another_system(stage)
        self._dispatch(stage)
        self._note(STANDING, stage)
        self.action.hang_up()

    def measure(self, stage: int) -> None:
        """Start the client's runner, and follow it to its end."""
        self._heed_stop(stage)
        if self.role != "client" or not (tasks := self._tasks(stage)):
            return
        for role in {role for task in tasks for role in task["peers"]}:
            if self._notes(STANDING).get(role) != stage:
                raise LabError(f"the {role} is not ready")
        self._refuse_another_system(stage)
        self.session.incoming.set_progress(self.name, self._first_report(stage))
        self._note_all(COLLECTED, None)
        self._note(DUE, True)
        self._dispatch(stage)
        self._note(ACTIVE, True)
        halt = self._watch()
        self._note_all(ACTIVE, None)
        if halt:
            self._note(FAILURE, str(halt))
            self._note(HALT, None if halt.code == Reason.STOPPED else str(halt))

    def reattach(self) -> None:
        """Follow a runner that an earlier playbook run left measuring."""
        if self.role != "client" or not self._notes(SURVEY).get("client"):
            return
        if self._survey["running"]:
            self.action.say(f"{self.name}: reattached to the running campaign")
            halt = self._watch()
            if halt and halt.code == Reason.STOPPED:
                self._note(FAILURE, str(halt))
        self._note_all(ACTIVE, None)

    def stop(self) -> None:
        """End the client's runner first, so that it can say goodbye to the others."""
        self._note(DUE, True)
        if self.role == "client":
            self.remote.end()

    def collect(self) -> None:
        if self._notes(ACTIVE) or not self._notes(DUE):
            return
        may_cycle = self.role in self._notes(SURVEY) and hangs.power_command(self.action)
        if may_cycle and not hangs.answers(self.action, hangs.patience_s(self.action)):
            self._cycle_power()
        incoming, cycled = self.session.incoming, self.role in self._notes(CYCLED)
        with incoming.locked(f"host-{self.name}-{self.role}"):
            receiving = partial(incoming.receiving, self.name, role=self.role)
            held = collecting.collect(self.remote, receiving, self._blame if cycled else None)
        if self.role == "client" and cycled:
            record_forgotten(self.session, self.name, hangs.WITHOUT_RUNS)
        elif self.role == "client" and not held:
            record_forgotten(self.session, self.name)
        self._note(COLLECTED, held)

    def _blame(self, listing: Listing) -> None:
        given = self.session.incoming.progress().get(self.name)
        hangs.blame(listing, [run.get("run", "") for run in given["runs"]] if given else [])

    def publish(self) -> dict[str, bool]:
        """Also says whether the stage goes on after a power cycle."""
        again = bool(self._notes(CYCLED))
        if self.role == "client" and not self._notes(ACTIVE) and self._notes(DUE):
            self._publish()
            if again and self._notes(FAILURE) == self._notes(HALT):
                self._note(FAILURE, None)
        return {"again": again}

    def _publish(self) -> None:
        collected = self._notes(COLLECTED)
        Publisher(self.session).publish_bench(self.name, collected)
        if collected.keys() == self.bench.hosts.keys():
            self.session.incoming.set_progress(self.name, None)
        self._note_all(DUE, None)

    def fail(self, message: str) -> None:
        if self.role not in self._notes(FAILURE):
            self._note(FAILURE, message.strip().removeprefix("Task failed: "))

    def release(self) -> None:
        claimed = self.role in {**self._notes(SURVEY), **self._notes(COLLECTED)}
        if claimed and not self._notes(ACTIVE):
            self.remote.release()

    def _attempts(self, stage: int) -> list[Attempt]:
        given = self.session.attempts.get(self.name)
        attempts = given[stage] if given and self.session.in_order(self.name) else []
        if not self._notes(CYCLES):
            return attempts
        # The run that hung is stored as invalid. Only a new playbook run measures it again.
        return [attempt for attempt in attempts if not (self.session.raw / attempt.run).exists()]

    def _tasks(self, stage: int) -> list[RunTask]:
        tasks = []
        for attempt in self._attempts(stage):
            if task := host_tasks(attempt.slot.cell, self.bench).get(self.role):
                task["run"] = attempt.run
                if self.role == "client":
                    task["record"] = run_description(self.session, self.name, attempt)
                tasks.append(task)
        return tasks

    def _refuse_another_system(self, stage: int) -> None:
        """What a reboot brings is known for sure only afterwards."""
        if not any(coming["reboots"] for coming in self._survey["forecasts"]):
            return
        ledger = read_ledger(self.session.raw)
        if earlier := resuming.earlier_runs(ledger, self.session.stages[stage], self.name):
            now = Needs(context={}, stages=[{}], programs=[], xdp=False, as_found=True)
            (found,) = self.remote.survey(now)["forecasts"]
            if why := resuming.refusal(earlier, self.name, self.role, found):
                raise LabError(why)

    def _dispatch(self, stage: int) -> None:
        session, var, tasks = self.session, self.action.var, self._tasks(stage)
        assert session.plan
        involved = {self.role, *(role for task in tasks for role in task.get("peers", []))}
        port = self._signal_port
        everything = [a.slot for given in session.attempts.values() for a in given[stage]]
        plan: RunnerPlan = {
            "campaign": session.name,
            "token": session.token,
            "role": self.role,
            "client": self.bench.client.address,
            "peers": {
                role: {"address": str(self.bench.endpoints[role].address), "port": port}
                for role in sorted(involved - {"client"})
            },
            "context": self.action.host_context(session.benches),
            "as_found": session.plan.as_found,
            "benches": len(session.benches),
            "emulated": self.action.flag("jitterlab_emulated"),
            "allow_risky": self.action.flag("allow_risky"),
            "allow_tracing": self.action.flag("allow_tracing"),
            "env": {key: str(value) for key, value in var("jitterlab_env", {}).items()},
            "patience_s": self._patience_s,
            "lifetime_s": 3 * expected_seconds(everything) + _DAY_S,
            "tasks": tasks,
        }
        self.remote.dispatch(plan, _bytes(tasks))

    def _first_report(self, stage: int) -> Progress:
        stages, left = self.session.attempts[self.name], self._attempts(stage)
        return {
            "runs": [
                {
                    "run": run,
                    "cell": slot.cell.id,
                    "repeat": slot.repeat,
                    "seconds": expected_seconds([slot]),
                }
                for run, slot in left
            ],
            "done": 0,
            "earlier": sum(map(len, stages[: stage + 1])) - len(left),
            "total": sum(map(len, stages)),
            "later_s": expected_seconds(a.slot for later in stages[stage + 1 :] for a in later),
            "at": time.time(),
        }


def _bytes(tasks: list[RunTask]) -> int:
    kept = sum(task["bytes"] + RUN_OVERHEAD_BYTES for task in tasks)
    return kept + max((task["scratch_bytes"] for task in tasks), default=0)
