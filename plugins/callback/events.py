"""Tells the ``jitterlab`` command what a playbook is doing."""

from __future__ import annotations

DOCUMENTATION = r"""
name: events
type: stdout
short_description: Print a playbook's events for the jitterlab command
description:
  - C(jitterlab run) and its like read these lines in place of Ansible's usual output.
  - Each is the character U+001E and a JSON object. They are no stable interface.
author: [The jitterlab maintainers (!UNKNOWN)]
"""

import json
from typing import Any

from ansible.plugins.callback import CallbackBase

_RESULTS = ("findings", "provisioned", "resolved")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "jitterlab.lab.events"

    def _emit(self, kind: str, text: object, **more: object) -> None:
        event = {"kind": kind, "text": str(text), **more}
        self._display.display("\x1e" + json.dumps(event, default=str))

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        self._emit("task", task.name)

    def v2_runner_on_ok(self, result: Any) -> None:
        if read := {key: result._result[key] for key in _RESULTS if key in result._result}:
            self._emit("result", result._host.name, result=read)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if not ignore_errors:
            self.v2_runner_on_unreachable(result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        said = result._result
        self._emit("failure", said.get("msg", "failed"), host=result._host.name)
