"""A campaign's requests to one host, each with the type of its reply."""

from __future__ import annotations

import getpass
import json
import shlex
import socket
from collections.abc import Iterable
from typing import Any, cast

from jitterlab.common.messages.campaign import REPORT_MARK, Listing, Needs, Range, Report, Survey
from jitterlab.common.messages.ports import Call, Closed, Firewall, Port
from jitterlab.common.messages.runner import RunnerPlan
from jitterlab.common.messages.tuning import TuningContext
from jitterlab.control import bundle
from jitterlab.control.action import LabAction
from jitterlab.errors import LabError

_NO_BUNDLE = 66
_WATCH = (
    "import os, sys; bundle, state = map(os.path.expanduser, sys.argv[1:]); "
    f"os.path.isdir(bundle) or sys.exit({_NO_BUNDLE}); sys.path.insert(0, bundle); "
    "from jitterlab.host.runner.watch import print_report; print_report(state)"
)


class Remote:
    def __init__(self, action: LabAction, campaign: str) -> None:
        self.action, self.campaign = action, campaign
        self.diffs: list[object] = []
        """Of each module that changed the host."""

    def _module(self, name: str, **args: object) -> dict[str, Any]:
        reply = self.action.module(f"jitterlab.lab.{name}", args)
        if reply["changed"]:
            self.diffs.append(reply["diff"])
        return reply

    def claim(self, campaign_id: str, needs: Needs) -> Survey:
        owner = f"{getpass.getuser()}@{socket.gethostname()}"
        reply = self._module("claim", campaign=self.campaign, id=campaign_id, owner=owner, **needs)
        return cast(Survey, reply["survey"])

    def survey(self, needs: Needs) -> Survey:
        reply = self._module("claim", state="query", campaign=self.campaign, **needs)
        return cast(Survey, reply["survey"])

    def release(self) -> None:
        self._module("claim", state="absent", campaign=self.campaign)

    def listen(self, link: TuningContext, may_borrow: bool, ports: list[Port]) -> Firewall | None:
        reply = self._module("ports", context=link, may_borrow=may_borrow, listen=ports)
        return cast("Firewall | None", reply["firewall"])

    def stop_listening(self) -> None:
        self._module("ports", listen=[])

    def call(
        self, link: TuningContext, may_borrow: bool, calls: list[Call], patience_s: float
    ) -> list[Closed]:
        reply = self._module(
            "ports", context=link, may_borrow=may_borrow, call=calls, patience_s=patience_s
        )
        return list(reply["closed"])

    def dispatch(self, plan: RunnerPlan, needed_bytes: int) -> None:
        self._runner("started", plan=json.dumps(plan), needed_bytes=needed_bytes)
        self.action.remove_temporary_files()  # Later, that would fall into a measurement.

    def end(self) -> None:
        self._runner("stopped")

    def halt(self, batch_bytes: int) -> Listing:
        return cast(Listing, self._runner("halted", batch_bytes=batch_bytes)["listing"])

    def _runner(self, state: str, **args: object) -> dict[str, Any]:
        return self._module("runner", state=state, campaign=self.campaign, **args)

    def read(self, ranges: Iterable[Range]) -> list[str]:
        return list(self._module("spool", read=[each._asdict() for each in ranges])["blocks"])

    def delete(self, runs: list[str]) -> None:
        self._module("spool", delete=runs)

    def await_report(self) -> Report:
        """The sleeping call. A module would cost each report seconds on a small board."""
        folder = f"{self.action.home}/bundles/{bundle.digest()}"
        words = ["-I", "-S", "-c", _WATCH, folder, self.action.state_dir]
        done = self.action.run_python(shlex.join(words))
        if done.status == _NO_BUNDLE:  # As after a reboot with our folder on a RAM disk.
            self._module("spool")  # Any module brings it.
            self.action.remove_temporary_files()
            done = self.action.run_python(shlex.join(words))
        _, mark, rest = done.stdout.rpartition(REPORT_MARK)
        if not mark:
            said = f"{done.stdout}{done.stderr}".strip()[-2000:]  # A terminal gets the errors too.
            raise LabError(said or "the host ended the call without a report")
        try:
            return cast(Report, json.loads(rest.partition("\n")[0]))
        except ValueError:
            raise LabError("the host's report was damaged in transfer") from None
