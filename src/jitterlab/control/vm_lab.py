"""The ``vm_lab`` action."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from jitterlab.control.action import LabAction
from jitterlab.plan.benches import read_benches
from jitterlab.plan.schema import validate
from jitterlab.vm import lab, qemu, repository


class VmLabAction(LabAction):
    ARGUMENTS: ClassVar = {
        "state": {"choices": ["present", "absent", "repository"], "default": "present"},
        "folder": {"type": "path", "required": True},
        "benches": {"type": "dict"},
        "release": {"type": "int"},
        "cpus": {"type": "int"},
        "memory_mib": {"type": "int"},
        "lifetime": {"type": "str"},
        "packages": {"type": "list", "elements": "str"},
        "preinstalled": {"type": "bool"},
        "edu": {"type": "bool"},
        "devices": {"type": "bool"},
        "kind": {"type": "str"},
        "card": {"type": "str"},
        "mirror": {"type": "str"},
        "architecture": {"type": "str", "default": "amd64"},
    }

    def act(self, **args: Any) -> Mapping[str, object]:
        state, folder = args["state"], Path(args["folder"]).resolve()
        given = {key: args[key] for key in lab.Options.model_fields if args[key] is not None}
        options, check_mode = validate(lab.Options, given, "vm_lab"), bool(self._task.check_mode)
        result: dict[str, object] = {}
        if state == "absent":
            changed = lab.down(folder, check_mode=check_mode)
        elif state == "repository":
            changed = repository.fill(folder, args["architecture"], options, check_mode=check_mode)
        else:
            benches = read_benches(args["benches"])
            changed = lab.up(folder, benches, options, say=self.say, check_mode=check_mode)
            result["accelerator"] = qemu.accelerator_for(options.recipe.kind.platform)
        if changed:
            before = "present" if state == "absent" else "absent"
            result["diff"] = {"before": f"{folder}: {before}\n", "after": f"{folder}: {state}\n"}
        return result | {"changed": changed}
