"""A profile as the steps of an export."""

from __future__ import annotations

DOCUMENTATION = r"""
module: export_info
short_description: Resolve a profile for a host, as the steps of a shell script
description: C(jitterlab export) writes its files from this. It leaves nothing on the host.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment:
  - jitterlab.lab.host
  - jitterlab.lab.tuning
attributes:
  check_mode: {description: It changes nothing., support: full}
  diff_mode: {description: It changes nothing., support: none}
"""

EXAMPLES = r"""
- name: See which CPUs and interrupts rt-isolation means here
  jitterlab.lab.export_info:
    profile: rt-isolation
"""

RETURN = r"""
resolved: {description: The steps. No stable format., returned: success, type: dict}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule
from ansible_collections.jitterlab.lab.plugins.module_utils.tuning import REQUEST, request


def main() -> None:
    module = HostModule(REQUEST)
    module.check_mode = True  # So that not even our own code stays on the host.
    with module.host():
        from jitterlab.host.tuning.export import resolve

        module.exit_json(resolved=resolve(request(module.params)))


if __name__ == "__main__":
    main()
