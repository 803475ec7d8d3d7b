"""The ``campaign_host`` action."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure

from jitterlab.control.action import LabAction
from jitterlab.control.session import Session
from jitterlab.control.steps import HostSteps
from jitterlab.errors import LabError


class CampaignHostAction(LabAction):
    _supports_check_mode = False
    ARGUMENTS: ClassVar = {
        "state": {
            "choices": [
                *("claimed", "reattached", "listening", "tried", "prepared", "entered"),
                *(
                    "standing_by",
                    "measured",
                    "stopped",
                    "collected",
                    "published",
                    "failed",
                    "released",
                ),
            ],
            "required": True,
        },
        "session": {"type": "path", "required": True},
        "stage": {"type": "int"},
        "reason": {"type": "str", "default": "failed"},
    }
    REQUIRED_IF: ClassVar = [
        ("state", state, ["stage"]) for state in ("entered", "standing_by", "measured")
    ]

    def act(self, **args: Any) -> Mapping[str, object]:
        steps = HostSteps(self, Session.load(Path(args["session"])))
        step: dict[str, Callable[[], Mapping[str, object] | None]] = {
            "claimed": steps.claim,
            "reattached": steps.reattach,
            "listening": steps.listen,
            "tried": steps.try_ports,
            "prepared": steps.prepare,
            "entered": partial(steps.enter, args["stage"]),
            "standing_by": partial(steps.stand_by, args["stage"]),
            "measured": partial(steps.measure, args["stage"]),
            "stopped": steps.stop,
            "collected": steps.collect,
            "published": steps.publish,
            "failed": partial(steps.fail, args["reason"]),
            "released": steps.release,
        }
        try:
            result = step[args["state"]]() or {}
        except AnsibleConnectionFailure as error:
            # A failure, unlike an unreachable host, reaches the playbook's rescue section.
            raise LabError(str(error)) from None
        return {**result, "changed": bool(steps.remote.diffs), "diff": steps.remote.diffs}
