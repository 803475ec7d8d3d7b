from __future__ import annotations

DOCUMENTATION = r"""
module: tuning
short_description: Bring a host's live settings to a profile, and keep them there
description:
  - Sets the card, qdisc, sysctls, shield and interrupts as one change, which is undone if any of it
    fails. What the request leaves out returns to how it was first found.
  - The guards fire first. A systemd unit applies the settings again after a reboot or a link flap.
  - A change to the link that Ansible came in by is made on trial, and rolls back unless a new
    connection confirms it.
  - The kernel and its command line are left to the role C(jitterlab.lab.provision).
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment:
  - jitterlab.lab.host
  - jitterlab.lab.tuning
  - jitterlab.lab.tuning.change
attributes:
  check_mode: {description: Fires the guards and names the changes., support: full}
  diff_mode: {description: Shows each setting before and after., support: full}
"""

EXAMPLES = r"""
- name: Give the probe a traffic class, and leave the other sections
  jitterlab.lab.tuning:
    section: qdisc
    interface: eth1
    settings: {qdisc: prio, qdisc.bulk_rate: 90%}

- name: Undo all live settings
  jitterlab.lab.tuning:
    state: absent
"""

RETURN = r"""
changes:
  description: The settings that changed, or would.
  returned: success
  type: list
  elements: str
readings:
  description: Each live setting afterwards, as M(jitterlab.lab.tuning_info) returns them.
  returned: success, outside check mode
  type: list
  elements: dict
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule
from ansible_collections.jitterlab.lab.plugins.module_utils.tuning import CHANGE, request


def main() -> None:
    module = HostModule(CHANGE)
    with module.host() as host:
        from jitterlab.host.tuning.api import apply

        module.exit_json(**apply(host, request(module.params), module.params["rollback_after"]))


if __name__ == "__main__":
    main()
