"""The steps that the experiment and stop playbooks take on each host of a bench."""

from __future__ import annotations

import getpass
import socket
import time
from functools import partial
from typing import Any

from jitterlab.common.parts import STOPPED
from jitterlab.control import collecting, resuming, watching
from jitterlab.control.action import LabAction
from jitterlab.control.forgotten import record_forgotten
from jitterlab.control.opening import RUN_OVERHEAD_BYTES
from jitterlab.control.publishing import Publisher, run_description
from jitterlab.control.session import Attempt, Session
from jitterlab.errors import LabError
from jitterlab.host.forecast import Forecast
from jitterlab.plan.benches import endpoint_of
from jitterlab.plan.schedule import expected_seconds
from jitterlab.plan.tasks import SIGNAL_PORT, host_tasks
from jitterlab.store.ledger import read_ledger

_DAY_S = 86400


class HostSteps:
    """Notes in the session tie the hosts of a bench together:

    ``survey``: the host is claimed. ``active``: a runner may be measuring, so hands off.
    ``due``: the bench has runs to collect. ``collected``: this host has none left.
    ``failure``: the bench takes no new work.
    """

    def __init__(self, action: LabAction, session: Session) -> None:
        self.action, self.session = action, session
        found = endpoint_of(session.benches, action.var("inventory_hostname"))
        assert found
        self.name, self.role, _ = found
        self.bench = session.benches[self.name]

    def _note(self, kind: str, value: Any) -> None:
        self.session.note(kind, self.name, self.role, value)

    def _notes(self, kind: str) -> dict[str, Any]:
        return self.session.notes(kind, self.name)

    def _note_all(self, kind: str, value: Any) -> None:
        for role in self.bench.hosts:
            self.session.note(kind, self.name, role, value)

    def _asked_to_stop(self) -> bool:
        return self.session.incoming.asked_to_stop(self.session.controller)

    def _heed_stop(self, *stages: int) -> None:
        """If the stop playbook has asked for it, the bench gives up its work in these stages."""
        if self._asked_to_stop() and any(map(self._attempts, stages)):
            self.session.note("failure", self.name, "client", STOPPED)

    def _watch(self) -> str | None:
        """Follow the client's runner. The stop playbook may have come before it had started."""
        if self._asked_to_stop():
            self.action.call("runner.api.end", campaign=self.session.name)
        halt = watching.watch(self.action, self.session, self.name)
        return STOPPED if halt and self._asked_to_stop() else halt

    def survey(self) -> dict[str, Any]:
        """Claim the host and learn what it lacks."""
        session = self.session
        assert session.plan
        claim = {
            "campaign": session.name,
            "id": session.campaign["id"],
            "owner": f"{getpass.getuser()}@{socket.gethostname()}",
            "since": time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime()),
        }
        tasks = [host_tasks(cell, self.bench).get(self.role) for cell in session.plan.cells]
        tools = {program for task in tasks if task for program in task["programs"]}
        probes = [task["probe"] for task in tasks if task and "argv" in (task["probe"] or {})]
        xdp = any(probe["options"].get("transport") == "xdp" for probe in probes)
        found = self.action.call(
            "runner.api.survey",
            claim=claim,
            context=self.action.host_context(session.benches),
            stages=[stage.settings.get(self.role, {}) for stage in session.stages],
            programs=sorted(tools),
            xdp=xdp,
            as_found=session.plan.as_found,
        )
        self._note("survey", found)
        if self.role == "client" and not found["held"]:
            record_forgotten(session, self.name)
        self._note("active", found["running"] or None)
        incoming = session.incoming
        waiting = self.name in incoming.progress() or incoming.parts(self.name)
        self._note("due", bool(found["leftovers"] or waiting) or None)
        needs_probe = bool(probes) and not found["built"]
        return {"needs_probe": needs_probe, "needs_xdp": xdp, "missing": found["missing"]}

    def prepare(self) -> dict[str, Any]:
        """Check the space for the largest stage, before anything is installed or tuned."""
        stages = range(len(self.session.stages)) if self.session.in_order(self.name) else ()
        self._heed_stop(*stages)
        needed = max((_bytes(self._tasks(stage)) for stage in stages), default=0)
        if needed:
            self.action.call("runner.api.check_space", needed=needed)
        return {"has_work": bool(needed)}

    def enter(self, stage: int) -> dict[str, Any]:
        """Say how this host is to be provisioned for a stage."""
        session = self.session
        assert session.plan
        self._heed_stop(stage)
        settings = session.stages[stage].settings.get(self.role, {})
        tuned = self._notes("tuned").get(self.role) or self._survey_says("provisioned")
        takes_part = self.role != "traffic" and self._tasks(stage)
        provision = bool(takes_part and not session.plan.as_found and (settings or tuned))
        self._note("tuned", provision or tuned)
        profile = session.stages[stage].profiles.get(self.role, "none")
        return {"provision": provision, "profile": profile, "settings": settings}

    def _survey_says(self, key: str) -> Any:
        return self._notes("survey").get(self.role, {}).get(key)

    def stand_by(self, stage: int) -> dict[str, Any]:
        """Start the runner of a server or traffic host, and hang up."""
        if self.role == "client" or not self._tasks(stage):
            return {}
        self._refuse_another_system(stage)
        self._dispatch(stage)
        self._note("standing", stage)
        self.action.hang_up()
        return {"changed": True}

    def measure(self, stage: int) -> dict[str, Any]:
        """Start the client's runner, and follow it to its end."""
        self._heed_stop(stage)
        if self.role != "client" or not (tasks := self._tasks(stage)):
            return {}
        for role in {role for task in tasks for role in task["peers"]}:
            if self._notes("standing").get(role) != stage:
                raise LabError(f"the {role} is not ready")
        self._refuse_another_system(stage)
        self.session.incoming.set_progress(self.name, self._first_report(stage))
        self._note_all("collected", None)
        self._note("due", True)
        self._dispatch(stage)
        self._note("active", True)
        halt = self._watch()
        self._note_all("active", None)
        if halt:
            self._note("failure", halt)
        return {"changed": True}

    def reattach(self) -> dict[str, Any]:
        """Follow a runner that an earlier playbook run left measuring."""
        if self.role != "client" or not self._notes("survey").get("client"):
            return {}
        if self._survey_says("running"):
            self.action.say(f"{self.name}: reattached to the running campaign")
            halt = self._watch()
            if halt == STOPPED:
                self._note("failure", halt)
        self._note_all("active", None)
        return {}

    def stop(self) -> dict[str, Any]:
        """End the client's runner first, so that it can say goodbye to the others."""
        self._note("due", True)
        if self.role == "client":
            self.action.call("runner.api.end", campaign=self.session.name)
        return {}

    def collect(self) -> dict[str, Any]:
        if self._notes("active") or not self._notes("due"):
            return {}
        incoming = self.session.incoming
        with incoming.locked(f"host-{self.name}-{self.role}"):
            found = self.action.call("runner.api.halt", campaign=self.session.name)
            receiving = partial(incoming.receiving, self.name, role=self.role)
            collecting.collect(self.action.call, found.get("runs", {}), receiving)
        if self.role == "client" and not found["held"]:
            record_forgotten(self.session, self.name)
        self._note("collected", {"held": found["held"]})
        return {"changed": bool(found.get("runs"))}

    def publish(self) -> dict[str, Any]:
        if self.role != "client" or self._notes("active") or not self._notes("due"):
            return {}
        collected = self._notes("collected")
        Publisher(self.session).publish_bench(self.name, collected)
        if collected.keys() == self.bench.hosts.keys():
            self.session.incoming.set_progress(self.name, None)
        self._note_all("due", None)
        return {}

    def fail(self, message: str) -> dict[str, Any]:
        if self.role not in self._notes("failure"):
            self._note("failure", message.strip().removeprefix("Task failed: "))
        return {}

    def release(self) -> dict[str, Any]:
        claimed = self.role in {**self._notes("survey"), **self._notes("collected")}
        if claimed and not self._notes("active"):
            self.action.call("runner.api.release", campaign=self.session.name)
        return {}

    def _attempts(self, stage: int) -> list[Attempt]:
        given = self.session.attempts.get(self.name)
        return given[stage] if given and self.session.in_order(self.name) else []

    def _tasks(self, stage: int) -> list[dict[str, Any]]:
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
        if not any(coming["reboots"] for coming in self._survey_says("forecasts")):
            return
        ledger = read_ledger(self.session.raw)
        if earlier := resuming.earlier_runs(ledger, self.session.stages[stage], self.name):
            found = Forecast(proof=self.action.call("forecast.as_found"), reboots=False, ours=[])
            if why := resuming.refusal(earlier, self.name, self.role, found):
                raise LabError(why)

    def _dispatch(self, stage: int) -> None:
        session, var, tasks = self.session, self.action.var, self._tasks(stage)
        assert session.plan
        involved = {self.role, *(role for task in tasks for role in task.get("peers", []))}
        port = int(var("jitterlab_signal_port", SIGNAL_PORT))
        everything = [a.slot for part in session.attempts.values() for a in part[stage]]
        emulated = self.action.flag("jitterlab_emulated")
        plan = {
            "campaign": session.name,
            "token": session.token,
            "role": self.role,
            "client": self.bench.client.address,
            "peers": {
                role: {"address": self.bench.endpoints[role].address, "port": port}
                for role in sorted(involved - {"client"})
            },
            "context": self.action.host_context(session.benches),
            "as_found": session.plan.as_found,
            "benches": len(session.benches),
            "emulated": emulated,
            "allow_risky": self.action.flag("allow_risky"),
            "allow_tracing": self.action.flag("allow_tracing"),
            "env": {key: str(value) for key, value in var("jitterlab_env", {}).items()},
            "patience_s": float(var("jitterlab_patience_seconds", 120 if emulated else 30)),
            "lifetime_s": 3 * expected_seconds(everything) + _DAY_S,
            "tasks": tasks,
        }
        self.action.call("runner.api.dispatch", plan=plan, needed=_bytes(tasks))

    def _first_report(self, stage: int) -> dict[str, Any]:
        stages = self.session.attempts[self.name]
        return {
            "runs": [
                {
                    "run": run,
                    "cell": slot.cell.id,
                    "repeat": slot.repeat,
                    "seconds": expected_seconds([slot]),
                }
                for run, slot in stages[stage]
            ],
            "done": 0,
            "earlier": sum(map(len, stages[:stage])),
            "total": sum(map(len, stages)),
            "later_s": expected_seconds(a.slot for later in stages[stage + 1 :] for a in later),
            "at": time.time(),
        }


def _bytes(tasks: list[dict[str, Any]]) -> int:
    kept = sum(task.get("bytes", 0) + RUN_OVERHEAD_BYTES for task in tasks)
    return int(kept + max((task["scratch_bytes"] for task in tasks), default=0))
