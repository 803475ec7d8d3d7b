"""The base of our Ansible actions."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase

from jitterlab.common.boot_id import boot_id
from jitterlab.common.messages.tuning import TuningContext
from jitterlab.common.quoting import harmless
from jitterlab.control import bundle
from jitterlab.errors import InputError, LabError
from jitterlab.plan.benches import Bench, link_context

DEFAULT_HOME = "/var/lib/jitterlab"


class Exit(NamedTuple):
    status: int
    stdout: str
    stderr: str


class LabAction(ActionBase):  # type: ignore[misc]
    """Runs the task's module with the options that ``HostModule`` needs.

    Subclasses with more to do on the controller replace ``act``. A LabError becomes the task's
    failure. Under ``delegate_to``, "this host" is the one delegated to.
    """

    TRANSFERS_FILES = False
    _supports_check_mode = True
    ARGUMENTS: ClassVar[Mapping[str, object]] = {}
    """The argument spec of an action whose module is only documentation."""
    REQUIRED_IF: ClassVar[Sequence[tuple[str, str, list[str]]]] = ()

    def act(self, **args: Any) -> Mapping[str, Any]:
        return self.module(self._task.resolved_action, args)

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        delegated = self.task_vars.get("ansible_delegated_vars", {})
        self._host_vars = delegated.get(self._task.delegate_to, self.task_vars)
        # Ansible would try python3.13 and so on first, and stop at a version manager's dead stub.
        self._host_vars.setdefault("ansible_interpreter_python_fallback", ["python3"])
        self._facts: dict[str, Any] = {}
        args = self._task.args
        if self.ARGUMENTS:
            _, args = self.validate_argument_spec(self.ARGUMENTS, required_if=self.REQUIRED_IF)
        try:
            result = {"changed": False, **self.act(**plain(args))}
        except (LabError, OSError) as error:
            code = error.code if isinstance(error, LabError) else LabError.code
            result = {"failed": True, "msg": harmless(str(error)), "code": code}
        finally:
            with contextlib.suppress(AnsibleConnectionFailure):  # It must not hide the outcome.
                self.remove_temporary_files()
        return result | ({"ansible_facts": self._facts} if self._facts else {})

    def module(self, name: str, args: Mapping[str, object]) -> dict[str, Any]:
        """Run one of our modules, named in full, on this host. Its failure is a LabError."""
        options = {
            **args,
            "host_name": self.host_name,
            "home": self.home,
            "state_dir": self.state_dir,
            "controller_boot_id": boot_id() or None,
            "bundle": bundle.encoded(),
            "bundle_digest": bundle.digest(),
        }
        reply = self._execute_module(name, options, task_vars=self.task_vars)
        self._facts |= reply.pop("ansible_facts", {})  # The interpreter, if it was discovered.
        if reply.get("failed"):
            said = (reply.get("module_stderr") or reply.get("module_stdout") or "").strip()
            message = " ".join(filter(None, [reply.get("msg"), said[-2000:]]))
            raise LabError(message, code=reply.get("code"))
        reply.pop("invocation", None)
        return dict(reply)

    def run_python(self, arguments: str) -> Exit:
        """Run the host's Python directly, with the task's ``environment`` and ``become``."""
        command = f"{self._compute_environment_string()} {self._python()} {arguments}"
        done = self._low_level_execute_command(command.strip())
        return Exit(done["rc"], done["stdout"], done["stderr"])

    def remove_temporary_files(self) -> None:
        """Without pipelining, a module leaves some on the host."""
        self._remove_tmp_path(self._connection._shell.tmpdir)

    @property
    def host_name(self) -> str:
        return str(self._task.delegate_to or self.task_vars["inventory_hostname"])

    @property
    def home(self) -> str:
        return str(self.var("jitterlab_home", DEFAULT_HOME))

    @property
    def state_dir(self) -> str:
        return str(self.var("jitterlab_state_dir", f"{self.home}/state"))

    def var(self, name: str, default: Any = None) -> Any:
        """One of this host's variables, templated."""
        if name not in self._host_vars:
            return default
        # Ansible leaves the delegating host's name there, which would give us that host's folders.
        variables = self._host_vars.copy()
        variables["inventory_hostname"] = self.host_name
        templar = self._templar.copy_with_new_env(available_variables=variables)
        return plain(templar.template(self._host_vars[name]))

    def flag(self, name: str) -> bool:
        """A variable that is off unless set. ``-e name=true`` arrives as text."""
        try:
            return bool(boolean(self.var(name, False)))
        except TypeError:
            raise InputError(f"{name} must be true or false, not '{self.var(name)}'") from None

    def host_context(self, benches: Mapping[str, Bench]) -> TuningContext:
        """What the inventory says about this host's test link and CPUs."""
        return {
            **link_context(benches, self.host_name),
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
        if not self._task.no_log:
            self._display.display(harmless(message))

    def _python(self) -> str:
        configured = str(self.var("ansible_python_interpreter", "auto"))
        if not configured.startswith("auto"):
            return configured
        facts = {**self._host_vars.get("ansible_facts", {}), **self._facts}
        return str(facts.get("discovered_interpreter_python", "python3"))


def plain(value: Any) -> Any:
    """Strip Ansible's string and container subclasses."""
    return json.loads(json.dumps(value, default=str))
