from __future__ import annotations

DOCUMENTATION = r"""
module: tuning_trial
short_description: Ask after a change to Ansible's own link, or confirm it
description:
  - M(jitterlab.lab.tuning) does both by itself, each time through a new connection.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
options:
  confirm:
    description: Keep the change, if its time has not run out.
    type: bool
    default: false
attributes:
  check_mode: {description: Confirms nothing., support: full}
  diff_mode: {description: The task that started the trial shows the diff., support: none}
"""

EXAMPLES = r"""
- name: See what became of the last trial
  jitterlab.lab.tuning_trial:
"""

RETURN = r"""
trial:
  description: V(starting), V(waiting), V(kept), V(failed) or V(rolled-back).
  returned: success
  type: str
error: {description: Why it failed., returned: if it failed, type: str}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule({"confirm": {"type": "bool", "default": False}})
    with module.host() as host:
        from jitterlab.host.tuning.api import trial_status

        module.exit_json(**trial_status(host, module.params["confirm"]))


if __name__ == "__main__":
    main()
