"""Our action plugins are classes of the ``jitterlab`` package, which Galaxy cannot install."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase


class _NeedsPackage(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: Any = None) -> dict[str, Any]:
        raise AnsibleActionFail(
            "jitterlab.lab needs the Python package jitterlab in Ansible's own environment"
        )


def action_class(module: str, name: str) -> Any:
    """The class ``name`` of ``jitterlab.control.MODULE``, or one that says what is missing."""
    try:
        return getattr(import_module(f"jitterlab.control.{module}"), name)
    except ModuleNotFoundError as error:
        if error.name != "jitterlab":
            raise
        return _NeedsPackage
