"""What on a host stands in the way of a real-time loop."""

from __future__ import annotations

DOCUMENTATION = r"""
module: audit
short_description: Find what on a host stands in the way of a real-time loop
description: It needs no root, and leaves nothing on the host. What it cannot read is unknown.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
attributes:
  check_mode: {description: Changes nothing in any mode., support: full}
  diff_mode: {description: There is nothing to show., support: none}
options:
  user:
    description: Who will run the loop. By default, the user that the module runs as.
    type: str
  interface:
    description: The card to look at. By default the bench's, or else every wired one.
    type: str
"""

EXAMPLES = r"""
- name: Audit the controller of the arm
  jitterlab.lab.audit:
    user: robot
    interface: eth1
"""

RETURN = r"""
findings: {description: The gravest first., type: list, elements: dict, returned: success}
provisioned: {description: Whether it may hold one of our profiles., type: bool, returned: success}
readings: {description: All that was read. No stable format., type: dict, returned: success}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule({"user": {"type": "str"}, "interface": {"type": "str"}})
    module.check_mode = True  # So that not even our own code stays on the host.
    with module.host() as host:
        from jitterlab.host.audit import facts
        from jitterlab.host.tuning.cell import is_provisioned

        readings = facts.read(module.params["user"], module.params["interface"])
        try:
            provisioned = is_provisioned(host)
        except PermissionError:
            provisioned = True
    module.exit_json(readings=readings, provisioned=provisioned)


if __name__ == "__main__":
    main()
