"""The controller's side of installing a kernel and of a trial boot."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from ansible.errors import AnsibleConnectionFailure

from jitterlab.common.messages.boot import Booted, KernelOrder, Selected
from jitterlab.common.units import SECOND_NS, format_span, parse_duration
from jitterlab.control import hangs
from jitterlab.control.action import LabAction
from jitterlab.errors import InputError, LabError
from jitterlab.kernel import build
from jitterlab.kernel.recipe import Recipe, recipe_of
from jitterlab.plan.profiles import check_settings

_POLL_S = 3
_BOOTS_S = 600
"""Beyond the trial's own time: for a server's firmware, twice, and the fall-back's boot."""
_MAGIC = {".deb": b"!<arch>\n", ".rpm": b"\xed\xab\xee\xdb"}


def package_paths(names: list[str] | str) -> list[Path]:
    """Check the user's kernel packages on the controller, before any host is changed."""
    paths = [Path(name).expanduser() for name in ([names] if isinstance(names, str) else names)]
    for path in paths:
        if not path.is_file():
            raise InputError(f"rt_kernel_package_files: there is no file {path.absolute()}")
        with path.open("rb") as file:
            if path.suffix not in _MAGIC or not file.read(8).startswith(_MAGIC[path.suffix]):
                raise InputError(f"rt_kernel_package_files: {path} is not a .deb or .rpm package")
    if len({path.name for path in paths}) < len(paths):
        raise InputError("rt_kernel_package_files: two files have the same name")
    return paths


def checked_recipe(kernel: str | None, settings: Any) -> Recipe | None:
    """What the role's ``rt_kernel_build`` asks for."""
    checked = check_settings(settings or {})
    if others := [name for name in checked if not name.startswith("kernel.")]:
        raise InputError(f"rt_kernel_build: {others[0]} is not a setting of a kernel's build")
    return recipe_of({**checked, "kernel": kernel})


class BootAction(LabAction):
    def act(self, **args: Any) -> Mapping[str, Any]:
        return self.guarded(**args)

    def guarded(self, **args: object) -> Mapping[str, object]:
        """Run the task's module. A null option is one that is not given."""
        given = {name: value for name, value in args.items() if value not in (None, "")}
        given.setdefault("allow_controller", self.flag("allow_controller_tuning"))
        return self.module(self._task.resolved_action, given)


class KernelSource(BootAction):
    def act(self, **args: Any) -> Mapping[str, Any]:
        kernel = args.get("kernel") or None
        recipe = checked_recipe(kernel, args.get("build"))
        jobs = int(args.get("build_jobs") or 0)
        if jobs < 0:
            raise InputError(f"rt_kernel_build_jobs cannot be {jobs}; 0 means one for each CPU")
        files = args.get("package_files") or []
        paths = package_paths(files) if kernel == "rt" and not recipe else []
        args["package_files"] = [recipe.file_name] if recipe else [path.name for path in paths]
        order = cast(KernelOrder, self.guarded(**args))
        for warning in order["cautions"]:
            self._display.warning(f"{self.host_name}: {warning}")
        if order["packages"] and self._task.check_mode:
            names = order["package_files"] or order["packages"]
            self.say(f"{self.host_name}: would install {', '.join(names)}")
        if recipe and order["installer"]:
            paths = [build.ensure(recipe, jobs=jobs, say=self.say)]
        return {**order, "uploads": [str(path.absolute()) for path in paths]}


class BootSelection(BootAction):
    def act(self, **args: Any) -> Mapping[str, Any]:
        timeout_s = parse_duration(args.get("timeout", "5m")) // SECOND_NS
        if timeout_s < 30:
            raise InputError("kernel_cmdline_timeout must leave the host at least 30s to boot")
        if isinstance(args.get("arguments"), str):  # Ansible would split it at its commas.
            args["arguments"] = args["arguments"].split()
        name = self.host_name
        plan = cast(Selected, self.guarded(**args | {"trial": None}))
        for warning in plan["cautions"]:
            self._display.warning(f"{name}: {warning}")
        if not plan["reboot_needed"]:
            return plan
        on_trial = " on trial" if plan["can_fall_back"] else ""
        if self._task.check_mode:
            self.say(f"{name}: would reboot{on_trial} into {plan['selection']}")
            return plan
        self.say(f"{name}: rebooting{on_trial}")
        with contextlib.suppress(AnsibleConnectionFailure):  # The reboot may cut the reply off.
            self.guarded(**args | {"trial": "start"})
        patience = timeout_s + _BOOTS_S
        is_back = self._wait_for_reboot(plan["boot_id"], patience)
        if not is_back and plan["can_fall_back"] and hangs.power_command(self):
            hangs.cycle_power(self)  # The trial's end will then report the fall-back.
            is_back = self._wait_for_reboot(plan["boot_id"], patience)
        if not is_back:
            remedy = (
                "a power cycle boots the former kernel and arguments"
                if plan["can_fall_back"]
                else "choose another entry at its console"
            )
            raise LabError(f"{name} did not come back within {format_span(patience)}; {remedy}")
        self.remove_temporary_files()  # Ansible would reuse their folder, which /tmp has lost.
        booted = cast(Booted, self.guarded(**args | {"trial": "end"}))
        return {**plan, **booted, "changed": True, "rebooted": True}

    def _wait_for_reboot(self, old_boot_id: str, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with contextlib.suppress(AnsibleConnectionFailure):
                # A shared connection to the former boot would wait for an answer for ever.
                self._connection.reset()
                time.sleep(_POLL_S)
                done = self._low_level_execute_command(
                    "cat /proc/sys/kernel/random/boot_id", sudoable=False
                )
                if done["rc"] == 0 and done["stdout"].strip() and old_boot_id not in done["stdout"]:
                    return True
        return False
