"""The base of our Ansible actions."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase

from jitterlab.common.quoting import harmless
from jitterlab.control import bundle
from jitterlab.errors import InputError, LabError
from jitterlab.host.api import boot_id
from jitterlab.plan.benches import Bench, link_context

DEFAULT_HOME = "/var/lib/jitterlab"


class LabAction(ActionBase):  # type: ignore[misc]
    """Subclasses implement ``act``; a LabError becomes the task's failure message."""

    TRANSFERS_FILES = False
    _supports_check_mode = True

    def act(self, **args: Any) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        try:
            return {"changed": False, **self.act(**plain(self._task.args))}
        except (LabError, OSError) as error:
            raise AnsibleActionFail(harmless(str(error))) from None

    def var(self, name: str, default: Any = None) -> Any:
        """One of this host's variables, templated."""
        if name not in self.task_vars:
            return default
        return plain(self._templar.template(self.task_vars[name]))

    def flag(self, name: str) -> bool:
        """A variable that is off unless set. ``-e name=true`` arrives as text."""
        try:
            return bool(boolean(self.var(name, False)))
        except TypeError:
            raise InputError(f"{name} must be true or false, not '{self.var(name)}'") from None

    def host_context(self, benches: Mapping[str, Bench]) -> dict[str, Any]:
        """What the inventory says about this host's test link and CPUs."""
        return {
            **link_context(benches, self.var("inventory_hostname")),
            "isolated_cpus": self.var("isolated_cpus"),
            "housekeeping_cpus": self.var("housekeeping_cpus"),
            "allow_controller_tuning": self.flag("allow_controller_tuning"),
        }

    @property
    def is_remote(self) -> bool:
        return not self._connection.transport.endswith("local")

    def hang_up(self) -> None:
        """Close a lingering SSH connection now, rather than during a measurement."""
        if self.is_remote:
            self._connection.reset()

    def say(self, message: str) -> None:
        self._display.display(harmless(message))

    def call(self, function: str, /, **args: Any) -> dict[str, Any]:
        """Run an endpoint of ``jitterlab.host`` on this task's host, in one round trip."""
        home = self.var("jitterlab_home", DEFAULT_HOME)
        request = {
            "function": function,
            "args": args,
            "host": self.var("inventory_hostname"),
            "home": home,
            "state": self.var("jitterlab_state_dir", f"{home}/state"),
            "controller_boot_id": boot_id() or None,
            "check_mode": bool(self._task.check_mode),
        }
        done = self._low_level_execute_command(
            f"{self._python()} -I -S -c {shlex.quote(bundle.BOOTSTRAP)}",
            in_data=bundle.encode_request(request),
        )
        return bundle.decode_reply(done["stdout"], done["stderr"])

    def _python(self) -> str:
        configured = str(self.var("ansible_python_interpreter", "auto"))
        return "python3" if configured.startswith("auto") else configured


def plain(value: Any) -> Any:
    """Strip Ansible's string and container subclasses."""
    return json.loads(json.dumps(value, default=str))
