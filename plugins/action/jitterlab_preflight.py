"""Fire the guards of provisioning or restoring, and say what there is to do."""

from typing import Any

from jitterlab.common import built
from jitterlab.control.provision import TuningAction


class ActionModule(TuningAction):
    def act(self, restore: bool = False, **args: Any) -> dict[str, Any]:
        allow_reboot = self.flag("allow_reboot")
        self.rollback_seconds()
        if restore:
            context = {"allow_controller_tuning": self.flag("allow_controller_tuning")}
            plan = self.call(
                "tuning.api.restore_preflight", context=context, allow_reboot=allow_reboot
            )
            return plan | {"request": {"name": "", "settings": {}, "context": context}}
        request = self.request(**args)
        if self.role() is None and args.get("settings") is None:
            self.say(f"{self.var('inventory_hostname')}: in no bench, so left as it is")
            return {"boot": False, "tools": [], "changes": []}
        self.refuse_the_controller(request)
        plan = self.call(
            "tuning.api.preflight",
            request=request,
            allow_reboot=allow_reboot,
            package_files=self.package_files(request),
        )
        return plan | {"request": request, "build": built.settings_of(request["settings"])}
