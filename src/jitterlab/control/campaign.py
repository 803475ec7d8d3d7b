"""The ``campaign`` action: what a playbook does once, on the controller."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants

from jitterlab.control import closing, opening, stopping
from jitterlab.control.action import LabAction
from jitterlab.control.session import FAILURE, Session
from jitterlab.errors import InputError, LabError
from jitterlab.plan.overrides import override_warnings, repeats_of
from jitterlab.plan.schema import check_name


class CampaignAction(LabAction):
    ARGUMENTS: ClassVar = {
        "state": {
            "choices": ["open", "scheduled", "stopping", "taken_over", "closed"],
            "required": True,
        },
        "benches": {"type": "dict"},
        "name": {"type": "str"},
        "experiment": {"type": "str"},
        "duration": {"type": "str"},
        "data_dir": {"type": "path", "default": "data"},
        "session": {"type": "path"},
    }
    REQUIRED_IF: ClassVar = [
        ("state", state, ["session"]) for state in ("scheduled", "taken_over", "closed")
    ]

    def act(self, **args: Any) -> Mapping[str, object]:
        state = args["state"]
        if state in ("open", "stopping"):
            session = Session(
                # Ansible removes this folder when the playbook ends.
                folder=Path(tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP)),
                data_dir=Path(args["data_dir"] or "data").absolute(),
                name=args["name"] or "",
                benches=opening.checked_benches(args["benches"], self.task_vars["groups"]["all"]),
                controller=os.getppid(),
                lab=self.var("jitterlab_lab", "hardware"),
            )
            if state == "open":
                self._open(session, args["experiment"], args["duration"])
            else:
                self._ask_to_stop(session)
            session.save()
            return {
                "session": str(session.folder),
                "name": session.name,
                "hosts": [h for bench in session.benches.values() for h in bench.hosts.values()],
                "process": session.controller,
            }
        if self._task.check_mode:
            return {"skipped": True, "msg": "check mode only plans"}
        session = Session.load(Path(args["session"]))
        if state == "scheduled":
            return {"stages": self._schedule(session)}
        if state == "taken_over":
            patience_s = float(self.var("jitterlab_stop_seconds", stopping.PATIENCE_S))
            stopping.take_over(session, patience_s, self.say)
        else:
            self._close(session)
        return {}

    def _open(self, session: Session, experiment: str | None, duration: str | None) -> None:
        for name in ("allow_reboot", "allow_risky"):
            self.flag(name)
        options = self._task.get_variable_manager().extra_vars
        for warning in override_warnings(options):
            self.say(f"Warning: {warning}")
        opening.open_campaign(session, experiment, duration, self.say, repeats_of(options))
        if not self._task.check_mode:
            opening.begin_campaign(session)

    def _ask_to_stop(self, session: Session) -> None:
        session.name = check_name("campaign", session.name or opening.only_unfinished(session))
        if self._task.check_mode:
            raise InputError("stopping has no check mode")
        with contextlib.suppress(OSError):  # With a full disk, ending the runner has to do.
            session.incoming.ask_to_stop()

    def _schedule(self, session: Session) -> list[int]:
        try:
            stages = opening.schedule(session, self.flag("allow_reboot"), self.say)
            session.save()
        except (LabError, OSError) as error:
            # Were this task to fail, localhost would drop out, and nobody would tidy up.
            for bench in session.benches:
                session.note(FAILURE, bench, "client", str(error))
            return []
        return stages

    def _close(self, session: Session) -> None:
        lines, complete = closing.close_campaign(session)
        self.say("\n".join(lines))
        if not complete:
            raise LabError(f"campaign '{session.name}' is not complete; see the summary above")
