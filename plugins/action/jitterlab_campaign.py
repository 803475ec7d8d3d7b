"""Take one step of a campaign on the controller."""

import contextlib
import os
import tempfile
from pathlib import Path
from typing import Any

from ansible import constants

from jitterlab.control import closing, opening, stopping
from jitterlab.control.action import LabAction
from jitterlab.control.session import Session
from jitterlab.errors import InputError, LabError
from jitterlab.plan.overrides import override_warnings
from jitterlab.plan.schema import check_name


class ActionModule(LabAction):
    def act(self, step: str) -> dict[str, Any]:  # type: ignore[override]
        result: dict[str, Any] = getattr(self, f"_{step}")()
        return result

    def _text(self, name: str) -> str | None:
        value = self.var(name)
        return None if value is None else str(value)

    def _new_session(self) -> Session:
        return Session(
            # Ansible removes this folder when the playbook ends.
            folder=Path(tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP)),
            data_dir=Path(self._text("data_dir") or "data").expanduser().absolute(),
            name=self._text("campaign") or "",
            benches=opening.checked_benches(self.var("benches"), self.task_vars["groups"]["all"]),
            controller=os.getppid(),
            lab=self.var("jitterlab_lab", "hardware"),
        )

    def _session(self) -> Session:
        return Session.load(Path(self.var("__campaign")["session"]))

    def _handle(self, session: Session) -> dict[str, Any]:
        session.save()
        hosts = [host for bench in session.benches.values() for host in bench.hosts.values()]
        return {
            "session": str(session.folder),
            "name": session.name,
            "hosts": hosts,
            "process": session.controller,
        }

    def _open(self) -> dict[str, Any]:
        session = self._new_session()
        for name in ("allow_reboot", "allow_risky"):
            self.flag(name)
        for warning in override_warnings(self._task.get_variable_manager().extra_vars):
            self.say(f"Warning: {warning}")
        opening.open_campaign(session, self._text("experiment"), self._text("duration"), self.say)
        if not self._task.check_mode:
            opening.begin_campaign(session)
        return self._handle(session)

    def _find(self) -> dict[str, Any]:
        session = self._new_session()
        session.name = check_name("campaign", session.name or opening.only_unfinished(session))
        if self._task.check_mode:
            raise InputError("stopping has no check mode")
        with contextlib.suppress(OSError):  # With a full disk, ending the runner has to do.
            session.incoming.ask_to_stop()
        return self._handle(session)

    def _take_over(self) -> dict[str, Any]:
        patience_s = float(self.var("jitterlab_stop_seconds", stopping.PATIENCE_S))
        stopping.take_over(self._session(), patience_s, self.say)
        return {}

    def _schedule(self) -> dict[str, Any]:
        session = self._session()
        try:
            stages = opening.schedule(session, self.flag("allow_reboot"), self.say)
            session.save()
        except (LabError, OSError) as error:
            # Were this task to fail, localhost would drop out, and nobody would tidy up.
            for bench in session.benches:
                session.note("failure", bench, "client", str(error))
            stages = []
        return {"stages": stages}

    def _close(self) -> dict[str, Any]:
        session = self._session()
        lines, complete = closing.close_campaign(session)
        self.say("\n".join(lines))
        if not complete:
            raise LabError(f"campaign '{session.name}' is not complete; see the summary above")
        return {}
