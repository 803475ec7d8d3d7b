"""The controller's side of installing a kernel and of a trial boot."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.parsing.convert_bool import boolean

from jitterlab.common.units import SECOND_NS, format_span, parse_duration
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
    def call_guarded(self, function: str, **args: Any) -> dict[str, Any]:
        allowed = self.flag("allow_controller_tuning")
        return self.call(f"boot.api.{function}", allow_controller=allowed, **args)


class InstallAction(BootAction):
    def act(self, **args: Any) -> dict[str, Any]:
        if args.get("restore"):
            return self.call_guarded("remove_kernels")
        kernel = args["kernel"] or None
        recipe = checked_recipe(kernel, args.get("build"))
        jobs = int(args.get("build_jobs") or 0)
        if jobs < 0:
            raise InputError(f"rt_kernel_build_jobs cannot be {jobs}; 0 means one for each CPU")
        paths = package_paths(args["package_files"] or []) if kernel == "rt" and not recipe else []
        request = {
            "kernel": kernel,
            "package_files": [recipe.file_name] if recipe else [path.name for path in paths],
            "allow_install": boolean(self.var("jitterlab_install_packages", True)),
        }
        reply = self.call_guarded("install_kernel", **request)
        if not reply.get("upload"):
            return reply
        if recipe:
            paths = [build.ensure(recipe, jobs=jobs, say=self.say)]
        uploads = self._make_tmp_path()
        try:
            for path in paths:
                self._transfer_file(str(path.absolute()), os.path.join(uploads, path.name))
            return self.call_guarded("install_kernel", uploads=uploads, **request)
        finally:
            self._remove_tmp_path(uploads)


class SelectAction(BootAction):
    def act(self, **args: Any) -> dict[str, Any]:
        timeout_s = parse_duration(args["timeout"]) // SECOND_NS
        if timeout_s < 30:
            raise InputError("kernel_cmdline_timeout must leave the host at least 30s to boot")
        restore = bool(args.get("restore"))
        wanted = {"kernel": args.get("kernel") or None, "arguments": args.get("arguments") or []}
        allow_reboot = bool(boolean(args["allow_reboot"]))
        plan = self.call_guarded("select", restore=restore, allow_reboot=allow_reboot, **wanted)
        name = self.var("inventory_hostname")
        for warning in plan.pop("warnings"):
            self._display.warning(f"{name}: {warning}")
        if not plan["reboot_needed"] or self._task.check_mode:
            return plan
        self.say(f"{name}: rebooting" + (" on trial" if plan["can_fall_back"] else ""))
        with contextlib.suppress(AnsibleConnectionFailure):  # The reboot may cut the reply off.
            self.call("boot.api.start_trial", timeout_s=timeout_s, **wanted)
        patience = timeout_s + _BOOTS_S
        if not self._wait_for_reboot(plan["boot_id"], patience):
            remedy = (
                "a power cycle boots the former kernel and arguments"
                if plan["can_fall_back"]
                else "choose another entry at its console"
            )
            raise LabError(f"{name} did not come back within {format_span(patience)}; {remedy}")
        ended = self.call("boot.api.end_trial", restore=restore, **wanted)
        return {"changed": True, "rebooted": True, "loader": plan["loader"], **ended}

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
