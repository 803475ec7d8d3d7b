"""The ``audit`` action: the module reads, and the controller judges."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from jitterlab.audit import advice, checks
from jitterlab.control.action import LabAction
from jitterlab.plan.benches import link_context, read_benches


class AuditAction(LabAction):
    def act(self, **args: Any) -> Mapping[str, Any]:
        if not args.get("interface") and (benches := self.var("benches")):
            args["interface"] = link_context(read_benches(benches), self.host_name).get("interface")
        reply = self.module("jitterlab.lab.audit", args)
        facts = reply["readings"]
        rows = [{"host": self.host_name, **asdict(found)} for found in checks.findings(facts)]
        self.say("\n".join(advice.lines(self.host_name, rows)))
        return {**reply, "findings": rows}
